"""The DM, slope and drift of bursts whose components slope, and fits that the user steers."""

import numpy as np
import pandas as pd
import pytest
from scenes import part, scene

import frbtriage
from frbtriage.measure import measure
from frbtriage.plumbing.errors import UsageError
from frbtriage.prepare import prepare

DM = 413.0
FREQ = np.linspace(1100, 1600, 64)[:, None]
DT_MS = 0.25


def drifting(seed, count=1, snr=50, steepness=None):
    """Components 0.75 ms wide that fall by 25 MHz a millisecond, each with its slope, and the mean of those slopes."""
    rng, image, slopes = np.random.default_rng(seed), 0, []
    common = rng.normal(10, 5)
    for number in range(count):
        centre_mhz = 1420 - 75 * number
        slopes.append(-(steepness or rng.normal(common, 3)) * 0.75 / centre_mhz)
        lag_ms = DT_MS * np.arange(160) - 15 - 3 * number - slopes[-1] * (FREQ - centre_mhz)
        image = image + np.exp(-0.5 * (lag_ms / 0.75) ** 2 - 0.5 * ((FREQ - centre_mhz) / 55) ** 2)
    data = image * snr / np.linalg.norm(image) + rng.standard_normal(image.shape)
    return prepare(frbtriage.Waterfall(data, FREQ[:, 0], DT_MS / 1e3)), np.mean(slopes)


def sigmas(values, name, truth):
    return abs(values[name] - truth) / values[f"{name}_err"]


def test_the_dm_and_slope_of_a_sloping_burst_cover_the_truth():
    misses = []
    for seed in range(100):
        prepared, slope = drifting(seed, snr=20 + seed)
        values = measure(prepared, dm=DM).values
        misses.append((sigmas(values, "dm", DM), sigmas(values, "slope_ms_per_mhz", slope)))
        assert values["dm_structure"] is None
    assert np.mean(np.less(misses, 3), axis=0).min() >= 0.95
    assert 0.58 <= np.mean(np.less(misses, 1), axis=0)[0] <= 0.78


def test_a_broadband_burst_keeps_a_sharp_dm():
    for seed in range(10):
        values = measure(prepare(scene(part(60, 2), snr=50, shape=(64, 160), seed=seed)), dm=DM).values
        assert values["dm_err"] < 0.05 and sigmas(values, "dm", DM) < 3.5
        assert values["dm_structure"] == values["dm"]


def test_three_drifting_components_stay_apart_with_their_drift():
    fits = [measure(drifting(seed, 3)[0], dm=DM).values for seed in range(20)]
    apart = [values for values in fits if values["n_components"] == 3]
    assert len(apart) >= 18
    assert np.median([values["drift_mhz_per_ms"] for values in apart]) == pytest.approx(-25, rel=0.05)
    assert sum(sigmas(values, "dm", DM) < 3 for values in apart) >= 17
    sharp = [values for values in apart if values["dm_structure"] is not None]
    assert len(sharp) >= 15 and sum(sigmas(values, "dm_structure", DM) < 3 for values in sharp) >= len(sharp) - 1


def test_a_train_that_a_search_has_stacked_at_too_high_a_dm_is_taken_apart():
    parts = [part(60 + 7 * n, 1.5, 1440 - 85 * n, 25, ref_mhz=1200).sloping(1440 - 85 * n, 5) for n in range(3)]
    good = []
    for seed in range(10):
        burst = scene(*parts, snr=35, shape=(128, 160), band=(1200.0, 1500.0), dm_error=-22, seed=seed)
        values = measure(prepare(burst), dm=DM + 22).values
        good.append(values["n_components"] == 3 and sigmas(values, "dm", DM) < 3)
    assert sum(good) >= 9


@pytest.mark.parametrize("dm_error", [0, 0.1, -1])
def test_the_dm_of_sharpest_structure_follows_the_data(dm_error):
    misses = []
    for seed in range(8):
        burst = scene(*(part(50 + 7 * n, 1.2) for n in range(3)), shape=(64, 160), dm_error=dm_error, seed=seed)
        values = measure(prepare(burst), dm=DM).values
        misses.append(sigmas(values, "dm_structure", DM + dm_error))
        assert values["dm_structure_err"] < 0.03
    assert np.median(misses) < 1.5 and max(misses) < 4


@pytest.mark.parametrize("steepness", [-5, 10, 40])
def test_at_an_imposed_dm_the_tilt_is_all_slope(steepness):
    prepared, slope = drifting(0, steepness=steepness)
    measurement = measure(prepared, dm=DM, fix_dm=True)
    values = measurement.values
    assert (values["dm"], values["dm_offset"], values["dm_err"], values["n_components"]) == (DM, 0, None, 1)
    assert sigmas(values, "slope_ms_per_mhz", slope) < 3.5 and values["slope_ms_per_mhz_err"] < 1.5e-3
    assert measurement.burst.dm_error == pytest.approx(0, abs=1e-6)
    assert (prepared.data - measurement.model(prepared))[:, prepared.on].std() < 1.1


@pytest.mark.parametrize("true_count", [1, 3])
@pytest.mark.parametrize("count", [1, 2, 3, 5])
def test_an_imposed_number_of_components_is_kept(true_count, count):
    burst = scene(*(part(50 + 12 * n, 1.5) for n in range(true_count)), snr=60, shape=(64, 160))
    measurement = measure(prepare(burst), components=count)
    assert measurement.values["n_components"] == len(measurement.components) == count
    assert ("poor_fit" in measurement.flags) == (count < true_count)


@pytest.mark.parametrize("count", [0, 13, 1.5, "two"])
def test_an_impossible_number_of_components_is_refused(count):
    with pytest.raises(UsageError, match="`components`"):
        measure(drifting(0)[0], components=count)


def test_the_bursts_of_frb_20180916b_agree_with_its_dm(shared_data):
    names = pd.read_csv(shared_data / "labels" / "chime_waterfalls.csv").query("set == 'repeater'").name
    waterfalls = [frbtriage.read(shared_data / "chime_waterfalls" / f"{name}.npz") for name in names]
    misses = [sigmas(measure(prepare(one), dm=348.82).values, "dm", 348.82) for one in waterfalls]
    assert np.mean(np.less(misses, 3)) >= 0.9


def test_slopes_at_4_ghz_agree_with_the_published_ones(shared_data):
    folder = shared_data / "real" / "arecibo_4ghz"
    ratios = [
        measure(prepare(frbtriage.read(folder / f"{row.name}.npz"))).values["slope_ms_per_mhz"] * row.slope_mhz_per_ms
        for row in pd.read_csv(folder / "labels.csv").itertuples()
    ]
    # The published slope of a burst of several components is its drift, and two bursts are cut by the band's edge.
    assert min(ratios) > 0 and np.count_nonzero(np.abs(np.subtract(ratios, 1)) < 0.3) >= 4
