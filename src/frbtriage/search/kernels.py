"""The loops over every raw sample, compiled by Numba on first use and cached.

Stored spectra are taken as 32-bit words and transposed whole, whatever their depth. A channel is then a field of one
row of words, and all further work runs along time, where it vectorises.
"""

import numpy as np
from numba import njit

_compiled = njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "contract", "arcp", "nsz"})
_TILE = 1102  # at most; the samples that share one estimate of the noise
_F = np.float32


@_compiled
def transpose(words: np.ndarray, low: int, high: int, rows: np.ndarray, padding: np.ndarray) -> None:
    """Copy the words from `low` up to `high` of (time, word) into `rows`.

    Mark as padding the spectra that are zero or repeat a neighbour, as noise never does.
    """
    n_samples, n_words = words.shape
    whole = n_samples // 8 * 8
    for strip in range(low, high, 128):  # so that the rows being written stay in the cache
        for first in range(0, whole, 8):
            for word in range(strip, min(strip + 128, high)):
                for step in range(8):
                    rows[np.uint64(word), np.uint64(first + step)] = words[np.uint64(first + step), np.uint64(word)]
    for time in range(whole, n_samples):
        for word in range(low, high):
            rows[word, time] = words[time, word]
    for time in range(n_samples):
        word = 0
        while word < n_words and words[time, word] == 0:
            word += 1
        padding[time] = word == n_words
        if time and n_words > 1:  # a single word does repeat by chance
            word = 0
            while word < n_words and words[time, word] == words[time - 1, word]:
                word += 1
            if word == n_words:
                padding[time] = padding[time - 1] = True


@_compiled
def _scratch(size: int) -> np.ndarray:
    """Zeros that start on a cache line, so that no vector lies across two."""
    values = np.zeros(size + 16, _F)
    first = -np.intp(values.ctypes.data) % 64 // 4
    return values[first : first + size]


@_compiled
def _unpack(
    rows: np.ndarray, bits: int, field: int, scale: np.ndarray, channel: int, level: float, out: np.ndarray
) -> tuple[np.float32, np.float32, np.float32]:
    """A channel's scaled products, summed, plus `level`. `field` counts from the lowest bits of the first word.

    Return the sums of the values, of their squares and of their sizes.
    """
    word, shift = field * bits >> 5, field * bits & 31
    mask, base = np.uint32(((1 << bits) - 1) << shift), _F(level)
    total = squares = sizes = _F(0)
    for product in range(len(scale)):
        row = word + product * (len(rows) // len(scale)) if product else word
        gain = scale[product, channel] / _F(1 << shift)  # the field is masked where it lies, and not shifted down
        total = squares = sizes = _F(0)
        if bits < 32 and product == 0:  # the usual case, kept free of choices
            for time in range(len(out)):
                out[time] = value = gain * _F(np.uint32(rows[row, time] & mask)) + base
                total, squares, sizes = total + value, squares + value * value, sizes + abs(value)
        else:
            for time in range(len(out)):
                stored = np.uint32(rows[row, time] & mask)
                value = gain * (stored.view(_F) if bits == 32 else _F(stored)) + (out[time] if product else base)
                out[time] = value
                total, squares, sizes = total + value, squares + value * value, sizes + abs(value)
    return total, squares, sizes


@_compiled
def _sums_of_present(values: np.ndarray, padding: np.ndarray) -> tuple[float, float, float, int]:
    """The same sums in double precision, and the count, without what is padding or masked. That becomes zero."""
    total, squares, sizes, count = 0.0, 0.0, 0.0, 0
    for time in range(len(values)):
        present = (abs(values[time]) < np.inf) & (not padding[time])
        values[time] = values[time] if present else _F(0)
        value = np.float64(values[time])
        total, squares, sizes, count = total + value, squares + value * value, sizes + abs(value), count + present
    return total, squares, sizes, count


@_compiled
def add_to_sub_bands(
    rows: np.ndarray,
    padding: np.ndarray,
    bits: int,
    fields: np.ndarray,
    scale: np.ndarray,
    offset: np.ndarray,
    bands: np.ndarray,
    shifts: np.ndarray,
    pace: float,
    state: np.ndarray,
    imposed: np.ndarray,
    column: int,
    series: np.ndarray,
) -> None:
    """Standardise each channel of a block, and add it to its sub-band in `series`, at `column` less its shift.

    `state` holds each channel's running level and variance, which move at `pace`, the blocks that it has seen, and
    the weight that it got here. RFI counts towards its own channel's variance in the block, which caps it. But where
    a whole sub-band is turned down, by a flash or a bright burst, a second pass restores its gain. Weights
    are `imposed` instead, unless that is empty.
    """
    n_samples, n_channels = len(padding), len(bands)
    values, n_present = _scratch(n_samples), n_samples
    for time in range(n_samples):
        n_present -= padding[time]
    changes, gains = np.zeros(n_channels), np.zeros((2, len(series)))
    for turn in range(2 * n_channels - len(imposed) if n_present else 0):
        channel = turn if turn < n_channels else turn - n_channels
        band, level, variance, seen = bands[channel], state[0, channel], state[1, channel], state[2, channel]
        if turn >= n_channels:
            if state[3, channel] == 0 or gains[0, band] > 0.65 * gains[1, band]:
                continue
            level -= changes[channel]
        else:
            state[3, channel] = 0
            if band < 0 or not abs(scale[0, channel] + offset[channel]) < np.inf:
                continue
        mean = power = size = 0.0
        for _ in range(1 if seen else 2):  # a new channel's level is found first
            level += mean
            sums = _unpack(rows, bits, fields[channel], scale, channel, offset[channel] - level, values)
            mean, power, size, count = np.float64(sums[0]), np.float64(sums[1]), np.float64(sums[2]), n_samples
            if n_present < n_samples or not (1e-27 < power < 1e33 or size == 0):  # or beyond single precision
                mean, power, size, count = _sums_of_present(values, padding)
            each = 1 / max(count, 1)
            mean, power, size = mean * each, power * each, size * each
        if turn >= n_channels:
            weight = state[3, channel] * (min(gains[1, band] / gains[0, band], 1e4) ** 0.5 - 1)
        elif power - mean**2 <= 1e-4 * power + 1e-13 * level**2:  # constant, but for rounding
            state[0, channel] = level + mean
            continue
        else:
            step, weight = max(pace, 1 / (seen + 1)), 1 / np.sqrt(max(power, 0.7 * variance))
            changes[channel] = max(step, mean**2 / power) * mean  # a jump is followed at once
            state[0, channel] = level + changes[channel]
            noise = min(power - mean**2, 1.7 * size**2)  # a brief pulse adds little to the mean size
            variance = min(variance, 1.5 * noise) if seen else noise
            state[1, channel] = variance + step * (min(noise, 4 * variance) - variance)
            state[2, channel] = seen + 1
            gains[0, band] += weight**2 * variance
            gains[1, band] += 1
        weight = imposed[channel] if len(imposed) else weight
        state[3, channel] += weight
        gain, moved = _F(weight), _F(weight * changes[channel] / n_samples)
        first = np.uint64(column - shifts[channel])
        if n_present == n_samples:  # the level moves gradually, so as to make no step
            for time in range(n_samples):
                series[band, first + np.uint64(time)] += gain * values[time] - moved * _F(np.int32(time))
        else:
            for time in range(n_samples):
                value = gain * values[time] - moved * _F(np.int32(time))
                series[band, first + np.uint64(time)] += _F(0) if padding[time] else value


@_compiled
def add_to_cut_out(
    rows: np.ndarray,
    masked: np.ndarray,
    bits: int,
    fields: np.ndarray,
    scale: np.ndarray,
    offset: np.ndarray,
    channels: np.ndarray,
    bands: np.ndarray,
    columns: np.ndarray,
    factor: int,
    sums: np.ndarray,
    counts: np.ndarray,
) -> None:
    """Put a block's `channels` into `sums`, where each starts at its own of `columns`, counted in samples.

    `masked` is shaped (sub-band, time). Samples are assigned if `factor` is 1, and else binned and counted.
    """
    n_samples = masked.shape[1]
    values = np.empty(n_samples, _F)
    for row in range(len(channels)):
        channel, column = channels[row], columns[row]
        first, last = max(-column, 0), min(sums.shape[1] * factor - column, n_samples)
        if first >= last or bands[channel] < 0:
            continue
        _unpack(rows, bits, fields[channel], scale, channel, np.float64(offset[channel]), values)
        band = bands[channel]
        for time in range(n_samples):
            values[time] = _F(np.nan) if masked[band, time] | (abs(values[time]) == np.inf) else values[time]
        if factor == 1:
            for time in range(last - first):
                sums[row, np.uint64(first + column + time)] = values[np.uint64(first + time)]
            continue
        for pixel in range((first + column) // factor, (last + column - 1) // factor + 1):
            total, count = _F(0), np.int32(0)
            for time in range(max(pixel * factor - column, first), min((pixel + 1) * factor - column, last)):
                value = values[np.uint64(time)]
                total += value if value == value else _F(0)
                count += value == value
            sums[row, pixel] += total
            counts[row, pixel] += count


@_compiled
def halve(series: np.ndarray, out: np.ndarray) -> None:
    """The means of neighbouring samples."""
    for band in range(len(out)):
        for time in range(out.shape[1]):
            out[band, time] = _F(0.5) * (series[band, np.uint64(2 * time)] + series[band, np.uint64(2 * time + 1)])


@_compiled
def _middle(one: float, two: float, three: float) -> float:
    low, high = (one, two) if one < two else (two, one)
    high = high if high < three else three
    return low if low > high else high


@_compiled
def running_ninther(means: np.ndarray, out: np.ndarray) -> None:
    """Tukey's ninther: like a median of nine, it follows a step and ignores a pulse, at less cost. It needs five."""
    length = means.shape[1]
    padded, thirds = np.empty(length + 8, _F), np.empty(length + 6, _F)
    for band in range(len(means) if length >= 5 else 0):
        for time in range(length):
            padded[time + 4] = means[band, time]
        for time in range(4):
            padded[time], padded[length + 4 + time] = means[band, 4 - time], means[band, length - 2 - time]
        for time in range(length + 6):
            thirds[time] = _middle(padded[time], padded[time + 1], padded[time + 2])
        for time in range(length):
            out[band, time] = _middle(thirds[time], thirds[time + 3], thirds[time + 6])


@_compiled
def _noise(values: np.ndarray, n_samples: int, white: float) -> float:
    """The noise from clipped absolute values, where it is clearly above `white`, and else `white`."""
    noise = white
    for _ in range(12):
        total, clip = _F(0), _F(2.5 * noise)
        for time in range(n_samples):
            total += abs(values[time]) if abs(values[time]) < clip else clip
        found = total / n_samples / 0.794 * (1 - 1.5 / n_samples**0.5)
        if found < 1.1 * noise:
            return max(found, noise)
        noise = found
    return noise


@_compiled
def best_boxcars(
    series: np.ndarray,
    baseline: np.ndarray,
    step: int,
    n_live: np.ndarray,
    unit: float,
    bands: np.ndarray,
    narrowest: int,
    threshold: float,
    snr: np.ndarray,
    choice: np.ndarray,
) -> None:
    """For each sample, the best box that starts there, if it passes `threshold`.

    Boxes are `narrowest` to 3 samples wide, over each range of sub-bands in `bands`; `choice` gets 4 times the range's
    number plus the width. `baseline` has one value for `step` samples. One channel's white noise is `unit`.
    """
    n_bands, length = series.shape
    summed, variance = _scratch((n_bands + 1) * (_TILE + 2)).reshape(n_bands + 1, _TILE + 2), np.zeros(n_bands + 1)
    values, boxes = _scratch(_TILE + 32), _scratch(_TILE)
    n_tiles = -(-length // 1024)
    for tile in range(n_tiles):
        first = tile * length // n_tiles // 64 * 64  # whole vectors
        size = (length if tile == n_tiles - 1 else (tile + 1) * length // n_tiles // 64 * 64) - first
        held = min(size + 2, length - first)
        for band in range(n_bands):
            since, last = first // step, baseline.shape[1] - 1
            for block in range(-(-held // step)):  # 16 at a time, whatever the step: the next writes over the rest
                level, at = baseline[band, np.uint64(min(since + block, last))], np.uint64(block * step)
                for time in range(16):
                    values[at + np.uint64(time)] = level
            for time in range(held):
                values[time] = series[band, np.uint64(first + time)] - values[time]
            values[held] = values[held + 1] = 0
            noise = _noise(values, size, unit * max(n_live[band], 1) ** 0.5)
            weight = _F(n_live[band] * (unit / noise) ** 2 / unit)
            variance[band + 1] = variance[band] + (weight * noise) ** 2
            for time in range(size + 2):
                summed[band + 1, time] = summed[band, time] + weight * values[time]

        for number in range(len(bands)):
            low, high = bands[number, 0], bands[number, 1]
            white = (variance[high] - variance[low]) ** 0.5
            one = _F(threshold * white if narrowest == 1 else np.inf)
            two, three, below = _F(threshold * white * 2**0.5), _F(threshold * white * 3**0.5), np.int32(-1)
            for time in range(size):  # only the signs matter, and they are quicker to gather than comparisons
                single = summed[high, time] - summed[low, time]
                pair = single + summed[high, time + 1] - summed[low, time + 1]
                triple = pair + summed[high, time + 2] - summed[low, time + 2]
                signs = _F(single - one).view(np.int32) & _F(pair - two).view(np.int32)
                below = np.int32(below & signs & _F(triple - three).view(np.int32))
            if below < 0 or white == 0:
                continue
            for time in range(size + 2):
                values[time] = summed[high, time] - summed[low, time]
            for width in range(1, 4):
                for time in range(size):
                    boxes[time] = values[time + width - 1] + (boxes[time] if width > 1 else _F(0))
                noise = _noise(boxes, size, white * width**0.5)
                for time in range(size if width >= narrowest else 0):
                    if boxes[time] > noise * max(threshold, snr[first + time]):
                        snr[first + time], choice[first + time] = boxes[time] / noise, 4 * number + width
