import numpy as np
import pandas as pd
import pytest


@pytest.fixture(autouse=True)
def no_catalogues_at_hand(tmp_path, monkeypatch):
    monkeypatch.setenv("FRBTRIAGE_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("FRBTRIAGE_DATA", raising=False)


@pytest.fixture(scope="session")
def catalogs(shared_data):
    return shared_data / "catalogs"


@pytest.fixture
def made_up():
    """A catalogue in CHIME/FRB's columns: 120 one-offs, and 12 repeaters with three wider, narrow-band bursts each."""
    rng = np.random.default_rng(1)
    repeater = np.array([""] * 120 + [f"R{n // 3}" for n in range(36)])
    repeats, size = repeater != "", len(repeater)
    peak_mhz = rng.uniform(480, 650, size)
    reach = np.where(repeats, 0.15, 0.5) * rng.lognormal(0, 0.3, size)
    width_s = np.where(repeats, 2e-3, 6e-4) * rng.lognormal(0, 0.5, size)
    dm = rng.uniform(200, 900, size)
    return pd.DataFrame(
        {
            "tns_name": [f"B{n}" for n in range(size)],
            "repeater_name": repeater,
            "snr_fitb": rng.uniform(10, 50, size),
            "dm_fitb": dm,
            "dm_exc_ne2001": dm - 50,
            "exp_up": rng.lognormal(4.8, 0.7, size),
            "bc_width": 3 * width_s,
            "width_fitb": width_s,
            "flux": rng.lognormal(0, 0.5, size),
            "fluence": rng.lognormal(1, 0.5, size),
            "sp_idx": 2 * np.log(10) / reach**2 * np.log(peak_mhz / 400.1953125),
            "sp_run": -np.log(10) / reach**2,
            "low_freq": np.maximum(peak_mhz / np.exp(reach), 400.2),
            "high_freq": np.minimum(peak_mhz * np.exp(reach), 800.2),
            "peak_freq": peak_mhz,
        }
    )


@pytest.fixture(scope="session")
def paper_tables(shared_data):
    """The cells of Luo et al.'s Tables 2 and 3, by name and sub-burst."""
    lines = (shared_data.parent / "papers" / "luo2023.txt").read_text(encoding="utf-8").splitlines()
    rows = [line.split("\t") for line in lines if line.startswith("FRB2") and "\t" in line]
    assert len(rows) == 27 + 19
    return {number: {(row[0], int(row[1])): row for row in part} for number, part in ((2, rows[:27]), (3, rows[27:]))}
