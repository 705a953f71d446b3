"""Recordings as a Kinect v1 would track them from another direction.

The error model is an approximation from the sensor's known failures, and is not fitted to real side views.
"""

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.transform import Rotation

from kinact.skeleton import FIFTEEN_JOINTS, Recording
from kinact.skeleton.standard import get_landmark_weights

TORSO_RADIUS_METRES = 0.17
JOINT_INDEX = {name: index for index, name in enumerate(FIFTEEN_JOINTS.joints)}


def get_indices(side, *names):
    return [JOINT_INDEX[name + side] for name in names]


def draw_noise(rng, shape, correlation_frames):
    """Return Gaussian noise of unit variance that is correlated along the first axis."""
    noise = gaussian_filter1d(rng.normal(size=shape), correlation_frames, axis=0)
    return noise * np.sqrt(max(3.5 * correlation_frames, 1))


def compute_headings(points):
    left, right = (points[:, get_indices(side, "Shoulder", "Hip")].sum(axis=1) for side in ("Left", "Right"))
    return np.arctan2((right - left)[:, 2], (right - left)[:, 0])


def simulate_view(track, yaw_degrees, rng):
    """Return the clip `track` as seen by a sensor that is `yaw_degrees` further around the person."""
    weights = np.array([get_landmark_weights(track.layout, name) for name in FIFTEEN_JOINTS.joints])
    points = weights @ track.positions
    frame_count, correlation_frames = len(points), max(0.15 * len(points) / track.times[-1], 0.5)
    points = (points - points.mean(axis=(0, 1))) @ Rotation.from_euler(
        "y", yaw_degrees, degrees=True
    ).as_matrix()

    # The tracker takes everybody to face it: seen from behind, left and right are swapped.
    is_swapped = (
        np.cos(compute_headings(points)) + 0.15 * draw_noise(rng, frame_count, correlation_frames) < 0
    )
    points[is_swapped] = points[is_swapped][:, list(FIFTEEN_JOINTS.mirror)]
    headings = compute_headings(points)
    obliqueness = np.abs(np.sin(headings))

    # It underestimates how far the shoulders and the hips are turned.
    errors = rng.uniform(0.1, 0.5) * headings + 0.25 * obliqueness * draw_noise(
        rng, frame_count, correlation_frames
    )
    rotations = Rotation.from_rotvec(errors[:, None] * (0, 1, 0)).as_matrix()
    for name in ("Shoulder", "Hip"):
        pair = [JOINT_INDEX[f"{name}Left"], JOINT_INDEX[f"{name}Right"]]
        centres = points[:, pair].mean(axis=1, keepdims=True)
        points[:, pair] = centres + (points[:, pair] - centres) @ rotations.swapaxes(1, 2)

    # A hidden arm joint is inferred: hanging down, or on the visible arm. Legs in line are confused.
    visible = points.copy()
    torso = visible[:, JOINT_INDEX["SpineMid"]]
    for side, other in (("Left", "Right"), ("Right", "Left")):
        copies_other_arm = rng.random() < 0.4
        for name, drop_metres in (("Elbow", 0.27), ("Wrist", 0.5)):
            offsets = visible[:, JOINT_INDEX[name + side]] - torso
            is_hidden = (
                (np.abs(offsets[:, 0]) < TORSO_RADIUS_METRES) & (offsets[:, 2] > 0.05) & (offsets[:, 1] < 0.5)
            )
            hanging = visible[:, JOINT_INDEX["Shoulder" + side]] - (0, drop_metres, 0)
            inferred = visible[:, JOINT_INDEX[name + other]] + (0, 0, 0.1) if copies_other_arm else hanging
            inferred = inferred + 0.2 * drop_metres * draw_noise(
                rng, (frame_count, 3), correlation_frames / 2
            )
            points[is_hidden, JOINT_INDEX[name + side]] = inferred[is_hidden]
    left, right = get_indices("Left", "Knee", "Ankle"), get_indices("Right", "Knee", "Ankle")
    are_confused = obliqueness**2 + 0.3 * draw_noise(rng, frame_count, correlation_frames) > 0.9
    points[np.ix_(are_confused, left + right)] = visible[np.ix_(are_confused, right + left)]
    points[:, left + right] += 0.05 * obliqueness[:, None, None] * draw_noise(rng, (frame_count, 4, 3), 0.5)

    points += rng.normal(size=points.shape) * (0.008, 0.008, 0.015)
    tilt = Rotation.from_euler("x", rng.uniform(-5, 20), degrees=True).as_matrix()
    return Recording.from_rows(FIFTEEN_JOINTS, track.times, points @ tilt + (0, 0, 3))
