"""A recording as a series of blocks of spectra."""

from collections.abc import Iterable, Iterator

import numpy as np

from frbtriage.core.recording import Recording


def block_samples(recording: Recording) -> int:
    """How many spectra to handle at once: enough for a channel's statistics, few enough to stay in the cache."""
    n_channels = len(recording.freq_mhz)
    return min(max(2**19 // n_channels, 512), 4096, 2**24 // n_channels)


def blocks_of(recording: Recording, start: int, stop: int, factor: int = 1) -> Iterator[np.ndarray]:
    """The spectra from `start` to `stop`, averaged `factor` at a time, in blocks. Padding is masked."""
    size = max(block_samples(recording) // factor, 1) * factor
    stop -= (stop - start) % factor
    reads = (recording.spectra(first, min(first + size, stop)) for first in range(start, stop, size))
    return rebatched((binned(_without_padding(block), factor) for block in reads), block_samples(recording))


def rebatched(blocks: Iterable[np.ndarray], size: int) -> Iterator[np.ndarray]:
    """Join blocks until they hold `size` spectra."""
    held: list[np.ndarray] = []
    for block in blocks:
        held.append(block)
        if sum(map(len, held)) >= size:
            yield np.concatenate(held) if len(held) > 1 else block
            held = []
    if held:
        yield np.concatenate(held)


def binned(block: np.ndarray, factor: int) -> np.ndarray:
    """The means of `factor` spectra at a time."""
    if factor == 1:
        return block
    length = len(block) // factor
    return block[: length * factor].reshape(length, factor, block.shape[1]).mean(axis=1)


def by_channel(block: np.ndarray) -> np.ndarray:
    """A (channel, time) copy of a block, made in strips that fit the cache."""
    turned = np.empty(block.shape[::-1], block.dtype)
    for first in range(0, len(block), 16):
        turned[:, first : first + 16] = block[first : first + 16].T
    return turned


def _without_padding(block: np.ndarray) -> np.ndarray:
    """Mask spectra that are zero throughout or repeat their neighbour, as noise never does."""
    probe = block[:, :: max(block.shape[1] // 32, 1)]
    zero = np.flatnonzero(~probe.any(axis=1))
    same = np.flatnonzero(~(np.abs(probe[1:] - probe[:-1]) > 0).any(axis=1))
    zero = zero[~block[zero].any(axis=1)]
    same = same[~(np.abs(block[same + 1] - block[same]) > 0).any(axis=1)]
    block[np.concatenate([zero, same, same + 1])] = np.nan
    return block
