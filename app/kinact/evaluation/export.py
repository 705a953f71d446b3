"""Clips to classify or describe, and the files that hold their predictions and features."""

import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from kinact.errors import KinactError
from kinact.evaluation.clip_scores import Prediction
from kinact.evaluation.clips import UNLABELLED_SPAN, Clip, JobLog
from kinact.formats import LABELS_FILE, Item, find_item, read_dataset
from kinact.formats.text.tables import format_rows
from kinact.skeleton import BACKGROUND_LABEL
from kinact.utils.arrays import FloatArray
from kinact.utils.files import atomic_write
from kinact.utils.names import normalize_name

CLIP_COLUMNS = ("name", "path", "subject", "camera", "start", "end", "label")
PREDICTION_COLUMNS = (*CLIP_COLUMNS, "predicted", "probability")
FEATURE_COLUMNS = (*CLIP_COLUMNS, "recipe")
_ARCHIVE_MEMBERS = {f"{name}.npy" for name in (*FEATURE_COLUMNS, "features", "feature_names")}


def collect_clips(
    paths: Sequence[Path], read_options: Mapping[str, Any], log: JobLog
) -> tuple[list[Clip], str]:
    """Return the clips of some recordings and datasets, and the kind of the first dataset, if any.

    Each labelled action is a clip, and so is the whole of each recording without a labelled action.

    Parameters
    ----------
    paths
        Recordings, dataset directories or labels.csv files.
    read_options
        Keyword arguments for `read`.
    log
        Receives what is not used.
    """
    clips: list[Clip] = []
    kinds = []
    for path in paths:
        if path.is_file() and normalize_name(path.name) != LABELS_FILE:
            item = find_item(path)
            clips += _list_item_clips(replace(item, options=item.options | dict(read_options)))
            continue
        if not path.exists():
            raise KinactError(f"There is no file or directory {path}. Check the path.")
        dataset = read_dataset(path, **read_options)
        kinds.append(dataset.kind)
        log.skipped += dataset.skipped
        log.notes += dataset.notes
        clips += (clip for item in dataset.items for clip in _list_item_clips(item))
    if not clips:
        raise KinactError(f"There is no recording in {', '.join(map(str, paths))}.")
    return clips, next(iter(kinds), "")


def _list_item_clips(item: Item) -> list[Clip]:
    spans = [span for span in item.spans if span.label != BACKGROUND_LABEL]
    return [Clip(item, span) for span in spans or (UNLABELLED_SPAN,)]


def check_output_path(path: Path, columns: Sequence[str], suffixes: Sequence[str] = (".csv",)) -> None:
    """Raise a `KinactError` unless a path is new, or holds an earlier output of the same kind.

    Parameters
    ----------
    path
        The file to write.
    columns
        `PREDICTION_COLUMNS` or `FEATURE_COLUMNS`.
    suffixes
        The accepted file extensions.
    """
    if path.suffix.lower() not in suffixes or normalize_name(path.name) == LABELS_FILE:
        raise KinactError(
            f"--output is {path}; expected a {' or '.join(suffixes)} file other than {LABELS_FILE}."
        )
    if not path.parent.is_dir():
        raise KinactError(f"There is no directory {path.parent}. Create it, or choose another --output.")
    if path.exists() and not (path.is_file() and _is_replaceable(path, columns)):
        raise KinactError(f"{path} exists and was not written by this command. Choose another --output.")


def _is_replaceable(path: Path, columns: Sequence[str]) -> bool:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            return path.suffix.lower() == ".npz" and set(archive.namelist()) == _ARCHIVE_MEMBERS
    header = f"{','.join(columns)},".encode("utf-8-sig")
    with path.open("rb") as file:
        return file.read(len(header)) in (header, b"")


def write_predictions(
    path: Path, predictions: Sequence[Prediction], labels: Sequence[str], probabilities: FloatArray
) -> None:
    """Write a CSV file with a row per clip.

    Parameters
    ----------
    path
        The file.
    predictions
        One per clip.
    labels
        The classifier's labels.
    probabilities
        Shape (clips, labels).
    """
    check_output_path(path, PREDICTION_COLUMNS)
    header = (*PREDICTION_COLUMNS, *(f"probability {label}" for label in labels))
    _write_csv(path, header, [prediction.to_record() for prediction in predictions], probabilities)


def write_features(
    path: Path, clips: Sequence[Clip], recipe: str, feature_names: Sequence[str], features: FloatArray
) -> None:
    """Write a CSV file with a row per clip, or a NumPy archive with an array per column.

    Parameters
    ----------
    path
        A .csv or .npz file.
    clips
        The clips.
    recipe
        The name of the recipe.
    feature_names, features
        Shapes (features,) and (clips, features).
    """
    check_output_path(path, FEATURE_COLUMNS, (".csv", ".npz"))
    records = [clip.to_record() | {"recipe": recipe} for clip in clips]
    if path.suffix.lower() == ".csv":
        _write_csv(path, (*FEATURE_COLUMNS, *feature_names), records, features)
        return
    arrays: dict[str, Any] = {"features": features, "feature_names": np.array(feature_names, str)}
    for column in FEATURE_COLUMNS:
        values = [record[column] for record in records]
        is_time = column in ("start", "end")
        arrays[column] = (
            np.array(values, float) if is_time else np.array([value or "" for value in values], str)
        )
    with atomic_write(path) as file:
        np.savez(file, allow_pickle=False, **arrays)


def _write_csv(
    path: Path, header: Sequence[str], records: Sequence[Mapping[str, str | float | None]], values: FloatArray
) -> None:
    """Write each record, followed by its row of `values`. Only text is escaped, so numbers stay numbers."""
    number_format = ",%.9g" * values.shape[1] + "\r\n"  # nine digits reproduce a float32 exactly
    with atomic_write(path) as file:
        file.write(format_rows([header]).encode("utf-8-sig"))
        for record, row in zip(records, values, strict=True):
            cells = ",".join(map(_format_cell, record.values()))
            file.write((cells + number_format % tuple(row.tolist())).encode(errors="replace"))


def _format_cell(value: str | float | None) -> str:
    if isinstance(value, str):
        return format_rows([[value]]).removesuffix("\r\n")
    return "" if value is None else f"{value:.9g}"
