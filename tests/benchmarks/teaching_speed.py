"""Speed of taught gestures: the live step beside dtaidistance, and retraining.

python -m tests.benchmarks.teaching_speed [live] [training]
"""

import sys
from dataclasses import replace
from time import process_time

import numpy as np

from kinact import Recognizer
from kinact.evaluation.teaching import build_streams, select_takes
from kinact.training.pipeline import Learner
from tests.support.teaching_episodes import Episode, get_items, get_labels, load_dataset


def create_small_library():
    """12 gestures of 3 takes, and another person's performances of them."""
    items = get_items("msr-action3d", ["1"])
    labels = get_labels(items)[:12]
    return Episode(select_takes(items, labels, 3), build_streams(get_items("msr-action3d", ["5"], labels)))


def create_large_library():
    """50 gestures of 20 takes: each Kinder-Gator gesture by all of its 20 people."""
    items = load_dataset("kinder-gator")[0]
    labels = get_labels(items)[:50]
    takes = [item for item in items if not item.labels.isdisjoint(labels)]
    return Episode(takes, build_streams(get_items("kinder-gator", ["adult1"], labels[:25])))


def time_live_step(model, recording):
    """Return the mean processor time of `Recognizer.push`, in seconds."""
    recognizer, frames = Recognizer(model), list(recording)
    start = process_time()
    for frame in frames:
        recognizer.push(frame)
    return (process_time() - start) / len(frames)


def resample_to_30_hz(recording):
    times = np.arange(0, recording.duration, 1 / 30)
    rows = np.minimum(recording.row_times.searchsorted(times), len(recording.positions) - 1)
    return type(recording).from_rows(
        recording.layout, times, recording.positions[rows], states=recording.states[rows]
    )


def measure_live_step():
    from tests.benchmarks.teaching_peers import NearestTake, compute_windows

    episode = create_small_library()
    model, recording = Learner().train(episode.dataset).model, resample_to_30_hz(episode.taught[0].recording)
    peer, windows = NearestTake().fit(episode), compute_windows(recording)[1][::4]
    kinact_seconds, peer_seconds = [], []
    for _ in range(3):
        kinact_seconds.append(time_live_step(model, recording))
        start = process_time()
        for window in windows:
            peer.compute_distances(window)
        peer_seconds.append((process_time() - start) / len(windows))
    kinact, other = min(kinact_seconds), min(peer_seconds)
    print(f"12 x 3: {1e6 * kinact:.0f} µs a frame; dtaidistance {1e6 * other:.0f} µs: {other / kinact:.1f}x")


def measure_training():
    for name, episode in (("12 x 3", create_small_library()), ("50 x 20", create_large_library())):
        learner = Learner()
        for stage, takes in (("first", episode.takes[:-1]), ("after one more take", episode.takes)):
            start = process_time()
            result = learner.train(replace(episode, takes=takes).dataset)
            trained = process_time()
            result.review()
            print(
                f"{name}, {stage}: training {trained - start:.2f} s, review {process_time() - trained:.2f} s"
            )
        seconds = time_live_step(result.model, resample_to_30_hz(episode.taught[0].recording))
        print(f"{name}: {1e6 * seconds:.0f} µs a frame")


if __name__ == "__main__":
    for benchmark in sys.argv[1:] or ("live", "training"):
        {"live": measure_live_step, "training": measure_training}[benchmark]()
