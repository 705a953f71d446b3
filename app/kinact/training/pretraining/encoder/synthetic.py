"""Synthetic gesture classes: random paths that two simulated people each perform in their own way."""

import numpy as np

from kinact.features.limbs import POSE_ROWS
from kinact.skeleton.standard import BONE_INDEX
from kinact.training.pretraining.encoder.clips import CLIP_SAMPLES
from kinact.training.pretraining.kinematics import LEFT_ARM, RIGHT_ARM, normalize, solve_arm
from kinact.utils.arrays import FloatArray

_HANGING_WRIST = np.array((0.07, -0.52, -0.08))
_ELBOW_POLE = (0.6, -0.8, 0.45)
_TIMES = np.linspace(0, 1, CLIP_SAMPLES)
_BODY_GROUPS = [
    [BONE_INDEX[name] for name in names]
    for names in (
        ("left thigh", "left shin"),
        ("right thigh", "right shin"),
        ("torso", "head"),
        ("head",),
        ("shoulders",),
    )
] + [[POSE_ROWS - 1]]


def interpolate_waypoints(waypoints: FloatArray, knots: FloatArray, smoothing: float) -> FloatArray:
    """Return a path (CLIP_SAMPLES, ...) through `waypoints`, reached at `knots` from 0 to 1.

    The path slows at each waypoint. `smoothing`, as a fraction of the duration, rounds its corners.
    """
    positions = np.interp(_TIMES, knots, np.arange(len(knots)))
    before = np.minimum(positions.astype(int), len(knots) - 2)
    fractions = positions - before
    fractions = (fractions + fractions**2 * (3 - 2 * fractions)) / 2
    weights = np.zeros((CLIP_SAMPLES, len(knots)))
    rows = np.arange(CLIP_SAMPLES)
    weights[rows, before], weights[rows, before + 1] = 1 - fractions, fractions
    kernel = np.exp(-0.5 * ((_TIMES[:, None] - _TIMES) / smoothing) ** 2)
    return np.tensordot(kernel @ weights / kernel.sum(axis=1, keepdims=True), waypoints, axes=1)


def draw_workspace_centre(rng: np.random.Generator) -> FloatArray:
    """Draw the wrist position, relative to the right shoulder, around which a gesture is made."""
    return rng.normal((0.02, 0.03, -0.3), (0.2, 0.2, 0.08))


def _draw_stroke(rng: np.random.Generator) -> FloatArray:
    """Draw the offsets (waypoints, 3) of a polyline, an ellipse, an oscillation or a held pose."""
    kind = rng.choice(4, p=(0.52, 0.2, 0.18, 0.1))
    axes = rng.normal(size=(2, 3)) * (1, 1, 0.6)
    if kind == 0:
        points = rng.normal(size=(rng.integers(2, 6), 3)) * (0.2, 0.18, 0.1)
        return np.vstack((points, points[:1])) if len(points) > 2 and rng.random() < 0.35 else points
    if kind == 1:
        angles = np.arange(0, 2 * np.pi * rng.choice((0.6, 1.05, 1.05, 2.05)), np.pi / 4)
        plane = np.linalg.qr(axes.T)[0].T * rng.uniform(0.1, 0.25)
        return np.asarray(np.c_[np.cos(angles), np.sin(angles)] @ plane)
    if kind == 2:
        signs = (-1.0) ** np.arange(rng.integers(4, 8))
        return np.outer(signs, normalize(axes[0]) * rng.uniform(0.06, 0.2))
    return np.zeros((2, 3))


def synthesize_arm_pair(
    centre: FloatArray, bodies: list[FloatArray], rng: np.random.Generator
) -> tuple[list[FloatArray], float]:
    """Draw an arm gesture and perform it with each of `bodies`.

    Parameters
    ----------
    centre
        From `draw_workspace_centre`. Classes that share it differ only in the shape of their paths.
    bodies
        Poses (CLIP_SAMPLES, POSE_ROWS, 3) of people at rest.
    rng
        The source of randomness.

    Returns
    -------
    tuple
        The performances, and the gesture's duration in ticks.
    """
    stroke, has_rest, is_two_handed = _draw_stroke(rng), rng.random() < 0.7, rng.random() < 0.2
    performances = []
    for body in bodies:
        scales = np.exp(rng.normal(0, 0.22) + rng.normal(0, 0.12, 3))
        waypoints = centre + rng.normal(0, 0.065, 3) + (stroke + rng.normal(0, 0.015, stroke.shape)) * scales
        if has_rest:
            rest = _HANGING_WRIST + rng.normal(0, 0.03, 3)
            waypoints = np.vstack((rest, waypoints, rest))
        lengths = np.linalg.norm(np.diff(waypoints, axis=0), axis=1)
        durations = np.where(lengths < 0.04, 0.6, lengths**0.6) * np.exp(rng.normal(0, 0.15, len(lengths)))
        knots = np.concatenate(([0], durations.cumsum() / durations.sum()))
        arm = solve_arm(
            interpolate_waypoints(waypoints, knots, rng.uniform(0.008, 0.025)), rng.normal(_ELBOW_POLE, 0.25)
        )
        poses = body.copy()
        poses[:, RIGHT_ARM] = arm
        if is_two_handed:
            poses[:, LEFT_ARM] = arm * (-1, 1, 1)
        performances.append(poses)
    return performances, float(np.clip(10 * durations.sum(), 12, 55))


def synthesize_body_pair(
    bodies: list[FloatArray], rng: np.random.Generator
) -> tuple[list[FloatArray], float]:
    """Draw a movement of the legs, trunk, head or hips, as `synthesize_arm_pair` does for an arm."""
    offsets = np.zeros((rng.integers(3, 6), POSE_ROWS, 3))
    for group in rng.choice(len(_BODY_GROUPS), rng.integers(1, 3), p=(0.25, 0.25, 0.2, 0.06, 0.09, 0.15)):
        rows = _BODY_GROUPS[group]
        shared = rng.normal(0, 0.45, (len(offsets) - 2, 1, 3))
        offsets[1:-1, rows] = shared + rng.normal(0, 0.3, (len(shared), len(rows), 3))
    if rng.random() < 0.2:
        offsets[-1] = offsets[-2]
    tick_count = rng.uniform(7, 12) * (len(offsets) - 1)
    performances = []
    for body in bodies:
        durations = np.exp(rng.normal(0, 0.2, len(offsets) - 1))
        knots = np.concatenate(([0], durations.cumsum() / durations.sum()))
        path = interpolate_waypoints(offsets * np.exp(rng.normal(0, 0.22, offsets.shape)), knots, 0.03)
        path[:, -1] = 0.4 * np.gradient(path[:, -1], axis=0) * CLIP_SAMPLES / tick_count
        poses = body + path
        poses[:, :-1] = normalize(poses[:, :-1])
        performances.append(poses.astype(np.float32))
    return performances, tick_count
