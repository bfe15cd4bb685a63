"""How well a fit describes the data, and what it says for or against a burst from the sky."""

from typing import NamedTuple

import numpy as np

from frbtriage.core.noise import beyond_chance
from frbtriage.measure import model
from frbtriage.measure.measurement import Evidence
from frbtriage.measure.model import ARRIVAL, SMEAR, SWEEP, TAIL, VARIANCE
from frbtriage.measure.search import SearchResult
from frbtriage.measure.solve import Fit

_POOR_SIGMAS = 5.0
_POOR_REDUCED_CHI2 = 1.5
_POOR_SHARE = 0.1
_SURE = 100.0  # sigmas
_SURE_ODDS = 10.0


class Goodness(NamedTuple):
    """The chi-square of the pixels that hold the burst, with scintillation allowed for, and the burst's power."""

    chi2: float
    freedom: float
    power: float

    @classmethod
    def of(cls, fit: Fit) -> "Goodness":
        pixels, image = fit.pixels, fit.model.images.sum(axis=0)
        lit = image > 0.03 * image.max()
        lit[:, 1:] |= lit[:, :-1]
        lit[:, :-1] |= lit[:, 1:]
        on = pixels.bands.on  # what the model has missed counts too
        lit |= lit.any(axis=1)[:, None] & (pixels.edges[1:] > on.start) & (pixels.edges[:-1] < on.stop)
        lit &= pixels.response > 0
        scintillating = float((fit.scint_variance / (1 + fit.scint_variance)) @ lit.any(axis=1))
        freed = len(fit.params) - 2 - len(fit.model.images) + scintillating
        return cls(float((fit.residual[lit] ** 2).sum()), max(int(lit.sum()) - freed, 1.0), fit.snr**2)

    def misfit(self, sigmas: float) -> float:
        """The chi-square beyond what noise gives at so many sigmas."""
        return max(self.chi2 - self.freedom - sigmas * (2 * self.freedom) ** 0.5, 0)

    @property
    def poor(self) -> bool:
        large = self.chi2 > _POOR_REDUCED_CHI2 * self.freedom or self.chi2 - self.freedom > _POOR_SHARE * self.power
        return large and self.misfit(_POOR_SIGMAS) > 0


def _bend(fit: Fit) -> float:
    """The rms by which the bands arrive off the model, in the pulse's widths."""
    later = fit.pixels.without_baseline(fit.model.delayed())
    later = (later - np.vecdot(later, fit.direction)[:, None] * fit.direction) * fit.gain[:, None]
    stiffness = np.vecdot(later, later)
    lit = stiffness > 0.01 * stiffness.max()
    chi2, count = float((np.vecdot(later, fit.residual)[lit] ** 2 / stiffness[lit]).sum()), int(lit.sum())
    return float(np.sqrt(2 * beyond_chance(chi2 - count, count)) / fit.snr)


def evidence(fit: Fit, found: SearchResult, values: dict, dm: float | None, goodness: Goodness) -> Evidence:
    bands, own, power = fit.pixels.bands, model.parts(fit.params), fit.component_power
    total, share = power.sum(axis=1), power.sum(axis=0) / power.sum()
    significance = np.sort(np.sqrt(total / fit.excess_noise))
    width = np.sqrt(np.average(own[:, VARIANCE], weights=total) + fit.params[SMEAR] + 0.3 * fit.params[TAIL] ** 2 + 0.1)
    height, bandwidth = fit.heights[0], np.sqrt(np.mean(fit.heights[1] ** 2))
    drift, drift_err = values["drift_mhz_per_ms"], values["drift_mhz_per_ms_err"]
    delay = np.sqrt(max(share @ bands.delay**2 - (share @ bands.delay) ** 2, 0))
    known = bool(dm) and values["dm_err"] is not None
    raw = Evidence(
        significance=fit.snr / np.sqrt(fit.noise_inflation),
        second_significance=significance[-2] if len(own) > 1 else 0,
        next_gain=found.next_gain,
        separation=np.exp(np.clip(found.apart_odds, -_SURE_ODDS, _SURE_ODDS) / 5),
        belonging=np.clip(found.belongs_odds, -_SURE_ODDS, _SURE_ODDS),
        drift_sigmas=np.clip(drift / (drift_err + 1e-12), -_SURE, _SURE) if len(own) > 1 else 0,
        drift_share=(height[own[:, ARRIVAL].argmin()] - height[own[:, ARRIVAL].argmax()]) / bandwidth,
        band_share=min(1 / (share**2 / bands.breadth).sum() / bands.breadth.sum(), 1),
        band_limited=np.average(fit.prior.limited, weights=total),
        dm_ratio=values["dm"] / dm if known else 1,
        dm_sigmas=np.clip(values["dm"] / (values["dm_err"] + 1e-12), -_SURE, _SURE) if known else _SURE,
        sweep_widths=(fit.params[SWEEP] - bands.own_sweep) * delay / width,
        bend=_bend(fit),
        misfit_share=goodness.misfit(1.5) / goodness.power,
        n_interference=found.n_interference,
    )
    return Evidence(*np.nan_to_num(raw).tolist())
