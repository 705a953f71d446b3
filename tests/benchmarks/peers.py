"""Kinact beside its peers on MSRC-12, in one run. Needs the `benchmark` extra and KINACT_DATA.

Run: python -m tests.benchmarks.peers speed
     python -m tests.benchmarks.peers accuracy FOLD MODEL, where MODEL was built with `--hold-out FOLD`
"""

import sys
import time
from dataclasses import replace
from itertools import product

import numpy as np
from threadpoolctl import threadpool_limits

from kinact import Event, Recognizer, read_dataset
from kinact.evaluation.matching import StreamScore
from kinact.evaluation.streams import evaluate_stream
from kinact.features.streaming.stream import BodyTrack
from kinact.recognition.model import Model
from kinact.recognition.spotter import Gesture, Spotter, TriggerState
from kinact.skeleton import BACKGROUND_LABEL
from kinact.sources.performer import merge_recordings
from kinact.training.background import add_background
from kinact.training.pretraining.shipped.clips import FOLD_COUNT
from tests.benchmarks.peer_methods import PEERS, compute_windows
from tests.benchmarks.shipped import DATA
from tests.benchmarks.stress import convert_to_v2

BACKGROUND_DATASETS = ("msr-action3d", "florence3d", "cmu-mocap", "rehab")
POSITIVE_SECONDS, AMBIGUOUS_SECONDS = 0.15, 0.45  # from an action point
SPEED_TRAINING_WINDOWS = 500  # an SVC trained on few windows has few support vectors, and is at its fastest
ROUND_COUNT = 5


def sample_training_windows(items, labels, max_count):
    """Return windows and classes: half at action points, and half far from any."""
    rng, windows, classes = np.random.default_rng(0), [], []
    for item in items:
        times, item_windows = compute_windows(item.load().main_body())
        item_classes = np.zeros(len(times), int)
        for span in (span for span in item.spans if span.label != BACKGROUND_LABEL):
            distances = np.abs(times - span.start)
            item_classes[distances < AMBIGUOUS_SECONDS] = -1
            item_classes[distances < POSITIVE_SECONDS] = 1 + labels.index(span.label)
        mask = (item_classes > 0) | ((item_classes == 0) & (rng.random(len(times)) < 0.1))
        windows.append(item_windows[mask])
        classes.append(item_classes[mask])
    windows, classes = np.concatenate(windows), np.concatenate(classes)
    halves = (np.flatnonzero(classes > 0), np.flatnonzero(classes == 0))
    rows = np.concatenate([rng.permutation(half)[: max_count // 2] for half in halves])
    return windows[rows], classes[rows]


def compute_score_streams(peer, items):
    streams = []
    for item in items:
        recording = item.load()
        times, windows = compute_windows(recording.main_body())
        streams.append(
            (times.tolist(), peer.compute_scores(windows).tolist(), item.spans, recording.duration)
        )
    return streams


def score_firing_rule(streams, labels, threshold, peak_timeout_seconds):
    """Fire a peer's scores through Kinact's spotter, and return the summary."""
    spotter = Spotter(
        [Gesture(label, threshold, 0.8, peak_timeout_seconds=peak_timeout_seconds) for label in labels]
    )
    score = StreamScore()
    for times, scores, spans, seconds in streams:
        state, track = TriggerState(), BodyTrack(0, times[0])
        events = [
            Event(0, labels[index], row[index], tick_time)
            for tick_time, row in zip(times, scores, strict=True)
            if (index := spotter.find_firing(state, track, tick_time, row)) is not None
        ]
        score.add(events, spans, seconds)
    return score.summary()


def evaluate_peer(peer_type, dataset, training_subjects, test_subjects):
    """Choose the firing rule on three of the training subjects, then train on all of them and test."""

    def fit_and_score(fitted_subjects, scored_subjects):
        items = [item for item in dataset.items if item.subject in (None, *fitted_subjects)]
        peer = peer_type().fit(*sample_training_windows(items, dataset.labels, peer_type.max_window_count))
        return compute_score_streams(
            peer, [item for item in dataset.items if item.subject in scored_subjects]
        )

    validation_subjects = training_subjects[::5]
    streams = fit_and_score(set(training_subjects) - set(validation_subjects), validation_subjects)

    def compute_objective(rule):
        summary = score_firing_rule(streams, dataset.labels, *rule)
        return summary["f1_333ms"] + summary["f1_1s"]

    rule = max(product(np.arange(0.3, 0.95, 0.05), (0.0, 0.2)), key=compute_objective)
    return score_firing_rule(fit_and_score(training_subjects, test_subjects), dataset.labels, *rule)


def print_accuracy(name, summary):
    print(
        f"  {name:28} F1 {summary['f1_333ms']:.3f} within 333 ms, {summary['f1_1s']:.3f} within 1 s; "
        f"{summary['false_per_minute']:.2f} false positives per minute; "
        f"median delay {summary['median_delay_ms']:.0f} ms",
        flush=True,
    )


def measure_accuracy(fold, model_path):
    background = (read_dataset(DATA / name) for name in BACKGROUND_DATASETS)
    dataset = add_background(read_dataset(DATA / "msrc12"), background)
    subjects = sorted({item.subject for item in dataset.items} - {None}, key=int)
    test_subjects = subjects[int(fold) :: FOLD_COUNT]
    training_subjects = [subject for subject in subjects if subject not in test_subjects]
    print(f"Trained on {len(training_subjects)} subjects, tested on {', '.join(test_subjects)}:")
    evaluation = evaluate_stream(dataset, [(training_subjects, test_subjects)], Model.load(model_path))
    print_accuracy("Kinact", evaluation.unseen.summary())
    for peer_type in PEERS:
        print_accuracy(peer_type.name, evaluate_peer(peer_type, dataset, training_subjects, test_subjects))


def time_calls(function, inputs):
    """Return the microseconds of each call, and their mean processor time."""
    seconds, processor_start = np.empty(len(inputs)), time.process_time()
    for index, value in enumerate(inputs):
        start = time.perf_counter()
        function(value)
        seconds[index] = time.perf_counter() - start
    return 1e6 * seconds, 1e6 * (time.process_time() - processor_start) / len(inputs)


def measure_speed():
    msrc12 = read_dataset(DATA / "msrc12")
    recordings = [item.load() for item in msrc12.items[::70]]
    frames = [frame for recording in recordings[:3] for frame in recording]
    scene = merge_recordings(
        *(
            replace(convert_to_v2(each), row_bodies=each.row_bodies + body)
            for body, each in enumerate(recordings)
        )
    )
    training_data = sample_training_windows(msrc12.items[::3], msrc12.labels, SPEED_TRAINING_WINDOWS)
    windows = [np.ascontiguousarray(window) for window in compute_windows(recordings[0])[1][:300]]
    jobs = {
        "Kinact push": (Recognizer.load().push, frames),
        "Kinact push, six bodies": (
            Recognizer.load().push,
            [frame for frame in scene if len(frame.bodies) == 6],
        ),
        "Kinact push, controls": (Recognizer.load("controls").push, frames),
        **{peer_type.name: (peer_type().fit(*training_data).classify, windows) for peer_type in PEERS},
    }
    # The jobs are interleaved, so that background load affects all alike. The first round is a warm-up.
    with threadpool_limits(1):
        rounds = [{name: time_calls(*job) for name, job in jobs.items()} for _ in range(ROUND_COUNT + 1)][1:]
    means = {name: np.median([results[name][1] for results in rounds]) for name in jobs}
    print("Kinact per frame, including resampling; peers per window, which is prepared for them:")
    for name, mean in means.items():
        p99 = np.percentile(np.concatenate([results[name][0] for results in rounds]), 99)
        print(f"  {name:28} mean {mean:6.0f} us, p99 {p99:6.0f} us, {mean / means['Kinact push']:5.1f}x")


if __name__ == "__main__":
    command, *arguments = sys.argv[1:] or ["speed"]
    {"speed": measure_speed, "accuracy": measure_accuracy}[command](*arguments)
