"""The one preparation path, the same in training and in use."""

from frbtriage.prepare.prepared import Prepared
from frbtriage.prepare.steps import prepare

__all__ = ["Prepared", "prepare"]
