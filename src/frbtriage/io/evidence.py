"""What a few thousand samples show of how they were stored, where a header can be wrong or silent."""

import numpy as np

_CLEARLY = 1.5  # how much more one reading must have for it than the other
_BRIGHT_SIGMAS = 12  # in one sample of one channel
_NEAR_THE_TOP = 3 / 8  # of the range; a level that is lower lies at the other cut


def signs(samples: np.ndarray, bits: int) -> tuple[bool | None, bool]:
    """Whether integers shaped (time, channel) are signed, or None if they do not show it; and whether that matters.

    The codes form a ring, which an unsigned reading cuts between the highest code and 0, and a signed one halfway
    round. A channel's noise lies on both sides of the wrong cut. The codes next to a cut are left out, given enough
    bits, because dead and saturated samples pile up there.
    """
    n_codes = 2**bits
    skipped, width = int(bits > 2), max(n_codes // 32, 1 + (bits > 2))
    codes = samples.astype(np.int32)

    def astride(cut: int) -> int:
        sides = ((codes - cut - skipped) & (n_codes - 1), (cut - 1 - skipped - codes) & (n_codes - 1))
        return int(np.minimum(*((side < width).sum(axis=0) for side in sides)).sum())

    for_signed, for_unsigned = astride(0), astride(n_codes // 2)
    chance = 3 + 2e-5 * samples.size
    if for_signed > _CLEARLY * for_unsigned + chance:
        return True, True
    if for_unsigned > _CLEARLY * for_signed + chance:
        return False, True
    return None, min(for_signed, for_unsigned) > 0.01 * samples.size


def may_wrap(samples: np.ndarray, bits: int, *, signed: bool) -> bool:
    """Whether noise shaped (time, channel) lies so near the top of this reading's range that a burst would pass it.

    Noise that keeps clear of both cuts does not show which is the right one, but a burst that crosses one does.
    """
    codes = samples.astype(np.int32) ^ (signed << (bits - 1))
    headroom = 2**bits - np.median(codes)
    return bool(headroom < min(_NEAR_THE_TOP * 2**bits, _BRIGHT_SIGMAS * np.median(codes.std(axis=0))))


def are_integers(samples: np.ndarray) -> bool:
    """Whether 32-bit samples that were read as floats are integers, which come out vanishingly small or as odd NaNs."""
    patterns = samples.view(np.int32)
    is_odd = ((patterns > 0) & (patterns < 2**23)) | ((patterns < -1) & (patterns > -(2**22)))
    return bool(np.count_nonzero(is_odd) > 0.2 * np.count_nonzero(patterns))


def products(samples: np.ndarray) -> str | None:
    """What four products shaped (time, product, channel) are, "IQUV" or "AABB", or None if their levels do not show it.

    The two feeds' powers stand at like levels above their cross products, while Q stands far below I. Many recorders
    take the levels out.
    """
    levels, noises = _levels_and_noises(samples)
    first, second = levels[:2] - (levels[2] + levels[3]) / 2
    if not first > max(noises[0], 2 * abs(levels[2] - levels[3])):
        return None
    level, noise = second / first, noises[1] / noises[0]
    # The noise of a weaker feed falls with its level. That of Q does not.
    if level > 0.7 or (level > 0.15 and noise < (1 + level) / 2):
        return "AABB"
    return "IQUV" if level < 0.4 and noise > 0.5 else None


def hint_at_feeds(samples: np.ndarray) -> bool:
    """Whether the last two of four products have 0.71 of the noise of the first two, as cross products do.

    The four Stokes parameters have like noise, but a recorder may have scaled each as it pleased.
    """
    noises = _levels_and_noises(samples)[1]
    ratios = noises[2:] / np.sqrt(noises[0] * noises[1])
    return bool(np.all((ratios > 0.6) & (ratios < 0.8)))


def _levels_and_noises(samples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Those of each product in a typical channel, or NaN where no channel varies."""
    samples = samples[np.isfinite(samples).any(axis=(1, 2))]
    noise = np.abs(np.diff(samples, axis=0)).sum(axis=0) / max(len(samples) - 1, 1)
    if not (live := np.isfinite(noise).all(axis=0) & (noise[0] > 0)).any():
        return np.full(4, np.nan), np.full(4, np.nan)
    return np.median(samples.mean(axis=0, dtype=float)[:, live], axis=1), np.median(noise[:, live], axis=1)
