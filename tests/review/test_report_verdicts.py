"""Giving verdicts in the report, keeping them and downloading them."""

import pytest
from burst_files import csv_rows, save
from nights import heimdall, save_recording, spectra
from report_page import chosen, download, listed, press

import frbtriage
from frbtriage.core.rows import Outcome


def verdicts(page):
    return {row["name"]: (row["verdict"], row["type"]) for row in csv_rows(download(page, "#download-verdicts"))}


def test_one_key_gives_a_verdict_and_moves_on_and_a_reload_keeps_it(browse, night):
    page = browse(night)
    press(page, "f", "4", "p", "2", "r")
    assert chosen(page) == "pulse3"
    assert "End of the list" in page.inner_text("#said")
    page.reload()
    assert verdicts(page) == {
        "near": ("FRB", "V"),
        "far": ("FRB", "IV"),
        "pulse1": ("pulsar", "I"),
        "pulse2": ("pulsar", "II"),
        "pulse3": ("RFI", "none"),
    }


def test_the_labels_file_says_how_to_read_each_burst_again(browse, like):
    page = browse([like("=burst", id="abc", file="a,b/scan.fil", time_s=1234.567890123, dm=411.0, dm_data=412.3456)])
    page.click("[data-verdict=FRB]")
    assert download(page, "#download-verdicts").splitlines() == [
        "file,name,id,time_s,dm,verdict,type",
        '"a,b/scan.fil","\'=burst","abc",1234.567890123,412.3456,"FRB","I"',
    ]


def test_a_burst_that_was_typed_none_gets_the_likeliest_burst_type(browse, night):
    page = browse(night, address="#burst=noise")
    press(page, "f")
    assert verdicts(page) == {"noise": ("FRB", "III")}


def test_a_group_takes_one_verdict_and_it_can_be_undone(browse, night):
    page = browse(night, address="#burst=far")
    press(page, "r", "Shift+P")
    assert verdicts(page) == {"far": ("RFI", "none")} | {f"pulse{n}": ("pulsar", "I") for n in (1, 2, 3)}
    press(page, "u")
    assert (chosen(page), verdicts(page)) == ("pulse1", {"far": ("RFI", "none")})
    press(page, "k", "x")
    page.reload()
    assert page.is_disabled("#download-verdicts")


def test_judging_what_is_not_yet_judged_skips_nothing(browse, night):
    page, seen = browse(night, address="#verdict=pending&unfold=on"), []
    for _ in range(7):
        seen.append(chosen(page))
        press(page, "r")
    assert (seen, listed(page)) == (["near", "far", "pulse1", "pulse2", "pulse3", "radar", "noise"], [])


def test_typing_shortcuts_and_a_held_key_give_no_stray_verdicts(browse, night):
    page = browse(night)
    press(page, "Control+f", "Alt+1", "/", "f", "r", "1", "Backspace", "Backspace", "Backspace", "Escape")
    assert page.is_disabled("#download-verdicts")
    for _ in range(3):
        page.keyboard.down("r")
    page.keyboard.up("r")
    assert list(verdicts(page)) == ["near"]


def test_two_nights_with_the_same_names_keep_their_verdicts_apart(browse, night):
    press(browse(night), "r")
    next_night = [Outcome(one.row | {"snr": 1 + (one.row["snr"] or 0)}, one.picture) for one in night]
    assert browse(next_night).is_disabled("#download-verdicts")
    assert list(verdicts(browse(night, name="moved.html"))) == ["near"]


def test_two_tabs_lose_none_of_each_others_verdicts(browse, night):
    page = browse(night)
    with page.context.new_page() as other:
        other.goto(page.url)
        press(other, "j", "r")
        press(page, "f")
        page.get_by_role("button", name="2 verdicts").wait_for()
    assert verdicts(page) == {"near": ("FRB", "V"), "far": ("RFI", "none")}


def test_a_browser_that_cannot_keep_verdicts_says_so_and_still_downloads_them(browse, night):
    page = browse(night)
    page.evaluate("() => { Storage.prototype.setItem = () => { throw new DOMException('', 'QuotaExceededError'); }; }")
    press(page, "r")
    assert (page.is_visible("#unsaved"), list(verdicts(page))) == (True, ["near"])


def test_evaluate_takes_the_download_as_it_is(browse, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pulses = [(0.8, 300, 40), (2.2, 500, 25)]
    save_recording(tmp_path / "scan.fil", spectra(*pulses))
    (tmp_path / "scan.cand").write_text(heimdall(*pulses, (3.1, 200, 7)))
    save(tmp_path / "=odd, name.npz")
    results = frbtriage.classify_all(["scan.cand", "=odd, name.npz"], jobs=1)
    page = browse(results.outcomes(), address="#unfold=on")
    press(page, "f", "6", "p", "r")
    (tmp_path / "Downloads").mkdir()
    (tmp_path / "Downloads" / "verdicts.csv").write_text(download(page, "#download-verdicts"), encoding="utf-8")
    run = cli("evaluate", "--labels", "Downloads/verdicts.csv", "-o", "scores", "--jobs", 1)
    assert (run.status, run.err) == (0, "")
    answers = csv_rows((tmp_path / "scores" / "answers.csv").read_text(encoding="utf-8"))
    assert [answer["label"] for answer in answers] == [results[0].type, "VI", "none", results[3].type]
    assert [answer["type"] for answer in answers] == [result.type for result in results]
    assert [float(answers[at]["snr"]) for at in (0, 1, 3)] == pytest.approx([results[at].snr for at in (0, 1, 3)], 0.05)
