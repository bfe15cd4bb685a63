"""Simulated sets on disk: an HDF5 file of waterfalls with every burst's true parameters (see docs/training.md)."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, fields
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import h5py
import numpy as np

from frbtriage import __version__
from frbtriage.core.burst import Burst, Component, Sidelobe
from frbtriage.core.waterfall import Waterfall
from frbtriage.io.datasets import intensity
from frbtriage.io.hdf5 import SIMULATED_SET, holds_simulations, is_simulated_set
from frbtriage.plumbing.errors import InputError
from frbtriage.plumbing.output import Kind, whole_file
from frbtriage.plumbing.parallel import in_batches, ordered_map
from frbtriage.plumbing.progress import track
from frbtriage.plumbing.versions import check_version
from frbtriage.simulate.recipe import Recipe, burst_name
from frbtriage.simulate.simulation import Simulation

FORMAT_VERSION = 2  # version 1 has no DM and no slopes
MAX_COUNT = 10_000_000
_MAX_COMPONENTS = 1000
_BATCH = 64
_BURST_FIELDS = [field.name for field in fields(Burst) if field.name not in ("components", "sidelobe")]
_SIDELOBE_FIELDS = [f"sidelobe_{field.name}" for field in fields(Sidelobe)]
_COMPONENT = np.dtype([("burst", "i8")] + [(field.name, "f8") for field in fields(Component)])
_BURST = np.dtype(
    [("type", "S4"), ("chances", "f8", 7), ("effects", "S200"), ("first_component", "i8"), ("n_components", "i8")]
    + [(name, "f8") for name in ("snr", "narrow_chance", "first_freq_mhz", "last_freq_mhz", "dt_s", "dm")]
    + [(name, "f8") for name in _BURST_FIELDS + _SIDELOBE_FIELDS]
)


class _Batch(NamedTuple):
    """Bursts as they are stored. A waterfall is its shape and bytes, which leave a worker sooner than an array."""

    bursts: np.ndarray
    components: np.ndarray
    waterfalls: list[tuple[tuple[int, ...], bytes]]


def _draw_batch(recipe: Recipe, seed: int, numbers: range) -> _Batch:
    rows, waterfalls = [], []
    parts: list[tuple[float, ...]] = []
    for number in numbers:
        drawn = recipe.draw(seed, number)
        rows.append(_row(drawn, len(parts)))
        parts += [(number, *vars(part).values()) for part in (drawn.burst.components if drawn.burst else ())]
        waterfalls.append((drawn.waterfall.data.shape, drawn.waterfall.data.astype(np.float32, copy=False).tobytes()))
    return _Batch(np.array(rows, _BURST), np.array(parts, _COMPONENT), waterfalls)


def _row(drawn: Simulation, first_component: int) -> tuple[Any, ...]:
    burst, waterfall = drawn.burst, drawn.waterfall
    sidelobe = burst.sidelobe if burst else None
    return (
        *(drawn.type, drawn.chances, " ".join(drawn.effects), first_component, len(burst.components) if burst else 0),
        *(drawn.snr, drawn.narrow_chance, waterfall.freq_mhz[0], waterfall.freq_mhz[-1], waterfall.dt_s),
        np.nan if waterfall.dm is None else waterfall.dm,
        *(getattr(burst, name, np.nan) for name in _BURST_FIELDS),
        *(getattr(sidelobe, field.name, np.nan) for field in fields(Sidelobe)),
    )


def write_set(
    path: Path, recipe: Recipe, count: int, *, seed: int = 0, jobs: int | None = None, scheduler: str | None = None
) -> None:
    """Simulate `count` bursts into `path`, a few at a time. The bursts do not depend on `jobs` or `scheduler`."""
    if not 1 <= count <= MAX_COUNT:
        raise InputError(f"expected a count from 1 to {MAX_COUNT}, found {count}")
    batches = in_batches(count, _BATCH)
    with whole_file(path, Kind("a simulated set", holds_simulations)) as scratch, h5py.File(scratch, "w") as file:
        file.attrs.update(format=SIMULATED_SET, format_version=FORMAT_VERSION, frbtriage_version=__version__)
        file.attrs.update(recipe=json.dumps(asdict(recipe)), seed=str(seed))
        waterfalls, bursts = file.create_group("waterfalls"), file.create_dataset("bursts", (count,), _BURST)
        components = file.create_dataset("components", (0,), _COMPONENT, maxshape=(None,), chunks=(256,))
        drawn_batches = ordered_map(partial(_draw_batch, recipe, seed), batches, jobs=jobs, scheduler=scheduler)
        for batch, numbers in zip(track(drawn_batches, "Simulating", len(batches)), batches, strict=True):
            for number, (shape, values) in zip(numbers, batch.waterfalls, strict=True):
                waterfalls[str(number)] = np.frombuffer(values, np.float32).reshape(shape)
            first = len(components)
            batch.bursts["first_component"] += first
            bursts[numbers.start : numbers.stop] = batch.bursts
            components.resize((first + len(batch.components),))
            components[first:] = batch.components


@contextmanager
def _opened(path: Path) -> Iterator[h5py.File]:
    try:
        with h5py.File(path, "r") as file:
            if not is_simulated_set(file):
                raise InputError(f"{path} was not written by frbtriage simulate")
            check_version(path, file.attrs["format_version"], FORMAT_VERSION)
            yield file
    except (OSError, KeyError, IndexError) as error:
        raise InputError(f"{path}: cannot read the simulated set: {error}") from error


def count(path: Path) -> int:
    with _opened(path) as file:
        if (length := len(file["bursts"])) > MAX_COUNT:
            raise InputError(f"{path} claims {length} bursts; the limit is {MAX_COUNT}")
        return length


def read_waterfall(path: Path, number: int) -> Waterfall:
    return read_simulation(path, number).waterfall


def read_simulation(path: Path, number: int) -> Simulation:
    """One burst of a set, as it was drawn."""
    with _opened(path) as file:
        row, data = file["bursts"][number], intensity(file, f"waterfalls/{number}")
        freq_mhz = np.linspace(row["first_freq_mhz"], row["last_freq_mhz"], len(data))
        dm = float(row["dm"]) if "dm" in row.dtype.names and np.isfinite(row["dm"]) else None
        waterfall = Waterfall(data, freq_mhz, row["dt_s"], name=burst_name(number), dm=dm)
        first = row["first_component"]
        parts = file["components"][first : first + min(row["n_components"], _MAX_COMPONENTS)]
    burst = None
    if len(parts):
        settings: dict[str, Any] = {name: float(row[name]) for name in _BURST_FIELDS}
        settings["linear_spectra"] = bool(settings["linear_spectra"])
        angle_deg, size_m, elements = (float(row[name]) for name in _SIDELOBE_FIELDS)
        sidelobe = None if np.isnan(angle_deg) else Sidelobe(angle_deg, size_m, int(elements))
        burst = Burst(tuple(Component(*part[1:]) for part in parts.tolist()), sidelobe=sidelobe, **settings)
    effects = tuple(row["effects"].decode().split())
    return Simulation(waterfall, burst, float(row["snr"]), row["chances"], float(row["narrow_chance"]), effects)
