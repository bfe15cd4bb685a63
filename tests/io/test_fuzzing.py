"""Whatever is done to a file, it is read or refused with an InputError, in bounded memory and time."""

import time
import tracemalloc

import h5py
import numpy as np
import pytest
import writers

from frbtriage import io
from frbtriage.core.options import Options
from frbtriage.core.recording import Recording
from frbtriage.io.opening import blaming
from frbtriage.plumbing.errors import InputError

FREQ, DT = np.linspace(1200, 1510, 16), 1e-3
DATA = writers.burst(FREQ, DT, 64, time_s=0.03)
FOUR = np.array([DATA + 20, DATA[::-1] + 20, DATA[:, ::-1], -DATA])
OPTIONS = Options(band_mhz=(1200, 1510), dt_s=DT)
SCAN = {"STT_IMJD": 60000, "STT_SMJD": 0, "RA": "05:30:00", "DEC": "-00:30:00", "ANT_X": 6.37e6, "BMAJ": 0.2}
MAX_BYTES = 2**26
MAX_CPU_S = 10  # a thousand times the usual, to catch a loop over what a header claims
N_TRIALS = 30
WRITERS = {
    "filterbank": lambda path: writers.filterbank(
        path, FOUR, FREQ, DT, bits=4, tstart=6e4, src_raj=1.0, src_dej=1.0, own=1
    ),
    "spliced": lambda path: writers.filterbank(path, DATA, FREQ, DT, bits=8, table=True, refdm=3.0),
    "search": lambda path: writers.psrfits_search(path, FOUR, FREQ, DT, per_row=8, drop=[2], primary=SCAN),
    "fold": lambda path: writers.psrfits_fold(path, FOUR, FREQ, DT, turns=2, dedispersed=True, primary=SCAN),
    "four planes": lambda path: writers.npy(path, FOUR),
    "sgr": lambda path: writers.sgr_npz(path, DATA, FREQ, DT),
    "text": lambda path: writers.text(path, DATA),
}
HDF5_WRITERS = {
    "blimpy": lambda path: writers.blimpy(path, FOUR, FREQ, DT, tstart=6e4, src_raj=1.0, src_dej=1.0, refdm=3.0),
    "baseband": lambda path: writers.baseband(path, DATA, FREQ, DT),
    "candidate": lambda path: writers.candidate(path, DATA, FREQ, DT),
}
WILD = [0, -1, 1e-300, 1e300, 2**62, np.nan, np.inf, "None", "x" * 999, [1, 2], 3.5]


def assert_read_or_refused(path):
    begun_s = time.process_time()
    tracemalloc.start()
    try:
        assert io.consecutive([path, path.with_name("sound")])
        opened = io.open(path, OPTIONS)
        if isinstance(opened, Recording):
            with blaming(path):
                for reading in (opened, *opened.other_readings):
                    assert reading.spectra(0, reading.n_samples).shape == (reading.n_samples, len(reading.freq_mhz))
    except InputError as error:
        assert str(error).startswith(str(path)) and not isinstance(error.__cause__, AssertionError | MemoryError)
    finally:
        used = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert used < MAX_BYTES and time.process_time() - begun_s < MAX_CPU_S


@pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)
def test_damaged_bytes(tmp_path, write):
    rng, sound = np.random.default_rng(0), np.frombuffer(write(tmp_path / "sound").read_bytes(), "u1")
    # Mostly in the header, and in a FITS file mostly its digits, which are what a reader acts on.
    digits = np.flatnonzero((sound[:9000] >= ord("0")) & (sound[:9000] <= ord("9")))
    for trial in range(N_TRIALS):
        content, n_changes = sound.copy(), rng.integers(1, 5)
        content[rng.integers(min(len(sound), rng.choice([300, 10**6])), size=n_changes)] = rng.integers(
            256, size=n_changes
        )
        if trial % 2 and digits.size:
            content[rng.choice(digits, n_changes)] = rng.choice(list(b"0123456789-E."), n_changes)
        (tmp_path / "a").write_bytes(content[: rng.integers(len(sound)) if trial % 5 == 0 else None].tobytes())
        assert_read_or_refused(tmp_path / "a")


@pytest.mark.parametrize("write", HDF5_WRITERS.values(), ids=HDF5_WRITERS)
def test_wild_attributes_and_datasets(tmp_path, write):
    rng = np.random.default_rng(0)
    for _ in range(N_TRIALS):
        with h5py.File(write(tmp_path / "a"), "r+") as file:
            names = ["/"]
            file.visit(names.append)
            places = [(name, key) for name in names for key in (*file[name].attrs, None) if (name, key) != ("/", None)]
            (name, key), wild = places[rng.integers(len(places))], WILD[rng.integers(len(WILD))]
            if key is not None:
                file[name].attrs[key] = wild
            elif getattr(file[name], "dtype", np.dtype("f4")).names and isinstance(wild, float):
                file[name][0] = (wild, 0)
            else:
                keys = dict(file[name].attrs)
                del file[name]
                shape = tuple(rng.choice([1, 2, 16, 10**5], rng.integers(1, 4)))
                file.create_dataset(name, shape, "f4", chunks=(1,) * len(shape))[(0,) * len(shape)] = 1
                file[name].attrs.update(keys)
        assert_read_or_refused(tmp_path / "a")
