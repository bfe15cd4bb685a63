"""The types that every other package shares, the burst model and dispersion."""
