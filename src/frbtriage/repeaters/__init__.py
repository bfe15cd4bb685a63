"""Whether a burst's source will repeat: catalogues, derived features, Luo et al.'s study and the shipped model."""

from typing import TYPE_CHECKING

from frbtriage.plumbing.lazy import lazy_names

if TYPE_CHECKING:
    from frbtriage.catalogues.chime import read_catalogue
    from frbtriage.repeaters.estimator import RepeaterClassifier
    from frbtriage.repeaters.features import derive_features
    from frbtriage.repeaters.model import RepeaterModel
    from frbtriage.repeaters.prediction import predict
    from frbtriage.repeaters.training import train

__all__ = ["RepeaterClassifier", "RepeaterModel", "derive_features", "predict", "read_catalogue", "train"]

# Names load on first use, so that scoring one burst imports neither pandas nor scikit-learn.
_HOMES = (".estimator", ".model", ".features", ".prediction", "..catalogues.chime", ".training")
__getattr__ = lazy_names(__name__, dict(zip(__all__, _HOMES, strict=True)))
