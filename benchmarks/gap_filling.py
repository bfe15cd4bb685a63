"""The paper's preparation of a 16384 x 150 waterfall with 238 gaps, against a loop over gaps and samples.

python benchmarks/gap_filling.py
"""

import numpy as np
from timing import cpu_s

from frbtriage import Waterfall
from frbtriage.morphology.gaps import fill_gaps
from frbtriage.morphology.paper_input import paper_image
from frbtriage.prepare import prepare

N_GAPS = 238


def fill_in_a_loop(data: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Section 5.1 as the paper words it."""
    filled = data.copy()
    for start, stop in np.flatnonzero(np.diff(np.isnan(data[:, 0]), prepend=False, append=False)).reshape(-1, 2):
        reach = int(np.ceil(1.5 * (stop - start)))
        for sample in range(data.shape[1]):
            near = data[max(start - reach, 0) : stop + reach, sample]
            near = near[~np.isnan(near)]
            offset = np.abs(near - np.median(near))
            filled[start:stop, sample] = rng.choice(near[offset <= np.median(offset)], stop - start)
    return filled


def cpu_ms(work, repeat: int = 5) -> float:
    return 1e3 * cpu_s(work, repeat)


def main() -> None:
    rng = np.random.default_rng(0)
    edges = np.sort(rng.choice(np.arange(1, 1024), 2 * N_GAPS, replace=False))
    masked = np.searchsorted(edges, np.arange(1024), "right") % 2 == 1
    data = rng.standard_normal((16384, 150), np.float32)
    data[:, 50:53] += 0.2
    data[np.repeat(masked, 16)] = np.nan
    waterfall, binned = Waterfall(data, np.linspace(400, 800, len(data)), 1e-3), data.reshape(1024, 16, -1).mean(axis=1)

    loop, ours = cpu_ms(lambda: fill_in_a_loop(binned, rng), 1), cpu_ms(lambda: fill_gaps(binned, rng))
    whole = cpu_ms(lambda: paper_image(waterfall, prepare(waterfall), (256, 256)))
    print(f"Filling at 1024 channels: {ours:.1f} ms, against {loop:.0f} ms in a loop ({loop / ours:.0f} times)")
    print(f"Filling at 16384 channels: {cpu_ms(lambda: fill_gaps(data, rng)):.1f} ms")
    print(f"From the waterfall to the 256 x 256 image, finding the burst included: {whole:.1f} ms")


if __name__ == "__main__":
    main()
