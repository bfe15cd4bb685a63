"""Whether a burst's source will repeat: catalogues, derived features, Luo et al.'s study and the shipped model."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from frbtriage.repeaters.catalogue import read_catalogue
    from frbtriage.repeaters.estimator import RepeaterClassifier
    from frbtriage.repeaters.features import derive_features
    from frbtriage.repeaters.model import RepeaterModel
    from frbtriage.repeaters.prediction import predict
    from frbtriage.repeaters.training import train

__all__ = ["RepeaterClassifier", "RepeaterModel", "derive_features", "predict", "read_catalogue", "train"]

# Names load on first use, so that scoring one burst imports neither pandas nor scikit-learn.
_HOMES = dict(zip(__all__, ("estimator", "model", "features", "prediction", "catalogue", "training"), strict=True))


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
