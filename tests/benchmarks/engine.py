"""Start-up, `kinact detect`, replay and the sensor thread.

Run: python -m tests.benchmarks.engine
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from kinact import Recognizer
from kinact.formats import write_csv
from kinact.sources.performer import merge_recordings, perform_gestures
from kinact.sources.replay import Replay
from kinact.sources.thread import SensorThread


def time_command(*arguments, run_count=3):
    def time_once():
        start = time.perf_counter()
        subprocess.run([sys.executable, "-m", "kinact", *arguments], stdout=subprocess.DEVNULL, check=True)
        return time.perf_counter() - start

    return min(time_once() for _ in range(run_count))


def measure_core_fraction(seconds):
    start = time.process_time()
    time.sleep(seconds)
    return (time.process_time() - start) / seconds


def time_detect(repetition_count):
    recording, _ = perform_gestures(repetitions=repetition_count)
    with tempfile.TemporaryDirectory() as directory:
        write_csv(recording, path := Path(directory, "take.csv"))
        seconds = time_command("detect", str(path), run_count=2)
    speed = recording.duration / seconds
    print(
        f"detect, {recording.duration / 60:.0f} min of CSV, start-up included: {seconds:.2f} s, {speed:.0f}x"
    )
    replay, start = Replay(recording), time.perf_counter()
    for position in np.linspace(0, recording.duration, 1000):
        replay.seek(position)
        replay.read(0)
    print(f"  a seek in it: {time.perf_counter() - start:.3f} ms")


def time_short_recordings():
    recording, recognizer = perform_gestures(["kick"], rest=0.3)[0], Recognizer.load()
    start = time.process_time()
    for _ in range(200):
        recognizer.run(recording)
    seconds = (time.process_time() - start) / 200
    print(f"Recognizer.run on {recording.duration:.1f} s: {1000 * seconds:.2f} ms")


def time_thread(body_count):
    replay = Replay(
        merge_recordings(*(perform_gestures(body=body, seed=body)[0] for body in range(body_count)))
    )
    delays = []
    with SensorThread(replay, Recognizer.load()) as thread:
        thread.add_listener(lambda _: delays.append(time.perf_counter() - thread.snapshot.arrival))
        playing_load = measure_core_fraction(4)
        replay.pause()
        paused_load = measure_core_fraction(2)
    print(
        f"sensor thread, {body_count} in view: {playing_load:.1%} of a core, {paused_load:.1%} paused; "
        f"arrival to listener p95 {1000 * np.percentile(delays, 95):.2f} ms"
    )


def main():
    print(f"kinact --help: {time_command('--help', run_count=5):.2f} s")
    print(f"kinact detect demo: {time_command('detect', 'demo'):.2f} s")
    for repetition_count in (7, 72):
        time_detect(repetition_count)
    time_short_recordings()
    for body_count in (1, 6):
        time_thread(body_count)


if __name__ == "__main__":
    main()
