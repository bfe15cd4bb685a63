"""The signs of oddness: numbers that are higher for a stranger burst, each with a weight and a phrase."""

from typing import NamedTuple

import numpy as np

from frbtriage.measure import Measurement
from frbtriage.prepare import Prepared
from frbtriage.triage.anomaly.parameters import march, parameter_signs
from frbtriage.triage.anomaly.residual import profile_signs, residual_signs


class Sign(NamedTuple):
    """`weight` is the sign's part of the false alarms. `absent` is its value where it cannot be measured."""

    phrase: str
    weight: float
    absent: float = 0.0
    specific: bool = True


SHAPE = "random_shape"  # the sign that a network gives
RETIRED = ("novelty", "other_pulse")  # in references of version 2
# A stored reference keeps its own names and weights. Signs may be added; one that changes its meaning needs a new name.
SIGNS = {
    "residual": Sign("structure that the burst model cannot fit", 3),
    "profile_residual": Sign("a profile that the burst model cannot fit", 3),
    "dip": Sign("a dip below the baseline", 4),
    "plateau": Sign("broad emission under a brief pulse", 8),
    "afterglow": Sign("emission that lingers in part of the band", 8),
    "slow_rise": Sign("a pulse that rises slowly and falls fast", 4),
    "abrupt_end": Sign("a long pulse that ends abruptly", 5),
    "humps": Sign("a spectrum of unusual shape", 0.3),
    "spectral_gap": Sign("emission in separate parts of the band", 15),
    "tiling": Sign("a shape unlike any few Gaussian pulses", 2),
    "intricacy": Sign("an intricate pattern in time and frequency", 1),
    "periodicity": Sign("a periodic profile", 3),
    "regularity": Sign("evenly spaced components", 0.5),
    "components": Sign("unusually many components", 0.5),
    "echo": Sign("a component that copies an earlier one, like an echo", 20),
    "upward_drift": Sign("drift upward in frequency", 2.5),
    "climb": Sign("a slow climb in frequency", 4),
    "unlike_widths": Sign("components of very unlike widths", 0.5),
    "unlike_bands": Sign("components of very unlike bandwidths", 0.3),
    "zigzag": Sign("components that jump up and down in frequency", 1),
    "own_width": Sign("an unusually long pulse", 12, absent=-10),
    "width": Sign("an unusually long pulse, with its tail", 0.3, absent=-10),
    "duration": Sign("an unusually long burst", 0.1),
    "narrowness": Sign("an unusually narrow spectrum", 0.1),
    "scattering_law": Sign("a tail unlike that of scattering", 0.3),
    "widening_upward": Sign("a pulse that is longer at higher frequencies", 9),
    "no_fit": Sign("a shape that could not be fitted", 0.5),
    SHAPE: Sign("a shape unlike those of ordinary bursts", 40, specific=False),
}
_OF_TRAINS = ("periodicity", "regularity", "components", "intricacy", "tiling", "echo", "spectral_gap")
_OF_OUTLINE = ("residual", "profile_residual", "plateau", "slow_rise", "abrupt_end")
_OF_DETAIL = ("echo", "climb")
_DETAIL_SNR = 25  # below this, noise can give the fit a copy or a slope
_FITTED_LOG_ODDS = 2.0  # the burst model seldom fits a random shape
_POOR_MISFIT = 0.1  # of the burst's power
_TRAIN_LOG_ODDS = 3.0  # a random shape seldom marches, and a repeater's burst often does
_SURE_SNR = 12  # below this a fit may fail for faintness alone
EMBEDDING = Sign("a look unlike the bursts that the network knows", 0.6, specific=False)


def _excused(found: dict[str, float], prepared: Prepared, measurement: Measurement) -> dict[str, float]:
    """The signs that have an ordinary explanation, lowered.

    Sub-bursts that march down the band are ordinary, however many, evenly spaced and intricate they are. Noise that
    correlates bends a pulse's outline. The network does not know whether ordinary components fit what it sees.
    """
    sure, fitted = march(prepared, measurement), max(1 - measurement.evidence.misfit_share / _POOR_MISFIT, 0)
    factors = dict.fromkeys(_OF_TRAINS, 1 - sure) | dict.fromkeys(_OF_OUTLINE, prepared.noise_factor**-2)
    factors |= {name: factors.get(name, 1) * min(prepared.snr / _DETAIL_SNR, 1) for name in _OF_DETAIL}
    lowered = {name: found[name] * factor for name, factor in factors.items() if name in found}
    return lowered | {SHAPE: found[SHAPE] - fitted * (_FITTED_LOG_ODDS + _TRAIN_LOG_ODDS * sure)}


def measure_signs(prepared: Prepared, measurement: Measurement | None, odd: float | None) -> np.ndarray:
    """The value of each of SIGNS. `measurement` is None where the fit failed, and `odd` is `Prediction.odd`."""
    found = profile_signs(prepared) | {SHAPE: odd or 0.0}
    if measurement is None:
        found["no_fit"] = prepared.snr > _SURE_SNR
    else:
        found |= residual_signs(prepared, measurement) | parameter_signs(prepared, measurement)
        found |= _excused(found, prepared, measurement)
    return np.array([found.get(name, sign.absent) for name, sign in SIGNS.items()], np.float32)
