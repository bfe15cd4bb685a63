import json

import astropy.units as u
import numpy as np
import pytest
from astropy.table import Table
from burst_files import csv_rows, log_rows, save
from hypothesis import given, settings
from hypothesis import strategies as st
from nights import FREQ_MHZ, heimdall, save_recording, spectra

import frbtriage
from frbtriage import pipeline, search
from frbtriage.batch import sifting
from frbtriage.core.flags import Flag

TIMES_S = [0.5, 1.5, 1.56, 3.0]


@pytest.fixture
def recording(tmp_path):
    return save_recording(tmp_path / "scan.fil", spectra(*((time_s, 300, 20 + 5 * time_s) for time_s in TIMES_S)))


@pytest.fixture
def short_spans(monkeypatch):
    monkeypatch.setattr(search, "spans", lambda recording, options: [(0, 1.5), (1.5, 2.5), (2.5, 4.0)])


def test_every_burst_gets_a_row_with_its_own_name_id_and_date(recording):
    results = frbtriage.classify_all(recording, dm=300)
    assert [one.time_s for one in results] == pytest.approx(TIMES_S, abs=0.002)
    assert [(one.mjd - 60000) * 86400 for one in results] == pytest.approx([one.time_s for one in results], abs=1e-6)
    assert len({one.name for one in results}) == len({one.id for one in results}) == 4
    assert {(one.type, one.recording_s, one.origin, one.duplicate_of) for one in results} == {
        ("I", 4.0, "extragalactic", None)
    }
    assert repr(results) == "<Results: 4 bursts>"


def test_the_brightest_or_the_one_at_a_time_is_one_row(recording):
    assert [one.time_s for one in frbtriage.classify_all(recording, dm=300, brightest=True)] == [
        pytest.approx(3, abs=0.002)
    ]
    assert [one.time_s for one in frbtriage.classify_all(recording, dm=300, time_s=1.5)] == [
        pytest.approx(1.5, abs=0.002)
    ]
    assert frbtriage.classify(frbtriage.read(recording, dm=300)).time_s == pytest.approx(3, abs=0.002)


def test_a_long_recording_is_resumed_span_by_span(recording, short_spans, tmp_path, monkeypatch, caplog):
    def prepare(waterfall, real=pipeline.prepare, **options):
        if waterfall.expected_s > 2.5:
            raise KeyboardInterrupt
        return real(waterfall, **options)

    call = {"dm": 300, "fit": False, "jobs": 1, "output": tmp_path / "out.csv"}
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(pipeline, "prepare", prepare)
        frbtriage.classify_all(recording, **call)
    with caplog.at_level("INFO", "frbtriage"):
        results = frbtriage.classify_all(recording, **call)
    assert "Resuming: 2 of 3" in caplog.text
    assert [one.time_s for one in results] == pytest.approx(TIMES_S, abs=0.002)


def test_a_long_recording_without_a_burst_keeps_one_row(tmp_path, short_spans):
    (result,) = frbtriage.classify_all(save_recording(tmp_path / "scan.fil", spectra()), dm=300, fit=False)
    assert (result.type, result.name, result.flags[0]) == ("none", "scan", "no_burst_found")


@settings(max_examples=4)
@given(st.permutations([(0.5, 300, 22), (0.501, 296, 15), (0.499, 305, 14), (3.0, 300, 35), (3.0, 300, 35)]))
def test_every_line_keeps_its_row_and_only_each_events_best_is_read(tmp_path_factory, lines):
    folder, read = tmp_path_factory.mktemp("night"), []
    save_recording(folder / "scan.fil", spectra((0.5, 300, 22), (3.0, 300, 35)))
    (folder / "scan.cand").write_text(heimdall(*lines))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pipeline, "prepare", lambda one, real=pipeline.prepare, **_: read.append(one) or real(one))
        results = frbtriage.classify_all(folder, fit=False, jobs=1)
    by_id = {one.id: one for one in results}
    assert (len(by_id), len(read)) == (5, 2)
    assert [one.time_s for one in results] == pytest.approx([line[0] for line in lines], abs=0.002)
    for one in results:
        best = by_id[one.duplicate_of or one.id]
        assert (one.priority > 0, best.dm_data, round(best.time_s, 1)) == (
            one is best or one.id == best.id,
            300,
            round(one.time_s, 1),
        )


def test_a_best_line_that_fails_leaves_its_event_to_the_next(recording, monkeypatch):
    def prepare(waterfall, real=pipeline.prepare, **options):
        return [][0] if waterfall.dm == 300 else real(waterfall, **options)

    monkeypatch.setattr(pipeline, "prepare", prepare)
    recording.with_suffix(".cand").write_text(heimdall((3.0, 300, 35), (3.0, 301, 34), (3.0, 298, 30)))
    failed, best, other = frbtriage.classify_all(recording.with_suffix(".cand"), fit=False, jobs=1)
    assert (failed.status, best.type, other.duplicate_of) == ("error", "I", best.id)


def test_an_event_whose_lines_all_fail_is_not_sifted_again_for_each(recording, monkeypatch):
    sifts = []
    monkeypatch.setattr(pipeline, "prepare", lambda *_, **__: [][0])
    monkeypatch.setattr(
        sifting, "sift", lambda *lines, real=sifting.sift, **more: sifts.append(1) or real(*lines, **more)
    )
    recording.with_suffix(".cand").write_text(heimdall(*((3.0, 300, 35 - number / 10) for number in range(9))))
    results = frbtriage.classify_all(recording.with_suffix(".cand"), fit=False, jobs=1)
    assert (results.summary(), len(sifts)) == ("9 failed", 2)


def test_a_burst_that_fails_costs_a_recording_none_of_its_others(recording, monkeypatch):
    def prepare(waterfall, real=pipeline.prepare, **options):
        return [][0] if 1 < waterfall.expected_s < 2 else real(waterfall, **options)

    monkeypatch.setattr(pipeline, "prepare", prepare)
    results = frbtriage.classify_all(recording, dm=300, fit=False)
    assert [one.status for one in results] == ["ok", "error", "error", "ok"]
    assert [one.time_s for one in results] == pytest.approx(TIMES_S, abs=0.002)


def test_python_and_the_command_give_the_same_rows(cli, recording, tmp_path):
    cli("classify", recording, "--dm", 300, "--sefd", 30, "--mask", "1400-1420", "-o", tmp_path / "out.json")
    results = frbtriage.classify_all([recording], dm=300 * u.pc / u.cm**3, sefd_jy=0.03 * u.kJy, mask=[(1400, 1420)])
    assert [one.row() for one in results] == json.loads((tmp_path / "out.json").read_text())
    assert results.table()["imposed"].tolist() == ["mask=1400-1420"] * 4


@pytest.mark.parametrize("suffix", ["csv", "ecsv", "fits", "vot"])
def test_a_saved_table_keeps_a_microsecond_and_is_no_input(recording, tmp_path, suffix):
    results = frbtriage.classify_all(tmp_path, dm=300, output=tmp_path / f"out.{suffix}")
    table = Table.read(tmp_path / f"out.{suffix}", format={"vot": "votable", "ecsv": "ascii.ecsv"}.get(suffix, suffix))
    assert np.abs(np.array(table["mjd_bary"]) - results.table()["mjd_bary"]).max() * 86400 < 1e-6
    assert len(frbtriage.classify_all(tmp_path, dm=300, fit=False, output=tmp_path / f"out.{suffix}")) == 4


def test_a_result_among_many_draws_its_own_burst_from_any_folder(recording, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    results = frbtriage.classify_all(recording.name, dm=300)
    monkeypatch.chdir(tmp_path.parent)
    (result,) = results[1:2]
    assert result.measurement.values["arrival_s"] == pytest.approx(1.5, abs=0.002)
    assert result._repr_png_().startswith(b"\x89PNG")


def test_errors_name_pythons_arguments_and_the_commands_options(cli, recording):
    assert "`dm`" in frbtriage.classify_all(recording)[0].message
    assert "--dm" in csv_rows(cli("classify", recording).out)[0]["message"]
    with pytest.raises(frbtriage.InputError, match="`time_s` in s, found MHz"):
        frbtriage.read(recording, dm=300, time_s=1 * u.MHz)
    with pytest.raises(TypeError, match="'sefd'"):
        frbtriage.classify_all(recording, sefd=30)


@pytest.mark.parametrize("swept_dm", [0, 10, 30, 300])
def test_a_waterfalls_dm_means_what_reads_does(tmp_path, swept_dm):
    data, dm = spectra((0.2, swept_dm, 30), seconds=1).T, swept_dm or 300
    np.save(tmp_path / "array.npy", data)
    own = frbtriage.Waterfall(data, FREQ_MHZ * u.MHz, 1 * u.ms, dm=dm)
    read = frbtriage.read(tmp_path / "array.npy", dm=dm, band_mhz=FREQ_MHZ[[0, -1]], dt_s=1e-3)
    for result in map(frbtriage.classify, (own, read)):
        assert (result.type, result.dm, "dm_applied" in result.flags) == ("I", pytest.approx(dm, abs=1), swept_dm > 0)


def test_a_waterfall_prints_briefly_and_draws_itself(tmp_path):
    waterfall = frbtriage.read(save(tmp_path / "burst.npz"))
    assert repr(waterfall) == "<Waterfall burst: 64 channels from 400 to 800 MHz, 120 samples of 1 ms>"
    assert waterfall._repr_png_().startswith(b"\x89PNG")


def test_the_bursts_of_a_simulated_set_are_neither_duplicates_nor_one_source(cli, tmp_path):
    cli("simulate", "--count", 60, "--telescope", "chime", "-o", tmp_path / "set.h5")
    results = frbtriage.classify_all(tmp_path / "set.h5", fit=False, jobs=1)
    assert sum(one.dm_data is not None for one in results) > 10
    assert {(one.duplicate_of, one.group) for one in results} == {(None, None)}


@pytest.mark.parametrize(("doubted_s", "types"), [((1.2, 2), ["I", "none", "none", "I"]), ((0, 4), ["none"])])
def test_a_detection_that_the_classifier_rejects_keeps_its_row_beside_bursts(
    cli, recording, monkeypatch, doubted_s, types
):
    def decide(classifier, prediction, waterfall, *args, real=pipeline.decide, **options):
        doubted = doubted_s[0] < waterfall.expected_s < doubted_s[1]
        return real(classifier, prediction, waterfall.flagged(*[Flag.RFI] * doubted), *args, **options)

    monkeypatch.setattr(pipeline, "decide", decide)
    log = recording.with_suffix(".jsonl")
    for options in ([], ["--sefd", 30]):
        cli("watch", recording.parent, "-o", log, "--dm", 300, "--once", "--settle", 0, "--patience", 0, *options)
    for rows in (list(frbtriage.classify_all(recording, dm=300).rows()), log_rows(log)):
        assert [row["type"] for row in rows] == types
        assert [row["time_s"] for row in rows] == pytest.approx(TIMES_S[-len(types) :], abs=0.003)
