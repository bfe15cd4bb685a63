"""Twins: catalogue bursts redrawn from their published fits, at their own S/N, masked fraction and window length.

Twins are easier than real data. A figure on twins is not a figure on real bursts.
"""

import zlib
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from frbtriage.catalogues.chime import NAME, SCATTERING_FREQ_MHZ, locate, read_catalogue, require_columns
from frbtriage.core.burst import Burst, Component
from frbtriage.core.telescope import chime
from frbtriage.core.waterfall import Waterfall
from frbtriage.morphology.boundaries import shipped_boundaries
from frbtriage.plumbing.mjd import DAY_S
from frbtriage.plumbing.tables import Column, read_table
from frbtriage.simulate import observe, sky
from frbtriage.simulate.simulation import Simulation, transformed

_N_CHANNELS = 256
_USUAL_SAMPLES = 162
_NEEDED = ("snr", "width_ms", "sp_idx", "sp_run")


@dataclass(frozen=True)
class PublishedFit:
    """A catalogue's burst. Its components have equal fluences, since the catalogues do not give them."""

    name: str
    burst: Burst
    snr: float
    dm: float | None
    masked_fraction: float
    n_samples: int
    in_sidelobe: bool

    def twin(self, seed: int = 0) -> Simulation:
        """One draw of the noise, the mask and the components' relative brightness."""
        rng = np.random.default_rng([seed, zlib.crc32(self.name.encode())])
        telescope = chime()
        freq_mhz = telescope.freq_mhz(_N_CHANNELS)
        parts = tuple(
            replace(part, fluence=rng.lognormal(0, 0.35) * (part.width_s + telescope.dt_s) ** 0.5)
            for part in self.burst.components
        )
        sidelobe = sky.draw_sidelobe(rng, telescope, _N_CHANNELS) if self.in_sidelobe else None
        span_s = max(part.arrival_s for part in parts)
        n_samples = max(self.n_samples, int(1.5 * span_s / telescope.dt_s) + 12)
        lead_s = (n_samples * telescope.dt_s - span_s) / 3 + rng.random() * telescope.dt_s
        burst = transformed(replace(self.burst, components=parts, sidelobe=sidelobe), delay_s=lead_s)

        sigma = observe.uneven_noise(rng, _N_CHANNELS)
        noise = rng.standard_normal((_N_CHANNELS, n_samples), np.float32) * sigma[:, None]
        noise[observe.draw_mask(rng, telescope, freq_mhz, self.masked_fraction)] = np.nan
        model = burst.render(freq_mhz, telescope.dt_s, n_samples)
        gain = observe.Background(noise, sigma).gain_for(model, self.snr)
        waterfall = Waterfall(noise + gain * model, freq_mhz, telescope.dt_s, name=self.name, dm=self.dm)
        chances = shipped_boundaries().chances(burst, telescope.band_mhz)
        return Simulation(
            waterfall, transformed(burst, gain=gain), self.snr, chances, effects=("masks", "uneven_noise")
        )


def published_fits(catalogue: str | Path) -> dict[str, PublishedFit]:
    """The bursts of a CHIME/FRB catalogue that have a whole fit, by name. A scattering limit counts as none."""
    path = locate(catalogue)
    table = read_catalogue(path, needed=_NEEDED)
    require_columns(table, *_NEEDED, purpose="twins")
    # The fit's degrees of freedom give away the length of the window, which the catalogues do not list.
    extra = read_table(path, [NAME, Column("dof", kind="number", required=False)])
    table["masked_fraction"] = table["masked_fraction"].fillna(0.3).clip(0, 0.8)
    table["n_samples"] = extra.get("dof", np.nan) / (chime().channels * (1 - table["masked_fraction"]))
    table["n_samples"] = table["n_samples"].fillna(_USUAL_SAMPLES).clip(19, 4000).round()
    table["scattering_ms"] = table["scattering_ms"].mask(table["scattering_ms_is_limit"]).fillna(0)
    table["lag_s"] = (table["mjd_400"] - table.groupby("tns_name")["mjd_400"].transform("min")) * DAY_S
    alone = table.groupby("tns_name")["sub_num"].transform("size") == 1
    table["lag_s"] = table["lag_s"].where(~alone, 0).where(lambda lag: lag < 4)
    whole = table[[*_NEEDED, "lag_s"]].notna().all(axis=1) & (table["width_ms"] > 0)

    rows: dict[str, list] = {}
    for row in table[whole.groupby(table["tns_name"]).transform("all")].itertuples():
        rows.setdefault(row.tns_name, []).append(row)
    ref_freq_mhz = chime().band_mhz[0]
    fits = {}
    for name, parts in rows.items():
        first = parts[0]
        burst = Burst(
            tuple(Component(part.lag_s, part.width_ms / 1e3, 1.0, part.sp_idx, part.sp_run) for part in parts),
            ref_freq_mhz,
            scattering_s=first.scattering_ms / 1e3 * (SCATTERING_FREQ_MHZ / ref_freq_mhz) ** 4,
        )
        dm = None if np.isnan(first.dm) else first.dm
        fits[name] = PublishedFit(
            name, burst, first.snr, dm, first.masked_fraction, int(first.n_samples), first.sidelobe_flag == 1
        )
    return fits
