import pytest

from kinact.recognition.active_user import ActiveUserSelector
from kinact.recognition.recognizer import Recognizer
from kinact.runtime.config import RunConfig
from kinact.sources.performer import perform_idle
from kinact.sources.replay import Replay
from kinact.sources.thread import SensorThread
from tests.sources.helpers import TIMEOUT_SECONDS
lazy from kinact.gui.window import LiveWindow
lazy from tests.support.gui import show_widget


@pytest.fixture
def wait_until(qt):
    return lambda condition: qt.waitUntil(lambda: bool(condition()), timeout=1000 * TIMEOUT_SECONDS)


@pytest.fixture
def open_window(qt):
    """Return a function that shows a window on a running sensor thread, with the given `RunConfig` fields."""
    windows = []

    def open_window(initial_source, listeners=(), model=None, **fields):
        config = RunConfig(**{"source": "test", **fields})
        recognizer = Recognizer(model) if model else Recognizer.load()
        selector = ActiveUserSelector(*config.parse_control())
        thread = SensorThread(initial_source, recognizer, listeners, selector=selector)
        windows.append(show_widget(qt, LiveWindow(thread, config), 1100, 700))
        return windows[-1]

    yield open_window
    for window in windows:
        window.sensor_thread.stop()


@pytest.fixture
def paused_window(open_window, wait_until):
    """Return a window on the first frame of a paused replay of 20 seconds."""
    replay = Replay(perform_idle(20), name="first")
    replay.pause()
    window = open_window(replay)
    wait_until(lambda: window.stage.body_numbers)
    return window


@pytest.fixture
def feed_frames(wait_until):
    """Return a function that gives a window's scripted source frames, and waits until the last is shown."""

    def feed_frames(window, frames):
        frames = list(frames)
        window.sensor_thread.source.put(*frames)
        wait_until(lambda: window.snapshot.frame is frames[-1])

    return feed_frames
