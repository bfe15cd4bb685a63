"""The bursts that are asked for, from whatever a file holds."""

from collections.abc import Iterator
from dataclasses import replace

from frbtriage.core.options import Options
from frbtriage.core.recording import Recording
from frbtriage.core.waterfall import Waterfall


def burst(opened: Recording | Waterfall, options: Options) -> Waterfall:
    """The burst at `options.time_s`, or else the brightest, dedispersed at `options.dm`."""
    if isinstance(opened, Waterfall):
        if options.dm is None and options.time_s is None:
            return opened
        from frbtriage.search import align

        return align.as_asked(opened, options)
    if opened.fold is not None:
        from frbtriage.search import folded

        turn = folded.burst(opened, opened.fold, options)
        return replace(turn, name=opened.name, observation=opened.observation).flagged(*opened.flags)
    from frbtriage.search import at_time, whole_file

    if options.time_s is None:
        return whole_file.brightest(opened, options)
    return at_time.burst_at(opened, options.time_s, options)


def spans(recording: Recording, options: Options) -> list[tuple[float, float]]:
    """The stretches, in seconds, that `every_burst` searches. They depend only on the recording's axes and the DM.

    There is one where only one burst is wanted: with `time_s` or `brightest`, or from a folded archive.
    """
    if _only_one(recording, options):
        return [(0.0, recording.duration_s)]
    from frbtriage.search import whole_file

    return whole_file.spans(recording, options)


def every_burst(recording: Recording, options: Options, span: tuple[float, float]) -> Iterator[Waterfall]:
    """A cut-out of each burst in one of `spans`, in order of time. Each burst belongs to exactly one span."""
    if _only_one(recording, options):
        return iter([burst(recording, options)])
    from frbtriage.search import whole_file

    return whole_file.every_burst(recording, options, span)


def quiet(recording: Recording, options: Options) -> Waterfall:
    """A stretch of noise, flagged `no_burst_found`, for the one row of a recording without a burst."""
    from frbtriage.search import whole_file

    return whole_file.quiet(recording, options)


def _only_one(recording: Recording, options: Options) -> bool:
    return options.brightest or options.time_s is not None or recording.fold is not None
