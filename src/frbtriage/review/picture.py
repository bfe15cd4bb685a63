"""A small picture of a classified burst, for the report and the demo's gallery."""

import base64
import zlib
from dataclasses import dataclass
from typing import Any

import numpy as np

from frbtriage.core.dispersion import delay_s, shift_channels
from frbtriage.prepare.resample import cut_window, regroup_channels
from frbtriage.result import Result

_PIXELS = 96
_FEWEST_PIXELS = 48
_CLEAR_SIGMAS = 3  # a fitted DM that is no farther from the prepared one than this would only add a chance tilt
_MASKED = -128
_FINEST_STEP = 0.25  # in units of the noise: finer than the eye can tell, and it packs into four bits a pixel


@dataclass(frozen=True, eq=False)
class Picture:
    """Images shaped (frequency, time) in units of the noise, with NaN where masked.

    Attributes:
        model: The fit on the same grid, where there is one.
        time_ms: The outer edges of the time axis, counted from the burst.
        on: The pixels that hold the burst.
        dm_offset: The DM (pc cm^-3) removed on top of the data's own.
    """

    data: np.ndarray
    model: np.ndarray | None
    band_mhz: tuple[float, float]
    time_ms: tuple[float, float]
    on: tuple[int, int]
    dm_offset: float

    @classmethod
    def of(cls, result: Result) -> "Picture":
        prepared, box = result.prepared, result.prepared.box
        scale, n_samples = max(prepared.scale, 1), prepared.data.shape[1]
        dm_offset = _shown_dm_offset(result)
        delays = delay_s(dm_offset - prepared.dm_offset, prepared.freq_mhz, prepared.freq_mhz[-1]) / prepared.dt_s
        shifts = np.rint(delays - delays[box.channels].mean()).astype(int)
        first, last = prepared.on.start - shifts[box.channels].max(), prepared.on.stop - shifts[box.channels].min()
        n_pixels = int(np.clip(3 * (last - first) // scale, _FEWEST_PIXELS, _PIXELS))
        n_pixels = min(n_pixels, n_samples // scale)
        start = int(np.clip(prepared.window_start(n_pixels), 0, n_samples - n_pixels * scale))
        # A faint burst shows only in wide channels, and a sidelobe's fringes only in narrow ones.
        n_bands = 128 if result.type == "VI" else 64 if prepared.snr >= 25 else 32
        n_bands = min(n_bands, len(prepared.data))

        def shrink(image: np.ndarray) -> np.ndarray:
            moved = shift_channels(image, shifts) if shifts.any() else image
            return regroup_channels(cut_window(moved, start, n_pixels, scale), prepared.weight, n_bands)[0]

        data = np.where(shrink(prepared.valid) > 0, shrink(prepared.data), np.nan)
        first_ms = 1e3 * prepared.dt_s * (start - box.start - box.width / 2)
        return cls(
            data=data,
            model=None if result.measurement is None else shrink(result.measurement.model(prepared)),
            band_mhz=prepared.band_mhz,
            time_ms=(float(first_ms), float(first_ms + 1e3 * prepared.dt_s * scale * n_pixels)),
            on=(int(max((first - start) // scale, 0)), int(min(-((start - last) // scale), n_pixels))),
            dm_offset=dm_offset,
        )

    def packed(self) -> dict[str, Any]:
        """A few kilobytes of JSON. The data are the sum of the planes: the model, if any, and the rest."""
        planes, rest = [], self.data
        if self.model is not None:
            planes, rest = [_pack(self.model, _FINEST_STEP / 8)], self.data - self.model
        return {
            "shape": self.data.shape,
            "band_mhz": self.band_mhz,
            "time_ms": self.time_ms,
            "on": self.on,
            "dm_offset": self.dm_offset,
            "planes": [_pack(rest, _FINEST_STEP), *planes],
        }


def _shown_dm_offset(result: Result) -> float:
    """The fitted DM where it clearly differs: the DM of highest S/N hides a drift by stacking its sub-bursts."""
    prepared = float(result.prepared.dm_offset)
    if result.measurement is None:
        return prepared
    fitted, error = (result.measurement.values[name] for name in ("dm_offset", "dm_err"))
    return float(fitted) if error and abs(fitted - prepared) > _CLEAR_SIGMAS * error else prepared


def _pack(image: np.ndarray, finest_step: float) -> dict[str, Any]:
    present = np.isfinite(image)
    step = max(float(np.abs(image[present]).max(initial=0)) / 127, finest_step)
    levels = np.where(present, np.rint(image / step), _MASKED).astype(np.int8)
    return {"step": step, "levels": base64.b64encode(zlib.compress(levels.tobytes())).decode()}
