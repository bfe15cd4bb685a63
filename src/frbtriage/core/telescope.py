"""A telescope as the simulator needs it: its band, resolution, usual masks and sidelobes."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from frbtriage.core import telescope_file
from frbtriage.core.telescope_file import number

_NEEDED = ("band_mhz", "channels", "sampling_ms")


@dataclass(frozen=True)
class Telescope:
    """Attributes are those of the TOML file (see docs/formats.md), but for `dt_s` and the sidelobe's two."""

    name: str
    band_mhz: tuple[float, float]
    channels: int
    dt_s: float
    masked_mhz: tuple[tuple[float, float], ...] = ()
    masked_fraction: tuple[float, float] = (0.0, 0.35)
    ripple_mhz: float | None = None
    sidelobe_elements: int | None = None
    sidelobe_spacing_m: float | None = None

    def freq_mhz(self, n_channels: int) -> np.ndarray:
        """The channel centres when the band is split into `n_channels`."""
        low, high = self.band_mhz
        return low + (high - low) * (np.arange(n_channels) + 0.5) / n_channels


def preset_names() -> list[str]:
    """The presets that give what a simulation needs."""
    return [name for name in telescope_file.preset_names() if telescope_file.load(name, dict).keys() >= set(_NEEDED)]


@cache
def chime() -> Telescope:
    return load_telescope("chime")


def load_telescope(name_or_path: str | Path) -> Telescope:
    """A preset by its name, in any letter case, or a TOML file."""
    return telescope_file.load(name_or_path, _from_table)


def _range(value: Any, key: str, low: float, high: float) -> tuple[float, float]:
    if not isinstance(value, list) or len(value) != 2:
        raise ValueError(f"{key} must be two numbers in brackets, found {value!r}")
    first, second = sorted(number(end, key, low, high) for end in value)
    return first, second


def _from_table(table: dict[str, Any]) -> Telescope:
    if missing := [key for key in _NEEDED if key not in table]:
        raise ValueError(
            f"the key {missing[0]!r} is missing, which a simulation needs; {', '.join(preset_names())} have it"
        )
    band = _range(table["band_mhz"], "band_mhz", 10, 1e5)
    if not 1.005 <= band[1] / band[0] <= 10:
        raise ValueError(f"the top of band_mhz must be 1.005 to 10 times its bottom, found {list(band)}")
    masks, sidelobe, ripple = table.get("masked_mhz", []), table.get("sidelobe"), table.get("ripple_mhz")
    if not isinstance(masks, list) or not isinstance(sidelobe, dict | None):
        raise ValueError("masked_mhz must be a list of [low, high] ranges, and sidelobe a [sidelobe] table")
    return Telescope(
        name=table["name"],
        band_mhz=band,
        channels=int(number(table["channels"], "channels", 16, 2**17)),
        dt_s=number(table["sampling_ms"], "sampling_ms", 1e-4, 100) / 1e3,
        masked_mhz=tuple(_range(mask, "each of masked_mhz", 0, 1e5) for mask in masks),
        masked_fraction=_range(table.get("masked_fraction", [0, 0.35]), "masked_fraction", 0, 0.8),
        ripple_mhz=None if ripple is None else number(ripple, "ripple_mhz", 0.01, 1e4),
        sidelobe_elements=None if sidelobe is None else int(number(sidelobe["elements"], "elements", 1, 100)),
        sidelobe_spacing_m=None if sidelobe is None else number(sidelobe["spacing_m"], "spacing_m", 1, 1000),
    )
