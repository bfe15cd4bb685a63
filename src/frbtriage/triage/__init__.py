"""Which bursts deserve attention first."""
