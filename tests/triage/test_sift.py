import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from frbtriage.core.dispersion import delay_s
from frbtriage.triage.sift import sift

BAND = (1200.0, 1500.0)
SWEEP_S = float(delay_s(1, *BAND))


def best(*lines, **options):
    return sift(*zip(*lines, strict=True), band_mhz=BAND, **options).best.tolist()


def searched(dm, low_mhz, high_mhz, snr):
    """What a boxcar search over DM trials lists for a noiseless pulse of 2 ms at 5 s: (time, DM, width, S/N)."""
    freq_mhz, lines = np.linspace(low_mhz, high_mhz, 400), []
    for trial in np.arange(dm % 8, 3 * dm, 8):
        arrivals_ms = 5000 + 1e3 * delay_s(dm - trial, freq_mhz, BAND[1])
        series = np.bincount(arrivals_ms.round().astype(int), minlength=8000) / len(freq_mhz)
        series = np.convolve(series, [snr / 2**0.5] * 2, "same")
        sums = {width: np.convolve(series, np.ones(width), "same") / width**0.5 for width in 2 ** np.arange(9)}
        width = max(sums, key=lambda width: sums[width].max())
        if sums[width].max() > 6:
            lines.append((sums[width].argmax() / 1e3, trial, width / 1e3, sums[width].max()))
    return lines


@pytest.mark.parametrize("band_mhz", [BAND, (1200, 1350), (1350, 1500)])
def test_every_dm_trial_of_a_bright_pulse_is_one_event(band_mhz):
    lines = searched(300.0, *band_mhz, snr=80)
    assert len(lines) > 30
    assert {lines[at][1] for at in best(*lines)} == {300.0}


def test_separate_events_stay_apart():
    assert best((5, 500, 1e-3, 30), (5.06, 500, 1e-3, 12)) == [0, 1]
    giant_pulse, frb_in_its_bow_tie = (5, 57, 5e-3, 900), (5 - 250 * SWEEP_S, 557, 2e-3, 12)
    assert best(giant_pulse, frb_in_its_bow_tie) == [0, 1]
    hump_of_rfi, frb_on_top = (5, 480, 0.26, 30), (5.02, 500, 1e-3, 15)
    assert best(hump_of_rfi, frb_on_top) == [0, 1]


def test_lines_that_lack_a_number_are_left_alone():
    lines = [(5, 500, None, 30), (5, 501, None, 20), (5, 500, 1e-3, None), (None, 500, 1e-3, 9), (5, np.nan, 1e-3, 9)]
    assert best(*lines) == [0, 0, 2, 3, 4]
    assert len(sift([], [], [], [], band_mhz=BAND).best) == 0


@pytest.mark.parametrize(
    ("snrs", "is_rfi"),
    [([20] * 13, True), ([30, 25, 20, 14, 12], True), ([30, 28, 25, 22], False), ([200, 40, 30, 12, 9, 8, 8], False)],
)
def test_rfi_is_about_as_strong_in_many_beams(snrs, is_rfi):
    lines = [(5, 400, 2e-3, snr) for snr in snrs] + [(100 + beam, 50, 1e-3, 7) for beam in range(13)]
    found = sift(*zip(*lines, strict=True), band_mhz=BAND, beam=[*range(len(snrs)), *range(13)])
    assert found.best[: len(snrs)].tolist() == [0] * len(snrs)
    assert found.many_beams.tolist() == [is_rfi] * len(snrs) + [False] * 13


@given(st.integers(0, 2**32))
def test_the_best_is_the_brightest_whatever_the_order(seed):
    rng = np.random.default_rng(seed)
    lines = rng.uniform([0, 0, 1e-3, 6], [3, 600, 0.05, 60], (200, 4))
    found, order = np.array(best(*lines)), rng.permutation(200)
    assert (found[found] == found).all() and (lines[found, 3] >= lines[:, 3]).all()
    assert (order[best(*lines[order])] == found[order]).all()
