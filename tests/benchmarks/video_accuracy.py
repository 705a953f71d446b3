"""Live F1 within and across sensors.

Run `python -m tests.benchmarks.video_accuracy`.
It needs KINACT_DATA. The first run estimates the poses, which takes about three minutes.
"""

import os
import shutil
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

from kinact.formats import read_dataset
from kinact.recognition.recognizer import Recognizer
from kinact.training.pipeline import train
from tests.support.camera import CHEST_UP_CROP, WAIST_UP_CROP, crop_video

CROPS = {"waist-up": WAIST_UP_CROP, "chest-up": CHEST_UP_CROP}
TEST_SETS_BY_TRAINING_SET = {
    "kinect": ("kinect", "video", "waist-up", "chest-up"),
    "video": ("video", "kinect", "waist-up", "chest-up"),
    "waist-up": ("waist-up",),
    "chest-up": ("chest-up",),
}


def count_events(recognizer, items):
    """Count hits, misses and false events, as {(outcome, true label, event label): count}.

    Each clip holds one gesture. Every event in a clip whose gesture the model lacks is false.
    """
    counts = Counter()
    for item in items:
        true_label = item.spans[0].label
        event_labels = [event.label for event in recognizer.run(item.load())]
        if true_label in event_labels:
            event_labels.remove(true_label)
            counts["hit", true_label, true_label] += 1
        elif true_label in recognizer.labels:
            counts["miss", true_label, ""] += 1
        counts.update(("false", true_label, label) for label in event_labels)
    return counts


def sum_outcomes(counts):
    """Return the numbers of hits, misses and false events."""
    return [sum(n for key, n in counts.items() if key[0] == outcome) for outcome in ("hit", "miss", "false")]


def compute_f1(counts):
    hit_count, miss_count, false_count = sum_outcomes(counts)
    return 2 * hit_count / (2 * hit_count + miss_count + false_count)


def count_held_out_events(training_set, test_sets):
    """Train without each subject in turn, and return that subject's counts summed for each test set."""
    counts = [Counter() for _ in test_sets]
    for subject in sorted({item.subject for item in training_set.items}):
        training_items = tuple(item for item in training_set.items if item.subject != subject)
        recognizer = Recognizer(train(replace(training_set, items=training_items)))
        for total, test_set in zip(counts, test_sets, strict=True):
            total += count_events(recognizer, [item for item in test_set.items if item.subject == subject])
    return counts


def print_row(model_name, test_name, counts):
    hit_count, miss_count, false_count = sum_outcomes(counts)
    errors = ", ".join(
        f"{true_label}>{label or 'none'} {count}"
        for (outcome, true_label, label), count in counts.most_common()
        if outcome != "hit" and count > 1
    )
    print(
        f"{model_name:<20} {test_name:<9} F1 {compute_f1(counts):.3f}  "
        f"hits {hit_count:>2} of {hit_count + miss_count}  false {false_count:>2}  {errors}",
        flush=True,
    )


def print_shipped_rows(datasets):
    for model_name in ("controls", "default"):
        recognizer = Recognizer.load(model_name)
        for test_name, dataset in datasets.items():
            print_row(model_name, test_name, count_events(recognizer, dataset.items))


def print_taught_rows(datasets, test_sets_by_training_set=TEST_SETS_BY_TRAINING_SET):
    for training_name, test_names in test_sets_by_training_set.items():
        all_counts = count_held_out_events(datasets[training_name], [datasets[name] for name in test_names])
        for test_name, counts in zip(test_names, all_counts, strict=True):
            print_row(f"taught on {training_name}", test_name, counts)


def write_cropped_dataset(dataset, directory, crop):
    directory.mkdir()
    shutil.copy(dataset.directory / "labels.csv", directory)
    for item in dataset.items:
        crop_video(item.path, directory / item.name, crop)
    return read_dataset(directory)


def main():
    root = Path(os.environ["KINACT_DATA"], "video")
    datasets = {name: read_dataset(root / name) for name in ("kinect", "video")}
    with tempfile.TemporaryDirectory() as directory:
        for name, crop in CROPS.items():
            datasets[name] = write_cropped_dataset(datasets["video"], Path(directory, name), crop)
        print_shipped_rows(datasets)
        print_taught_rows(datasets)


if __name__ == "__main__":
    main()
