from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from kinact import ActionClassifier, CovP3DJ, Recording, ShapePCA
from kinact.features.clips.action_blocks import compute_blocks
from kinact.features.clips.motion import compute_clip_motion
from kinact.features.clips.shape_pca import SHAPE_UNIT_METRES, compute_fixed_skeleton
from kinact.features.clips.track import extract_track
from kinact.skeleton import FIFTEEN_JOINTS, KINECT_V1, KINECT_V2
from tests.support.clips import convert_layout, get_clip


@pytest.mark.parametrize(
    ("layout", "part_size", "body_size"),
    [(FIFTEEN_JOINTS, 225, 1035), (KINECT_V1, 390, 1830), (KINECT_V2, 600, 2850)],
)
def test_covp3dj_has_published_sizes(layout, part_size, body_size):
    wave = convert_layout(get_clip("wave", 0), layout)
    estimators = CovP3DJ(1), CovP3DJ(1, whole_body=True), CovP3DJ(3, overlap=False), CovP3DJ(3)
    sizes = [len(estimator.compute_descriptor(wave)) for estimator in estimators]
    assert sizes == [part_size, body_size, 7 * part_size, 11 * part_size]


@pytest.mark.parametrize(
    ("frame_count", "levels", "overlap", "windows"),
    [
        (9, 1, True, [(0, 9)]),
        (16, 2, True, [(0, 16), (0, 8), (4, 12), (8, 16)]),
        (16, 3, False, [(0, 16), (0, 8), (8, 16), (0, 4), (4, 8), (8, 12), (12, 16)]),
        (9, 2, True, [(0, 9), (0, 5), (2, 7), (4, 9)]),
        (2100, 2, False, [(0, 2100), (0, 1050), (1050, 2100)]),
    ],
)
def test_covp3dj_equals_published_formula(frame_count, levels, overlap, windows):
    points = np.random.default_rng(frame_count).normal(size=(frame_count, 20, 3))
    scaled = (points - points.min(axis=(0, 1))) / np.ptp(points, axis=(0, 1))
    expected = [
        np.cov(scaled[start:stop, part].swapaxes(1, 2).reshape(stop - start, -1).T)[np.triu_indices(12)]
        for start, stop in windows
        for part in KINECT_V1.parts.values()
    ]
    recording = Recording.from_rows(KINECT_V1, np.arange(frame_count), points)
    np.testing.assert_allclose(
        CovP3DJ(levels, overlap).compute_descriptor(recording), np.ravel(expected), atol=1e-12
    )


def test_shape_pca_equals_mean_and_singular_vectors():
    kick = get_clip("kick", 0)
    shapes = compute_fixed_skeleton(kick).reshape(-1, 45) / SHAPE_UNIT_METRES
    mean, *modes = ShapePCA().compute_descriptor(kick).reshape(4, 45)
    np.testing.assert_allclose(mean, shapes.mean(axis=0))
    np.testing.assert_allclose(np.abs(modes @ np.linalg.svd(shapes - mean)[2][:3].T), np.eye(3), atol=1e-6)
    assert len(ShapePCA(history=2).compute_descriptor(kick)) == 3 * 4 * 45


def test_median_filter_removes_outlier():
    kick = get_clip("kick", 0)
    corrupted = replace(kick, positions=kick.positions.copy())
    corrupted.positions[20, KINECT_V2.index("WristLeft")] += 3
    errors = [
        np.abs(compute_fixed_skeleton(corrupted, size) - compute_fixed_skeleton(kick, size)).max()
        for size in (1, 5)
    ]
    assert errors[0] > 0.2
    assert errors[1] < 0.02


@given(st.floats(-3.1, 3.1), st.floats(0.6, 1.4), st.sampled_from([ActionClassifier(), ShapePCA()]))
def test_descriptor_is_invariant_to_position_heading_and_size(radians, size, estimator):
    wave = get_clip("wave", 0)
    moved = replace(
        wave, positions=size * wave.positions @ Rotation.from_euler("y", radians).as_matrix() + (1, 2, 9)
    )
    np.testing.assert_allclose(
        estimator.compute_descriptor(moved), estimator.compute_descriptor(wave), atol=1e-5
    )


@pytest.mark.parametrize(
    "name", ["angles", "distances", "pace", "cylindrical", "horizontal", "distance_rates", "locomotion"]
)
def test_invariant_block_ignores_heading_error(name):
    motion = compute_clip_motion(get_clip("kick", 0))
    difference = np.abs(compute_blocks(motion.turned(2.0), [name]) - compute_blocks(motion, [name])).max()
    assert difference < 1e-6


def test_extract_track_joins_tracking_id_change():
    wave = get_clip("wave", 0)
    ids = np.where(np.arange(len(wave)) < len(wave) // 2, 7, 9).astype(np.uint64)
    np.testing.assert_array_equal(extract_track(replace(wave, row_bodies=ids)).positions, wave.positions)
