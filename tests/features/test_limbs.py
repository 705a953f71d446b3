import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from kinact.features.limbs import WINDOW_TICKS, mirror_poses, sample_windows
from kinact.recognition.matching.encoder import load_encoder
from kinact.skeleton.standard import BONE_INDEX
from kinact.sources.performer import perform_gestures
from kinact.training.poses import iter_pose_sequences


def compute_poses(recording):
    return next(iter_pose_sequences(recording)).poses


@pytest.fixture(scope="module")
def recording():
    return perform_gestures(["throw", "kick"], rest=0.3)[0]


def test_mirror_poses_equals_poses_of_mirrored_recording(recording):
    np.testing.assert_allclose(
        mirror_poses(compute_poses(recording)), compute_poses(recording.mirrored()), atol=1e-5
    )


def test_embed_poses_swaps_arms_in_mirror_image(recording):
    poses = compute_poses(recording)
    original, mirrored = map(load_encoder().embed_poses, (poses, mirror_poses(poses)))
    np.testing.assert_allclose(mirrored[:, [1, 0]], original[:, :2], atol=1e-4)
    assert np.abs(original[:, 0] - original[:, 1]).max() > 0.1


def test_embed_poses_ignores_heading(recording):
    poses = compute_poses(recording)
    turned = poses @ Rotation.from_euler("y", 70, degrees=True).as_matrix().astype(np.float32)
    np.testing.assert_allclose(
        load_encoder().embed_poses(turned), load_encoder().embed_poses(poses), atol=1e-3
    )


def test_embed_poses_arms_ignore_legs(recording):
    poses = compute_poses(recording)
    seated = poses.copy()
    seated[:, [BONE_INDEX["left thigh"], BONE_INDEX["right thigh"]]] = (0, 0, -1)
    standing, seated = map(load_encoder().embed_poses, (poses, seated))
    np.testing.assert_allclose(seated[:, :2], standing[:, :2], atol=1e-5)
    assert np.abs(seated[:, 2] - standing[:, 2]).max() > 0.1


def test_sample_windows_scales_lags_and_steps_with_speed():
    poses = np.ones((30, 13, 3), np.float32)
    poses[:, 0, 0] = np.arange(30)
    (window,) = sample_windows(poses, np.array([20.5]), speed=2)
    np.testing.assert_allclose(window[:, 0, 0], 20.5 + 2 * np.arange(1 - WINDOW_TICKS, 1))
    np.testing.assert_allclose(window[:, -1], 2)
