from xml.etree import ElementTree

import pytest
import voeventparse
from burst_files import log_rows, save
from nights import save_recording, spectra

import frbtriage


def packets(folder):
    found = [voeventparse.loads(path.read_bytes()) for path in sorted(folder.glob("*.xml"))]
    for packet in found:
        voeventparse.assert_valid_as_v2_0(packet)
    return found


def test_each_alert_is_a_valid_test_event_with_the_rows_values(tmp_path):
    recording = save_recording(tmp_path / "scan.fil", spectra((1.0, 600, 30)))
    (result,) = frbtriage.classify_all(recording, dm=600, sefd_jy=30, voevent=tmp_path / "events")
    (packet,) = packets(tmp_path / "events")
    groups, position = voeventparse.get_grouped_params(packet), voeventparse.get_event_position(packet)
    assert packet.attrib["role"] == "test"
    assert (position.ra, position.dec, position.err) == (result.ra_deg, result.dec_deg, result.radius_deg)
    assert str(packet.WhereWhen.find(".//ISOTime")).startswith(("2023-02-25T00:00:01.00", "2023-02-25T00:00:00.99"))
    assert float(packet.Why.attrib["importance"]) == pytest.approx(result.priority, abs=1e-4)
    for group, name, value in [
        ("observatory parameters", "bandwidth", 256),
        ("observatory parameters", "sampling_time", 1),
        ("event parameters", "dm", result.dm),
        ("event parameters", "gb", result.gb_deg),
        ("advanced parameters", "MW_dm_limit", result.dm_galactic),
        ("advanced parameters", "fluence", result.fluence_jy_ms),
    ]:
        assert float(groups[group][name]["value"]) == pytest.approx(value)


def test_a_burst_without_time_or_place_is_valid_and_its_name_stays_text(cli, tmp_path):
    save(tmp_path / "in" / "<a>&\x07.npz")
    options = ("--voevent", tmp_path / "events", "--voevent-stream", "ivo://example.org/frb", "--min-priority", 0)
    cli("watch", tmp_path / "in", "-o", tmp_path / "log.jsonl", "--once", "--settle", 0, "--no-fit", *options)
    (packet,), (row,) = packets(tmp_path / "events"), log_rows(tmp_path / "log.jsonl")
    assert (packet.attrib["role"], packet.attrib["ivorn"]) == ("observation", f"ivo://example.org/frb#{row['id']}")
    assert packet.Why.Name == "<a>&"


def test_an_earlier_runs_events_go_and_the_users_files_stay(tmp_path):
    events = tmp_path / "events"
    for name in ("first", "second"):
        frbtriage.classify_all(save(tmp_path / f"{name}.npz"), fit=False, voevent=events, min_priority=0)
        (events / "notes.txt").write_text("mine")
    assert [ElementTree.parse(path).findtext("Why/Name") for path in events.glob("*.xml")] == ["second"]
    assert (events / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize(
    "options", [["--voevent-stream", "ivo://a.org/b"], ["--voevent", "e", "--voevent-stream", "x y"]]
)
def test_a_wrong_stream_is_refused(cli, tmp_path, options):
    run = cli("classify", save(tmp_path / "burst.npz"), *options)
    assert (run.status, "--voevent-stream" in run.err) == (2, True)
