import astropy.units as u
import numpy as np
import pytest
from astropy.coordinates import Angle
from hypothesis import given
from hypothesis import strategies as st

from frbtriage import InputError, Options, Waterfall
from frbtriage.core.mask import Mask


@given(st.floats(0, 359.9), st.floats(-89.9, 89.9) | st.floats(-1, 0), st.sampled_from([":", " ", "fromunit"]))
def test_positions_are_read_as_astropy_writes_them(ra_deg, dec_deg, sep):
    ra = Angle(ra_deg, u.deg).to_string(u.hourangle, sep=sep, precision=5)
    dec = Angle(dec_deg, u.deg).to_string(sep=sep, precision=5)
    options = Options(ra_deg=ra, dec_deg=dec)
    assert (options.ra_deg, options.dec_deg) == pytest.approx((ra_deg, dec_deg), abs=1e-6)


@pytest.mark.parametrize(
    "given",
    [
        {"ra_deg": "25:00:00", "dec_deg": 0},
        {"ra_deg": 10, "dec_deg": "10:75:00"},
        {"ra_deg": 10},
        {"dm": float("nan")},
        {"dm": "300"},
        {"components": 1.5},
        {"mask": "1300 to 1500"},
        {"sefd_jy": 30 * u.K},
    ],
)
def test_a_wrong_value_is_refused_by_its_name(given):
    with pytest.raises(InputError, match="`(" + "|".join(given) + ")`"):
        Options(**given)


@pytest.mark.parametrize("text", ["1300-1500,1565-1590", "1500 - 1300, 1565:1590", "1300-1500 MHz; 1565–1590MHz"])  # noqa: RUF001
def test_ranges_as_people_type_them(text):
    assert Mask.parse(text) == Mask(((1300, 1500), (1565, 1590)))


@pytest.mark.parametrize(
    "text", ["0\n1\n2\n7\n", "# bad channels\n0:2,7", "0.0e+00 1.0e+00 2.0e+00 7.0e+00", "[0, 1, 2, 7]"]
)
def test_channel_numbers_count_in_the_files_own_order(tmp_path, text):
    (tmp_path / "mask.txt").write_text(text)
    waterfall = Waterfall(np.ones((8, 16)), 1500 - np.arange(8), 1e-3).masked(Mask.parse(tmp_path / "mask.txt"))
    assert waterfall.freq_mhz[np.isnan(waterfall.data[:, 0])].tolist() == [1493, 1498, 1499, 1500]


def test_a_mask_for_other_data_is_refused():
    with pytest.raises(InputError, match="channel 8"):
        Waterfall(np.ones((8, 16)), 1500 - np.arange(8), 1e-3).masked(Mask(channels=(8,)))
