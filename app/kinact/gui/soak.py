"""The soak test of the real window, in real time."""

from kinact.gui.application import run_window
from kinact.gui.window import LiveWindow
from kinact.recognition.model import Model
from kinact.recognition.recognizer import Recognizer
from kinact.runtime.crowd import Crowd
from kinact.runtime.soak import CheckResult, SoakMonitor
from kinact.sources.snapshot import Snapshot
from kinact.sources.thread import SensorThread


def soak_window(model: Model, minutes: int) -> list[CheckResult]:
    """Display the simulated crowd, and return the checks' results. Call `display.get_display_error` first.

    Parameters
    ----------
    model
        The model to recognise with.
    minutes
        How long to run, unless the window is closed earlier.
    """
    monitor = SoakMonitor()
    thread = SensorThread(Crowd(labels=model.labels), Recognizer(model), [monitor])

    def create_window() -> LiveWindow:
        window = LiveWindow(thread)

        def close_when_finished(snapshot: Snapshot) -> None:
            if monitor.minute_count >= minutes:
                window.close()

        window.updated.connect(close_when_finished)
        return window

    run_window(create_window)
    return monitor.run_checks()
