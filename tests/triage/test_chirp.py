import numpy as np
import pytest

import frbtriage
from frbtriage.core.dispersion import delay_s
from frbtriage.prepare import prepare
from frbtriage.triage.chirp import sweep_flags

FREQ_MHZ = np.linspace(1130, 1465, 128)


def is_chirp(prepared, dm):
    return "chirp" in sweep_flags(prepared, dm)


def dedispersed(arrival_s, dm, snr, spectrum=1.0):
    late_ms = 1e3 * (arrival_s - delay_s(dm, FREQ_MHZ, 1300))
    pulse = spectrum * np.exp(-0.5 * ((np.arange(-256, 256) - late_ms[:, None]) / 2) ** 2)
    noise = np.random.default_rng(0).standard_normal(pulse.shape)
    return prepare(frbtriage.Waterfall(noise + snr * pulse / np.linalg.norm(pulse), FREQ_MHZ, 1e-3))


@pytest.mark.parametrize("dm", [150, 300, 450])
@pytest.mark.parametrize("snr", [30, 300])
def test_a_straight_sweep_is_told_from_a_dispersed_one_even_at_a_wrong_dm(dm, snr):
    slope_s_per_mhz = delay_s(dm, 1300.5, 1299.5)
    assert is_chirp(dedispersed(slope_s_per_mhz * (FREQ_MHZ - 1300), dm, snr), dm)
    for true_dm in (dm, 1.1 * dm):
        assert not is_chirp(dedispersed(delay_s(true_dm, FREQ_MHZ, 1300), dm, snr), dm)


def test_real_drifting_bursts_are_no_chirps(shared_data):
    for folder, dm in (("arecibo_4ghz", 560), ("chime_frb20180916b", 349)):
        for path in sorted((shared_data / "real" / folder).glob("*.npz")):
            assert not is_chirp(prepare(frbtriage.read(path)), dm), path


@pytest.mark.parametrize(
    ("dm", "sigma_mhz", "flags"), [(150, 20, ("sweep_unconfirmed",)), (150, 300, ()), (900, 40, ())]
)
def test_a_sweep_is_unconfirmed_only_where_its_curve_cannot_show(dm, sigma_mhz, flags):
    spectrum = np.exp(-0.5 * ((FREQ_MHZ[:, None] - 1300) / sigma_mhz) ** 2)
    assert sweep_flags(dedispersed(delay_s(dm, FREQ_MHZ, 1300), dm, 40, spectrum), dm) == flags
