"""Which pulse is the burst, given the candidate's time or a window; and the way back to the waterfall."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes import part, scene, with_data

from frbtriage import InputError
from frbtriage.prepare import prepare
from frbtriage.prepare.neighbours import are_two_bursts


def pulses(*places, seed=0, expected_s=None):
    """Pulses of 1 ms, each given as its time in ms and its S/N."""
    total = float(np.linalg.norm([snr for _, snr in places]))
    waterfall = scene(*(part(at, fluence=snr) for at, snr in places), snr=total, shape=(64, 600), seed=seed)
    return replace(waterfall, start_s=7.0, expected_s=expected_s and 7 + expected_s)


def span(prepared):
    return prepared.kept.start + prepared.on.start, prepared.kept.start + prepared.on.stop


def test_the_rule_for_two_bursts():
    assert are_two_bursts(0.06, 0.003)
    assert are_two_bursts(-0.06, 0.003)
    assert not are_two_bursts(0.03, 0.003)
    assert not are_two_bursts(0.06, 0.02)


@given(
    gap=st.sampled_from([-150, -60, 60, 90]), snr=st.floats(12, 300), error_ms=st.floats(-8, 8), seed=st.integers(0, 99)
)
def test_the_burst_is_the_one_at_the_candidates_time_however_bright_its_neighbour(gap, snr, error_ms, seed):
    prepared = prepare(pulses((300, 15), (300 + gap, snr), seed=seed, expected_s=0.3 + error_ms / 1e3))
    assert span(prepared) == pytest.approx((300, 300), abs=12)
    assert prepared.snr == pytest.approx(15, abs=4.5)
    assert not prepared.valid[:, 300 + gap - prepared.kept.start].any()
    assert "other_pulse" in prepared.flags


def test_a_train_of_pulses_does_not_hide_the_candidate():
    prepared = prepare(pulses(*((at, 14 if at == 310 else 60) for at in range(30, 600, 70)), expected_s=0.31))
    assert span(prepared) == pytest.approx((310, 310), abs=6)


@pytest.mark.parametrize("expected_s", [None, 0.3, 0.325])
def test_near_pulses_are_one_burst(expected_s):
    prepared = prepare(pulses((300, 20), (325, 30), expected_s=expected_s))
    assert span(prepared) == pytest.approx((300, 325), abs=5)


def test_a_time_that_is_a_little_off_finds_the_burst_and_one_far_off_does_not():
    assert prepare(pulses((300, 30), expected_s=0.37)).snr == pytest.approx(30, rel=0.15)
    assert prepare(pulses((150, 30), expected_s=0.45)).snr < 6


def test_a_window_leaves_out_what_lies_beyond_it():
    prepared = prepare(pulses((300, 40), (320, 30)), window_ms=20)
    assert span(prepared) == pytest.approx((300, 300), abs=5)
    assert not prepared.valid[:, 320 - prepared.kept.start].any()
    assert prepared.snr == pytest.approx(40, rel=0.15)


def test_a_window_joins_what_lies_in_it():
    prepared = prepare(pulses((260, 40), (340, 30), expected_s=0.3), window_ms=120)
    assert span(prepared) == pytest.approx((260, 340), abs=5)


@pytest.mark.parametrize("window_ms", [0, -1, np.nan])
def test_a_window_needs_a_length(window_ms):
    with pytest.raises(InputError, match="window_ms"):
        prepare(pulses((300, 20)), window_ms=window_ms)


def test_the_dm_can_be_held():
    waterfall = scene(part(90), snr=60, dm_error=2.0)
    held = prepare(waterfall, refine_dm=False)
    assert held.dm_offset == 0 != prepare(waterfall).dm_offset
    assert not held.shifts.any()


@pytest.mark.parametrize(("unit", "slope"), [(1, 0), (1e-20, 0), (30, 0.002)])
def test_the_prepared_data_lead_back_to_the_waterfalls_channels_and_units(unit, slope):
    waterfall = scene(part(500), snr=50, shape=(512, 1000))
    data = (waterfall.data + 40 + slope * np.arange(1000)) * unit
    data[100:111] = np.nan
    prepared = prepare(with_data(waterfall, data[:, :]))
    assert (prepared.rows[100:111] == -1).all()
    assert (prepared.baseline is None) == (slope == 0)
    for row in (3, 55, 255):
        recorded = data[prepared.rows == row, prepared.kept].mean(axis=0)
        levelled = prepared.data[row] + (0 if prepared.baseline is None else prepared.baseline[row])
        expected = prepared.gain[row] * (recorded - recorded[prepared.off].mean())
        assert levelled[prepared.on] == pytest.approx(expected[prepared.on], abs=0.05)
