import io

import numpy as np
import pandas as pd
import pytest

from frbtriage.repeaters.model import RepeaterModel
from frbtriage.repeaters.prediction import predict

CHANCES = ["p_repeater", "p_seen_repeating"]


def by_name(catalogue):
    return predict(catalogue).set_index("tns_name").sort_index()


@pytest.fixture(scope="module")
def catalog_2(catalogs):
    return pd.read_csv(catalogs / "chimefrbcat2.csv", low_memory=False)


def test_the_label_and_the_leaking_columns_have_no_effect(catalog_2):
    leaks = catalog_2.filter(regex="_ft_|_name$|event_id|^mjd|^ra|^dec|^g[lb]$|^flu|notes|_flag$|dm_exc").columns
    leaks = leaks.drop("tns_name")
    assert {"repeater_name", "previous_name", "low_ft_68", "mjd_400", "ra_err", "dec", "flux"} <= set(leaks)
    expected = by_name(catalog_2)[CHANCES]
    rng = np.random.default_rng(0)
    shuffled = catalog_2.assign(**{name: rng.permutation(catalog_2[name].to_numpy()) for name in leaks})
    pd.testing.assert_frame_equal(by_name(shuffled)[CHANCES], expected)
    pd.testing.assert_frame_equal(by_name(catalog_2.drop(columns=leaks))[CHANCES], expected)
    renamed = by_name(catalog_2.assign(tns_name="new " + catalog_2["tns_name"]))
    np.testing.assert_array_equal(renamed[CHANCES], expected)
    assert not renamed["in_training"].any()


def test_every_burst_has_a_score_or_a_reason_and_training_bursts_are_marked(catalog_2):
    ranked = predict(catalog_2)
    scored = ranked["p_repeater"].notna()
    assert (len(ranked), (~scored).sum()) == (4539, 84)
    assert ranked["message"][~scored].str.startswith("no fit").all()
    assert ranked["in_training"].equals(scored)
    assert ranked["p_repeater"][scored].is_monotonic_decreasing
    assert ranked["rank"][scored].tolist() == list(range(1, 4456))


def test_a_score_depends_on_no_other_row(catalog_2):
    some = catalog_2[catalog_2["tns_name"].str.startswith("FRB202001")]
    alone = by_name(some.sample(frac=1, random_state=0))[CHANCES]
    pd.testing.assert_frame_equal(alone, by_name(catalog_2)[CHANCES].loc[alone.index], rtol=1e-7)


def test_only_p_seen_repeating_follows_exposure(made_up):
    reference_h = RepeaterModel.load().reference_exposure_h
    short, usual, long = (by_name(made_up.assign(exp_up=hours)) for hours in (20, reference_h, 5000))
    assert short["p_repeater"].equals(long["p_repeater"])
    np.testing.assert_allclose(usual["p_seen_repeating"], usual["p_repeater"])
    assert (short["p_seen_repeating"] < usual["p_seen_repeating"]).all()
    assert (usual["p_seen_repeating"] < long["p_seen_repeating"]).all()


def test_band_edges_stand_in_for_the_spectral_fit(catalog_2):
    fitted, edges = by_name(catalog_2), by_name(catalog_2.drop(columns=["sp_idx", "sp_run"]))
    assert fitted["p_repeater"].corr(edges["p_repeater"], method="spearman") > 0.98


def test_reasons_name_what_drove_the_score(made_up):
    burst = made_up[:1].assign(sp_idx=100.0, sp_run=-200.0, width_fitb=8e-4, snr_fitb=21, dm_fitb=2500)
    row = predict(burst).iloc[0]
    assert set(row["reason"].split("; ")) == {"raised by spectrum", "lowered by DM"}
    assert row["factor_dm"] < 1 < row["factor_spectrum"] and row["factor_components"] == 1


def test_the_command_on_a_small_table(cli, tmp_path):
    path = tmp_path / "own.csv"
    path.write_text(
        "name,width_ms,low_freq_mhz,high_freq_mhz,dm\n"
        "broad,0.5,400,800,600\n=narrow,3,500,620,\nbare,,400,800,600\nl-band,2,1200,1500,300\n"
    )
    run = cli("repeaters", "predict", path)
    ranked = pd.read_csv(io.StringIO(run.out))
    assert run.status == 0 and "Scored 2 of 4" in run.err
    assert ranked["tns_name"].tolist() == ["'=narrow", "broad", "bare", "l-band"]
    for message, part in zip(
        ranked["message"], ["without a DM", "no exposure", "no width", "outside 400"], strict=True
    ):
        assert part in message
    path.write_text("name,width_ms,sp_idx,sp_run\nbare,,,\n")
    assert cli("repeaters", "predict", path).status == 1
    path.write_text("name,dm\nbare,100\n")
    assert "no column named width_ms" in cli("repeaters", "predict", path).err


def test_bad_rows_get_their_reasons_and_the_others_their_scores(cli, tmp_path):
    (path := tmp_path / "own.csv").write_text(
        "Name,RA,Dec,Width (ms),sp_idx,sp_run,DM,flux,repeater_name\n"
        'good,01:02:03.6,-00:30:00,2,10,-20,500,~3,"-9,999"\n'
        "#2,north,0,2,10,-20,500,1,\N{MINUS SIGN}9999\n"
        "wide,1,1,wide,10,-20,500,1,R1\n"
        "short,1,1\n"
        ",1,1,2,10,-20,500,1,\n"
        "parts,1,1,2,10,-20,500,1,\nparts,1,1,-2,10,-20,500,1,\n"
    )
    run = cli("repeaters", "predict", path)
    ranked = pd.read_csv(io.StringIO(run.out)).set_index("tns_name")
    assert run.status == 0 and "flux" not in run.err
    assert [f"own.csv, line {number}:" in run.err for number in range(2, 9)] == [0, 1, 1, 1, 1, 0, 1]
    assert ranked["p_repeater"].notna().tolist() == [True, True, False, False, False, False]
    assert ranked["p_repeater"]["good"] == ranked["p_repeater"]["#2"] and "RA is 'north'" in ranked["message"]["#2"]
    assert ranked.loc["good", ["ra_deg", "dec_deg", "dm"]].tolist() == pytest.approx([15.515, -0.5, 500])
    assert ranked["message"]["wide"].startswith("line 4: Width (ms) is 'wide'")
    assert ranked["repeater_name"].dropna().tolist() == ["R1"]


def test_the_excess_and_the_total_dm_give_each_other(made_up):
    placed = made_up[:5].assign(ra=180.0, dec=60.0)
    total = by_name(placed.drop(columns="dm_exc_ne2001"))
    assert (total["dm"] - total["dm_excess"]).between(20, 40).all()
    excess = by_name(placed.drop(columns="dm_fitb").assign(dm_exc_ne2001=total["dm_excess"].to_numpy()))
    np.testing.assert_allclose(excess[["dm", "p_repeater"]], total[["dm", "p_repeater"]])
    galactic = predict(placed.assign(ra=293.73, dec=21.9, dm_fitb=332.7).drop(columns="dm_exc_ne2001"))
    assert galactic["message"].str.contains("below the Milky Way's").all()


@pytest.mark.parametrize(
    ("column", "value", "word"), [("width_ms", 2000, "width"), ("dm_fitb", 9e4, "DM"), ("snr_fitb", 1e5, "S/N")]
)
def test_values_far_outside_the_training_range_are_flagged(made_up, column, value, word):
    row = predict(made_up[:1].assign(**{column: value})).iloc[0]
    assert row["outside_training"] and row["message"] == f"{word} far outside the training range"
    assert row["p_repeater"] > 0 and not predict(made_up)["outside_training"].any()
