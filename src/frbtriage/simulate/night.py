"""A recording with FRBs, a pulsar and RFI in it, and the list of candidates that a plain search would make of it."""

import struct
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from frbtriage.core.burst import Burst, Component
from frbtriage.core.dispersion import delay_s
from frbtriage.core.thresholds import SEARCH_SNR

RFI_KINDS = ("impulse", "blip", "train", "chirp", "hump")
_WINDOW_S = 0.25  # in which a pulse is drawn, once its sweep is taken out
_BOXCARS = 7  # of 1 to 64 samples
_TRIALS_A_LINE = 12  # like Heimdall, the search joins neighbouring DM trials, and still lists a bright pulse many times


@dataclass(frozen=True)
class Signal:
    """What was put in: `kind` is "FRB", "pulsar" or "RFI", and the time is at the top of the band."""

    kind: str
    time_s: float
    dm: float


@dataclass(frozen=True)
class Line:
    """A candidate, whose boxcar is 2 ** `filter` samples wide."""

    snr: float
    sample: int
    filter: int
    trial: int
    dm: float


@dataclass
class Scan:
    """Spectra in units of their noise, shaped (frequency, time) with the frequency ascending, and what they hold."""

    data: np.ndarray
    freq_mhz: np.ndarray
    dt_s: float
    signals: list[Signal] = field(default_factory=list)

    @property
    def duration_s(self) -> float:
        return self.data.shape[1] * self.dt_s

    def part(self, width_ms: float, after_ms: float = 0, centre: float = 0.5, spread: float = 2) -> Component:
        """A component whose spectrum's centre and sigma are these shares of the band."""
        top_mhz, band_mhz = self.freq_mhz[-1], np.ptp(self.freq_mhz)
        running = -0.5 * (top_mhz / (spread * band_mhz)) ** 2
        index = -2 * running * np.log(1 - (1 - centre) * band_mhz / top_mhz)
        return Component(_WINDOW_S / 3 + after_ms / 1e3, width_ms / 1e3, 1.0, index, running)

    def add_pulse(
        self, kind: str, time_s: float, dm: float, snr: float, *parts: Component, scattering_ms: float = 0
    ) -> None:
        """Add a dispersed pulse of this matched-filter S/N."""
        start, rest_s = divmod(time_s - _WINDOW_S / 3, self.dt_s)
        parts = tuple(replace(part, arrival_s=part.arrival_s + rest_s) for part in parts)
        burst = Burst(parts, self.freq_mhz[-1], scattering_s=scattering_ms / 1e3, dm_error=dm)
        shifts = self._shifts(dm)
        image = burst.render(self.freq_mhz, self.dt_s, round(_WINDOW_S / self.dt_s), shifts)
        self._add(image * snr / np.linalg.norm(image), int(start) + shifts)
        self.signals.append(Signal(kind, time_s, dm))

    def add_pulsar(self, period_s: float, dm: float, snr: float, duty: float, rng: np.random.Generator) -> None:
        """Add pulses of about this S/N in a share `duty` of the turns."""
        width_ms = min(4 * period_s, 4)
        for time_s in np.arange(rng.uniform(0.3, 0.3 + period_s), self.duration_s - 1, period_s):
            if rng.random() < duty:
                part = self.part(width_ms * rng.uniform(0.6, 1.4), centre=0.2, spread=1)
                self.add_pulse("pulsar", rng.normal(time_s, width_ms / 1e3), dm, snr * rng.lognormal(0, 0.6), part)

    def add_rfi(self, kind: str, time_s: float, snr: float, rng: np.random.Generator) -> None:
        """Add one of `RFI_KINDS`."""
        place = np.linspace(0, 1, len(self.freq_mhz))[:, None]
        time_ms = 1e3 * self.dt_s * np.arange(round(4 * _WINDOW_S / self.dt_s)) - 2e3 * _WINDOW_S
        width_ms, spread, centres_ms = rng.uniform(0.6, 3), 10 ** rng.uniform(-0.7, 0.5), np.zeros((1, 1))
        if kind == "blip":
            width_ms, spread = 10 ** rng.uniform(0, 1.3), rng.uniform(0.01, 0.04)
        elif kind == "hump":
            width_ms = rng.uniform(10, 50)
        elif kind == "chirp":  # straight, where dispersion curves
            centres_ms, spread = rng.choice([-1, 1]) * rng.uniform(30, 400) * (place - 0.5), rng.uniform(0.1, 0.5)
        repeats_ms = rng.uniform(8, 40) * np.arange(rng.integers(3, 8) if kind == "train" else 1)
        image = sum(np.exp(-0.5 * ((time_ms - centres_ms - later) / width_ms) ** 2) for later in repeats_ms)
        image = image * np.exp(-0.5 * ((place - rng.uniform(0.1, 0.9)) / spread) ** 2)
        start = round((time_s - 2 * _WINDOW_S) / self.dt_s)
        self._add(image * snr / np.linalg.norm(image), np.full(len(place), start))
        self.signals.append(Signal("RFI", time_s, 0.0))

    def pulse_at(self, time_s: float, dm: float) -> Signal | None:
        """The FRB or the pulsar's pulse that a detection belongs to, if any."""
        for pulse in self.signals:
            smear_s = delay_s(dm - pulse.dm, self.freq_mhz[0], self.freq_mhz[-1])
            on_track = abs(time_s - pulse.time_s + smear_s / 2) < abs(smear_s) / 2 + _WINDOW_S / 3
            if on_track and abs(dm - pulse.dm) < 0.3 * pulse.dm:
                return pulse
        return None

    def _shifts(self, dm: float) -> np.ndarray:
        return np.round(delay_s(dm, self.freq_mhz, self.freq_mhz[-1]) / self.dt_s).astype(int)

    def _add(self, image: np.ndarray, starts: np.ndarray) -> None:
        samples = starts[:, None] + np.arange(image.shape[1])
        inside = (samples >= 0) & (samples < self.data.shape[1])
        self.data[np.nonzero(inside)[0], samples[inside]] += image[inside]

    def search(self, max_dm: float) -> list[Line]:
        """Boxcars over DM trials, with no defence against RFI."""
        first_step = 3 * self.dt_s / float(delay_s(1, self.freq_mhz[0], self.freq_mhz[-1]))
        dms = [0.0]
        while dms[-1] < max_dm:
            dms.append(dms[-1] + max(first_step, 0.012 * dms[-1]))
        length = self.data.shape[1] - self._shifts(dms[-1])[0]
        lines: list[Line] = []
        for first in range(0, len(dms), _TRIALS_A_LINE):
            trials = dms[first : first + _TRIALS_A_LINE]
            snrs = np.concatenate([self._boxcars(dm, length) for dm in trials])
            best = snrs.max(axis=0)
            while best[sample := int(best.argmax())] > SEARCH_SNR:
                trial, boxcar = divmod(int(snrs[:, sample].argmax()), _BOXCARS)
                lines.append(Line(float(best[sample]), sample, boxcar, first + trial, trials[trial]))
                reach = 2**boxcar + 2**_BOXCARS // 2
                best[max(sample - reach, 0) : sample + reach] = 0
        return sorted(lines, key=lambda line: line.sample)

    def _boxcars(self, dm: float, length: int) -> np.ndarray:
        """The S/N of each boxcar, centred on each sample."""
        series = np.zeros(length, np.float32)
        for channel, shift in zip(self.data, self._shifts(dm).tolist(), strict=True):
            series += channel[shift : shift + length]
        snrs = np.zeros((_BOXCARS, length), np.float32)
        for boxcar in range(_BOXCARS):
            low, middle, high = np.quantile(series[:: max(2**boxcar, 16)], [0.16, 0.5, 0.84])
            snrs[boxcar, 2**boxcar // 2 :][: len(series)] = (series - middle) * (2 / (high - low))
            series = series[: -(2**boxcar)] + series[2**boxcar :]
        return snrs

    def write_list(self, path: Path, lines: list[Line]) -> None:
        """As Heimdall writes it."""
        cells = (
            (f"{one.snr:.2f}", one.sample, f"{one.sample * self.dt_s:.5f}", one.filter, one.trial, f"{one.dm:.2f}", 1)
            + 2 * (one.sample,)
            for one in lines
        )
        path.write_text("".join("\t".join(map(str, line)) + "\n" for line in cells))

    def write_filterbank(self, path: Path, *, start_mjd: float, ra_deg: float, dec_deg: float) -> None:
        """As an 8-bit SIGPROC file from Parkes."""
        keys = {
            "source_name": "simulated",
            "telescope_id": 4,
            "data_type": 1,
            "src_raj": _packed_angle(ra_deg / 15),
            "src_dej": _packed_angle(dec_deg),
            "tstart": float(start_mjd),
            "tsamp": float(self.dt_s),
            "fch1": float(self.freq_mhz[-1]),
            "foff": float(self.freq_mhz[0] - self.freq_mhz[1]),
            "nchans": len(self.freq_mhz),
            "nifs": 1,
            "nbits": 8,
        }
        words = ["HEADER_START", *(word for pair in keys.items() for word in pair), "HEADER_END"]
        samples = np.clip(8 * self.data[::-1].T + 64.5, 0, 255).astype(np.uint8)
        path.write_bytes(b"".join(map(_packed, words)) + samples.tobytes())


def _packed(word: object) -> bytes:
    if isinstance(word, str):
        return struct.pack("<i", len(word)) + word.encode()
    return struct.pack("<i" if isinstance(word, int) else "<d", word)


def _packed_angle(angle: float) -> float:
    """ddmmss.s as one number."""
    minutes, seconds = divmod(round(abs(angle) * 3600, 2), 60)
    return float(np.copysign(minutes // 60 * 1e4 + minutes % 60 * 100 + seconds, angle))
