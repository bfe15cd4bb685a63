"""The burst's spectrum in the file's own channels, and the smooth envelope about which it scintillates."""

from dataclasses import dataclass, replace

import numpy as np

from frbtriage.measure.channels import OwnChannels

MIN_CHANNELS = 24  # that the burst lights
_NOISE_LAGS = 5
_DARK = 0.15  # of the mean where the burst is lit
_PATCHES = 10
# The mean and spread of ln(envelope)'s curvature and slope, over the rms frequency. They count where scintles are few.
_USUAL_SHAPE, _SHAPE_SPREAD = np.array([-0.15, 0, 0]), np.array([0.3, 0.25, np.inf])


@dataclass(frozen=True, eq=False)
class Spectrum:
    """The channels that are not masked.

    Attributes:
        place: Each channel's number, counted from the first.
        snr: The burst's S/N in each.
        envelope: What that would be without scintles or noise.
        covariance: The noise's, between channels that are 0, 1, 2... apart.
        gain_variance: Each channel was divided by a noise that is itself uncertain, by this relative variance.
    """

    freq_mhz: np.ndarray
    channel_mhz: float
    place: np.ndarray
    snr: np.ndarray
    envelope: np.ndarray
    covariance: np.ndarray
    gain_variance: float

    @classmethod
    def of(cls, own: OwnChannels, intensity: np.ndarray) -> "Spectrum":
        """With the burst model's spectrum for an envelope."""
        data, sigma = own.aligned(intensity)
        prepared, n_off = own.prepared, int(own.off.sum())
        if prepared.baseline is not None:
            baseline = prepared.baseline[own.rows, own.window] / prepared.gain[own.rows, None]
            data -= baseline - baseline[:, own.off].mean(axis=1, keepdims=True)
        template = own.template + 0.01 * own.template.mean(axis=0)  # the fit may have missed scintles where it is dark
        length = np.sqrt(np.vecdot(template, template), dtype=float)
        snr = np.vecdot(data[:, own.on], template) / (sigma * length)
        envelope = (length - 0.01 * length.mean()).clip(min=0) * np.isfinite(sigma)
        envelope *= snr @ envelope / max(envelope @ envelope, 1e-30)

        sums = own.off_pulse_sums(data) / sigma[:, None]
        sums = (sums - sums.mean(axis=0)).ravel()
        step = len(sums) // len(sigma)
        covariance = np.array([sums[lag * step :] @ sums[: len(sums) - lag * step] for lag in range(_NOISE_LAGS)])
        covariance /= len(sums)
        covariance *= (np.abs(covariance) > 3 * covariance[0] / len(sums) ** 0.5) * (1 + own.burst_samples / n_off)
        place = np.rint((own.freq_mhz - own.freq_mhz[0]) / own.channel_mhz).astype(int)
        return cls(own.freq_mhz, own.channel_mhz, place, snr, envelope, covariance, 0.5 / n_off)

    def strays(self) -> bool:
        """Whether some stretch of the band is far from the envelope, be that dark there."""
        variance = _patches(2 * self.covariance.sum() - self.covariance[0] + self.gain_variance * self.snr**2)
        return bool((_patches(self.snr - self.envelope) ** 2 > 16 * variance).any())

    def refitted(self, n_components: int) -> "Spectrum":
        """With an envelope that is zero beyond the emission's edges, since a sharp one would pass for scintles."""
        envelope, lit = np.zeros(len(self.snr)), lit_channels(self.snr, np.arange(len(self.snr)))
        if lit.size:
            envelope[lit] = envelope_of(self.snr, self.freq_mhz, lit, self.envelope, n_components)[lit]
        return replace(self, envelope=envelope)


def lit_channels(snr: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """Those of the channels `seen` that lie within the emission's edges; none if they are too few for an envelope."""
    lit = seen
    for _ in range(3):
        darkness = _DARK * snr[lit].mean() - snr[seen]
        first, after = (int(np.append(0, np.cumsum(part)).argmax()) for part in (darkness, darkness[::-1]))
        lit = seen[first : len(seen) - after]
        if len(lit) < _PATCHES or not snr[lit].mean() > 0:
            return seen[:0]
    return lit


def envelope_of(
    snr: np.ndarray, freq_mhz: np.ndarray, lit: np.ndarray, model: np.ndarray, n_components: int
) -> np.ndarray:
    """An envelope through the `lit` channels that does not follow their scintles, as the burst's `model` may.

    That of several components keeps the model's humps, if they are most of what is patchy.
    """
    envelope = _bent(np.ones(len(snr)), snr, freq_mhz, lit)
    if n_components == 1 or not model.max() > 0:
        return envelope
    humped = _bent(model + 0.01 * model.max(), snr, freq_mhz, lit)
    return humped if 2 * _scatter(snr[lit], humped[lit]) < _scatter(snr[lit], envelope[lit]) else envelope


def _bent(start: np.ndarray, snr: np.ndarray, freq_mhz: np.ndarray, used: np.ndarray) -> np.ndarray:
    """`start` times the Gaussian or slope that fits the channels that are `used`."""
    everywhere = np.vander((freq_mhz - freq_mhz[used].mean()) / freq_mhz[used].std(), 3)
    snr, powers, start = snr[used], everywhere[used], start * snr[used].mean() / start[used].mean()
    shape = np.zeros(3)
    for turn in range(8):
        smooth = start[used] * np.exp(powers @ shape)
        # The patchier the spectrum about a free fit, the less it says of its envelope.
        weight, prior = _weight(smooth), (_scatter(snr, smooth) if turn > 3 else 0) / _SHAPE_SPREAD**2
        normal = powers.T * (weight * smooth) @ powers + np.diag(prior)
        step = np.linalg.lstsq(normal, weight * (snr - smooth) @ powers - prior * (shape - _USUAL_SHAPE))[0]
        shape += step / max(np.abs(powers @ step).max(), 1)
    return start * np.exp(np.minimum(everywhere @ shape, (powers @ shape).max()))


def _weight(envelope: np.ndarray) -> np.ndarray:
    return envelope / (1 + envelope**2 + 0.1 * envelope.mean() ** 2)


def _patches(values: np.ndarray) -> np.ndarray:
    return np.add.reduceat(values, np.arange(_PATCHES) * len(values) // _PATCHES)


def _scatter(snr: np.ndarray, envelope: np.ndarray) -> float:
    """The variance of each channel's relative misfit, were they independent, that would make the band so patchy."""
    weight = _weight(envelope)
    misfit = _patches(weight * (snr - envelope))
    return float(misfit @ misfit / (weight @ envelope + 1e-30)) * _PATCHES / (_PATCHES - 3)
