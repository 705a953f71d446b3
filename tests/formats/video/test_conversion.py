"""The conversion's geometry, on a synthetic person seen by a pinhole camera."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from kinact.formats.video.conversion import FOCAL_LENGTH_PER_LONGER_SIDE, LAYOUT, SkeletonConverter
from kinact.formats.video.landmarks import (
    ANKLE,
    EAR,
    ELBOW,
    HIP,
    KNEE,
    SHOULDER,
    WRIST,
    Landmarks,
    compute_region,
    iter_detections,
    refine_points,
)
from kinact.formats.video.smoothing import OneEuroFilter
from kinact.skeleton.recording import INFERRED, NOT_TRACKED

IMAGE_SIZE = (640, 480)
MIRRORED_LANDMARKS = [0, 4, 5, 6, 1, 2, 3, *(index + (-1) ** (index + 1) for index in range(7, 33))]


def create_standing_points():
    """Return world landmarks (33, 3), with the person's left at positive x and y down."""
    points = np.tile([0.0, -0.66, -0.1], (33, 1))
    left_points = {EAR: (0.07, -0.66, -0.13), SHOULDER: (0.17, -0.48, -0.07), ELBOW: (0.2, -0.24, -0.03)}
    left_points |= dict.fromkeys((WRIST, 17, 19, 21), (0.2, 0.0, -0.1))
    left_points |= {HIP: (0.11, 0, 0), KNEE: (0.08, 0.4, 0.02)}
    left_points |= dict.fromkeys((ANKLE, 29, 31), (0.08, 0.76, 0.15))
    for index, point in left_points.items():
        points[index], points[index + 1] = point, np.multiply(point, (-1, 1, 1))
    return points


def convert_points(points, root=(0, 0, 3), hidden_landmarks=(), converter=None, time=0.0):
    """Convert one frame. `root` is the mid-hip in the camera's axes, which are those of `points`."""
    focal_length = FOCAL_LENGTH_PER_LONGER_SIDE * max(IMAGE_SIZE)
    pixels = (points[:, :2] + root[:2]) / root[2] * focal_length + np.divide(IMAGE_SIZE, 2)
    visibility = np.ones(33)
    visibility[list(hidden_landmarks)] = 0
    landmarks = Landmarks(pixels, points, visibility)
    return (converter or SkeletonConverter()).convert_landmarks(landmarks, IMAGE_SIZE, time)


def compute_bone(skeleton, start, end):
    return skeleton.positions[LAYOUT.index(end)] - skeleton.positions[LAYOUT.index(start)]


def compute_torso_pitch_degrees(skeleton):
    _, y, z = compute_bone(skeleton, "HipLeft", "ShoulderLeft")
    return math.degrees(math.atan2(-z, y))


@given(st.floats(-0.8, 0.8), st.floats(-0.3, 0.3), st.floats(2.5, 6))
def test_convert_landmarks_recovers_root(x, y, z):
    skeleton = convert_points(create_standing_points(), (x, y, z))
    mid_hip = skeleton.positions[[LAYOUT.index("HipLeft"), LAYOUT.index("HipRight")]].mean(axis=0)
    assert mid_hip == pytest.approx([-x, 0.07 - y, z], abs=0.02)
    assert compute_bone(skeleton, "ShoulderLeft", "ShoulderRight")[0] > 0.3


@given(st.integers(0, 1000), st.floats(0.8, 4))
def test_convert_landmarks_commutes_with_mirroring(seed, distance):
    points = create_standing_points() + np.random.default_rng(seed).normal(0, 0.1, (33, 3))
    skeleton = convert_points(points, (0, 0.3, distance))
    mirrored = convert_points(points[MIRRORED_LANDMARKS] * (-1, 1, 1), (0, 0.3, distance))
    np.testing.assert_allclose(
        mirrored.positions[list(LAYOUT.mirror)] * (-1, 1, 1), skeleton.positions, 0, 1e-9
    )


@pytest.mark.parametrize(("degrees", "expected_degrees"), [(-8, -4), (0, -4), (8, -4), (60, 60)])
def test_convert_landmarks_suppresses_only_small_torso_pitch(degrees, expected_degrees):
    points = create_standing_points()
    points[:HIP] = Rotation.from_euler("x", degrees, degrees=True).apply(points[:HIP])
    assert compute_torso_pitch_degrees(convert_points(points)) == pytest.approx(
        expected_degrees, abs=4, rel=0.12
    )


def test_convert_landmarks_distinguishes_occluded_from_outside_legs():
    knee_index = LAYOUT.index("KneeLeft")
    assert convert_points(create_standing_points(), hidden_landmarks=[KNEE]).states[knee_index] == INFERRED
    close_up = convert_points(create_standing_points(), (0, 0.6, 1))
    assert close_up.states[knee_index] == NOT_TRACKED
    assert not close_up.positions[knee_index].any()
    assert np.isnan(close_up.image_points[knee_index]).all()


def test_convert_landmarks_rests_arm_below_image_but_not_above():
    points = create_standing_points()
    points[WRIST] = (-0.1, -0.05, -0.1)  # the network's usual guess for a wrist below the image
    points[ELBOW + 1], points[WRIST + 1] = (-0.2, -0.8, -0.1), (-0.2, -1.1, -0.1)
    skeleton = convert_points(points, (0, 0.6, 1))
    assert compute_bone(skeleton, "ElbowLeft", "WristLeft") == pytest.approx([0, -0.23, -0.05], abs=0.02)
    assert compute_bone(skeleton, "ElbowRight", "WristRight")[1] > 0.25


@pytest.mark.parametrize("was_left_raised", [False, True])
def test_convert_landmarks_rejects_only_wrist_that_appears_on_crossing_hand(was_left_raised):
    points, converter = create_standing_points(), SkeletonConverter()
    for time, right_x in enumerate((-0.2, 0.1, 0.2)):
        points[WRIST + 1] = (right_x, -0.6, -0.3)
        if was_left_raised or right_x > 0:
            points[WRIST] = (0.25, -0.6, -0.3)
        skeleton = convert_points(points, (0, 0.6, 1), converter=converter, time=time)
    assert (compute_bone(skeleton, "ElbowLeft", "WristLeft")[1] > 0) == was_left_raised


@pytest.mark.parametrize(("seconds", "expected_ratio"), [(0.2, 0.1), (20, 0.9)])
def test_convert_landmarks_turns_hidden_hips_slowly(seconds, expected_ratio):
    points, converter = create_standing_points(), SkeletonConverter()
    convert_points(points, (0, 0.6, 1), converter=converter)
    points[SHOULDER, 2] += 0.2
    skeleton = convert_points(points, (0, 0.6, 1), converter=converter, time=seconds)
    hips, shoulders = (compute_bone(skeleton, f"{name}Left", f"{name}Right") for name in ("Hip", "Shoulder"))
    assert (hips[2] / hips[0]) / (shoulders[2] / shoulders[0]) == pytest.approx(expected_ratio, abs=0.05)


def test_compute_region_aligns_with_body():
    region = compute_region(np.array([[100.0, 50.0], [140.0, 50.0]]))  # the head is to the right
    np.testing.assert_allclose(region, [[0, 100], [-100, 0], [100, 50]])


def test_iter_detections_merges_anchors_and_orders_by_size():
    offsets, logits = np.zeros((2254, 12), np.float32), np.full(2254, -9, np.float32)
    logits[[0, 1, 2253]], offsets[[0, 1], 2], offsets[2253, 2] = 9, 10, 20
    centres = [circle[0] + 0.5 for circle, _ in iter_detections(offsets, logits)]
    np.testing.assert_allclose(centres, [[13 / 14] * 2, [1 / 56] * 2])


def test_refine_points_moves_only_to_confident_peaks():
    heatmaps = np.full((64, 64, 3), -30, np.float32)
    heatmaps[33, 18] = (5, -1, 5)
    points = np.array([[0.25, 0.5], [0.25, 0.5], [-0.5, 1.5]], np.float32)
    np.testing.assert_allclose(refine_points(points, heatmaps), [[18 / 64, 33 / 64], *points[1:]])


@pytest.mark.parametrize("rate", [10, 30, 120])
def test_one_euro_filter_reduces_jitter_with_little_lag(rate):
    times = np.arange(3 * rate) / rate
    noise = np.random.default_rng(0).normal(0, 0.002, len(times))
    one_euro_filter = OneEuroFilter(min_cutoff_hz=0.1, cutoff_slope=40.0)
    values = np.column_stack((noise, times))  # at rest, and moving at 1 unit a second
    smoothed = np.array([one_euro_filter.filter_value(*sample) for sample in zip(values, times, strict=True)])
    assert smoothed[rate:, 0].std() < noise.std() / 2
    assert (times - smoothed[:, 1])[rate:].max() < 0.01
