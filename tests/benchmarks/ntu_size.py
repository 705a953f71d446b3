"""A job of NTU RGB+D's size.

Usage: python -m tests.benchmarks.ntu_size [RECIPE] [CLIPS]

The clips are generated, so the accuracy says only that training worked. In full it takes some minutes.
"""

import sys
import threading
import time
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import psutil
from scipy.spatial.transform import Rotation

from kinact.evaluation.clip_scores import evaluate_clips
from kinact.evaluation.recipes import create_estimator
from kinact.formats import Dataset, Item
from kinact.skeleton import KINECT_V2, Recording, Span
from kinact.sources.performer import perform_idle

CLIP_COUNT, CLASS_COUNT, SUBJECT_COUNT, CAMERA_COUNT, HARMONIC_COUNT = 56_880, 60, 40, 3, 4


@cache
def get_standing_pose():
    pose = perform_idle(1, noise=0).positions[0]
    return pose - pose.mean(axis=0)


def draw_harmonics(*seed):
    return np.random.default_rng(seed).normal(0, 0.04, (HARMONIC_COUNT, len(KINECT_V2) * 3))


@dataclass(frozen=True)
class GeneratedItem(Item):
    """A sum of sinusoids of the class, the subject and the take, seen by one of three cameras."""

    def load(self):
        number = int(self.path.stem)
        rng = np.random.default_rng(number)
        frame_count = rng.integers(40, 130)
        shape = (
            draw_harmonics(0, number % CLASS_COUNT)
            + draw_harmonics(1, int(self.subject))
            + 2 * draw_harmonics(2, number)
        )
        offsets = (
            np.sin(np.outer(np.linspace(0, np.pi, frame_count), np.arange(1, HARMONIC_COUNT + 1))) @ shape
        )
        points = get_standing_pose() + (offsets + rng.normal(0, 0.01, offsets.shape)).reshape(
            frame_count, -1, 3
        )
        view = Rotation.from_euler("y", 45 * (int(self.camera) - 2), degrees=True).as_matrix()
        return Recording.from_rows(KINECT_V2, np.arange(frame_count) / 30, points @ view + (0, 0, 3))


def create_dataset(clip_count):
    items = (
        GeneratedItem(
            f"S001C001P001R001A{number % CLASS_COUNT + 1:03} {number}",
            Path(f"{number}.skeleton"),
            str(number // CLASS_COUNT % SUBJECT_COUNT + 1),
            (Span(f"action {number % CLASS_COUNT}"),),
            str(number // CLASS_COUNT % CAMERA_COUNT + 1),
        )
        for number in range(clip_count)
    )
    return Dataset("ntu", Path(), tuple(items))


def main(recipe="kinact", clip_count=CLIP_COUNT):
    resident_bytes = []

    def sample_memory():
        while True:
            resident_bytes.append(psutil.Process().memory_info().rss)
            time.sleep(0.1)

    threading.Thread(target=sample_memory, daemon=True).start()
    start, described = time.perf_counter(), []

    def record_progress(completed_count, total):
        if completed_count == total == int(clip_count):
            described.append(time.process_time())

    score = evaluate_clips(
        create_dataset(int(clip_count)), create_estimator(recipe, "ntu"), progress=record_progress
    )
    for fold in score.folds:
        print(f"{fold.name}: {fold.train_count:,} train, {len(fold.predictions):,} test, {fold.accuracy:.1%}")
    print(
        f"{time.perf_counter() - start:.0f} s for both protocols; {time.process_time():.0f} s of CPU, "
        f"{described[0]:.0f} of them making and describing clips; peak {max(resident_bytes) / 1e9:.2f} GB"
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
