"""A telescope's TOML file, of which simulating reads some keys and classifying others."""

import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from frbtriage.plumbing.errors import InputError, UsageError

T = TypeVar("T")
PRESETS = Path(__file__).with_name("telescopes")
_KEYS = (
    *("name", "aliases", "sigproc_id", "site_m", "latitude_deg", "longitude_deg", "height_m"),
    *("diameter_m", "radius_deg", "sefd_jy"),
    *("band_mhz", "channels", "sampling_ms", "masked_mhz", "masked_fraction", "ripple_mhz", "sidelobe"),
)


def preset_names() -> list[str]:
    return sorted(path.stem for path in PRESETS.glob("*.toml"))


def load(name_or_path: str | Path, build: Callable[[dict[str, Any]], T]) -> T:
    """What `build` makes of a preset or a file, whose table always has a name. Its errors get the file's path."""
    preset = str(name_or_path).casefold().replace("-", "")
    path = PRESETS / f"{preset}.toml"
    if not (preset.isalnum() and len(preset) < 20 and path.is_file()) and not (path := Path(name_or_path)).is_file():
        raise UsageError(f"no telescope {str(name_or_path)!r}: give a TOML file or one of {', '.join(preset_names())}")
    try:
        with path.open(encoding="utf-8-sig") as file:
            table = tomllib.loads(file.read(2**20))
        if unknown := sorted(set(table) - set(_KEYS)):
            raise ValueError(f"unknown key {unknown[0]!r}; the keys are {', '.join(_KEYS)}")
        return build(table | {"name": str(table.get("name", path.stem))})
    except KeyError as error:
        raise InputError(f"{path}: the key {error} is missing") from error
    except ValueError as error:
        raise InputError(f"{path}: {error}") from error


def number(value: Any, key: str, low: float, high: float) -> float:
    """The value of `key`, which must lie in this range."""
    if isinstance(value, bool) or not isinstance(value, int | float) or not low <= value <= high:
        raise ValueError(f"{key} must be a number from {low:g} to {high:g}, found {value!r}")
    return float(value)
