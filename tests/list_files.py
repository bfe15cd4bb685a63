"""Small recordings and lists, for the tests of lists."""

import numpy as np
import writers

FREQ, DT, START_MJD = np.linspace(1510, 1200, 32), 1e-3, 60000.0
DATA = writers.burst(FREQ, DT, 1024, time_s=0.3, dm=100)
HEIMDALL = "12.1\t300\t0.3\t1\t57\t100.5\t9\t298\t303\n8.0\t700\t0.7\t2\t80\t250\t3\t699\t704\n"
PRESTO = "# DM      Sigma      Time (s)     Sample    Downfact\n 100.50 12.1 0.300000 300 2\n 250.00 8.0 0.7 700 4\n"


def mjd(time_s):
    return START_MJD + time_s / 86400


def raw(path, *, later_s=0.0, data=DATA, dt_s=DT, **keys):
    path.parent.mkdir(parents=True, exist_ok=True)
    return writers.filterbank(path, data, FREQ, dt_s, tstart=mjd(later_s), **keys)


def written(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def brief(found):
    """Each source's file, DM and time; or what kind of refusal it is."""
    return [
        (source.path.name, source.options.dm, source.options.time_s and round(source.options.time_s, 5))
        if source.error is None
        else "awaited"
        if source.awaits_data
        else "refused"
        for source in found
    ]
