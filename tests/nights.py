"""Recordings of plain pulses in white noise, and lists of candidates for them."""

import struct

import numpy as np

FREQ_MHZ = 1500 - 4.0 * np.arange(64)
DT_S = 1e-3


def spectra(*pulses, seconds=4.0, seed=0):
    """Bytes shaped (time, channel). Each pulse is (time in seconds, DM, S/N)."""
    data = np.random.default_rng(seed).standard_normal((round(seconds / DT_S), len(FREQ_MHZ)), np.float32)
    for time_s, dm, snr in pulses:
        arrival = (time_s + dm / 2.41e-4 * (FREQ_MHZ**-2 - FREQ_MHZ[0] ** -2)) / DT_S
        near = np.arange(max(int(arrival[0]) - 20, 0), min(int(arrival[-1]) + 20, len(data)))
        shape = np.exp(-0.5 * ((near[:, None] + 0.5 - arrival) / 1.5) ** 2)
        data[near] += snr * shape / np.sqrt(len(FREQ_MHZ) * 1.5 * np.pi**0.5)
    return np.clip(np.rint(128 + 12 * data), 0, 255).astype("u1")


def save_recording(path, samples, *, start_s=0.0, **keys):
    """A SIGPROC filterbank from Parkes, pointed far from the Galactic plane."""

    def word(text):
        return struct.pack("<i", len(text)) + text.encode()

    header = {"telescope_id": 4, "nchans": 64, "nbits": 8, "nifs": 1, "fch1": 1500.0, "foff": -4.0, "tsamp": DT_S}
    header |= {"tstart": 60000 + start_s / 86400, "src_raj": 11806.0, "src_dej": -451219.0} | keys
    fields = (word(key) + struct.pack("<i" if type(value) is int else "<d", value) for key, value in header.items())
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(word("HEADER_START") + b"".join(fields) + word("HEADER_END") + samples.tobytes())
    return path


def heimdall(*lines):
    """Each line is (time in seconds, DM, S/N)."""
    return "".join(f"{snr} {t / DT_S:.0f} {t} 2 0 {dm} 1 {t / DT_S:.0f} {t / DT_S:.0f}\n" for t, dm, snr in lines)
