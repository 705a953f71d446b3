import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kinact import read
from kinact.skeleton import KINECT_V2, Layout
from kinact.skeleton.resampling import TICKS_PER_SECOND, Resampler
from kinact.skeleton.standard import (
    BONES,
    STANDARD,
    compute_facing_rotation,
    compute_joint_positions,
    compute_lateral_axis,
    get_bone_matrix,
)
from kinact.sources.performer import perform_idle


def compute_directions(layout, positions):
    bones = get_bone_matrix(layout) @ positions
    return bones / np.linalg.norm(bones, axis=-1, keepdims=True)


@given(st.integers(0, 1000))
def test_compute_joint_positions_preserves_directions_and_sets_lengths(seed):
    directions = compute_directions(KINECT_V2, np.random.default_rng(seed).normal(size=(25, 3)))
    metres = np.c_[[bone.metres for bone in BONES.values()]]
    np.testing.assert_allclose(
        get_bone_matrix(STANDARD) @ compute_joint_positions(directions), directions * metres, atol=1e-12
    )


@given(st.floats(-np.pi, np.pi))
def test_compute_facing_rotation_aligns_any_heading(angle):
    axis = np.array([np.cos(angle), 0.1, np.sin(angle)])
    rotation = compute_facing_rotation(axis)
    np.testing.assert_allclose(axis @ rotation, [1, 0.1, 0], atol=1e-9)
    assert np.linalg.det(rotation) == pytest.approx(1)


def resample_frames(layout, times, positions):
    states = np.full(positions.shape[:2], 2, np.uint8)
    resampler = Resampler(layout)
    resampler.update_bodies([], times[0], positions[:1], states[:1])
    return resampler.advance(times, positions[:, None], states[:, None])


@given(st.lists(st.floats(1 / 120, 0.3), min_size=40, max_size=60))
def test_resampler_velocity_is_independent_of_frame_rate(gaps):
    times = np.cumsum(gaps)
    pose = compute_joint_positions(compute_directions(KINECT_V2, perform_idle(1).positions[0])) + np.array(
        [0, 0, 3]
    )
    poses = resample_frames(STANDARD, times, pose + np.c_[times][..., None] * (0.9, 0, 0))
    assert len(poses.times) == pytest.approx(np.ptp(times) * TICKS_PER_SECOND, abs=1)
    np.testing.assert_allclose(poses.steps[1:, 0, 0, 0] * TICKS_PER_SECOND, 0.9)


def test_resampler_gives_missing_legs_rest_direction():
    upper_body = Layout(tuple(joint for joint in STANDARD.joints if not joint.startswith(("Knee", "Ankle"))))
    recording = perform_idle(1, sitting=True)
    positions = recording.positions[:, [KINECT_V2.index(joint) for joint in upper_body.joints]]
    thigh = resample_frames(upper_body, recording.times, positions).directions[
        -1, 0, list(BONES).index("left thigh")
    ]
    np.testing.assert_allclose(thigh, [0, -1, 0], atol=1e-6)


def test_resampler_discards_step_to_first_tracked_hip_position():
    recording = perform_idle(1)
    positions, states = (
        recording.positions[:, None],
        np.full((len(recording), 1, len(KINECT_V2)), 2, np.uint8),
    )
    positions = positions - positions[0, 0, KINECT_V2.index("HipLeft")] + 0.01
    states[:9, 0, KINECT_V2.index("HipLeft")] = 0
    resampler = Resampler(KINECT_V2)
    resampler.update_bodies([], 0.0, positions[0], states[0])
    poses = resampler.advance(recording.times, positions, states)
    first_usable = poses.usable[:, 0, -1].argmax()
    assert not poses.steps[: first_usable + 1].any()
    assert poses.steps[first_usable + 1].any()


@pytest.mark.parametrize("frame_rate", [10, 30, 47])
def test_resampler_frames_in_reused_arrays_equal_one_batch(frame_rate):
    rng = np.random.default_rng(0)
    times, positions = np.arange(60) / frame_rate, rng.normal(2, 0.1, (60, 2, len(KINECT_V2), 3))
    states = rng.choice(np.arange(3, dtype=np.uint8), positions.shape[:3], p=(0.01, 0.01, 0.98))
    batch, live = Resampler(KINECT_V2), Resampler(KINECT_V2)
    for resampler in (batch, live):
        resampler.update_bodies([], 0.0, positions[0], states[0])
    frame_positions, frame_states, values = positions[:1].copy(), states[:1].copy(), []
    for index, time in enumerate(times):
        frame_positions[0], frame_states[0] = positions[index], states[index]
        if poses := live.advance([time], frame_positions, frame_states):
            values.extend(poses.values)
    np.testing.assert_allclose(values, batch.advance(times, positions, states).values, atol=1e-12)


def compute_median_body(paths):
    """Return the median standard body over the opening frames of recordings of people who stand at rest."""
    recordings = [read(path) for path in paths]
    directions = np.concatenate(
        [compute_directions(recording.layout, recording.positions[:3]) for recording in recordings]
    )
    return np.median(
        compute_joint_positions(directions @ compute_facing_rotation(compute_lateral_axis(directions))),
        axis=0,
    )


def test_standard_body_agrees_between_kinect_v1_and_v2(data):
    v1 = compute_median_body(sorted((data / "msrc12").glob("P*_12_p*.csv")))
    v2 = compute_median_body(sorted((data / "rehab").glob("*_1_1_stand.txt")))
    distances = np.linalg.norm(v1 - v2, axis=1)
    assert distances.mean() < 0.06
    assert distances.max() < 0.12
