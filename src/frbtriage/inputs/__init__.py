"""From the files, folders and lists that a user names to the waterfall of each burst."""

from frbtriage.inputs.expand import sources
from frbtriage.inputs.folders import files_in
from frbtriage.inputs.reading import read
from frbtriage.inputs.source import Source

__all__ = ["Source", "files_in", "read", "sources"]
