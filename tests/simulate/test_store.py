import h5py
import numpy as np
import pytest

from frbtriage import InputError
from frbtriage.simulate import Recipe, load_telescope
from frbtriage.simulate.store import count, read_simulation


@pytest.mark.parametrize("recipe", ["survey", "paper"])
def test_a_set_holds_each_burst_and_its_truth(cli, tmp_path, recipe):
    path = tmp_path / "set.h5"
    assert cli("simulate", "--count", 70, "-o", path, "--recipe", recipe, "--seed", 5).status == 0
    assert count(path) == 70
    for number in (0, 4, 5, 6, 69):
        stored, drawn = read_simulation(path, number), Recipe(recipe).draw(5, number)
        assert (stored.burst, stored.type, stored.snr, stored.effects) == (
            drawn.burst,
            drawn.type,
            drawn.snr,
            drawn.effects,
        )
        assert np.array_equal(stored.waterfall.data, drawn.waterfall.data, equal_nan=True)
        assert stored.waterfall.freq_mhz == pytest.approx(drawn.waterfall.freq_mhz)


def test_any_number_of_jobs_gives_the_same_bursts(cli, tmp_path):
    for jobs in (1, 2):
        cli("simulate", "--count", 150, "-o", tmp_path / f"{jobs}.h5", "--jobs", jobs)
    assert (tmp_path / "1.h5").read_bytes() == (tmp_path / "2.h5").read_bytes()


def test_a_newer_format_is_refused(cli, tmp_path):
    cli("simulate", "--count", 1, "-o", tmp_path / "set.h5")
    with h5py.File(tmp_path / "set.h5", "r+") as file:
        file.attrs["format_version"] = 99
    with pytest.raises(InputError, match="upgrade"):
        count(tmp_path / "set.h5")


@pytest.mark.parametrize(
    "options", [("--recipe", "other"), ("--telescope", "nowhere"), ("--recipe", "paper", "--types", "none")]
)
def test_wrong_calls_write_nothing(cli, tmp_path, options):
    assert cli("simulate", "--count", 5, "-o", tmp_path / "set.h5", *options).status == 2
    assert not list(tmp_path.iterdir())


def test_a_users_telescope(cli, tmp_path):
    (tmp_path / "dish.toml").write_text("band_mhz = [1700, 1200]\nchannels = 50\nsampling_ms = 0.2\n")
    cli("simulate", "--count", 6, "-o", tmp_path / "set.h5", "--telescope", tmp_path / "dish.toml")
    drawn = [read_simulation(tmp_path / "set.h5", number) for number in range(6)]
    assert [one.type for one in drawn] == ["I", "II", "III", "IV", "V", "none"]
    assert (*drawn[0].waterfall.band_mhz, drawn[0].waterfall.dt_s) == pytest.approx((1200, 1700, 2e-4))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("band_mhz = [1.2, 1.7]\nchannels = 50\nsampling_ms = 1", "band_mhz must be a number from 10"),
        ("band_mhz = [1200, 1700]\nchannels = 50", "'sampling_ms' is missing"),
        ("band_mhz = [1200, 1700]\nchannels = 50\nsampling_s = 1", "unknown key 'sampling_s'"),
        ("band_mhz = 1200 to 1700", "line 1"),
    ],
)
def test_a_faulty_telescope_file_names_the_cause(tmp_path, text, cause):
    (tmp_path / "dish.toml").write_text(text)
    with pytest.raises(InputError, match=cause):
        load_telescope(tmp_path / "dish.toml")
