"""The CPU cost of sending and receiving OSC: python -m tests.benchmarks.osc."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from kinact.formats import write_csv
from kinact.sources.osc import OscSource
from kinact.sources.osc.sender import build_packets
from kinact.sources.performer import merge_recordings, perform_idle

SECONDS = 10


def measure_cost(body_count, directory):
    recording = merge_recordings(*(perform_idle(SECONDS, seed=body, body=body) for body in range(body_count)))
    start_time = time.process_time()
    packet_count = sum(len(list(build_packets(frame))) for frame in recording)
    encoding_seconds = time.process_time() - start_time

    path = Path(directory) / f"{body_count}.csv"
    write_csv(recording, path)
    with OscSource("osc://:0") as source:
        command = [sys.executable, "-m", "kinact", "serve", path, "--once", "--to", str(source.address)]
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as server:
            frames, start_time = [], time.process_time()
            while server.poll() is None:
                frames.append(source.read(0.1))
            receiving_seconds = time.process_time() - start_time
    frames = [frame for frame in frames if frame and frame.bodies]
    steps = np.diff([frame.time for frame in frames]) * 1000
    print(
        f"{body_count} bodies, {packet_count / SECONDS:.0f} packets/s: "
        f"encoding {encoding_seconds / SECONDS:.1%} of a core, "
        f"receiving {receiving_seconds / SECONDS:.1%}; {sum(len(frame.bodies) for frame in frames)} of "
        f"{len(recording.positions)} poses in {len(frames)} frames for {len(recording)}, "
        f"spaced {np.percentile(steps, 5):.0f} to {np.percentile(steps, 95):.0f} ms (p5 to p95)"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory:
        for body_count in (1, 6):
            measure_cost(body_count, directory)
