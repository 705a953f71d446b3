from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kinact.gui.viewmodel.camera import Camera, compute_body_scales, compute_zone_corners
from kinact.gui.viewmodel.picture import PicturePlacement
from kinact.gui.viewmodel.projection import NEAR_PLANE_METRES, Projection
from kinact.skeleton.zone import Zone
from kinact.sources.performer import perform_gestures, perform_idle

WIDTH, HEIGHT = 700, 600
YAWS = st.floats(-np.pi, np.pi)


def is_in_view(camera, points, top=0, right=0):
    x, y, _ = np.moveaxis(camera.create_projection(WIDTH, HEIGHT, top, right).project(points), -1, 0)
    return bool(((x > 0) & (x < WIDTH - right) & (y > top) & (y < HEIGHT)).all())


@given(YAWS, st.floats(-0.1, 1.3))
def test_projection_centres_target_with_orthonormal_axes(yaw, pitch):
    projection = Projection(np.array([1.0, 2.0, 3.0]), 5.0, yaw, pitch).fit_viewport(
        np.ones(2), WIDTH, HEIGHT
    )
    np.testing.assert_allclose(projection.project(projection.target), (WIDTH / 2, HEIGHT / 2, HEIGHT / 2))
    np.testing.assert_allclose(projection.axes.T @ projection.axes, np.eye(3), atol=1e-12)


def test_project_scales_inversely_with_depth():
    near, far = Projection(np.zeros(3), 4.0, pitch=0).project(np.array([[1.0, 1, 0], [1, 1, 4]]))
    np.testing.assert_allclose(near, (1, -1, 1))
    np.testing.assert_allclose(far, near / 2)


def test_project_polygon_clips_at_near_plane():
    projection = Projection(np.zeros(3), 4.0, pitch=0)
    triangle = np.array([[-1.0, -1, 0], [1, -1, 0], [0, -1, -8]])
    z = NEAR_PLANE_METRES - 4
    expected = projection.project(np.array([[-1 - z / 8, -1, z], *triangle[:2], [1 + z / 8, -1, z]]))
    np.testing.assert_allclose(projection.project_polygon(triangle), expected[:, :2])
    assert projection.project_polygon(triangle - (0, 0, 10)).shape == (0, 2)


@given(st.floats(0.3, 3))
def test_compute_body_scales_is_pose_invariant(scale):
    recording = perform_gestures(["duck"], noise=0, rest=0.1)[0]
    expected = scale * compute_body_scales(recording.layout, recording.positions[:1])[0]
    np.testing.assert_allclose(
        compute_body_scales(recording.layout, scale * recording.positions), expected, 0.02
    )


@given(st.floats(0.5, 2), st.tuples(*[st.floats(-20, 20)] * 3), YAWS)
def test_camera_frames_any_body_from_any_side(scale, offset, yaw):
    frame = perform_idle(0.1).frame(0)
    frame = replace(frame, positions=scale * frame.positions + offset)
    camera = Camera()
    camera.follow(frame)
    camera.set_view(yaw, camera.pitch, 1.0)
    assert is_in_view(camera, frame.positions)


def test_camera_is_still_during_gestures_and_respects_margins():
    camera = Camera()
    first, *others = perform_gestures(rest=0.5)[0]
    camera.follow(first)
    for frame in others:
        assert not camera.follow(frame)
        assert is_in_view(camera, frame.positions, top=80, right=230)


@pytest.mark.parametrize("velocity", [(1.5, 0, 0), (0, 0, -1.5), (0, 0, 1.5)])
def test_camera_keeps_walking_body_in_view(velocity):
    camera = Camera()
    for frame in perform_idle(4):
        frame = replace(frame, positions=frame.positions + frame.time * np.array(velocity))
        camera.follow(frame)
        assert is_in_view(camera, frame.positions)


def test_camera_frames_zone_with_and_without_body():
    camera, zone = Camera(), Zone(2.0, 3.5, 2.0, 3.5)
    camera.set_zone(zone)
    assert is_in_view(camera, compute_zone_corners(zone, camera.floor_height))
    camera.follow(perform_idle(0.1, position=(2.7, 2.8)).frame(0))
    assert is_in_view(camera, compute_zone_corners(zone, camera.floor_height))


@given(st.tuples(*[st.integers(50, 2000)] * 2), st.tuples(*[st.integers(200, 2000)] * 2), st.integers(0, 150))
def test_picture_placement_fits_stage_without_distortion(image_size, stage_size, right):
    placement = PicturePlacement.fit(image_size, stage_size, right)
    assert placement.width / placement.height == pytest.approx(image_size[0] / image_size[1])
    assert max(placement.width / stage_size[0], placement.height / stage_size[1]) == pytest.approx(1)
    assert 0 <= placement.left <= stage_size[0] - placement.width + 1e-6
