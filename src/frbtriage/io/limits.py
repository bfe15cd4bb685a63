"""Checks on what a header claims, made before anything is allocated."""

import math

import numpy as np

from frbtriage.core.waterfall import check_shape
from frbtriage.plumbing.errors import InputError

MAX_EXPANSION = 100  # noisy data shrink 30-fold at most, even at one bit a value
SMALL_BYTES = 2**26  # an array below this size does no harm however well it compresses


def check_padding(n_padded: int, n_held: int) -> None:
    """Refuse a timeline that is nearly all gaps, which is what a damaged time stamp makes."""
    if n_padded > MAX_EXPANSION * n_held:
        raise InputError(f"the time stamps are damaged: they leave {n_padded / n_held:.3g} times more gaps than data")


def check_array(name: str, shape: tuple[int, ...], dtype: np.dtype, *, max_values: int) -> None:
    """Refuse an axis, a mask or a single value that is not numeric or is larger than it has reason to be."""
    if dtype.kind not in "biuf":
        raise InputError(f"expected numbers in {name}, found the type {dtype}")
    if math.prod(shape) > max_values:
        raise InputError(f"expected at most {max_values} values in {name}, found the shape {shape}")


def check_intensity(name: str, shape: tuple[int, ...], dtype: np.dtype, *, stored_bytes: int) -> None:
    """Refuse a (frequency, time) array, or four of them, past the limits or far larger than the bytes that hold it."""
    if len(shape) < 2 or shape[:-2] not in ((), (4,)) or dtype.kind not in "iuf" or dtype.itemsize > 8:
        raise InputError(
            f"expected real numbers shaped (frequency, time) or (4, frequency, time) in {name}, "
            f"found {dtype} shaped {shape}"
        )
    check_shape(*shape[-2:])
    check_shape(shape[-2], math.prod(shape) // shape[-2])
    check_expansion(name, shape, dtype, stored_bytes=stored_bytes)


def check_expansion(name: str, shape: tuple[int, ...], dtype: np.dtype, *, stored_bytes: int) -> None:
    """Refuse an array that is far larger than the bytes that hold it."""
    claimed = math.prod(shape) * dtype.itemsize
    if claimed > max(SMALL_BYTES, MAX_EXPANSION * stored_bytes):
        raise InputError(f"{name} claims {claimed} bytes, but the file holds only {stored_bytes} for it")
