from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kinact import Frame, Recognizer, Recording
from kinact.events import GesturePhase
from kinact.features.streaming.stream import BodyTrack
from kinact.recognition.detector import Detection, DetectionKind
from kinact.recognition.lifecycle import MAX_COUNTED_BODIES, GestureLifecycle
from kinact.sources.performer import perform_gestures
from tests.support.lifecycle import check_lifecycle

FORMAT_1_MODEL = Path(__file__).parents[1] / "fixtures" / "model.joblib"


def run_gestures(model, recording):
    """Return the end of each completed gesture."""
    recognizer = Recognizer.load(model)
    return [end for end in check_lifecycle(recognizer.run(recording), recognizer.updates) if end.completed]


@given(
    st.lists(
        st.tuples(
            st.integers(0, 1),
            st.sampled_from(DetectionKind),
            st.integers(0, 1),
            st.floats(-1, 9),
            st.floats(-1, 2),
        ),
        max_size=40,
    )
)
def test_lifecycle_invariants_hold_for_any_detections(rows):
    lifecycle, tracks = GestureLifecycle(), [BodyTrack(0, 0.0), BodyTrack(1, 2.0)]
    events = lifecycle.apply(
        (component, Detection(kind, 2 + tick / 5, tracks[body], "ab"[component], start, progress, 0.5))
        for tick, (component, kind, body, start, progress) in enumerate(rows)
    )
    lifecycle.end_gestures(20.0)
    check_lifecycle(events, lifecycle.updates)


@pytest.mark.parametrize(("delay", "expected"), [(0.3, ["a"]), (1.0, ["a", "b"])])
def test_lifecycle_suppresses_other_component_after_event(delay, expected):
    track = BodyTrack(0, 0.0)
    detections = [
        (index, Detection(DetectionKind.EVENT, 5 + index * delay, track, "ab"[index], 4.0))
        for index in (0, 1)
    ]
    assert [event.label for event in GestureLifecycle().apply(detections)] == expected


@pytest.mark.parametrize(("open_index", "score", "expected_count"), [(0, 0.8, 0), (0, 0.2, 1), (1, 0.8, 1)])
def test_lifecycle_prefers_earlier_component_that_is_under_way(open_index, score, expected_count):
    track = BodyTrack(0, 0.0)
    detections = [
        (open_index, Detection(DetectionKind.PROGRESS, 5, track, "a", 4.0, 0.5, score)),
        (1 - open_index, Detection(DetectionKind.EVENT, 5.1, track, "b", 4.0)),
    ]
    assert len(GestureLifecycle().apply(detections)) == expected_count


def test_lifecycle_discards_counts_of_least_recent_body():
    lifecycle = GestureLifecycle()
    for body in (0, 1, 0, *range(2, MAX_COUNTED_BODIES + 1), 0, 1):
        lifecycle.apply([(0, Detection(DetectionKind.EVENT, 5.0, BodyTrack(body, 0.0), "a", 4.0))])
    assert [update.count for update in lifecycle.updates if update.completed][-2:] == [3, 1]


@pytest.mark.parametrize(
    ("model", "label"), [("default", "kick"), ("controls", "push"), (FORMAT_1_MODEL, "clap")]
)
def test_spans_are_counted_and_overlap_movement(model, label):
    recording, spans = perform_gestures([label] * 3, intervals=True)
    ends = run_gestures(model, recording)
    assert [(end.label, end.count) for end in ends] == [(label, 1), (label, 2), (label, 3)]
    for end, span in zip(ends, spans, strict=True):
        intersection = min(end.end, span.end) - max(end.start, span.start)
        assert intersection / (max(end.end, span.end) - min(end.start, span.start)) > 0.5


@pytest.mark.parametrize("hold_seconds", [2, 10, 30])
@pytest.mark.parametrize(
    ("model", "label"), [("controls", "raise-hand"), ("controls", "t-pose"), ("default", "lift-arms")]
)
def test_held_pose_gives_one_span(model, label, hold_seconds):
    recording, (span,) = perform_gestures([label], hold=hold_seconds, intervals=True)
    (end,) = run_gestures(model, recording)
    assert end.hold_seconds == pytest.approx(hold_seconds, abs=1)
    assert end.end - end.start == pytest.approx(span.end - span.start, abs=1)


def test_progress_rises_before_event():
    recognizer = Recognizer.load("controls")
    recognizer.run(perform_gestures(["t-pose"])[0])
    progress = [
        update.progress for update in recognizer.updates if update.label == "t-pose" and not update.completed
    ]
    assert len(progress) > 5
    assert progress[0] < 0.7 < progress[-1] < 1


@pytest.mark.parametrize("next_times", [(6.5, 7.2, 7.5), (60,), (0,), ()])
def test_open_gesture_ends_when_body_leaves_or_clock_jumps(next_times):
    frames = list(perform_gestures(["t-pose"], hold=10)[0].between(0, 6))
    recording = Recording.from_frames(frames + [Frame.empty(time, frames[0].layout) for time in next_times])
    (end,) = run_gestures("controls", recording)
    assert end.end == pytest.approx(frames[-1].time)


def test_finish_ends_open_gesture():
    recognizer = Recognizer.load("controls")
    for frame in perform_gestures(["t-pose"], hold=10)[0].between(0, 6):
        recognizer.push(frame)
    recognizer.finish()
    assert [(update.phase, update.completed) for update in recognizer.updates] == [(GesturePhase.END, True)]


def test_run_ends_gesture_at_same_frame_as_push():
    frames = list(perform_gestures(["t-pose"], hold=10)[0].between(0, 6))
    frames += [Frame.empty(frames[-1].time + 0.3 * index, frames[0].layout) for index in range(1, 10)]
    (end,) = run_gestures("controls", Recording.from_frames(frames))
    assert end.time == pytest.approx(end.end + 1.2)  # the first frame after the track's timeout
