"""The beamformed power of CHIME's baseband system, which is binned as it is read: a file holds about 2 GB."""

from contextlib import suppress
from dataclasses import replace

import h5py
import numpy as np

from frbtriage.core.dispersion import delay_s, smearing_s
from frbtriage.core.observation import Observation
from frbtriage.core.options import Options
from frbtriage.core.waterfall import MIN_SAMPLES, Waterfall, check_shape
from frbtriage.io import datasets, observed
from frbtriage.io.chime import CHIME
from frbtriage.io.headers import number, required
from frbtriage.plumbing.errors import InputError
from frbtriage.plumbing.mjd import DAY_S, MJD_OF_UNIX_ZERO

MAX_BINS = 8192
_READ_VALUES = 2**22


def read(file: h5py.File, options: Options) -> Waterfall:
    """The whole dump in at most MAX_BINS bins, or with `options.dt_s` the part of it that so many bins cover."""
    power = datasets.cube(file, "tiedbeam_power", "frequency, polarisation, time")
    n_channels, n_products, n_samples = power.shape
    check_shape(n_channels, min(n_samples, MAX_BINS))
    if n_products > 2:
        raise InputError(f"expected one beam's two polarisations in tiedbeam_power, found {n_products}; keep one beam")
    [freq_mhz] = datasets.fields(file, "index_map/freq", "centre", length=n_channels)
    whole_s, part_s = datasets.fields(file, "time0", "ctime", "ctime_offset", length=n_channels)
    if not (step_s := required(file.attrs, "delta_time")) > 0:
        raise InputError(f"expected a sampling time in delta_time, found {step_s:g}")

    coherent_dm = number(power.attrs.get("DM_coherent"))
    stated = (options.dm, coherent_dm, number(power.attrs.get("DM")), number(file.attrs.get("DM")))
    if (dm := next((one for one in stated if one is not None), None)) is None:
        raise InputError("the file does not give its DM: give the burst's DM with `dm`")
    # Each channel starts at its own time, which follows the sweep only roughly.
    top = int(np.argmax(freq_mhz))
    begins = (whole_s - whole_s[top] + (part_s - part_s[top]) - delay_s(dm, freq_mhz, freq_mhz[top])) / step_s
    if not np.all(np.abs(begins) < 2**53):
        raise InputError("damaged time0 or index_map/freq: some of their values are not finite")
    begins = np.rint(begins).astype(int)

    first, factor, n_bins = _window(int(np.median(begins)), n_samples, step_s, options)
    data, freq_mhz = _evenly_spaced(_binned(power, first - begins, factor, n_bins), freq_mhz)
    sweep_s = smearing_s(dm - (dm if coherent_dm is None else coherent_dm), freq_mhz[0], freq_mhz[1] - freq_mhz[0])
    start_mjd = observed.date(MJD_OF_UNIX_ZERO + (whole_s[top] + part_s[top]) / DAY_S)
    return Waterfall(
        data,
        freq_mhz,
        factor * step_s,
        dm=dm,
        start_s=first * step_s,
        smearing_s=float(sweep_s),
        observation=replace(_pointed(file, n_products), start_mjd=start_mjd),
        descending=top == 0,
    )


def _window(first: int, n_samples: int, step_s: float, options: Options) -> tuple[int, int, int]:
    """The first sample, counted at the top of the band; how many samples make a bin; and the number of bins."""
    factor = -(-n_samples // MAX_BINS) if options.dt_s is None else max(round(options.dt_s / step_s), 1)
    n_bins = min(n_samples // factor, MAX_BINS)
    check_shape(MIN_SAMPLES, n_bins)
    if (spare := n_samples - (n_bins + 1) * factor) > 0:
        if options.time_s is None:
            raise InputError(f"at this `dt_s` only {n_bins * factor * step_s:.3g} s are read: say which with `time_s`")
        first += int(np.clip(options.time_s / step_s - n_bins * factor / 2 - first, 0, spare))
    return first, factor, n_bins


def _binned(power: h5py.Dataset, firsts: np.ndarray, factor: int, n_bins: int) -> np.ndarray:
    """Total intensity from each channel's own first sample on. It is read by whole chunks, to unpack each once."""
    n_channels, n_products, n_samples = power.shape
    tall, _, long = power.chunks or (1, 1, 1)
    tall = min(tall, n_channels)
    long *= max(_READ_VALUES // (tall * n_products * long), 1)
    data = np.empty((n_channels, n_bins), np.float32)
    for top in range(0, n_channels, tall):
        own = firsts[top : top + tall]
        sums, counts = np.zeros((2, len(own), n_products, n_bins), np.float32)
        for start in range(max(own.min(), 0) // long * long, min(own.max() + n_bins * factor, n_samples), long):
            for row, samples in enumerate(power[top : top + tall, :, start : start + long]):
                _add(samples, start - own[row], factor, sums[row], counts[row])
        # A bin needs half of its samples, in each polarisation that the channel has at all.
        means = sums / np.where(2 * counts >= factor, counts, np.nan)
        is_live = counts.any(axis=2, keepdims=True)
        data[top : top + tall] = np.where(is_live.any(axis=1), means.sum(axis=1, where=is_live), np.nan)
    return data


def _add(samples: np.ndarray, place: int, factor: int, sums: np.ndarray, counts: np.ndarray) -> None:
    """Add samples that start `place` after the first bin does. Lost packets, which are zeros or NaN, do not count."""
    samples, place = samples[:, max(-place, 0) : max(sums.shape[1] * factor - place, 0)], max(place, 0)
    if samples.size:
        edges = np.maximum(np.arange(-(place % factor), samples.shape[1], factor), 0)
        bins, is_held = slice(place // factor, place // factor + len(edges)), np.isfinite(samples) & (samples != 0)
        if is_held.all():
            counts[:, bins] += np.diff(edges, append=samples.shape[1])
        else:
            counts[:, bins] += np.add.reduceat(is_held, edges, axis=1, dtype=np.float32)
            samples = np.where(is_held, samples, 0)
        sums[:, bins] += np.add.reduceat(samples, edges, axis=1, dtype=np.float32)


def _evenly_spaced(data: np.ndarray, freq_mhz: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Ascending, with masked rows for the channels that the dump lacks."""
    order = np.argsort(freq_mhz)
    data, freq_mhz = data[order], freq_mhz[order]
    places = (freq_mhz - freq_mhz[0]) / np.diff(freq_mhz).min()
    if not places[-1] < 4 * len(places) or not np.allclose(places, np.rint(places), atol=0.05):
        return data, freq_mhz
    check_shape(round(places[-1]) + 1, data.shape[1])
    whole = np.full((round(places[-1]) + 1, data.shape[1]), np.nan, np.float32)
    whole[np.rint(places).astype(int)] = data
    return whole, np.linspace(freq_mhz[0], freq_mhz[-1], len(whole))


def _pointed(file: h5py.File, n_products: int) -> Observation:
    with suppress(InputError):  # the position is not worth the burst
        ra_deg, dec_deg = datasets.fields(file, "tiedbeam_locations", "ra", "dec", length=n_products)
        return replace(CHIME, **observed.pointing(float(ra_deg[0]), float(dec_deg[0])))
    return CHIME
