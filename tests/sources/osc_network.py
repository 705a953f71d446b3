"""Mock OSC senders, and a simulated network. A schedule is a list of (arrival time, packet)."""

import math

import numpy as np
from pythonosc.osc_message_builder import OscMessageBuilder

from kinact.skeleton import KINECT_V2
from kinact.sources.osc.assembly import FrameAssembler
from kinact.sources.osc.sender import build_packets

PACKET_SECONDS = 5e-5
OSCELETON_JOINTS = {
    "head": "Head",
    "neck": "SpineShoulder",
    "torso": "SpineMid",
    "waist": "SpineBase",
    **{f"l_{joint}": f"{joint.title()}Left" for joint in ("shoulder", "elbow", "wrist", "hand")},
    **{f"r_{joint}": f"{joint.title()}Right" for joint in ("shoulder", "elbow", "wrist", "hand")},
    **{f"l_{joint}": f"{joint.title()}Left" for joint in ("hip", "knee", "ankle", "foot")},
    **{f"r_{joint}": f"{joint.title()}Right" for joint in ("hip", "knee", "ankle", "foot")},
}
OSCELETON_HAND_CODES = (4, 5, 1, 2, 3)  # in the order of HAND_STATES


def build_typed_message(address, type_tags, *values):
    builder = OscMessageBuilder(address)
    for value, type_tag in zip(values, type_tags, strict=True):
        builder.add_arg(value, type_tag)
    return builder.build().dgram


def build_osceleton_packets(frame, confidence=None):
    milliseconds = 1.8e12 + frame.time * 1000
    for row, body in enumerate(frame.bodies):
        for name, joint in OSCELETON_JOINTS.items():
            index = KINECT_V2.index(joint)
            position = frame.positions[row, index] * (1000, -1000, 1000)
            joint_confidence = confidence or (0.1, 0.5, 1.0)[frame.states[row, index]]
            values = (name, 0, body, *position, joint_confidence, milliseconds)
            yield build_typed_message("/osceleton2/joint", "siiffffd", *values)
        for hand, state in enumerate((0, 0) if frame.hand_states is None else frame.hand_states[row], 1):
            values = (0, body, hand, 0, 0, 2000, 1, OSCELETON_HAND_CODES[state], 1, milliseconds)
            yield build_typed_message("/osceleton2/hand", "iiiffffifd", *values)


def schedule_frames(frames, build=build_packets, delay=0.0):
    return [
        (frame.time + delay + index * PACKET_SECONDS, packet)
        for frame in frames
        for index, packet in enumerate(build(frame))
    ]


def sort_schedule(schedule):
    return sorted(schedule, key=lambda pair: pair[0])


def delay_until(schedule, release_times):
    """Queue each packet until the next of `release_times`, then send the queue at the link's rate."""
    delayed, link_time = [], -math.inf
    for arrival, packet in sort_schedule(schedule):
        link_time = max(link_time + PACKET_SECONDS, release_times[np.searchsorted(release_times, arrival)])
        delayed.append((link_time, packet))
    return delayed


def add_bursts(schedule, interval, phase=0.02):
    return delay_until(schedule, np.arange(phase, max(schedule)[0] + 2 * interval, interval))


def add_random_bursts(schedule, rng, max_interval):
    count = int(4 * max(schedule)[0] / max_interval) + 20
    return delay_until(schedule, np.cumsum(rng.uniform(0, max_interval, count)))


def add_duplicates(schedule, delay):
    return schedule + [(arrival + delay, packet) for arrival, packet in schedule]


def add_jitter(schedule, rng, max_delay, probability=1.0):
    delays = rng.uniform(0, max_delay, len(schedule)) * (rng.random(len(schedule)) < probability)
    return [(arrival + delay, packet) for (arrival, packet), delay in zip(schedule, delays, strict=True)]


def delay_frames(schedule, rng, max_delay):
    delays = rng.uniform(0, max_delay, int(max(schedule)[0] * 30) + 2)
    return [(arrival + delays[round(arrival * 30)], packet) for arrival, packet in schedule]


def drop_packets(schedule, rng, probability):
    return [pair for pair in schedule if rng.random() >= probability]


def drop_frames(schedule, rng, probability):
    is_lost = rng.random(int(max(schedule)[0] * 30) + 2) < probability
    return [pair for pair in schedule if not is_lost[round(pair[0] * 30)]]


def add_all_faults(schedule, rng):
    schedule = add_jitter(add_duplicates(schedule, 0.001), rng, 0.01, probability=0.1)
    return add_bursts(drop_packets(schedule, rng, 0.2), 0.4)


NETWORK_FAULTS = {
    "none": lambda schedule, rng: schedule,
    "bursts every 0.4 s": lambda schedule, rng: add_bursts(schedule, 0.4),
    "bursts that split frames": lambda schedule, rng: add_bursts(schedule, 0.4, phase=12 * PACKET_SECONDS),
    "random stalls up to 0.8 s": lambda schedule, rng: add_random_bursts(schedule, rng, 0.8),
    "every packet twice": lambda schedule, rng: add_duplicates(schedule, PACKET_SECONDS / 2),
    "every frame twice": lambda schedule, rng: add_duplicates(schedule, 0.01),
    "every packet again after 80 ms": lambda schedule, rng: add_duplicates(schedule, 0.08),
    "shuffled within frames": lambda schedule, rng: add_jitter(schedule, rng, 0.008),
    "10% up to 70 ms late": lambda schedule, rng: add_jitter(schedule, rng, 0.07, probability=0.1),
    "all up to 50 ms late": lambda schedule, rng: add_jitter(schedule, rng, 0.05),
    "whole frames up to 70 ms late": lambda schedule, rng: delay_frames(schedule, rng, 0.07),
    "5% of packets lost": lambda schedule, rng: drop_packets(schedule, rng, 0.05),
    "30% of packets lost": lambda schedule, rng: drop_packets(schedule, rng, 0.3),
    "10% of frames lost": lambda schedule, rng: drop_frames(schedule, rng, 0.1),
    "bursts, duplicates, reordering and loss": add_all_faults,
}


def assemble_frames(schedule, wait_seconds=1.05):
    """Call a `FrameAssembler` as `OscSource` does: for packets, and at its deadlines."""
    batches = {}
    for arrival, packet in sort_schedule(schedule):
        batches.setdefault(arrival, []).append(packet)
    batches[max(batches) + wait_seconds] = []
    assembler, frames = FrameAssembler(), []
    for arrival, packets in batches.items():
        for _ in range(1000):
            if (deadline := assembler.deadline) >= arrival:
                break
            frames += assembler.add_packets([], deadline)
        else:
            raise AssertionError(f"The assembler's deadline does not advance past {deadline}.")
        frames += assembler.add_packets(packets, arrival)
    assert (np.diff([frame.time for frame in frames]) > 0).all()
    return frames
