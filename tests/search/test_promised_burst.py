"""A burst that a list or a user promises at a time and DM: what is said when it is RFI, or is not there."""

import re

import numpy as np
import pytest
import writers
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from frbtriage import Waterfall, search
from frbtriage.core.dispersion import delay_s
from frbtriage.core.options import Options
from frbtriage.core.recording import Recording
from frbtriage.prepare import prepare

FREQ, DT, DM = np.linspace(1500, 1200, 256), 5e-4, 300.0
NOISE = np.random.default_rng(0).standard_normal((256, 8000), np.float32)


def asked(signal, **options):
    return search.burst(Recording.of(Waterfall(NOISE + signal, FREQ, DT)), Options(**{"dm": DM} | options))


def pulse(time_s, dm=DM, **shape):
    return writers.burst(FREQ, DT, 8000, time_s=time_s, dm=dm, seed=None, **shape)


@settings(max_examples=10, phases=[Phase.generate])
@given(st.integers(0, 250), st.integers(1, 4), st.integers(10, 300), st.floats(2, 8), st.floats(50, 900))
def test_an_undispersed_block_of_a_few_channels_is_no_burst(channel, n_channels, length, height, dm):
    block = np.zeros_like(NOISE)
    block[channel : channel + n_channels, 4000 : 4000 + length] = height
    waterfall = asked(block, dm=dm, time_s=2 - float(delay_s(dm, FREQ[channel], FREQ[0])))
    assert {"rfi", "no_burst_found"} & set(waterfall.flags)
    assert "rfi" in waterfall.flags or height * (length * n_channels) ** 0.5 < 50


@settings(max_examples=8, phases=[Phase.generate])
@given(st.integers(0, 600), st.floats(10, 900), st.floats(2, 20), st.sampled_from([1, 2]))
def test_a_flash_or_an_upward_sweep_is_rfi(length, dm, height, power):
    arrival = 4000 + length * np.linspace(1, 0, 256)[:, None] ** power
    time_s = arrival[128, 0] * DT - float(delay_s(dm, FREQ[128], FREQ[0]))
    waterfall = asked(height * (np.abs(np.arange(8000) - arrival) < 2), dm=dm, time_s=time_s)
    assert {"rfi", "no_burst_found"} & set(waterfall.flags)
    assert "undispersed, or swept the wrong way" in waterfall.message or height < 6


@settings(max_examples=15)
@given(st.integers(0, 10**6))
def test_a_burst_is_not_taken_for_rfi(seed):
    rng = np.random.default_rng(seed)
    dm, width_s, snr, breadth_mhz = np.exp(rng.uniform(np.log([30, 3e-4, 14, 45]), np.log([1500, 0.02, 3000, 600])))
    band_mhz = rng.uniform(1230, 1470) + breadth_mhz * np.array([-0.5, 0.5])
    waterfall = asked(pulse(1.5, dm, width_s=width_s, snr=snr, band_mhz=band_mhz), dm=dm, time_s=1.5)
    assert (waterfall.flags, waterfall.message) == ((), "")
    assert waterfall.expected_s == pytest.approx(1.5, abs=width_s + DT)


@pytest.mark.parametrize(
    ("signal", "said"),
    [
        (lambda: 0, "only noise"),
        (lambda: pulse(2.6), r"nearest at that DM is at 2\.600 s"),
        (lambda: pulse(1.7, 700, snr=25, width_s=2e-3), r"at 1\.(69|70)\d s near DM (69|70)\d"),
    ],
)
def test_an_absent_burst_is_explained(signal, said):
    waterfall = asked(signal(), time_s=2 if "nearest" in said else 1.45)
    assert waterfall.flags == ("no_burst_found",)
    assert re.search(said, waterfall.message)


def test_an_uncertain_time_takes_the_brightest_within_its_error():
    signal = pulse(1.6, snr=40) + pulse(2.02, snr=12)
    assert asked(signal, time_s=2).expected_s == pytest.approx(2.02, abs=2 * DT)
    assert asked(signal, time_s=2, time_error_s=0.5).expected_s == pytest.approx(1.6, abs=2 * DT)


@pytest.mark.parametrize("options", [{}, {"width_s": 0.1}])
def test_a_wide_burst_is_found_with_or_without_its_width(options):
    waterfall = asked(pulse(2, width_s=0.035, snr=25), time_s=2, **options)
    assert not waterfall.flags and waterfall.expected_s == pytest.approx(2, abs=0.02)


def test_a_file_that_was_dedispersed_without_saying_so_gets_a_hint():
    assert "dedispersed already" in asked(pulse(2, 0)).message


@pytest.mark.parametrize(("dm", "snr"), [(500, 15), (500, 1000), (1500, 40), (0, 40), (0, 0)])
def test_an_array_that_is_still_dispersed_asks_for_its_dm(dm, snr):
    waterfall = Waterfall(NOISE + pulse(1, dm, width_s=2e-3, snr=snr), FREQ, DT)
    prepared = prepare(waterfall)
    message = search.still_dispersed(waterfall, prepared)
    if dm == 0:
        assert not message
    else:
        assert float(message.split("near ")[1].split(";")[0]) == pytest.approx(dm, abs=10)
