"""Latency from a reading to its `frame` message at the last of N clients.

Run `python -m tests.benchmarks.websocket`. The clients share one other process, so the figures
include their own serial work.
"""

import asyncio
import json
import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np
from websockets.asyncio.client import connect

from kinact.events import Control, Origin, Reading
from kinact.outputs import WebSocketOutput
from kinact.skeleton import KINECT_V2, TRACKED, Frame

FRAME_COUNT, FRAME_SECONDS = 300, 1 / 30


def measure_latencies(url, client_count):
    """Return each frame's latency in seconds at the last client. A frame's time is its sending time."""

    async def run_client():
        async with connect(url, proxy=None) as connection:
            arrivals = [(time.perf_counter(), text) async for text in connection]
        messages = [(arrival, json.loads(text)) for arrival, text in arrivals]
        return [arrival - message["time"] for arrival, message in messages if message["type"] == "frame"]

    async def run_clients():
        return await asyncio.gather(*(run_client() for _ in range(client_count)))

    latencies = asyncio.run(run_clients())
    assert {len(each) for each in latencies} == {FRAME_COUNT}, "a client lost frames"
    return np.max(latencies, axis=0)


def run_case(executor, client_count, body_count):
    bodies = tuple(range(body_count))
    positions = np.random.default_rng(0).normal(1, 0.5, (body_count, len(KINECT_V2), 3))
    states, control = np.full(positions.shape[:2], TRACKED), Control(frozenset(bodies), 0)
    with WebSocketOutput("0", ["wave"]) as server:
        future = executor.submit(measure_latencies, server.url, client_count)
        while server.client_count < client_count and not future.done():
            time.sleep(0.05)
        start = time.process_time()
        for _ in range(FRAME_COUNT):
            time.sleep(FRAME_SECONDS)
            frame = Frame(time.perf_counter(), KINECT_V2, bodies, positions, states)
            server.send(
                Reading(Origin("benchmark"), frame, (), ("wave",), {}, frame.time, False, (), control)
            )
        cpu_seconds = (time.process_time() - start) / FRAME_COUNT
    median, high = np.percentile(future.result(), [50, 95]) * 1e3
    print(f"| {client_count} | {body_count} | {median:.2f} | {high:.2f} | {cpu_seconds * 1e3:.2f} |")


if __name__ == "__main__":
    print("| Clients | Bodies | Median (ms) | 95th percentile (ms) | Server CPU per frame (ms) |")
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor:
        for case in [(1, 1), (20, 1), (20, 6)]:
            run_case(executor, *case)
