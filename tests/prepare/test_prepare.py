import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes import part, scene, with_data

from frbtriage import InputError, Waterfall
from frbtriage.prepare import prepare


def centre_sample(prepared):
    return prepared.start_s / prepared.dt_s + prepared.box.start + prepared.box.width / 2


@given(sample=st.floats(10, 900), width=st.floats(0.1, 6), peak_mhz=st.floats(430, 770), seed=st.integers(0, 99))
def test_finds_the_burst_in_time_and_sub_band(sample, width, peak_mhz, seed):
    prepared = prepare(scene(part(sample, width, peak_mhz, 30), snr=25, shape=(128, 920), seed=seed))
    assert centre_sample(prepared) == pytest.approx(sample, abs=1.5 + width)
    assert prepared.freq_mhz[prepared.box.channels].mean() == pytest.approx(peak_mhz, abs=45)
    assert prepared.snr == pytest.approx(25, rel=0.25)


@given(count=st.integers(1, 5), width=st.floats(0.5, 4), sigma_mhz=st.floats(6, 200), seed=st.integers(0, 99))
def test_the_snr_of_a_bright_burst_depends_neither_on_its_components_nor_on_its_band(count, width, sigma_mhz, seed):
    parts = [part(100 + 6 * width * n, width, 600, sigma_mhz) for n in range(count)]
    assert prepare(scene(*parts, snr=120, shape=(256, 400), seed=seed)).snr == pytest.approx(120, rel=0.08)


@pytest.mark.parametrize("snr", [30, 3000])
def test_a_bright_narrow_band_burst_is_neither_masked_nor_flattened(snr):
    waterfall = scene(part(80, 3, 500, 6), snr=snr)
    prepared = prepare(waterfall)
    assert prepared.weight[55:75].min() > 0.7
    assert prepared.data.max() == pytest.approx(waterfall.data.max(), rel=0.2)


def test_interference_is_masked_and_does_not_take_the_bursts_place():
    waterfall = scene(part(100), snr=14)
    data = waterfall.data.copy()
    data[40:43] += 8 * np.sin(np.arange(160) / 9)
    data[200, 30:33] += 60
    prepared = prepare(with_data(waterfall, data))
    assert not prepared.weight[40:43].any()
    assert not prepared.data[40:43].any()
    assert np.count_nonzero(prepared.weight) > 245
    assert centre_sample(prepared) == pytest.approx(100, abs=2)


@pytest.mark.parametrize(("dt_s", "masked"), [(4e-3, True), (4e-4, False)])
def test_a_faint_pulse_long_after_the_burst_is_another_event(dt_s, masked):
    parts = part(60, dt_s=dt_s), part(160, fluence=0.25, dt_s=dt_s)
    prepared = prepare(scene(*parts, snr=50, shape=(256, 200), dt_s=dt_s))
    assert ("other_pulse" in prepared.flags) == masked == (not prepared.valid[:, 160].any())
    assert prepared.other_pulses == pytest.approx((0.25,) * masked, abs=0.07)


@pytest.mark.parametrize(("gap", "component"), [(300, True), (900, False)])
def test_a_like_pulse_far_off_in_samples_is_a_component_or_flagged(gap, component):
    parts = part(300, dt_s=1e-5), part(300 + gap, fluence=0.7, dt_s=1e-5)
    prepared = prepare(scene(*parts, snr=60, shape=(64, 1600), dt_s=1e-5))
    assert (prepared.on.stop - prepared.on.start > gap) == component == ("other_pulse" not in prepared.flags)


@pytest.mark.parametrize("offset", [0, 1e9])
def test_neither_the_order_in_memory_nor_a_huge_baseline_matters(offset):
    waterfall = scene(part(20), shape=(1024, 40))
    waterfall.data[::5] = np.nan
    turned = Waterfall((waterfall.data.astype(float) + offset)[::-1].copy(), waterfall.freq_mhz[::-1], waterfall.dt_s)
    assert prepare(turned).data == pytest.approx(prepare(waterfall).data, abs=1e-3)


def test_fine_channels_full_of_interference_do_not_drown_their_group():
    waterfall = scene(part(20), snr=20, shape=(16384, 38))
    data = waterfall.data.copy()
    data[::23] *= 100
    data[5::3] = np.nan
    assert prepare(with_data(waterfall, data)).snr == pytest.approx(20 * (2 / 3) ** 0.5, rel=0.25)


@given(scale=st.sampled_from([1e-26, 1e-3, 1, 1e20]), offset=st.floats(0, 1e3), n_channels=st.sampled_from([64, 1024]))
def test_units_and_channel_offsets_change_nothing(scale, offset, n_channels):
    waterfall = scene(part(50, 2, 600, 80), shape=(n_channels, 100))
    offsets = offset * np.random.default_rng(1).random((n_channels, 1))
    changed = prepare(with_data(waterfall, ((waterfall.data + offsets) * scale).astype(np.float32)))
    assert changed.data == pytest.approx(prepare(waterfall).data, abs=0.02)


@pytest.mark.parametrize("fill", [np.nan, np.inf, 0.0, 127.0])
def test_every_way_of_masking_is_the_same(fill):
    waterfall = scene(part(80))
    data = waterfall.data + 100
    data[30:60] = data[:, :20] = data[100:140, -30:] = fill
    prepared = prepare(with_data(waterfall, data))
    assert np.array_equal(prepared.valid, (data != fill) & np.isfinite(data))
    assert centre_sample(prepared) == pytest.approx(80, abs=2)


def test_lost_packets_are_not_a_burst():
    waterfall = scene()
    data = waterfall.data - 50
    data[:, 70:73] = 0
    assert prepare(with_data(waterfall, data)).snr < 6


def test_removed_channels_equal_masked_ones():
    waterfall = scene(part(80))
    kept = np.r_[0:100, 150:256]
    prepared = prepare(Waterfall(waterfall.data[kept], waterfall.freq_mhz[kept], waterfall.dt_s))
    assert prepared.freq_mhz == pytest.approx(waterfall.freq_mhz)
    assert not prepared.weight[100:150].any()


@pytest.mark.parametrize("dm_error", [-2.0, -0.5, 0.4, 1.0, 3.0])
def test_a_wrong_dm_is_corrected(dm_error):
    prepared = prepare(scene(part(90), snr=60, dm_error=dm_error))
    assert prepared.dm_offset == pytest.approx(dm_error, rel=0.12)


@pytest.mark.parametrize("seed", range(4))
def test_drift_is_not_taken_for_a_wrong_dm(seed):
    parts = (part(60 + 7 * n, 1.2, 700 - 70 * n, 45) for n in range(4))
    assert abs(prepare(scene(*parts, snr=80, seed=seed)).dm_offset) < 0.1


def test_the_time_scale_follows_the_bursts_extent():
    prepared = prepare(scene(part(1500, 40), part(1900, 60), snr=80, shape=(64, 4000)))
    first = prepared.start_s / prepared.dt_s + prepared.window_start(96)
    assert first < 1420
    assert first + 96 * prepared.scale > 2020
    assert prepared.scale <= 14


def test_flags():
    assert prepare(scene(part(80))).flags == ()
    assert prepare(scene(part(80), snr=6.5)).flags == ("faint",)
    assert prepare(scene(part(159.5, 2))).flags == ("at_edge",)
    waterfall = scene(part(80))
    waterfall.data[:200] = np.nan
    assert prepare(waterfall).flags == ("mostly_masked",)


@pytest.mark.parametrize("fill", [np.nan, 0.0, 3.0])
def test_wholly_masked_data_are_refused(fill):
    with pytest.raises(InputError, match="wholly masked"):
        prepare(with_data(scene(), np.full((256, 160), fill)))


@given(n_channels=st.integers(4, 600), n_samples=st.integers(12, 70), seed=st.integers(0, 999), holes=st.floats(0, 0.3))
def test_any_small_array_is_prepared_or_refused(n_channels, n_samples, seed, holes):
    rng = np.random.default_rng(seed)
    data = np.where(rng.random((n_channels, n_samples)) < holes, np.nan, rng.standard_t(1, (n_channels, n_samples)))
    try:
        prepared = prepare(Waterfall(data, np.linspace(1200, 1500, n_channels), 1e-4))
    except InputError as error:
        assert "masked" in str(error) or "noise" in str(error)
    else:
        assert np.isfinite(prepared.window(96)).all()
        assert np.isfinite(prepared.snr)
