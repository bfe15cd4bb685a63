"""A burst as a paper prints it: the waterfall with its profile and spectrum, the DM-time plane and the polarisation."""

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib import colormaps, rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.ticker import MaxNLocator

from frbtriage.core.waterfall import Waterfall
from frbtriage.measure.polarisation import MIN_RM_SNR, Polarisation
from frbtriage.plumbing.errors import UsageError
from frbtriage.prepare import prepare
from frbtriage.review.figure_caption import caption
from frbtriage.review.figure_view import View

if TYPE_CHECKING:
    from frbtriage.result import Result

_WIDTH_IN = 7.1  # two columns of a journal
_STYLE: Any = {
    "font.size": 8,
    "axes.titlesize": 8,
    "axes.linewidth": 0.6,
    "axes.formatter.useoffset": False,
    "lines.linewidth": 0.8,
    "patch.linewidth": 0.8,
    "legend.frameon": False,
    "legend.fontsize": 7,
    "legend.handlelength": 1.2,
}
_MASKED, _MODEL, _LINEAR, _CIRCULAR, _SHADE = "0.75", "#009e73", "#d55e00", "#0072b2", "0.92"


def waterfall_figure(waterfall: Waterfall) -> Figure:
    """The data at their own DM, masked and normalised as for classifying, around the brightest thing in them."""
    view = View.of(prepare(waterfall, refine_dm=False), None, dm_offset=0.0)
    with rc_context(_STYLE):
        figure = Figure(figsize=(_WIDTH_IN * 0.6, 4.2), dpi=150, layout="constrained")
        layout = [["profile", "."], ["data", "spectrum"]]
        axes = figure.subplot_mosaic(layout, width_ratios=(4, 1), height_ratios=(1, 3))  # type: ignore[arg-type]
        _draw_burst(axes, view, None, None)
        axes["data"].set_xlabel(_time_label(view, waterfall.dm))
        _finish(figure, axes, waterfall.name)
    return figure


def burst_figure(result: "Result", *, model: bool = False) -> Figure:
    """With `model`, the fit is drawn over the profile and spectrum, and a second row holds it and the residual."""
    prepared, measurement, polarisation = result.prepared, result.measurement, result.polarisation
    if model and measurement is None:
        cause = "it is of type none" if result.type == "none" else result.message or "it was classified without the fit"
        raise UsageError(f"this burst has no model to draw: {cause}; leave out `model`")
    view = View.of(prepared, measurement, dm_offset=_shown_dm_offset(result))
    dm = None if result.dm_data is None else result.dm_data + view.dm_offset
    image = measurement.model(prepared) if model and measurement else None

    layout = [["profile", ".", "caption"], ["data", "spectrum", "dm"]]
    heights = [1.15, 2.5]
    if polarisation is not None:
        layout, heights = [["angle", ".", "faraday"], *layout], [1.0, *heights]
    if image is not None:
        layout, heights = [*layout, ["model", ".", "residual"]], [*heights, 2.5]
    with rc_context(_STYLE):
        figure = Figure(figsize=(_WIDTH_IN, 0.8 + sum(heights)), dpi=150, layout="constrained")
        axes = figure.subplot_mosaic(layout, width_ratios=(4, 1.1, 4), height_ratios=heights)  # type: ignore[arg-type]
        jy_per_unit = None if result.flux is None else result.flux.jy_per_unit
        drawn = _draw_burst(axes, view, image, jy_per_unit)
        _draw_dm_time(axes["dm"], view, dm)
        if image is not None:
            _draw_model(axes, view, image, drawn)
        if polarisation is not None:
            _draw_polarisation(axes, view, polarisation, jy_per_unit)
        axes["model" if model else "data"].set_xlabel(_time_label(view, dm))
        axes["residual" if model else "dm"].set_xlabel("Time (ms)")
        if model or polarisation is not None:
            axes["profile"].legend(loc="upper right", labelspacing=0.2)
        axes["caption"].set_axis_off()
        lines = "\n".join(caption(result.row()))
        axes["caption"].text(0, 0.5, lines, va="center", size=7, transform=axes["caption"].transAxes).set_in_layout(
            False
        )
        _finish(figure, axes, result.name)
    return figure


def _shown_dm_offset(result: "Result") -> float:
    """The fitted DM, unless it agrees with the data's. Polarised profiles were summed at the preparation's."""
    if result.type == "none":
        return 0.0
    if result.measurement is None or result.polarisation is not None:
        return result.prepared.dm_offset
    return float(result.dm_offset) if abs(result.dm_offset) > 2 * (result.dm_err or 0) else 0.0


def _time_label(view: View, dm: float | None) -> str:
    offset = f", at ΔDM {view.dm_offset:+.2g}" if view.dm_offset else ""
    decimals = max(1 - int(np.floor(np.log10(view.prepared.dt_s))), 0)
    return f"Time (ms) from {view.zero_s:.{decimals}f} s{offset if dm is None else f', at DM {dm:.2f}'}"


def _finish(figure: Figure, axes: dict[str, Axes], name: str) -> None:
    for key, panel in axes.items():
        panel.tick_params(labelsize=_STYLE["font.size"], length=2.5, width=0.6)
        if key in ("angle", "profile", "dm", "model", "residual"):
            panel.sharex(axes["data"])
        panel.xaxis.set_major_locator(
            MaxNLocator(3 if key == "spectrum" else 5 if key == "faraday" else 7, steps=[1, 2, 5, 10])
        )
    figure.suptitle(name[:100], parse_math=False, size=9)
    figure.align_ylabels([panel for key, panel in axes.items() if key in ("angle", "profile", "data", "model")])


def _show(panel: Axes, view: View, pixels: np.ndarray, colours: str, limits: tuple[float, float]) -> AxesImage:
    """Pixels that are wholly masked are grey, and every masked channel is marked at the left edge."""
    extent = (*view.time_edges_ms[[0, -1]], *view.freq_edges_mhz[[0, -1]])
    cmap = colormaps[colours].with_extremes(bad=_MASKED)
    drawn = panel.imshow(pixels, cmap, aspect="auto", origin="lower", interpolation="none", extent=extent)
    drawn.set_clim(*limits)
    edges = view.channel_edges_mhz[np.flatnonzero(np.diff(view.prepared.weight == 0, prepend=False, append=False))]
    for low, high in edges.reshape(-1, 2):
        panel.axhspan(low, high, 0, 0.025, color="#cc3311", linewidth=0)
    panel.set(xlim=extent[:2], ylim=view.prepared.band_mhz, ylabel="Frequency (MHz)")
    return drawn


def _colour_bar(panel: Axes, drawn: AxesImage, label: str) -> None:
    bar = panel.figure.colorbar(
        drawn, cax=panel.inset_axes((1.02, 0, 0.035, 1)), label=label, ticks=MaxNLocator(6, integer=True)
    )
    bar.ax.tick_params(length=2.5, width=0.6)


def _draw_burst(
    axes: dict[str, Axes], view: View, model: np.ndarray | None, jy_per_unit: np.ndarray | None
) -> AxesImage:
    data, profile, spectrum = view.prepared.data, axes["profile"], axes["spectrum"]
    pixels = view.pixels(data)
    brightest = max(float(np.nanpercentile(pixels, 99.8)), 4)
    drawn = _show(axes["data"], view, pixels, "viridis", (-2, brightest))
    for image, colour, label in ((data, "k", "I"), (model, _MODEL, "Fit")):
        if image is not None:
            style: Any = {"color": colour, "baseline": None, "zorder": 3}
            profile.stairs(view.profile(image, jy_per_unit), view.time_edges_ms, label=label, **style)
            spectrum.stairs(view.spectrum(image, jy_per_unit), view.freq_edges_mhz, orientation="horizontal", **style)
    # Each of the two is summed over the stretch that is shaded in the other.
    profile.axvspan(*view.time_ms(np.array([view.on.start, view.on.stop])), color=_SHADE, linewidth=0)
    spectrum.axhspan(*view.channel_edges_mhz[[view.lit.start, view.lit.stop]], color=_SHADE, linewidth=0)
    profile.axhline(0, color="0.6", linewidth=0.5)
    spectrum.axvline(0, color="0.6", linewidth=0.5)
    profile.set_ylabel("S/N" if jy_per_unit is None else "Flux (Jy)")
    profile.tick_params(labelbottom=False)
    spectrum.set(xlabel="S/N" if jy_per_unit is None else "Jy ms", ylim=view.prepared.band_mhz)
    spectrum.tick_params(labelleft=False)
    resolution = f"{np.diff(view.time_edges_ms)[0]:.3g} ms\n{np.diff(view.freq_edges_mhz)[0]:.3g} MHz"
    bar = spectrum.figure.colorbar(
        drawn, cax=profile.inset_axes((1.07, 0, 0.035, 0.62)), ticks=MaxNLocator(3, integer=True)
    )
    bar.ax.tick_params(length=2, width=0.6, labelsize=7)
    bar.ax.set_in_layout(False)
    profile.text(1.07, 1, f"S/N in\n{resolution}", va="top", size=6.5, transform=profile.transAxes).set_in_layout(False)
    return drawn


def _draw_dm_time(panel: Axes, view: View, dm: float | None) -> None:
    trials, plane = view.dm_time()
    centre, half = view.dm_offset if dm is None else dm, trials[-1] + (trials[1] - trials[0]) / 2
    extent = (*view.time_edges_ms[[0, -1]], centre - half, centre + half)
    cmap = colormaps["viridis"].with_extremes(bad=_MASKED)
    drawn = panel.imshow(plane, cmap, aspect="auto", origin="lower", interpolation="none", extent=extent)
    panel.set_ylabel("ΔDM (pc cm$^{-3}$)" if dm is None else "DM (pc cm$^{-3}$)")
    _colour_bar(panel, drawn, "S/N")


def _draw_model(axes: dict[str, Axes], view: View, model: np.ndarray, data: AxesImage) -> None:
    _show(axes["model"], view, view.pixels(model), "viridis", data.get_clim())
    residual = view.pixels(view.prepared.data - model)
    reach = max(float(np.nanpercentile(np.abs(residual), 99.8)), 4)
    _colour_bar(axes["residual"], _show(axes["residual"], view, residual, "RdBu_r", (-reach, reach)), "S/N")
    axes["model"].set_title("Model")
    axes["residual"].set_title("Residual")


def _draw_polarisation(
    axes: dict[str, Axes], view: View, polarisation: Polarisation, jy_per_unit: np.ndarray | None
) -> None:
    values, profile, angle, faraday = polarisation.values, axes["profile"], axes["angle"], axes["faraday"]
    total, linear, circular = polarisation.binned(view.start, view.scale, view.n_pixels)
    shown = view.profile(view.prepared.data, jy_per_unit)
    unit = np.nansum(shown * total) / np.nansum(total**2)
    curves = {"L": (linear, _LINEAR)} if "rm" in values else {}
    curves |= {"V": (circular, _CIRCULAR)} if "circular_fraction" in values else {}
    for label, (curve, colour) in curves.items():
        profile.stairs(unit * curve, view.time_edges_ms, color=colour, baseline=None, label=label, zorder=4)

    angle.set(ylabel="PA (deg)", ylim=(-90, 90))
    angle.tick_params(labelbottom=False)
    if points := values.get("position_angles"):
        time_s, pa_deg, error_deg = np.array([[one["time_s"], one["pa_deg"], one["pa_deg_err"]] for one in points]).T
        pa_deg = np.unwrap(pa_deg, period=180)
        pa_deg -= 180 * np.rint((pa_deg.mean() - values["pa_deg"]) / 180)
        angle.errorbar(1e3 * (time_s - view.zero_s), pa_deg, error_deg, fmt=".", color=_LINEAR, markersize=3)
        angle.set_ylim((pa_deg - error_deg).min() - 20, (pa_deg + error_deg).max() + 20)

    faraday.plot(*polarisation.faraday_spectrum(), color="k", linewidth=0.6)
    faraday.axhline(MIN_RM_SNR, color="0.5", linewidth=0.5, linestyle="--")
    faraday.set(xlabel="RM (rad m$^{-2}$)", ylabel="Polarised S/N", ylim=(0, None), xmargin=0)
    faraday.xaxis.set(ticks_position="top", label_position="top")
