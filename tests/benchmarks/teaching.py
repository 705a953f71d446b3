"""Accuracy of taught gestures on every dataset, beside dtaidistance and MiniRocket.

    python -m tests.benchmarks.teaching pretrain ENCODER.npz
    python -m tests.benchmarks.teaching kinact ENCODER.npz [PATTERN]
    python -m tests.benchmarks.teaching peers [PATTERN]

`pretrain` builds an encoder that has seen none of the subjects or classes that score it. PATTERN is a
regular expression that selects rows. Kinact runs at its default threshold. Each peer gets the best
threshold for each row, which flatters it.
"""

import os
import re
import sys
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np

from kinact.recognition.matching.encoder import load_encoder
from kinact.training.pipeline import Learner
from tests.support import teaching_episodes as episodes
from tests.support.teaching_scores import create_kinact_factory, score_episodes
lazy from kinact.training.pretraining.encoder.__main__ import pretrain_encoder
lazy from tests.benchmarks.teaching_peers import PEERS, PeerRecognizer

PRETRAINING_STEPS = 3000
CLIP_DATASETS = ("video/kinect", "msr-action3d", "signs", "florence3d", "ui-prmd", "rehab")


def get_rows(split):
    """Return, by name, a function that yields each row's episodes."""

    def iter_own_takes():
        return chain(
            episodes.iter_own_takes("rehab", split, "stand"), episodes.iter_own_takes("ui-prmd", split)
        )

    rows = {
        f"{name}, teachers: {count}": partial(episodes.iter_other_people, name, split, count)
        for name in CLIP_DATASETS
        for count in (1, 4)
    }
    rows |= {
        "ui-prmd, either side": lambda: episodes.allow_either_side(
            episodes.iter_other_people("ui-prmd", split, 1)
        ),
        "sets of ui-prmd, either side": lambda: episodes.allow_either_side(
            episodes.iter_sets("ui-prmd", split, 1)
        ),
        "children": partial(episodes.iter_children, split),
        "seated": partial(episodes.iter_seated, split),
        "own takes": iter_own_takes,
        "tilted": lambda: episodes.change_streams(iter_own_takes(), tilt_degrees=20),
        "twice as fast": lambda: episodes.change_streams(iter_own_takes(), speed=2),
        "half as fast": lambda: episodes.change_streams(iter_own_takes(), speed=0.5),
        "three repetitions a take": lambda: episodes.change_takes(iter_own_takes(), repetition_count=3),
        "takes end in waiting": lambda: episodes.change_takes(iter_own_takes(), waiting_seconds=14),
        "holds": partial(episodes.iter_holds, split),
    }
    for name, counts in (("boxing", (2, 3, 4, 5)), ("utkinect", (2, 3, 4, 6))):
        rows |= {f"{name}, teachers: {n}": partial(episodes.iter_continuous, name, split, n) for n in counts}
    for name in ("rehab", "ui-prmd"):
        rows |= {
            f"sets of {name}, teachers: {n}": partial(episodes.iter_sets, name, split, n) for n in (1, 4)
        }
        rows[f"sets of {name} with halves"] = partial(episodes.iter_sets, name, split, 4, has_halves=True)
    return rows


def iter_rows(pattern):
    return ((name, list(create())) for name, create in get_rows("test").items() if re.search(pattern, name))


def describe_detection(scores):
    return f"F1 {scores.f1:.3f}" + (
        f", {scores.false_per_minute:.1f} false/min" if scores.untaught.seconds else ""
    )


def measure_kinact(encoder_path, pattern=""):
    create_recognizer, confidences = create_kinact_factory(Learner(load_encoder(Path(encoder_path)))), []
    for name, row in iter_rows(pattern):
        scores = score_episodes(row, create_recognizer)
        details = [f"n = {scores.taught.gestures.total()}", describe_detection(scores)]
        if name.startswith("sets"):
            details.append(f"exact counts {sum(scores.is_count_exact)} of {len(scores.is_count_exact)}")
        if name == "holds":
            details[1] = f"one span within 1 s: {sum(scores.is_hold_exact)} of {len(scores.is_hold_exact)}"
        else:
            details.append(f"event at {np.median(scores.event_fractions):.2f}, span F1 {scores.span_f1:.2f}")
            details.append(f"progress error {np.mean(scores.progress_errors):.2f}")
            details.append(f"per update {np.mean(scores.update_errors):.2f}")
            confidences += scores.confidences
        print(f"{name}: {', '.join(details)}", flush=True)
    values, is_hit = np.array(confidences).reshape(-1, 2).T
    for low in np.arange(0.4, 1, 0.1):
        if (mask := (values >= low) & (values < low + 0.1)).any():
            print(f"confidence {values[mask].mean():.2f}: {is_hit[mask].mean():.2f} of {mask.sum()} right")


def measure_peers(pattern=""):
    for name, row in iter_rows(pattern):
        for peer in PEERS:
            recognizers = {id(episode): PeerRecognizer(peer().fit(episode)) for episode in row}
            results = []
            for threshold in peer.thresholds:
                for recognizer in recognizers.values():
                    recognizer.threshold = threshold
                results.append(score_episodes(row, lambda episode, known=recognizers: known[id(episode)]))
            print(f"{name}, {peer.name}: {describe_detection(max(results, key=lambda s: s.f1))}", flush=True)


def pretrain(encoder_path):
    directories = [Path(os.environ["KINACT_DATA"]) / name for name in episodes.PRETRAINING_DATASETS]
    pretrain_encoder(directories, Path(encoder_path), list(episodes.HELD_OUT), PRETRAINING_STEPS)


if __name__ == "__main__":
    {"pretrain": pretrain, "kinact": measure_kinact, "peers": measure_peers}[sys.argv[1]](*sys.argv[2:])
