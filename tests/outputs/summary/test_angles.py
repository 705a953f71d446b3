from collections import defaultdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kinact.formats import read_dataset
from kinact.outputs.summary.angles import AngleRange, Joint, compute_angle_ranges, select_main_joints
from kinact.skeleton import FIFTEEN_JOINTS, INFERRED, NOT_TRACKED, TRACKED
from tests.outputs.helpers import build_pose, compute_direction

MOVEMENTS = {  # name: (joint, minimum, maximum, segment directions at an angle)
    "elbow flexion": ("left elbow", 10, 140, lambda a: {"forearm_left": compute_direction(a)}),
    "knee flexion": ("right knee", 0, 100, lambda a: {"shin_right": compute_direction(-a)}),
    "shoulder flexion": ("right shoulder", 0, 175, lambda a: {"arm_right": compute_direction(a)}),
    "shoulder abduction": ("left shoulder", 15, 90, lambda a: {"arm_left": compute_direction(0, -a)}),
    "arm swing": ("left shoulder", -45, 160, lambda a: {"arm_left": compute_direction(a)}),
    "horizontal abduction": ("right shoulder", 0, 80, lambda a: {"arm_right": compute_direction(90, a)}),
    "shoulder rotation": (
        "right shoulder rotation",
        -30,
        60,
        lambda a: {"forearm_right": compute_direction(90, a)},
    ),
    "hip abduction": ("right hip", 0, 25, lambda a: {"thigh_right": compute_direction(0, a)}),
    "bow": ("trunk", 0, 60, lambda a: {"trunk": compute_direction(180 - a)}),
    "side bend": ("trunk", -20, 30, lambda a: {"trunk": compute_direction(180, a)}),
}


def perform_movement(name, rate=30):
    """Return the times, positions and states of one repetition of 3 s."""
    _, minimum, maximum, get_directions = MOVEMENTS[name]
    times = np.arange(3 * rate + 1) / rate
    angles = minimum + (maximum - minimum) * np.sin(np.pi * times / 3) ** 2
    positions = np.array([build_pose(**get_directions(angle)) for angle in angles])
    return times, positions, np.full(positions.shape[:2], TRACKED)


def measure_main_joint(times, positions, states):
    ranges = compute_angle_ranges(FIFTEEN_JOINTS, times, positions, states)
    (joint,) = select_main_joints([ranges])
    return str(joint), *ranges[joint]


def get_joint_indices(*names):
    return [FIFTEEN_JOINTS.index(name) for name in names]


@pytest.mark.parametrize("rate", [10, 30, 60])
@pytest.mark.parametrize("name", MOVEMENTS)
def test_angles_match_known_movement(name, rate):
    assert measure_main_joint(*perform_movement(name, rate)) == pytest.approx(MOVEMENTS[name][:3], abs=1)


@given(st.sampled_from(list(MOVEMENTS)), st.floats(-180, 180), st.floats(-15, 15), st.floats(0.5, 1.3))
def test_range_is_invariant_to_viewpoint_and_body_size(name, yaw, tilt, scale):
    times, positions, states = perform_movement(name, 10)
    for (first, second), angle in (((0, 2), yaw), ((1, 2), tilt)):
        rotated = (positions[..., first] + 1j * positions[..., second]) * np.exp(1j * np.radians(angle))
        positions[..., first], positions[..., second] = rotated.real, rotated.imag
    joint, minimum, maximum = measure_main_joint(times, positions * scale, states)
    expected_joint, expected_minimum, expected_maximum, _ = MOVEMENTS[name]
    assert (joint, maximum - minimum) == pytest.approx(
        (expected_joint, expected_maximum - expected_minimum), abs=1
    )


@pytest.mark.parametrize("name", MOVEMENTS)
def test_range_tolerates_5_mm_noise_and_spikes(name):
    times, positions, states = perform_movement(name)
    rng = np.random.default_rng(0)
    positions += rng.normal(0, 0.005, positions.shape)
    positions[[0, 20, 21, 70]] += rng.normal(0, 0.3, (4, 15, 3))
    positions[30:36], states[30:36] = 0, NOT_TRACKED
    assert measure_main_joint(times, positions, states) == pytest.approx(MOVEMENTS[name][:3], abs=4)


def test_brief_flip_is_ignored_and_long_flip_is_not_measured():
    times, positions, states = perform_movement("shoulder abduction")
    positions[20:28] = flipped_pose = build_pose(arm_left=compute_direction(0, 140))
    assert measure_main_joint(times, positions, states) == pytest.approx(("left shoulder", 15, 90), abs=1)
    positions[20:60] = flipped_pose
    assert Joint("shoulder", "left") not in compute_angle_ranges(FIFTEEN_JOINTS, times, positions, states)


def test_inferred_leg_is_not_the_main_joint():
    times, positions, states = perform_movement("shoulder abduction")
    ankle = get_joint_indices("AnkleRight")
    positions[:, ankle], states[:, ankle] = perform_movement("knee flexion")[1][:, ankle], INFERRED
    assert measure_main_joint(times, positions, states)[0] == "left shoulder"


def test_arms_are_measured_without_hips():
    times, positions, states = perform_movement("shoulder abduction")
    hips = get_joint_indices("HipLeft", "HipRight")
    positions[:, hips], states[:, hips] = 0, NOT_TRACKED
    assert measure_main_joint(times, positions, states) == pytest.approx(("left shoulder", 15, 90), abs=1)


@pytest.mark.parametrize("frame_count", [0, 2, 30])
@pytest.mark.parametrize("state", [NOT_TRACKED, TRACKED])
def test_degenerate_skeleton_has_no_angles(frame_count, state):
    arrays = np.arange(frame_count) / 30, np.ones((frame_count, 15, 3)), np.full((frame_count, 15), state)
    assert compute_angle_ranges(FIFTEEN_JOINTS, *arrays) == {}


def test_select_main_joints_keeps_kind_and_follows_side():
    left, right, elbow = Joint("knee", "left"), Joint("knee", "right"), Joint("elbow", "left")
    rows = [(90, 85, 0), (80, 85, 120), (5, 70, 0), (90, 0, 0), (None, 4, 0), (None, None, None)]
    repetitions = [
        {joint: AngleRange(0, value) for joint, value in zip((left, right, elbow), row, strict=True) if value}
        for row in rows
    ]
    assert select_main_joints(repetitions) == [left, left, right, left, None, None]


def test_main_joint_of_real_exercises(data):
    sets = defaultdict(list)
    for item in read_dataset(data / "rehab").items:
        if item.name.startswith(("101", "102")) and (label := item.spans[0].label).startswith(
            ("elbow", "shoulder")
        ):
            clip = item.load()
            ranges = compute_angle_ranges(clip.layout, clip.row_times, clip.positions, clip.states)
            sets[label, item.name[:3]].append(ranges)
    assert len(sets) == 14
    for (label, _), repetitions in sets.items():
        joints = select_main_joints(repetitions)
        assert {joint.kind for joint in joints} == {label.split("-")[0]}
        assert (
            100
            < np.median([each[joint].degrees for each, joint in zip(repetitions, joints, strict=True)])
            < 180
        )
