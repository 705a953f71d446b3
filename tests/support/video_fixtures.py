"""Fixtures for tests of the `camera` extra."""

import os

import pytest

from kinact.formats.video.weights import fetch_weights


@pytest.fixture(scope="session")
def pose_weights():
    """Return the real networks' weights. Tests never download them."""
    if not os.environ.get("KINACT_POSE_MODELS"):
        pytest.skip("needs the pose weights: set KINACT_POSE_MODELS to their directory")
    pytest.importorskip("av")
    return fetch_weights()


@pytest.fixture(scope="session")
def clip_path(data, pose_weights):
    """Return a video of 42 frames at 21 Hz, in which the right hand swipes to the performer's left."""
    return data / "video" / "video" / "a1_s1_t1.mp4"
