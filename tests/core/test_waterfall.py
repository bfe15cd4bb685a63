import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from frbtriage import InputError, Waterfall

DATA = np.arange(8 * 20, dtype=np.int16).reshape(8, 20)
FREQ = np.linspace(400, 800, 8)


@given(st.permutations(range(8)))
def test_rows_are_stored_ascending_whatever_their_order(order):
    waterfall = Waterfall(DATA[order], FREQ[order], 1e-3)
    assert np.array_equal(waterfall.data, DATA)
    assert np.array_equal(waterfall.freq_mhz, FREQ)


def test_a_masked_arrays_mask_becomes_nan():
    assert np.array_equal(np.isnan(Waterfall(np.ma.masked_less(DATA, 20), FREQ, 1e-3).data), DATA < 20)


@pytest.mark.parametrize(
    ("data", "freq", "dt_s", "cause"),
    [
        (DATA.T, FREQ, 1e-3, r"\(frequency, time\)"),
        (DATA[0], FREQ, 1e-3, "shaped"),
        (DATA * 1j, FREQ, 1e-3, "real numbers"),
        (DATA[:, :10], FREQ, 1e-3, "too short"),
        (DATA, FREQ * 1e6, 1e-3, "MHz"),
        (DATA, FREQ / 1e3, 1e-3, "MHz"),
        (DATA, np.full(8, 400), 1e-3, "same frequency"),
        (DATA, FREQ, float("nan"), "sampling time"),
        (np.broadcast_to(np.float32(0), (8, 2**27)), FREQ, 1e-3, "too large"),
    ],
)
def test_bad_arrays_and_axes_name_the_cause(data, freq, dt_s, cause):
    with pytest.raises(InputError, match=cause):
        Waterfall(data, freq, dt_s)
