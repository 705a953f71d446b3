"""Transmission of frames in KinectV2-OSC's format."""

import math
import socket
from collections.abc import Iterator

from pythonosc.osc_message_builder import build_msg

from kinact.errors import KinactError
from kinact.skeleton import HAND_STATES, KINECT_V2, Frame
from kinact.skeleton.layout import SIDES
from kinact.sources.osc.conversion import convert_to_kinect_v2
from kinact.sources.osc.messages import HAND_STATE_NAMES, JOINT_STATE_NAMES
from kinact.utils.address import Address

MAX_FRAME_RATE = 31  # faster sources are decimated to a Kinect's rate
JITTER_SECONDS = 0.1  # how far an irregular source may run ahead of that rate without losing a frame


def build_packets(frame: Frame, discontinuity_count: int = 0) -> Iterator[bytes]:
    """Yield 25 joint messages and two hand messages for each body.

    Parameters
    ----------
    frame
        A frame in any layout.
    discontinuity_count
        The source's count. It changes the tracking ids, so that receivers see a new body after a seek.
    """
    frame = convert_to_kinect_v2(frame)
    for row, body in enumerate(frame.bodies):
        address = f"/bodies/{(body + (discontinuity_count << 32)) % 2**64}"
        joints = zip(KINECT_V2.joints, frame.positions[row].tolist(), frame.states[row].tolist(), strict=True)
        for joint, position, state in joints:
            yield build_msg(f"{address}/joints/{joint}", [*position, JOINT_STATE_NAMES[state]]).dgram
        hand_states = (0, 0) if frame.hand_states is None else frame.hand_states[row].tolist()
        for side, state in zip(SIDES, hand_states, strict=True):
            confidence = "High" if state >= HAND_STATES.index("open") else "Low"
            yield build_msg(f"{address}/hands/{side}", [HAND_STATE_NAMES[state], confidence]).dgram


class OscSender:
    """Sends frames over UDP, whether or not a receiver is listening.

    Parameters
    ----------
    destination
        The receiver's host and port.
    """

    def __init__(self, destination: Address) -> None:
        self.error_message: str | None = None  # why the latest frame was not sent
        self._destination = destination
        family, self._socket_address = destination.resolve()
        self._socket = socket.socket(family, socket.SOCK_DGRAM)
        self._last_frame_time = self._next_send_time = -math.inf
        self._has_sent = False

    def send(self, frame: Frame, discontinuity_count: int = 0) -> None:
        """Send `frame`, unless that would exceed `MAX_FRAME_RATE`.

        A network error raises `KinactError` if nothing has been sent yet. Later it only sets `error_message`,
        so that sending resumes when the network does.

        Parameters
        ----------
        frame, discontinuity_count
            As in `build_packets`.
        """
        if frame.time < self._last_frame_time:
            self._next_send_time = -math.inf
        self._last_frame_time = frame.time
        if frame.time < self._next_send_time:
            return
        self._next_send_time = max(self._next_send_time, frame.time - JITTER_SECONDS) + 1 / MAX_FRAME_RATE
        try:
            for packet in build_packets(frame, discontinuity_count):
                self._socket.sendto(packet, self._socket_address)
                self._has_sent, self.error_message = True, None
        except OSError as error:
            self.error_message = (
                f"Cannot send to {self._destination}: {error.strerror}. Check the address and the network."
            )
            if not self._has_sent:
                raise KinactError(self.error_message) from error

    def close(self) -> None:
        """Close the socket."""
        self._socket.close()
