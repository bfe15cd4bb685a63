"""Fit the shipped model's temperature to people's labels, on twins of the half that the boundaries were fitted to.

python tools/calibrate_on_twins.py CATALOG LABELS.csv
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from frbtriage.evaluation.answers import answer
from frbtriage.evaluation.cases import twin_cases
from frbtriage.morphology.card import SHIPPED_MODEL, Card
from frbtriage.morphology.labels import read_labels, split_in_two
from frbtriage.morphology.types import TYPES

catalogue, labels = sys.argv[1:]
fitting, _ = split_in_two(read_labels(Path(labels)))
answers = answer(twin_cases(catalogue, fitting, draws=10, seed=1), jobs=1).answered
card = Card.load(SHIPPED_MODEL)
logits = card.temperature * np.log([one.prediction.probabilities for one in answers])
truth = np.array([[name == one.label for name in TYPES] for one in answers])
best = minimize_scalar(lambda value: -log_softmax(logits / value, axis=1)[truth].mean(), bounds=(0.3, 3))
replace(card, temperature=round(float(best.x), 3)).save(SHIPPED_MODEL)
print(f"Temperature {card.temperature} -> {best.x:.3f}")
