"""Draw the picture of the types in the docs: python tools/draw_types.py docs/images/types.png"""

import sys
from itertools import count, islice

from matplotlib.figure import Figure

from frbtriage.morphology.types import TYPES
from frbtriage.prepare import prepare
from frbtriage.prepare.resample import regroup_channels
from frbtriage.simulate import Recipe, load_telescope

N_PIXELS = 84
figure = Figure(figsize=(13, 5.6), layout="constrained")
grid = figure.subplots(3, len(TYPES), sharey=True)
for column, type_name in zip(grid.T, TYPES, strict=True):
    recipe = Recipe(telescope=load_telescope("chime"), types=(type_name,))
    draws = (recipe.draw(0, number) for number in count())
    clear = (
        one
        for one in draws
        if set(one.effects) <= {"ripple", "rough_profile"}
        and one.chances.max() > 0.75
        and (one.snr > 45 or not one.burst)
    )
    long_enough = (
        one for one in clear if one.waterfall.data.shape[1] > 150 and "at_edge" not in prepare(one.waterfall).flags
    )
    for axes, drawn in zip(column, islice(long_enough, 3), strict=True):
        prepared = prepare(drawn.waterfall)
        image, _ = regroup_channels(prepared.window(N_PIXELS), prepared.weight, 64)
        half_ms = 500 * N_PIXELS * prepared.scale * prepared.dt_s
        axes.imshow(
            image,
            origin="lower",
            aspect="auto",
            extent=(-half_ms, half_ms, 400, 800),
            vmin=-2,
            vmax=max(6, image.max()),
        )
    column[0].set_title(type_name)
figure.supxlabel("Time (ms)")
figure.supylabel("Frequency (MHz)")
figure.savefig(sys.argv[1], dpi=75)
