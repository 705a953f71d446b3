import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kinact.events import Control, Event
from kinact.outputs.websocket.cursor import CursorTracker
from kinact.outputs.websocket.messages import MessageBuilder, encode_message
from kinact.skeleton import KINECT_V1, NOT_TRACKED, Frame
from tests.outputs.helpers import LABELS, MAX_BODY_ID, build_frame, build_reading, build_update

SHOULDERS = {"ShoulderLeft": [-0.2, 0.5, 2], "ShoulderRight": [0.2, 0.5, 2]}
CENTRE = np.array([0.28, 0.46, 1.7])  # of the right hand's area, which is 0.72 m by 0.6 m


def get_types(messages):
    return " ".join(message["type"] for message in messages)


def build_frame_message(reading):
    (builder := MessageBuilder(LABELS)).build_change_messages(reading)
    return json.loads(encode_message(builder.build_frame_message(reading.frame)))


def test_messages_follow_presence_control_and_lifecycle():
    builder = MessageBuilder(LABELS)
    readings = [
        build_reading(updates=[build_update("start")]),
        build_reading(
            events=[Event(1, "duck", 0.5, 0.0)], updates=[build_update("progress", completed=True)]
        ),
        build_reading(
            build_frame(0.1, ()), updates=[build_update("end", completed=True)], is_discontinuity=True
        ),
        build_reading(build_frame(0.2, ()), labels=("wave",)),
    ]
    assert [get_types(builder.build_change_messages(reading)) for reading in readings] == [
        "enter control start",
        "gesture progress",
        "control end leave",
        "hello",
    ]


def test_end_message_fields():
    (builder := MessageBuilder(LABELS)).build_change_messages(build_reading())
    fields = {"time": 3.5, "start": 1.0, "end": 3.0, "progress": 1.0, "confidence": 0.5, "count": 2}
    update = build_update("end", body=MAX_BODY_ID, completed=True, hold_seconds=0.5, **fields)
    (message,) = builder.build_change_messages(build_reading(updates=[update]))
    assert json.loads(encode_message(message)) == fields | {
        "type": "end",
        "body": "18446744073709551615",
        "label": "duck",
        "completed": True,
        "hold_seconds": 0.5,
    }


def test_brief_dropout_is_not_a_departure():
    builder = MessageBuilder(LABELS)
    frames = [
        build_frame(time, bodies) for time, bodies in [(0, (1,)), (0.3, ()), (0.4, (1,)), (0.8, ()), (1, ())]
    ]
    types = [
        get_types(builder.build_change_messages(build_reading(each, control=Control()))) for each in frames
    ]
    assert types == ["enter", "", "", "", "leave"]


def test_frame_has_string_ids_hand_states_and_cursor_of_user():
    frame = build_frame(1.5, (7, MAX_BODY_ID), hand_states=np.array([[2, 4], [1, 3]]))
    message = build_frame_message(
        build_reading(frame, control=Control(frozenset({MAX_BODY_ID}), MAX_BODY_ID))
    )
    assert [(body["id"], body["hands"]) for body in message["bodies"]] == [
        ("7", {"left": "open", "right": "lasso"}),
        (str(MAX_BODY_ID), {"left": "not-tracked", "right": "closed"}),
    ]
    assert message["bodies"][0]["joints"]["Head"] == [0, 0.7, 2.5]
    assert (message["cursor"]["body"], message["cursor"]["state"]) == (str(MAX_BODY_ID), "closed")
    assert build_frame_message(build_reading(frame, control=Control()))["cursor"] is None


def test_frame_omits_invalid_joints_and_uses_v2_names():
    frame = Frame(0.0, KINECT_V1, (1,), np.full((1, 20, 3), 0.1, np.float32), np.full((1, 20), NOT_TRACKED))
    frame.states[0, :3], frame.positions[0, 1] = 2, np.nan
    (body,) = build_frame_message(replace(build_reading(), frame=frame))["bodies"]
    assert body["joints"] == {"SpineBase": [0.1] * 3, "Neck": [0.1] * 3}


@pytest.mark.parametrize("scale", [0.6, 1.0])
@pytest.mark.parametrize(
    ("offset", "expected"),
    [
        ((0, 0, 0), (0.5, 0.5, "right", True)),
        ((0.18, 0.15, 0), (0.75, 0.25, "right", True)),
        ((-1, 1, 0), (0, 0, "right", True)),
        ((0, -0.6, 0), (0.5, 1, "right", False)),
    ],
)
def test_cursor_maps_working_area_for_any_body_size(offset, expected, scale):
    joints = SHOULDERS | {"HandRight": CENTRE + offset}
    joints = {name: (np.multiply(position, scale) + 1).tolist() for name, position in joints.items()}
    assert tuple(CursorTracker().update(0.0, joints)) == pytest.approx(expected)


def test_cursor_changes_hand_only_when_lowered():
    tracker = CursorTracker()
    hands = [
        tracker.update(time, SHOULDERS | {"HandLeft": [-0.3, left, 2], "HandRight": [0.3, right, 2]}).hand
        for time, (left, right) in enumerate([(0, 0), (0.5, 0), (0.4, 0.8), (0, 0), (0, 0.5)])
    ]
    assert hands == ["right", "left", "left", "left", "right"]


@pytest.mark.parametrize("rate", [15, 30, 60])
def test_cursor_reduces_jitter_and_follows_movement(rate):
    tracker, times = CursorTracker(), np.arange(6 * rate) / rate
    expected = np.interp(times, [5, 5.5], [0.2, 0.8])
    measured = expected + np.random.default_rng(0).normal(0, 0.007, len(times))
    hands = [[CENTRE[0] + (x - 0.5) * 0.72, *CENTRE[1:]] for x in measured]
    cursors = [
        tracker.update(time, SHOULDERS | {"HandRight": hand}) for time, hand in zip(times, hands, strict=True)
    ]
    errors = np.array([cursor.x for cursor in cursors]) - expected
    assert errors[rate : 5 * rate].std() < 0.6 * 0.007
    assert np.abs(errors[5 * rate :]).max() < 0.08  # 67 ms at this speed


@given(st.lists(st.tuples(st.floats(0, 2), st.floats(-9, 9), st.floats(-9, 9)), min_size=1))
def test_cursor_stays_in_unit_square(samples):
    tracker = CursorTracker()
    for time, x, y in samples:
        cursor = tracker.update(time, SHOULDERS | {"ShoulderLeft": [y, 0.5, 2], "WristLeft": [x, y, 2]})
        assert 0 <= cursor.x <= 1
        assert 0 <= cursor.y <= 1
