"""The messages of the WebSocket protocol, and the state that a new client needs."""

import json
from collections.abc import Sequence
from typing import Any

from kinact.events import Control, Event, GesturePhase, GestureUpdate, Reading
from kinact.outputs.output import get_end_time, merge_events_and_updates
from kinact.outputs.websocket.cursor import CursorTracker
from kinact.skeleton import HAND_STATES, KINECT_V2, NOT_TRACKED, Frame
from kinact.skeleton.layout import V1_SPINE
from kinact.skeleton.recording import has_valid_position

PROTOCOL_VERSION = 1
LEAVE_DELAY_SECONDS = 0.5  # a shorter tracking dropout is not reported as a departure
_JOINT_PARENTS = {KINECT_V2.joints[child]: KINECT_V2.joints[parent] for parent, child in KINECT_V2.bones}

type Message = dict[str, Any]


def encode_message(message: Message) -> str:
    """Return `message` as compact JSON."""
    return json.dumps(message, separators=(",", ":"), allow_nan=False)


class MessageBuilder:
    """Turns readings into messages, and tracks presence, control, open gestures and the cursor.

    Parameters
    ----------
    labels
        The labels of the initial model.
    """

    def __init__(self, labels: Sequence[str]) -> None:
        self._labels = tuple(labels)
        self._control = Control()
        self._time = 0.0
        self._last_seen: dict[int, float] = {}  # `Reading.elapsed`, for each body that is present
        self._open_gestures: dict[tuple[int, str], GestureUpdate] = {}
        self._cursor_tracker = CursorTracker()

    def build_state_messages(self) -> list[Message]:
        """Return the messages that bring a new client to the current state."""
        messages = [self._build_hello(), *(self._build_presence("enter", body) for body in self._last_seen)]
        messages.append(self._build_control())
        for update in self._open_gestures.values():
            messages += [
                _build_update(update, phase) for phase in (GesturePhase.START, GesturePhase.PROGRESS)
            ]
        return messages

    def build_change_messages(self, reading: Reading) -> list[Message]:
        """Advance the state to `reading`, and return the messages that no client may miss."""
        messages = []
        self._time = _round_time(reading.frame.time)
        if reading.labels != self._labels:
            self._labels = reading.labels
            messages.append(self._build_hello())
        for body in reading.frame.bodies:
            if body not in self._last_seen:
                messages.append(self._build_presence("enter", body))
            self._last_seen[body] = reading.elapsed
        if reading.is_discontinuity or reading.control.user != self._control.user:
            self._cursor_tracker = CursorTracker()
        if reading.control != self._control:
            self._control = reading.control
            messages.append(self._build_control())
        for update in reading.updates:
            self._open_gestures[update.body, update.label] = update
            if update.phase == GesturePhase.END:
                del self._open_gestures[update.body, update.label]
        for item in merge_events_and_updates(reading):
            messages.append(
                _build_gesture(item) if isinstance(item, Event) else _build_update(item, item.phase)
            )
        return messages + [
            self._build_presence("leave", body) for body in self._remove_absent_bodies(reading)
        ]

    def build_frame_message(self, frame: Frame) -> Message:
        """Return the `frame` message, and advance the cursor.

        Parameters
        ----------
        frame
            The frame of the reading last given to `build_change_messages`.
        """
        names = [V1_SPINE.get(name, name) for name in frame.layout.joints]
        masks = (has_valid_position(frame.positions) & (frame.states != NOT_TRACKED)).tolist()
        positions = frame.positions.astype(float).round(3).tolist()
        bodies, cursor_fields = [], None
        for index, body in enumerate(frame.bodies):
            rows = zip(names, positions[index], masks[index], strict=True)
            joints = {name: position for name, position, is_valid in rows if is_valid}
            left, right = (0, 0) if frame.hand_states is None else frame.hand_states[index]
            hands = {"left": HAND_STATES[left], "right": HAND_STATES[right]}
            bodies.append({"id": str(body), "joints": joints, "hands": hands})
            if body == self._control.user and (cursor := self._cursor_tracker.update(frame.time, joints)):
                cursor_fields = {"body": str(body), **cursor._asdict(), "state": hands[cursor.hand]}
        return {"type": "frame", "time": self._time, "bodies": bodies, "cursor": cursor_fields}

    def _remove_absent_bodies(self, reading: Reading) -> list[int]:
        retained = {
            *reading.frame.bodies,
            *reading.control.bodies,
            *(body for body, _ in self._open_gestures),
        }
        absent_bodies = [
            body
            for body, last_seen in self._last_seen.items()
            if body not in retained
            and (reading.is_discontinuity or reading.elapsed - last_seen > LEAVE_DELAY_SECONDS)
        ]
        for body in absent_bodies:
            del self._last_seen[body]
        return absent_bodies

    def _build_hello(self) -> Message:
        return {
            "type": "hello",
            "version": PROTOCOL_VERSION,
            "labels": self._labels,
            "parents": _JOINT_PARENTS,
        }

    def _build_presence(self, message_type: str, body: int) -> Message:
        return {"type": message_type, "time": self._time, "body": str(body)}

    def _build_control(self) -> Message:
        control = self._control
        return {
            "type": "control",
            "time": self._time,
            "body": None if control.user is None else str(control.user),
            "bodies": [str(body) for body in sorted(control.bodies)],
            "policy": control.policy,
        }


def _round_time(seconds: float) -> float:
    return round(float(seconds), 6)


def _build_gesture(item: Event | GestureUpdate) -> Message:
    return {
        "type": "gesture",
        "time": _round_time(item.time),
        "body": str(item.body),
        "label": item.label,
        "confidence": round(float(item.confidence), 4),
    }


def _build_update(update: GestureUpdate, phase: GesturePhase) -> Message:
    message = _build_gesture(update) | {
        "type": phase,
        "start": _round_time(update.start),
        "progress": round(float(update.progress), 4),
        "completed": bool(update.completed),
        "count": int(update.count),
        "hold_seconds": _round_time(update.hold_seconds),
    }
    if phase == GesturePhase.END:
        message["end"] = _round_time(get_end_time(update))
    return message
