"""Parsing of KinectV2-OSC and OSCeleton-KinectSDK2 packets. Other packets are ignored."""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

from pythonosc.osc_bundle import OscBundle
from pythonosc.osc_message import OscMessage, ParseError

from kinact.skeleton import HAND_STATES, INFERRED, KINECT_V2, NOT_TRACKED, TRACKED, Layout
from kinact.skeleton.layout import SIDES

KINECT_V2_OSC_PORT = 12345
JOINT_STATE_NAMES = frozendict({NOT_TRACKED: "NotTracked", INFERRED: "Inferred", TRACKED: "Tracked"})
HAND_STATE_NAMES = ("Unknown", "NotTracked", "Open", "Closed", "Lasso")  # in the order of HAND_STATES

_OSCELETON_NAMES = {
    "head": "Head",
    "neck": "SpineShoulder",
    "torso": "SpineMid",
    "waist": "SpineBase",
    **{
        f"{side[0]}_{joint}".lower(): joint + side
        for limb in (("Shoulder", "Elbow", "Wrist", "Hand"), ("Hip", "Knee", "Ankle", "Foot"))
        for side in SIDES
        for joint in limb
    },
}
OSCELETON = Layout(tuple(_OSCELETON_NAMES.values()))  # in transmission order, as KINECT_V2 is

_OSCELETON_INDICES = {name: index for index, name in enumerate(_OSCELETON_NAMES)}
_OSCELETON_HAND_STATES = {
    code: HAND_STATES.index(name)
    for code, name in enumerate(("open", "closed", "lasso", "unknown", "not-tracked"), 1)
}
_KINECT_INDICES = {name.encode(): index for index, name in enumerate(KINECT_V2.joints)}
_JOINT_STATES = {name: state for state, name in JOINT_STATE_NAMES.items()}
# Each pattern matches an address and its type tags. The tracking state and the confidence are optional.
_KINECT_JOINT = re.compile(rb"/bodies/(\d{1,20})/joints/(\w{1,20})\0{1,4},[fdi]{3}s?\0")
_KINECT_HAND = re.compile(rb"/bodies/(\d{1,20})/hands/(Left|Right)\0{1,4},ss?\0")
_OSCELETON_JOINT = re.compile(rb"/osceleton2/joint\0{3},sii[fdi]{4}[fdhi]\0")
_OSCELETON_HAND = re.compile(rb"/osceleton2/hand\0{4},iii[fdi]{4}i[fdi][fdhi]\0")
_BUNDLE_HEADER_BYTES, _SIZE_BYTES = 16, 4

type JointValues = tuple[float, float, float, int]  # x, y, z in metres on Kinect's axes, and tracking state


class JointMessage(NamedTuple):
    """One joint of one body. `timestamp` is seconds on the sender's clock, if the protocol has one."""

    layout: Layout
    body: int
    joint_index: int
    values: JointValues
    timestamp: float | None


class HandMessage(NamedTuple):
    """One hand of one body. `side_index` indexes `SIDES`, and `state` indexes `HAND_STATES`."""

    layout: Layout
    body: int
    side_index: int
    state: int


def parse_packet(packet: bytes) -> Iterator[JointMessage | HandMessage]:
    """Yield the valid skeleton messages in `packet`.

    Parameters
    ----------
    packet
        A UDP payload: an OSC message, a bundle, or anything else.
    """
    for data in _split_bundle(packet):
        try:
            message = _parse_kinect_message(data) or _parse_osceleton_message(data)
        except ParseError, ValueError, KeyError:
            continue
        if message is None or message.body >= 2**64:
            continue
        if isinstance(message, HandMessage) or math.isfinite(sum(message.values) + (message.timestamp or 0)):
            yield message


def _split_bundle(packet: bytes) -> Iterator[bytes]:
    """Yield each message. python-osc's bundle parser never returns if an element's size is negative."""
    if not OscBundle.dgram_is_bundle(packet):
        yield packet
        return
    offset = _BUNDLE_HEADER_BYTES
    while offset < len(packet):
        start = offset + _SIZE_BYTES
        offset = start + int.from_bytes(packet[offset:start])
        if OscBundle.dgram_is_bundle(packet[start : start + _BUNDLE_HEADER_BYTES]):
            offset = start + _BUNDLE_HEADER_BYTES  # a nested bundle's elements follow its header
        elif offset <= len(packet):
            yield packet[start:offset]


def _parse_kinect_message(data: bytes) -> JointMessage | HandMessage | None:
    if match := _KINECT_JOINT.match(data):
        x, y, z, *state = OscMessage(data)
        values = (x, y, z, _JOINT_STATES[state[0]] if state else TRACKED)
        return JointMessage(KINECT_V2, int(match[1]), _KINECT_INDICES[match[2]], values, None)
    if match := _KINECT_HAND.match(data):
        hand_state = HAND_STATE_NAMES.index(OscMessage(data).params[0])
        return HandMessage(KINECT_V2, int(match[1]), SIDES.index(match[2].decode()), hand_state)
    return None


def _parse_osceleton_message(data: bytes) -> JointMessage | HandMessage | None:
    if _OSCELETON_JOINT.match(data):
        name, sensor, user, x, y, z, confidence, milliseconds = OscMessage(data)
        # The sender's confidences are 1, 0.5 and 0.1.
        state = TRACKED if confidence > 0.75 else INFERRED if confidence > 0.25 else NOT_TRACKED
        values = (x / 1000, -y / 1000, z / 1000, state)
        body = _combine_ids(sensor, user)
        return JointMessage(OSCELETON, body, _OSCELETON_INDICES[name], values, milliseconds / 1000)
    if _OSCELETON_HAND.match(data):
        sensor, user, hand, *_, code, _, _ = OscMessage(data)
        side_index = (1, 2).index(hand)
        return HandMessage(OSCELETON, _combine_ids(sensor, user), side_index, _OSCELETON_HAND_STATES[code])
    return None


def _combine_ids(sensor: int, user: int) -> int:
    return (sensor % 2**32) << 32 | user % 2**32
