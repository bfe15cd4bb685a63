import numpy as np
import pytest

from frbtriage import Waterfall, search
from frbtriage.core.options import Options
from frbtriage.core.recording import Recording


@pytest.fixture(scope="session", autouse=True)
def _compiled():
    """Compile the loops before any test is timed or has its memory traced."""
    data = np.random.default_rng(0).standard_normal((16, 600), np.float32)
    search.burst(Recording.of(Waterfall(data, np.linspace(1200, 1500, 16), 1e-3)), Options(dm=10, time_s=0.2))
