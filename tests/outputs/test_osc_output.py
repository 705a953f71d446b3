import socket
from unittest.mock import Mock

import numpy as np
import pytest

from kinact.errors import KinactError
from kinact.events import Event
from kinact.outputs import OscOutput, WekinatorOutput
from kinact.outputs.osc import MAX_BURST_PACKETS, MIN_BURST_SECONDS
from tests.outputs.helpers import MAX_BODY_ID, Receiver, SteppedClock, build_reading, build_update

LABELS = ("duck", "挥手 a/*")
EVENT = Event(1, "duck", 0.75, 2.0)
LIFECYCLE = [
    build_reading(updates=[build_update("start", time=1.5, start=1.0, progress=0.25)]),
    build_reading(
        events=[EVENT], updates=[build_update("progress", progress=0.5, completed=True, hold_seconds=0.25)]
    ),
    build_reading(
        updates=[build_update("end", start=1.0, end=3.0, completed=True, count=4, hold_seconds=0.5)]
    ),
]


def collect_messages(readings, output_type=OscOutput, **options):
    with Receiver() as receiver, output_type(receiver.address, **options) as output:
        for reading in readings:
            output.send(reading)
        return receiver.receive_all()


def filter_values(messages, address):
    return [tuple(arguments) for each, *arguments in messages if each == address]


def test_osc_event_carries_any_label_and_body_id():
    assert collect_messages([build_reading(events=[Event(MAX_BODY_ID, LABELS[1], 0.75, 2.5)])])[:2] == [
        ("/kinact/event", LABELS[1], 0.75, str(MAX_BODY_ID), 2.5),
        ("/kinact/gesture/%E6%8C%A5%E6%89%8B%20a%2F%2A", 0.75),
    ]


def test_osc_lifecycle_has_one_event_per_gesture():
    assert [message for message in collect_messages(LIFECYCLE) if "/channel/" not in message[0]] == [
        ("/kinact/start", "duck", "1", 1.0),
        ("/kinact/event", "duck", 0.75, "1", 2.0),
        ("/kinact/gesture/duck", 0.75),
        ("/kinact/progress", "duck", "1", 0.5, 0.25),
        ("/kinact/end", "duck", "1", 1, 4, 1.0, 3.0, 0.5),
    ]


@pytest.mark.parametrize(
    ("quantity", "expected"),
    [
        ("count", [0, 1, 2]),
        ("active", [0, 1, 0, 1, 0]),
        ("progress", [0.25, 0.5, 0, 0.25, 0.5, 0]),
        ("hold", [0, 0.25, 0, 0.25, 0]),
    ],
)
def test_osc_channels_carry_one_float(quantity, expected):
    values = filter_values(collect_messages(LIFECYCLE * 2), f"/kinact/channel/duck/{quantity}")
    assert values == [(value,) for value in expected]
    assert {type(value) for (value,) in values} == {float}


def test_osc_confidences_follow_labels_and_end_in_zeros():
    confidences = [{7: np.array([0.25, 0.5], np.float32)}, {}, {}]
    readings = [build_reading(labels=LABELS, confidences=each) for each in confidences]
    messages = collect_messages([*readings, build_reading(labels=("wave",))], confidences=True)
    assert [message for message in messages if "/channel/" not in message[0]] == [
        ("/kinact/labels", *LABELS),
        ("/kinact/confidences", "7", 0.25, 0.5),
        ("/kinact/confidences", "7", 0, 0),
        ("/kinact/labels", "wave"),
    ]
    assert filter_values(messages, "/kinact/channel/duck/confidence") == [(0.25,), (0,)]


def test_osc_repeats_unchanged_confidence_channels():
    messages = collect_messages([build_reading()] * 61, confidences=True)
    assert filter_values(messages, "/kinact/channel/kick/confidence") == [(0,)] * 3


def test_wekinator_sends_match_then_distances():
    confidences = {1: np.array([0.25, 0.5]), 2: np.array([1.0, 0.0])}
    readings = [build_reading(events=[Event(1, "kick", 0.5, 0.0)], confidences=confidences), build_reading()]
    assert collect_messages(readings, WekinatorOutput) == [
        ("/output_2",),
        ("/wek/outputs", 0, 0.5),
        ("/wek/outputs", 1, 1),
    ]


def test_wekinator_keeps_numbers_when_label_is_appended():
    readings = [
        build_reading(events=[EVENT], labels=each) for each in (("kick", "duck"), ("kick", "duck", "a"))
    ]
    assert filter_values(collect_messages(readings, WekinatorOutput), "/output_2") == [(), ()]


def test_udp_output_limits_packet_rate():
    clock = SteppedClock()
    collect_messages([build_reading()] * (2 * MAX_BURST_PACKETS + 1), WekinatorOutput, clock=clock)
    assert clock.time == pytest.approx(2 * MIN_BURST_SECONDS)


@pytest.mark.parametrize("error", [TimeoutError("timed out"), OSError(101, "Network is unreachable")])
def test_udp_output_raises_on_send_failure(monkeypatch, error):
    with Receiver() as receiver, OscOutput(receiver.address) as output:
        monkeypatch.setattr(socket.socket, "sendto", Mock(side_effect=error))
        with pytest.raises(KinactError, match=f"Cannot send OSC to .*{error.args[-1]}"):
            output.send(build_reading(events=[EVENT]))


@pytest.mark.parametrize("text", ["", "0", "70000", "127.0.0.1", "127.0.0.1:port", "²"])
def test_osc_output_refuses_invalid_port(text):
    with pytest.raises(KinactError, match=r"(?i)port"):
        OscOutput(text)
