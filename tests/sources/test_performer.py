import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kinact.errors import KinactError
from kinact.recognition.recognizer import Recognizer
from kinact.skeleton import INFERRED, KINECT_V2
from kinact.sources.performer import (
    CONTROL_GESTURES,
    GESTURES,
    MOVEMENT_NAMES,
    create_demo_source,
    create_demonstration,
    merge_recordings,
    perform_gestures,
    perform_idle,
)
from kinact.sources.performer.kinematics import FLOOR_Y_METRES
from kinact.sources.performer.motion import interpolate_keyframes


def get_joint(recording, name):
    return recording.positions[:, KINECT_V2.index(name)]


def get_lower_foot_height(recording):
    feet = np.minimum(get_joint(recording, "FootLeft"), get_joint(recording, "FootRight"))
    return feet[:, 1] - FLOOR_Y_METRES


@pytest.mark.parametrize("seed", range(3))
def test_default_model_detects_every_default_gesture(seed):
    recording, spans = perform_gestures(seed=seed)
    events = Recognizer.load().run(recording)
    assert tuple(event.label for event in events) == GESTURES
    assert [event.time for event in events] == pytest.approx([span.start for span in spans], abs=1)


def test_idle_and_walking_give_no_events():
    recognizer = Recognizer.load()
    for recording in (perform_idle(60), perform_idle(60, sitting=True), perform_gestures([], walk=True)[0]):
        assert recognizer.run(recording) == []


def test_movements_are_physically_plausible():
    labels = [label for label in MOVEMENT_NAMES if label != "jump"]
    recording, _ = perform_gestures(labels, noise=0, walk=True)
    for start, end in (("ShoulderLeft", "ElbowLeft"), ("ElbowRight", "WristRight"), ("HipLeft", "KneeLeft")):
        bone_lengths = np.linalg.norm(get_joint(recording, start) - get_joint(recording, end), axis=1)
        assert np.ptp(bone_lengths) < 1e-9
    assert np.abs(get_lower_foot_height(recording)).max() < 0.06
    assert np.linalg.norm(np.diff(recording.positions, axis=0), axis=-1).max() * 30 < 9  # metres per second


def test_jump_flight_time_matches_gravity():
    height = get_lower_foot_height(create_demonstration("jump"))
    height -= height[0]
    assert 0.15 < height.max() < 0.3
    assert (height > 0.01).sum() / 30 == pytest.approx(np.sqrt(8 * height.max() / 9.81), abs=0.1)


@pytest.mark.parametrize(
    ("label", "joint", "axis", "sign"),
    [
        ("swipe-left", "HandRight", 0, -1),
        ("swipe-right", "HandRight", 0, 1),
        ("push-right", "HandRight", 0, 1),
        ("push", "HandRight", 2, -1),
        ("raise-hand", "HandRight", 1, 1),
    ],
)
def test_stroke_direction(label, joint, axis, sign):
    recording, (span,) = perform_gestures([label], variation=0, noise=0)
    hand = get_joint(recording.between(span.start - 0.5, span.start), joint)
    displacement = hand[-1] - hand[0]
    assert np.abs(displacement).argmax() == axis
    assert sign * displacement[axis] > 0.25


def test_body_faces_sensor_at_position():
    recording, _ = perform_gestures(["push-right"], position=(0.5, 3.0), body=2**63 + 1)
    assert recording.bodies == (2**63 + 1,)
    assert (get_joint(recording, "FootLeft")[:, 2] < get_joint(recording, "AnkleLeft")[:, 2]).all()
    assert get_joint(recording, "SpineBase")[0, ::2] == pytest.approx((0.5, 3.0), abs=0.05)


def test_seed_is_deterministic_and_repetitions_vary():
    first, spans = perform_gestures(["wave"], repetitions=3, seed=4, intervals=True)
    assert np.array_equal(first.positions, perform_gestures(["wave"], repetitions=3, seed=4)[0].positions)
    assert len({round(span.end - span.start, 3) for span in spans}) == 3
    assert len(perform_gestures(["wave"], repetitions=3, seed=5)[0]) != len(first)


def test_tempo_scales_duration():
    recording, _ = perform_gestures(["wave"], tempo=2, rest=0, variation=0)
    assert recording.duration == pytest.approx(1.2, abs=0.05)


@pytest.mark.parametrize("label", ["t-pose", "raise-hand", "shoulder-abduction"])
@pytest.mark.parametrize("hold", [0.5, 30])
def test_hold_sets_static_duration(label, hold):
    recording, (span,) = perform_gestures([label], hold=hold, tempo=1.5, noise=0, intervals=True)
    hand = get_joint(recording.between(span.start, span.end), "HandRight")
    static_frame_count = (np.abs(np.diff(hand, axis=0)).max(axis=1) < 1e-9).sum()
    assert static_frame_count / 30 == pytest.approx(hold, abs=0.07)


def test_zero_pause_gives_continuous_set():
    recording, spans = perform_gestures(["shoulder-abduction"], repetitions=5, pause=0, intervals=True)
    assert [span.start for span in spans[1:]] == [span.end for span in spans[:-1]]
    assert (spans[0].start, recording.duration - spans[-1].end) == pytest.approx((1.8, 1.8), abs=0.04)
    is_raised = get_joint(recording, "HandRight")[:, 1] > get_joint(recording, "Head")[:, 1]
    assert np.count_nonzero(np.diff(is_raised)) == 10


def test_amplitude_scales_range_of_motion():
    full_range, half_range = (
        np.ptp(get_joint(perform_gestures(["shoulder-abduction"], amplitude=amplitude)[0], "HandRight")[:, 1])
        for amplitude in (1, 0.5)
    )
    assert 0.3 < half_range / full_range < 0.6


def test_occluded_joint_is_inferred():
    assert (perform_gestures()[0].states == INFERRED).any()
    assert not (perform_idle(5).states == INFERRED).any()


@pytest.mark.parametrize("label", MOVEMENT_NAMES)
def test_demonstration_loops(label):
    positions = create_demonstration(label).positions
    assert positions[0] == pytest.approx(positions[-1])
    assert np.ptp(positions, axis=0).max() > 0.3


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (CONTROL_GESTURES, CONTROL_GESTURES),
        (["salute", "Shoulder abduction"], ("Shoulder abduction",)),
        (["salute"], GESTURES),
    ],
)
def test_demo_source_performs_known_labels(labels, expected):
    with create_demo_source(labels) as source:
        assert source.simulated
        assert tuple(span.label for span in source.spans) == expected


def test_controls_model_detects_each_demo_gesture_once():
    recognizer = Recognizer.load("controls")
    events = recognizer.run(create_demo_source(recognizer.labels).playback.recording)
    assert tuple(event.label for event in events) == CONTROL_GESTURES


def test_merge_recordings_applies_delays():
    visitor, _ = perform_gestures([], walk=True, body=7)
    merged = merge_recordings(perform_idle(12), visitor, delays=(0, 2))
    bodies = [frame.bodies for frame in merged]
    assert bodies[0] == bodies[-1] == (1,)
    assert merged.only(7).row_times == pytest.approx(visitor.row_times + 2)
    assert np.array_equal(merged.only(7).positions, visitor.positions)


@pytest.mark.parametrize(("label", "hold"), [("moonwalk", None), ("jump", 2)])
def test_invalid_movement_error_names_label(label, hold):
    with pytest.raises(KinactError, match=label):
        perform_gestures([label], hold=hold)


@given(st.lists(st.tuples(st.floats(0.05, 2), st.floats(-1, 1)), min_size=2, max_size=8))
def test_interpolation_matches_keyframes_without_overshoot(steps):
    times, values = np.cumsum([gap for gap, _ in steps]), np.array([[value] for _, value in steps])
    assert interpolate_keyframes(times, values, times) == pytest.approx(values)
    curve = interpolate_keyframes(times, values, np.linspace(0, times[-1] + 1, 200))
    assert values.min() - 1e-9 <= curve.min() <= curve.max() <= values.max() + 1e-9
