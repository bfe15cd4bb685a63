"""The one burst that is asked for, from whatever a file holds."""

from dataclasses import replace

from frbtriage.core.flags import Flag
from frbtriage.core.options import Options
from frbtriage.core.recording import Recording
from frbtriage.core.waterfall import Waterfall


def burst(opened: Recording | Waterfall, options: Options) -> Waterfall:
    """The burst at `options.time_s`, or else the brightest, dedispersed at `options.dm`."""
    if isinstance(opened, Waterfall):
        return _aligned(opened, options)
    from frbtriage.search import cutout, folded, peak

    if opened.fold is not None:
        found = folded.burst(opened, opened.fold, options)
    else:
        options = replace(options, dm=opened.burst_dm or options.dm)
        found = cutout.burst(opened, options)
        if others := [cutout.burst(reading, options) for reading in opened.other_readings]:
            found = max(found, *others, key=peak.brightness).flagged(Flag.POLARISATION_ASSUMED)
    return replace(found, name=opened.name, observation=opened.observation).flagged(*opened.flags)


def _aligned(waterfall: Waterfall, options: Options) -> Waterfall:
    if options.dm is None and options.time_s is None:
        return waterfall
    from frbtriage.search import align

    if options.dm is not None:
        waterfall = align.at_dm(waterfall, options.dm)
    return waterfall if options.time_s is None else align.at_time(waterfall, options.time_s)
