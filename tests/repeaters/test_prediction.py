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
