import numpy as np
import pytest
from burst_files import save
from scenes import part, scene

from frbtriage.core.burst import Burst
from frbtriage.core.telescope import preset_names
from frbtriage.evaluation.noise import cut_backgrounds, cut_stretches
from frbtriage.plumbing.errors import InputError
from frbtriage.prepare import prepare
from frbtriage.simulate import Recipe, load_telescope
from frbtriage.simulate.injection import Injection
from frbtriage.simulate.profiles import read_profiles, render_reshaped


def recording(path, n_samples):
    noise = np.random.default_rng(0).normal(size=(64, n_samples)) * np.linspace(5, 20, 64)[:, None] + 100
    noise[10:14] = np.nan
    np.savez(path, wfall=noise, center_freq_mhz=np.linspace(1200, 1500, 64), dt_s=5e-4)
    return path


def test_bursts_are_injected_on_the_recordings_axes_at_their_snr(tmp_path):
    source = Injection(Recipe(types=("I", "none")), cut_stretches([recording(tmp_path / "noise.npz", 600)], tmp_path))
    bursts = [source.draw(0, number) for number in range(0, 60, 2)]
    for drawn in bursts:
        assert drawn.waterfall.freq_mhz == pytest.approx(np.linspace(1200, 1500, 64))
        assert drawn.waterfall.dt_s == 5e-4
        assert np.flatnonzero(np.isnan(drawn.waterfall.data[:, 0])).tolist() == [10, 11, 12, 13]
    assert np.median([prepare(drawn.waterfall).snr / drawn.snr for drawn in bursts]) == pytest.approx(1, abs=0.2)
    quiet = next(one for one in (source.draw(0, n) for n in range(1, 20, 2)) if one.effects == ("recorded_noise",))
    assert np.isin(quiet.waterfall.data[0], np.load(source.stretches[0].path)[0]).all()
    assert np.array_equal(source.draw(0, 2).waterfall.data, bursts[1].waterfall.data, equal_nan=True)


def test_backgrounds_leave_the_burst_out(tmp_path):
    stretches = cut_backgrounds([save(tmp_path / "b.npz", scene(part(200, 3), snr=300, shape=(64, 500)))], tmp_path)
    assert len(stretches) == 2 and sum(stretch.n_samples for stretch in stretches) > 300
    for stretch in stretches:
        assert np.abs(np.load(stretch.path).mean(axis=0) * 8).max() < 4.5
        assert np.std(stretch.varied(np.random.default_rng(0))) == pytest.approx(1.05, abs=0.1)


def test_pulses_take_the_shape_of_real_profiles(tmp_path):
    lag = np.arange(200) - 100
    ramp = np.where((lag > -20) & (lag <= 0), 1e3 + 50 * lag, 0) + np.random.default_rng(0).normal(size=200)
    np.savez(tmp_path / "profiles.npz", ramp=ramp, faint=ramp[:60])
    (profile,) = read_profiles(tmp_path / "profiles.npz")
    burst, freq_mhz, rng = Burst((part(100, 5),), 400.0), np.linspace(400, 800, 4), np.random.default_rng(0)
    pulses = np.array(
        [render_reshaped(rng, burst, freq_mhz, 1e-3, 200, snr=50, profiles=[profile])[0] for _ in range(30)]
    )
    assert pulses.sum(axis=1) == pytest.approx(1, abs=0.1)
    assert np.count_nonzero(pulses > pulses.max(axis=1, keepdims=True) / 2, axis=1) == pytest.approx(12, abs=5)
    sawtooth = np.where(lag <= 0, np.maximum(lag + 23.5, 0), 0)  # of the same FWHM
    assert np.count_nonzero(np.corrcoef(sawtooth, pulses)[0, 1:] > 0.96) >= 5


def test_a_short_recording_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"short\.npz: too little noise"):
        cut_stretches([recording(tmp_path / "short.npz", 30)], tmp_path)


@pytest.mark.parametrize("name", ["askap_frb20180417a.fil", "askap_frb20180417a.fits"])
def test_raw_recordings_give_many_different_stretches(shared_data, tmp_path, monkeypatch, name):
    monkeypatch.setattr("frbtriage.evaluation.noise._CUTS", 6)
    stretches = cut_stretches([shared_data / "telescopes" / name], tmp_path)
    assert len({stretch.path.read_bytes() for stretch in stretches}) == 6
    assert stretches[0].telescope.band_mhz == pytest.approx(load_telescope("askap").band_mhz, abs=1)


@pytest.mark.parametrize("name", ["chime", "askap", "meerkat", "dsa110", "fast", "parkes"])
def test_each_preset_gives_every_type_on_its_own_axes(name):
    assert name in preset_names()
    telescope = load_telescope(name)
    recipe = Recipe(telescope=telescope)
    for number, type_name in enumerate(recipe.types):
        drawn = recipe.draw(0, number)
        assert (drawn.type, drawn.waterfall.dt_s) == (type_name, telescope.dt_s)
        assert drawn.waterfall.band_mhz == pytest.approx(telescope.band_mhz)
