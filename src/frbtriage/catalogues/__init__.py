"""Published catalogues of bursts and sources."""
