import drawn
import numpy as np
import pytest
from burst_files import save
from scenes import part, scene

import frbtriage
from frbtriage.core.dispersion import delay_s
from frbtriage.plumbing.errors import UsageError
from frbtriage.review.figure import burst_figure, waterfall_figure
from frbtriage.review.figure_caption import with_error


def panels(figure):
    return {axes.get_label(): axes for axes in figure.axes}


def peak_of(panel):
    """The coordinates of an image's brightest pixel."""
    (image,) = panel.images
    pixels, (left, right, bottom, top) = image.get_array(), image.get_extent()
    row, column = (np.unravel_index(pixels.argmax(), pixels.shape) + np.array(0.5)) / pixels.shape
    return left + column * (right - left), bottom + row * (top - bottom)


def test_the_axes_are_in_real_units_and_masks_show():
    waterfall = scene(part(60, 2, 500, 20), snr=200)
    result = frbtriage.classify(waterfall, mask="600-650", sefd_jy=50)
    drawn_panels = panels(burst_figure(result))
    assert peak_of(drawn_panels["data"]) == (pytest.approx(0, abs=2), pytest.approx(500, abs=12))
    pixels = drawn_panels["data"].images[0].get_array()
    assert np.mean(pixels.mask.all(axis=1)) == pytest.approx(50 / 400, abs=0.02)
    profile, spectrum = (drawn_panels[name].patches[0].get_data().values for name in ("profile", "spectrum"))
    assert np.nanmax(profile) == pytest.approx(result.peak_flux_jy, rel=0.1)
    assert np.nansum(spectrum) / len(spectrum) == pytest.approx(result.fluence_jy_ms, rel=0.1)


def test_a_wrong_dm_is_removed_and_the_dm_time_plane_peaks_at_the_right_one():
    late = float(delay_s(1, 400, 800)) * 1e3
    waterfall = scene(part(60 + late, 1), snr=100, dm_error=1.0)
    waterfall = frbtriage.Waterfall(waterfall.data, waterfall.freq_mhz, waterfall.dt_s, dm=300)
    assert peak_of(panels(burst_figure(frbtriage.classify(waterfall)))["dm"])[1] == pytest.approx(301, abs=0.1)
    assert panels(waterfall_figure(waterfall))["data"].get_xlabel().endswith("at DM 300.00")


def test_polarisation_and_the_model_add_their_panels():
    freq_mhz = drawn.channels(128)
    image = drawn.at_snr(drawn.pulse(freq_mhz), 100)
    planes = drawn.stokes(image, freq_mhz, 800, 0.6, -0.4)
    result = frbtriage.classify(drawn.observed(np.random.default_rng(0), image, freq_mhz, planes=planes))
    drawn_panels = panels(burst_figure(result, model=True))
    curves = {
        one.get_label(): one.get_data().values for one in drawn_panels["profile"].patches if hasattr(one, "get_data")
    }
    top = curves["I"] > curves["I"].max() / 2
    assert [curves[name][top].sum() / curves["I"][top].sum() for name in "LV"] == pytest.approx([0.6, -0.4], abs=0.05)
    rm, snr = drawn_panels["faraday"].lines[0].get_data()
    assert rm[snr.argmax()] == pytest.approx(800, abs=30)
    assert np.mean(drawn_panels["angle"].lines[0].get_xdata()) == pytest.approx(0, abs=0.5)
    assert drawn_panels["residual"].images[0].get_array().std() == pytest.approx(1, abs=0.1)


def test_noise_is_drawn_but_has_no_model():
    result = frbtriage.classify(scene())
    assert "No burst" in panels(burst_figure(result))["caption"].texts[0].get_text()
    with pytest.raises(UsageError, match="type none"):
        burst_figure(result, model=True)


@pytest.mark.parametrize(("suffix", "opening"), [(".pdf", b"%PDF"), (".svg", b"<?xml")])
def test_the_command_writes_vector_files_whatever_the_bursts_name(cli, tmp_path, suffix, opening):
    file, output = save(tmp_path / r"a$\x$&<b>.npz"), tmp_path / f"figure{suffix}"
    assert cli("plot", file, "-o", output, "--residual", "--components", 1).status == 0
    assert output.read_bytes().startswith(opening)
    assert b"/Type3" not in output.read_bytes()


def test_the_command_replaces_nothing_but_a_figure(cli, tmp_path):
    file = save(tmp_path / "a.npz")
    (tmp_path / "paper.pdf").write_bytes(b"%PDF mine")
    assert [cli("plot", file, "-o", tmp_path / name).status for name in ("paper.pdf", "a.txt")] == [2, 2]
    assert (tmp_path / "paper.pdf").read_bytes() == b"%PDF mine"


@pytest.mark.parametrize(
    ("value", "error", "text"),
    [(565.3123, 0.046, "565.312 ± 0.046"), (3190, 566, "3190 ± 566"), (0.1234, None, "0.123")],
)
def test_values_are_rounded_by_their_errors(value, error, text):
    assert with_error(value, error) == text
