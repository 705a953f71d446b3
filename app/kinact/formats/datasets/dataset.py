"""Discovery of datasets: published ones, a labels.csv, a directory per class, or unlabelled recordings."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from kinact.errors import KinactError
from kinact.formats.datasets.item import (
    CLASS_DIRECTORIES,
    LABELLED,
    UNLABELLED,
    Dataset,
    Item,
    Skipped,
    normalize_subject,
)
from kinact.formats.datasets.labelled import LabelsIndex
from kinact.formats.datasets.labels import LABELS_FILE, get_canonical_spelling
from kinact.formats.datasets.settings import LIBRARY_FILE
from kinact.formats.datasets.validation import require_items
from kinact.formats.limits import MAX_DIRECTORY_DEPTH, MAX_FILES, check_limit
from kinact.formats.options import ReadOptions
from kinact.formats.registry import find_format_by_filename, is_recording_file, read
from kinact.skeleton import BACKGROUND_LABEL, Recording, Span
from kinact.utils.cache import cache_by_file_status
from kinact.utils.names import get_natural_sort_key, normalize_name
from kinact.utils.paths import find_entry

__all__ = [
    "CLASS_DIRECTORIES",
    "LABELLED",
    "UNLABELLED",
    "Dataset",
    "Item",
    "Skipped",
    "find_item",
    "normalize_subject",
    "read_dataset",
]

MAX_LABELS_DEPTH = 3  # the parent directories of a file that are searched for a labels.csv
_SYSTEM_FILES = ("thumbs.db", "desktop.ini")
_COMPANION_SUFFIXES = (".asf", ".tagstream", ".md")  # files that belong beside recordings
_SPLIT_NAMES = frozenset(("train", "training", "test", "testing", "val", "valid", "validation"))

_read_index = cache_by_file_status(LabelsIndex)


def read_dataset(path: str | PathLike[str], **options: Any) -> Dataset:
    """List a dataset's recordings and labels.

    A recording is loaded only if its labels need its clock or its frame numbers.

    Parameters
    ----------
    path
        A published dataset's directory, a labels.csv or its directory, a directory with a subdirectory
        per class, or a directory of unlabelled recordings.
    **options
        Reading options for every recording, as for `read`.
    """
    path = Path(path)
    ReadOptions.parse(options)
    options = {name: value for name, value in options.items() if value is not None}
    dataset = require_items(_discover_dataset(path, options))
    if options:
        items = tuple(replace(item, options=item.options | options) for item in dataset.items)
        return replace(dataset, items=items)
    return dataset


def find_item(path: str | PathLike[str]) -> Item:
    """Return one file with the labels and reading options that its dataset gives it, if any.

    Parameters
    ----------
    path
        A recording's file.
    """
    path = Path(path)
    unlabelled = Item(path.name, path)
    with suppress(KinactError, OSError):
        for directory in Path(os.path.normpath(path.absolute())).parents[:MAX_LABELS_DEPTH]:
            if labels := find_entry(directory, LABELS_FILE):
                index, name = _read_index(labels), normalize_name(path.name)
                for file in index.rows_by_file:
                    if normalize_name(file.name) == name and file.samefile(path):
                        unlabelled = replace(unlabelled, options=index.get_options(file))
                        return index.build_item(file)
        items = _read_published(path.parent, [path]).items
        if len(items) == 1:
            return items[0]
        if items:
            return Item(path.name, path, spans=tuple(_convert_clips_to_spans(items, read(path))))
    return unlabelled


def _convert_clips_to_spans(items: Iterable[Item], recording: Recording) -> Iterator[Span]:
    """Yield the clips of one file as intervals. In the whole file, a clip's number is its body's id."""
    row_times = recording.row_times
    for item in items:
        if len(times := row_times[recording.row_bodies == item.options["clip"]]):
            yield Span(item.spans[0].label, float(times[0]), float(times[-1]))


def _discover_dataset(path: Path, options: Mapping[str, Any]) -> Dataset:
    if not path.exists():
        raise KinactError(f"There is no directory {path}. Check the path.")
    if labels := (path if normalize_name(path.name) == LABELS_FILE else find_entry(path, LABELS_FILE)):
        return LabelsIndex(labels, options).build_dataset()
    if not path.is_dir():
        if (dataset := _read_published(path.parent, [path])).kind:
            return dataset
        raise KinactError(f"{path} is a file, not a dataset. Give a directory; unpack an archive first.")
    files = _list_files(path)
    datasets = _find_nested_datasets(files, options)
    if len(datasets) > 1:
        names = ", ".join(f"{found.directory.relative_to(path)} ({found.kind})" for found in datasets[:8])
        raise KinactError(f"{path} holds {len(datasets)} datasets: {names}. Give the directory of one.")
    if datasets and (datasets[0].items or datasets[0].kind == LABELLED):
        return datasets[0]
    # Files with a published dataset's names but without its label files can be sorted into classes.
    if class_directories := _read_class_directories(path, files):
        return class_directories
    return datasets[0] if datasets else _read_unlabelled(path, files)


def _find_nested_datasets(files: Sequence[Path], options: Mapping[str, Any]) -> list[Dataset]:
    label_files = [file for file in files if normalize_name(file.name) == LABELS_FILE]
    directories = {file.parent for file in label_files}
    datasets = [
        LabelsIndex(file, options).build_dataset()
        for file in label_files
        if directories.isdisjoint(file.parent.parents)
    ]
    files_by_kind: dict[str, list[Path]] = defaultdict(list)
    for file in [file for file in files if directories.isdisjoint(file.parents)] if directories else files:
        if (known := find_format_by_filename(file.name)) and known.kind:
            files_by_kind[known.kind].append(file)
    for kind_files in files_by_kind.values():
        root = Path(os.path.commonpath({file.parent for file in kind_files}))
        datasets.append(_read_published(root, kind_files))
    return datasets


def _list_files(directory: Path) -> list[Path]:
    """Return the files in natural order, without hidden files and those of archivers and file managers."""
    files: list[Path] = []
    visited = set()
    for parent, directories, names in directory.walk(follow_symlinks=True):
        if (resolved := parent.resolve()) in visited:
            directories.clear()
            continue
        visited.add(resolved)
        is_deepest = len(parent.parts) - len(directory.parts) >= MAX_DIRECTORY_DEPTH
        directories[:] = sorted(
            (name for name in directories if not (is_deepest or name.startswith((".", "__")))),
            key=get_natural_sort_key,
        )
        files += [
            parent / name
            for name in sorted(names, key=get_natural_sort_key)
            if not name.startswith((".", "~$")) and name.lower() not in _SYSTEM_FILES
        ]
        check_limit(str(directory), len(files), MAX_FILES, "files or more")
    return files


def _read_class_directories(directory: Path, files: Iterable[Path]) -> Dataset | None:
    """Label each recording with its top-level subdirectory. None if no subdirectory has a recording."""
    if (directory / LIBRARY_FILE).exists():  # a library whose labels.csv is missing
        return None
    spellings = {BACKGROUND_LABEL: BACKGROUND_LABEL}
    items, skipped = [], []
    for file in files:
        relative = file.relative_to(directory)
        is_in_class = len(relative.parts) > 1
        if is_recording_file(file):
            label = get_canonical_spelling(relative.parts[0].strip(), spellings) if is_in_class else ""
            items.append(Item(relative.as_posix(), file, spans=(Span(label),) if label else ()))
        elif is_in_class and file.suffix.lower() not in _COMPANION_SUFFIXES:
            skipped.append((relative.as_posix(), "it is not a recording in a format that Kinact reads"))
    if not any(item.spans for item in items):
        return None
    if parent := _find_parent_of_classes(items):
        note = (
            f"{directory}: the subdirectories of {parent} look like the classes, so no label is read. "
            f"Give {directory / parent}, or add a {LABELS_FILE}."
        )
        return Dataset(UNLABELLED, directory, tuple(replace(item, spans=()) for item in items), notes=(note,))
    return Dataset(CLASS_DIRECTORIES, directory, tuple(items), tuple(skipped))


def _find_parent_of_classes(items: Sequence[Item]) -> str | None:
    """Return a top-level subdirectory if it is an archive's only one, or a split such as `train`."""
    paths = [item.name.split("/") for item in items if item.spans]
    names = sorted({parts[0] for parts in paths}, key=lambda name: ("train" not in name.lower(), name))
    has_classes = all(len(parts) > 2 for parts in paths) and len({parts[1] for parts in paths}) > 1
    is_container = len(names) == 1 or _SPLIT_NAMES.issuperset(map(normalize_name, names))
    return names[0] if has_classes and is_container else None


def _read_unlabelled(directory: Path, files: Iterable[Path]) -> Dataset:
    items = [Item(file.relative_to(directory).as_posix(), file) for file in files if is_recording_file(file)]
    if not items:
        raise KinactError(
            f"{directory} is not a dataset: it holds no recordings. Give an unpacked published dataset, "
            f"a directory with a {LABELS_FILE}, or one with a subdirectory of recordings per gesture."
        )
    return Dataset(UNLABELLED, directory, tuple(items))


def _read_published(directory: Path, files: Iterable[Path]) -> Dataset:
    dataset = Dataset("", directory, ())
    items: dict[str, Item] = {}
    skipped: list[Skipped] = []
    for file in files:
        known = find_format_by_filename(file.name)
        if known is None or known.clips is None:
            continue
        dataset = Dataset(known.kind, directory, (), (), known.either_side, known.labels)
        try:
            clips = known.clips(file)
        except KinactError as error:
            skipped.append((file.name, str(error).rstrip(".")))
            continue
        for clip in clips:
            options = {} if clip.number is None else {"clip": clip.number}
            item = Item(clip.name, file, clip.subject, clip.spans, clip.camera, options)
            # A duplicate could end up in both the training set and the test set.
            is_first = items.setdefault(clip.name.casefold(), item) is item
            skipped += clip.left_out if is_first else [(str(file), f"it is a duplicate of {clip.name}")]
    return replace(dataset, items=tuple(items.values()), skipped=tuple(skipped))
