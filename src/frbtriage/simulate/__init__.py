"""Simulated bursts with known truth, for training and testing."""

from frbtriage.simulate.recipe import Recipe
from frbtriage.simulate.simulation import Simulation
from frbtriage.simulate.telescope import Telescope, load_telescope

__all__ = ["Recipe", "Simulation", "Telescope", "load_telescope"]
