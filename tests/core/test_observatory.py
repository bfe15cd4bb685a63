import numpy as np
import pytest
from astropy.coordinates import EarthLocation

from frbtriage.core import observatory
from frbtriage.core.observation import Observation
from frbtriage.core.observatory import completed, load_observatory
from frbtriage.core.telescope import load_telescope
from frbtriage.plumbing.errors import InputError

L_BAND = np.linspace(1200, 1500, 8)
RELEASED = 'name = "My dish"\nband_mhz = [1200, 1500]\nchannels = 1024\nsampling_ms = 0.256\n'


def written(folder, content):
    (path := folder / "dish.toml").write_text(content)
    return path


def test_presets_stand_on_the_ground_and_have_names_of_their_own():
    for preset in observatory.presets():
        assert -100 < EarthLocation.from_geocentric(*preset.site_m, unit="m").height.value < 2500, preset.name
        assert all(observatory.named(name.upper()) is preset for name in (preset.name, *preset.aliases))


def test_a_headers_telescope_gives_site_and_beam_but_no_sefd():
    found = completed(Observation(telescope="PKS"), None, L_BAND)
    assert (found.telescope, found.site_m, found.sefd_jy) == ("Parkes", load_observatory("parkes").site_m, None)
    assert 2 * found.radius_deg * 1200 / 1374 == pytest.approx(14.2 / 60, rel=0.05)  # the multibeam's central beam


def test_an_sefd_holds_only_in_its_receivers_band():
    parkes = load_observatory("parkes")
    assert [completed(Observation(), parkes, band).sefd_jy for band in (L_BAND, L_BAND * 6)] == [40, None]


def test_what_is_known_stays():
    known = Observation(telescope="Parkes", site_m=(1.0, 2.0, 3.0), radius_deg=0.0, sefd_jy=30)
    assert completed(known, None, L_BAND) == completed(known, load_observatory("Murriyang"), L_BAND) == known
    assert completed(Observation(telescope="Mine"), None, L_BAND) == Observation(telescope="Mine")


def test_a_users_telescope_replaces_the_headers():
    found = completed(Observation(telescope="GBT", site_m=(1.0, 2.0, 3.0)), load_observatory("askap"), L_BAND)
    assert (found.telescope, found.site_m, found.sefd_jy) == ("ASKAP", load_observatory("askap").site_m, None)


def test_a_file_for_classifying_needs_no_band(tmp_path):
    path = written(tmp_path, "latitude_deg = -32.9984\nlongitude_deg = 148.2635\nheight_m = 415\nsefd_jy = 25\n")
    found = completed(Observation(), load_observatory(path), L_BAND)
    assert (found.telescope, found.sefd_jy, found.radius_deg) == ("dish", 25, None)
    assert found.site_m == pytest.approx(load_observatory("parkes").site_m, abs=20)
    with pytest.raises(InputError, match="'band_mhz' is missing"):
        load_telescope(path)


def test_a_released_file_serves_both_and_leaves_the_headers_site(tmp_path):
    path = written(tmp_path, RELEASED)
    assert load_telescope(path).channels == 1024
    found = completed(Observation(telescope="GBT"), load_observatory(path), L_BAND)
    assert (found.telescope, found.site_m) == ("My dish", load_observatory("gbt").site_m)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("site_m = [-33, 148, 400]", "not on the Earth"),
        ("latitude_deg = -33", "'longitude_deg' is missing"),
        ("sefd_jy = [1200, 1500, 30]", "list of"),
        ('sefd_jy = "30"', "must be a number"),
        ("sefd = 30", "unknown key 'sefd'"),
    ],
)
def test_bad_files(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        load_observatory(written(tmp_path, content))
