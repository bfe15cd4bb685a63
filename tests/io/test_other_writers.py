"""Files that `your` and PSRCHIVE write, since our own writers would share our mistakes."""

import os
import runpy
import shutil
import subprocess
import sys
from argparse import Namespace
from pathlib import Path

import numpy as np
import pytest
import writers

from frbtriage import io

FREQ, DT, DM, TIME_S, MJD = 1500 - np.arange(256.0), 1e-3, 300.0, 2.0, 60000.25
pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")


def written_by_your(folder, freq_mhz=FREQ, dm=DM, width_s=6e-3):
    from your.formats.filwriter import make_sigproc_object

    data = writers.digitised(writers.burst(freq_mhz, DT, 4000, time_s=TIME_S, dm=dm, width_s=width_s, snr=60), 8)[0]
    axes = {"nchans": 256, "fch1": freq_mhz[0], "foff": freq_mhz[1] - freq_mhz[0], "tsamp": DT, "tstart": MJD}
    header = make_sigproc_object("raw", "R1", **axes, src_raj=53000.0, src_dej=-103000.0, telescope_id=4, ibeam=3)
    header.write_header(path := str(folder / "obs.fil"))
    header.append_spectra(np.ascontiguousarray(data.T), path)
    return Path(path), data


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return written_by_your(tmp_path_factory.mktemp("your"))


def test_yours_filterbank(original):
    recording = io.open(original[0])
    np.testing.assert_array_equal(recording.spectra(0, recording.n_samples).T, original[1])
    np.testing.assert_array_equal(recording.freq_mhz, FREQ)
    found = recording.observation
    assert (found.start_mjd, found.telescope, found.ra_deg, found.dec_deg, found.beam) == (
        MJD,
        "Parkes",
        82.5,
        -10.5,
        "3",
    )


@pytest.mark.parametrize("suffix", ["fil", "fits"])
def test_parts_that_your_converts_join_up_again(tmp_path, original, suffix):
    from your import Writer, Your

    for part in (0, 1):
        source, name = Your(str(original[0])), f"part{part}"
        getattr(
            Writer(source, 2000 * part, 2000, outdir=f"{tmp_path}/", outname=name, progress=False), f"to_{suffix}"
        )()
    [parts] = io.consecutive(tmp_path.glob(f"*.{suffix}"))
    recording = io.open(parts)
    np.testing.assert_array_equal(recording.spectra(0, recording.n_samples).T, original[1])
    np.testing.assert_array_equal(recording.freq_mhz, FREQ)
    found = recording.observation
    assert (found.start_mjd, found.ra_deg, found.dec_deg) == pytest.approx((MJD, 82.5, -10.5), abs=1e-10, rel=0)
    assert found.telescope is found.site_m is None  # your writes the GBT or the VLA, whatever it read


def assert_is_the_candidate(path, factor):
    waterfall = io.open(path)
    profile = np.convolve(
        (waterfall.data - np.median(waterfall.data)).sum(axis=0), np.hanning(24 // factor + 2 | 1), "same"
    )
    assert (waterfall.dt_s, waterfall.flags) == (pytest.approx(factor * DT), ())
    assert waterfall.start_s + (profile.argmax() + 0.5) * waterfall.dt_s == pytest.approx(TIME_S, abs=8e-3)
    assert (waterfall.observation.start_mjd, waterfall.observation.ra_deg) == pytest.approx((MJD, 82.5))


@pytest.mark.parametrize(("width", "length"), [(4, 256), (16, 256), (8, 200)])
def test_candidates_from_yours_script(tmp_path, original, width, length):
    script = runpy.run_path(shutil.which("your_candmaker.py", path=Path(sys.executable).parent))
    sizes = Namespace(time_size=length, frequency_size=256, fout=str(tmp_path), opt_dm=False, flag_rfi=False)
    vars(sizes).update(spectral_kurtosis_sigma=4, savgol_frequency_window=15, savgol_sigma=4)
    script["cand2h5"]([str(original[0]), 60, width, DM, 0, TIME_S, None, 1, sizes, -1])
    assert_is_the_candidate(next(tmp_path.glob("*.h5")), width // 2)


@pytest.mark.parametrize(("order", "binned"), [(1, False), (1, True), (-1, False)])
def test_candidates_from_yours_api(tmp_path, order, binned):
    from your.candidate import Candidate

    candidate = Candidate(str(written_by_your(tmp_path, FREQ[::order])[0]), dm=DM, tcand=TIME_S, width=16, snr=60)
    candidate.get_chunk()
    candidate.dedisperse()
    if binned:
        candidate.decimate(key="ft", axis=0, pad=True, decimate_factor=8, mode="median")
    assert_is_the_candidate(Path(candidate.save_h5(out_dir=str(tmp_path))), 8 if binned else 1)


@pytest.fixture
def pam(tmp_path):
    """Run PSRCHIVE's `pam` on a copy of an archive, and open the result. CI must have it."""
    if not (program := shutil.which("pam")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("PSRCHIVE's pam is not on the PATH")

    def run(archive, *options):
        shutil.copyfile(archive, copy := tmp_path / "in.ar")
        environment = {"PSRCHIVE": str(Path(program).resolve().parents[1])} | dict(os.environ)
        command = [program, *options, "-a", "PSRFITS", "-e", "fits", copy]
        subprocess.run(command, check=True, capture_output=True, env=environment, cwd=tmp_path, timeout=120)
        return copy.with_suffix(".fits")

    return run


def planes(path):
    recording = io.open(path)
    stokes = recording.stokes(0, recording.n_samples) if recording.stokes else []
    return np.array([recording.spectra(0, recording.n_samples), *stokes])


@pytest.mark.parametrize("options", [("--SS",), ("-C", "--SS"), ("-p",), ("--reverse_freqs",)])
def test_pam_changes_the_layout_but_not_the_stokes_parameters(pam, shared_data, options):
    archive = shared_data / "telescopes/parkes_drifting.rf.TSb4"
    path = pam(archive, *options)
    found, recording = planes(path), io.open(path)
    order = np.argsort(recording.freq_mhz)
    np.testing.assert_allclose(found[..., order], planes(archive)[: len(found)], atol=0.01)
    assert len(found) == (1 if "-p" in options else 4) and recording.in_jy
    assert "header_overruled" not in recording.flags and recording.observation == io.open(archive).observation


def test_pam_bins_time_and_frequency(pam, shared_data):
    archive = shared_data / "telescopes/parkes_drifting.rf.TSb4"
    recording = io.open(pam(archive, "-b", "2", "-f", "4"))
    assert (recording.dt_s, recording.n_samples, len(recording.freq_mhz)) == (pytest.approx(256e-6), 110, 288)
    fine = np.nanmean(planes(archive)[0], axis=1).reshape(110, 2).mean(axis=1)
    assert np.corrcoef(np.nanmean(recording.spectra(0, 110), axis=1), fine)[0, 1] > 0.999


@pytest.mark.parametrize("dedispersed", [False, True])
def test_pam_converts_a_timer_archive_as_our_refusal_advises(pam, shared_data, dedispersed):
    recording = io.open(pam(shared_data / "telescopes/timer_format.ar", *["-D"] * dedispersed))
    assert (recording.fold.n_bins, recording.n_samples, recording.fold.is_dedispersed) == (256, 1024, dedispersed)
    assert recording.fold.dm == pytest.approx(19.4) and recording.observation.telescope == "Parkes"
    assert recording.fold.starts_s == pytest.approx((0, 141.02, 277.18, 413.34), abs=0.01)
