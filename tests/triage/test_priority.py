import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from frbtriage.morphology.types import TYPES
from frbtriage.plumbing.errors import UsageError
from frbtriage.triage.priority import Weights, prioritise


def burst(kind="II", **values):
    plain = {f"p_{name}": float(name == kind) for name in TYPES}
    return plain | {"type": kind, "snr": 15, "anomaly": 0.5, "p_repeater": 0.02} | values


def test_the_documented_formula():
    values = burst("V", p_V=0.7, p_VI=0.2, p_none=0.1, snr=40, anomaly=0.99, p_repeater=0.1)
    rarity = 0.7 * 0.6 + 0.2
    expected = 0.9 * (4 * 2 / 3 + 1.5 * (rarity + 0.2 + 0.5 + 0.5)) / 10
    assert prioritise(values, Weights())[0] == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(
    ("values", "words"),
    [
        (burst(anomaly=0.99), "Odder than 99% of bursts (an echo)."),
        (burst("V"), "Rare type V"),
        (burst("VI"), "Sidelobe"),
        (burst(snr=120), "Bright (S/N 120)."),
        (burst(p_repeater=0.4), "40% chance"),
    ],
)
def test_each_claim_raises_the_priority_and_is_named(values, words):
    priority, reason = prioritise(values, Weights(), oddness="an echo")
    assert priority > prioritise(burst(), Weights())[0]
    assert reason.startswith(words)


def test_a_term_without_weight_is_not_given_as_a_reason():
    assert prioritise(burst(snr=120), Weights(snr=0))[1].startswith("Type II")


@given(st.integers(0, 2**32), st.floats(0, 1e6), st.none() | st.floats(0, 1), st.lists(st.integers(0, 9), min_size=4))
def test_every_burst_ranks_above_none_and_at_most_one(seed, snr, chance, weights):
    chances = dict(zip(TYPES, np.random.default_rng(seed).dirichlet([0.3] * 7), strict=True))
    values = burst(max(chances, key=chances.get), snr=snr, anomaly=chance, p_repeater=chance)
    priority, reason = prioritise(values | {f"p_{name}": chances[name] for name in TYPES}, Weights(1, *weights[:4]))
    assert priority == 0 if values["type"] == "none" else 0 < priority <= 1
    assert reason.endswith(".")


@pytest.mark.parametrize("text", ["snr = 9\nanomaly = 0", "\ufeff[weights]\r\nSNR = 9.0\r\nanomaly = 0\r\n"])
def test_weights_come_from_toml(tmp_path, text):
    (tmp_path / "weights.toml").write_text(text)
    assert Weights.load(tmp_path / "weights.toml") == Weights(snr=9, anomaly=0)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("anomoly = 1", "found anomoly"),
        ("snr = -1", "from 0 upwards for snr"),
        ("snr = nan", "from 0 upwards for snr"),
        ("snr = 'high'", "found 'high'"),
        ("snr = 1,5", "line 1"),
        ("", "found none"),
        ("anomaly=0\nrarity=0\nsidelobe=0\nsnr=0\nrepeater=0", "every weight is 0"),
    ],
)
def test_bad_weights_are_explained(tmp_path, text, cause):
    (tmp_path / "weights.toml").write_text(text)
    with pytest.raises(UsageError, match=f"weights.toml: .*{cause}"):
        Weights.load(tmp_path / "weights.toml")
