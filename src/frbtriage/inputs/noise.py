"""Stretches of noise cut from a user's recordings, to inject bursts into."""

import logging
from collections.abc import Iterable
from functools import partial
from pathlib import Path

import numpy as np

from frbtriage import io
from frbtriage.core.dispersion import delay_s
from frbtriage.core.recording import Recording
from frbtriage.core.telescope import Telescope
from frbtriage.core.waterfall import Waterfall
from frbtriage.inputs import read, sources
from frbtriage.plumbing.errors import InputError
from frbtriage.plumbing.parallel import ordered_map
from frbtriage.plumbing.progress import track
from frbtriage.prepare.channels import bin_channels
from frbtriage.simulate.draws import log_uniform
from frbtriage.simulate.injection import Stretch

_log = logging.getLogger(__name__)

MAX_FILES = 2000
_CUTS = 96
_MIN_SAMPLES, _MAX_SAMPLES = 64, 2048
_MIN_CHANNELS = 16
_MAX_DM = 1500.0


def cut_stretches(paths: Iterable[Path], folder: Path, *, seed: int = 0, jobs: int | None = None) -> list[Stretch]:
    """Write stretches of these files, or of the files in these folders, into `folder`.

    Raw data are cut at random times and DMs by the reader that cuts out candidates, so interference looks as it will
    in use. A file that is dedispersed already is one stretch.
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
            raise InputError(
                f"{file}: too little noise: expected {_MIN_CHANNELS} live channels with {_MIN_SAMPLES} samples in a row"
            )
    _log.info(f"Cut {sum(map(bool, stretches))} stretches of noise from {len(files)} files")
    return [stretch for stretch in stretches if stretch]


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
    present = channels.valid.sum(axis=0)
    covered = np.flatnonzero(present >= 0.9 * present.max())
    kept = slice(covered[0], min(covered[-1] + 1, covered[0] + _MAX_SAMPLES))
    noise, live = channels.data[:, kept], channels.valid[:, kept].mean(axis=1) > 0.5
    if noise.shape[1] < _MIN_SAMPLES or np.count_nonzero(live) < _MIN_CHANNELS:
        return None
    noise[~live] = np.nan
    np.save(folder / f"noise{number}.npy", noise)
    band_mhz = Waterfall(noise, channels.freq_mhz, waterfall.dt_s).band_mhz
    return Stretch(folder / f"noise{number}.npy", Telescope(path.stem, band_mhz, len(noise), waterfall.dt_s))
