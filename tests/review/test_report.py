"""The report's list: what it shows, folds, filters and sorts, and what the address and the download hold."""

import tracemalloc

from burst_files import csv_rows, fill
from report_page import boxes, chosen, download, drawn, listed, press

import frbtriage
from frbtriage.core.flags import Flag
from frbtriage.morphology.types import DESCRIPTIONS
from frbtriage.review.report import REPORT, write_report

MARKUP = '</script><img src=x onerror="document.title=1"><!--<script> & {{ 1 }}'


def test_the_header_counts_each_kind_of_row(browse, night):
    assert browse(night).inner_text("#count") == "5 bursts, 1 RFI, 1 none, 1 duplicate, 1 failed"


def test_a_line_has_dm_time_origin_source_and_the_whole_reason(browse, night, like):
    reason = "A reason that runs on " * 12 + "to its end."
    page = browse([*night, like("wordy", reason=reason, priority=0.9)])
    line = page.inner_text("[data-key=pulse1]")
    assert all(text in line for text in ("26.7", "12:00:30.0", "galactic", "B0329+54", "0.07", "period 0.71452 s"))
    assert page.inner_text("[data-key=wordy] .reason") == reason
    (text,), (whole,) = boxes(page, "[data-key=wordy] .reason"), boxes(page, "[data-key=wordy]")
    assert text["right"] <= whole["right"]
    assert text["bottom"] <= whole["bottom"]


def test_groups_rfi_and_duplicates_fold_away_and_open(browse, night):
    page = browse(night)
    assert listed(page) == ["near", "far", "pulse1", "broken"]
    page.get_by_role("button", name="3 bursts of B0329+54").click()
    page.get_by_role("button", name="1 RFI").click()
    assert listed(page) == ["near", "far", "pulse1", "pulse2", "pulse3", "radar", "broken"]
    press(page, "j", "j", "j", "ArrowLeft")
    assert (chosen(page), listed(page)) == ("pulse1", ["near", "far", "pulse1", "radar", "broken"])
    press(page, "Home")
    page.get_by_role("button", name="DM 400.0, S/N 8").click()
    assert (chosen(page), "echo" in listed(page)) == ("echo", True)
    assert ("NaN" in page.inner_text("#sheet"), page.is_disabled("[data-verdict=FRB]")) == (False, True)
    page.locator("#message").get_by_role("button", name="near").click()
    assert chosen(page) == "near"
    page.check("[name=unfold]")
    assert listed(page) == ["near", "far", "pulse1", "pulse2", "pulse3", "radar", "noise", "broken"]


def test_a_campaign_on_one_source_is_not_folded_into_one_line(browse, night):
    assert listed(browse(one for one in night if one.row["group"])) == ["pulse1", "pulse2", "pulse3"]


def test_the_overview_places_rows_by_time_and_dm_and_chooses_by_click(browse, night):
    page = browse(night)
    press(page, "j")
    (far,) = boxes(page, "#overview .chosen")
    x = page.locator("#overview .x .tick", has_text="12:00:30").bounding_box()
    y = page.locator("#overview .y .tick").get_by_text("30", exact=True).bounding_box()
    page.mouse.click(x["x"] + x["width"] / 2, y["y"] + y["height"] / 2)
    assert chosen(page) == "pulse1"
    (pulse,) = boxes(page, "#overview .chosen")
    assert (far["x"] > pulse["x"], far["y"] < pulse["y"]) == (True, True)
    page.mouse.click(far["x"] + far["width"] / 2, far["y"] + far["height"] / 2)
    assert chosen(page) == "far"


def test_sorting_and_filtering_keep_the_chosen_burst_and_can_be_cleared(browse, night):
    page = browse(night)
    press(page, "ArrowDown")
    page.click("#headings .snr")
    assert (chosen(page), listed(page)) == ("far", ["near", "pulse2", "far", "broken"])
    page.click("#headings .snr")
    assert (chosen(page), listed(page)) == ("far", ["far", "pulse3", "near", "broken"])
    page.fill("[name=q]", "b0329 PULSE")
    assert (chosen(page), listed(page)) == ("far", ["pulse3", "pulse1", "pulse2"])
    assert "does not pass the filters" in page.inner_text("#tags")
    page.fill("[name=snr]", "1000")
    assert (page.inner_text("#nothing"), page.inner_text("#matching")) == (
        "No row passes these filters.",
        "0 of 9 rows",
    )
    page.get_by_role("button", name="Clear filters").click()
    assert (page.inner_text("[aria-current] bdi"), len(listed(page)), page.is_hidden("#nothing")) == ("far", 4, True)


def test_the_least_certain_come_first_from_among_bursts_and_none(browse, night):
    assert listed(browse(night, address="#sort=certainty"))[:3] == ["noise", "far", "radar"]


def test_back_and_a_link_restore_the_burst_the_filter_and_the_order(browse, night, tmp_path):
    page = browse(night)
    page.fill("[name=q]", "pulse")
    page.select_option("[name=sort]", "snr")
    page.click("[data-key=pulse3]")
    address = page.url[page.url.index("#") :]
    (tmp_path / "other.html").write_text("<link rel=icon href=data:,>Elsewhere")
    page.goto((tmp_path / "other.html").as_uri())
    for arrive in (page.go_back, lambda: browse(night, name="copy.html", address=address)):
        arrive()
        drawn(page)
        assert (page.input_value("[name=q]"), page.input_value("[name=sort]")) == ("pulse", "snr")
        assert (chosen(page), listed(page)) == ("pulse3", ["pulse2", "pulse1", "pulse3"])


def test_an_address_that_makes_no_sense_shows_everything(browse, night):
    page = browse(night, address="#burst=gone&sort=constructor&show=%&snr=x&type=IX")
    assert (chosen(page), page.inner_text("#matching")) == ("near", "9 rows")


def test_long_and_equal_names_can_be_told_apart(browse, like):
    long = "cand_tstart_60000.500000000000_tcand_{}_dm_412.00000_snr_30.2_beam_07_tsamp_64us_nchans_4096"
    outcomes = [like(long.format(number)) for number in (1, 2)]
    outcomes += [like("cand", id=beam, file=f"/data/night/{beam}/cand.h5") for beam in ("beam1", "beam2")]
    outcomes += [like("scan", id="twice", file="scan.fil", time_s=time_s) for time_s in (1.5, 2.5)]
    page = browse(outcomes)
    assert page.locator("#lines .name").all_text_contents() == [
        *(long.format(number) for number in (1, 2)),
        *("candbeam1/cand.h5", "candbeam2/cand.h5", "scanat 1.500 s", "scanat 2.500 s"),
    ]
    assert page.eval_on_selector_all("#lines .name, #scroller", "all => all.every(e => e.scrollWidth <= e.clientWidth)")
    page.locator(".line").last.click()
    assert page.text_content("#name") == "scanat 2.500 s"


def test_users_text_stays_text(browse, like):
    texts = ("file", "message", "reason", "known_source", "group", "source_name", "telescope", "beam", "oddness")
    page = browse([like(MARKUP, id=str(n), **dict.fromkeys(texts, MARKUP)) for n in range(2)], note=MARKUP)
    assert (chosen(page), listed(page), page.text_content("#note")) == (MARKUP, [MARKUP] * 2, MARKUP)
    press(page, "f", "?")
    assert (page.title(), page.locator("img").count()) == ("frbtriage report", 0)


def test_the_key_explains_types_flags_and_colours(browse, night):
    page = drawn(browse(night))
    assert page.locator("#panels .colour-bar", has_text="σ").count() == 4  # noqa: RUF001
    assert page.locator("#overview .mark").all_text_contents()[:2] == ["extragalactic", "Galactic"]
    press(page, "j")
    assert Flag.AT_EDGE.meaning in page.inner_text("#more")
    assert DESCRIPTIONS["I"] in page.inner_text("#tags")
    page.get_by_role("button", name="Key").click()
    assert all(words in page.inner_text("#key") for words in (*DESCRIPTIONS.values(), Flag.ZERO_DM.meaning))


def test_a_long_list_turns_its_pages_and_downloads_whole(browse, like):
    page = browse((like(f"n{number}", priority=1 - number / 1e3) for number in range(350)), address="#burst=n299")
    assert (listed(page)[0], page.inner_text("#page")) == ("n200", "Page 3 of 4")
    press(page, "j")
    assert (listed(page)[0], page.inner_text("[aria-current] bdi")) == ("n300", "n300")
    page.fill("[name=q]", "n1")
    names = [row["name"] for row in csv_rows(download(page, "#download-list"))]
    assert names == [f"n{number}" for number in range(350) if str(number).startswith("1")]


def test_the_download_holds_what_the_results_table_does(browse, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = ["=1+1.npz", '#a,"b"\né.npz', " @sum.npz"]
    files = [path.rename(name) for path, name in zip(fill(tmp_path, 3), names, strict=True)]
    results = frbtriage.classify_all(files, start_mjd=60000.123456789012, output="results.csv", jobs=1)

    def values(text):
        def value(cell):
            try:
                return [float(number) for number in cell.strip("[]").split()]
            except ValueError:
                return cell

        return {row["id"]: [(name, value(cell)) for name, cell in row.items()] for row in csv_rows(text)}

    text = download(browse(results.outcomes()), "#download-list")
    assert values(text) == values((tmp_path / "results.csv").read_text(encoding="utf-8"))
    assert "'=1+1" in [row["name"] for row in csv_rows(text)]


def test_a_report_of_nothing_or_of_failures_says_so(browse, classified):
    assert browse([], width=390).inner_text("#nothing") == "There are no rows."
    page = browse([classified["broken"]], name="failed.html")
    assert (page.inner_text("#count"), page.inner_text("#message")) == ("0 bursts, 1 failed", "no such file")
    assert page.is_disabled("[data-verdict=FRB]")


def test_the_page_is_written_in_flat_memory(like, tmp_path):
    path = tmp_path / "report.html"
    write_report([], path)
    tracemalloc.start()
    write_report((like(f"n{number}") for number in range(600)), path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < path.stat().st_size / 3
    assert REPORT.recognises(path)
