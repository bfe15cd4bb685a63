import json
import pickle
from dataclasses import replace

import numpy as np
import pytest
from burst_files import save
from hypothesis import given
from hypothesis import strategies as st
from scenes import part, scene

import frbtriage
from frbtriage import measure
from frbtriage.core.columns import COLUMNS
from frbtriage.core.rows import rounded

BURST = replace(scene(part(60, 2)), name="plain", dm=500.0, start_s=10.0)
NEEDS_A_BURST = ("time_s", *measure.COLUMNS, "p_repeater", "anomaly", "components")


def test_a_burst_gets_the_whole_row():
    result = frbtriage.classify(BURST)
    assert (result.name, result.status, result.type, result.message, result.flags) == ("plain", "ok", "I", "", ())
    assert sum(result.probabilities.values()) == pytest.approx(1)
    assert result.probabilities["I"] == result.p_I == result["p_I"]
    assert result.snr == pytest.approx(40, rel=0.15)
    assert result.width_ms == pytest.approx(2, rel=0.15)
    assert result.dm == pytest.approx(500, abs=0.2)
    assert result.time_s == pytest.approx(10.06, abs=0.002)
    assert result.n_components == len(result.components) == 1
    assert 0 < result.p_repeater < 1
    assert 0 <= result.anomaly < 0.99
    assert 0 < result.priority < 1
    assert tuple(json.loads(json.dumps(result.row(), allow_nan=False))) == COLUMNS


def test_a_result_is_convenient():
    result = frbtriage.classify(BURST)
    assert repr(result).startswith("<Result plain: type I (")
    assert len(repr(result)) < 80
    assert "width_ms" in dir(result)
    assert pickle.loads(pickle.dumps(result)).row() == result.row()
    with pytest.raises(AttributeError, match="widht"):
        _ = result.widht
    with pytest.raises(KeyError):
        result["widht"]


def test_noise_gets_no_measurements():
    result = frbtriage.classify(scene())
    assert (result.type, result.priority, result.reason) == ("none", 0, "No burst found.")
    assert [name for name in NEEDS_A_BURST if result[name] is not None] == []


def test_a_raw_file_whose_search_found_nothing_is_none():
    result = frbtriage.classify(replace(BURST, flags=("no_burst_found",)))
    assert (result.type, result.p_none, result.width_ms, result.flags) == ("none", 1, None, ("no_burst_found",))


def test_without_the_fit_its_columns_are_left_out_and_the_burst_is_still_ranked():
    quick, whole = frbtriage.classify(BURST, fit=False), frbtriage.classify(BURST)
    assert not {"width_ms", "p_repeater", "anomaly", "components"} & set(quick.row())
    assert quick.width_ms is None
    assert (quick.type, quick.snr, quick.time_s) == (whole.type, whole.snr, pytest.approx(whole.time_s, abs=2e-3))
    assert quick.priority > frbtriage.classify(scene(part(60, 2), snr=15), fit=False).priority > 0


@pytest.mark.parametrize("error", [measure.FitError("no minimum"), ZeroDivisionError("no minimum")])
def test_a_failed_fit_leaves_the_type_and_sets_a_flag(monkeypatch, error):
    def fail(*_, **__):
        raise error

    monkeypatch.setattr(measure, "measure", fail)
    result = frbtriage.classify(BURST)
    assert (result.status, result.type, result.flags) == ("ok", "I", ("fit_failed",))
    assert (result.width_ms, result.p_repeater) == (None, None)
    assert "no minimum" in result.message
    assert result.priority > 0


def test_outside_chimes_band_the_repeater_chance_is_empty():
    result = frbtriage.classify(scene(part(60, 2), band=(1200.0, 1500.0)))
    assert result.p_repeater is None
    assert result.message == ""
    assert result.width_ms == pytest.approx(2, rel=0.15)


def test_the_time_is_at_the_top_of_the_band_whatever_dm_is_left():
    waterfall = scene(part(90, 1), dm_error=1.0, snr=60)  # 19 ms earlier at 800 MHz than at 400
    assert frbtriage.classify(waterfall, fit=False).time_s == pytest.approx(0.090 - 0.0194, abs=0.002)


def test_a_pulse_that_was_never_dispersed_is_no_burst():
    swept_back = scene(part(50, 1), dm_error=-2.0, snr=80)
    near, far = (frbtriage.classify(replace(swept_back, dm=dm)) for dm in (2.0, 500.0))
    assert (near.type, near.priority, far.type) == ("none", 0, "I")


def test_types_restrict_the_answer():
    result = frbtriage.classify(BURST, types=["ii", "V"], fit=False)
    assert result.p_II + result.p_V == pytest.approx(1)
    with pytest.raises(frbtriage.InputError, match="two or more"):
        frbtriage.classify(BURST, types="II")


def test_a_path_is_read_and_a_bare_array_is_explained(tmp_path):
    path = save(tmp_path / "one.npz")
    result = frbtriage.classify(path, fit=False)
    assert (result.file, result.name, result.type) == (str(path), "one", "I")
    with pytest.raises(frbtriage.InputError, match=r"frbtriage\.Waterfall\(data"):
        frbtriage.classify(np.zeros((64, 64)))


@given(st.floats(0, 1e5))
def test_stored_times_keep_their_microseconds(time_s):
    stored = rounded({"time_s": time_s, "components": [{"arrival_s": time_s}]})
    assert stored["time_s"] == stored["components"][0]["arrival_s"] == pytest.approx(time_s, abs=1e-9, rel=0)


def test_what_was_read_is_not_dedispersed_again(shared_data):
    path = shared_data / "telescopes" / "meerkat_wrong_dm.hdf5"
    assert frbtriage.classify(frbtriage.read(path)).probabilities == frbtriage.classify(path).probabilities
