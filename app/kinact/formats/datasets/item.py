"""The value types of a dataset."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from kinact.errors import KinactError
from kinact.formats.registry import read
from kinact.skeleton import BACKGROUND_LABEL, Recording, Span
from kinact.skeleton.identity import extract_track, filter_people_by_id, group_rows_by_person

# The values of `Dataset.kind` other than a published dataset's name.
LABELLED, UNLABELLED, CLASS_DIRECTORIES = "folder", "unlabelled", "class-directories"

type Skipped = tuple[str, str]  # the name of what is not used, and the reason


@dataclass(frozen=True)
class Item:
    """One labelled recording, not yet loaded.

    Parameters
    ----------
    name
        Its name in messages and reports.
    path
        The file.
    subject
        The performer's name or number.
    spans
        The labels, in seconds from the first frame.
    camera
        The camera's name or number.
    options
        Keyword arguments for `read`.
    excluded_spans
        Intervals that are neither a gesture nor background, such as deleted takes.
    body
        The subject's tracking id, if the file is shared by several subjects.
    """

    name: str
    path: Path
    subject: str | None = None
    spans: tuple[Span, ...] = ()
    camera: str | None = None
    options: dict[str, Any] = field(default_factory=dict, hash=False)
    excluded_spans: tuple[Span, ...] = ()
    body: int | None = None

    def load(self) -> Recording:
        """Read the recording. If `body` is set, other people are removed."""
        recording = read(self.path, **self.options)
        if self.body is None:
            return recording
        people = filter_people_by_id(recording, group_rows_by_person(recording), self.body)
        if len(people) != 1:
            raise KinactError(
                f"{self.name}: body {self.body} matches {len(people)} people in the file; expected 1. "
                "Correct the body column of labels.csv."
            )
        return extract_track(recording, people[0], self.body)


@dataclass(frozen=True)
class Dataset:
    """Labelled recordings, not yet loaded.

    Parameters
    ----------
    kind
        A published dataset's name, `LABELLED`, `CLASS_DIRECTORIES` or `UNLABELLED`.
    directory
        The dataset's root.
    items
        The recordings.
    skipped
        A (name, reason) for each file or row that is not in `items`.
    either_side
        The labels that may be performed with the left or the right side.
    published_labels
        The order of the labels, as published or as stored in a library.
    notes
        What the reader concluded about the labels.
    sensitivity
        A library's sensitivity, from 0 to 1. None for other datasets.
    """

    kind: str
    directory: Path
    items: tuple[Item, ...]
    skipped: tuple[Skipped, ...] = ()
    either_side: frozenset[str] = frozenset()
    published_labels: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    sensitivity: float | None = None

    @property
    def labels(self) -> tuple[str, ...]:
        """The gestures, those in `published_labels` first and the others sorted."""
        used = {span.label for item in self.items for span in item.spans} - {BACKGROUND_LABEL}
        return tuple(dict.fromkeys((*filter(used.__contains__, self.published_labels), *sorted(used))))


def normalize_subject(subject: str | None) -> str | None:
    """Return a subject or camera name without the zeros that a spreadsheet adds or removes.

    Parameters
    ----------
    subject
        A name or a number, such as `01` or `1.0`.
    """
    text = (subject or "").strip()
    number = re.fullmatch(r"0*([0-9]+?)(?:[.,]0+)?", text)
    return number[1] if number else text or None
