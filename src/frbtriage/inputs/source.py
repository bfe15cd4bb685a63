"""One thing to read: a file, an observation, or a line of a list."""

from dataclasses import KW_ONLY, dataclass, replace
from pathlib import Path

from frbtriage import io
from frbtriage.core.candidate import Candidate
from frbtriage.core.observation import UNKNOWN, Observation
from frbtriage.core.options import NO_OPTIONS, Options
from frbtriage.core.recording import Recording
from frbtriage.core.waterfall import Waterfall
from frbtriage.inputs.reading import burst_in
from frbtriage.plumbing.errors import InputError


@dataclass(frozen=True, slots=True)
class Source:
    """A file and the options of `frbtriage.read`. It is cheap to send to another process.

    Attributes:
        later: The files in which the observation goes on. Times count from the start of `path`.
        name: A name for the burst, in place of the one in the file.
        index: The burst's place in a simulated set.
        error: Why there is nothing to read, as for a bad line.
        awaits_data: The `error` is only that the data are not there, or not all there. They may yet come.
        listed_in, line: The list that this is a line of, and which.
        candidate: What that line says, where it has a time and a DM and no `error`.
        observation, band_mhz: What the header of a line's raw data says, so that lines can be sifted unread.
    """

    path: Path
    options: Options = NO_OPTIONS
    _: KW_ONLY
    later: tuple[Path, ...] = ()
    name: str | None = None
    index: int | None = None
    error: str | None = None
    awaits_data: bool = False
    listed_in: Path | None = None
    line: int | None = None
    candidate: Candidate | None = None
    observation: Observation = UNKNOWN
    band_mhz: tuple[float, float] | None = None

    @property
    def files(self) -> tuple[Path, ...]:
        return (self.path, *self.later)

    def under(self, folder: Path) -> "Source":
        """The same, with relative paths taken from `folder`: for a worker that has a working folder of its own."""
        return replace(self, path=folder / self.path, later=tuple(folder / file for file in self.later))

    def open(self) -> Recording | Waterfall:
        """What the files hold. Raises InputError where it cannot be had."""
        if self.error is not None:
            raise InputError(self.error)
        if self.index is not None:
            from frbtriage.simulate import store

            waterfall = store.read_waterfall(self.path, self.index)
            return replace(waterfall, observation=Observation(source_name=waterfall.name))
        opened = io.open(self.files if self.later else self.path, self.options)
        return replace(opened, name=self.name) if self.name else opened

    def read(self) -> Waterfall:
        """The one burst that the options ask for."""
        return burst_in(self.path, self.open(), self.options)
