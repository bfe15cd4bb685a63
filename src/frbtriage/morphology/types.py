"""The types of Kumar, Mahabal and Tendulkar (Frabjous), and `none`."""

from collections.abc import Iterable

from frbtriage.plumbing.errors import InputError

DESCRIPTIONS = {
    "I": "one broadband component",
    "II": "one component over part of the band",
    "III": "one narrow-band component",
    "IV": "several components with like spectra",
    "V": "several components drifting down in frequency",
    "VI": "fringes from a far sidelobe",
    "none": "no burst",
}
TYPES = tuple(DESCRIPTIONS)
SINGLE_COMPONENT = ("I", "II", "III")
MULTI_COMPONENT = ("IV", "V")

_SPELLINGS = {name.casefold(): name for name in TYPES} | {str(n): name for n, name in enumerate(TYPES[:6], 1)}


def parse_type(text: str) -> str:
    """A type as people write it: `iv`, `Type IV` or `4`."""
    spelling = text.strip().casefold().removeprefix("type").strip(" _-").removesuffix(".0")
    if spelling not in _SPELLINGS:
        raise InputError(f"expected a type ({', '.join(TYPES)}), found {text!r}")
    return _SPELLINGS[spelling]


def in_order(types: Iterable[str]) -> tuple[str, ...]:
    """The distinct types among `types`, from I to none."""
    return tuple(sorted({parse_type(name) for name in types}, key=TYPES.index))
