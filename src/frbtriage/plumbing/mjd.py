"""The length of a day, and where Modified Julian Dates begin."""

from datetime import UTC, datetime

DAY_S = 86400
MJD_ZERO = datetime(1858, 11, 17, tzinfo=UTC)
JD_OF_MJD_ZERO = 2400000.5
MJD_OF_UNIX_ZERO = 40587
