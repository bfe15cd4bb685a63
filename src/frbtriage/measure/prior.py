"""What is assumed of the parameters where the data leave them free, the slope of a repeater's components above all.

Within a narrow band a slope and a wrong DM look alike. Only this prior parts them, so its width sets the DM's error.
"""

import numpy as np

from frbtriage.core.burst import STEEPNESS
from frbtriage.measure import model
from frbtriage.measure.grid import Bands
from frbtriage.measure.model import CURVATURE, N_SHARED, SLOPE, SMEAR, TAIL_INDEX, TILT, VARIANCE

_LAW_SCATTER, _COMPONENT_SCATTER = 5.5, 3.0  # of the steepness, between bursts that slope and within one
# A beam or a scintle also limits a band, but leaves a pulse upright. The prior has both kinds' mean and variance.
_SLOPING_SHARE = 2 / 3
_MEAN_STEEPNESS = _SLOPING_SHARE * STEEPNESS
_BURST_VARIANCE = _SLOPING_SHARE * (_LAW_SCATTER**2 + STEEPNESS**2) - _MEAN_STEEPNESS**2
_UPRIGHT_SCATTER = 0.01
_FREE_SCATTER = 30.0  # at an imposed DM the data alone give the slope
# A spectrum's rms in log frequency, and that over a flat spectrum's: from surely band-limited to surely broadband.
_SPREADS, _SHARES = (0.125, 0.16), (0.68, 0.82)


def band_limited(bands: Bands, spectra: np.ndarray) -> np.ndarray:
    """How far each component is held to the slope law: 1 for a spectrum like a repeater's, 0 for a broadband one."""
    mean, square = bands.moments[1:] @ spectra.T / (bands.moments[0] @ spectra.T)
    spread = np.sqrt(np.abs(square - mean**2))
    return np.interp(spread, _SPREADS, (1, 0)) * np.interp(spread / bands.flat_spread, _SHARES, (1, 0))


def clearly_curved(bands: Bands, params: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    """`band_limited` for a spectrum that fills a narrow band, but is measured to fall as fast as a repeater's."""
    curvature, variance = (model.parts(values)[:, CURVATURE] for values in (params, covariance.diagonal()))
    fall = np.maximum(-curvature - 2 * np.sqrt(np.abs(variance)), 1e-9)
    return np.interp(bands.log_span / np.sqrt(2 * fall), _SPREADS, (1, 0))


class Prior:
    """The prior about one set of parameters. It stays as it is while a fit moves on from them.

    Attributes:
        limited: `band_limited`, or `clearly_curved` where that is given and larger.
        weight: How many times the data's chi-square is overstated, against the slope law.
        slope_precision: The inverse covariance of the slopes, times `weight`.
    """

    def __init__(
        self, bands: Bands, params: np.ndarray, spectra: np.ndarray, curved: np.ndarray | float = 0, weight: float = 1
    ) -> None:
        self.limited = np.maximum(band_limited(bands, spectra), curved)
        self.weight = weight
        self._centre, self._scale = centre, scale = np.zeros(len(params)), np.full(len(params), np.inf)
        # Receivers are built to smear by about a sample in mid-band, which is far more at the bottom of a wide one.
        smear = 0.04 * min(max(np.exp(3 * bands.log_span * (bands.position[0] + bands.position[-1])), 0.5), 6)
        centre[TAIL_INDEX], centre[SMEAR] = -4, 0.25 * smear
        if bands.smear is not None:  # unless the data were dedispersed coherently
            centre[SMEAR], smear = bands.smear, 0.15 * bands.smear + 0.02
        scale[:N_SHARED] = 30 + bands.on.stop - bands.on.start, np.inf, 0.25, smear
        model.parts(scale)[:, TILT], model.parts(scale)[:, CURVATURE] = 300, 1000

        width = np.sqrt(model.parts(params)[:, VARIANCE]) / (1 + model.mean_height(bands, spectra))
        sloping, root = width * self.limited, width * np.sqrt(self.limited)
        model.parts(centre)[:, SLOPE] = _MEAN_STEEPNESS * sloping
        least = _FREE_SCATTER if bands.fix_dm else _UPRIGHT_SCATTER
        own = (_COMPONENT_SCATTER * root) ** 2 + least**2 * (width**2 + bands.fix_dm)
        self.slopes = slice(N_SHARED + SLOPE, None, model.N_OWN)
        self.slope_precision = weight * np.linalg.inv(_BURST_VARIANCE * root[:, None] * root + np.diag(own))

    def cost(self, params: np.ndarray) -> float:
        """Minus twice the log density. All but the slopes have long tails, and give way where the data insist."""
        departure = params - self._centre
        pull, slopes = np.arcsinh(departure / self._scale), departure[self.slopes]
        return float(pull @ pull + slopes @ self.slope_precision @ slopes)

    def normal_equations(self, params: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        departure = params - self._centre
        stiffness = 1 / np.hypot(self._scale, departure)
        matrix, gradient = np.diag(stiffness**2), -np.arcsinh(departure / self._scale) * stiffness
        matrix[self.slopes, self.slopes] = self.slope_precision
        gradient[self.slopes] = -self.slope_precision @ departure[self.slopes]
        return matrix, gradient
