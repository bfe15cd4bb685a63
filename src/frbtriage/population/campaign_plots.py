"""The picture of one source's campaign."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogFormatterSciNotation

from frbtriage.plumbing.mjd import DAY_S
from frbtriage.population.campaign import Campaign
from frbtriage.review.figure_caption import with_error

_BLUE, _RED = "#0072b2", "#d55e00"
_BRIGHTNESS = {"energy_erg": "Energy (erg)", "fluence_jy_ms": "Fluence (Jy ms)", "snr": "S/N"}


def campaign_figure(campaign: Campaign) -> Figure:
    figure = Figure(figsize=(9, 6.4), layout="constrained")
    (count, waits), (dm, energy) = figure.subplots(2, 2)
    first = campaign.bursts["time_mjd"].min()
    one_session = campaign.bursts["session"].max() == 1
    origin, unit = (first, DAY_S / 60) if one_session else (np.floor(first), 1)
    times = (campaign.bursts["time_mjd"].to_numpy() - origin) * unit
    label = f"Minutes from MJD {origin:.5f}" if one_session else f"Days from MJD {origin:.0f}"
    dm.sharex(count)
    _draw_count(count, campaign, times)
    _draw_waits(waits, campaign)
    _draw_dm(dm, campaign, times)
    _draw_energies(energy, campaign)
    count.set_xlabel(label)
    dm.set_xlabel(label)
    for panel in (count, waits, dm, energy):
        if not panel.has_data():
            panel.text(0.5, 0.5, "Not in the results", ha="center", color="0.4", transform=panel.transAxes)
            panel.set_yticks([])
        elif panel.get_legend_handles_labels()[0]:
            panel.legend(fontsize=8)
    figure.suptitle(f"{campaign.source[:80]}: {len(times)} bursts", parse_math=False)
    return figure


def _draw_count(panel: Axes, campaign: Campaign, times: np.ndarray) -> None:
    panel.step([times[0], *times], np.arange(len(times) + 1), where="post", color=_BLUE)
    panel.set(ylabel="Bursts so far", ylim=(0, None))
    panel.locator_params(axis="y", integer=True)
    if rate := campaign.rate():
        best, low, high = (with_error(rate[name], None) for name in ("rate_per_hour", "rate_low", "rate_high"))
        panel.set_title(f"{best} an hour ({low} to {high}), from the {rate['rate_from']}", size=9)


def _draw_waits(panel: Axes, campaign: Campaign) -> None:
    waits = campaign.bursts["waiting_s"][campaign.bursts["waiting_s"] > 0].to_numpy()
    panel.set(xlabel="Waiting time within a session (s)", ylabel="Count")
    if not waits.size:
        return
    edges = np.geomspace(waits.min() / 1.5, waits.max() * 1.5, int(np.clip(2 * len(waits) ** 0.5, 5, 40)))
    panel.hist(waits, edges.tolist(), color=_BLUE, alpha=0.7)
    expected = -len(waits) * np.diff(np.exp(-edges / waits.mean()))
    panel.stairs(expected, edges, color=_RED, label="A Poisson process")
    panel.set_xscale("log")
    panel.locator_params(axis="y", integer=True)


def _draw_dm(panel: Axes, campaign: Campaign, times: np.ndarray) -> None:
    bursts = campaign.bursts
    panel.set_ylabel("DM (pc cm$^{-3}$)")
    panel.ticklabel_format(useOffset=False)
    for name, mark, colour, label in (("dm_structure", "x", _RED, "Sharpest structure"), ("dm", ".", _BLUE, "Fitted")):
        if bursts[name].notna().any():
            errors = bursts[f"{name}_err"].abs()
            panel.errorbar(times, bursts[name], errors, fmt=mark, color=colour, linewidth=0.7, label=label)
    if trend := campaign.dm_trend():
        panel.axhline(trend["dm"], color="0.4", linewidth=0.8, linestyle="--")
        change = ", changing by {dm_per_year:.3g} ± {dm_per_year_err:.2g} a year" if "dm_per_year" in trend else ""
        panel.set_title(f"Mean {with_error(trend['dm'], trend['dm_err'])}{change.format(**trend)}", size=9)


def _draw_energies(panel: Axes, campaign: Campaign) -> None:
    values = campaign.brightness()
    panel.set(xlabel=_BRIGHTNESS[str(values.name)], ylabel="Bursts at or above")
    if values.name == "energy_erg" and (redshift := campaign.redshift_note()):
        panel.set_title(redshift[0].upper() + redshift[1:], size=9)
    if values.empty:
        return
    panel.step(values, np.arange(len(values), 0, -1), ".-", where="pre", color=_BLUE, markersize=3)
    panel.set(xscale="log", yscale="log")
    panel.xaxis.set_minor_formatter(LogFormatterSciNotation(minor_thresholds=(0.7, 0.3)))  # more would overlap
    panel.yaxis.set_major_formatter("{x:g}")
    panel.yaxis.set_minor_formatter("{x:g}" if len(values) < 10 else "")
    if slope := campaign.energy_slope():
        ends = np.array([values.median(), values.max()])
        label = "Index {energy_index:.2f} ± {energy_index_err:.2f}".format(**slope)
        panel.plot(ends, len(values) / 2 * (ends / ends[0]) ** slope["energy_index"], color=_RED, label=label)
        panel.set_ylim(bottom=0.7)
