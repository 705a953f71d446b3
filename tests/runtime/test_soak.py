from dataclasses import replace

import pytest

from kinact.errors import KinactError
from kinact.events import Event
from kinact.features.streaming.buffer import TickBuffer
from kinact.outputs import WebSocketOutput
from kinact.recognition.model import Model
from kinact.runtime.crowd import FRAMES_PER_MINUTE, RESIDENT_BODY, Crowd
from kinact.runtime.soak import MAX_EXTRA_MINUTES, SoakMonitor, soak_stream
from kinact.runtime.websocket_soak import soak_websocket
from tests.sources.helpers import ManualClock


def list_failures(results, ignored=("Memory", "Frame cost")):
    return [result.name for result in results if not result.passed and result.name not in ignored]


def test_crowd_keeps_resident_and_replaces_visitors():
    clock = ManualClock()
    crowd = Crowd(clock)
    frames = [crowd.read(1) for _ in range(2 * FRAMES_PER_MINUTE)]
    assert {frame.bodies[0] for frame in frames} == {RESIDENT_BODY}
    assert {len(frame.bodies) for frame in frames} == {1, 2, 3, 4, 5, 6}
    assert len({body for frame in frames for body in frame.bodies}) == 11
    assert clock.time == pytest.approx(frames[-1].time)
    assert crowd.read(0.001) is None


def test_soak_command_runs_stream_and_websocket_checks(kinact):
    lines = [line.split(":")[0].split() for line in kinact("soak", "--hours", "0.05")[1].splitlines()]
    passed_names = [words[1] for words in lines if words[0] == "ok" and words[1] not in ("Memory", "Frame")]
    assert passed_names == ["Events", "Scores", "Events", "Delivery", "Clients"]


def test_soak_stream_detects_drifting_scores(monkeypatch):
    extend = TickBuffer.extend

    def inject_drift(completed_count, total):
        if completed_count == 2:
            monkeypatch.setattr(
                TickBuffer, "extend", lambda self, values: extend(self, values.__imul__(1.001))
            )

    assert "Scores" in list_failures(soak_stream(Model.load(), 3, inject_drift))


def test_soak_websocket_detects_lost_gestures(monkeypatch):
    send = WebSocketOutput.send
    monkeypatch.setattr(
        WebSocketOutput,
        "send",
        lambda self, reading: reading.events and send(self, replace(reading, events=())),
    )
    assert "Delivery" in list_failures(soak_websocket(Model.load(), 3, lambda *_: None))


def test_monitor_detects_growth_and_changed_event():
    monitor = SoakMonitor()
    with pytest.raises(KinactError, match="needs 3"):
        monitor.run_checks()
    for event_index in (5, 5, 6):
        for index in range(FRAMES_PER_MINUTE):
            monitor.record_frame([Event(RESIDENT_BODY, "kick", 1, 0)] if index == event_index else [])
    monitor.megabytes, monitor.frame_milliseconds = [100, 100, 106], [1, 1, 2]
    assert list_failures(monitor.run_checks(), ()) == ["Memory", "Frame cost", "Events"]
    monitor.megabytes, monitor.frame_milliseconds = [100, 100, 104], [2, 1, 1]
    assert list_failures(monitor.run_checks(), ()) == ["Events"]


@pytest.mark.parametrize(
    ("costs", "expected"),
    [([1, 1, 1, 9], (3, True)), ([1, 1, 2, 2, 1, 9], (5, True)), (range(30), (3 + MAX_EXTRA_MINUTES, False))],
)
def test_iter_minutes_continues_while_cost_is_high(costs, expected):
    monitor = SoakMonitor()
    for minute in monitor.iter_minutes(3, lambda *_: None):
        monitor.megabytes.append(100)
        monitor.frame_milliseconds.append(costs[minute])
    assert (monitor.minute_count, monitor.run_checks()[1].passed) == expected
