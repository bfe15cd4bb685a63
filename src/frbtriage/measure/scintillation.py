"""The decorrelation bandwidth and modulation index, or a limit.

Every burst gets a quick test for structure in its spectrum. Only one that has some pays for a search and a fit.
"""

from dataclasses import dataclass
from typing import Any

from frbtriage.core.waterfall import Waterfall
from frbtriage.measure.channels import OwnChannels
from frbtriage.measure.measurement import Measurement
from frbtriage.measure.scintillation_likelihood import fit_scintles
from frbtriage.measure.scintillation_power import DETECTION, FEWEST_SCINTLES, Power
from frbtriage.measure.scintillation_spectrum import MIN_CHANNELS, Spectrum
from frbtriage.prepare import Prepared

_MIN_SNR = 10.0
_MIN_INDEX = 0.2  # a receiver's bandpass leaves this much
_QUICK_OFF, _FULL_OFF = 48, 192  # off-pulse samples, for each channel's baseline and noise


@dataclass(frozen=True)
class Scintillation:
    """Where the bandwidth is an upper limit, the modulation index is that from channel to channel, if any shows."""

    scintillation_mhz: float
    scintillation_mhz_err: float | None
    scintillation_is_limit: bool
    modulation_index: float | None = None
    modulation_index_err: float | None = None
    scintillation_freq_mhz: float | None = None

    def columns(self) -> dict[str, Any]:
        return dict(vars(self))


def measure_scintillation(waterfall: Waterfall, prepared: Prepared, measurement: Measurement) -> Scintillation | None:
    """At the waterfall's own resolution. None where the burst is too faint or narrow, or its structure too broad."""
    if measurement.snr < _MIN_SNR or len(waterfall.data) < MIN_CHANNELS:
        return None
    own = OwnChannels.of(waterfall, prepared, measurement, n_off=_QUICK_OFF)
    if own is None or len(own.index) < MIN_CHANNELS:
        return None
    spectrum = Spectrum.of(own, waterfall.data)
    power = Power.of(spectrum)
    if (power is None or power.excess_sigma() < 3) and not spectrum.strays():
        return None if power is None else _unresolved(spectrum, power, power.least_shown())
    spectrum = Spectrum.of(OwnChannels.of(waterfall, prepared, measurement, n_off=_FULL_OFF) or own, waterfall.data)
    return _fitted(spectrum.refitted(len(measurement.components)))


def _fitted(spectrum: Spectrum) -> Scintillation | None:
    if (power := Power.of(spectrum)) is None:
        return None
    rough = power.search()
    if rough.gain < DETECTION / 2 or rough.modulation < _MIN_INDEX:
        return _unresolved(spectrum, power, power.least_shown())
    if rough.width < 1:
        return _unresolved(spectrum, power, rough.widest)
    if rough.gain < DETECTION:
        return None
    found = fit_scintles(spectrum, rough)
    # A few shallow humps may be the burst's own spectrum, so weaker scintles must be more numerous.
    if found.width > min(found.modulation, 1) * power.span / FEWEST_SCINTLES:
        return None
    width_mhz, width_err = found.width * spectrum.channel_mhz, found.width_err * spectrum.channel_mhz
    return Scintillation(width_mhz, width_err, False, found.modulation, found.modulation_err, found.freq_mhz)


def _unresolved(spectrum: Spectrum, power: Power, limit: float | None) -> Scintillation | None:
    """An upper limit of so many channels, with the modulation from channel to channel where there is some."""
    if limit is None:
        return None
    limit_mhz, (variance, variance_err) = max(limit, 1) * spectrum.channel_mhz, power.white_variance()
    if (variance := variance - spectrum.gain_variance) < max(4 * variance_err, _MIN_INDEX**2):
        return Scintillation(limit_mhz, None, True)
    return Scintillation(limit_mhz, None, True, variance**0.5, variance_err / (2 * variance**0.5))
