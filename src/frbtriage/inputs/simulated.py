"""The bursts of a set from `frbtriage simulate`."""

from pathlib import Path

from frbtriage.io.formats import Format, identify


def indices(file: Path) -> dict[str, int]:
    """Each burst's place by its name; nothing if the file is no such set."""
    if identify(file) is not Format.HDF5:
        return {}
    from frbtriage.io import hdf5

    if not hdf5.holds_simulations(file):
        return {}
    from frbtriage.simulate import recipe, store

    return {recipe.burst_name(index): index for index in range(store.count(file))}
