from itertools import pairwise

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from kinact.features.streaming.window import (
    CHANNELS,
    EXTREMITIES,
    MODES,
    FeatureSettings,
    WindowFeatures,
    compute_inspection,
)
from kinact.skeleton.standard import (
    BONES,
    REST_DIRECTIONS,
    STANDARD,
    compute_facing_rotation,
    compute_joint_positions,
    compute_lateral_axis,
)

SETTINGS = FeatureSettings(span_edges=(0, 1, 3, 8, 20), covariance_windows=(5, 12), heading_window=4)


def draw_directions(seed, tick_count):
    """Bone directions (ticks, bones, 3) that drift away from rest."""
    steps = np.random.default_rng(seed).normal(0, 0.2, (tick_count, len(BONES), 3))
    directions = REST_DIRECTIONS + np.cumsum(steps, axis=0)
    return directions / np.linalg.norm(directions, axis=2, keepdims=True)


def feed_windows(directions, chunk_size):
    windows = WindowFeatures(SETTINGS)
    windows.update_bodies([], directions[:1])
    for start in range(0, len(directions), chunk_size):
        part = directions[start : start + chunk_size, None]
        windows.extend(part, np.zeros((len(part), 1, 1, 3)))
    return windows


def get_newest_block(windows, block):
    return windows.compute_features(np.zeros(1, np.intp))[0, 0, SETTINGS.blocks[block]]


def rotate_to_heading(directions, settings=SETTINGS):
    """Rotate each tick by its trailing mean heading. Drops the first ticks, which have no full window."""
    length = settings.heading_window
    return np.array(
        [
            directions[stop - 1]
            @ compute_facing_rotation(compute_lateral_axis(directions[stop - length : stop]).mean(axis=0))
            for stop in range(length, len(directions) + 1)
        ]
    )


def compute_covariance(joints, joint_indices):
    """Return the covariance of x..., y..., z... of some joints, over all ticks."""
    return np.cov(joints[:, list(joint_indices)].swapaxes(1, 2).reshape(len(joints), -1).T, bias=True)


given_streams = given(st.integers(0, 1000), st.integers(25, 300), st.integers(1, 40))


@given_streams
def test_window_features_means_equal_numpy(seed, tick_count, chunk_size):
    directions = draw_directions(seed, tick_count)
    past = rotate_to_heading(directions)[::-1].reshape(-1, 3 * len(BONES))
    means = get_newest_block(feed_windows(directions, chunk_size), "means").reshape(-1, len(CHANNELS))
    expected = [past[new:old].mean(axis=0) for new, old in pairwise(SETTINGS.span_edges)]
    np.testing.assert_allclose(means[:, : 3 * len(BONES)], expected, atol=1e-6)


@given_streams
def test_window_features_covp3dj_equals_numpy(seed, tick_count, chunk_size):
    directions = draw_directions(seed, tick_count)
    joints = compute_joint_positions(rotate_to_heading(directions))
    expected = np.concatenate(
        [
            compute_covariance(joints[-length:], part)[np.triu_indices(3 * len(part))]
            for length in SETTINGS.covariance_windows
            for part in STANDARD.parts.values()
        ]
    )
    softened_root = expected / np.sqrt(np.abs(expected) + 1e-4)
    np.testing.assert_allclose(
        get_newest_block(feed_windows(directions, chunk_size), "covp3dj"), softened_root, atol=1e-6
    )


@given_streams
def test_window_features_pca_equal_svd(seed, tick_count, chunk_size):
    directions = draw_directions(seed, tick_count)
    joints = compute_joint_positions(rotate_to_heading(directions))[-SETTINGS.covariance_windows[-1] :]
    extremities = [STANDARD.index(joint) for joint in EXTREMITIES]
    shapes = joints[:, extremities].swapaxes(1, 2).reshape(len(joints), -1)
    _, singular, modes = np.linalg.svd((shapes - shapes.mean(axis=0)) / np.sqrt(len(shapes)))
    root = modes[:MODES].T @ np.diag(singular[:MODES]) @ modes[:MODES]

    windows = feed_windows(directions, chunk_size)
    np.testing.assert_allclose(get_newest_block(windows, "pca"), root[np.triu_indices(len(root))], atol=1e-6)


@given(st.integers(0, 1000))
def test_compute_inspection_equals_numpy(seed):
    settings, directions = FeatureSettings(), draw_directions(seed, 61)
    joints = compute_joint_positions(rotate_to_heading(directions, settings))[
        -settings.covariance_windows[-1] :
    ]
    inspection = compute_inspection(directions)
    shape_covariance = compute_covariance(joints, [STANDARD.index(joint) for joint in EXTREMITIES])
    np.testing.assert_allclose(
        inspection.variances, np.linalg.eigvalsh(shape_covariance)[::-1][:MODES], atol=1e-9
    )
    np.testing.assert_allclose(inspection.mean_shape, joints.mean(axis=0), atol=1e-9)
    expected = [compute_covariance(joints, part) for part in STANDARD.parts.values()]
    np.testing.assert_allclose(inspection.covariances, expected, atol=1e-9)
