"""Files in every format that frbtriage reads, written from the formats' descriptions.

Arrays are shaped (frequency, time), or (product, frequency, time), with rows in the order of `freq_mhz`.
"""

import struct

import h5py
import numpy as np


def burst(freq_mhz, dt_s, n_samples, *, time_s, dm=0.0, width_s=None, snr=40.0, band_mhz=(0, np.inf), seed=0):
    """Unit noise with a Gaussian pulse that reaches the top of the band at `time_s`. `seed=None` gives no noise."""
    freq_mhz = np.asarray(freq_mhz, float)[:, None]
    arrival_s = time_s + 4149.38 * dm * (freq_mhz**-2 - freq_mhz.max() ** -2)
    distance = ((np.arange(n_samples) + 0.5) * dt_s - arrival_s) / (width_s or 1.5 * dt_s)
    pulse = np.exp(-0.5 * np.minimum(distance**2, 100)) * ((freq_mhz > band_mhz[0]) & (freq_mhz < band_mhz[1]))
    pulse *= snr / np.sqrt((pulse**2).sum())
    noise = 0 if seed is None else np.random.default_rng(seed).standard_normal(pulse.shape)
    return (pulse + noise).astype(np.float32)


def digitised(data, bits, *, signed=False):
    """Data of unit noise as a recorder would keep them, and the step between levels."""
    if bits == 32:
        return data.astype(np.float32), 1.0
    step = {1: 1.0, 2: 1.0, 4: 0.5, 8: 0.125, 16: 0.001}[bits]
    levels = np.clip(np.floor(data / step + 2 ** (bits - 1)), 0, 2**bits - 1) - signed * 2 ** (bits - 1)
    return levels.astype(f"{'i' if signed else 'u'}{max(bits // 8, 1)}"), step


def _packed(values, bits, high_bits_first):
    if bits >= 8:
        return values
    places = np.arange(0, 8, bits)[:: -1 if high_bits_first else 1]
    return ((values.reshape(-1, 8 // bits).astype(int) % 2**bits) << places).sum(axis=1).astype("u1")


def sigproc_header(*, table_mhz=(), **keys):
    """A header of `keys`, whose Python types give their types in the file. None leaves a key out."""

    def word(text):
        return struct.pack("<i", len(text)) + text.encode()

    parts = [word("HEADER_START")]
    for key, value in keys.items():
        if value is not None:
            code = "<b" if key == "signed" else "<i" if isinstance(value, int) else "<d"
            parts += [word(key), word(value) if isinstance(value, str) else struct.pack(code, value)]
    if len(table_mhz):
        entries = [word("fchannel") + struct.pack("<d", freq) for freq in table_mhz]
        parts += [word("FREQUENCY_START"), *entries, word("FREQUENCY_END")]
    return b"".join([*parts, word("HEADER_END")])


def filterbank(
    path, data, freq_mhz, dt_s, *, bits=32, signed=False, table=False, high_bits_first=False, keys=(), **more
):
    """`keys` may hold `signed`, to make the header say something else than the samples are."""
    values, _ = digitised(data.reshape(-1, *data.shape[-2:]), bits, signed=signed)
    axis = {"table_mhz": freq_mhz} if table else {"fch1": float(freq_mhz[0]), "foff": float(freq_mhz[1] - freq_mhz[0])}
    shape = {"nchans": len(freq_mhz), "nifs": len(values), "nbits": bits, "signed": 1 if signed else None}
    header = sigproc_header(**{"source_name": "test", "data_type": 1, "tsamp": dt_s} | axis | shape | more | dict(keys))
    path.write_bytes(header + _packed(values.transpose(2, 0, 1).ravel(), bits, high_bits_first).tobytes())
    return path


def _psrfits(path, mode, cells, cards, primary_cards, *extensions):
    from astropy.io import fits

    codes = {"uint8": "B", "int16": "I", "float32": "E", "float64": "D"}
    columns = [
        fits.Column(name, f"{cell.shape[1]}{codes[cell.dtype.name]}", array=cell) for name, cell in cells.items()
    ]
    primary, table = fits.PrimaryHDU(), fits.BinTableHDU.from_columns(columns, name="SUBINT")
    primary.header.update(FITSTYPE="PSRFITS", OBS_MODE=mode, **dict(primary_cards))
    table.header.update(cards)
    fits.HDUList([primary, *extensions, table]).writeto(path, overwrite=True)
    return path


def psrfits_search(
    path,
    data,
    freq_mhz,
    dt_s,
    *,
    bits=8,
    signed=False,
    per_row=256,
    weights=1.0,
    drop=(),
    first_row=0,
    primary=(),
    **cards,
):
    """Each row, product and channel has its own scale and offset, which must be undone to recover `data`.

    The rows in `drop` are left out, and OFFS_SUB counts from `first_row`.
    """
    data = data.reshape(-1, *data.shape[-2:])
    rows = data.transpose(2, 0, 1).reshape(-1, per_row, *data.shape[:2])
    n_rows, signed = len(rows), signed or bits == 16
    rng = np.random.default_rng(1)
    gain = rng.uniform(0.8, 1.25, (n_rows, 1, *data.shape[:2])) if bits > 2 else np.ones((n_rows, 1, *data.shape[:2]))
    level = rng.uniform(-1, 1, gain.shape) * (bits > 2)
    values, step = digitised((rows - level) / gain, bits, signed=signed)
    zero = 0 if bits == 32 else (not signed) * 2 ** (bits - 1) - 0.5
    stored = _packed(values, bits, True)
    cells = {
        "TSUBINT": np.full((n_rows, 1), per_row * dt_s),
        "OFFS_SUB": (first_row + np.arange(n_rows)[:, None] + 0.5) * per_row * dt_s,
        "DAT_FREQ": np.tile(np.asarray(freq_mhz, float), (n_rows, 1)),
        "DAT_WTS": np.ones((n_rows, len(freq_mhz)), "f4") * np.float32(weights),
        "DAT_OFFS": (level - zero * gain * step).reshape(n_rows, -1).astype("f4"),
        "DAT_SCL": (gain * step).reshape(n_rows, -1).astype("f4"),
        "DATA": np.ascontiguousarray(stored.view("u1") if bits == 8 else stored).reshape(n_rows, -1),
    }
    layout = {"NPOL": len(data), "NCHAN": len(freq_mhz), "NSBLK": per_row, "NBIN": 1, "NBITS": bits, "TBIN": dt_s}
    cells = {name: np.delete(cell, list(drop), axis=0) for name, cell in cells.items()}
    return _psrfits(path, "SEARCH", cells, layout | {"POL_TYPE": "AA+BB", "SIGNINT": int(signed)} | cards, primary)


def psrfits_fold(path, data, freq_mhz, dt_s, *, turns=1, dedispersed=None, primary=(), **cards):
    """`dedispersed` is what the HISTORY table says; None leaves the table out."""
    from astropy.io import fits

    data = data.reshape(-1, *data.shape[-2:])
    rows = data.reshape(*data.shape[:2], turns, -1).transpose(2, 0, 1, 3)
    scale = np.abs(rows).max(axis=3, keepdims=True) / 30000
    cells = {
        "PERIOD": np.full((turns, 1), rows.shape[3] * dt_s),
        "DAT_FREQ": np.tile(np.asarray(freq_mhz, float), (turns, 1)),
        "DAT_WTS": np.ones((turns, len(freq_mhz)), "f4"),
        "DAT_OFFS": np.zeros((turns, scale[0].size), "f4"),
        "DAT_SCL": scale.reshape(turns, -1).astype("f4"),
        "DATA": np.rint(rows / scale).astype("i2").reshape(turns, -1),
    }
    layout = {"NPOL": len(data), "NCHAN": len(freq_mhz), "NBIN": rows.shape[3], "NBITS": 1, "TBIN": dt_s / 4, "DM": 0.0}
    step = fits.Column("DEDISP", "1I", array=[int(bool(dedispersed))])
    history = [] if dedispersed is None else [fits.BinTableHDU.from_columns([step], name="HISTORY")]
    return _psrfits(path, "PSR", cells, layout | {"POL_TYPE": "AA+BB"} | cards, primary, *history)


def _ascending(data, freq_mhz):
    order = np.argsort(freq_mhz)
    return data[order], np.asarray(freq_mhz)[order]


def catalog1(path, data, freq_mhz, dt_s, *, name="FRB20180725A", dm=715.8):
    data, freq_mhz = _ascending(data, freq_mhz)
    with h5py.File(path, "w") as file:
        group = file.create_group("frb")
        group.attrs.update(tns_name=np.bytes_(name), dm=dm)
        group["wfall"] = data[::-1].astype(float)
        group["plot_freq"], group["plot_time"] = freq_mhz, (np.arange(data.shape[1]) - 20) * dt_s * 1e3
    return path


def catalog2(path, data, freq_mhz, dt_s, *, name="FRB20180725A", dm=715.8, dedispersed=True):
    """NaN in `data` becomes a wild value under a False flag."""
    data, freq_mhz = _ascending(data, freq_mhz)
    masked = np.isnan(data)
    with h5py.File(path, "w") as file:
        file.attrs.update(tns_name=name, res_time=dt_s, dm_incoherent=dm, is_dedispersed=dedispersed)
        file.create_dataset("data", data=np.where(masked, 1e3, data).astype("f4"), compression="gzip")
        file.create_dataset("flag", data=~masked | masked.all(axis=1, keepdims=True), compression="gzip")
        file["good_freq"], file["index_map/freqs"] = ~masked.all(axis=1), freq_mhz
    return path


def candidate(path, data, freq_mhz, dt_s, *, dm=715.8, width=8, binned_channels=4):
    """The attributes describe a file of finer channels and samples than `data`."""
    foff = (freq_mhz[1] - freq_mhz[0]) / binned_channels
    with h5py.File(path, "w") as file:
        file.attrs.update(fch1=freq_mhz[0] - foff * (binned_channels - 1) / 2, foff=foff, ibeam="None", dm=dm)
        file.attrs.update(nchans=len(data) * binned_channels, tsamp=dt_s / max(round(width) // 2, 1), width=width)
        file.attrs.update(tcand=data.shape[1] // 2 * dt_s)
        file["data_freq_time"] = data.T.astype("f4")
    return path


def blimpy(path, data, freq_mhz, dt_s, *, storage=(), **keys):
    """`storage` holds h5py's keywords for compression."""
    with h5py.File(path, "w") as file:
        file.attrs.update(CLASS="FILTERBANK", VERSION="1.0")
        cube = file.create_dataset("data", data=data.reshape(-1, *data.shape[-2:]).transpose(2, 0, 1), **dict(storage))
        cube.attrs.update({"fch1": freq_mhz[0], "foff": freq_mhz[1] - freq_mhz[0], "tsamp": dt_s} | keys)
    return path


def baseband(path, data, freq_mhz, dt_s, *, dm=715.8, lags=0, unix_s=1.6e9):
    """`data` are dedispersed at `dm`. Each channel's dump starts `lags` samples after the sweep reaches it."""
    freq_mhz, lags = np.asarray(freq_mhz), np.broadcast_to(lags, len(data))
    starts_s = dm / 2.41e-4 * (freq_mhz**-2.0 - freq_mhz.max() ** -2.0) + lags * dt_s
    rows = np.array([np.roll(row, -lag) for row, lag in zip(data, lags, strict=True)])
    with h5py.File(path, "w") as file:
        file.attrs["delta_time"] = dt_s
        file["tiedbeam_power"] = np.stack([np.full_like(rows, 10), rows + 10], axis=1).astype("f4")
        file["tiedbeam_power"].attrs["DM_coherent"] = dm
        file["index_map/freq"] = np.rec.fromarrays([freq_mhz, np.arange(len(data))], names="centre,id")
        file["time0"] = np.rec.fromarrays([unix_s + starts_s // 1, starts_s % 1], names="ctime,ctime_offset")
        file["tiedbeam_locations"] = np.rec.fromarrays([[29.5, 29.5], [65.7, 65.7]], names="ra,dec")
    return path


def _npz(path, **arrays):
    with path.open("wb") as file:
        np.savez_compressed(file, **arrays)
    return path


def chime_npz(path, data, freq_mhz, dt_s):
    return _npz(path, wfall=data, center_freq_mhz=freq_mhz, dt_s=dt_s)


def sgr_npz(path, data, freq_mhz, dt_s, *, dm=715.8):
    return _npz(path, intensity=data, center_frequencies=freq_mhz, dt=dt_s, dm=dm)


def frbgui(path, data, freq_mhz, dt_s, *, dm=715.8, **more):
    arrays = {"wfall": _ascending(data, freq_mhz)[0], "dfs": freq_mhz, "duration": data.shape[1] * dt_s, "DM": dm}
    return _npz(path, **arrays | more)


def fitburst(path, data, freq_mhz, dt_s):
    return _npz(path, data_full=data, metadata={"freqs_bin0": freq_mhz[0], "res_time": dt_s}, burst_parameters={})


def npy(path, data, freq_mhz=None, dt_s=None):
    with path.open("wb") as file:
        np.save(file, data)
    return path


def text(path, data, freq_mhz=None, dt_s=None):
    np.savetxt(path, data, fmt="%.5f")
    return path
