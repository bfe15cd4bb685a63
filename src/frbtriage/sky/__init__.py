"""Times, places and distances."""
