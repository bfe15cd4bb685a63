"""From a dispersed, digitised recording to the row."""

import drawn
import numpy as np
import pytest
from writers import filterbank

import frbtriage
from frbtriage.core.dispersion import delay_s, shift_channels
from frbtriage.sky.cosmology import isotropic_energy_erg


@pytest.mark.parametrize(("n_channels", "bits", "width"), [(256, 8, 3), (1024, 8, 2), (256, 32, 25), (512, 2, 4)])
def test_a_recordings_burst_keeps_its_fluence_scintles_and_polarisation(tmp_path, n_channels, bits, width):
    rng, freq_mhz = np.random.default_rng(0), drawn.channels(n_channels)
    scintles = drawn.scintles(rng, n_channels, n_channels / 100)[:, None]
    scintles /= scintles[(freq_mhz < 1300) | (freq_mhz > 1330)].mean()
    scintles[(freq_mhz >= 1300) & (freq_mhz <= 1330)] = 1  # what the mask hides cannot be known
    image = drawn.at_snr(drawn.pulse(freq_mhz, n_samples=2500, width=width) * scintles, 30 if bits == 2 else 60)
    planes = np.array([image, *drawn.stokes(image, freq_mhz, -1200, 0.7, 0.2)])
    planes = shift_channels(planes, -np.rint(delay_s(200, freq_mhz, freq_mhz[-1]) / drawn.DT_S).astype(int))
    planes += rng.standard_normal(planes.shape)
    path = tmp_path / "a.fil"
    filterbank(path, planes[:, ::-1], freq_mhz[::-1], drawn.DT_S, bits=bits)

    found = frbtriage.classify(path, dm=200, polarisation="IQUV", sefd_jy=40, redshift=0.1, mask="1300-1330")
    fluence = image.mean(axis=0).sum() * 40 / np.sqrt(2 * 300e6 / n_channels * drawn.DT_S) * 1e3 * drawn.DT_S
    assert found.fluence_jy_ms == pytest.approx(fluence, rel=0.15 if bits == 2 else 0.1)
    assert found.energy_erg == pytest.approx(isotropic_energy_erg(found.fluence_jy_ms, 300, 0.1))
    assert found.scintillation_mhz == pytest.approx(3, abs=2.5 * found.scintillation_mhz_err)
    assert found.rm == pytest.approx(-1200, abs=3.5 * found.rm_err)
    assert (found.linear_fraction, found.circular_fraction) == pytest.approx((0.7, 0.2), abs=0.1)
    assert "polarisation_uncalibrated" in found.flags
