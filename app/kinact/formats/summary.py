"""Summaries of a recording or a dataset, for `kinact info`."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from kinact.formats.calibration.proportions import STANDARD_HEIGHT_METRES, measure_proportions, sample_rows
from kinact.formats.datasets.dataset import find_item, read_dataset
from kinact.formats.datasets.item import CLASS_DIRECTORIES, LABELLED, UNLABELLED, Dataset, Item
from kinact.formats.datasets.labels import LABELS_FILE
from kinact.formats.datasets.validation import validate_dataset
from kinact.formats.registry import FORMATS, detect_format
from kinact.skeleton import BACKGROUND_LABEL, NOT_TRACKED, TRACKED
from kinact.utils.console import ProgressCallback
from kinact.utils.names import get_natural_sort_key

_DATASET_TITLES = {
    **{entry.kind: entry.title for entry in FORMATS},
    LABELLED: f"a directory with a {LABELS_FILE}",
    CLASS_DIRECTORIES: "a directory per class",
    UNLABELLED: "a directory of recordings",
}


def summarize_path(path: Path, progress: ProgressCallback | None = None, **options: Any) -> dict[str, Any]:
    """Return a JSON-compatible summary. Every recording of a dataset is loaded, to find the unreadable ones.

    Parameters
    ----------
    path
        A recording, a dataset's directory, or its labels.csv.
    progress
        Called as the recordings of a dataset are loaded.
    **options
        As for `read`.
    """
    if path.is_dir() or path.name.lower() == LABELS_FILE:
        return _summarize_dataset(validate_dataset(read_dataset(path, **options), progress))
    item = find_item(path)
    spans = () if "clip" in options else item.spans
    return _summarize_item(replace(item, path=path, spans=spans, options=item.options | options))


def _count_labels(items: Iterable[Item]) -> dict[str, int]:
    return dict(sorted(Counter(span.label for item in items for span in item.spans).items()))


def _sort_distinct(names: Iterable[str | None]) -> list[str]:
    return sorted(set(filter(None, names)), key=get_natural_sort_key)


def _summarize_item(item: Item) -> dict[str, Any]:
    recording = item.load()
    steps = np.diff(recording.times)
    points = recording.positions[recording.states != NOT_TRACKED]
    size = (
        measure_proportions(recording.layout, sample_rows(recording.positions)).size
        if len(points)
        else np.nan
    )
    return {
        "path": str(item.path),
        "format": detect_format(item.path).title,
        "frames": len(recording),
        "frames_with_a_body": len(np.unique(recording.row_frames)),
        "duration": round(recording.duration, 6),
        "rate": round(1 / float(np.median(steps[steps > 1e-9])), 2) if (steps > 1e-9).any() else None,
        "bodies": list(recording.bodies),
        "joints": len(recording.layout),
        "joint_names": list(recording.layout.joints),
        "tracked": round(float((recording.states == TRACKED).mean()), 4) if len(points) else 0.0,
        "height": round(size * STANDARD_HEIGHT_METRES, 2) if np.isfinite(size) else None,
        "distance": round(float(np.median(points[:, 2])), 2) if len(points) else None,
        "labels": _count_labels([item]),
        "subject": item.subject,
        "notes": list(recording.notes),
    }


def _summarize_dataset(dataset: Dataset) -> dict[str, Any]:
    labels = _count_labels(dataset.items)
    return {
        "path": str(dataset.directory),
        "format": _DATASET_TITLES[dataset.kind],
        "kind": dataset.kind,
        "recordings": len(dataset.items),
        "clips": sum(labels.values()) - labels.get(BACKGROUND_LABEL, 0),
        "labels": labels,
        "either_side": sorted(dataset.either_side),
        "subjects": _sort_distinct(item.subject for item in dataset.items),
        "cameras": _sort_distinct(item.camera for item in dataset.items),
        "skipped": [{"name": name, "why": reason} for name, reason in dataset.skipped],
        "notes": list(dataset.notes),
        "first": _summarize_item(dataset.items[0]) if dataset.items else None,
    }
