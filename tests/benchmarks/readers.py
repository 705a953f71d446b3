"""Times each reader on one minute and on ten, `kinact detect` on an hour of JSON, and the real datasets.

Run: python -m tests.benchmarks.readers [readers] [json] [datasets]
The datasets need KINACT_DATA. Peak memory needs Linux.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from kinact import Recording, read, read_dataset
from kinact.formats import write_csv
from kinact.skeleton import KINECT_V2
from tests.formats import published
from tests.formats.loggers import LOGGERS
from tests.formats.samples import get_wave, write_file

TABLE_LOGGERS = ("named", "bare", "decimal commas and tabs", "cells with spaces", "long form")
JSON_LOGGERS = tuple(name for name in LOGGERS if name.startswith("json"))
DATASETS = ("msrc12", "msr-action3d", "utkinect", "florence3d", "cmu-mocap", "rehab")


def create_long_wave(minutes):
    rows = np.arange(1800 * minutes)
    return Recording.from_rows(KINECT_V2, rows / 30, get_wave().positions[rows % len(get_wave())])


def iter_files(recording, directory, loggers, writers):
    for name in loggers:
        yield name, write_file(directory, LOGGERS[name](recording)[0], "log.txt")
    for writer in writers:
        yield writer.__name__.removeprefix("format_"), published.write_files(directory, writer(recording))


def measure_read_seconds(path):
    start = time.process_time()
    read(path)
    return time.process_time() - start


def measure_detect(path):
    """Return the wall-clock seconds, CPU seconds and peak megabytes of `kinact detect`."""
    # The peak is read in the child, because ru_maxrss would include this process's own.
    code = (
        "import atexit, pathlib, sys; from kinact.cli.main import main;"
        "status = pathlib.Path('/proc/self/status');"
        "atexit.register(lambda: status.exists() and print(status.read_text(), file=sys.stderr)); main()"
    )
    start, start_times = time.perf_counter(), os.times()
    result = subprocess.run(
        [sys.executable, "-c", code, "detect", path], capture_output=True, text=True, check=True
    )
    cpu_seconds = sum(os.times()[2:4]) - sum(start_times[2:4])
    peak = result.stderr.partition("VmHWM:")[2].split()
    return time.perf_counter() - start, cpu_seconds, int(peak[0]) / 1024 if peak else np.nan


def benchmark_readers(directory):
    for minutes in (1, 10):
        recording = create_long_wave(minutes)
        write_csv(recording, directory / "take.csv")
        print(f"{minutes:2} min  {'Kinact CSV':26}{measure_read_seconds(directory / 'take.csv'):7.3f} s")
        for name, path in iter_files(
            recording, directory, TABLE_LOGGERS + JSON_LOGGERS, published.SENSOR_WRITERS
        ):
            print(f"{minutes:2} min  {name:26}{measure_read_seconds(path):7.3f} s", flush=True)


def benchmark_json(directory):
    for name, path in iter_files(create_long_wave(60), directory, JSON_LOGGERS, [published.format_azure]):
        seconds, cpu_seconds, megabytes = measure_detect(path)
        size = path.stat().st_size / 1e6
        print(
            f"{name:16}{size:5.0f} MB: {seconds:.1f} s ({cpu_seconds:.1f} s CPU), {megabytes:.0f} MB",
            flush=True,
        )


def benchmark_datasets(_):
    for name in DATASETS:
        directory = Path(os.environ["KINACT_DATA"], name)
        duration = sum(item.load().duration for item in read_dataset(directory).items)
        seconds, cpu_seconds, _ = measure_detect(directory)
        print(f"{name:14}{duration / seconds:.0f}x ({duration / cpu_seconds:.0f}x CPU)")


def main():
    benchmarks = {"readers": benchmark_readers, "json": benchmark_json, "datasets": benchmark_datasets}
    for name in sys.argv[1:] or benchmarks:
        with tempfile.TemporaryDirectory() as directory:
            benchmarks[name](Path(directory))


if __name__ == "__main__":
    main()
