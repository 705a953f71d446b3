"""Scores performer selection on MSRC-12 recordings to which a second real person is added.

python -m tests.benchmarks.performer   needs KINACT_DATA
"""

import os
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from kinact import KinactError, Recording, read_dataset
from kinact.training.performer import PerformerResolver, select_performers

PAIR_COUNT = 150
BYSTANDER_OFFSET_METRES = (1.5, 0, 0)
QUIET_ACTIVITIES = ("still", "talking on the phone", "talking on couch", "working on computer")


def add_bystander(performer, bystander):
    """Return `performer` as body 1, and `bystander`, looped, as body 2."""
    times = performer.row_times
    rows = bystander.row_times.searchsorted(times % bystander.row_times[-1])
    first = performer.positions[:, [performer.layout.index(joint) for joint in bystander.layout.joints]]
    second = bystander.positions
    second = second[rows] + second[rows].any(axis=-1, keepdims=True) * BYSTANDER_OFFSET_METRES
    positions = np.stack([first, second], axis=1).reshape(-1, len(bystander.layout), 3)
    return Recording.from_rows(bystander.layout, times.repeat(2), positions, np.tile([1, 2], len(times)))


def classify_outcome(item, recording):
    try:
        tracks = select_performers(item, recording).tracks
    except KinactError:
        return "refused"
    return "correct" if [track.recording.bodies for track in tracks] == [(1,)] else "wrong"


def select_references(item, performers):
    """Return one take of `item`'s gesture from each of two recordings of other people."""
    return [
        replace(other, spans=other.spans[1:2])
        for other, _ in performers
        if other.spans[0].label == item.spans[0].label and other.subject != item.subject
    ][:2]


def main():
    data, rng = Path(os.environ["KINACT_DATA"]), np.random.default_rng(0)
    # The thresholds were chosen on items[0::7], items[1::7] and items[3::7].
    performers = [(item, item.load()) for item in read_dataset(data / "msrc12").items[5::7]]
    everyday = read_dataset(data / "everyday").items
    bystanders = {
        "quiet": [(item, item.load()) for item in everyday if item.spans[0].label in QUIET_ACTIVITIES],
        "gesturing": performers,
    }
    for kind, candidates in bystanders.items():
        outcomes = {take_count: Counter() for take_count in (1, 3, 10)}
        for _ in range(PAIR_COUNT):
            item, performer = performers[rng.integers(len(performers))]
            others = [
                other for other_item, other in candidates if other_item.spans[0].label != item.spans[0].label
            ]
            recording = add_bystander(performer, others[rng.integers(len(others))])
            resolver = PerformerResolver(select_references(item, performers))
            for take_count, counts in outcomes.items():
                takes = replace(item, spans=item.spans[:take_count])
                if (outcome := classify_outcome(takes, recording)) == "refused":
                    outcome += ", then " + classify_outcome(
                        resolver.resolve_item(takes, recording), recording
                    )
                counts[outcome] += 1
        for take_count, counts in outcomes.items():
            print(f"{kind} bystander, {take_count} takes: {dict(counts.most_common())}")


if __name__ == "__main__":
    main()
