"""Every reader gives the date, place and pointing in its header, and nothing for a placeholder."""

import numpy as np
import pytest
import writers
from hypothesis import given
from hypothesis import strategies as st

from frbtriage import io
from frbtriage.core.observation import Observation

FREQ, DT = np.linspace(1515, 1200, 16), 1e-3
DATA = writers.burst(FREQ, DT, 256, time_s=0.1)
PARKES_M = (-4554231.6, 2816759.1, -3454036.1)


def of_filterbank(folder, **keys):
    return io.open(writers.filterbank(folder / "a", DATA, FREQ, DT, **keys)).observation


def test_filterbank(tmp_path):
    keys = {"tstart": 60000.25, "telescope_id": 4, "ibeam": 7, "src_raj": 53000.0, "src_dej": -3000.0}
    assert of_filterbank(tmp_path, **keys) == Observation(
        start_mjd=60000.25, telescope="Parkes", ra_deg=82.5, dec_deg=-0.5, beam="7", source_name="test"
    )


@given(st.integers(1, 86400_000 - 1), st.integers(-324000_000, 324000_000))
def test_sigproc_angles(tmp_path_factory, ra_ms, dec_mas):
    def packed(thousandths):
        minutes, rest = divmod(abs(thousandths), 60_000)
        return float(np.sign(thousandths) * (minutes // 60 * 10_000 + minutes % 60 * 100 + rest / 1000))

    found = of_filterbank(tmp_path_factory.mktemp("io"), src_raj=packed(ra_ms), src_dej=packed(dec_mas))
    assert (found.ra_deg, found.dec_deg) == pytest.approx((ra_ms / 240_000, dec_mas / 3_600_000), abs=1e-9)


@pytest.mark.parametrize(
    "keys",
    [
        {"src_raj": 0.0, "src_dej": 0.0, "tstart": 0.0, "telescope_id": 0},
        {"src_raj": 83.63, "src_dej": 22.01, "telescope_id": 12, "ibeam": -1},
        {"src_raj": 112233.44, "src_dej": 112233.44},
        {"src_raj": 250000.0, "src_dej": float("nan"), "tstart": 1.6e9},
    ],
)
def test_placeholders_are_unknown(tmp_path, keys):
    assert of_filterbank(tmp_path, source_name="unknown", **keys) == Observation()


def test_a_barycentric_start_is_no_utc(tmp_path):
    recording = io.open(writers.filterbank(tmp_path / "a", DATA, FREQ, DT, tstart=60000.0, barycentric=1))
    assert recording.observation.start_mjd is None and recording.flags == ("barycentric",)


@pytest.mark.parametrize("write", [writers.psrfits_search, writers.psrfits_fold])
def test_psrfits(tmp_path, write):
    cards = {"STT_IMJD": 60000, "STT_SMJD": 21599, "STT_OFFS": 1.0, "RA": "05:30:00.0", "DEC": "-00:30:00.0"}
    cards |= {"TELESCOP": "PKS", "IBEAM": "07", "SRC_NAME": "R1", "BMAJ": 0.24}
    cards |= dict(zip(("ANT_X", "ANT_Y", "ANT_Z"), PARKES_M, strict=True))
    assert io.open(write(tmp_path / "a", DATA, FREQ, DT, primary=cards)).observation == Observation(
        start_mjd=60000.25,
        telescope="PKS",
        site_m=PARKES_M,
        ra_deg=82.5,
        dec_deg=-0.5,
        radius_deg=0.12,
        beam="7",
        source_name="R1",
    )
    blank = dict.fromkeys(cards, "*") | {"RA": "00:00:00.000", "DEC": "+00:00:00.00", "ANT_X": 0, "STT_IMJD": 0}
    assert io.open(write(tmp_path / "b", DATA, FREQ, DT, primary=blank)).observation == Observation()


@pytest.mark.parametrize("position", [{"src_raj": 5.5, "src_dej": -0.5}, {"src_raj": 53000.0, "src_dej": -3000.0}])
def test_blimpy(tmp_path, position):
    path = writers.blimpy(
        tmp_path / "a", DATA, FREQ, DT, tstart=60000.25, telescope_id=6, source_name=b"R1", **position
    )
    assert io.open(path).observation == Observation(
        start_mjd=60000.25, telescope="GBT", ra_deg=82.5, dec_deg=-0.5, source_name="R1"
    )


@pytest.mark.parametrize(
    ("name", "mjd", "ra_deg", "dec_deg", "telescope"),
    [
        ("askap_frb20180417a.fits", 58682.62031671037, 186.65682, 13.96448, None),  # your wrote "VLA"
        ("arecibo_frb20121102a_b58.fil", 57645.41105296273, 82.99417, 33.14711, None),  # and here "GBT"
        ("gbt_three_components.h5", 59014.45303756472, 259.34392, 46.56808, "GBT"),
        ("dwingeloo_faint.h5", 60487.35646990778, 289.91082, 86.05992, None),
        ("meerkat_wrong_dm.hdf5", 58936.12994126556, None, None, None),
        ("parkes_rfi_4bit.sf", 58543.33036296875, 83.63292, 22.01444, "Parkes"),
    ],
)
def test_real_headers(shared_data, name, mjd, ra_deg, dec_deg, telescope):
    found = io.open(shared_data / "telescopes" / name).observation
    assert found.start_mjd == pytest.approx(mjd, abs=2e-11, rel=0) and found.telescope == telescope
    assert (found.ra_deg, found.dec_deg) == pytest.approx((ra_deg, dec_deg), abs=1e-5)
