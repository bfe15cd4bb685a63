"""What the interstellar medium and the receiver do to a burst on its way into a file."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import uniform_filter1d

from frbtriage.core.telescope import Telescope
from frbtriage.simulate import interference
from frbtriage.simulate.draws import log_uniform, pick, smooth_noise


@dataclass(frozen=True)
class Background:
    """Noise with zero mean, NaN where masked, and its standard deviation in each channel."""

    noise: np.ndarray
    sigma: np.ndarray
    effects: tuple[str, ...] = ()

    def gain_for(self, model: np.ndarray, snr: float) -> float:
        """The factor that gives `model` a matched-filter S/N of `snr` over the channels that are not masked."""
        power = np.einsum("ij,ij->i", model, model) / self.sigma**2
        return snr / max(float(power[~np.isnan(self.noise[:, 0])].sum()), 1e-30) ** 0.5


def draw_mask(rng: np.random.Generator, telescope: Telescope, freq_mhz: np.ndarray, fraction: float) -> np.ndarray:
    """The telescope's usual masks, then blocks and single channels until about `fraction` is masked."""
    n_channels = len(freq_mhz)
    masked = np.zeros(n_channels, bool)
    if rng.random() < 0.8:
        for low, high in telescope.masked_mhz:
            masked |= (freq_mhz >= low) & (freq_mhz <= high)
    in_blocks = fraction * rng.uniform(0.2, 1)
    for start, size in rng.random((40, 2)):
        if np.count_nonzero(masked) >= in_blocks * n_channels:
            break
        masked[int(start * n_channels) :][: 1 + int(size**2 * 0.1 * n_channels)] = True
    if not telescope.masked_mhz and rng.random() < 0.25:  # a receiver's band is often narrower than its backend's
        masked[:: pick(rng, (1, -1))][: int(rng.uniform(0, 0.25) * n_channels)] = True
    free = rng.permutation(np.flatnonzero(~masked))
    masked[free[: max(len(free) - round((1 - fraction) * n_channels), 0)]] = True
    return masked if np.count_nonzero(~masked) >= 6 else np.zeros(n_channels, bool)


def uneven_noise(rng: np.random.Generator, n_channels: int) -> np.ndarray:
    """Each channel's noise: a little scatter, and stretches that lost most of their fine channels to the mask."""
    sigma = rng.lognormal(0, 0.25 * rng.random() ** 1.5, n_channels)
    for start, size, level in rng.random((rng.integers(0, 7), 3)):
        stretch = sigma[int(start * n_channels) :][: 1 + int(size**2 * 0.1 * n_channels)]
        stretch *= 1 + 3 * level**2 * rng.random(len(stretch))
    return sigma.astype(np.float32)


def draw_background(
    rng: np.random.Generator, telescope: Telescope, freq_mhz: np.ndarray, n_samples: int, *, rfi: float = 1.0
) -> Background:
    """Noise with masks and leftover interference, or now and then plain white noise. `rfi` scales the chance of it."""
    noise: np.ndarray = rng.standard_normal((len(freq_mhz), n_samples), np.float32)
    if rng.random() < 0.12 / rfi**2:
        return Background(noise, np.ones(len(freq_mhz), np.float32))

    effects = ["masks", "uneven_noise"]
    if rng.random() < 0.28:  # as left by resampling, or by a filterbank whose channels overlap
        leak = rng.uniform(0.05, 0.45)
        noise = (noise + leak * np.roll(noise, 1, axis=int(rng.random() < 0.65))) / np.float32(np.hypot(1, leak))
        effects.append("correlated_noise")
    wander, flashes, swept, baseline, spikes = present = rng.random(5) < rfi * np.array([0.33, 0.18, 0.05, 0.22, 0.07])
    if wander:
        interference.wandering_channels(rng, noise)
    if flashes:
        interference.blips(rng, noise)
    if swept:
        interference.streak(rng, noise, freq_mhz)
    if spikes:
        interference.speckle(rng, noise)
    for _ in range(int(baseline) * round(rfi**0.7)):
        strongest = pick(rng, (0.6, 0.6, 5)) * rfi**1.7
        interference.wandering_baseline(rng, noise, freq_mhz, log_uniform(rng, 0.1 * rfi, strongest))
    if present.any():
        effects.append("rfi")

    sigma = uneven_noise(rng, len(freq_mhz))
    noise *= sigma[:, None]
    noise[draw_mask(rng, telescope, freq_mhz, rng.uniform(*telescope.masked_fraction))] = np.nan
    return Background(noise, sigma, tuple(effects))


def recorded_background(rng: np.random.Generator, noise: np.ndarray, n_samples: int) -> Background:
    """A random part of recorded `noise`."""
    start = rng.integers(noise.shape[1] - n_samples + 1)
    part = np.array(noise[:, start : start + n_samples], np.float32)
    sigma = part.std(axis=1)
    # A channel far quieter than the rest is dead or filled in, and would give a burst all its S/N.
    live = sigma > 0.5 * np.median(sigma[sigma > 0]) if np.any(sigma > 0) else sigma > 0
    part[~live] = np.nan
    return Background(part, np.where(live, sigma, 1), ("recorded_noise",))


def undershoot(rng: np.random.Generator, image: np.ndarray, width: float) -> np.ndarray:
    """A pulse `width` samples wide, with the dip that a high-pass filter or a running mean leaves beside it."""
    if rng.random() < 0.7:
        return interference.high_passed(image, (width + 1) * log_uniform(rng, 2.5, 100))
    return image - uniform_filter1d(image, int((width + 1) * log_uniform(rng, 10, 60)), axis=1, mode="constant")


def draw_modulation(
    rng: np.random.Generator, telescope: Telescope, freq_mhz: np.ndarray
) -> tuple[np.ndarray, tuple[str, ...]]:
    """A factor of about one for each channel, from scintillation and the bandpass, and their names."""
    n_channels = len(freq_mhz)
    factor, effects = np.ones(n_channels), []
    if rng.random() < (0.3 if freq_mhz[0] < 700 else 0.45):
        share = log_uniform(rng, 0.0015, 0.06)  # the band over the number of scintles, roughly
        scintles = (smooth_noise(rng, 2, n_channels, share * n_channels) ** 2).mean(axis=0)
        # Scintles narrower than a channel average out. Very broad ones would be the spectrum, and so the type.
        depth = min(rng.uniform(0.1, 1.6), 1, 2 * (share * n_channels) ** 0.5, (0.03 / share) ** 0.5)
        factor *= 1 + depth * (scintles / scintles.mean() - 1)
        effects.append("scintillation")
    if rng.random() < (0.5 if telescope.ripple_mhz else 0.15):
        period_mhz = telescope.ripple_mhz or np.ptp(freq_mhz) * log_uniform(rng, 0.03, 0.15)
        phase = freq_mhz / (period_mhz * rng.uniform(0.92, 1.08)) + rng.random()
        factor *= 1 + rng.uniform(0.05, 0.5) * np.cos(2 * np.pi * phase)
        effects.append("ripple")
    if rng.random() < 0.05:  # where two receivers or backends meet
        factor[: rng.integers(n_channels)] *= log_uniform(rng, 0.5, 2)
        effects.append("gain_step")
    return factor.astype(np.float32), tuple(effects)


def squared_off(spectrum: np.ndarray) -> np.ndarray:
    """The factor that gives a spectrum a flat top and sharp edges, and leaves its share of the band as it is."""
    level = np.maximum(spectrum / spectrum.max(), 1e-3)
    return (level**-0.7 / (1 + (0.15 / level) ** 5)).astype(np.float32)


def saturate(rng: np.random.Generator, data: np.ndarray, sigma: np.ndarray) -> None:
    """Clip in place, as few-bit recorders and published images do."""
    limit = log_uniform(rng, 2.2, 10) * (sigma[:, None] if rng.random() < 0.5 else 1)
    np.clip(data, -limit, limit, out=data)
