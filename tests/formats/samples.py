"""Recordings of the simulated performer, and helpers that write, read and compare them."""

from functools import cache

import numpy as np

from kinact.formats import read
from kinact.skeleton import KINECT_V2, Recording
from kinact.sources.performer import merge_recordings, perform_gestures

KINECT_ID = 72057594037928243


@cache
def get_wave(frame_count=48):
    """Return a wave of the right hand at exactly 30 Hz, with a few inferred joints."""
    performance = perform_gestures(["wave"], rest=0.2)[0]
    states = np.full((frame_count, 25), 2)
    states[5:9, KINECT_V2.index("FootLeft")] = 1
    positions = performance.positions[:frame_count].round(4)
    return Recording.from_rows(KINECT_V2, np.arange(frame_count) / 30, positions, None, states)


def select_joints(recording, names):
    return recording.positions[:, [recording.layout.index(name) for name in names]]


@cache
def get_two_people():
    people = [
        perform_gestures([gesture], rest=0.2, body=KINECT_ID + index, position=(x, 2.8))[0]
        for index, (gesture, x) in enumerate((("wave", -0.6), ("clap", 0.6)))
    ]
    merged = merge_recordings(*people)
    return Recording.from_rows(
        KINECT_V2, np.repeat(np.arange(40) / 30, 2), merged.positions[:80].round(4), merged.row_bodies[:80]
    )


def format_table(rows, separator=","):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def write_file(directory, text, name="log.csv"):
    path = directory / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def write_and_read(directory, text, name="log.csv", **options):
    return read(write_file(directory, text, name), **options)


def assert_same_motion(actual, expected, joints=None, metres=1e-3, seconds=2e-3):
    joints = joints or expected.layout.joints
    assert len(actual) == len(expected)
    np.testing.assert_allclose(actual.times, expected.times, atol=seconds)
    np.testing.assert_allclose(select_joints(actual, joints), select_joints(expected, joints), atol=metres)
