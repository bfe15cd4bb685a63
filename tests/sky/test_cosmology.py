import numpy as np
import pytest
from astropy import units
from astropy.cosmology import FlatLambdaCDM

from frbtriage.sky import cosmology


@pytest.mark.parametrize("z", [0.0008, 0.193, 1.016])
def test_the_energy_agrees_with_astropy(z):
    distance = FlatLambdaCDM(67.4, 0.315).luminosity_distance(z)
    expected = 4 * np.pi * distance**2 * (2.5 * units.Jy * units.ms) * (400 * units.MHz) / (1 + z)
    assert cosmology.isotropic_energy_erg(2.5, 400, z) == pytest.approx(expected.to_value(units.erg), rel=1e-3)


def test_the_cosmic_dm_is_about_900_a_unit_of_redshift():
    assert cosmology.cosmic_dm([0, 1]) == pytest.approx([0, 915], abs=15)
