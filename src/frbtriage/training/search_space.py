"""The hyperparameters of Frabjous's Table 2, and the file in which a study leaves the best of them."""

import json
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from frbtriage.plumbing.errors import InputError, UsageError
from frbtriage.plumbing.versions import check_version
from frbtriage.training.settings import Settings, usual_for

FORMAT = "frbtriage tuning"
FORMAT_VERSION = 1
BEST_FILE = "best.json"
TABLE_2: dict[str, tuple[float, ...]] = {
    "dense_1": (16, 32, 64, 128),
    "dense_2": (8, 16, 32, 64),
    "learning_rate": (1e-5, 2e-5, 5e-5, 1e-4, 2e-4, 5e-4),
    "dropout": (0.15, 0.2, 0.25, 0.3, 0.35),
    "batch_size": (32, 64, 128),
}


def as_changes(values: Mapping[str, Any]) -> dict[str, Any]:
    """One value for each row of the table, as fields of Settings."""
    for name in TABLE_2:
        low, high = (0, 0.95) if name in ("learning_rate", "dropout") else (2, 4096)
        if not low <= values[name] <= high:
            raise ValueError(f"expected {name} from {low} to {high}, found {values[name]}")
    return {
        "dense": (int(values["dense_1"]), int(values["dense_2"])),
        "dropout": (values["dropout"],) * 2,
        "learning_rate": values["learning_rate"],
        "batch_size": int(values["batch_size"]),
    }


def best_as_text(best: Mapping[str, Mapping[str, Any]]) -> str:
    return json.dumps({"format": FORMAT, "format_version": FORMAT_VERSION, "networks": best}, indent=1) + "\n"


def with_tuned(settings: Settings, folder: Path) -> Settings:
    """`settings`, with the best hyperparameters of the study in `folder` for those networks that it covers."""
    if not usual_for(settings.architecture).takes_image:
        raise UsageError("--tuned goes with --architecture pairwise or multiclass")
    path = folder / BEST_FILE if folder.is_dir() else folder
    if not path.is_file():
        raise InputError(f"there is no {path}; frbtriage tune writes it")
    try:
        stored = json.loads(path.read_bytes())
        if stored["format"] != FORMAT:
            raise ValueError(f"expected the format {FORMAT!r}")
        check_version("it", stored["format_version"], FORMAT_VERSION)
        tuned = {name: as_changes(stored["networks"][name]) for name in settings.networks if name in stored["networks"]}
        if not tuned:
            raise ValueError(f"the study tuned {', '.join(stored['networks'])}, not {', '.join(settings.networks)}")
    except KeyError as error:
        raise InputError(f"{path}: the key {error} is missing") from error
    except (ValueError, TypeError) as error:
        raise InputError(f"{path}: {error}") from error
    return replace(settings, tuned=tuned)
