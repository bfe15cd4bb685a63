"""Finding bursts in raw data at one DM, and cutting them out."""

from frbtriage.search.choose import burst

__all__ = ["burst"]
