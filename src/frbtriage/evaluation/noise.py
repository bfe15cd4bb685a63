"""Stretches of real noise, cut from a user's files, to inject bursts into."""

import logging
from collections.abc import Iterable
from functools import partial
from pathlib import Path

import numpy as np
from scipy.ndimage import median_filter

from frbtriage import io
from frbtriage.core.dispersion import delay_s
from frbtriage.core.recording import Recording
from frbtriage.core.telescope import Telescope
from frbtriage.core.waterfall import Waterfall
from frbtriage.inputs import Source, read, sources
from frbtriage.morphology.labels import marks_of
from frbtriage.plumbing.errors import InputError
from frbtriage.plumbing.parallel import ordered_map
from frbtriage.plumbing.progress import track
from frbtriage.prepare import prepare
from frbtriage.prepare.channels import Channels, bin_channels
from frbtriage.simulate.draws import log_uniform
from frbtriage.simulate.injection import Stretch

_log = logging.getLogger(__name__)

MAX_FILES = 2000
_CUTS = 96
_MIN_SAMPLES, _MAX_SAMPLES = 48, 2048
_MIN_CHANNELS = 12
_MAX_DM = 1500.0
_TOO_LITTLE = f"too little noise: expected {_MIN_CHANNELS} live channels with {_MIN_SAMPLES} samples in a row"


def cut_stretches(paths: Iterable[Path], folder: Path, *, seed: int = 0, jobs: int | None = None) -> list[Stretch]:
    """Write stretches of these files without bursts, or of the files in these folders, into `folder`.

    Raw data are cut at random times and DMs by the reader that cuts out candidates, so RFI looks as it will in use.
    A file that is dedispersed already is one stretch.
    """
    files = list(dict.fromkeys(source.path for source in sources(paths)))
    if not 1 <= len(files) <= MAX_FILES:
        raise InputError(f"expected 1 to {MAX_FILES} noise recordings, found {len(files)}")
    rng = np.random.default_rng(seed)
    cuts = [(file, *cut) for file in files for cut in _places(rng, file, -(-_CUTS // len(files)))]
    made = ordered_map(partial(_cut, folder), list(enumerate(cuts)), jobs=jobs)
    stretches = list(track(made, "Cutting noise", len(cuts)))
    for file in files:
        if not any(stretch for stretch, cut in zip(stretches, cuts, strict=True) if cut[0] == file):
            raise InputError(f"{file}: {_TOO_LITTLE}")
    _log.info(f"Cut {sum(map(bool, stretches))} stretches of noise from {len(files)} files")
    return [stretch for stretch in stretches if stretch]


def cut_backgrounds(paths: Iterable[Path], folder: Path, *, jobs: int | None = None) -> list[Stretch]:
    """Write the samples before and after the burst in each of these files into `folder`, where there are enough."""
    if not 1 <= len(bursts := sources(paths)) <= MAX_FILES:
        raise InputError(f"expected 1 to {MAX_FILES} bursts as backgrounds, found {len(bursts)}")
    made = ordered_map(partial(_beside_burst, folder), list(enumerate(bursts)), jobs=jobs)
    if not (stretches := [one for both in track(made, "Cutting backgrounds", len(bursts)) for one in both]):
        raise InputError(f"{bursts[0].path} and the other backgrounds: {_TOO_LITTLE}")
    _log.info(f"Cut {len(stretches)} off-pulse stretches from {len(bursts)} files")
    return stretches


def _places(rng: np.random.Generator, path: Path, count: int) -> list[tuple[float | None, float | None]]:
    """DMs and times whose whole sweep lies in the file."""
    opened = io.open(path)
    if not isinstance(opened, Recording) or opened.fold is not None:
        return [(None, None)]
    freq_mhz, duration_s = opened.freq_mhz, opened.duration_s
    sweep_s = float(delay_s(1, freq_mhz.min(), freq_mhz.max()))
    top = min(_MAX_DM, 0.5 * duration_s / sweep_s)
    dms = [log_uniform(rng, top / 15, top) for _ in range(count)]
    return [(dm, rng.uniform(0, duration_s - dm * sweep_s)) for dm in dms]


def _cut(folder: Path, numbered: tuple[int, tuple[Path, float | None, float | None]]) -> Stretch | None:
    number, (path, dm, time_s) = numbered
    waterfall = read(path, dm=dm, time_s=time_s)
    try:
        channels = bin_channels(waterfall)
    except InputError:
        return None
    marks = marks_of(waterfall, path) if time_s is None else ()
    return _stretch(folder / f"noise{number}.npy", channels, slice(None), waterfall.dt_s, False, marks)


def _beside_burst(folder: Path, numbered: tuple[int, Source]) -> list[Stretch]:
    number, source = numbered
    waterfall = source.read()
    try:
        prepared, channels = prepare(waterfall), bin_channels(waterfall)
    except InputError as error:
        raise InputError(f"{source.path}: {error}") from error
    on, first = prepared.on, round((prepared.start_s - waterfall.start_s) / waterfall.dt_s)
    margin = 12 + (on.stop - on.start)  # twice that behind the burst, where its tail lies
    before = slice(0, max(first + on.start + prepared.shifts.min() - margin, 0))
    after = slice(first + on.stop + prepared.shifts.max() + 2 * margin, None)
    sides = {f"before{number}.npy": before, f"after{number}.npy": after}
    marks = marks_of(waterfall, source.path)
    cut = (_stretch(folder / name, channels, side, waterfall.dt_s, True, marks) for name, side in sides.items())
    return list(filter(None, cut))


def _stretch(
    path: Path, channels: Channels, samples: slice, dt_s: float, off_pulse: bool, marks: tuple[str, ...]
) -> Stretch | None:
    """Save the part of `samples` that nearly all channels cover, divided by the bandpass that its noise traces."""
    data, valid = channels.data[:, samples], channels.valid[:, samples]
    present = valid.sum(axis=0)
    if len(covered := np.flatnonzero(present >= 0.9 * present.max(initial=1))) < _MIN_SAMPLES:
        return None
    kept = slice(covered[0], min(covered[-1] + 1, covered[0] + _MAX_SAMPLES))
    noise, valid = data[:, kept], valid[:, kept]
    noise = (noise - noise.sum(axis=1, keepdims=True) / np.maximum(valid.sum(axis=1, keepdims=True), 1)) * valid
    sigma = noise.std(axis=1)
    if np.count_nonzero(live := (valid.mean(axis=1) > 0.5) & (sigma > 0)) < _MIN_CHANNELS:
        return None
    noise[live] /= median_filter(sigma[live], max(len(noise) // 8, 3), mode="mirror")[:, None]
    noise[~live] = np.nan
    np.save(path, noise.astype(np.float32))
    telescope = Telescope(path.stem, Waterfall(noise, channels.freq_mhz, dt_s).band_mhz, len(noise), dt_s)
    return Stretch(path, telescope, noise.shape[1], off_pulse, marks)
