"""Finding bursts in raw data at one DM, and cutting them out. Numba is loaded only once a recording is searched."""

from frbtriage.search.choose import burst, every_burst, quiet, spans
from frbtriage.search.other_dms import still_dispersed

__all__ = ["burst", "every_burst", "quiet", "spans", "still_dispersed"]
