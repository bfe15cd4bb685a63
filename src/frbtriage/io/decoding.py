"""From raw files to a Recording: how their samples are to be read, as far as the samples themselves show it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from frbtriage.core.flags import Flag
from frbtriage.core.options import POLARISATIONS
from frbtriage.core.recording import Recording
from frbtriage.core.stored import Stored
from frbtriage.core.waterfall import MIN_SAMPLES, check_shape
from frbtriage.io import evidence, stokes
from frbtriage.io.rawfile import RawFile

_PROBED_SPECTRA = 64  # at each of three places
_PROBED_CHANNELS = 256


@dataclass(frozen=True)
class _Reading:
    """One way to read a file's samples.

    Attributes:
        signed: For each product.
        products: "IQUV" or "AABB".
        integers: Whether 32-bit samples are no floats.
        swapped: Whether packed channels are in the opposite order to the format's.
    """

    signed: tuple[bool, ...]
    products: str = "IQUV"
    integers: bool = False
    swapped: bool = False
    dm: float = 0.0
    flags: tuple[Flag, ...] = ()

    def flagged(self, flag: Flag) -> "_Reading":
        return replace(self, flags=(*self.flags, flag))


def recording(raw: RawFile, polarisation: str | None, name: str) -> Recording:
    """The likeliest reading, with those that only a burst can rule out. `polarisation` is a user's word."""
    check_shape(len(raw.freq_mhz), min(raw.n_samples, MIN_SAMPLES))
    places = _probed_places(raw)
    probes = [piece for place in places for piece in raw.pieces(*place, _PROBED_SPECTRA)]
    samples = np.concatenate([_thinned(piece.unpacked()) for piece in probes])
    reading, *other_signs = _with_signs(raw, samples)

    reading, others = replace(reading, products=polarisation or raw.products or "AABB"), []
    if raw.n_products == 4 and polarisation is None:
        parts = [_thinned(piece.products()) for place in places for piece in _pieces(raw, reading, 4, *place, 2**30)]
        reading, *others = _with_products(reading, raw.products, np.concatenate(parts))
    if raw.n_products == 2 and raw.products == "IQUV" and polarisation is None:  # two feeds, or I and Q
        reading, *others = _either_kind(reading)
    others += [replace(one, products=reading.products) for one in other_signs]
    if probes[0].bits < 8:
        others.append(replace(reading, swapped=True).flagged(Flag.BIT_ORDER_SWAPPED))
    if raw.stated_dm is not None:
        others.append(replace(reading, dm=raw.stated_dm))
    other_readings = tuple(_recording(raw, other, name) for other in others)
    return replace(_recording(raw, reading, name), other_readings=other_readings)


def _probed_places(raw: RawFile) -> list[tuple[int, int]]:
    """The start, which is never a dropped row, and two later stretches, in case that is blank."""
    length = min(_PROBED_SPECTRA, max(2**20 // len(raw.freq_mhz), 8), raw.n_samples // 3)
    return [(first, first + length) for first in (0, raw.n_samples // 3, 2 * raw.n_samples // 3)]


def _thinned(samples: np.ndarray) -> np.ndarray:
    return samples[..., :: -(-samples.shape[-1] // _PROBED_CHANNELS)]


def _with_signs(raw: RawFile, samples: np.ndarray) -> list[_Reading]:
    """The likeliest signedness, and the other if it remains possible.

    Each product is judged apart: some recorders keep powers unsigned and cross products signed.
    """
    unsigned = _Reading((False,) * raw.n_products)
    if raw.bits == 32:
        return [replace(unsigned, integers=evidence.are_integers(samples))]
    if raw.bits == 1:
        return [unsigned]
    shown, matters = zip(*(evidence.signs(product, raw.bits) for product in samples.swapaxes(0, 1)), strict=True)
    reading = _Reading(tuple(bool(raw.signed) if signed is None else signed for signed in shown))
    if shown[0] is not None:
        return [reading if raw.signed in (None, shown[0]) else reading.flagged(Flag.HEADER_OVERRULED)]
    other = _Reading(tuple(not raw.signed if signed is None else signed for signed in shown))
    if raw.signed is None and matters[0]:
        return [one.flagged(Flag.SIGNEDNESS_ASSUMED) for one in (reading, other)]
    if evidence.may_wrap(samples[:, 0], raw.bits, signed=reading.signed[0]):
        return [reading, other if raw.signed is None else other.flagged(Flag.HEADER_OVERRULED)]
    return [reading]


def _with_products(reading: _Reading, stated: str | None, samples: np.ndarray) -> list[_Reading]:
    """The likeliest kind of four products, and the other if it remains possible."""
    if shown := evidence.products(samples):
        reading = replace(reading, products=shown)
        return [reading if stated in (None, shown) else reading.flagged(Flag.HEADER_OVERRULED)]
    if stated is None:
        return _either_kind(reading)
    # Without a hint the burst has no say, since a linearly polarised one is brighter in I + Q than in I.
    if not evidence.hint_at_feeds(samples):
        return [reading.flagged(Flag.POLARISATION_ASSUMED) if stated == "AABB" else reading]
    return [reading, *[replace(reading, products="AABB").flagged(Flag.HEADER_OVERRULED)] * (stated == "IQUV")]


def _either_kind(reading: _Reading) -> list[_Reading]:
    return [replace(reading, products=kind).flagged(Flag.POLARISATION_ASSUMED) for kind in POLARISATIONS]


def _pieces(raw: RawFile, reading: _Reading, n_products: int, start: int, stop: int, size: int) -> Iterator[Stored]:
    """The first `n_products`, with signed integers made unsigned by flipping their top bit, and the offset to match."""
    signed = np.array(reading.signed[:n_products])[:, None]
    is_signed = bool(signed.any())
    if not (is_signed or reading.integers or reading.swapped or n_products < raw.n_products):
        yield from raw.pieces(start, stop, size)
        return
    half = np.broadcast_to(signed * np.float32(2 ** (raw.bits - 1)), (n_products, len(raw.freq_mhz)))
    plain = np.ones_like(half, order="C"), -np.ascontiguousarray(half)
    for piece in raw.pieces(start, stop, size):
        values, scale, offset = np.ascontiguousarray(piece.values[:, :n_products]), None, None
        if piece.scale is not None and piece.offset is not None:
            scale, offset = piece.scale[:n_products], piece.offset[:n_products]
        if reading.integers:
            values = values.view(np.int32).astype(np.float32)
        if is_signed:
            values ^= _sign_bits(signed, raw.bits, piece)
            scale, offset = plain if scale is None else (scale, offset - half * scale)
        yield Stored(piece.start, values, piece.bits, piece.high_bits_first != reading.swapped, scale, offset)


def _sign_bits(signed: np.ndarray, bits: int, piece: Stored) -> np.ndarray:
    """The top bit of every sample in one of the piece's values, for each product that is signed."""
    pattern = sum(1 << (place + bits - 1) for place in range(0, 8 if piece.bits < 8 else 1, bits))
    return (signed * pattern).astype(piece.values.dtype)


def _recording(raw: RawFile, reading: _Reading, name: str) -> Recording:
    n_channels = len(raw.freq_mhz)
    n_summed = 1 if reading.products == "IQUV" else min(raw.n_products, 2)

    def intensities(n_products: int, start: int, stop: int) -> Iterator[tuple[int, np.ndarray]]:
        """Products shaped (product, time, channel), without the zeros of padding, which scales would make a step."""
        for piece in _pieces(raw, reading, n_products, start, stop, max(stop - start, 1)):
            products = piece.products()
            zero = _sign_bits(np.array(reading.signed[:n_products])[:, None], raw.bits, piece)
            suspects = np.flatnonzero((piece.values[:, 0, :: -(-piece.values.shape[2] // 4)] == zero[0]).all(axis=1))
            products[suspects[(piece.values[suspects] == zero).all(axis=(1, 2))]] = np.nan
            yield piece.start - start, products.swapaxes(0, 1)

    def spectra(start: int, stop: int) -> np.ndarray:
        parts = [(at, stokes.total(part, reading.products)) for at, part in intensities(n_summed, start, stop)]
        return _assembled(parts, (stop - start, n_channels))

    def polarised(start: int, stop: int) -> np.ndarray:
        kind, circular = reading.products, raw.circular
        parts = [(at, stokes.polarised(part, kind, circular=circular)) for at, part in intensities(4, start, stop)]
        return _assembled(parts, (3, stop - start, n_channels))

    return Recording(
        raw.freq_mhz,
        raw.dt_s,
        raw.n_samples,
        spectra,
        stokes=polarised if raw.n_products == 4 else None,
        pieces=lambda start, stop, size: _pieces(raw, reading, n_summed, start, stop, size),
        observation=raw.observation,
        name=name,
        flags=tuple(dict.fromkeys((*raw.flags, *reading.flags))),
        dm=reading.dm,
        burst_dm=raw.stated_dm,
    )


def _assembled(parts: list[tuple[int, np.ndarray]], shape: tuple[int, ...]) -> np.ndarray:
    """Stretches shaped (..., time, channel), each at its place, with NaN between them."""
    if len(parts) == 1 and parts[0][1].shape == shape:
        return np.ascontiguousarray(parts[0][1])
    whole = np.full(shape, np.nan, np.float32)
    for first, part in parts:
        whole[..., first : first + part.shape[-2], :] = part
    return whole
