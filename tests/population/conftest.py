import pytest
from matplotlib.figure import Figure


@pytest.fixture
def undrawn(monkeypatch):
    """Figures are built but not rendered, which is most of the cost of a study."""
    monkeypatch.setattr(Figure, "savefig", lambda *_, **__: None)
