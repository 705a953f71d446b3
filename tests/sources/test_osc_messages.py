import math
import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pythonosc.osc_message_builder import build_msg

from kinact.skeleton import HAND_STATES, INFERRED, KINECT_V2, TRACKED
from kinact.sources.osc.messages import JointMessage, parse_packet
from kinact.sources.osc.sender import build_packets
from kinact.sources.performer import perform_idle
from tests.sources.osc_network import build_osceleton_packets

FRAME = perform_idle(0.1).frame(0)
HEAD_ADDRESS = "/bodies/1/joints/Head"
MALFORMED_PACKETS = [
    b"",
    b"\xff" * 64,
    b"#bundle\0" + bytes(8) + struct.pack(">i", -4),
    (b"#bundle\0" + bytes(8) + struct.pack(">i", 60000)) * 3000,
    build_msg(HEAD_ADDRESS, [1.0, 2.0, 3.0, "Tracked"]).dgram[:-10],
    build_msg(HEAD_ADDRESS, [1.0, 2.0, 3.0, "Tracked"]).dgram.replace(b"Track", b"\xffrack"),
    build_msg(HEAD_ADDRESS, [1.0, 2.0, 3.0, "Tracked"]).dgram.replace(b",fffs", b",fffQ"),
    *(
        build_msg(address, arguments).dgram
        for address, arguments in (
            (HEAD_ADDRESS, [1.0, 2.0]),
            (HEAD_ADDRESS, ["1", "2", "3", "Tracked"]),
            (HEAD_ADDRESS, [math.nan, math.inf, 3.0, "Tracked"]),
            (HEAD_ADDRESS, [1.0, 2.0, 3.0, "Perhaps"]),
            ("/bodies/1/joints/Tail", [1.0, 2.0, 3.0, "Tracked"]),
            ("/bodies/-1/joints/Head", [1.0, 2.0, 3.0, "Tracked"]),
            (f"/bodies/{2**64}/joints/Head", [1.0, 2.0, 3.0, "Tracked"]),
            ("/bodies/1/hands/Left", ["Waving", "High"]),
            ("/bodies/1/hands/Middle", ["Open", "High"]),
            ("/osceleton2/hand", [0, 0, 3, 1.0, 2.0, 3.0, 1.0, 1, 1.0, 1.0]),
            ("/osceleton2/joint", ["tail", 0, 0, 1.0, 2.0, 3.0, 1.0, 1.0]),
        )
    ),
]


def test_kinect_v2_osc_joint_bytes():
    address = b"/bodies/18446744073709551615/joints/HandLeft\0\0\0\0"
    position = struct.pack(">3f", 0.5, -1, 2)
    (message,) = parse_packet(address + b",fffs\0\0\0" + position + b"Inferred\0\0\0\0")
    assert message == (KINECT_V2, 2**64 - 1, KINECT_V2.index("HandLeft"), (0.5, -1, 2, INFERRED), None)
    (stateless_message,) = parse_packet(address + b",fff\0\0\0\0" + position)
    assert stateless_message.values == (0.5, -1, 2, TRACKED)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (b",ss\0Open\0\0\0\0High\0\0\0\0", "open"),
        (b",ss\0Closed\0\0Low\0", "closed"),
        (b",ss\0NotTracked\0\0Low\0", "not-tracked"),
        (b",s\0\0Lasso\0\0\0", "lasso"),
    ],
)
def test_kinect_v2_osc_hand_bytes(arguments, expected):
    (message,) = parse_packet(b"/bodies/7/hands/Right\0\0\0" + arguments)
    assert (message.body, message.side_index, HAND_STATES[message.state]) == (7, 1, expected)


def test_malformed_packets_are_ignored_without_logging(caplog):
    assert [message for packet in MALFORMED_PACKETS for message in parse_packet(packet)] == []
    assert not caplog.records


@given(st.sampled_from([*build_packets(FRAME), *build_osceleton_packets(FRAME)]), st.data())
def test_corrupt_packet_gives_valid_message_or_none(packet, data):
    offset = data.draw(st.integers(0, len(packet)))
    for message in parse_packet(packet[:offset] + data.draw(st.binary(max_size=8)) + packet[offset + 4 :]):
        assert 0 <= message.body < 2**64
        if isinstance(message, JointMessage):
            assert np.isfinite(message.values).all()
        else:
            assert (message.side_index, message.state) in np.ndindex(2, len(HAND_STATES))
