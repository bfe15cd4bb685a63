"""Simulated bursts with known truth, for training and testing."""

from frbtriage.core.telescope import Telescope, load_telescope
from frbtriage.simulate.recipe import Recipe
from frbtriage.simulate.simulation import Simulation

__all__ = ["Recipe", "Simulation", "Telescope", "load_telescope"]
