"""Gestures as OSC over UDP, at Kinact's addresses or at Wekinator's."""

import math
import socket
from collections import Counter
from collections.abc import Sequence
from threading import Condition
from urllib.parse import quote

import numpy as np
from pythonosc.osc_message_builder import OscMessageBuilder

from kinact.errors import KinactError
from kinact.events import Event, GesturePhase, GestureUpdate, Reading
from kinact.outputs.output import Output, get_end_time, merge_events_and_updates
from kinact.utils.address import Address
from kinact.utils.arrays import FloatArray
from kinact.utils.clock import Clock

WEKINATOR_PORT = 12000
REFRESH_INTERVAL_FRAMES = 30  # labels and unchanged channels are repeated for a receiver that starts late
# A batch run produces packets faster than a receiver drains its socket buffer. Live rates are far lower.
MAX_BURST_PACKETS, MIN_BURST_SECONDS = 64, 0.016


class _UdpOutput(Output):
    """Sends OSC messages to one address, which is resolved once, at a limited rate."""

    def __init__(self, destination: str, clock: Clock | None) -> None:
        address = Address.parse(destination)
        if not address.port:
            raise KinactError(
                "OSC cannot be sent to port 0. Give the port that the other program listens on."
            )
        self.name = f"OSC to {address}"
        family, self._address = address.resolve()
        self._socket = socket.socket(family, socket.SOCK_DGRAM)
        self._socket.settimeout(1.0)
        self._clock = clock or Clock()
        self._packet_count, self._burst_start_time = 0, -math.inf

    def close(self) -> None:
        self._socket.close()

    def _send_message(self, address: str, *arguments: str | float) -> None:
        message = OscMessageBuilder(address)
        for argument in arguments:
            message.add_arg(argument)
        self._limit_rate()
        try:
            self._socket.sendto(message.build().dgram, self._address)
        except OSError as error:
            raise KinactError(
                f"Cannot send {self.name}: {error.strerror or error}. Check the network."
            ) from error

    def _limit_rate(self) -> None:
        if self._packet_count % MAX_BURST_PACKETS == 0:
            if (delay := self._burst_start_time + MIN_BURST_SECONDS - self._clock.now()) > 0:
                with (condition := Condition()):
                    self._clock.wait(condition, delay)
            self._burst_start_time = self._clock.now()
        self._packet_count += 1


class OscOutput(_UdpOutput):
    """Sends events, the gesture lifecycle and a numeric channel per label and quantity.

    Body ids are strings, because they need 64 bits and many receivers have only 32.

    Parameters
    ----------
    destination
        `[HOST:]PORT`.
    confidences
        Whether to send every frame's confidences as well.
    clock
        The time source of the rate limit.
    """

    def __init__(self, destination: str, *, confidences: bool = False, clock: Clock | None = None) -> None:
        super().__init__(destination, clock)
        self.continuous = confidences
        self._labels: Sequence[str] = ()
        self._bodies: tuple[int, ...] = ()
        self._frame_count = 0
        self._event_counts: Counter[str] = Counter()
        self._open_gestures: dict[tuple[int, str], GestureUpdate] = {}
        self._channels: dict[tuple[str, str], float] = {}  # the last value sent, by label and quantity

    def send(self, reading: Reading) -> None:
        """Send the messages of `reading`."""
        self._event_counts.update(event.label for event in reading.events)
        for update in reading.updates:
            self._open_gestures[update.body, update.label] = update
            if update.phase == GesturePhase.END:
                del self._open_gestures[update.body, update.label]
        for item in merge_events_and_updates(reading):
            if isinstance(item, Event):
                self._send_event(item)
            else:
                self._send_update(item)
        for label in dict.fromkeys(
            [event.label for event in reading.events] + [update.label for update in reading.updates]
        ):
            self._send_gesture_channels(label)
        if self.continuous:
            self._send_confidences(reading)

    def _send_event(self, event: Event) -> None:
        confidence = float(event.confidence)
        self._send_message("/kinact/event", event.label, confidence, str(event.body), float(event.time))
        self._send_message(f"/kinact/gesture/{_escape_label(event.label)}", confidence)

    def _send_update(self, update: GestureUpdate) -> None:
        label, body, start, hold = update.label, str(update.body), update.start, update.hold_seconds
        if update.phase == GesturePhase.START:
            self._send_message("/kinact/start", label, body, float(start))
        elif update.phase == GesturePhase.PROGRESS:
            self._send_message("/kinact/progress", label, body, float(update.progress), float(hold))
        else:
            times = map(float, (start, get_end_time(update), hold))
            self._send_message("/kinact/end", label, body, int(update.completed), int(update.count), *times)

    def _send_gesture_channels(self, label: str) -> None:
        updates = [update for update in self._open_gestures.values() if update.label == label]
        self._send_channel(label, "count", self._event_counts[label])
        self._send_channel(label, "active", any(update.completed for update in updates))
        self._send_channel(label, "progress", max((update.progress for update in updates), default=0))
        self._send_channel(label, "hold", max((update.hold_seconds for update in updates), default=0))

    def _send_channel(self, label: str, quantity: str, value: float) -> None:
        value = round(float(value), 2)
        if self._channels.get((label, quantity)) != value:
            self._send_message(f"/kinact/channel/{_escape_label(label)}/{quantity}", value)
            self._channels[label, quantity] = value

    def _send_confidences(self, reading: Reading) -> None:
        labels = reading.labels
        if labels != self._labels or self._frame_count % REFRESH_INTERVAL_FRAMES == 0:
            self._send_message("/kinact/labels", *labels)
            for label in labels:
                self._channels.pop((label, "confidence"), None)
        # A body that has left gets one last message of zeros, so that receivers do not hold its values.
        confidences = dict.fromkeys(self._bodies, np.zeros(len(labels))) | dict(reading.confidences)
        self._labels, self._bodies = labels, tuple(reading.confidences)
        self._frame_count += 1
        for body, values in confidences.items():
            self._send_message("/kinact/confidences", str(body), *values.tolist())
        for label, confidence in zip(labels, _compute_max_confidences(reading).tolist(), strict=True):
            self._send_channel(label, "confidence", confidence)


class WekinatorOutput(_UdpOutput):
    """Sends the messages of Wekinator's dynamic time warping mode, with all bodies merged into one.

    Parameters
    ----------
    destination
        `[HOST:]PORT`. None selects Wekinator's default port on this computer.
    clock
        The time source of the rate limit.
    """

    continuous = True

    def __init__(self, destination: str | None = None, *, clock: Clock | None = None) -> None:
        super().__init__(destination or str(WEKINATOR_PORT), clock)

    def send(self, reading: Reading) -> None:
        """Send `/output_N` for each event of `reading`, and then a distance per label; lower is closer."""
        for event in reading.events:
            self._send_message(f"/output_{reading.labels.index(event.label) + 1}")
        self._send_message("/wek/outputs", *(1 - _compute_max_confidences(reading)).tolist())


def _escape_label(label: str) -> str:
    """Percent-encode `label`, since a slash or a wildcard has a meaning in an OSC address."""
    return quote(label, safe="")


def _compute_max_confidences(reading: Reading) -> FloatArray:
    """Return each label's highest confidence over the bodies, shape (labels,); zeros if there are none."""
    confidences: FloatArray = np.max([np.zeros(len(reading.labels)), *reading.confidences.values()], axis=0)
    return confidences
