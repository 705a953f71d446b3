"""The OSC source and sender, over real sockets on loopback."""

import errno
import re
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest

from kinact.errors import KinactError
from kinact.recognition.recognizer import Recognizer
from kinact.skeleton import (
    FIFTEEN_JOINTS,
    HAND_STATES,
    INFERRED,
    KINECT_V1,
    KINECT_V2,
    NOT_TRACKED,
    TRACKED,
    Frame,
    Layout,
)
from kinact.skeleton.standard import get_bone_matrix
from kinact.sources import open_source
from kinact.sources.osc import OscSource
from kinact.sources.osc.conversion import convert_to_kinect_v2
from kinact.sources.osc.messages import OSCELETON
from kinact.sources.osc.sender import OscSender, build_packets
from kinact.sources.performer import perform_gestures, perform_idle
from tests.sources.helpers import TIMEOUT_SECONDS, ManualClock

STANDING_POSITIONS = perform_idle(1, noise=0).positions[0]


def create_standing_frame(time=0.0, bodies=(1,), layout=KINECT_V2):
    positions = np.array(
        [STANDING_POSITIONS[[KINECT_V2.index(joint) for joint in layout.joints]]] * len(bodies)
    )
    return Frame(time, layout, bodies, positions, np.full(positions.shape[:2], TRACKED, np.uint8))


def read_until(source, clock, predicate):
    """Return the first result of `read` that satisfies `predicate`, advancing `clock` by under a frame."""
    start = clock.time
    for attempt in range(1, 20001):
        if predicate(frame := source.read(0)):
            return frame
        clock.time = start + min(attempt * 0.001, 0.03)
    pytest.fail(f"No matching read. The source's error is {source.error_message!r}.")


@pytest.fixture
def clock():
    return ManualClock()


@pytest.fixture
def source(clock):
    with OscSource("osc://:0", clock=clock) as source:
        yield source


@pytest.fixture
def sender(source):
    with closing(OscSender(source.address)) as sender:
        yield sender


def test_default_host_is_loopback():
    with open_source("osc://:0") as source:
        assert source.address.host == "127.0.0.1"


def test_six_bodies_round_trip(source, sender, clock):
    bodies = tuple(2**64 - 1 - index for index in range(6))
    for number in range(30):
        clock.time = number / 30
        sender.send(create_standing_frame(clock.time, bodies))
        frame = read_until(source, clock, bool)
        assert (frame.time, frame.bodies) == (pytest.approx(number / 30), bodies)
        np.testing.assert_allclose(frame.positions, [STANDING_POSITIONS] * 6, atol=1e-6)


def test_error_message_follows_traffic_and_sender_restart(source, sender, clock):
    assert (source.read(0), source.error_message) == (None, None)
    clock.time = 5
    assert source.read(0) is None
    assert "Nothing has arrived" in source.error_message
    with socket.socket(type=socket.SOCK_DGRAM) as other_sender:
        other_sender.sendto(b"", source.address)
    read_until(source, clock, lambda _: "no complete skeleton" in source.error_message)
    sender.send(create_standing_frame())
    assert (read_until(source, clock, bool).bodies, source.error_message) == ((1,), None)
    clock.time = 10
    frame = source.read(0)
    assert (frame.time, frame.bodies) == (pytest.approx(5, abs=0.05), ())
    assert "nobody is in view" in source.error_message
    sender.send(create_standing_frame())
    assert (read_until(source, clock, bool).bodies, source.error_message) == ((1,), None)


def test_silence_on_all_interfaces_mentions_ip_txt(source, clock):
    source.address, clock.time = source.address._replace(host="0.0.0.0"), 5
    source.read(0)
    assert "ip.txt" in source.error_message


def test_close_ends_read_and_frees_port(source):
    with ThreadPoolExecutor() as pool:
        future = pool.submit(source.read, TIMEOUT_SECONDS)
        source.close()
        assert isinstance(future.exception(TIMEOUT_SECONDS), EOFError)
    OscSource(source.name).close()


def test_second_receiver_is_refused(source):
    with pytest.raises(KinactError, match=f"{source.address.port}.*Another receiver"):
        OscSource(source.name)


def test_port_shared_with_kinect_v2_osc(clock):
    with socket.socket(type=socket.SOCK_DGRAM) as bridge:  # it binds the port that it sends to
        bridge.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        bridge.bind(("0.0.0.0", 0))
        port = bridge.getsockname()[1]
        with pytest.raises(KinactError, match=f"leave it running, and listen on osc://127.0.0.1:{port}"):
            OscSource(f"osc://0.0.0.0:{port}")
        with OscSource(f"osc://127.0.0.1:{port}", clock=clock) as source:
            for packet in build_packets(create_standing_frame()):
                bridge.sendto(packet, source.address)
            assert read_until(source, clock, bool).bodies == (1,)


@pytest.mark.parametrize(("limit", "expected"), [(3 * 2**19, [2**20]), (0, [])])
def test_refused_receive_buffer_falls_back(monkeypatch, clock, limit, expected):
    accepted_sizes = []

    class MacosSocket(socket.socket):
        def setsockopt(self, level, option, value):
            if option == socket.SO_RCVBUF:
                if value > limit:
                    raise OSError(errno.ENOBUFS, "No buffer space available")
                accepted_sizes.append(value)
            super().setsockopt(level, option, value)

    monkeypatch.setattr(socket, "socket", MacosSocket)
    with OscSource("osc://:0", clock=clock) as source, closing(OscSender(source.address)) as sender:
        sender.send(create_standing_frame())
        assert read_until(source, clock, bool).bodies == (1,)
    assert accepted_sizes == expected


def test_documented_sender_is_recognised(source, clock):
    (code,) = re.findall(r"(?s)```py\n(.*?)```", (Path(__file__).parents[2] / "docs/sensors.md").read_text())
    namespace = {}
    exec(code.replace("12345", str(source.address.port)), namespace)
    recording, _ = perform_gestures(["duck", "kick"])
    recognizer, events = Recognizer.load(), []
    for sent_frame in recording:
        clock.time = sent_frame.time
        joints = {name: sent_frame.positions[0, KINECT_V2.index(name)] for name in FIFTEEN_JOINTS.joints}
        namespace["send_body"](np.int32(7), joints, {"Left": "Open", "Right": "Closed"})
        events += recognizer.push(frame := read_until(source, clock, bool))
    assert [(event.body, event.label) for event in events] == [(7, "duck"), (7, "kick")]
    assert np.take(HAND_STATES, frame.hand_states).tolist() == [["open", "closed"]]


@pytest.mark.parametrize(("rate", "min_count", "max_count"), [(15, 30, 30), (30, 60, 60), (120, 60, 66)])
def test_sender_limits_frame_rate(monkeypatch, sender, rate, min_count, max_count):
    monkeypatch.setattr(socket.socket, "sendto", sendto := Mock())
    for number in range(2 * rate):
        sender.send(create_standing_frame(number / rate))
    assert min_count <= sendto.call_count / 27 <= max_count
    sendto.reset_mock()
    sender.send(create_standing_frame(0))  # as when a recording loops
    assert sendto.call_count == 27


def test_sender_survives_outage_but_not_initial_error(monkeypatch, sender):
    outage = OSError(errno.ENETUNREACH, "Network is unreachable")
    monkeypatch.setattr(socket.socket, "sendto", sendto := Mock(side_effect=outage))
    with pytest.raises(KinactError, match="unreachable"):
        sender.send(create_standing_frame(0))
    for time, error in enumerate((None, outage, None), 1):
        sendto.side_effect = error
        sender.send(create_standing_frame(time))
        assert bool(sender.error_message) == bool(error)


def test_discontinuity_changes_body_id():
    assert next(build_packets(create_standing_frame(), discontinuity_count=0)).startswith(b"/bodies/1/")
    assert not next(build_packets(create_standing_frame(), discontinuity_count=1)).startswith(b"/bodies/1/")


@pytest.mark.parametrize("layout", [KINECT_V2, KINECT_V1, FIFTEEN_JOINTS, OSCELETON])
def test_conversion_approximates_missing_joints(layout):
    frame = create_standing_frame(layout=layout)
    converted = convert_to_kinect_v2(frame)
    assert np.linalg.norm(converted.positions[0] - STANDING_POSITIONS, axis=-1).max() < 0.16
    assert converted.states[0].tolist() == [
        TRACKED if joint in layout else INFERRED for joint in KINECT_V2.joints
    ]
    np.testing.assert_allclose(
        get_bone_matrix(KINECT_V2) @ converted.positions, get_bone_matrix(layout) @ frame.positions
    )


def test_conversion_derives_nothing_from_untracked_joints():
    frame = create_standing_frame(
        layout=Layout(tuple(joint for joint in KINECT_V1.joints if "Foot" not in joint)[:-2])
    )
    frame.positions[0, KINECT_V1.index("HandLeft")] = np.nan
    converted = convert_to_kinect_v2(frame)
    missing = {
        joint
        for joint, state in zip(KINECT_V2.joints, converted.states[0], strict=True)
        if state == NOT_TRACKED
    }
    assert missing == {"HandLeft", "HandTipLeft", "ThumbLeft", "KneeRight", "AnkleRight", "FootRight"}
    assert not converted.positions[converted.states == NOT_TRACKED].any()
