"""Telling an excess of power from the scatter of noise."""


def beyond_chance(excess: float, freedom: float) -> float:
    """The part of a chi-square's excess over its degrees of freedom that counts: half of it at two sigma."""
    return max(excess, 0) * excess**2 / (excess**2 + 8 * freedom)
