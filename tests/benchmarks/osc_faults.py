"""Events under network faults against the file's: python -m tests.benchmarks.osc_faults MSRC12_DIR."""

import sys
from pathlib import Path

import numpy as np

from kinact import Recognizer, Recording, read_dataset
from tests.sources.osc_network import NETWORK_FAULTS, assemble_frames, schedule_frames

TOLERANCE_SECONDS = 0.2
CLIP_SECONDS = 30


def count_matches(expected, actual):
    return sum(
        any(
            event.label == other.label and abs(event.time - other.time) <= TOLERANCE_SECONDS
            for other in actual
        )
        for event in expected
    )


def main(directory):
    items = {item.spans[0].label: item for item in read_dataset(directory).items if item.spans}.values()
    recognizer, rng = Recognizer.load(), np.random.default_rng(0)
    totals = {}
    for item in items:
        recording = item.load()
        start = recording.row_times[0]
        recording = recording.between(start, start + CLIP_SECONDS)
        expected, schedule = recognizer.run(recording), schedule_frames(recording)
        streams = {"the file without its first frame": list(recording)[1:]}
        streams |= {name: assemble_frames(fault(schedule, rng)) for name, fault in NETWORK_FAULTS.items()}
        for name, frames in streams.items():
            events = recognizer.run(Recording.from_frames(frames))
            match_count = count_matches(expected, events)
            totals[name] = totals.get(name, 0) + np.array(
                [match_count, len(expected), len(events) - match_count]
            )
    for name, (match_count, expected_count, extra_count) in totals.items():
        print(f"{name:42} {match_count} of {expected_count} events, {extra_count} extra")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
