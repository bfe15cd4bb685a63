import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from burst_files import csv_rows

from frbtriage.population.campaign import campaigns
from frbtriage.population.campaign_tables import latex_table
from frbtriage.population.sample import read_sample
from frbtriage.sky.cosmology import isotropic_energy_erg

RELEASED = Path(__file__).parents[1] / "released" / "population"


def repeater(seed=0, nights=8, per_hour=30):
    """An hour a night, a month apart, of a source whose DM falls by 10 a year and whose N(>E) goes as E^-1.5."""
    rng, rows = np.random.default_rng(seed), []
    for night in range(nights):
        for time_s in np.sort(rng.uniform(0, 3600, rng.poisson(per_hour))):
            fluence, z = 0.1 * (1 + rng.pareto(1.5)), rng.normal(0.2, 0.01)
            rows.append(
                {"name": f"b{len(rows)}", "type": "III", "file": f"{night}.fil", "source_name": "FRB 1", "z": z}
                | {"time_s": time_s, "recording_s": 3600, "mjd": 60000 + 30 * night + time_s / 86400}
                | {"dm": 560 - 10 * 30 * night / 365.25 + rng.normal(0, 1), "dm_err": 0.5, "snr": 90 * fluence}
                | {"fluence_jy_ms": fluence, "fluence_jy_ms_err": 0.01, "band_low_mhz": 1000, "band_high_mhz": 1500}
            )
    return pd.DataFrame(rows)


def studied(tmp_path, table, **given):
    pd.DataFrame(table).to_csv(tmp_path / "r.csv", index=False)
    return campaigns(read_sample(tmp_path / "r.csv"), **given)


def test_a_campaign_gives_back_the_rate_the_dms_change_and_the_energies(tmp_path):
    table = repeater()
    (campaign,), _ = studied(tmp_path, table.sample(frac=1, random_state=0))
    found = campaign.summary()
    assert (found["bursts"], found["sessions"], found["hours"]) == (len(table), 8, pytest.approx(8))
    assert found["rate_low"] < len(table) / 8 == pytest.approx(found["rate_per_hour"])
    assert found["median_waiting_s"] == pytest.approx(120 * np.log(2), rel=0.25)
    assert found["dm_per_year"] == pytest.approx(-10, abs=3 * found["dm_per_year_err"])
    assert found["dm_per_year_err"] == pytest.approx(1 / (0.188 * len(table) ** 0.5), rel=0.25)
    assert found["energy_index"] == pytest.approx(-1.5, abs=3 * found["energy_index_err"])
    energies = isotropic_energy_erg(table["fluence_jy_ms"], 500, table["z"].median())
    assert campaign.bursts["energy_erg"].tolist() == pytest.approx(energies.tolist())


def test_the_time_on_source_counts_empty_recordings_and_overlaps_once(tmp_path):
    table = repeater(nights=2)
    quiet = {"name": "q", "type": "none", "source_name": "FRB 1", "recording_s": 1800}
    others = [quiet | {"file": "quiet.fil"}, quiet | {"file": "elsewhere.fil", "source_name": "B0329"}]
    overlapping = table.iloc[[0]].assign(file="overlap.fil", mjd=60000 + 2000 / 86400, time_s=200)
    (campaign,), _ = studied(tmp_path, pd.concat([table, pd.DataFrame(others), overlapping]))
    assert campaign.hours == pytest.approx(3)


def test_without_the_time_on_source_the_rate_comes_from_waiting_times(tmp_path):
    table = repeater().drop(columns="recording_s")
    rate = studied(tmp_path, table)[0][0].rate()
    assert (rate["rate_from"], rate["rate_per_hour"]) == ("waiting times", pytest.approx(30, rel=0.2))
    assert studied(tmp_path, table, hours=16)[0][0].rate()["rate_per_hour"] == len(table) / 16


def test_bursts_go_together_by_catalogue_by_group_and_by_pointing_and_dm(tmp_path):
    rows = [
        *[("", "", "field", dm) for dm in (300, 302, 800, 801, 1500)],
        ("R3", "R3", "field", 349),
        ("", "", "field", 350),  # from a run without the catalogue
        *[("", "ab12", name, 90) for name in ("north", "south")],
        *[("", "", "", 500)] * 2,
    ]
    table = pd.DataFrame(rows, columns=["known_source", "group", "source_name", "dm"])
    found, others = studied(tmp_path, table.assign(name="b", type="I", mjd=60000 + table.index / 100))
    assert {one.source: one.bursts["dm"].tolist() for one in found} == {
        "field DM 301": [300, 302],
        "field DM 800": [800, 801],
        "R3": [349, 350],
        "north": [90, 90],
    }
    assert others["dm"].tolist() == [1500, 500, 500]


def test_one_clock_serves_a_whole_source(tmp_path):
    table = repeater(nights=1).assign(mjd_bary=lambda rows: rows["mjd"] + 0.003)
    assert studied(tmp_path, table)[0][0].clock == "mjd_bary"
    table.loc[3, "mjd_bary"] = None
    assert studied(tmp_path, table)[0][0].clock == "mjd"


def test_duplicates_and_superseded_lines_of_a_log_count_once(tmp_path):
    def line(name, seconds, snr, **more):
        known = {"type": "I", "dm": 500, "classified_at": "2027-01-01", "file": f"{name}.fil"}
        return {"id": name, "name": name, "mjd": 60000 + seconds / 86400, "snr": snr} | known | more

    rows = [line("a", 1, 20), line("b", 1, 9, duplicate_of="a"), line("c", 9, 8), line("d", 9.001, 30)]
    rows += [line("e", 9.2, 12), line("a", 1, 20), {"name": "unread", "duplicate_of": "d"}]
    rows += [line("cut", 30, 15), line("whole", 31, 14, replaces="cut")]
    (tmp_path / "log.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    sample = read_sample(tmp_path / "log.jsonl")
    assert (sorted(sample.bursts["name"]), sample.duplicates, sample.left_out) == (["a", "d", "e", "whole"], 5, 0)


def test_a_released_log_keeps_the_later_line_of_a_file_that_grew():
    sample = read_sample(RELEASED / "watch.jsonl")
    assert (sample.bursts["name"].tolist(), sample.duplicates) == (["b0", "b1", "growing"], 1)
    assert sample.bursts["flags"].tolist() == ["", "", ""]


@pytest.mark.parametrize(("name", "counts"), [("results.csv", "101000"), ("watch.jsonl", "201000")])
@pytest.mark.usefixtures("undrawn")
def test_released_results_are_studied_without_their_model(cli, tmp_path, name, counts):
    run = cli("population", RELEASED / name, "-o", tmp_path, "--simulate", 60, "--jobs", 1)
    assert (run.status, "".join(row["count"] for row in csv_rows(run.out))) == (0, counts)
    assert "No campaign" in run.err


def test_the_papers_table_rounds_by_the_errors_and_marks_limits(tmp_path):
    table = repeater(nights=1).head(2).assign(dm=565.31234, dm_err=0.0456, width_ms=0.25, width_is_limit=[True, False])
    first, second = latex_table(studied(tmp_path, table)[0][0]).splitlines()[6:8]
    assert r"& $565.312 \pm 0.046$ & $<0.25$ &" in first
    assert "& $0.25$ &" in second


def test_the_command_writes_each_sources_files_whatever_its_name(cli, tmp_path):
    one, other = repeater(nights=1), repeater(1, nights=1, per_hour=9)
    table = pd.concat([one.assign(source_name=r"../$\x$"), other.assign(source_name="=1+1", file="other.fil")])
    table.to_csv(tmp_path / "r.csv", index=False)
    (tmp_path / "answers.csv").write_text("label,type\nIII,III\n")
    run = cli("population", tmp_path / "r.csv", "-o", tmp_path / "out", "--confusion", tmp_path / "answers.csv")
    assert run.status == 0
    assert sorted(file.suffix for file in (tmp_path / "out").glob("source_*")) == sorted([".csv", ".png", ".tex"] * 2)
    assert pd.read_csv(tmp_path / "out" / "sources.csv")["source"].tolist() == [r"../$\x$", "'=1+1"]
    written = pd.read_csv(tmp_path / "out" / "bursts.csv")
    assert written["mjd"].tolist() == pytest.approx(table["mjd"].tolist(), abs=1e-6 / 86400, rel=0)


def test_the_papers_table_says_where_the_redshift_is_only_the_dms(tmp_path):
    for error, inferred in ((np.nan, True), (1e36, False)):
        campaign = studied(tmp_path, repeater(nights=1).assign(energy_erg_err=error))[0][0]
        assert ("only the DM's estimate" in latex_table(campaign)) == inferred
