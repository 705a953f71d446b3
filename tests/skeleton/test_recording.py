import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kinact import KinactError
from kinact.skeleton import FIFTEEN_JOINTS, KINECT_V1, KINECT_V2, NOT_TRACKED, Recording
from kinact.sources.performer import merge_recordings, perform_gestures, perform_idle

row_tables = st.lists(
    st.tuples(st.integers(0, 4), st.sampled_from([0, 1, 2**64 - 1]), st.booleans()), min_size=1
)


def create_recording(table):
    times, bodies, has_body = zip(*table, strict=True)
    positions = np.random.default_rng(0).uniform(1, 2, (len(table), 20, 3)) * np.c_[list(has_body)][..., None]
    return Recording.from_rows(KINECT_V1, times, positions, bodies)


@given(row_tables)
def test_from_rows_keeps_rows_and_splits_repeated_bodies(table):
    frames = list(create_recording(table))
    actual = [(frame.time, body) for frame in frames for body in frame.bodies]
    assert actual == [(time - table[0][0], body) for time, body, has_body in table if has_body]
    assert all(len(set(frame.bodies)) == len(frame.bodies) for frame in frames)


def test_from_frames_round_trip():
    recording = merge_recordings(perform_idle(1, body=2**63 + 1), perform_idle(1, body=2), delays=(0.2, 2))
    rebuilt = Recording.from_frames(list(recording))
    assert [frame.bodies for frame in rebuilt] == [frame.bodies for frame in recording]
    np.testing.assert_array_equal(rebuilt.positions, recording.positions)


def test_invalid_position_is_not_tracked():
    positions = np.ones((1, 20, 3))
    positions[0, :3] = np.c_[[np.nan, np.inf, 0]]
    recording = Recording.from_rows(KINECT_V1, [0], positions)
    assert (recording.states[0] == NOT_TRACKED).tolist() == [True] * 3 + [False] * 17
    assert np.isfinite(recording.positions).all()


def test_from_rows_rejects_wrong_shape():
    with pytest.raises(KinactError, match="shape"):
        Recording.from_rows(KINECT_V2, [0], np.ones((1, 20, 3)))


def test_mirrored_is_involution():
    recording, _ = perform_gestures(["throw"])
    assert not np.allclose(recording.mirrored().positions, recording.positions)
    np.testing.assert_array_equal(recording.mirrored().mirrored().positions, recording.positions)


def test_main_body_selects_moving_body():
    assert merge_recordings(
        perform_idle(9, body=1), perform_gestures(["kick"], body=2)[0]
    ).main_body().bodies == (2,)


def test_between_restarts_time():
    recording = perform_idle(3)
    excerpt = recording.between(1, 2)
    assert (excerpt.times[0], excerpt.duration) == (0, pytest.approx(1))
    np.testing.assert_array_equal(excerpt.frame(0).positions, recording.frame(30).positions)


@pytest.mark.parametrize("layout", [KINECT_V1, KINECT_V2, FIFTEEN_JOINTS])
def test_bones_and_parts_cover_every_joint(layout):
    assert len(layout.bones) == len(layout) - 1
    assert sorted(joint for part in layout.parts.values() for joint in part) == list(range(len(layout)))


def test_hand_states_follow_their_rows():
    positions = np.ones((4, 20, 3))
    positions[2] = 0
    hand_states = [(2, 3), (4, 1), (0, 0), (3, 2)]
    recording = Recording.from_rows(KINECT_V1, [0, 0, 1, 2], positions, [1, 2, 0, 1], hand_states=hand_states)
    assert [frame.hand_states.tolist() for frame in recording] == [[[2, 3], [4, 1]], [], [[3, 2]]]
    assert recording.only(1).mirrored().hand_states.tolist() == [[3, 2], [2, 3]]
    assert recording.between(1, 2).hand_states.tolist() == [[3, 2]]
    assert Recording.from_frames(list(recording)).hand_states.tolist() == [[2, 3], [4, 1], [3, 2]]


@pytest.mark.parametrize("hand_states", [[(2, 5)], [(-1, 2)], [(2, np.nan)], [2]])
def test_from_rows_rejects_invalid_hand_states(hand_states):
    with pytest.raises(KinactError, match="hand_states"):
        Recording.from_rows(KINECT_V1, [0], np.ones((1, 20, 3)), hand_states=hand_states)


def test_file_clock_is_retained_until_cut():
    recording = Recording.from_rows(
        KINECT_V1, [50, 50, 51], np.ones((3, 20, 3)), [1, 2, 1], frame_numbers=[7, 7, 9]
    )
    assert (recording.clock_origin, recording.frame_numbers.tolist()) == (50, [7, 9])
    excerpt = recording.between(1, 1)
    assert (excerpt.clock_origin, excerpt.frame_numbers) == (0, None)
