"""Channels that a user wants left out."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from frbtriage.plumbing.errors import InputError, UsageError

_MAX_BYTES = 2**22
_MAX_CHANNEL = 2**17
_MIN_CHANNELS = 4
_NUMBER = r"(\d+(?:\.\d*)?)"
_RANGE = re.compile(rf"{_NUMBER}[-:]{_NUMBER}(?:mhz)?")


@dataclass(frozen=True)
class Mask:
    """Ranges of frequency, and channel numbers counted from 0 in the file's own order."""

    ranges_mhz: tuple[tuple[float, float], ...] = ()
    channels: tuple[int, ...] = ()

    @classmethod
    def parse(cls, given: "Mask | str | os.PathLike[str] | Iterable[tuple[float, float]]") -> "Mask":
        """From ranges in MHz, as pairs or as in "1300-1500,1565-1590", or from a file of channel numbers."""
        if isinstance(given, Mask):
            return given
        if isinstance(given, str | os.PathLike):
            found = [_RANGE.fullmatch(word) for word in _words(os.fspath(given))]
            if not found or not all(found):
                return cls.read(Path(given))
            given = [(float(one[1]), float(one[2])) for one in found if one]
        try:
            return cls(tuple((float(min(low, high)), float(max(low, high))) for low, high in given))
        except (TypeError, ValueError) as error:
            raise UsageError(f"expected `mask` as pairs of frequencies in MHz, found {given!r:.60}") from error

    @classmethod
    def read(cls, path: Path) -> "Mask":
        """From a text file of channel numbers, or ranges of them such as 10:20."""
        if not path.is_file() or path.stat().st_size > _MAX_BYTES:
            raise UsageError(
                f"expected `mask` as MHz (1300-1500,1565-1590) or a text file of channel numbers, found {str(path)!r}"
            )
        channels: set[int] = set()
        for word in (words := _words(re.sub("#.*", "", path.read_text("utf-8-sig", "replace")))):
            try:
                first, last = map(float, found.groups() if (found := _RANGE.fullmatch(word)) else (word, word))
                if not (first.is_integer() and last.is_integer() and 0 <= first <= last < _MAX_CHANNEL):
                    raise ValueError(word)
            except ValueError:
                raise UsageError(f"{path}: expected channel numbers, found {word!r:.40}") from None
            channels.update(range(int(first), int(last) + 1))
        if channels <= {0, 1} and len(words) >= _MIN_CHANNELS:  # programs disagree on which of the two is bad
            raise UsageError(f"{path}: expected the numbers of the bad channels, found a 0 or 1 for each channel")
        return cls(channels=tuple(sorted(channels)))

    def of(self, freq_mhz: np.ndarray) -> np.ndarray:
        """Which channels are masked, given their frequencies in the file's order."""
        if self.channels and self.channels[-1] >= len(freq_mhz):
            raise InputError(f"the mask names channel {self.channels[-1]}, and the data have 0 to {len(freq_mhz) - 1}")
        masked = np.zeros(len(freq_mhz), bool)
        masked[list(self.channels)] = True
        for low, high in self.ranges_mhz:
            masked |= (low <= freq_mhz) & (freq_mhz <= high)
        return masked

    def __str__(self) -> str:
        ranges = [f"{low:g}-{high:g}" for low, high in self.ranges_mhz]
        return ",".join(ranges + [f"{len(self.channels)}_channels"] * (bool(self.channels) or not ranges))


def _words(text: str) -> list[str]:
    tidy = re.sub(r" *([-:\N{EN DASH}]) *(?=\d)", "-", text.lower().replace(" mhz", "mhz"))
    return re.findall(r"[^\s,;\[\]]+", tidy)
