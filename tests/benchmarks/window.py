"""The window's latency, CPU load, memory and start-up time.

Run `python -m tests.benchmarks.window [CASE...]`.
It needs a display. Without one, prefix the command with `xvfb-run -s "-screen 0 1920x1080x24"`.
For a long run with people entering and leaving, use `kinact soak --hours 0 --window-minutes 20`.
"""

import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import psutil
from PyQt5.QtCore import QEventLoop, Qt, QTimer

from kinact.formats import Dataset, Item, write_csv
from kinact.gui.application import start_qt
from kinact.gui.window import LiveWindow
from kinact.recognition.active_user import ActiveUserSelector
from kinact.recognition.recognizer import Recognizer
from kinact.runtime.config import RunConfig
from kinact.skeleton import Recording, Span
from kinact.sources.performer import create_demo_source, merge_recordings, perform_gestures
from kinact.sources.preview import Preview
from kinact.sources.replay import Replay
from kinact.sources.thread import SensorThread

MEASUREMENT_SECONDS = 5
WARM_UP_SECONDS = 4  # one cycle of the Guide's figures
NTU_CLIP_COUNT = 56_880
FULL_HD = (1920, 1080)

# The real command, which prints its CPU time and exits at its first painted frame.
FIRST_FRAME_SCRIPT = """
import os, sys, time
from kinact.gui.widgets.notices import StatusBar
def exit_now(*arguments):
    print(time.process_time(), flush=True)
    os._exit("sklearn" in sys.modules or "scipy" in sys.modules)
StatusBar.record_paint = exit_now
from kinact.cli.main import main
main()
"""


class PictureReplay(Replay):
    """The demo with a new 640 x 480 picture per frame, which costs no decoding or pose estimation."""

    image = np.random.default_rng(0).integers(0, 255, (480, 640, 3), np.uint8)
    preview = None

    def read(self, timeout):
        if frame := super().read(timeout):
            self.preview = Preview(self.image, frame.positions[..., :2] * -200 + (320, 240))
        return frame

    def get_preview(self):
        return self.preview


def run_event_loop(seconds, until=None):
    loop = QEventLoop()
    timer = QTimer(timeout=loop.quit, singleShot=True)
    timer.start(round(1000 * seconds))
    if until is not None:
        until.connect(loop.quit)
    loop.exec()


def open_window(source=None, size=(1280, 800), **fields):
    recognizer = Recognizer.load()
    thread = SensorThread(
        source or create_demo_source(recognizer.labels), recognizer, selector=ActiveUserSelector()
    )
    window = LiveWindow(thread, RunConfig(source="benchmark", **fields))
    window.resize(*size)
    window.show()
    run_event_loop(WARM_UP_SECONDS)
    return window


def time_action(action, window=None):
    """Return the milliseconds that `action` takes; with a `window`, until its next frame is painted."""
    start = time.perf_counter()
    action()
    if window is not None:
        run_event_loop(60, window.painted)
    return 1000 * (time.perf_counter() - start)


def report_load(name, window):
    latencies = []
    window.painted.connect(lambda snapshot: latencies.append(1000 * (time.perf_counter() - snapshot.arrival)))
    process_start, thread_start = time.process_time(), time.thread_time()
    first_frame = window.sensor_thread.snapshot.frame_count
    run_event_loop(MEASUREMENT_SECONDS)
    line = f"{name:<28} {(time.process_time() - process_start) / MEASUREMENT_SECONDS:6.1%} of a core"
    line += f", {psutil.Process().memory_info().rss / 1e6:.0f} MB"
    if latencies:
        line += (
            f", painted {len(latencies)} of {window.sensor_thread.snapshot.frame_count - first_frame} frames"
        )
        line += (
            f", {1000 * (time.thread_time() - thread_start) / len(latencies):.1f} ms of GUI thread CPU each"
        )
        line += ", arrival to paint median {:.1f} ms, p95 {:.1f} ms".format(
            *np.percentile(latencies, (50, 95))
        )
    print(line)
    window.close()


def measure_default():
    report_load("one body, 1280 x 800", open_window())


def measure_large():
    report_load("one body, 1920 x 1080", open_window(size=FULL_HD))


def measure_kiosk():
    report_load("kiosk, 1920 x 1080", open_window(size=FULL_HD, kiosk=True))


def measure_picture():
    report_load("with a camera picture", open_window(PictureReplay(*perform_gestures())))


def measure_inspector():
    window = open_window()
    print(f"opening the Inspector: {time_action(partial(window.show_panel, window.views.inspector)):.0f} ms")
    report_load("with the Inspector", window)


def measure_walking():
    report_load("walking in and out", open_window(Replay(*perform_gestures(["kick"], walk=True, rest=0.2))))


def measure_crowd():
    recordings = (
        perform_gestures(seed=n, body=n, position=(0.7 * n - 1.75, 2.4 + n % 2))[0] for n in range(6)
    )
    report_load("six bodies", open_window(Replay(merge_recordings(*recordings))))


def measure_paused():
    window = open_window()
    window.views.transport.toggle_playing()
    run_event_loop(1.5)
    report_load("paused", window)


def measure_startup():
    cpu_seconds = []

    def run_command():
        output = subprocess.check_output([sys.executable, "-c", FIRST_FRAME_SCRIPT, "live", "demo"])
        cpu_seconds.append(float(output))

    milliseconds = np.median([time_action(run_command) for _ in range(5)])
    print(f"first painted frame: {milliseconds:.0f} ms, {1000 * np.median(cpu_seconds):.0f} ms of CPU")


def measure_hour():
    minute, frame_count = perform_gestures()[0], 3600 * 30
    positions = np.resize(minute.positions, (frame_count, *minute.positions.shape[1:]))
    window = open_window()
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "hour.csv")
        write_csv(Recording.from_rows(minute.layout, np.arange(frame_count) / 30, positions), path)
        tick_times = [time.perf_counter()]
        timer = QTimer(
            timerType=Qt.TimerType.PreciseTimer, timeout=lambda: tick_times.append(time.perf_counter())
        )
        timer.start(10)
        window.opener.open_path(path)
        run_event_loop(120, window.source_changed)
        run_event_loop(0.1)
        timer.stop()
        print(
            f"opening an hour ({path.stat().st_size / 1e6:.0f} MB): {tick_times[-1] - tick_times[0]:.1f} s, "
            f"longest freeze {1000 * np.diff(tick_times).max():.0f} ms"
        )
    window.replay.pause()
    run_event_loop(0.3)
    seek_times = []
    for seconds in np.random.default_rng(0).uniform(0, 3600, 30):
        seek_times.append(time_action(partial(window.views.transport.seek, seconds), window))
        run_event_loop(0.05)
    print(f"seek to paint: median {np.median(seek_times):.0f} ms, maximum {max(seek_times):.0f} ms")
    window.close()


def measure_dataset():
    window = open_window()
    browser, spans = window.views.browser, [(Span(f"action {n}", None, None),) for n in range(60)]
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "clip.csv")
        write_csv(perform_gestures(["kick"])[0], path)
        for count in (NTU_CLIP_COUNT // 100, NTU_CLIP_COUNT):
            items = tuple(Item(f"clip {n}", path, str(n // 60 % 40), spans[n % 60]) for n in range(count))
            actions = {
                "opening": partial(window.set_source, Replay(Dataset("folder", Path(directory), items, ()))),
                "by label": partial(browser.label_box.setCurrentIndex, 7),
                "by person": partial(browser.subject_box.setCurrentIndex, 3),
                "all labels": partial(browser.label_box.setCurrentIndex, 0),
                "all people": partial(browser.subject_box.setCurrentIndex, 0),
                "previous": partial(browser.skip_rows, -1),
            }
            timings = (f"{name} {time_action(action, window):.0f} ms" for name, action in actions.items())
            print(f"{count:,} recordings, to the next paint:", ", ".join(timings))
        window.close()


CASES = {
    name.removeprefix("measure_"): case for name, case in [*globals().items()] if name.startswith("measure_")
}

if __name__ == "__main__":
    selected_names = sys.argv[1:] or list(CASES)
    if len(selected_names) == 1:
        start_qt()
        CASES[selected_names[0]]()
    else:  # one process each, so that the memory figures are independent
        for case_name in selected_names:
            subprocess.run([sys.executable, "-m", __spec__.name, case_name], check=True)
