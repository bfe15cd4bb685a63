import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rows import PLANE, burst

from frbtriage.morphology.types import TYPES
from frbtriage.plumbing.errors import UsageError
from frbtriage.sky.coordinates import galactic
from frbtriage.sky.milky_way import limits
from frbtriage.triage.priority import ALERT_ABOVE, Weights, priority_columns

EXTREME = {"kind": "VI", "snr": 900, "anomaly": 0.9999, "p_repeater": 0.9}


def priority(row, weights=None):
    return priority_columns(row, weights or Weights())["priority"]


def reason(row, weights=None):
    return priority_columns(row, weights or Weights())["reason"]


def test_the_documented_formula():
    row = burst(kind="V", p_V=0.7, p_VI=0.2, p_none=0.1, snr=40, anomaly=0.999, p_repeater=0.1)
    gain = (4 + 1.5 * ((0.7 * 0.6 + 0.2) + 0.2 + 0.5 + 0.5)) / 24
    found = priority_columns(row, Weights())
    assert found["priority"] == pytest.approx(0.9 * (1 + gain) / 2, abs=1e-3)
    real, new, extragalactic, *gains = found["priority_terms"].values()
    assert real * new * extragalactic * (1 + sum(gains)) / 2 == pytest.approx(found["priority"])


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ({"anomaly": 0.99, "oddness": "an echo"}, "odder than 99% of bursts (an echo)."),
        ({"kind": "V"}, "rare type V"),
        ({"kind": "VI"}, "sidelobe"),
        ({"snr": 120}, "bright (S/N 120)."),
        ({"p_repeater": 0.4}, "40% chance"),
        ({"dm": 110}, "nearby (z about 0.02"),
        ({"dm": 2000}, "distant (z about 2"),
    ],
)
def test_each_claim_raises_the_priority_and_is_named(values, words):
    assert priority(burst(**values)) > priority(burst()) > ALERT_ABOVE
    assert words in reason(burst(**values)) and words not in reason(burst())


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ({"flags": "zero_dm"}, "Probably RFI"),
        ({"flags": "faint many_beams"}, "RFI: it is in many beams"),
        ({"flags": ("rfi",)}, "RFI: it is not dispersed"),
        ({"flags": "chirp"}, "Probably RFI: it sweeps"),
        ({"dm": 0.3}, "Probably RFI"),
        ({"duplicate_of": "a1"}, "Duplicate of a1."),
        ({"where": PLANE}, "Unknown Galactic source (DM 500"),
        ({"where": None, "dm": 57}, "Probably Galactic"),
        ({"where": (259.34, 46.57), "dm": 56.6}, "Probably Galactic"),  # above the disc's DM, but not the halo's
    ],
)
def test_nothing_lifts_what_is_no_frb_to_an_alert(values, words):
    assert priority(burst(**EXTREME, **values)) < ALERT_ABOVE
    assert reason(burst(**EXTREME, **values)).startswith(words)


def test_doubts_come_first_in_the_reason():
    assert reason(burst(p_II=0.55, p_none=0.45)).startswith("May be noise or RFI (45%)")
    assert reason(burst(snr=7)).startswith("Faint (S/N 7.0)") and priority(burst(snr=7)) < ALERT_ABOVE


def test_bursts_with_no_position_or_no_dm_still_rank():
    ranked = [
        burst(where=None),
        burst(where=None, dm=None, snr=100),
        burst(where=None, dm=None),
        burst(where=None, dm=57, snr=100),
        burst(kind="none"),
    ]
    assert sorted(ranked, key=priority, reverse=True) == ranked
    assert priority(ranked[0]) > ALERT_ABOVE


def test_the_reason_names_the_largest_terms_under_the_weights_in_use():
    row = burst(snr=120, anomaly=0.995, p_repeater=0.15)
    assert "odder" in reason(row) and "bright" in reason(row) and "repeater" not in reason(row)
    assert "; 15% chance of being a repeater; odder" in reason(row, Weights(snr=0, repeater=9))


def test_five_weights_keep_their_meaning():
    row = burst(dm=110, snr=60)
    assert priority(row, Weights(0.4, 0.15, 0.15, 0.15, 0.15)) == pytest.approx(priority(row))
    only_snr = Weights(anomaly=0, rarity=0, sidelobe=0, snr=1, repeater=0)
    assert priority(row, only_snr) == priority(burst(snr=60), only_snr)


@given(
    st.integers(0, 2**32),
    st.floats(0, 1e6),
    st.none() | st.floats(0, 1),
    st.none() | st.floats(-50, 9000),
    st.lists(st.integers(0, 9), min_size=4, max_size=7),
)
def test_every_burst_ranks_above_none_and_at_most_one(seed, snr, chance, dm, weights):
    chances = dict(zip(TYPES, np.random.default_rng(seed).dirichlet([0.3] * 7), strict=True))
    row = burst(kind=max(chances, key=chances.get), snr=snr, dm=dm, anomaly=chance, p_repeater=chance)
    found = priority_columns(row | {f"p_{name}": chances[name] for name in TYPES}, Weights(1, *weights))
    assert found["priority"] == 0 if row["type"] == "none" else 0 < found["priority"] <= 1
    assert found["reason"].endswith(".")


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


def test_a_bright_thing_that_is_no_burst_is_called_rfi():
    assert burst(kind="none", snr=80)["reason"].startswith("Probably RFI: something reaches S/N 80")
    assert burst(kind="none", snr=5)["reason"] == "No burst found."


def test_a_burst_of_ambiguous_origin_alerts_if_it_is_likelier_an_frb():
    off_plane, in_plane = (347.27, 48.71), (307.0, 38.8)  # FRB 20220912A's place, and Cygnus
    for where, shares in ((off_plane, (0.1, 0.4, 0.6, 0.9)), (in_plane, (0.3, 0.7, 0.9, 0.99))):
        bounds = limits(*galactic(*where))
        rows = [burst(where=where, dm=(1 - share) * bounds.galactic + share * bounds.extragalactic) for share in shares]
        assert {row["origin"] for row in rows} == {"ambiguous"} and sorted(rows, key=priority) == rows
        assert [priority(row) > ALERT_ABOVE for row in rows] == [False, False, True, True]
        assert reason(rows[0]).startswith("Probably Galactic") and reason(rows[-1]).startswith("Probably a very near")
