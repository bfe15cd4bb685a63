"""Reading bursts from files: one module for each format, each giving a dedispersed Waterfall."""

from frbtriage.io.reader import read
from frbtriage.io.source import Source, files_in, sources

__all__ = ["Source", "files_in", "read", "sources"]
