"""Knowing a folder of outputs that has no hidden list, because release 0.1.0 wrote it or its files were copied."""

import re
from pathlib import Path

from frbtriage.plumbing.output import opening

_PNG = "\ufffdPNG"
_ZIP = "PK"
_ONE_RUN_S = 600  # a file that changed longer before or after its fellows is the user's


def _pictures(names: str) -> dict[str, str]:
    return {f"{name}.png": _PNG for name in names.split()}


# By kind of folder, each file and the pattern of its opening. The first is always written, and by no other command.
_FILES = {
    "demo": {"results.csv": r"file,name,status,.*\n,sim01,", "report.html": "<!doctype html>", **_pictures("gallery")},
    "evaluation": {
        "scores.csv": "data,count,metric,",
        "answers.csv": "name,label,type,snr,p_",
        "pairs.csv": "pair,count,threshold,",
        "accuracy_by_snr.csv": "snr,count,accuracy,",
        **_pictures("confusion confidence_matrix violins pair_confusions error_rates accuracy_by_snr training"),
    },
    "population": {
        "fractions.csv": "type,count,raw_fraction,",
        "confusion.csv": "true_type,called_",
        "parameters.csv": "parameter,group,count,",
        "repeaters.csv": "parameter,repeater_sources,",
        "map.csv": "name,type,group,cluster,",
        "clusters.csv": "cluster,count,",
        **_pictures("fractions parameters_by_type parameters_by_source map"),
    },
    "study": {
        "scores.csv": "model,f2_mean,",
        "importances.csv": "model,feature,importance,",
        "left_out.csv": "tns_name,sub_num,message",
        "later_check.csv": "list",
        **{f"candidates_{name}.csv": "tns_name," for name in ("vote", "knn", "strongest")},
        **_pictures("corner tree boundary confusion importances"),
    },
    "model": {
        "card.json": r'\{\s*"format": "frbtriage morphology model"',
        "network.onnx": "",
        "weights.npz": _ZIP,
        "anomaly.npz": _ZIP,
        "decision.json": r'\{"format',
    },
    "repeater-model": {"repeaters.json": r'\{\s*"format": "frbtriage repeater model"'},
}


def unlisted_outputs(folder: Path, kind: str) -> list[Path]:
    """The files in `folder` that an earlier output of this kind has left, as far as they show it themselves."""
    starts = _FILES.get(kind, {})
    files = [folder / name for name in starts if (folder / name).is_file()]
    files = [file for file in files if re.match(starts[file.name], opening(file))]
    if not files or files[0].name != next(iter(starts)):
        return []
    if kind == "model":  # which gains its anomaly reference at any time
        return files
    return [file for file in files if abs(file.stat().st_mtime - files[0].stat().st_mtime) < _ONE_RUN_S]
