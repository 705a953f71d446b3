"""Live F1 on real video, with the real networks. Estimating the poses takes about two minutes."""

import pytest

pytest.importorskip("av")

from kinact.formats import read_dataset
from kinact.recognition.recognizer import Recognizer
from tests.benchmarks.video_accuracy import (
    compute_f1,
    count_events,
    count_held_out_events,
    write_cropped_dataset,
)
from tests.support.camera import CHEST_UP_CROP


@pytest.fixture(scope="module")
def datasets(data, pose_weights, tmp_path_factory):
    datasets = {name: read_dataset(data / "video" / name) for name in ("kinect", "video")}
    directory = tmp_path_factory.mktemp("crops") / "chest-up"
    return datasets | {"chest-up": write_cropped_dataset(datasets["video"], directory, CHEST_UP_CROP)}


@pytest.mark.parametrize(
    ("training_name", "min_f1_by_test_name"),
    [
        ("video", {"video": 0.92, "kinect": 0.88}),
        ("kinect", {"video": 0.88}),
        ("chest-up", {"chest-up": 0.85}),
    ],
)
def test_taught_model_f1_on_held_out_subjects(datasets, training_name, min_f1_by_test_name):
    test_sets = [datasets[name] for name in min_f1_by_test_name]
    all_counts = count_held_out_events(datasets[training_name], test_sets)
    for (name, min_f1), counts in zip(min_f1_by_test_name.items(), all_counts, strict=True):
        assert compute_f1(counts) >= min_f1, (name, counts)


@pytest.mark.parametrize("name", ["video", "chest-up"])
def test_controls_f1(datasets, name):
    assert compute_f1(count_events(Recognizer.load("controls"), datasets[name].items)) >= 0.85


def test_default_model_finds_throws(datasets):
    assert count_events(Recognizer.load(), datasets["video"].items)["hit", "throw", "throw"] >= 12
