"""Training examples from the simulator. Workers run this, so it imports no torch."""

from frbtriage.morphology.encoding import encode_for
from frbtriage.plumbing.errors import InputError
from frbtriage.prepare import prepare
from frbtriage.simulate import Recipe
from frbtriage.simulate.injection import Injection
from frbtriage.training.examples import Example
from frbtriage.training.settings import Settings

_TRAINING_STREAMS = range(1, 20)  # test sets have stream 0


def simulated_example(settings: Settings, source: Recipe | Injection, number: int) -> Example:
    for stream in _TRAINING_STREAMS:
        drawn = source.draw(settings.seed, number, stream=stream)
        try:
            prepared = prepare(drawn.waterfall)
        except InputError as error:  # recorded noise has dead stretches
            failure = error
            continue
        inputs = encode_for(settings.architecture, settings.input_shape, drawn.waterfall, prepared)
        return inputs, drawn.chances, drawn.narrow_chance
    raise InputError(f"the simulated bursts cannot be prepared: {failure}")
