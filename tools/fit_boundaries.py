"""Fit the shipped type boundaries to half of a table of labelled Catalog 1 bursts, and write out the other half.

python tools/fit_boundaries.py CATALOG LABELS.csv HELD_OUT.csv
"""

import sys
from pathlib import Path

from frbtriage.core.telescope import chime
from frbtriage.morphology.boundaries import SHIPPED, fit_boundaries
from frbtriage.morphology.labels import name_key, read_labels, split_in_two
from frbtriage.plumbing.tables import write_table
from frbtriage.simulate.twins import published_fits

catalogue, labels, held_out_path = sys.argv[1:]
fits = {name_key(name): fit for name, fit in published_fits(catalogue).items()}
fitting, held_out = split_in_two(read_labels(Path(labels)))
fit_boundaries([fits[name].burst for name in fitting], list(fitting.values()), chime().band_mhz).save(SHIPPED)
write_table(({"tns_name": fits[name].name, "type": label} for name, label in held_out.items()), Path(held_out_path))
