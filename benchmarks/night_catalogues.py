"""Distances and groups on real catalogues, and what they cost: python benchmarks/night_catalogues.py DATA_FOLDER"""

import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd

from frbtriage import sky
from frbtriage.catalogues.known import load_known
from frbtriage.core.observation import Observation
from frbtriage.triage.night import Night
from frbtriage.triage.priority import ALERT_ABOVE
from frbtriage.triage.sift import sift

GIVEN = ["tns_name", "ra", "dec", "dec_err", "dm_fitb", "mjd_400"]
PLAIN = {"file": "", "status": "ok", "flags": "", "type": "II", "snr": 15.0, "time_s": 0.0, "p_II": 1.0}
PLAIN |= {f"p_{name}": 0.0 for name in ("I", "III", "IV", "V", "VI", "none")}


def timed(work):
    started = time.process_time()
    return work(), time.process_time() - started


def row_of(name, ra_deg, dec_deg, radius_deg, dm, mjd):
    observation = Observation(start_mjd=mjd, ra_deg=ra_deg, dec_deg=dec_deg, radius_deg=radius_deg, site_m=(6e6, 0, 0))
    row = PLAIN | {"id": name, "dm": dm} | sky.place(observation, 0.0, dm, 400.0)
    return row | sky.distance(dm, row["gl_deg"], row["gb_deg"])


def scrambled(table, seed):
    table = table.assign(ra=np.random.default_rng(seed).uniform(0, 360, len(table)))
    rows = Night().add(row_of(*one) for one in table[GIVEN].itertuples(index=False))
    return sum("new repeater" in row["reason"] for row in rows)


def catalog_2(data):
    table = pd.read_csv(data / "catalogs/chimefrbcat2.csv").query("sub_num == 0").dropna(subset=["ra", "dm_fitb"])
    given = table[GIVEN].itertuples(index=False)
    single, seconds = timed(lambda: [row_of(*one) for one in given])
    print(f"Catalog 2: {len(single)} bursts; place and distance take {1e6 * seconds / len(single):.0f} us each")
    rows, seconds = timed(lambda: Night().add(single))
    found = pd.DataFrame(rows, index=table.index)
    for ours, theirs in (("dm_galactic", "dm_exc_ne2001"), ("dm_galactic_ymw16", "dm_exc_ymw16")):
        print(f"  {ours} within 10%: {(abs(found[ours] / (table.dm_fitb - table[theirs]) - 1) < 0.1).mean():.1%}")
    print(f"  extragalactic: {(found.origin == 'extragalactic').mean():.1%}")
    alerts = np.array(
        [Night().add([row])[0]["priority"] > ALERT_ABOVE for row in single if row["origin"] == "ambiguous"]
    )
    print(f"  of the {len(alerts)} that are ambiguous, {alerts.sum()} alert on their own")
    called = found.reason.str.contains("new repeater")
    sources, one_offs = called.groupby(table.repeater_name).any(), called[table.repeater_name.isna()]
    print(f"  as one night, in {1e3 * seconds / len(rows):.2f} ms a row: {sources.sum()} of {len(sources)} repeaters,")
    print(f"  and {one_offs.sum()} of {len(one_offs)} one-offs, are called new repeaters;")
    grouped = found.reason.str.contains("repeater|repeating")
    sources, one_offs = grouped.groupby(table.repeater_name).any(), grouped[table.repeater_name.isna()]
    print(f"  with those that may be repeating, {sources.sum()} and {one_offs.sum()}")
    with_repeater = found.group.isin(found.group[table.repeater_name.notna()].dropna())
    print(f"  {(called & with_repeater)[table.repeater_name.isna()].sum()} of those one-offs share a repeater's group")
    by_chance = [scrambled(table[table.repeater_name.isna()], seed) for seed in range(100, 110)]
    print(f"  one-offs so called by chance, with their RAs drawn anew: {np.mean(by_chance):.1f}")


def pulsars(data):
    path = data / "sources/atnf_pulsars.txt"
    table = pd.read_csv(path, sep=";", skiprows=[1], na_values="*")
    known = load_known([path])
    galactic = known.tables[0][
        ~np.isin(known.tables[0]["name"], table.NAME[table.ASSOC.str.contains("EXGAL", na=False)])
    ]
    rows = [
        row_of(one["name"], one["ra_deg"], one["dec_deg"], 0.12, one["dm"], 6e4 + day)
        for day, one in enumerate(galactic)
    ]
    print(f"ATNF: {len(rows)} Galactic pulsars; extragalactic: {sum(row['origin'] == 'extragalactic' for row in rows)}")
    unlisted = sum(Night().add([row])[0]["priority"] > ALERT_ABOVE for row in rows)
    ambiguous = [row for row in rows if row["origin"] == "ambiguous"]
    alerts = sum(Night().add([row])[0]["priority"] > ALERT_ABOVE for row in ambiguous)
    print(f"  of the {len(ambiguous)} that are ambiguous, {alerts} alert")
    listed = sum(row["priority"] > ALERT_ABOVE for row in Night(known=known).add(rows))
    print(f"  one pulse alerts for {unlisted} if unlisted, and for {listed} if listed")


def sifting():
    rng, count = np.random.default_rng(0), 100_000
    lines = rng.uniform(0, 3600, count), rng.uniform(0, 2000, count), 2.0 ** rng.integers(8, size=count) / 1e3
    beams = rng.integers(13, size=count).tolist()
    _, seconds = timed(lambda: sift(*lines, 6 + 3 * rng.pareto(3, count), band_mhz=(1200, 1500), beam=beams))
    print(f"Sifting {count} random lines of an hour in 13 beams: {seconds:.1f} CPU-s")


if __name__ == "__main__":
    catalog_2(Path(sys.argv[1]))
    pulsars(Path(sys.argv[1]))
    sifting()
