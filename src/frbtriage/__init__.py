"""Morphology, oddness and repeater chance of fast radio bursts."""

from typing import TYPE_CHECKING

from frbtriage.plumbing.lazy import lazy_names

if TYPE_CHECKING:
    from frbtriage.batch.classify import classify_all
    from frbtriage.batch.results import Results
    from frbtriage.core.options import Options
    from frbtriage.core.waterfall import Waterfall
    from frbtriage.inputs import read
    from frbtriage.pipeline import classify
    from frbtriage.plumbing.errors import InputError
    from frbtriage.result import Result
    from frbtriage.triage.priority import Weights

__version__ = "0.2.0"
__all__ = ["InputError", "Options", "Result", "Results", "Waterfall", "Weights", "classify", "classify_all", "read"]

# Names load on first use, so that `frbtriage --help` imports no numerical library.
_HOMES = {
    "InputError": ".plumbing.errors",
    "Result": ".result",
    "Waterfall": ".core.waterfall",
    "Weights": ".triage.priority",
    "classify": ".pipeline",
    "Options": ".core.options",
    "Results": ".batch.results",
    "classify_all": ".batch.classify",
    "read": ".inputs",
}
__getattr__ = lazy_names(__name__, _HOMES)


def __dir__() -> list[str]:
    return list(__all__)
