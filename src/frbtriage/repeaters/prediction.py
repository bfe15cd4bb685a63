"""Ranking a catalogue's bursts by their chance of repeating."""

import numpy as np
import pandas as pd

from frbtriage.catalogues.chime import Catalogue, current_names, read_catalogue
from frbtriage.repeaters.bursts import EDGES, NEEDED, gather
from frbtriage.repeaters.inputs import GROUPS, INPUTS
from frbtriage.repeaters.messages import bad_cells, joined, list_marks
from frbtriage.repeaters.model import RepeaterModel, fingerprints
from frbtriage.repeaters.place import BELOW_THE_GALAXY, positions_and_dms

_WORDS = {"spectrum": "spectrum", "width": "width", "components": "components", "snr": "S/N", "dm": "DM"}
_NOTABLE_FACTOR = 1.3
_CARRIED = ("ra_deg", "dec_deg", "exposure_upper_h")  # a bad cell here costs no score
USED = (*NEEDED, *EDGES, *_CARRIED)


def _factors(model: RepeaterModel, x: np.ndarray, chance: np.ndarray) -> np.ndarray:
    """How many times higher each chance is than if one group of inputs were typical, shaped (burst, group)."""
    factors = np.ones((len(x), len(GROUPS)))
    for factor, names in zip(factors.T, GROUPS.values(), strict=True):
        at = [INPUTS.index(name) for name in names]
        typical = model.with_dm.scorer.typical[at]
        differs = (np.abs(x[:, at] - typical) > 0).any(axis=1)  # an unknown input does not
        plain = x[differs]
        plain[:, at] = typical
        factor[differs] = chance[differs] / np.maximum(model.probabilities(plain)[0], 1e-300)
    return factors


def _reasons(factors: np.ndarray) -> np.ndarray:
    """Name the two groups that moved each chance most, as in "raised by spectrum; lowered by DM"."""
    phrases = [f"{way} by {_WORDS[group]}" for group in GROUPS for way in ("lowered", "raised")] + [""]
    texts = [["; ".join(filter(None, (one, other))) or "a typical burst" for other in phrases] for one in phrases]
    strongest = np.argsort(-np.abs(np.log(np.maximum(factors, 1e-300))), axis=1, kind="stable")[:, :2]
    top = np.take_along_axis(factors, strongest, axis=1)
    phrase = np.where((top > _NOTABLE_FACTOR) | (top < 1 / _NOTABLE_FACTOR), 2 * strongest + (top > 1), -1)
    return np.array(texts, dtype=object)[phrase[:, 0], phrase[:, 1]]


def _caveats(model: RepeaterModel, x: np.ndarray, exposure_h: np.ndarray, dm_excess: np.ndarray) -> np.ndarray:
    lacks = {
        **{f"{word} far outside the training range": far for word, far in model.far_outside(x).items()},
        f"{BELOW_THE_GALAXY}, and the model knows only FRBs": dm_excess < 0,
        "scored without a DM": np.isnan(x[:, INPUTS.index("log_dm")]),
        "scored at a typical S/N": np.isnan(x[:, INPUTS.index("log_snr")]),
        "no exposure, so no p_seen_repeating": np.isnan(exposure_h),
        "the model was trained without exposures": np.full(len(x), model.reference_exposure_h is None),
    }
    return list_marks(lacks)


def predict(catalogue: Catalogue, model: RepeaterModel | None = None) -> pd.DataFrame:
    """One row per burst, the likeliest repeater first. Bursts that cannot be scored come last, with a `message`."""
    model = model or RepeaterModel.load()
    rows = read_catalogue(catalogue, needed=())
    bursts, burst = gather(rows), rows["tns_name"].factorize()[0]
    places = positions_and_dms(rows).groupby(burst).first()
    scored = np.flatnonzero(bursts.problem == "")
    x, exposure_h = bursts.x[scored], bursts.exposure_h[scored]
    alone, seen = model.probabilities(x, exposure_h)
    factors = _factors(model, x, alone)
    scores = pd.DataFrame({"p_repeater": alone, "p_seen_repeating": seen, "reason": _reasons(factors)}, index=scored)
    scores[[f"factor_{group}" for group in GROUPS]] = factors
    message = bursts.problem.copy()
    unread, bad = np.full(len(message), "", dtype=object), bad_cells(rows, _CARRIED)
    unread[burst[bad != ""]] = bad[bad != ""]
    message[scored] = joined(unread[scored], _caveats(model, x, exposure_h, places["dm_excess"].to_numpy()[scored]))
    is_far = np.zeros(len(message), bool)
    is_far[scored] = np.any(list(model.far_outside(x).values()), axis=0)

    names = pd.Series(bursts.name, name="tns_name")
    table = names.to_frame().join(scores).fillna({"reason": ""})
    table["in_training"] = [mark in model.trained_on for mark in fingerprints(current_names(names).tolist())]
    table["outside_training"] = is_far
    table["repeater_name"] = bursts.repeater
    table[list(places)] = places
    table["message"] = message
    table = table.sort_values("p_repeater", ascending=False, kind="stable", ignore_index=True)
    table.insert(3, "rank", pd.Series(range(1, len(scored) + 1), dtype="Int64"))
    return table
