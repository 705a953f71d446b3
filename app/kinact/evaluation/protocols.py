"""Splits into training and test sets: the published protocols, and general ones for any dataset."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from kinact.errors import KinactError
from kinact.evaluation.clips import Clip
from kinact.formats import Dataset
from kinact.formats.datasets.item import normalize_subject
from kinact.formats.readers import msr_action3d
from kinact.formats.readers.ntu import is_ntu_120
from kinact.utils.arrays import BoolArray
from kinact.utils.names import get_natural_sort_key, normalize_keyword, normalize_name

MAX_LEAVE_ONE_OUT_CLIPS = 5000  # it trains once per clip
MAX_DEFAULT_LEAVE_ONE_OUT_CLIPS = 100
RANDOM_SPLIT_COUNT = 5
DEFAULT_FOLD_COUNT = 5
STREAM_FOLD_COUNT = 4

# The training subjects of each split. UTKinect's and Florence3D's are those of Vemulapalli et al., 2014.
_NTU_60_SUBJECTS = "1 2 4 5 8 9 13 14 15 16 17 18 19 25 27 28 31 34 35 38"
_PAPER_TRAINING_SUBJECTS = {
    "msr-action3d": "1 3 5 7 9",
    "utkinect": "2 5 7 8 9; 2 3 8 9 10; 2 3 6 7 8; 3 5 6 8 9; 2 4 5 6 10; "
    "3 6 7 8 9; 1 2 4 6 7; 2 7 8 9 10; 1 3 6 9 10; 1 6 8 9 10",
    "florence3d": "3 4 5 6 10; 1 3 5 9 10; 1 2 4 6 9; 2 3 6 8 10; 3 4 6 7 9; "
    "1 2 6 8 10; 1 2 6 7 10; 1 3 5 6 8; 2 3 6 9 10; 1 2 6 9 10",
    "ntu": _NTU_60_SUBJECTS,
    "ntu120": f"{_NTU_60_SUBJECTS} 45 46 47 49 50 52 53 54 55 56 57 58 59 70 74 78 "
    "80 81 82 83 84 85 86 89 91 92 93 94 95 97 98 100 103",
}
_ACTION_SETS = {
    "AS1": (2, 3, 5, 6, 10, 13, 18, 20),
    "AS2": (1, 4, 7, 8, 9, 11, 12, 14),
    "AS3": (6, 14, 15, 16, 17, 18, 19, 20),
}
_NTU_TRAINING_CAMERAS = ("2", "3")


@dataclass(frozen=True, eq=False)
class Fold:
    """One split of the clips.

    Parameters
    ----------
    name
        Its name in reports.
    train, test
        Masks of shape (clips,).
    """

    name: str
    train: BoolArray
    test: BoolArray


def get_dataset_kind(dataset: Dataset) -> str:
    """Return `dataset.kind`, or "ntu120" for NTU RGB+D 120, or "cmu" for a directory of CMU trials."""
    if dataset.kind == "ntu" and is_ntu_120(item.name for item in dataset.items):
        return "ntu120"
    return "cmu" if {item.path.suffix.lower() for item in dataset.items} == {".amc"} else dataset.kind


def choose_protocol(kind: str, clips: Sequence[Clip], requested: str | None) -> str:
    """Return the requested protocol, or else the published one, or the strictest that is affordable.

    Parameters
    ----------
    kind
        The result of `get_dataset_kind`.
    clips
        The dataset's clips.
    requested
        A value of `--protocol`, or None.
    """
    if requested is not None:
        return requested.strip()
    if kind in (*_PAPER_TRAINING_SUBJECTS, "msrc12", "cmu"):
        return "paper"
    if len(_list_subjects(clips)) > 1:
        return "leave-one-subject-out" if len(clips) <= MAX_LEAVE_ONE_OUT_CLIPS else "half-subjects"
    if len(clips) <= MAX_DEFAULT_LEAVE_ONE_OUT_CLIPS:
        return "leave-one-out"
    # k-fold groups by recording, which would leave a class untrained if one recording holds all of it.
    has_one_clip_per_recording = len({clip.item.name for clip in clips}) == len(clips)
    return "10-fold" if has_one_clip_per_recording and len(clips) <= MAX_LEAVE_ONE_OUT_CLIPS else "two-thirds"


def build_folds(kind: str, clips: Sequence[Clip], protocol: str) -> list[Fold]:
    """Return the folds of a protocol that have both training and test clips.

    Parameters
    ----------
    kind
        The result of `get_dataset_kind`.
    clips
        The dataset's clips.
    protocol
        A value of `--protocol`.
    """
    name, argument = _parse_protocol(protocol)
    if name == "subjects":
        folds = [_split_by_subject(clips, _parse_names(argument, _list_subjects(clips), "subject"))]
    elif name == "cameras":
        cameras = _sort_names(clip.item.camera for clip in clips)
        folds = [_split_by_camera(clips, _parse_names(argument, cameras, "camera"))]
    elif name == "k-fold":
        folds = _build_k_folds(clips, argument)
    elif name == "paper":
        folds = _build_paper_folds(kind, clips)
    elif name in _FOLD_BUILDERS and not argument:
        folds = _FOLD_BUILDERS[name](clips)
    else:
        raise KinactError(
            f"There is no protocol '{protocol}'. Choose paper, 5-fold, {', '.join(_FOLD_BUILDERS)}, "
            "subjects:1,3,5 or cameras:2,3 (the listed ones train)."
        )
    usable_folds = [fold for fold in folds if fold.train.any() and fold.test.any()]
    if not usable_folds:
        raise KinactError(
            f"The protocol '{protocol}' leaves no clips to train on, or none to test on. "
            "Choose another with --protocol, such as leave-one-out."
        )
    return usable_folds


def describe_folds(clips: Sequence[Clip], folds: Sequence[Fold]) -> list[str]:
    """Return notes on the `clips` and labels that `folds` omit, and on their overlap in subjects."""
    notes = []
    is_trained, is_tested = np.any([(fold.train, fold.test) for fold in folds], axis=0)
    if unused := [clips[index].name for index in np.flatnonzero(~is_trained & ~is_tested).tolist()]:
        notes.append(f"The protocol omits {len(unused)} clips: {', '.join(unused)}.")
    labels = np.array([clip.span.label for clip in clips])
    if untrained := sorted(
        {label for fold in folds for label in np.setdiff1d(labels[fold.test], labels[fold.train])}
    ):
        notes.append(
            f"Labels that a fold tests but does not train on count as errors: {', '.join(untrained)}."
        )
    subjects = np.array([clip.item.subject or "" for clip in clips])
    if len(set(subjects) - {""}) < 2:
        notes.append("Fewer than two subjects are named, so the accuracy is not that of held-out subjects.")
    elif any((set(subjects[fold.train]) & set(subjects[fold.test])) - {""} for fold in folds):
        notes.append("Test subjects also train, so the accuracy is not that of held-out subjects.")
    elif anonymous_count := int(((subjects == "") & ~is_tested).sum()):
        notes.append(f"Clips without a subject train in every fold, and are not tested: {anonymous_count:,}.")
    return notes


def build_stream_folds(dataset: Dataset, protocol: str | None) -> list[tuple[list[str], list[str]]]:
    """Return the training subjects and the test subjects of each fold, for continuous recordings.

    Parameters
    ----------
    dataset
        The recordings.
    protocol
        A value of `--protocol` that splits by subject. None is "paper".
    """
    subjects, kind = _sort_names(item.subject for item in dataset.items), get_dataset_kind(dataset)
    name, argument = _parse_protocol(protocol or "paper")
    if name not in ("paper", "k-fold", "leave-one-subject-out", "subjects"):
        raise KinactError(
            f"Streams are split by subject, which '{protocol}' does not do. "
            "Choose paper, 5-fold, leave-one-subject-out or subjects:1,3,5."
        )
    if len(subjects) < 2:
        splits = []
    elif name == "subjects":
        splits = [_parse_names(argument, subjects, "subject")]
    elif name == "paper" and kind in _PAPER_TRAINING_SUBJECTS:
        splits = _get_paper_splits(kind)[:1]
    elif name == "k-fold":
        splits = _split_subjects(subjects, _parse_fold_count(argument, len(subjects), "subjects"))
    else:
        splits = _split_subjects(
            subjects, min(STREAM_FOLD_COUNT, len(subjects)) if name == "paper" else len(subjects)
        )
    folds = [(train, [subject for subject in subjects if subject not in train]) for train in splits]
    if not folds or not all(train and test for train, test in folds):
        raise KinactError(
            "Scoring streams needs both training subjects and test subjects. "
            "Name two or more in labels.csv's subject column, or score a trained model with --model."
        )
    return folds


def _parse_protocol(protocol: str) -> tuple[str, str]:
    """Return the name and the argument. `5-fold` is `k-fold:5`."""
    name, _, argument = protocol.partition(":")
    match = re.fullmatch(r"([0-9]+|k)folds?", normalize_keyword(name))
    if match and match[1] == "k":
        return "k-fold", argument.strip()
    return ("k-fold", match[1] + argument) if match and not argument else (normalize_name(name), argument)


def _parse_fold_count(argument: str, group_count: int, groups: str) -> int:
    text = argument or str(min(DEFAULT_FOLD_COUNT, group_count))
    if not re.fullmatch("[0-9]{1,9}", text) or not 2 <= int(text) <= group_count:
        raise KinactError(
            f"The number of folds is {text}; expected at least 2 and at most the dataset's "
            f"{group_count} {groups}."
        )
    return int(text)


def _parse_names(argument: str, known_names: Sequence[str], noun: str) -> list[str]:
    by_normalized_name = {normalize_name(name): name for name in known_names}
    words = [normalize_subject(word) or "" for word in re.split("[,;]", argument) if word.strip()]
    names = [
        word if word in known_names else by_normalized_name.get(normalize_name(word), word) for word in words
    ]
    unknown = [name for name in names if name not in known_names]
    if unknown or not names:
        cause = f"The dataset has no {noun} {', '.join(unknown)}." if unknown else f"No {noun} is listed."
        choices = f"List the training {noun}s, from: {', '.join(known_names)}."
        raise KinactError(f"{cause} {choices if known_names else f'It names no {noun}s.'}")
    return names


def _build_paper_folds(kind: str, clips: Sequence[Clip]) -> list[Fold]:
    if kind == "msrc12":
        return _leave_one_subject_out(clips)
    if kind == "cmu":
        return _leave_one_out(clips)
    if kind not in _PAPER_TRAINING_SUBJECTS:
        raise KinactError("No paper gives a protocol for this dataset. Omit --protocol, or choose another.")
    splits = _get_paper_splits(kind)
    if kind == "msr-action3d":
        return [_select_action_set(clips, name, _split_by_subject(clips, splits[0])) for name in _ACTION_SETS]
    if kind not in ("ntu", "ntu120"):
        return [_split_by_subject(clips, subjects) for subjects in splits]
    cross_subject = _split_by_subject(clips, splits[0], "cross-subject")
    if kind == "ntu":
        return [cross_subject, _split_by_camera(clips, _NTU_TRAINING_CAMERAS, "cross-view")]
    is_even_setup = np.array([int(clip.item.name[1:4]) % 2 == 0 for clip in clips])
    return [cross_subject, Fold("cross-setup", is_even_setup, ~is_even_setup)]


def _get_paper_splits(kind: str) -> list[list[str]]:
    return [split.split() for split in _PAPER_TRAINING_SUBJECTS[kind].split(";")]


def _select_action_set(clips: Sequence[Clip], name: str, split: Fold) -> Fold:
    labels = {msr_action3d.LABELS[action - 1] for action in _ACTION_SETS[name]}
    mask = np.array([c.span.label in labels and c.item.name not in msr_action3d.NOT_IN_544 for c in clips])
    return Fold(name, split.train & mask, split.test & mask)


def _split_by_subject(clips: Sequence[Clip], training_subjects: Collection[str], name: str = "") -> Fold:
    """Clips without a subject always train, since they cannot be known to be of a held-out subject."""
    train = np.array([c.item.subject is None or c.item.subject in training_subjects for c in clips], bool)
    return Fold(name or f"subjects {', '.join(training_subjects)} train", train, ~train)


def _split_by_camera(clips: Sequence[Clip], training_cameras: Collection[str], name: str = "") -> Fold:
    train = np.array([clip.item.camera in training_cameras for clip in clips], bool)
    return Fold(name or f"cameras {', '.join(training_cameras)} train", train, ~train)


def _split_subjects(subjects: Sequence[str], fold_count: int) -> list[list[str]]:
    """Return each fold's training subjects. Subject i is tested in fold i modulo `fold_count`."""
    return [
        [subject for index, subject in enumerate(subjects) if index % fold_count != fold]
        for fold in range(fold_count)
    ]


def _build_k_folds(clips: Sequence[Clip], argument: str) -> list[Fold]:
    """Group by subject or, if fewer than two are named, by recording, stratified by its first label."""
    if len(subjects := _list_subjects(clips)) > 1:
        splits = _split_subjects(subjects, _parse_fold_count(argument, len(subjects), "subjects"))
        return [
            _split_by_subject(clips, set(split), f"fold {number}") for number, split in enumerate(splits, 1)
        ]
    first_labels = {clip.item.name: clip.span.label for clip in reversed(clips)}
    fold_count = _parse_fold_count(argument, len(first_labels), "recordings")
    ranks = {name: rank for rank, name in enumerate(sorted(first_labels, key=first_labels.__getitem__))}
    test_folds = np.array([ranks[clip.item.name] % fold_count for clip in clips])
    return [Fold(f"fold {fold + 1}", test_folds != fold, test_folds == fold) for fold in range(fold_count)]


def _leave_one_subject_out(clips: Sequence[Clip]) -> list[Fold]:
    subjects = _require_subjects(clips)
    return [_split_by_subject(clips, set(subjects) - {subject}, f"subject {subject}") for subject in subjects]


def _sample_half_subjects(clips: Sequence[Clip]) -> list[Fold]:
    subjects, rng = _require_subjects(clips), np.random.default_rng(0)
    halves = [rng.permutation(subjects)[: len(subjects) // 2].tolist() for _ in range(_count_splits(clips))]
    return [_split_by_subject(clips, half) for half in dict.fromkeys(tuple(_sort_names(h)) for h in halves)]


def _leave_one_out(clips: Sequence[Clip]) -> list[Fold]:
    if len(clips) > MAX_LEAVE_ONE_OUT_CLIPS:
        raise KinactError(
            f"leave-one-out would train {len(clips):,} times; the limit is {MAX_LEAVE_ONE_OUT_CLIPS:,}. "
            "Choose 5-fold."
        )
    return [
        Fold(clip.name, ~test, test) for clip, test in zip(clips, np.eye(len(clips), dtype=bool), strict=True)
    ]


def _sample_stratified(clips: Sequence[Clip], train_fraction: float) -> list[Fold]:
    """Unlike `StratifiedShuffleSplit`, this accepts a class of one clip, which then trains."""
    labels, rng = np.array([clip.span.label for clip in clips]), np.random.default_rng(0)
    folds = []
    for split in range(_count_splits(clips)):
        train = np.zeros(len(clips), bool)
        for label in np.unique(labels):
            members = rng.permutation(np.flatnonzero(labels == label))
            train[members[: max(round(train_fraction * len(members)), 1)]] = True
        folds.append(Fold(f"split {split + 1}", train, ~train))
    return folds


def _count_splits(clips: Sequence[Clip]) -> int:
    """Repeated random splits reduce the variance of a small dataset's accuracy. A large one needs none."""
    return RANDOM_SPLIT_COUNT if len(clips) <= 2 * MAX_LEAVE_ONE_OUT_CLIPS else 1


_FOLD_BUILDERS: dict[str, Callable[[Sequence[Clip]], list[Fold]]] = {
    "leave-one-subject-out": _leave_one_subject_out,
    "leave-one-out": _leave_one_out,
    "half-subjects": _sample_half_subjects,
    "one-third": partial(_sample_stratified, train_fraction=1 / 3),
    "two-thirds": partial(_sample_stratified, train_fraction=2 / 3),
}


def _sort_names(names: Iterable[str | None]) -> list[str]:
    return sorted(sorted({name for name in names if name is not None}), key=get_natural_sort_key)


def _list_subjects(clips: Sequence[Clip]) -> list[str]:
    return _sort_names(clip.item.subject for clip in clips)


def _require_subjects(clips: Sequence[Clip]) -> list[str]:
    if len(subjects := _list_subjects(clips)) < 2:
        raise KinactError(
            f"Splitting by subject needs at least two, and the dataset names {len(subjects)}. "
            "Fill in labels.csv's subject column, or choose --protocol 5-fold."
        )
    return subjects
