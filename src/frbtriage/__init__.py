"""Morphology, oddness and repeater chance of fast radio bursts."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from frbtriage.errors import InputError
    from frbtriage.io import read
    from frbtriage.pipeline import classify
    from frbtriage.result import Result
    from frbtriage.triage.priority import Weights
    from frbtriage.waterfall import Waterfall

__version__ = "0.1.0"
__all__ = ["InputError", "Result", "Waterfall", "Weights", "classify", "read"]

# Names load on first use, so that `frbtriage --help` imports no numerical library.
_HOMES = {
    "InputError": "errors",
    "Result": "result",
    "Waterfall": "waterfall",
    "Weights": "triage.priority",
    "classify": "pipeline",
    "read": "io",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'frbtriage' has no attribute {name!r}")
    return getattr(import_module(f"frbtriage.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return list(__all__)
