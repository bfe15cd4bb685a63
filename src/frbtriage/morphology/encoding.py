"""Each architecture's input, the same in training and in use."""

import numpy as np

from frbtriage.core.waterfall import Waterfall
from frbtriage.morphology.inputs import encode
from frbtriage.morphology.paper_input import paper_image, scaled
from frbtriage.prepare import Prepared


def encode_for(architecture: str, shape: tuple[int, ...], waterfall: Waterfall, prepared: Prepared) -> np.ndarray:
    return encode(prepared) if architecture == "default" else scaled(paper_image(waterfall, prepared, shape).data)
