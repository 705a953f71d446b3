from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pytest

from kinact import KinactError
from kinact.evaluation.clips import list_clips
from kinact.evaluation.protocols import (
    build_folds,
    build_stream_folds,
    choose_protocol,
    describe_folds,
    get_dataset_kind,
)
from kinact.formats import Dataset, Item
from kinact.skeleton import Span

ITEMS = tuple(
    Item(f"{subject} {camera} {label}", Path(), str(subject), (Span(label),), camera)
    for subject, camera, label in product(range(1, 11), "123", "ab")
)
DATASET = Dataset("folder", Path(), ITEMS)
CLIPS = list_clips(DATASET)


def get_values(mask, attribute, items=ITEMS):
    return {getattr(items[index], attribute) for index in np.flatnonzero(mask)}


@pytest.mark.parametrize(
    ("kind", "protocol", "fold_count"),
    [
        ("utkinect", "paper", 10),
        ("florence3d", "paper", 10),
        ("msrc12", "paper", 10),
        ("folder", "half-subjects", 5),
        ("folder", "Subjects: 1, 03", 1),
        ("folder", "3-fold", 3),
        ("folder", "k-fold", 5),
        ("folder", "KFold: 10", 10),
    ],
)
def test_subject_protocol_holds_out_subjects(kind, protocol, fold_count):
    folds = build_folds(kind, CLIPS, protocol)
    assert len(folds) == fold_count
    assert all(
        get_values(fold.train, "subject").isdisjoint(get_values(fold.test, "subject")) for fold in folds
    )
    assert describe_folds(CLIPS, folds) == []


@pytest.mark.parametrize(
    ("protocol", "train_count"), [("leave-one-out", 59), ("one-third", 20), ("two-thirds", 40)]
)
def test_clip_protocol_partitions_clips_and_notes_subject_overlap(protocol, train_count):
    folds = build_folds("folder", CLIPS, protocol)
    assert all(fold.train.sum() == train_count and (fold.train != fold.test).all() for fold in folds)
    assert "Test subjects also train" in describe_folds(CLIPS, folds)[0]


def test_k_fold_is_the_same_partition_for_clips_and_streams():
    folds = build_folds("folder", CLIPS, "4-fold")
    assert (np.sum([fold.test for fold in folds], axis=0) == 1).all()
    for protocol in (None, "4-fold"):
        stream_folds = [(set(train), set(test)) for train, test in build_stream_folds(DATASET, protocol)]
        assert stream_folds == [
            (get_values(f.train, "subject"), get_values(f.test, "subject")) for f in folds
        ]


def test_k_fold_without_subjects_groups_by_recording_and_stratifies():
    items = [replace(item, subject=None, spans=item.spans * 2) for item in ITEMS]
    clips = list_clips(replace(DATASET, items=items))
    folds = build_folds("folder", clips, "2-fold")
    for fold in folds:
        assert (fold.test[::2] == fold.test[1::2]).all()
        assert (
            sorted(clips[index].span.label for index in np.flatnonzero(fold.test)) == ["a"] * 30 + ["b"] * 30
        )
    assert "not that of held-out subjects" in describe_folds(clips, folds)[0]


def test_describe_folds_counts_clips_without_subject():
    clips = list_clips(replace(DATASET, items=(*ITEMS, replace(ITEMS[0], subject=None))))
    assert describe_folds(clips, build_folds("folder", clips, "5-fold"))[0].endswith("are not tested: 1.")


@pytest.mark.parametrize("protocol", ["1-fold", "11-fold", "k-fold:x", "k-fold:-2"])
def test_k_fold_rejects_invalid_count(protocol):
    with pytest.raises(KinactError, match="dataset's 10 subjects"):
        build_folds("folder", CLIPS, protocol)
    with pytest.raises(KinactError, match="dataset's 10 subjects"):
        build_stream_folds(DATASET, protocol)


def test_ntu_60_splits_by_subject_and_camera():
    cross_subject, cross_view = build_folds("ntu", CLIPS, "paper")
    assert get_values(cross_subject.test, "subject") == {"3", "6", "7", "10"}
    assert get_values(cross_view.test, "camera") == {"1"}


def test_ntu_120_splits_by_subject_and_setup():
    items = tuple(
        Item(f"S{setup:03}C001P{subject:03}R001A001", Path(), str(subject), (Span("A001"),), "1")
        for setup, subject in product((17, 18), range(1, 107))
    )
    dataset = Dataset("ntu", Path(), items)
    cross_subject, cross_setup = build_folds(get_dataset_kind(dataset), list_clips(dataset), "paper")
    training_subjects = get_values(cross_subject.train, "subject", items)
    assert len(training_subjects) == 53
    assert {"38", "45", "103"} <= training_subjects
    assert {name[:4] for name in get_values(cross_setup.train, "name", items)} == {"S018"}
    assert set(build_stream_folds(dataset, None)[0][0]) == training_subjects


@pytest.mark.parametrize(
    ("recording_count", "span_count", "expected"),
    [(100, 1, "leave-one-out"), (101, 1, "10-fold"), (3, 40, "two-thirds")],
)
def test_default_protocol_without_subjects(recording_count, span_count, expected):
    items = tuple(
        Item(str(index), Path(), None, (Span("a"),) * span_count) for index in range(recording_count)
    )
    assert choose_protocol("folder", list_clips(replace(DATASET, items=items)), None) == expected


def test_describe_folds_names_untrained_label():
    clips = list_clips(replace(DATASET, items=(*ITEMS, replace(ITEMS[0], spans=(Span("rare"),)))))
    assert describe_folds(clips, build_folds("folder", clips, "5-fold"))[0].endswith("count as errors: rare.")
