"""Times the recorder's actions on a small and a large library, and scores trimming on real recordings.

python -m tests.benchmarks.library            the timings
python -m tests.benchmarks.library trimming   needs KINACT_DATA
"""

import os
import sys
import tempfile
import time
from contextlib import closing, contextmanager
from pathlib import Path
from queue import Queue

import numpy as np
import psutil

from kinact.formats import LabelRow, read_dataset, write_csv, write_labels
from kinact.gui.application import start_qt
from kinact.recognition.recognizer import Recognizer
from kinact.sources.performer import MOVEMENT_NAMES, perform_gestures
from kinact.sources.thread import limit_blas_threads
from kinact_recorder.library.library import Library
from kinact_recorder.training.messages import Failed, Reviewed, Trained, TrainingRequest
from kinact_recorder.training.trainer import Trainer
from tests.recorder.takes import create_take
from tests.recorder.trim_scores import compute_trim_coverages, count_repetitions_per_take
from tests.recorder.window_driver import MockTrainer, TeachWindowDriver

SIZES = ((12, 3), (50, 20))  # gestures, and takes of each


def build_library(directory, gesture_count, take_count):
    """Write distinct takes. Large libraries repeat movements, so their accuracy is not meaningful."""
    (directory / "takes").mkdir()
    rows = []
    for gesture, take in np.ndindex(gesture_count, take_count):
        file = f"takes/{gesture}-{take}.csv"
        cycle, movement_index = divmod(gesture, len(MOVEMENT_NAMES))
        recording, trim = create_take(MOVEMENT_NAMES[movement_index], gesture * take_count + take)
        write_csv(recording.mirrored() if cycle % 2 else recording, directory / file)
        rows.append(LabelRow(file, f"gesture {gesture}", None, *trim))
    write_labels(rows, directory / "labels.csv")


def read_clocks():
    """Return the wall time, and the CPU time of this process and its children, in seconds."""
    children = psutil.Process().children()
    child_seconds = sum(sum(child.cpu_times()[:2]) for child in children)
    return np.array([time.perf_counter(), time.process_time() + child_seconds])


def print_elapsed(name, start):
    wall, cpu = 1000 * (read_clocks() - start)
    print(f"  {name:<52}{wall:9.0f} ms{cpu:9.0f} ms of CPU", flush=True)


def time_window(directory):
    application = start_qt("offscreen")

    @contextmanager
    def measure(name):
        start = read_clocks()
        yield
        application.processEvents()
        print_elapsed(name, start)

    with measure("open the library and its window"):
        library = Library(directory)
        window = TeachWindowDriver(library, MockTrainer()).window
    box, (recording, trim) = window.library_box, create_take("wave")
    with measure("save, check and list a take"):
        window.session.add_range("gesture 0", recording, *trim)
        box.show_library()
    with measure("select a take and play it"):
        box.take_list.select_row(library.takes[1])
    with measure("trim"):
        box.editor.trimmed.emit(1.0, 2.5)
    with measure("rename a gesture"):
        box.take_list.rename_requested.emit("gesture 0", "renamed")
    with measure("delete a gesture"):
        box.delete_selection()
    with measure("undo that"):
        box.undo()
    window.close()


def time_request(trainer, library, name):
    """Time one request through the training process, as the window submits it."""
    messages, start = Queue(), read_clocks()
    trainer.listener = messages.put
    trainer.submit(TrainingRequest(library.settings))
    while not isinstance(message := messages.get(), Reviewed):
        if isinstance(message, Failed):
            raise SystemExit(message.error_message)
        if isinstance(message, Trained):
            print_elapsed(f"{name}: until the model is in use", start)
    print_elapsed(f"{name}: until the review", start)


def time_training(directory):
    library = Library(directory)
    with closing(Trainer(directory)) as trainer:
        time_request(trainer, library, "start the process, train")
        library.add_take("gesture 1", *create_take(MOVEMENT_NAMES[1], seed=10**6))
        time_request(trainer, library, "add a take")
        library.delete_takes(library.gestures["gesture 2"][:1])
        time_request(trainer, library, "delete a take")
    recognizer, frames = Recognizer.load(library.model_file.path), list(perform_gestures(seed=10**6)[0])
    with limit_blas_threads():
        start = time.process_time()
        for frame in frames:
            recognizer.push(frame)
    print(f"  live step: {1000 * (time.process_time() - start) / len(frames):.2f} ms of CPU per frame")


def score_trimming(data):
    # The thresholds were chosen on every fifth recording from the first. These are other recordings.
    counts = count_repetitions_per_take(read_dataset(data / "msrc12").items[2::5])
    print(f"MSRC-12: {counts.count(1)} of {len(counts)} takes hold exactly one repetition")
    coverages = np.array(compute_trim_coverages(read_dataset(data / "utkinect").items))
    print(f"UTKinect: {(coverages > 0.7).sum()} of {len(coverages)} trims cover over 70% of the action")


def main():
    if sys.argv[1:] == ["trimming"]:
        score_trimming(Path(os.environ["KINACT_DATA"]))
        return
    for gesture_count, take_count in SIZES:
        print(f"{gesture_count} gestures of {take_count} takes")
        with tempfile.TemporaryDirectory() as directory:
            build_library(Path(directory), gesture_count, take_count)
            time_window(Path(directory))
            time_training(Path(directory))


if __name__ == "__main__":
    main()
