"""How odd a burst is, against a reference of ordinary ones (see docs/anomalies.md)."""

from frbtriage.triage.anomaly.reference import Oddness, Reference

__all__ = ["Oddness", "Reference"]
