"""Test doubles and helpers for sources and outputs."""

import math
import threading
from queue import Empty, SimpleQueue

from kinact.formats import LabelRow, read_dataset, write_csv, write_labels
from kinact.recognition.recognizer import Recognizer
from kinact.sources.performer import perform_gestures
from kinact.sources.replay import Replay
from kinact.sources.source import Source
from kinact.sources.thread import SensorThread
from kinact.utils.clock import Clock

TIMEOUT_SECONDS = 20  # only a failing test waits this long


class ManualClock(Clock):
    """Advances `time` by each wait plus `oversleep` seconds, without sleeping."""

    def __init__(self, oversleep=0.0):
        self.time = 0.0
        self.wait_count = 0
        self.oversleep = oversleep

    def now(self):
        return self.time

    def wait(self, condition, seconds):
        self.time += seconds + self.oversleep
        self.wait_count += 1


class ScriptedSource(Source):
    """Executes one queued step per `read`: a frame is returned, an exception raised, a function called."""

    name = "The script"

    def __init__(self, *steps):
        self.steps = SimpleQueue()
        self.closed = threading.Event()
        self.put(*steps)

    def put(self, *steps):
        for step in steps:
            self.steps.put(step)

    def read(self, timeout):
        try:
            step = self.steps.get(timeout=timeout)
        except Empty:
            return None
        if isinstance(step, Exception):
            raise step
        return step() if callable(step) else step

    def close(self):
        self.closed.set()


def create_unthrottled_replay(content):
    return Replay(content, loop=False, speed=math.inf)


def collect_readings(source, count=None):
    """Return a listener's readings until `source` ends, or has delivered `count` frames."""
    readings = []
    with SensorThread(source, Recognizer.load(), [readings.append]) as thread:
        assert thread.wait_for(
            lambda snapshot: snapshot.ended or snapshot.frame_count >= (count or math.inf), TIMEOUT_SECONDS
        )
    return readings


def collect_events(readings):
    return [event for reading in readings for event in reading.events]


def write_dataset(directory, gestures=("duck", "kick", "lift-arms"), rest=1.0):
    rows = []
    for label in gestures:
        recording, (span,) = perform_gestures([label], rest=rest)
        write_csv(recording, directory / f"{label}.csv")
        rows.append(LabelRow(f"{label}.csv", label, None, span.start, span.end, {}))
    write_labels(rows, directory / "labels.csv")
    return read_dataset(directory)


def list_kinact_threads():
    return [thread for thread in threading.enumerate() if thread.name in ("kinact-sensor", "kinact-listener")]
