"""From a measurement to the chance that the burst's source repeats."""

from frbtriage.measure.measurement import Measurement
from frbtriage.prepare import Prepared
from frbtriage.repeaters.inputs import BAND_MHZ
from frbtriage.repeaters.model import RepeaterModel

_BAND_TOLERANCE_MHZ = 25.0  # binned and trimmed copies lose a little at either end
_SCATTERING_FREQ_MHZ = 600.0


def repeater_chance(measurement: Measurement, prepared: Prepared, model: RepeaterModel | None = None) -> float | None:
    """`p_repeater`, or None outside CHIME's band, which is all that the model knows."""
    low, high = measurement.band_mhz
    if max(abs(low - BAND_MHZ[0]), abs(high - BAND_MHZ[1])) > _BAND_TOLERANCE_MHZ:
        return None
    burst, values = measurement.burst, measurement.values
    scattering_ms = values["scattering_ms"] * (_SCATTERING_FREQ_MHZ / values["scattering_freq_mhz"]) ** -4
    return (model or RepeaterModel.load()).score_burst(
        width_ms=[1e3 * part.width_s for part in burst.components],
        sp_idx=[part.spectral_index for part in burst.components],
        sp_run=[part.spectral_running for part in burst.components],
        ref_freq_mhz=burst.ref_freq_mhz,
        scattering_ms=0.0 if values["scattering_is_limit"] else scattering_ms,
        snr=prepared.snr,
        dm=values["dm"],
    )
