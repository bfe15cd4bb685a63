"""The `paper` recipe: section 2 and Table 1 of Kumar, Mahabal and Tendulkar (Frabjous).

The paper gives no numbers for the log-normal of widths or for scattering; those here are its released code's.
"""

from dataclasses import replace

import numpy as np

from frbtriage.core.burst import Burst, Component, Sidelobe, pulse
from frbtriage.core.waterfall import Waterfall
from frbtriage.morphology.types import MULTI_COMPONENT
from frbtriage.simulate.draws import white_noise
from frbtriage.simulate.simulation import Simulation, certainly, transformed
from frbtriage.simulate.sky import draw_spectrum

SNR_LEVELS = (15, 25, 35, 50, 100)
SIZE = 256
FREQ_MHZ = 400 + 400 * (np.arange(SIZE) + 0.5) / SIZE
DT_S = 1e-3
FWHM_PER_SIGMA = float(np.sqrt(8 * np.log(2)))
_REF_MHZ = 600.0
_FIRST_ARRIVAL_MS = 80.0
_DIP_SIGMAS = 2.0


def _fwhm_ms(rng: np.random.Generator, type_name: str) -> float:
    """Nine in ten from the catalogue's log-normal, held to Table 1's range; the rest uniform from 10 ms up."""
    if rng.random() < 0.1:
        return rng.uniform(10, 15 if type_name in MULTI_COMPONENT else 30)
    while not 1 <= (width := rng.lognormal(np.log(1.1), 0.93)) <= {"IV": 15, "V": 10}.get(type_name, 30):
        pass
    return width


def _gaussian(centre_mhz: float, fwhm_mhz: float) -> tuple[float, float]:
    """The index and running of a Gaussian spectrum, for a burst with `linear_spectra`."""
    precision = (FWHM_PER_SIGMA * _REF_MHZ / fwhm_mhz) ** 2
    return (centre_mhz / _REF_MHZ - 1) * precision, -precision / 2


def _spectra(rng: np.random.Generator, type_name: str, lags_ms: np.ndarray) -> list[tuple[float, float]] | None:
    if type_name == "II":
        return [_gaussian(rng.uniform(450, 750), rng.uniform(100, 400))]
    if type_name == "III":
        return [_gaussian(rng.uniform(425, 775), rng.uniform(10, 50))]
    if type_name == "IV":
        slope, curvature = draw_spectrum(rng, like_chime=True)
        running = curvature / np.log(2) ** 2
        return [(slope / np.log(2) + 2 * running * np.log(_REF_MHZ / 400), running)] * len(lags_ms)
    if type_name == "V":
        centres = rng.uniform(425, 725) - rng.uniform(-1, 20) * lags_ms
        inside = centres.min() >= 425 and centres.max() <= 775
        return [_gaussian(centre, rng.uniform(50, 100)) for centre in centres] if inside else None
    return [(rng.uniform(-3, 3), 0.0)]


def _draw_burst(rng: np.random.Generator, type_name: str, n_parts: int, fwhm_ms: float) -> Burst | None:
    lags_ms = np.append(0, np.cumsum(rng.uniform(5, 25, n_parts - 1)))
    if (spectra := _spectra(rng, type_name, lags_ms)) is None:
        return None
    widths_ms = fwhm_ms * np.append(1, rng.uniform(0.8, 1.2, n_parts - 1))
    if np.any(np.diff(lags_ms) <= widths_ms[1:] / 2):
        return None
    fluences = np.append(1, rng.uniform(0.2, 1, n_parts - 1))
    parts = (
        Component((_FIRST_ARRIVAL_MS + lag) * 1e-3, width * 1e-3 / FWHM_PER_SIGMA, fluence, *spectrum)
        for lag, width, fluence, spectrum in zip(lags_ms, widths_ms, fluences, spectra, strict=True)
    )
    return Burst(
        tuple(parts),
        _REF_MHZ,
        scattering_s=rng.uniform(0, 19e-3),
        dm_error=rng.uniform(-1, 1),
        linear_spectra=type_name in ("II", "III", "V"),
    )


def t90_gain(profile: np.ndarray, snr: float) -> float:
    """The factor that gives a band-averaged `profile` this S/N by equation 2, in unit noise per channel."""
    cumulative = np.append(0, np.cumsum(profile))
    start, stop = np.interp([0.05 * cumulative[-1], 0.95 * cumulative[-1]], cumulative, np.arange(len(cumulative)))
    return float(snr * np.sqrt((stop - start) / SIZE) / cumulative[-1])


def is_resolved(burst: Burst, snr: float) -> bool:
    """Whether the profile dips between the first component and a later one, by a tenth and by twice the noise.

    This rule stands in for the paper's removal of blended bursts by eye. The profile is the one at each component's
    own mean frequency, smoothed over the pulse width.
    """
    spectra = burst.spectra(FREQ_MHZ[4::8])
    centre_mhz = spectra @ FREQ_MHZ[4::8] / spectra.sum(axis=1)
    arrival, sigma, fluence = np.array([(p.arrival_s, p.width_s, p.fluence) for p in burst.components]).T
    tail = burst.scattering_s * (centre_mhz / _REF_MHZ) ** burst.scattering_index
    profile = fluence @ pulse(arrival / DT_S, sigma / DT_S, tail / DT_S, SIZE)
    length = max(round(sigma[0] * FWHM_PER_SIGMA / DT_S), 2)
    smooth = np.convolve(profile * t90_gain(profile, snr), np.full(length, (SIZE / length) ** 0.5), "same")
    rim = np.minimum(np.maximum.accumulate(smooth), np.maximum.accumulate(smooth[::-1])[::-1])
    return bool(np.any(rim - smooth > np.maximum(_DIP_SIGMAS, 0.1 * rim)))


def draw_paper(rng: np.random.Generator, type_name: str, snr: float) -> Simulation:
    """One 256 x 256 waterfall of the given type at a T90 S/N, in white noise."""
    n_parts = int(rng.integers(2, {"IV": 4, "V": 6}[type_name])) if type_name in MULTI_COMPONENT else 1
    while True:
        burst = _draw_burst(rng, type_name, n_parts, _fwhm_ms(rng, type_name))
        if burst is not None and (n_parts == 1 or is_resolved(burst, snr)):
            break
    if type_name == "VI":
        burst = replace(burst, sidelobe=Sidelobe(rng.uniform(2, 40), size_m=80, elements=1))
    data = burst.render(FREQ_MHZ, DT_S, SIZE)
    gain = t90_gain(data.mean(axis=0), snr)
    data *= gain
    data += white_noise(rng, SIZE, SIZE)
    waterfall = Waterfall(data, FREQ_MHZ, DT_S)
    return Simulation(waterfall, transformed(burst, gain=gain), snr, certainly(type_name), float(type_name == "III"))
