"""Stokes parameters from the four products that a file holds."""

import numpy as np


def total(products: np.ndarray, kind: str) -> np.ndarray:
    """Stokes I, from products of `kind` "IQUV" or "AABB" along the first axis."""
    return products[0] if kind == "IQUV" or len(products) == 1 else products[0] + products[1]


def polarised(products: np.ndarray, kind: str, *, circular: bool = False) -> np.ndarray:
    """Q, U and V, as PSRCHIVE forms them from AA, BB and the real and imaginary parts of their cross product."""
    if kind == "IQUV":
        return products[1:]
    difference, real, imaginary = products[0] - products[1], 2 * products[2], 2 * products[3]
    return np.stack([real, imaginary, difference] if circular else [difference, real, imaginary])
