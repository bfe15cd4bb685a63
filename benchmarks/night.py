"""Ranking on simulated nights in real noise: python benchmarks/night.py DATA_FOLDER [--candidates 5000] [--seed 0]

A night is four pointings of 40 s, each with FRBs, a pulsar and RFI, in noise from ASKAP, Arecibo or Parkes. A boxcar
search over DM makes the lists. Half the pulsars are in a table of known sources. The real recordings last 2 to 6 s,
so stretches of them recur, turned and shifted.
"""

import argparse
import os
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np

import frbtriage
from frbtriage import io, sky
from frbtriage.core.dispersion import delay_s
from frbtriage.core.options import Options
from frbtriage.core.rows import best_dm
from frbtriage.simulate.night import RFI_KINDS, Scan
from frbtriage.triage.priority import ALERT_ABOVE

# The file, its band, the channels and samples to average, and the time and DM of its own burst.
NOISE = (
    ("askap_frb20180417a.fil", (1130, 1465), 2, 1, (2.029, 475.3)),
    ("arecibo_frb20121102a_b58.fil", (1130, 1775), 1, 12, (2.0, 565.3)),
    ("askap_frb20180417a.fil", (1130, 1465), 2, 1, (2.029, 475.3)),
    ("parkes_rfi_4bit.fil", (1150, 1660), 1, 2, None),
)
DURATION_S, MAX_DM, BRIGHT = 40, 1500, 12


def real_noise(folder, name, band_mhz, channels, samples, own_burst):
    recording = io.open(folder / "telescopes" / name, Options(dm=0))
    kept = np.flatnonzero((recording.freq_mhz >= band_mhz[0]) & (recording.freq_mhz <= band_mhz[1]))
    kept = kept[np.argsort(recording.freq_mhz[kept])]
    data = recording.spectra(0, recording.n_samples // samples * samples).T[kept]
    data = data.reshape(len(kept) // channels, channels, -1, samples).mean(axis=(1, 3))
    freq_mhz, dt_s = recording.freq_mhz[kept].reshape(-1, channels).mean(axis=1), recording.dt_s * samples
    if own_burst:
        arrivals = np.round((own_burst[0] + delay_s(own_burst[1], freq_mhz, freq_mhz[-1])) / dt_s).astype(int)
        for channel, at in zip(data, arrivals, strict=True):
            channel[at - 30 : at + 30] = channel[at - 530 : at - 470]
    data -= data.mean(axis=1, keepdims=True)
    return data / np.maximum(data.std(axis=1, keepdims=True), 1e-9), freq_mhz, dt_s


def pointing(rng, in_plane):
    while True:
        ra_deg, dec_deg = rng.uniform(0, 360), np.degrees(np.arcsin(rng.uniform(-1, 0.4)))
        gl, gb = sky.galactic(ra_deg, dec_deg)
        if (abs(gb) < 6) == in_plane and (dm := sky.galactic_dm(gl, gb)[0]) < 500:
            return ra_deg, dec_deg, dm


def add_frb(scan, rng, time_s, galactic_dm):
    width_ms = np.clip(rng.lognormal(0.2, 0.7), 0.3, 6)
    shape = rng.choice(["broad", "narrow", "double", "drifting"], p=[0.5, 0.3, 0.1, 0.1])
    if shape == "drifting":
        parts = [scan.part(width_ms, 4 * width_ms * at, 0.8 - 0.25 * at, 0.13) for at in range(3)]
    else:
        centre, spread = rng.uniform(0.1, 0.9), rng.uniform(0.08, 0.25) if shape == "narrow" else rng.uniform(0.4, 2)
        delays_ms = [0, width_ms * rng.uniform(4, 8)] if shape == "double" else [0]
        parts = [scan.part(width_ms, after_ms, centre, spread) for after_ms in delays_ms]
    dm = galactic_dm + np.clip(rng.lognormal(np.log(430), 0.6), 100, 950)
    scattering_ms = rng.lognormal(0, 1) * (rng.random() < 0.4)
    scan.add_pulse("FRB", time_s, dm, 10 * 8 ** rng.random() ** 1.5, *parts, scattering_ms=min(scattering_ms, 6))


def observe(folder, number, noise, rng):
    """Write one pointing's files, and return its scan, its lines, the Galaxy's DM and its pulsar's table row."""
    data, freq_mhz, dt_s = noise
    count = round(DURATION_S / dt_s)
    tiles = [
        np.roll(data, rng.integers(count), axis=1)[:, :: rng.choice([-1, 1])] for _ in range(count // len(data.T) + 1)
    ]
    scan = Scan(np.concatenate(tiles, axis=1)[:, :count].astype(np.float32), freq_mhz, dt_s)
    ra_deg, dec_deg, galactic_dm = pointing(rng, in_plane=rng.random() < 0.5)
    for slot in rng.choice(16, 4, replace=False):
        add_frb(scan, rng, 1 + 2.2 * slot + rng.uniform(0, 1.5), galactic_dm)
    pulsar_dm, period_s = galactic_dm * rng.uniform(0.2, 1.1), rng.uniform(0.3, 2.5)
    scan.add_pulsar(period_s, pulsar_dm, rng.uniform(10, 40), period_s * rng.uniform(0.03, 0.4), rng)
    for kind in 2 * RFI_KINDS:
        scan.add_rfi(kind, rng.uniform(1, DURATION_S - 3), 20 * 10 ** rng.random(), rng)
    lines = scan.search(MAX_DM)
    scan.write_filterbank(folder / f"scan{number}.fil", start_mjd=61000 + number / 24, ra_deg=ra_deg, dec_deg=dec_deg)
    scan.write_list(folder / f"scan{number}.cand", lines)
    return scan, lines, galactic_dm, f"PSR {number},{ra_deg},{dec_deg},{pulsar_dm}\n"


def frb_of(scan, time_s, dm):
    pulse = None if time_s is None else scan.pulse_at(time_s, dm)
    return pulse if pulse and pulse.kind == "FRB" else None


def on_top(scores, frbs):
    """How many of these FRBs have a detection above every detection of anything else."""
    other = max(score for frb, score in scores if frb is None)
    return sum(any(one is frb and score > other for one, score in scores) for frb in frbs)


def run_night(folder, noises, rng, verbose):
    scans = {f"scan{number}.fil": observe(folder, number, noise, rng) for number, noise in enumerate(noises)}
    known = folder / "known.txt"
    known.write_text("name,ra,dec,dm\n" + "".join(rng.choice([one[3] for one in scans.values()], 2, replace=False)))
    started = time.process_time()
    rows = list(frbtriage.classify_all(sorted(folder.glob("*.cand")), known=known, jobs=1).rows())
    tally = Counter(nights=1, seconds=time.process_time() - started, candidates=len(rows))

    listed = [
        (frb_of(scan, line.sample * scan.dt_s, line.dm), line.snr, line.dm > galactic_dm)
        for scan, lines, galactic_dm, _ in scans.values()
        for line in lines
    ]
    bright = {frb for frb, snr, _ in listed if frb and snr > BRIGHT}
    ranked = [(frb_of(scans[Path(row["file"]).name][0], row["time_s"], best_dm(row)), row) for row in rows]
    alerts = Counter(frb for frb, row in ranked if row["priority"] > ALERT_ABOVE)
    tally.update(
        read=sum(row["n_channels"] is not None for row in rows),
        errors=sum(row["status"] != "ok" for row in rows),
        frbs=len(bright),
        by_priority=on_top([(frb, row["priority"]) for frb, row in ranked], bright),
        by_snr=on_top([(frb, snr) for frb, snr, _ in listed], bright),
        by_snr_and_dm=on_top([(frb, snr * beyond) for frb, snr, beyond in listed], bright),
        alerted=len(bright & set(alerts)),
        false=alerts[None],
        double=sum(count - 1 for frb, count in alerts.items() if frb),
        past_dm_cut=sum(beyond and snr > BRIGHT and not frb for frb, snr, beyond in listed),
    )
    for frb, row in ranked if verbose else ():
        wrong = alerts[frb] != 1 if frb in bright else not frb
        if wrong and (row["priority"] > ALERT_ABOVE or (frb and not alerts[frb] and row["n_channels"])):
            print(folder.name, Path(row["file"]).name, frb, *(row[name] for name in ("time_s", "dm_data", "dm", "snr")))
            print("   ", *(row[name] for name in ("type", "width_ms", "flags", "priority", "reason")))
    return tally


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds telescopes/")
    parser.add_argument("--candidates", type=int, default=5000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, help="keep the files here, and list the mistakes")
    arguments = parser.parse_args()
    noises, tally = [real_noise(arguments.data, *one) for one in NOISE], Counter()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["FRBTRIAGE_CACHE"] = scratch  # no public lists
        while tally["candidates"] < arguments.candidates:
            night = tally["nights"]
            (folder := (arguments.keep or Path(scratch)) / f"night{night}").mkdir(parents=True, exist_ok=True)
            rng = np.random.default_rng([arguments.seed, night])
            tally.update(run_night(folder, noises, rng, verbose=bool(arguments.keep)))
    print(
        "{nights} nights, {candidates} candidates, {read} read, {errors} failed: {seconds:.0f} CPU-s".format_map(tally)
    )
    print(
        f"Of {tally['frbs']} FRBs listed above S/N {BRIGHT}, {tally['alerted']} alert. Above all else in their night:"
    )
    for name, key in (("priority", "by_priority"), ("S/N", "by_snr"), ("S/N after a DM cut", "by_snr_and_dm")):
        print(f"  by {name}: {tally[key]} ({tally[key] / tally['frbs']:.0%})")
    print(f"Alerts: {tally['false']} false, {tally['double']} double")
    print(f"A cut at S/N {BRIGHT} and the Galaxy's DM passes {tally['past_dm_cut']} lines that are no FRB")


if __name__ == "__main__":
    main()
