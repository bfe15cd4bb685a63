"""Finished rows, made without any data."""

from itertools import count

from frbtriage import sky
from frbtriage.core.observation import Observation
from frbtriage.core.rows import make_row
from frbtriage.morphology.types import TYPES
from frbtriage.triage.priority import Weights, priority_columns

FIELD, PLANE = (150.123, 20.4567), (281.0, -3.0)  # the Galaxy's DM is about 35, and 1500
_numbers = count()


def burst(*, kind="II", time_s=10.0, dm=500.0, where=FIELD, start_mjd=61000.0, beam=None, radius_deg=0.1, **values):
    ra_deg, dec_deg = where or (None, None)
    observation = Observation(start_mjd=start_mjd, ra_deg=ra_deg, dec_deg=dec_deg, radius_deg=radius_deg, beam=beam)
    name = f"b{next(_numbers)}"
    row = {f"p_{one}": float(one == kind) for one in TYPES} | sky.place(observation, time_s, dm, 1500.0)
    row |= sky.distance(dm, row["gl_deg"], row["gb_deg"])
    row |= {"id": name, "name": name, "file": "a.fil", "status": "ok", "flags": "", "type": kind, "time_s": time_s}
    row |= {"dm": dm, "snr": 15.0, "width_ms": 1.0, "band_low_mhz": 1200.0, "band_high_mhz": 1500.0} | values
    return make_row(row | priority_columns(row, Weights()), fit=True)
