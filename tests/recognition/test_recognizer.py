import subprocess
import sys
from dataclasses import astuple, replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from kinact import Frame, KinactError, Recognizer, Recording, read
from kinact.evaluation.matching import StreamScore
from kinact.features.streaming import stream
from kinact.formats import find_item
from kinact.skeleton import INFERRED, KINECT_V1, KINECT_V2, NOT_TRACKED
from kinact.sources.performer import merge_recordings, perform_gestures, perform_idle
from tests.support.lifecycle import check_lifecycle

GESTURES = ["push-right", "bow", "kick"]
PERFORMANCE = perform_gestures(GESTURES)[0]
ARMS = [*KINECT_V2.parts["left arm"], *KINECT_V2.parts["right arm"]]


@pytest.fixture(scope="module")
def recognizer():
    return Recognizer.load()


def push_frames(recognizer, frames):
    recognizer.reset()
    return [event for frame in frames for event in recognizer.push(frame)]


def summarize_events(events):
    return [(event.body, event.label, event.time) for event in events]


def get_labels(events):
    return [event.label for event in events]


def test_push_fires_each_gesture_once_at_a_frame_time(recognizer):
    events = push_frames(recognizer, PERFORMANCE)
    assert get_labels(events) == GESTURES
    assert all(event.time in PERFORMANCE.times and 0.5 < event.confidence <= 1 for event in events)


@settings(max_examples=8)
@given(st.integers(1, 300), st.integers(0, 1000))
def test_run_equals_push_for_any_batch_size(recognizer, batch_rows, seed):
    rng = np.random.default_rng(seed)
    scene = merge_recordings(
        PERFORMANCE, perform_gestures(["duck"], body=2, walk=True)[0], delays=(0, rng.uniform(0, 3))
    )
    mask = rng.random(len(scene.positions)) > 0.05
    delays = rng.choice([0, 0.05, 3], len(scene), p=(0.98, 0.018, 0.002))
    states = np.where(rng.random(scene.states.shape) < 0.01, NOT_TRACKED, scene.states)
    times = (scene.times - delays)[scene.row_frames]
    irregular = Recording.from_rows(
        KINECT_V2, times[mask], scene.positions[mask], scene.row_bodies[mask], states[mask]
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(stream, "_MAX_BATCH_ROWS", batch_rows)
        batched = recognizer.run(irregular)
    assert batched
    batched_updates, events, updates = recognizer.updates, [], []
    recognizer.reset()
    for frame in irregular:
        events += recognizer.push(frame)
        updates += recognizer.updates
    recognizer.finish()
    updates += recognizer.updates
    assert summarize_events(batched) == summarize_events(events)
    assert [astuple(update) for update in batched_updates] == [
        pytest.approx(astuple(update), abs=1e-4) for update in updates
    ]
    check_lifecycle(events, updates)


@given(st.floats(-180, 180), st.floats(0.5, 1.5), st.floats(-3, 3))
def test_events_are_invariant_to_translation_yaw_and_scale(recognizer, degrees, scale, metres):
    rotation = Rotation.from_euler("y", degrees, degrees=True).as_matrix()
    moved = replace(PERFORMANCE, positions=scale * PERFORMANCE.positions @ rotation + metres)
    assert summarize_events(recognizer.run(moved)) == summarize_events(recognizer.run(PERFORMANCE))


@pytest.mark.parametrize("rate", [15, 24, 60, 120])
def test_events_are_independent_of_frame_rate(recognizer, rate):
    times = np.arange(0, PERFORMANCE.duration, 1 / rate)
    rows = PERFORMANCE.row_times.searchsorted(times - 1e-9)
    assert (
        get_labels(recognizer.run(Recording.from_rows(KINECT_V2, times, PERFORMANCE.positions[rows])))
        == GESTURES
    )


def test_bodies_are_independent(recognizer):
    others = [perform_gestures(["duck", "throw"], body=2**63 + seed, seed=seed)[0] for seed in range(5)]
    scene = merge_recordings(PERFORMANCE, *others, delays=[0.7 * index for index in range(6)])
    separate_events = [event for body in scene.bodies for event in recognizer.run(scene.only(body))]
    assert len(separate_events) == 13
    assert sorted(summarize_events(push_frames(recognizer, scene))) == sorted(
        summarize_events(separate_events)
    )


@pytest.mark.parametrize("sitting", [False, True])
def test_idle_body_fires_nothing(recognizer, sitting):
    assert recognizer.run(perform_idle(600, sitting=sitting, noise=2)) == []


def test_walking_in_and_out_fires_nothing(recognizer):
    assert get_labels(recognizer.run(perform_gestures(["bow"], walk=True)[0])) == ["bow"]


def test_initial_pose_fires_nothing(recognizer):
    recording, (point,) = perform_gestures(["lift-arms"])
    assert recognizer.run(recording.between(point.start, np.inf)) == []


@pytest.mark.parametrize("state", [INFERRED, NOT_TRACKED])
def test_untracked_arms_fire_nothing(recognizer, state):
    recording, _ = perform_gestures(["lift-arms", "push-right", "throw"])
    states = recording.states.copy()
    states[:, ARMS] = state
    assert recognizer.run(replace(recording, states=states)) == []


def test_inferred_elbow_is_used_when_wrist_is_tracked(recognizer):
    states = PERFORMANCE.states.copy()
    states[:, KINECT_V2.index("ElbowRight")] = INFERRED
    assert get_labels(recognizer.run(replace(PERFORMANCE, states=states))) == GESTURES


def corrupt_joints(value, joints):
    def fault(frames):
        for frame in frames:
            positions = frame.positions.copy()
            positions[:, joints] = value
            yield replace(frame, positions=positions)

    return fault


def shift_times(seconds):
    return lambda frames: [replace(frame, time=frame.time + seconds) for frame in frames]


FAULTS = {
    "NaN joints": corrupt_joints(np.nan, ARMS),
    "infinite joints": corrupt_joints(np.inf, ARMS),
    "huge joints": corrupt_joints(1e300, ARMS),
    "zero joints": corrupt_joints(0, ARMS),
    "a zero body": corrupt_joints(0, slice(None)),
    "a body in one point": corrupt_joints(2, slice(None)),
    "frozen joints": lambda frames: [replace(frames[0], time=frame.time) for frame in frames],
    "occlusion": lambda frames: [Frame.empty(frame.time, frame.layout) for frame in frames],
    "lost frames": lambda frames: [],
    "repeated times": lambda frames: [replace(frame, time=frames[0].time) for frame in frames],
    "reversed times": lambda frames: frames[::-1],
    "a jump ahead": shift_times(1e6),
    "a jump back": shift_times(-1e6),
    "NaN times": shift_times(np.nan),
    "infinite times": shift_times(np.inf),
    "another layout": lambda frames: [
        Frame(frame.time, KINECT_V1, frame.bodies, frame.positions[:, :20], frame.states[:, :20])
        for frame in frames
    ],
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("length", [1, 12])
@pytest.mark.parametrize("fault", FAULTS)
def test_sensor_fault_changes_no_event(recognizer, fault, length):
    frames = list(perform_gestures(["bow"], rest=10)[0])  # by when the fault has left the longest window
    events = push_frames(
        recognizer, [*frames[:45], *FAULTS[fault](frames[45 : 45 + length]), *frames[45 + length :]]
    )
    assert summarize_events(events) == summarize_events(push_frames(recognizer, frames))
    assert get_labels(events) == ["bow"]


def test_absent_body_is_removed_after_timeout(recognizer):
    push_frames(recognizer, perform_idle(1))
    assert list(recognizer.confidences()) == [1]
    for time in (1.5, 2.2):
        recognizer.push(Frame.empty(time, KINECT_V2))
    assert (recognizer.confidences(), recognizer.inspect(1)) == ({}, None)


def test_sensitivity_rejects_value_out_of_range(recognizer):
    with pytest.raises(KinactError, match="0 to 1"):
        recognizer.sensitivity = 5


def test_load_imports_no_training_library():
    libraries = {"sklearn", "scipy", "torch"}
    program = f"import sys, kinact; kinact.Recognizer.load(); print({libraries} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "set()"


def test_push_recognises_real_recording(recognizer, data):
    path = data / "msrc12" / "P1_1_10_p19.csv"
    score = StreamScore()
    score.add(push_frames(recognizer, read(path)), find_item(path).spans, 1)
    assert score.summary()["f1_1s"] > 0.9
