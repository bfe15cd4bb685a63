"""Training examples from the simulator. Workers run this, so it imports no torch."""

from frbtriage.morphology.inputs import encode
from frbtriage.prepare import prepare
from frbtriage.training.examples import Example
from frbtriage.training.settings import Settings

_TRAINING_STREAM = 1


def simulated_example(settings: Settings, number: int) -> Example:
    drawn = settings.recipe.draw(settings.seed, number, stream=_TRAINING_STREAM)
    return encode(prepare(drawn.waterfall)), drawn.chances, drawn.narrow_chance
