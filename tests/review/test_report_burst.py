"""The report's pane for one burst, on a desktop, on a phone and on paper."""

import re
from itertools import pairwise

import numpy as np
import pytest
from report_page import boxes, chosen, drawn, in_view, listed, press
from scenes import part, scene

import frbtriage
from frbtriage.core.columns import COLUMNS, DESCRIBED, FIT, PHYSICS
from frbtriage.core.rows import Outcome, rounded
from frbtriage.review.picture import Picture

DOUBLE = scene(part(50, 1, 700), part(70, 1, 500), snr=90)
DOUBLE.data[100:140] = np.nan


def value(page, column):
    return page.inner_text(f"#measurements [data-column={column}] dd").replace("\N{MINUS SIGN}", "-")


def ticks(page, selector):
    return [float(text.replace("\N{MINUS SIGN}", "-")) for text in page.locator(selector).all_text_contents()]


def test_a_picture_has_true_axes():
    picture = Picture.of(frbtriage.classify(DOUBLE, fit=False))
    n_bands, n_pixels = picture.data.shape
    times_ms = []
    for half, peak_mhz in ((slice(0, n_bands // 2), 500), (slice(n_bands // 2, None), 700)):
        band, pixel = np.unravel_index(np.nanargmax(picture.data[half]), picture.data[half].shape)
        assert np.interp(half.start + band + 0.5, (0, n_bands), picture.band_mhz) == pytest.approx(peak_mhz, abs=30)
        times_ms.append(np.interp(pixel + 0.5, (0, n_pixels), picture.time_ms))
    assert times_ms[0] - times_ms[1] == pytest.approx(20, abs=2)
    assert np.isnan(picture.data[n_bands // 2]).all()


def test_a_picture_shows_a_drift_that_the_datas_dm_hides():
    parts = (part(50 + 6 * at, 1, peak_mhz, 40, ref_mhz=1200) for at, peak_mhz in enumerate((1440, 1350, 1260)))
    picture = Picture.of(frbtriage.classify(scene(*parts, snr=70, band=(1200.0, 1500.0), dm_error=-20)))
    assert picture.dm_offset == pytest.approx(-20, abs=4)
    bands = (len(picture.data) * (np.array([1440, 1350, 1260]) - 1200) // 300).tolist()
    pixels = [picture.data[band - 2 : band + 3].sum(axis=0).argmax() for band in bands]
    assert np.diff(pixels) * np.ptp(picture.time_ms) / picture.data.shape[1] == pytest.approx([6, 6], abs=1.5)
    assert picture.on[0] <= min(pixels) < max(pixels) < picture.on[1]
    assert np.nanstd(picture.data - picture.model) == pytest.approx(1, abs=0.15)


def test_the_browser_unpacks_the_picture_that_was_packed(browse, classified):
    planes = browse([classified["double"]]).evaluate("planesOf(bulkOf(view.chosen).picture)")
    picture = Picture.of(frbtriage.classify(DOUBLE))
    np.testing.assert_allclose(np.reshape(planes["data"], picture.data.shape), picture.data, atol=0.3)
    assert np.nanstd(planes["residual"]) == pytest.approx(1, abs=0.15)


@pytest.mark.parametrize("fix_dm", [True, False])
def test_the_dm_time_plane_peaks_at_the_true_dm(browse, fix_dm):
    tilted = scene(part(60, 1), snr=60, dm_error=0.5)
    result = frbtriage.classify(frbtriage.Waterfall(tilted.data, tilted.freq_mhz, tilted.dt_s, dm=300), fix_dm=fix_dm)
    page = drawn(browse([Outcome(rounded(result.row()), Picture.of(result).packed())]))
    brightest_y = page.eval_on_selector(
        ".dm-time .frame canvas",
        """canvas => {
            const { width, height } = canvas, box = canvas.getBoundingClientRect();
            const green = canvas.getContext("2d").getImageData(0, 0, width, height).data.filter((_, at) => at % 4 == 1);
            return box.top + box.height * (Math.floor(green.indexOf(Math.max(...green)) / width) + 0.5) / height;
        }""",
    )
    heights = [box["top"] + box["height"] / 2 for box in boxes(page, ".dm-time .y .tick")]
    dm = np.polyval(np.polyfit(heights, ticks(page, ".dm-time .y .tick"), 1), brightest_y)
    assert dm == pytest.approx(300.5, abs=0.15)


@pytest.mark.parametrize("width", [1280, 390])
def test_every_time_axis_has_a_scale_that_can_be_read(browse, classified, width):
    row, picture = classified["plain"].row, classified["plain"].picture
    rng = np.random.default_rng(width)
    spans = [(-share * span, (1 - share) * span) for span in np.logspace(-1.5, 3.5, 7) for share in [rng.random()]]
    page = browse([Outcome(row, picture | {"time_ms": span}) for span in spans], width=width)
    for start, stop in spans:
        labels = ticks(drawn(page), ".panel:first-child .x .tick")
        assert len(labels) >= 3
        assert start <= labels[0] < labels[-1] <= stop
        assert all(a["right"] < b["left"] for a, b in pairwise(boxes(page, ".panel:first-child .x .tick"))), labels
        press(page, "j")


def test_the_pane_has_the_probabilities_the_terms_and_the_components(browse, classified):
    page, row = browse([classified["double"]]), classified["double"].row
    assert page.inner_text("#reason") == row["reason"]
    assert f"{row['p_V']:.0%}" in page.locator("#probabilities .shares div").nth(4).inner_text()
    assert page.locator(".components section").count() == 2
    terms = page.inner_text("#terms .shares")
    factors, gains = (list(map(float, re.findall(rf"{sign}(\d\.\d+)", terms))) for sign in ("\xd7", r"\+"))
    assert np.prod(factors) * (1 + sum(gains)) / 2 == pytest.approx(row["priority"], abs=0.015)


def test_values_are_given_to_their_errors_or_as_limits(browse, like):
    columns = {"dm": 412.3456, "dm_err": 0.123, "energy_erg": 2.345e39, "energy_erg_err": 4.5e38, "rm": -217.94}
    columns |= {"rm_err": 11.0, "scattering_ms": 0.5, "scattering_is_limit": True, "mjd": 60000.123456789}
    page = browse([like("burst", **columns, scintillation_mhz=2.0, scintillation_is_limit=True)])
    assert [value(page, name) for name in ("dm", "rm", "energy_erg", "scattering_ms", "scintillation_mhz", "mjd")] == [
        *("412.35 ± 0.12 pc cm⁻³", "-218 ± 11 rad m⁻²", "(2.35 ± 0.45) \xd7 10³⁹ erg"),
        *("< 0.5 ms", "< 2 MHz", "60000.123456789"),
    ]


def test_every_measured_value_stays_in_view_while_stepping(browse, like):
    measured = [one for one in DESCRIBED if one.topic in (FIT, PHYSICS) and not one.nested]
    full = {name: 12.5 for one in measured for name in (one.name, f"{one.name}_err") if name in COLUMNS}
    full |= {name: False for name in full if name.endswith("_is_limit")}
    long = {"reason": "A long reason. " * 20, "flags": "faint at_edge poor_fit saturated other_pulse"}
    page = browse([like("full", "double", **full), like("long" * 50, "double", **full, **long)])
    in_other_lines = ("_is_limit", "_high", "scattering_freq_mhz")
    has_error = {one.name: one.has_error for one in measured if not one.name.endswith(in_other_lines)}
    lines = ", ".join(f"#measurements [data-column={name}]" for name in has_error)
    for _ in range(2):
        shown = drawn(page).eval_on_selector_all(lines, "all => all.map(one => [one.dataset.column, one.innerText])")
        assert {name: "±" in text for name, text in shown} == has_error
        assert in_view(page, lines)
        assert in_view(page, ".panel:first-child .frame")
        assert in_view(page, "#judging button")
        press(page, "ArrowDown")


def test_a_phone_shows_name_priority_reason_and_a_wide_picture_and_steps(browse, night):
    page = drawn(browse(night, width=390))
    assert in_view(page, "#name, #priority, #reason, .panel:first-child .frame, #judging button")
    assert min(box["width"] for box in boxes(page, ".panel .frame")) > 240
    assert page.evaluate("[document.documentElement, sheet].every(one => one.scrollWidth <= one.clientWidth)")
    page.get_by_role("button", name="Next", exact=True).click()
    assert chosen(page) == "far"
    page.get_by_role("button", name="Previous", exact=True).click()
    assert chosen(page) == "near"
    page.get_by_role("button", name="List", exact=True).click()
    assert in_view(page, "[data-key=far] :is(.name, .priority, .dm, p)")
    page.click("[data-key=far]")
    assert (chosen(page), in_view(page, "#name")) == ("far", True)


def test_on_paper_the_whole_list_follows_the_burst(browse, like):
    page = drawn(browse([like(f"n{number}", "double") for number in range(120)], width=700))
    page.emulate_media(media="print")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert len(listed(page)) == 120
    parts = [boxes(page, selector)[0] for selector in ("header", "#sheet", "#overview", "#lines", "#key")]
    assert all(above["top"] < above["bottom"] <= below["top"] for above, below in pairwise(parts))
    clipped = "all => all.some(one => one.scrollHeight > one.clientHeight + 1 || one.scrollWidth > one.clientWidth + 1)"
    assert not page.eval_on_selector_all("body, #sheet, #more, #scroller", clipped)
