"""The clip recipes on the datasets in KINACT_DATA.

Usage: python -m tests.benchmarks.clips PART

accuracy: `kinact evaluate` under the published protocols, and the calibration of its probabilities.
validation: cross-validation among training subjects, by which settings are chosen.
views: accuracy on simulated side views, with and without the blocks of the multi-view weighting.
commands: processor time of the commands that train, classify and export.
"""

import json
import os
import subprocess
import sys
import tempfile
from itertools import combinations
from pathlib import Path

import numpy as np

from kinact import ActionClassifier, read_dataset
from kinact.evaluation.clip_scores import ClipScore, score_folds
from kinact.evaluation.clips import JobLog, list_clips, map_clips
from kinact.evaluation.descriptors import ClipDescriptors, compute_descriptors
from kinact.evaluation.protocols import Fold, build_folds
from kinact.features.clips.action_blocks import BLOCKS
from kinact.features.clips.track import compute_mean_heading, extract_track
from kinact.skeleton import FIFTEEN_JOINTS
from tests.support.simulated_views import simulate_view

DATASETS = ("msr-action3d", "utkinect", "florence3d")
DATA = Path(os.environ["KINACT_DATA"])


def run_command(*arguments):
    """Return the standard output and the processor seconds of a command with one worker."""
    start = os.times()
    command = [sys.executable, "-m", "kinact", *arguments, "--jobs", "1"]
    output = subprocess.run(command, capture_output=True, check=False).stdout
    return output, sum(os.times()[2:4]) - sum(start[2:4])


def measure_accuracy():
    runs = [(name, recipe) for name in DATASETS for recipe in ("kinact", "covp3dj", "cov3dj")]
    for name, recipe in (*runs, ("cmu-mocap", "shape-pca"), ("cmu-mocap", "kinact"), ("rehab", "kinact")):
        output, seconds = run_command("evaluate", DATA / name, "--recipe", recipe, "--json")
        result = json.loads(output)
        probabilities = np.array([row["probability"] for row in result["predictions"]])
        is_correct = np.array([row["label"] == row["predicted"] for row in result["predictions"]])
        print(
            f"{name:14}{recipe:11}{result['accuracy']:7.2%}{seconds:6.1f} s; mean probability: "
            f"{probabilities[is_correct].mean():.2f} if correct, "
            f"{probabilities[~is_correct].mean():.2f} if not",
            flush=True,
        )


def measure_validation():
    """Split the training subjects of each published split again. Its test subjects are not used."""
    for name in DATASETS:
        described = compute_descriptors(
            list_clips(read_dataset(DATA / name)), ActionClassifier(), JobLog(), augment=True
        )
        subjects = np.array([clip.item.subject for clip in described.clips])
        folds = [
            Fold("", outer.train & ~np.isin(subjects, held_out), outer.train & np.isin(subjects, held_out))
            for outer in build_folds(name, described.clips, "paper")
            for held_out in combinations(np.unique(subjects[outer.train]), 2 if name == "msr-action3d" else 1)
        ]
        print(f"{name:14}{ClipScore('', score_folds(ActionClassifier(), described, folds)).accuracy:7.1%}")


def measure_views():
    """Train on views from about 0 and -50 degrees, and test held-out subjects from about 75 degrees."""
    estimators = {
        "all blocks": ActionClassifier(),
        "frontal blocks": ActionClassifier([name for name, block in BLOCKS.items() if block.frontal_weight]),
    }
    for name in ("utkinect", "florence3d"):
        rng = np.random.default_rng(1)
        tracks = dict(map_clips(list_clips(read_dataset(DATA / name)), extract_track, JobLog()))
        recordings = [
            simulate_view(track, yaw + rng.normal(0, 20), rng)
            for yaw in (0, -50, 75)
            for track in tracks.values()
        ]
        headings = np.array([compute_mean_heading(clip) for clip in recordings])
        is_test_view = np.repeat((False, False, True), len(tracks))
        folds = [
            Fold("", np.tile(fold.train, 3) & ~is_test_view, np.tile(fold.test, 3) & is_test_view)
            for fold in build_folds(name, list(tracks), "paper")
        ]
        for description, estimator in estimators.items():
            views = np.array(
                [estimator.compute_views(clip, len(recordings)) for clip in recordings], np.float32
            )
            scores = score_folds(
                estimator, ClipDescriptors(list(tracks) * 3, views, headings, FIFTEEN_JOINTS), folds
            )
            print(
                f"{name:14}{description:16}{np.mean([score.accuracy for score in scores]):7.1%}", flush=True
            )


def measure_commands():
    for name in ("florence3d", "signs"):
        with tempfile.TemporaryDirectory() as directory:
            classifier, dataset = Path(directory, "classifier.joblib"), DATA / name
            for description, *arguments in (
                ("train-classifier", "train-classifier", dataset, "-o", classifier),
                ("classify one clip", "classify", classifier, DATA / "signs/0001.csv"),
                ("classify", "classify", classifier, dataset),
                ("export-features .npz", "export-features", dataset, "-o", Path(directory, "features.npz")),
                ("export-features .csv", "export-features", dataset, "-o", Path(directory, "features.csv")),
            ):
                print(f"{name:14}{description:22}{run_command(*arguments)[1]:6.1f} s", flush=True)
            print({path.name: f"{path.stat().st_size / 1e6:.0f} MB" for path in Path(directory).iterdir()})


if __name__ == "__main__":
    parts = {
        "accuracy": measure_accuracy,
        "validation": measure_validation,
        "views": measure_views,
        "commands": measure_commands,
    }
    parts[sys.argv[1] if sys.argv[1:] else "accuracy"]()
