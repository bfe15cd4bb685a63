"""From the files, folders and lists that a user names to the waterfall of each burst."""

from frbtriage.inputs.reading import read
from frbtriage.inputs.source import Source, files_in, sources

__all__ = ["Source", "files_in", "read", "sources"]
