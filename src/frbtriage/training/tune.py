"""The random search of Frabjous, section 4.3, on Optuna."""

import logging
import re
import shutil
import uuid
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import optuna
import torch
from optuna.distributions import CategoricalDistribution
from optuna.storages.journal import JournalFileBackend, JournalStorage
from optuna.trial import FrozenTrial, TrialState

from frbtriage.plumbing.errors import InputError, UsageError
from frbtriage.plumbing.fingerprints import fingerprint
from frbtriage.plumbing.folders import check_folder_name
from frbtriage.plumbing.locks import locked
from frbtriage.plumbing.output import Kind, check_output, opening, whole_file
from frbtriage.plumbing.tables import write_table
from frbtriage.plumbing.versions import check_version
from frbtriage.training.dataset import Dataset, build_dataset
from frbtriage.training.search_space import BEST_FILE, FORMAT, FORMAT_VERSION, TABLE_2, as_changes, best_as_text
from frbtriage.training.settings import Settings, usual_for
from frbtriage.training.trainers import train_network

_log = logging.getLogger(__name__)

JOURNAL_FILE = "study.journal"
_BEST = Kind("a tuning result", lambda path: f'"format": "{FORMAT}"' in opening(path))


def tune(
    settings: Settings, folder: Path, *, trials: int = 100, repeats: int = 2, jobs: int | None = None, command: str = ""
) -> list[dict[str, Any]]:
    """Search for each network's hyperparameters, and return each one's best trial so far.

    Any number of processes may do this in one `folder`, at once or in turn. A trial's values and result depend on
    its number and the seed alone, so the study is the same however it was shared or interrupted.
    """
    if not usual_for(settings.architecture).takes_image:
        raise UsageError("Table 2 is for the paper's networks: give --architecture pairwise or multiclass")
    check_folder_name(folder)
    check_output(folder / BEST_FILE, _BEST)
    folder.mkdir(parents=True, exist_ok=True)
    if jobs is not None:
        torch.set_num_threads(jobs)
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    work, turn = folder / "unfinished", partial(locked, folder / ".lock", wait=True)
    with turn():
        if work.exists() and not any(work.glob("worker-*.lock")):  # a finished study removes this folder
            raise UsageError(f"{work} was not made by frbtriage tune, which needs that name; choose another folder")
        studies = _open_studies(folder, settings, repeats, command)
        work.mkdir(exist_ok=True)
        (presence := ExitStack()).enter_context(locked(work / f"worker-{uuid.uuid4().hex}.lock"))

    def pending() -> list[tuple[str, int]]:
        done = {name: _finished(study) for name, study in studies.items()}
        return [(name, number) for number in range(trials) for name in studies if number not in done[name]]

    try:
        if pending():
            with turn():
                dataset = build_dataset(settings, work, jobs=jobs)
        for name, number in pending() + pending():  # the second round takes over from workers that died meanwhile
            with locked(work / f"{name}-{number}.lock") as ours:
                if ours is not False and number not in _finished(studies[name]):
                    _run_trial(studies[name], number, settings, repeats, dataset, work)
                    with turn():
                        _write_results(studies, folder)
    finally:
        presence.close()

    with turn():
        if left := len(pending()):
            _log.info(f"{left} trials are still with other workers")
        elif work.exists() and all(map(_is_free, work.glob("worker-*.lock"))):
            shutil.rmtree(work)
        return _write_results(studies, folder)


def _is_free(lock: Path) -> bool:
    with locked(lock) as free:
        return free is not False


def _options(identity: dict[str, Any]) -> list[str]:
    """The words of a command that decide a study. They outlast a release, which the settings' fingerprint may not."""
    return re.sub(r" --(output|trials|jobs) ('[^']*'|\S+)", "", str(identity.get("command"))).split()


def _open_studies(folder: Path, settings: Settings, repeats: int, command: str) -> dict[str, optuna.Study]:
    identity = {"format_version": FORMAT_VERSION, "settings": fingerprint((settings, repeats)), "command": command}
    try:
        storage = JournalStorage(JournalFileBackend(str(folder / JOURNAL_FILE)))
        earlier = [study.user_attrs for study in storage.get_all_studies() if len(study.user_attrs) == len(identity)]
    except (ValueError, KeyError, TypeError, AssertionError) as error:
        raise InputError(f"{folder / JOURNAL_FILE} is not an Optuna journal, or is damaged: {error}") from error
    for found in earlier:
        check_version(folder, found.get("format_version"), FORMAT_VERSION)
        if found.get("settings") != identity["settings"] and not (command and _options(found) == _options(identity)):
            raise UsageError(
                f"{folder} holds a study with other settings ({found.get('command')}); "
                "repeat that command, or choose another folder"
            )
    studies = {}
    for name in settings.networks:
        studies[name] = optuna.create_study(storage=storage, study_name=name, direction="maximize", load_if_exists=True)
        for key in identity.keys() - studies[name].user_attrs.keys():
            studies[name].set_user_attr(key, identity[key])
    return studies


def _finished(study: optuna.Study) -> dict[int, FrozenTrial]:
    return {trial.user_attrs["number"]: trial for trial in study.get_trials(False, [TrialState.COMPLETE])}


def _run_trial(
    study: optuna.Study, number: int, settings: Settings, repeats: int, dataset: Dataset, work: Path
) -> None:
    for other in study.get_trials(False, [TrialState.RUNNING]):
        if other.user_attrs.get("number") == number:  # we hold its lock, so its worker is gone
            study.tell(other.number, state=TrialState.FAIL)
    name = study.study_name
    seeds = np.random.SeedSequence([settings.seed, number]).generate_state(1 + repeats).tolist()
    study.sampler = optuna.samplers.RandomSampler(seeds[0])
    trial = study.ask({key: CategoricalDistribution(values) for key, values in TABLE_2.items()})
    trial.set_user_attr("number", number)

    checkpoints, accuracies = [work / f"{name}-{number}-{run}.pt" for run in range(repeats)], []
    for run, checkpoint in enumerate(checkpoints, 1):
        own = replace(settings, seed=seeds[run], **as_changes(trial.params))
        _, history = train_network(own, name, dataset, checkpoint, f"{name}, trial {number}, run {run}: epoch")
        accuracies.append(max(epoch["validation_accuracy"] for epoch in history))
    trial.set_user_attr("accuracies", accuracies)
    study.tell(trial, float(np.mean(accuracies)))
    for checkpoint in checkpoints:
        checkpoint.unlink()


def _write_results(studies: dict[str, optuna.Study], folder: Path) -> list[dict[str, Any]]:
    rows: list[dict[str, Any]] = [
        {"network": name, "trial": number, "accuracy": round(trial.value or 0, 5)}
        | {"accuracy_spread": round(float(np.std(trial.user_attrs["accuracies"])), 5)}
        | {key: trial.params[key] for key in TABLE_2}
        for name, study in studies.items()
        for number, trial in sorted(_finished(study).items())
    ]
    best = {row["network"]: row for row in sorted(rows, key=lambda row: row["accuracy"])}
    if rows:
        write_table(rows, folder / "trials.csv")
        with whole_file(folder / BEST_FILE, _BEST) as scratch:
            scratch.write_text(best_as_text(best))
    return [best[name] for name in studies if name in best]
