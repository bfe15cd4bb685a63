import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rows import FIELD, PLANE, burst

from frbtriage.catalogues.known import Known, load_known
from frbtriage.core.rows import failed_row, rounded
from frbtriage.triage.night import Night
from frbtriage.triage.priority import ALERT_ABOVE

AT = f"{FIELD[0]},{FIELD[1]}"


@pytest.fixture
def known(tmp_path, monkeypatch):
    monkeypatch.setenv("FRBTRIAGE_CACHE", str(tmp_path / "cache"))

    def load(text, name="known.csv"):
        (tmp_path / name).write_text(text)
        return load_known([tmp_path / name])

    return load


def column(rows, name):
    return [row[name] for row in rows]


def alerts(rows):
    return [row["priority"] > ALERT_ABOVE for row in rows]


def one_by_one(rows, night=None):
    night = night or Night(ongoing=True)
    return [night.add([row])[0] for row in rows]


def test_one_event_in_overlapping_files_is_one_alert():
    faint = burst(time_s=70.0, snr=12)
    bright = burst(time_s=9.995, dm=504, start_mjd=61000 + 60 / 86400, file="b.fil", snr=30)
    sifted = {"id": "s", "status": "ok", "flags": "", "type": None, "duplicate_of": faint["id"]}
    rows = Night().add([faint, bright, sifted, burst(time_s=70.06, snr=11)])
    assert column(rows, "duplicate_of") == [bright["id"], None, bright["id"], None]
    assert alerts(rows) == [False, True, False, True] and rows[0]["priority"] == 0
    assert "repeater" not in rows[1]["reason"]  # 60 ms later is no sign of a new repeater
    assert faint["duplicate_of"] is None
    assert alerts(one_by_one([faint, bright])) == [True, False] == alerts(one_by_one([bright, faint]))


def test_a_detection_too_faint_to_alert_does_not_silence_a_better_one():
    assert alerts(one_by_one([burst(snr=7.6), burst(snr=30), burst(snr=40)])) == [False, True, False]


def test_a_whole_burst_is_no_duplicate_of_the_part_that_it_replaces():
    part = burst(snr=20)
    assert one_by_one([part, burst(snr=19) | {"replaces": part["id"]}])[1]["duplicate_of"] is None


def test_rfi_does_not_claim_a_burst():
    assert alerts(Night().add([burst(snr=90, flags="zero_dm"), burst()])) == [False, True]


def test_a_bright_pulse_claims_its_own_smear_but_no_narrow_burst_far_along_its_track():
    bright = burst(dm=20, snr=150, width_ms=5)
    smear, frb = (burst(time_s=9.9, dm=260, snr=11, width_ms=width_ms) for width_ms in (60, 5))
    assert [Night().add([bright, faint])[1]["duplicate_of"] for faint in (smear, frb)] == [bright["id"], None]


@pytest.mark.parametrize("late_s", [-0.03, 0.02, 0.47])
def test_a_burst_that_crosses_a_cut_out_at_another_dm_yields_to_its_own_row(late_s):
    own, stray = burst(dm_data=502.0, snr=70), burst(time_s=10 + late_s, dm=501, dm_data=26.0, snr=117)
    for pair in ([own, stray], [stray, own]):
        rows = {row["id"]: row for row in Night().add(pair)}
        assert (rows[own["id"]]["duplicate_of"], rows[stray["id"]]["duplicate_of"]) == (None, own["id"])
        assert alerts(one_by_one(pair)) == [True, False]
    assert alerts(one_by_one([stray | {"p_none": 0.45}, own])) == [False, True]
    assert alerts(Night().add([stray, burst(time_s=11.5, dm_data=502.0)])) == [True, True]


def test_a_burst_listed_only_at_a_wrong_dm_still_claims_its_smear_but_not_its_sources_next_burst():
    stray = burst(dm_data=250.0, snr=100)
    smear, following = burst(time_s=9.98, dm=560, dm_data=560.0, snr=12), burst(time_s=10.15, dm_data=250.0)
    assert column(Night().add([stray, smear, following]), "duplicate_of") == [None, stray["id"], None]


def test_an_undated_file_written_anew_is_another_burst():
    assert alerts(one_by_one([burst(start_mjd=None, name="latest", snr=snr) for snr in (20, 15)])) == [True, True]


def test_an_event_in_many_beams_is_rfi():
    everywhere = [burst(beam=str(beam), snr=20 + beam) for beam in range(7)]
    neighbours = [burst(time_s=50, dm=900, beam=str(beam), snr=20 + beam) for beam in range(3)]
    rows = Night().add(everywhere + neighbours)
    assert alerts(rows) == [False] * 9 + [True] and rows[6]["flags"] == "many_beams"


def test_two_bursts_from_one_place_are_a_new_repeater_and_the_best_news():
    first, second = burst(), burst(time_s=900, dm=506)
    others = [burst(time_s=20, dm=900, snr=150), burst(time_s=30, where=(153.0, 20.0))]
    rows = Night().add([first, second, *others])
    assert column(rows, "group") == [first["id"], first["id"], None, None]
    assert all("new repeater: 2 bursts" in row["reason"] and 0 < row["p_coincidence"] < 0.1 for row in rows[:2])
    assert min(column(rows[:2], "priority")) > max(column(rows[2:], "priority"))


def test_a_drifting_burst_may_be_farther_off_in_dm():
    for kind, grouped in (("V", True), ("II", False)):
        high = burst(kind=kind, time_s=90, dm=517, drift_mhz_per_ms=-30, peak_freq_mhz=1350)
        assert bool(Night().add([burst(), high])[1]["group"]) == grouped


def test_a_watch_remembers_across_a_restart():
    log = json.loads(json.dumps([rounded(row) for row in one_by_one([burst()])]))
    old = {"id": "v1", "file": "o.fil", "name": "o", "status": "ok", "flags": "", "type": "I", "p_none": 0.0}
    night = Night(ongoing=True)
    night.remember([old | {"snr": 20.0, "time_s": 1.0, "dm": 500.0, "priority": 0.2}, *log])
    again, later = one_by_one([burst(file="b.fil"), burst(start_mjd=61003.0)], night)
    assert again["duplicate_of"] == log[0]["id"]
    assert later["group"] == log[0]["group"] == log[0]["id"] and "new repeater" in later["reason"]


@pytest.mark.parametrize(("where", "dm"), [(PLANE, 500), (None, 500), (FIELD, 90)])
def test_pulses_with_a_period_are_a_pulsar(where, dm):
    pulses = [burst(where=where, dm=dm, time_s=0.7145 * turn, snr=80) for turn in (1, 2, 5, 9, 10, 17, 31, 33)]
    rows = Night().add(pulses)
    assert not any(alerts(rows)) and len(set(column(rows, "group"))) == 1 and rows[0]["z"] is None
    assert rows[0]["period_s"] == pytest.approx(0.7145) and rows[0]["reason"].startswith("Pulsar: 8 pulses")
    assert set(column(rows, "flags")) == {"periodic"}
    assert one_by_one(pulses)[-1]["period_s"] == pytest.approx(0.7145)


def test_a_known_pulsar_ranks_below_an_unknown_galactic_source(known):
    sources = known(f"name,ra,dec,dm\nJ1000+2027,{AT},120\n")
    rows = Night(known=sources).add([burst(dm=121, snr=300), burst(time_s=20, dm=20), burst(time_s=30, dm=140)])
    assert column(rows, "known_source") == ["J1000+2027", None, None]
    assert rows[0]["priority"] < rows[1]["priority"] < ALERT_ABOVE < rows[2]["priority"]
    assert rows[0]["p_coincidence"] < 0.01


@pytest.mark.parametrize(
    ("listed", "words", "alert"),
    [
        ("FRB 20190101A,{},505,,58484.2,", "new repeater: FRB 20190101A has burst again", True),
        ("FRB 20190101A,{},505,,58484.2,FRB 20180101A", "FRB 20180101A is active", True),
        ("FRB 20190101A,{},540,15,58484.2,", "new repeater", True),
        ("FRB 20190101A,{},540,1,58484.2,", "type II at S/N 15", True),
        ("FRB 20251121A,{},505,,61000.00013,", "already listed as FRB 20251121A", False),
        ("FRB 20251121A,{},505,,,", "already listed", False),  # by the day in its name
    ],
)
def test_a_match_with_a_catalogued_frb(known, listed, words, alert):
    (row,) = Night(known=known("name,ra,dec,dm,dm_err,mjd,repeater_name\n" + listed.format(AT))).add([burst()])
    assert words in row["reason"] and alerts([row]) == [alert]


def test_a_host_redshift_replaces_the_dms(known):
    (row,) = Night(known=known(f"name,ra,dec,dm,z\nFRB 20190101A,{AT},500,0.03")).add(
        [burst(fluence_jy_ms=1.0, fluence_jy_ms_err=0.1)]
    )
    assert row["z"] == row["z_high"] == 0.03 and "nearby" in row["reason"] and 1e36 < row["energy_erg"] < 1e37


def test_a_redshift_comes_from_whichever_list_has_it(known):
    survey = known(f"name,ra,dec,dm,repeater_name\nFRB20200101A,{AT},501,FRB20190101A", "survey.csv")
    hosts = known(f"name,ra,dec,dm,z\nR7,{AT},504,0.03", "hosts.csv")
    (row,) = Night(known=Known(survey.tables + hosts.tables)).add([burst()])
    assert (row["known_source"], row["z"]) == ("FRB20190101A", 0.03)


def test_a_source_with_a_redshift_is_an_frb_even_behind_the_plane(known):
    sources = known("name,ra,dec,dm,z\nR9,{},{},900,0.03".format(*PLANE))
    (row,) = Night(known=sources).add([burst(where=PLANE, dm=900)])
    assert alerts([row]) == [True] and "R9 is active" in row["reason"] and "nearby" in row["reason"]


def test_a_list_of_sources_does_not_say_that_they_never_repeated(known):
    (row,) = Night(known=known(f"name,ra,dec,dm\nFRB 20121102A,{AT},500")).add([burst()])
    assert "FRB 20121102A is active" in row["reason"]


def test_a_burst_listed_by_its_day_does_not_silence_the_others_of_that_day(known):
    sources, bursts = known(f"name,ra,dec,dm\nFRB 20251121A,{AT},500"), [burst(time_s=t) for t in (10, 200, 9000)]
    for rows in (Night(known=sources).add(bursts), one_by_one(bursts, Night(known=sources, ongoing=True))):
        assert alerts(rows) == [False, True, True]


@pytest.mark.parametrize(("second_dm", "words"), [(500.5, "new repeater"), (511, "may be repeating")])
def test_among_a_surveys_many_bursts_a_pair_must_agree_closely(second_dm, words):
    around = [burst(time_s=100 * at, dm=300 + 30 * at, where=(153.0, 20.0), snr=9) for at in range(14)]
    pair = [burst(time_s=5000, radius_deg=0.2), burst(time_s=6000, dm=second_dm, radius_deg=0.2)]
    assert words in Night().add(pair + around)[1]["reason"]
    assert "new repeater" in Night().add(pair)[1]["reason"]


@pytest.mark.parametrize(("wait_days", "words"), [(1, "new repeater"), (700, "may be repeating")])
def test_over_a_long_survey_a_pair_that_comes_together_in_time_counts_for_more(wait_days, words):
    around = [burst(start_mjd=61000 + 100 * at, dm=300 + 30 * at, where=(153.0, 20.0), snr=9) for at in range(14)]
    pair = [burst(start_mjd=61050, radius_deg=0.2), burst(start_mjd=61050 + wait_days, dm=511, radius_deg=0.2)]
    assert words in Night().add(pair + around)[1]["reason"]


def test_earlier_results_are_known_sources_but_their_rfi_is_not(known):
    earlier = Night().add([burst(), burst(time_s=20, dm=800, flags="rfi"), burst(time_s=30, dm=1200, kind="none")])
    sources = known("".join(json.dumps(rounded(row)) + "\n" for row in earlier), "log.jsonl")
    rows = Night(known=sources).add([burst(time_s=dm, dm=dm) for dm in (500, 800, 1200)])
    assert column(rows, "known_source") == [earlier[0]["id"], None, None] and "new repeater" in rows[0]["reason"]


def test_catalog_2_as_one_night_gives_its_repeaters(shared_data):
    table = pd.read_csv(shared_data / "catalogs/chimefrbcat2.csv").query("sub_num == 0")
    table = table.dropna(subset=["ra", "dm_fitb"])
    rows = Night().add(
        burst(where=(one.ra, one.dec), radius_deg=one.dec_err, dm=one.dm_fitb, start_mjd=one.mjd_400)
        for one in table.itertuples()
    )
    called = np.array(["new repeater" in row["reason"] for row in rows])
    repeated = table.groupby("repeater_name").ra.transform("size") > 1
    assert called[repeated].mean() > 0.85 and called[table.repeater_name.isna()].mean() < 0.015


@given(st.integers(0, 2**32))
def test_every_row_comes_back_in_order_and_points_at_a_best_one(seed):
    rng = np.random.default_rng(seed)
    given = [failed_row("x", "x", "unreadable", time_s=None, fit=True)] + [
        burst(time_s=rng.uniform(0, 0.3), dm=rng.choice([None, 30, 480, 500]), snr=rng.uniform(6, 40), **odd)
        for odd in rng.choice([{}, {"where": None}, {"start_mjd": None}, {"kind": "none"}, {"flags": "rfi"}], 20)
    ]
    for rows in (Night().add(given), one_by_one(given)):
        assert column(rows, "id") == column(given, "id") and [*map(list, rows)] == [*map(list, given)]
        best = {row["id"] for row in rows if not row["duplicate_of"]}
        assert all(row["duplicate_of"] in best and row["priority"] == 0 for row in rows if row["duplicate_of"])
