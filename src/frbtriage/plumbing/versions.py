"""The version stamp of a stored format."""

from os import PathLike

from frbtriage.plumbing.errors import InputError


def check_version(path: str | PathLike[str], found: object, newest: int, *, oldest: int = 1) -> int:
    """The version `found` in a file, if this release reads it."""
    if isinstance(found, bool) or found not in range(oldest, newest + 1):
        known = f"{oldest} to {newest}" if oldest < newest else newest
        raise InputError(
            f"{path} has format version {found!s:.40}, and this frbtriage reads {known}; upgrade frbtriage"
        )
    return int(found)  # type: ignore[call-overload]
