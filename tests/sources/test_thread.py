import threading
from dataclasses import replace
from queue import SimpleQueue

import numpy as np
import pytest

from kinact.events import Control, GesturePhase, GestureUpdate
from kinact.recognition.active_user import ActiveUserSelector
from kinact.recognition.recognizer import Recognizer
from kinact.skeleton import KINECT_V2, Frame
from kinact.sources import listeners, thread
from kinact.sources.performer import merge_recordings, perform_gestures, perform_idle
from kinact.sources.replay import Replay
from kinact.sources.thread import SensorThread
from tests.sources.helpers import (
    TIMEOUT_SECONDS,
    ManualClock,
    ScriptedSource,
    collect_events,
    collect_readings,
    create_unthrottled_replay,
    list_kinact_threads,
    write_dataset,
)

IDLE_FRAMES = list(perform_idle(3))


@pytest.fixture(autouse=True)
def assert_threads_joined(monkeypatch):
    monkeypatch.setattr(thread, "READ_TIMEOUT_SECONDS", 0.01)
    before = set(list_kinact_threads())
    yield
    assert set(list_kinact_threads()) <= before


def wait_for_frame_count(sensor, frame_count):
    return sensor.wait_for(lambda snapshot: snapshot.frame_count >= frame_count, TIMEOUT_SECONDS)


def test_listeners_receive_every_frame_in_order_with_batch_events():
    recording, _ = perform_gestures(["duck", "kick"])
    readings = collect_readings(create_unthrottled_replay(recording))
    assert [reading.frame.time for reading in readings] == recording.times.tolist()
    received, expected = collect_events(readings), Recognizer.load().run(recording)
    assert [(e.label, e.time) for e in received] == [(e.label, e.time) for e in expected] != []
    assert readings[-1].confidences[1].shape == (len(readings[-1].labels),)


def test_snapshot_is_immutable_and_inspects_on_request():
    with SensorThread(ScriptedSource(*IDLE_FRAMES), Recognizer.load()) as sensor:
        assert wait_for_frame_count(sensor, len(IDLE_FRAMES))
        before = sensor.snapshot
        assert before.frame is IDLE_FRAMES[-1]
        assert not before.inspections
        assert before.error_message is None
        sensor.set_inspecting(True)
        assert sensor.snapshot.inspections[1].covariances.shape == (5, 9, 9)
        assert not before.inspections


def test_frame_rate_follows_arrivals_and_falls_to_zero():
    clock = ManualClock()
    with SensorThread(
        Replay(perform_idle(2), loop=False, speed=2, clock=clock), Recognizer.load(), clock=clock
    ) as sensor:
        assert sensor.wait_for(lambda snapshot: snapshot.ended, TIMEOUT_SECONDS)
        assert sensor.snapshot.frame_rate == pytest.approx(60)
        assert sensor.snapshot is sensor.snapshot
        clock.time += 2
        assert sensor.wait_for(lambda snapshot: snapshot.frame_rate == 0, TIMEOUT_SECONDS)


def test_elapsed_time_continues_across_recordings(tmp_path):
    dataset = write_dataset(tmp_path)
    readings = collect_readings(create_unthrottled_replay(dataset))
    assert np.diff([reading.elapsed for reading in readings]) == pytest.approx(1 / 30, abs=1e-3)
    assert [r.origin.item for r in readings if r.is_discontinuity] == [item.name for item in dataset.items]


def test_short_seek_fires_no_event():
    recording, (span,) = perform_gestures(["lift-arms"])
    replay, readings = Replay(recording), []
    replay.pause()
    before = round((span.start - 0.8) * 30)
    replay.step(before - 1)
    with SensorThread(replay, Recognizer.load(), [readings.append]) as sensor:
        assert wait_for_frame_count(sensor, before)
        replay.seek(span.start)
        replay.step(60)
        assert wait_for_frame_count(sensor, before + 61)
    assert [index for index, reading in enumerate(readings) if reading.is_discontinuity] == [0, before]
    assert collect_events(readings) == []


def test_loop_into_pose_fires_no_event():
    recording, (span,) = perform_gestures(["had-enough"])
    clip = recording.between(span.start + 0.3, span.start + 2.5)
    assert collect_events(collect_readings(Replay(clip, speed=np.inf), 5 * len(clip))) == []


@pytest.mark.parametrize("label", ["duck", "throw", "had-enough"])
@pytest.mark.parametrize("swap", ["source", "model"])
def test_swap_during_gesture_fires_no_other_event(swap, label):
    recording, (span,) = perform_gestures([label])
    frames, readings = list(recording), []
    later_recording, _ = perform_gestures(["kick"])
    later_frames = [replace(frame, time=frames[-1].time + 1 / 30 + frame.time) for frame in later_recording]
    swap_index = round((span.start - 0.3) * 30)
    source = ScriptedSource(*frames[:swap_index])
    with SensorThread(source, Recognizer.load(), [readings.append]) as sensor:
        assert wait_for_frame_count(sensor, swap_index)
        if swap == "source":
            sensor.set_source(
                ScriptedSource(*list(perform_idle(recording.duration))[swap_index - 1 : -1], *later_frames)
            )
            assert source.closed.wait(TIMEOUT_SECONDS)
        else:
            sensor.set_recognizer(Recognizer.load())
            source.put(*frames[swap_index:], *later_frames)
        assert wait_for_frame_count(sensor, len(frames) + len(later_frames))
    assert [event.label for event in collect_events(readings)] in (["kick"], [label, "kick"])
    # A gesture that is open at the swap ends in an extra reading, which repeats a frame.
    next_reading = next(each for each in readings[swap_index:] if each.frame is not frames[swap_index - 1])
    assert next_reading.is_discontinuity == (swap == "source")


def test_set_recognizer_keeps_sensitivity():
    sensor = SensorThread(ScriptedSource(), Recognizer.load())
    sensor.set_sensitivity(0.8)
    sensor.set_recognizer(Recognizer.load())
    assert sensor.recognizer.sensitivity == 0.8
    sensor.stop()
    assert sensor.source.closed.is_set()


def test_source_error_is_reported_and_read_is_retried():
    source = ScriptedSource(RuntimeError("device removed"))
    source.put(lambda: source.closed.wait(TIMEOUT_SECONDS) and IDLE_FRAMES[0])
    with SensorThread(source, Recognizer.load()) as sensor:
        assert sensor.wait_for(
            lambda snapshot: "device removed" in (snapshot.error_message or ""), TIMEOUT_SECONDS
        )
        source.closed.set()
        assert sensor.wait_for(
            lambda snapshot: snapshot.frame_count == 1 and snapshot.error_message is None, TIMEOUT_SECONDS
        )


def test_stalled_source_is_reported_and_replaceable(monkeypatch):
    monkeypatch.setattr(thread, "JOIN_TIMEOUT_SECONDS", 0.3)
    clock, stalled, source = ManualClock(), threading.Event(), ScriptedSource()
    source.put(lambda: (stalled.set(), source.closed.wait(TIMEOUT_SECONDS), IDLE_FRAMES[0])[-1])
    with SensorThread(source, Recognizer.load(), clock=clock) as sensor:
        assert stalled.wait(TIMEOUT_SECONDS)
        clock.time += 5
        assert "not responding" in sensor.snapshot.error_message
        sensor.set_source(ScriptedSource(*IDLE_FRAMES[1:3]))
        assert wait_for_frame_count(sensor, 2)
        assert sensor.snapshot.error_message is None
    assert sensor.snapshot.frame_count == 2


def test_recognition_error_is_reported_and_later_frames_are_recognised():
    recording, _ = perform_gestures(["duck"])
    invalid_frame = replace(IDLE_FRAMES[1], positions=np.ones((1, 7, 3)))
    with SensorThread(ScriptedSource(IDLE_FRAMES[0], invalid_frame, *recording), Recognizer.load()) as sensor:
        assert wait_for_frame_count(sensor, len(recording) + 2)
        assert "Recognition failed" in sensor.snapshot.error_message
        assert [event.label for event in sensor.snapshot.events] == ["duck"]


def test_failing_or_stalled_listener_delays_no_other():
    clock, received = ManualClock(), []
    stalled, released, failed = (threading.Event() for _ in range(3))

    def stalling_listener(reading):
        stalled.set()
        released.wait(TIMEOUT_SECONDS)

    def failing_listener(reading):
        if reading.frame is IDLE_FRAMES[-1]:
            failed.set()
        raise OSError("disk full")

    with SensorThread(
        ScriptedSource(*IDLE_FRAMES),
        Recognizer.load(),
        [stalling_listener, failing_listener, received.append],
        clock=clock,
    ) as sensor:
        assert wait_for_frame_count(sensor, len(IDLE_FRAMES))
        assert stalled.wait(TIMEOUT_SECONDS)
        assert failed.wait(TIMEOUT_SECONDS)
        assert sensor.wait_for(
            lambda snapshot: "disk full" in (snapshot.error_message or ""), TIMEOUT_SECONDS
        )
        clock.time += 4
        assert sensor.wait_for(
            lambda snapshot: "not responding" in (snapshot.error_message or ""), TIMEOUT_SECONDS
        )
        released.set()
    assert [reading.frame for reading in received] == IDLE_FRAMES


def test_backlog_is_bounded(monkeypatch):
    monkeypatch.setattr(listeners, "MAX_BACKLOG_FRAMES", 10)
    released, received = threading.Event(), []
    slow_listeners = [lambda reading: (released.wait(TIMEOUT_SECONDS), received.append(reading.frame))]
    with SensorThread(
        ScriptedSource(*IDLE_FRAMES), Recognizer.load(), slow_listeners, clock=ManualClock()
    ) as sensor:
        assert wait_for_frame_count(sensor, len(IDLE_FRAMES))
        assert sensor.wait_for(
            lambda snapshot: "missing frames" in (snapshot.error_message or ""), TIMEOUT_SECONDS
        )
        released.set()
    assert len(received) <= 11
    assert received[-10:] == IDLE_FRAMES[-10:]


def test_standby_source_replaces_demo_on_first_frame():
    kinect = ScriptedSource()
    sensor = SensorThread(Replay(perform_idle(1), simulated=True), Recognizer.load())
    sensor.set_standby_source(kinect)
    with sensor:
        assert wait_for_frame_count(sensor, 1)
        assert sensor.source.simulated
        kinect.put(IDLE_FRAMES[5])
        assert sensor.wait_for(
            lambda snapshot: snapshot.source is kinect and snapshot.frame is IDLE_FRAMES[5], TIMEOUT_SECONDS
        )
    assert kinect.closed.is_set()


def test_set_source_cancels_standby_source():
    kinect = ScriptedSource()
    with SensorThread(Replay(perform_idle(1), simulated=True), Recognizer.load()) as sensor:
        sensor.set_standby_source(kinect)
        sensor.set_source(ScriptedSource())
        assert kinect.closed.wait(TIMEOUT_SECONDS)


def test_stop_closes_every_source_after_swaps():
    recognizer = Recognizer.load()
    for swap_count in range(12):
        sources = [ScriptedSource(*IDLE_FRAMES) for _ in range(swap_count + 2)]
        with SensorThread(sources[0], recognizer, [lambda reading: None]) as sensor:
            for source in sources[1:-1]:
                sensor.set_source(source)
        sensor.stop()
        sensor.set_source(sources[-1])
        assert all(source.closed.is_set() for source in sources)


class HoldingRecognizer:
    """Starts a gesture at the first frame after each reset, and never ends it."""

    labels, sensitivity = ("hold",), 0.5

    def __init__(self):
        self.reset()

    def reset(self):
        self.updates, self.has_started = (), False

    def push(self, frame):
        self.updates = (
            () if self.has_started else (GestureUpdate(1, "hold", GesturePhase.START, frame.time, 0),)
        )
        self.has_started = True
        return []

    def confidences(self):
        return {}


def interrupt_by_discontinuity(sensor, clock):
    sensor.source.put(lambda: setattr(sensor.source, "discontinuity_count", 1) or IDLE_FRAMES[0])


INTERRUPTIONS = {
    "mute": lambda sensor, clock: sensor.set_muted(True),
    "stop": lambda sensor, clock: sensor.stop(),
    "new source": lambda sensor, clock: sensor.set_source(ScriptedSource()),
    "new model": lambda sensor, clock: sensor.set_recognizer(HoldingRecognizer()),
    "end of source": lambda sensor, clock: sensor.source.put(EOFError()),
    "silence": lambda sensor, clock: setattr(clock, "time", 2),
    "seek": interrupt_by_discontinuity,
    "other user": lambda sensor, clock: (sensor.select_body(2), sensor.source.put(IDLE_FRAMES[5])),
}


@pytest.mark.parametrize("interruption", INTERRUPTIONS)
def test_interruption_ends_open_gesture(interruption):
    clock, updates = ManualClock(), SimpleQueue()
    with SensorThread(
        ScriptedSource(*IDLE_FRAMES[:5]),
        HoldingRecognizer(),
        [lambda reading: [updates.put(update) for update in reading.updates]],
        selector=ActiveUserSelector(),
        clock=clock,
    ) as sensor:
        assert wait_for_frame_count(sensor, 5)
        assert [update.label for update in sensor.snapshot.open_gestures] == ["hold"]
        INTERRUPTIONS[interruption](sensor, clock)
        phases = [updates.get(timeout=TIMEOUT_SECONDS).phase for _ in range(2)]
    assert phases == [GesturePhase.START, GesturePhase.END]


def test_muted_thread_delivers_frames_without_events():
    recording, _ = perform_gestures(["duck"])
    source, readings = ScriptedSource(*recording), []
    sensor = SensorThread(source, Recognizer.load(), [readings.append])
    sensor.set_muted(True)
    with sensor:
        assert wait_for_frame_count(sensor, len(recording))
        sensor.set_muted(False)
        source.put(*perform_gestures(["kick"])[0])
        assert sensor.wait_for(lambda snapshot: snapshot.events, TIMEOUT_SECONDS)
    assert [event.label for event in collect_events(readings)] == ["kick"]


def test_select_body_withholds_other_bodies_events():
    first, _ = perform_gestures(["duck"], position=(-0.7, 2.5))
    second, _ = perform_gestures(["kick"], body=2, position=(0.7, 3))
    frames, readings = list(merge_recordings(first, second)), []
    source = ScriptedSource(frames[0])
    with SensorThread(source, Recognizer.load(), [readings.append], selector=ActiveUserSelector()) as sensor:
        assert wait_for_frame_count(sensor, 1)
        sensor.select_body(2)
        assert sensor.snapshot.control.bodies == {2}
        source.put(*frames[1:])
        assert wait_for_frame_count(sensor, len(frames))
    assert [(event.body, event.label) for event in collect_events(readings)] == [(2, "kick")]


@pytest.mark.parametrize("last_frame", [IDLE_FRAMES[5], Frame.empty(IDLE_FRAMES[5].time, KINECT_V2)])
def test_silent_sensor_leaves_nobody_in_control(last_frame):
    clock, readings = ManualClock(), []
    source = ScriptedSource(*IDLE_FRAMES[:5], last_frame)  # an unplugged Kinect ends with one empty frame
    with SensorThread(
        source, Recognizer.load(), [readings.append], selector=ActiveUserSelector(), clock=clock
    ) as sensor:
        assert wait_for_frame_count(sensor, 6)
        sensor.select_body(1)
        clock.time = 2
        assert sensor.wait_for(lambda snapshot: snapshot.control.user is None, TIMEOUT_SECONDS)
    assert (readings[-1].control, readings[-1].frame.bodies) == (Control(), ())


def test_set_source_releases_selected_body():
    with SensorThread(ScriptedSource(), Recognizer.load(), selector=ActiveUserSelector()) as sensor:
        sensor.select_body(2)
        sensor.set_source(ScriptedSource(IDLE_FRAMES[0]))
        assert wait_for_frame_count(sensor, 1)
        assert (sensor.snapshot.control.user, sensor.snapshot.control.is_manual) == (1, False)


def test_snapshot_accumulates_completed_gestures():
    replay = create_unthrottled_replay(perform_gestures(["duck", "kick"])[0])
    with SensorThread(replay, Recognizer.load()) as sensor:
        assert sensor.wait_for(lambda snapshot: snapshot.ended, TIMEOUT_SECONDS)
    assert [update.label for update in sensor.snapshot.completed_gestures] == ["duck", "kick"]


def test_frame_after_source_error_is_discontinuity():
    source = ScriptedSource(*IDLE_FRAMES[:2], OSError("device removed"), *IDLE_FRAMES[2:4])
    assert [reading.is_discontinuity for reading in collect_readings(source, 4)] == [True, False, True, False]
