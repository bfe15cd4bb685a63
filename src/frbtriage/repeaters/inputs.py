"""What the repeater model sees of a burst: only what the fit of a waterfall gives. Imports only NumPy."""

import numpy as np

BAND_MHZ = (400.1953125, 800.1953125)
REF_FREQ_MHZ = BAND_MHZ[0]
GROUPS = {
    "spectrum": ("log_band_filled", "asinh_sp_run", "asinh_sp_idx", "log_level_at_800_mhz"),
    "width": ("log_width", "log_scattering", "log_scattered_width"),
    "components": ("log_components", "asinh_drift"),
    "snr": ("log_snr",),
    "dm": ("log_dm",),
}
INPUTS = tuple(name for names in GROUPS.values() for name in names)

_FREQ_MHZ = np.linspace(*BAND_MHZ, 64)
_LOG_FREQ = np.log(_FREQ_MHZ / REF_FREQ_MHZ)
_ROWS_AT_ONCE = 2048


def _spectra(sp_idx: np.ndarray, sp_run: np.ndarray) -> np.ndarray:
    """Each spectrum's mean, its level at the top of the band (both over its peak), and its mean frequency."""
    summary = np.empty((3, len(sp_idx)))
    for start in range(0, len(sp_idx), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        exponent = (sp_idx[rows, None] + sp_run[rows, None] * _LOG_FREQ) * _LOG_FREQ
        level = np.exp(np.maximum(exponent - exponent.max(axis=1, keepdims=True), -30))
        total = level.sum(axis=1)
        summary[:, rows] = total / len(_FREQ_MHZ), level[:, -1], level @ _FREQ_MHZ / total
    return summary


def spectrum_from_edges(
    low_mhz: np.ndarray, high_mhz: np.ndarray, peak_mhz: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """`sp_idx` and `sp_run` of the spectrum that peaks at `peak_mhz`, if known, and falls to a tenth at the edges."""
    low, high, peak = (np.log(freq_mhz / REF_FREQ_MHZ) for freq_mhz in (low_mhz, high_mhz, peak_mhz))
    peak = np.where(np.isnan(peak), (low + high) / 2, np.clip(peak, low, high))
    # An edge at the end of the band only bounds the spectrum, which reaches at least as far on both sides.
    fills_band = (low_mhz < BAND_MHZ[0] + 1) & (high_mhz > BAND_MHZ[1] - 1)
    reach = np.maximum(np.maximum(peak - low, high - peak), 1e-3) * np.where(fills_band, 1.4, 1)
    sp_run = -np.log(10) / reach**2
    return -2 * sp_run * peak, sp_run


def describe(
    starts: np.ndarray,
    *,
    width_ms: np.ndarray,
    sp_idx: np.ndarray,
    sp_run: np.ndarray,
    scattering_ms: np.ndarray,
    snr: np.ndarray,
    dm: np.ndarray,
) -> np.ndarray:
    """The `INPUTS` of each burst, shaped (burst, input). An unknown `snr` or `dm` stays NaN.

    Widths and spectra are by component, in order of arrival, and each burst's begin at its entry of `starts`.
    The rest are by burst, with scattering at 600 MHz.
    """
    sp_idx, sp_run = np.clip(sp_idx, -1e9, 1e9), np.clip(sp_run, -1e9, 1e9)
    count = np.diff(starts, append=len(width_ms))
    filled, top, centre_mhz = _spectra(sp_idx, sp_run)
    by_component = [
        np.log(filled),
        np.clip(np.arcsinh(sp_run / 5), -7, 2),
        np.clip(np.arcsinh(sp_idx / 3), -2, 5.5),
        np.log(top + 0.003),
        np.log(np.minimum(width_ms, 1e4) + 0.05),
        centre_mhz,
    ]
    *spectrum, log_width, mean_mhz = np.add.reduceat(by_component, starts, axis=1) / count
    scattering_ms = np.minimum(scattering_ms, 1e4)
    return np.column_stack(
        [
            *spectrum,
            log_width,
            np.log(scattering_ms + 0.1),
            np.log(np.hypot(np.exp(log_width), scattering_ms * (600 / mean_mhz) ** 4)),
            np.log(count),
            np.arcsinh((centre_mhz[starts + count - 1] - centre_mhz[starts]) / 30),
            np.log(snr),
            np.log(dm),
        ]
    )
