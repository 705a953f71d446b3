"""Assembly of packets into frames, with simulated arrival times."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pythonosc.osc_bundle_builder import IMMEDIATELY, OscBundleBuilder
from pythonosc.osc_message import OscMessage

from kinact.recognition.recognizer import Recognizer
from kinact.skeleton import INFERRED, KINECT_V2, NOT_TRACKED, TRACKED, Frame, Recording
from kinact.sources.osc.assembly import MAX_BODY_COUNT, FrameAssembler
from kinact.sources.osc.sender import build_packets
from kinact.sources.performer import merge_recordings, perform_gestures, perform_idle
from tests.sources.osc_network import (
    NETWORK_FAULTS,
    OSCELETON_JOINTS,
    PACKET_SECONDS,
    add_bursts,
    add_duplicates,
    add_jitter,
    assemble_frames,
    build_osceleton_packets,
    delay_until,
    schedule_frames,
)

BODY = 72057594037928000


def create_frame(number, bodies=(BODY,), rate=30):
    """Return a frame in which every x is `number` and every y the joint's index."""
    positions = np.full((len(bodies), 25, 3), 2.0)
    positions[..., 0], positions[..., 1] = number, np.arange(25)
    return Frame(number / rate, KINECT_V2, tuple(bodies), positions, np.full((len(bodies), 25), TRACKED))


def assemble_recording(schedule):
    return Recording.from_frames([frame for frame in assemble_frames(schedule) if frame.bodies])


def assert_same_events(actual, expected):
    assert expected
    assert [event.label for event in actual] == [event.label for event in expected]
    assert [event.time for event in actual] == pytest.approx([event.time for event in expected], abs=0.2)


FRAMES = [create_frame(number) for number in range(10)]
NUMBERS = np.repeat(np.arange(10)[:, None], 25, axis=1)


@pytest.mark.parametrize("packet_count", [20, 25, 27])
def test_punctual_frame_is_delivered_with_last_packet(packet_count):
    assembler = FrameAssembler()
    assembler.add_packets(list(build_packets(FRAMES[0]))[:packet_count], 0)
    assembler.add_packets([], 0.03)
    for sent_frame in FRAMES[1:]:
        *packets, last_packet = list(build_packets(sent_frame))[:packet_count]
        assert assembler.add_packets(packets, sent_frame.time) == []
        (frame,) = assembler.add_packets([last_packet], sent_frame.time)
        assert (frame.time, frame.bodies) == (pytest.approx(sent_frame.time), (BODY,))
        np.testing.assert_array_equal(
            frame.positions[:, :packet_count], sent_frame.positions[:, :packet_count]
        )


@pytest.mark.parametrize(("confidence", "state"), [(1.0, TRACKED), (0.5, INFERRED), (0.1, NOT_TRACKED)])
def test_osceleton_is_converted_to_metres_with_y_up(confidence, state):
    schedule = schedule_frames(
        [create_frame(1, [4])], lambda frame: build_osceleton_packets(frame, confidence)
    )
    frame = assemble_frames(schedule)[0]
    assert frame.bodies == (4,)
    assert (frame.states == state).all()
    for joint in OSCELETON_JOINTS.values():
        assert frame.positions[0, frame.layout.index(joint)].tolist() == [1, KINECT_V2.index(joint), 2]


def test_osceleton_timestamps_set_time_and_reject_late_frames():
    delays = (0, 0.02, 0, 0.01, 0, 0, 0.1, 0, 0.005, 0)
    schedule = [
        pair
        for number, delay in enumerate(delays)
        for pair in schedule_frames([create_frame(number, [0])], build_osceleton_packets, delay)
    ]
    recording = assemble_recording(schedule)
    assert recording.positions[:, 0, 0].tolist() == [0, 1, 2, 3, 4, 5, 7, 8, 9]
    assert recording.times == pytest.approx(recording.positions[:, 0, 0] / 30, abs=1e-5)


@pytest.mark.parametrize("build", [build_packets, build_osceleton_packets])
@pytest.mark.parametrize("fault", ["none", "bursts every 0.4 s", "every packet twice"])
def test_hand_states_stay_with_their_frame(build, fault):
    hand_states = np.random.default_rng(0).integers(0, 5, (20, 2, 2))
    frames = [replace(create_frame(n, (1, 2)), hand_states=states) for n, states in enumerate(hand_states)]
    recording = assemble_recording(NETWORK_FAULTS[fault](schedule_frames(frames, build), None))
    for index, body in enumerate((1, 2)):
        np.testing.assert_array_equal(recording.only(body).hand_states, hand_states[:, index])


def test_sender_without_hand_messages_gives_no_hand_states():
    schedule = schedule_frames(FRAMES, lambda frame: list(build_packets(frame))[:25])
    assert assemble_recording(schedule).hand_states is None


@given(st.lists(st.sets(st.integers(0, 26), max_size=8), min_size=9, max_size=9), st.booleans())
def test_packet_loss_loses_no_frame(losses, is_bursty):
    lost = {27 * (number + 1) + index for number, indices in enumerate(losses) for index in indices}
    schedule = [pair for index, pair in enumerate(schedule_frames(FRAMES)) if index not in lost]
    recording = assemble_recording(add_bursts(schedule, 0.3, 0.002) if is_bursty else schedule)
    assert recording.times == pytest.approx(np.arange(10) / 30, abs=0.02 if is_bursty else 0.002)
    errors = recording.positions[..., 0] - NUMBERS
    assert (recording.states == TRACKED).sum(axis=1).min() >= 17
    is_received = np.isin(np.arange(270), list(lost), invert=True).reshape(10, 27)[:, :25]
    assert np.abs(errors[is_received]).max() <= is_bursty
    assert np.abs(errors[recording.states != NOT_TRACKED]).max() <= 6


def test_lost_joint_is_interpolated():
    schedule = [
        pair for pair in schedule_frames(FRAMES) if not (0.09 < pair[0] < 0.19 and b"/Head" in pair[1])
    ]
    recording = assemble_recording(schedule)
    np.testing.assert_allclose(recording.positions[..., 0], NUMBERS, atol=0.01)
    assert (recording.states == TRACKED).all()


def test_absent_joint_is_held_then_dropped():
    schedule = [pair for pair in schedule_frames(FRAMES) if pair[0] < 0.01 or b"/Head" not in pair[1]]
    states = assemble_recording(schedule).states[:, KINECT_V2.index("Head")]
    assert states.tolist() == [TRACKED, *[INFERRED] * 6, *[NOT_TRACKED] * 3]


@given(st.integers(0, 24), st.integers(1, 3), st.floats(0.0001, 0.07), st.booleans())
def test_late_or_duplicate_packets_have_no_lasting_effect(first, count, delay, is_duplicate):
    schedule = schedule_frames(FRAMES)
    for index in range(54 + first, 54 + first + count):
        arrival, packet = schedule[index] if is_duplicate else schedule.pop(54 + first)
        schedule.append((arrival + delay, packet))
    numbers = assemble_recording(schedule).positions[..., 0]
    assert len(numbers) == 10
    assert np.abs(numbers - NUMBERS).max() <= (0 if is_duplicate else 3)
    assert (numbers[-3:] == NUMBERS[-3:]).all()


@pytest.mark.parametrize("rate", [5, 15, 30, 60, 120])
@pytest.mark.parametrize("phase", [0.001, 0.002, 12 * PACKET_SECONDS])
def test_bursts_are_spread_at_any_frame_rate(rate, phase):
    schedule = schedule_frames(create_frame(number, rate=rate) for number in range(2 * rate + 1))
    recording = assemble_recording(add_bursts(add_duplicates(schedule, 0), 0.4, phase))
    assert (recording.positions[..., 0] == np.arange(2 * rate + 1)[:, None]).all()
    assert np.diff(recording.times)[rate // 2 : -1] == pytest.approx(1 / rate, rel=0.15)


def test_burst_of_a_leaving_body_keeps_its_speed():
    schedule = schedule_frames(create_frame(number) for number in range(50))
    schedule = delay_until(schedule, np.append(np.arange(40) / 30 + 0.002, 2.2))
    assert assemble_recording(schedule).times == pytest.approx(np.arange(50) / 30, abs=0.005)


@pytest.mark.parametrize("moving_joint_count", [0, 3, 20])
@pytest.mark.parametrize("copy_count", [1, 2])
def test_static_joints_are_not_mistaken_for_duplicates(moving_joint_count, copy_count):
    frames = [create_frame(number) for number in range(40)]
    for frame in frames:
        frame.positions[0, moving_joint_count:, 0] = 0
    recording = assemble_recording(schedule_frames(frames) * copy_count)
    np.testing.assert_array_equal(recording.positions, Recording.from_frames(frames).positions)
    assert (recording.states == TRACKED).all()


@pytest.mark.parametrize("seed", range(3))
def test_any_joint_order_is_assembled(seed):
    order = np.random.default_rng(seed).permutation(25)
    schedule = schedule_frames(FRAMES, lambda frame: np.array(list(build_packets(frame)), object)[order])
    assert (assemble_recording(schedule).positions[..., 0] == NUMBERS).all()
    assert (assemble_recording(add_bursts(schedule, 0.4)).positions[..., 0] == NUMBERS).all()


def test_bodies_are_grouped_as_they_enter_and_leave():
    groups = [(2,)] * 5 + [(1, 2)] * 5 + [(1, 2, 3, 4, 5, 6)] * 5 + [(5,)] * 15
    frames = assemble_frames(
        schedule_frames(map(create_frame, range(30), groups, strict=True)), wait_seconds=1.7
    )
    groups_by_number = {}
    for frame in (frame for frame in frames if frame.bodies):
        assert np.ptp(frame.positions[..., 0]) == 0
        groups_by_number.setdefault(frame.positions[0, 0, 0], []).append(frame.bodies)
    assert [sum(parts, ()) for parts in groups_by_number.values()] == groups
    assert {number for number, parts in groups_by_number.items() if len(parts) > 1} <= {0, 5, 10}  # on entry
    assert [frame.bodies for frame in frames[-20:]] == [()] * 20


def test_nested_bundles_are_parsed():
    def build_bundle(frame):
        inner, outer = OscBundleBuilder(IMMEDIATELY), OscBundleBuilder(IMMEDIATELY)
        messages = [OscMessage(packet) for packet in build_packets(frame)]
        for message in messages[:10]:
            inner.add_content(message)
        for content in (inner.build(), *messages[10:]):
            outer.add_content(content)
        return [outer.build().dgram]

    assert (assemble_recording(schedule_frames(FRAMES, build_bundle)).positions[..., 0] == NUMBERS).all()


def test_id_flood_is_bounded_and_keeps_tracked_body():
    assembler, frames_with_body_count = FrameAssembler(), 0
    tracemalloc.start()
    for number in range(50):
        pose = list(build_packets(create_frame(number, [111111])))
        flood = [
            packet.replace(b"111111", b"%d" % body)
            for body in range(200000 + number * 100, 200100 + number * 100)
            for packet in pose[: 1 if body % 20 else 25]
        ]
        frames = assembler.add_packets(pose + flood, number / 30)
        assert all(len(frame.bodies) <= MAX_BODY_COUNT for frame in frames)
        frames_with_body_count += sum(111111 in frame.bodies for frame in frames)
        if number == 34:
            initial_bytes, _ = tracemalloc.get_traced_memory()
    final_bytes, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    frames_with_body_count += sum(111111 in frame.bodies for frame in assembler.add_packets([], 5))
    assert frames_with_body_count == 50
    assert final_bytes - initial_bytes < 100_000


@pytest.fixture(scope="module")
def recordings():
    return (
        perform_gestures(["lift-arms", "push-right"], seed=1, body=1, position=(-0.7, 2.6))[0],
        perform_gestures(["kick", "duck"], seed=2, body=2, position=(0.7, 2.6))[0],
    )


def assert_events_match_recordings(schedule, recordings):
    events = Recognizer.load().run(Recording.from_frames(assemble_frames(schedule)))
    for recording in recordings:
        body_events = [event for event in events if event.body in recording.bodies]
        assert_same_events(body_events, Recognizer.load().run(recording))


@pytest.fixture(scope="module")
def two_body_schedule(recordings):
    return schedule_frames(merge_recordings(*recordings))


@pytest.mark.parametrize("fault", NETWORK_FAULTS)
def test_network_fault_preserves_events(recordings, two_body_schedule, fault):
    assert_events_match_recordings(
        NETWORK_FAULTS[fault](two_body_schedule, np.random.default_rng(0)), recordings
    )


@pytest.mark.parametrize("fault", ["none", "all up to 50 ms late", "bursts, duplicates, reordering and loss"])
def test_osceleton_preserves_events(recordings, fault):
    schedule = schedule_frames(merge_recordings(*recordings), build_osceleton_packets)
    assert_events_match_recordings(NETWORK_FAULTS[fault](schedule, np.random.default_rng(0)), recordings)


@pytest.mark.parametrize("delay", [0.016, PACKET_SECONDS / 2])
def test_two_senders_preserve_events(recordings, delay):
    schedule = schedule_frames(recordings[0]) + schedule_frames(recordings[1], delay=delay)
    assert_events_match_recordings(schedule, recordings)


def test_twenty_joint_sender_preserves_events(recordings):
    schedule = schedule_frames(recordings[1], lambda frame: list(build_packets(frame))[:20])
    assert_events_match_recordings(add_jitter(schedule, np.random.default_rng(0), 0.005), recordings[1:])


def test_entries_exits_and_dropouts_give_no_events():
    visitor, _ = perform_gestures([], walk=True, body=2, position=(1.0, 3.0))
    dropouts = (2.0, 2.2), (4.0, 4.6), (7.0, 8.5)
    schedule = [
        (arrival, packet)
        for arrival, packet in schedule_frames(merge_recordings(perform_idle(10), visitor, delays=(0, 1)))
        if not (packet.startswith(b"/bodies/1/") and any(start < arrival < end for start, end in dropouts))
    ]
    recognizer, frames = Recognizer.load(), assemble_frames(schedule, wait_seconds=2)
    assert {frozenset(frame.bodies) for frame in frames} >= {frozenset(), frozenset({2}), frozenset({1, 2})}
    assert [event for frame in frames for event in recognizer.push(frame)] == []
    assert recognizer.confidences() == {}
