"""The repeater model under scikit-learn's conventions."""

from dataclasses import replace
from os import PathLike
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from frbtriage.catalogues.chime import Catalogue, read_catalogue
from frbtriage.plumbing.errors import InputError
from frbtriage.repeaters.bursts import gather
from frbtriage.repeaters.model import RepeaterModel
from frbtriage.repeaters.training import fit_model, labelled_bursts


class RepeaterClassifier(ClassifierMixin, BaseEstimator):
    """`X` is a catalogue, or some rows of one, and there is one answer per row: a burst's sub-bursts share theirs.

    The probability is `p_repeater`, or with `use_exposure` it is `p_seen_repeating` wherever the exposure is known.
    A burst that cannot be scored gets the share of repeaters among the training sources.
    """

    def __init__(self, *, use_exposure: bool = False, random_state: int = 0) -> None:
        self.use_exposure = use_exposure
        self.random_state = random_state

    @classmethod
    def load(cls, folder: str | PathLike[str] | None = None, *, use_exposure: bool = False) -> Self:
        """A classifier that is already fitted: the model in `folder`, or the shipped one."""
        return cls(use_exposure=use_exposure)._holding(RepeaterModel.load(folder))

    def _holding(self, model: RepeaterModel) -> Self:
        self.model_, self.classes_ = model, np.array([False, True])
        return self

    def fit(self, X: Catalogue, y: Any = None, groups: Any = None) -> Self:
        """`y` marks the rows of repeaters and `groups` names their sources; both default to `repeater_name`."""
        table = read_catalogue(X, needed=())
        bursts = labelled_bursts(table) if y is None else gather(table)
        labels = table["repeater_name"] != "" if y is None else y
        if np.shape(labels) != (len(table),) or not np.isin(labels, (0, 1)).all():
            raise InputError(f"y should hold True or False for each of {len(table)} rows; its shape is {np.shape(y)}")
        rows = np.flatnonzero(~table["tns_name"].duplicated())
        sources = np.where(bursts.y, bursts.repeater, bursts.name) if groups is None else np.asarray(groups, str)[rows]
        bursts = replace(bursts, repeater=np.where(np.asarray(labels, bool)[rows], sources, "").astype(object))
        return self._holding(fit_model(bursts, seed=self.random_state))

    def predict_proba(self, X: Catalogue) -> np.ndarray:
        """The chances of not being, and of being, seen to repeat."""
        check_is_fitted(self)
        table = read_catalogue(X, needed=())
        bursts, about = gather(table), self.model_.about
        alone, seen = self.model_.probabilities(bursts.x, bursts.exposure_h if self.use_exposure else None)
        chance = np.where(np.isnan(seen), alone, seen)
        chance[bursts.problem != ""] = about["repeaters"] / (about["repeaters"] + about["one_offs"])
        return np.column_stack([1 - chance, chance])[pd.factorize(table["tns_name"])[0]]

    def predict(self, X: Catalogue) -> np.ndarray:
        """Whether a repeat is more likely than not. Few bursts get so far: rank by `predict_proba` instead."""
        return self.predict_proba(X)[:, 1] > 0.5
