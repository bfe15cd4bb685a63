"""Training examples, kept on disk so that memory does not grow with their number."""

import logging
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from frbtriage.morphology.types import TYPES
from frbtriage.plumbing.errors import InputError
from frbtriage.plumbing.parallel import in_batches, ordered_map
from frbtriage.plumbing.progress import track

_log = logging.getLogger(__name__)

_BATCH = 250

TARGETS = np.dtype([("chances", "f4", len(TYPES)), ("narrow", "f4"), ("odd", "f4")])


class Example(NamedTuple):
    """A network's input; the chance of each of TYPES, all zero for a burst of any type; and the chances of a narrow
    spectrum and of a random shape, NaN where unknown."""

    inputs: np.ndarray
    chances: np.ndarray
    narrow: float
    odd: float


@dataclass(frozen=True)
class Examples:
    """A file of fixed-size records."""

    path: Path
    input_shape: tuple[int, ...]

    @property
    def record(self) -> np.dtype:
        return np.dtype([("inputs", "f2", self.input_shape), *TARGETS.descr])

    def __len__(self) -> int:
        return self.path.stat().st_size // self.record.itemsize if self.path.exists() else 0

    def read(self, numbers: Sequence[int] | np.ndarray) -> np.ndarray:
        records = np.empty(len(numbers), self.record)
        with self.path.open("rb", buffering=0) as file:
            for number, record in zip(numbers, records.view(np.uint8).reshape(len(numbers), -1), strict=True):
                file.seek(int(number) * len(record))
                file.readinto(record.data)
        return records

    def types(self) -> np.ndarray:
        """Each example's likeliest type, as its place in TYPES, or -1 where it has none."""
        chances = np.concatenate([self.read(part)["chances"].copy() for part in in_batches(len(self), _BATCH)])
        return np.where(chances.any(axis=1), chances.argmax(axis=1), -1)

    def put_after(self, count: int, others: "Examples") -> None:
        """Replace whatever follows the first `count` examples."""
        with self.path.open("ab") as file, others.path.open("rb") as source:
            file.truncate(count * self.record.itemsize)
            shutil.copyfileobj(source, file)

    def fill(self, make: Callable[[int], Example], count: int, *, jobs: int | None) -> None:
        """Write `make(0)` to `make(count - 1)`, going on from where an interrupted run stopped."""
        done = len(self)
        needed, free = (count - done) * self.record.itemsize, shutil.disk_usage(self.path.parent).free
        if needed > free:
            raise InputError(
                f"{count} examples need {needed / 1e9:.1f} GB in {self.path.parent}, which has {free / 1e9:.1f} GB "
                "free; lower --count or write elsewhere"
            )
        batches = in_batches(count, _BATCH, done)
        if batches:
            _log.info(f"Simulating {count - done} bursts" + (f", after {done} done already" * (done > 0)))
        with self.path.open("ab") as file:
            file.truncate(done * self.record.itemsize)
            made = ordered_map(partial(_records, make, self.record), batches, jobs=jobs)
            for records in track(made, "Simulating", len(batches)):
                file.write(records.tobytes())


def _records(make: Callable[[int], Example], record: np.dtype, numbers: range) -> np.ndarray:
    return np.array([make(number) for number in numbers], record)
