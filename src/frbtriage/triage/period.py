"""Finding the period that a few single pulses share, as is done for rotating radio transients."""

import math
from collections.abc import Iterable

import numpy as np

LEAST_PULSES = 5
_MOST_PULSES = 24
_SHORTEST_S, _LONGEST_S = 0.02, 120.0  # slower rhythms are the schedule's: a transit telescope looks once a day
_MOST_TURNS = 4000  # between the first pulse and the last: this bounds the cost
_STEPS_A_TURN = 16
_NARROWEST = 0.004  # of a turn: phases are not known better
_FALSE_ALARM = 1e-3


def common_period(times_s: Iterable[float]) -> float | None:
    """The period at which most of the pulses fall at one phase, if random times would not do that once in 1000."""
    times = np.sort(np.fromiter(times_s, float))
    times = times[np.diff(times, prepend=-np.inf) > 0.75 * _SHORTEST_S]
    if len(times) < LEAST_PULSES:
        return None
    count = min(len(times), _MOST_PULSES)
    first = int(np.argmin(times[count - 1 :] - times[: len(times) - count + 1]))
    times = times[first : first + count] - times[first]
    # Bursts in clusters would line up at any period much longer than a cluster.
    slowest = max(0.9 / np.quantile(np.diff(times), 0.25), 1 / _LONGEST_S)
    fastest = min(1 / _SHORTEST_S, _MOST_TURNS / times[-1])
    rates = np.arange(slowest, fastest, 1 / (_STEPS_A_TURN * times[-1]))
    if len(rates) < 3:
        return None
    angles = np.outer((2 * np.pi * times).astype(np.float32), rates.astype(np.float32))
    power = np.hypot(np.cos(angles).sum(axis=0), np.sin(angles).sum(axis=0))
    peaks = np.flatnonzero((power[1:-1] >= power[:-2]) & (power[1:-1] >= power[2:]) & (power[1:-1] > 0.9 * power.max()))
    tried = [_refined(times, rate) for rate in rates[1 + peaks[:12]]]
    chance, rate = min(((_chance(times, rate), rate) for rate in tried), default=(1, 1))
    if chance > _FALSE_ALARM:
        return None
    # With an interpulse, a harmonic lines up more pulses than the period does.
    fitting = (k for k in (4, 3, 2) if _chance(times, rate / k, share=0.8) < _FALSE_ALARM)
    return float(next(fitting, 1) / rate)


def _refined(times: np.ndarray, rate: float) -> float:
    """The rate that a straight line through the phases gives, leaving out an interpulse or a stray."""
    turns = np.exp(2j * np.pi * rate * times)
    phases = np.angle(turns / turns.sum()) / (2 * np.pi)
    kept = abs(phases) <= max(3 * np.median(abs(phases)), 0.05)
    return float(rate - np.polyfit(times[kept], phases[kept], 1)[0])


def _chance(times: np.ndarray, rate: float, share: float = 0.5) -> float:
    """How often `share` or more of random times would crowd as well into one arc, at this rate or a slower one."""
    count, phases = len(times), np.sort(times * rate % 1)
    around = np.concatenate([phases, phases + 1])
    chances = []
    for inside in range(max(LEAST_PULSES, math.ceil(share * count)), count + 1):
        arc = max(float(np.min(around[inside - 1 : inside - 1 + count] - phases)), _NARROWEST)
        trials = count * rate * times[-1] / arc
        chances.append(trials * count * math.comb(count - 1, inside - 1) * arc ** (inside - 1))
    return min(chances)
