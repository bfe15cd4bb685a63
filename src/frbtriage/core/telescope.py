"""A telescope: its band, resolution, usual masks and sidelobes, from a small TOML file."""

import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from frbtriage.plumbing.errors import InputError, UsageError

PRESETS = Path(__file__).with_name("telescopes")
_KEYS = ("name", "band_mhz", "channels", "sampling_ms", "masked_mhz", "masked_fraction", "ripple_mhz", "sidelobe")


@dataclass(frozen=True)
class Telescope:
    """Attributes are those of the TOML file (see docs/retraining.md), but for `dt_s` and the sidelobe's two."""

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
    return sorted(path.stem for path in PRESETS.glob("*.toml"))


@cache
def chime() -> Telescope:
    return load_telescope("chime")


def load_telescope(name_or_path: str | Path) -> Telescope:
    """A preset by its name, in any letter case, or a TOML file."""
    preset = str(name_or_path).casefold().replace("-", "")
    path = PRESETS / f"{preset}.toml" if preset in preset_names() else Path(name_or_path)
    if not path.is_file():
        raise UsageError(f"no telescope {str(name_or_path)!r}: give a TOML file or one of {', '.join(preset_names())}")
    try:
        return _from_table(tomllib.loads(path.read_text(encoding="utf-8-sig")), path.stem)
    except KeyError as error:
        raise InputError(f"{path}: the key {error} is missing") from error
    except ValueError as error:
        raise InputError(f"{path}: {error}") from error


def _number(value: Any, key: str, low: float, high: float) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not low <= value <= high:
        raise ValueError(f"{key} must be a number from {low:g} to {high:g}, found {value!r}")
    return float(value)


def _range(value: Any, key: str, low: float, high: float) -> tuple[float, float]:
    if not isinstance(value, list) or len(value) != 2:
        raise ValueError(f"{key} must be two numbers in brackets, found {value!r}")
    first, second = sorted(_number(end, key, low, high) for end in value)
    return first, second


def _from_table(table: dict[str, Any], name: str) -> Telescope:
    if unknown := sorted(set(table) - set(_KEYS)):
        raise ValueError(f"unknown key {unknown[0]!r}; the keys are {', '.join(_KEYS)}")
    band = _range(table["band_mhz"], "band_mhz", 10, 1e5)
    if not 1.005 <= band[1] / band[0] <= 10:
        raise ValueError(f"the top of band_mhz must be 1.005 to 10 times its bottom, found {list(band)}")
    masks, sidelobe, ripple = table.get("masked_mhz", []), table.get("sidelobe"), table.get("ripple_mhz")
    if not isinstance(masks, list) or not isinstance(sidelobe, dict | None):
        raise ValueError("masked_mhz must be a list of [low, high] ranges, and sidelobe a [sidelobe] table")
    return Telescope(
        name=str(table.get("name", name)),
        band_mhz=band,
        channels=int(_number(table["channels"], "channels", 16, 2**17)),
        dt_s=_number(table["sampling_ms"], "sampling_ms", 1e-4, 100) / 1e3,
        masked_mhz=tuple(_range(mask, "each of masked_mhz", 0, 1e5) for mask in masks),
        masked_fraction=_range(table.get("masked_fraction", [0, 0.35]), "masked_fraction", 0, 0.8),
        ripple_mhz=None if ripple is None else _number(ripple, "ripple_mhz", 0.01, 1e4),
        sidelobe_elements=None if sidelobe is None else int(_number(sidelobe["elements"], "elements", 1, 100)),
        sidelobe_spacing_m=None if sidelobe is None else _number(sidelobe["spacing_m"], "spacing_m", 1, 1000),
    )
