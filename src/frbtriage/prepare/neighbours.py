"""The one rule for when two pulses are two bursts, and not two components of one."""

SEPARATION_S = 0.04  # sub-bursts of repeaters lie up to a few tens of milliseconds apart
SEPARATION_WIDTHS = 6


def separation_s(width_s: float) -> float:
    """How far from a pulse of this boxcar width another may peak and still be part of the same burst."""
    return max(SEPARATION_S, SEPARATION_WIDTHS * width_s)


def are_two_bursts(gap_s: float, width_s: float) -> bool:
    """Whether pulses that peak `gap_s` apart, the wider with a boxcar width of `width_s`, are separate bursts."""
    return abs(gap_s) > separation_s(width_s)
