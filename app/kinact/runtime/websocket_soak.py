"""The soak test of the WebSocket output, with clients that connect, stall and disconnect."""

import json
import socket
from collections import Counter, deque
from contextlib import ExitStack, suppress

from websockets.exceptions import ConnectionClosed
from websockets.sync.client import ClientConnection, connect

from kinact.events import Origin
from kinact.outputs import WebSocketOutput
from kinact.recognition.active_user import ActiveUserSelector
from kinact.recognition.model import Model
from kinact.recognition.recognizer import Recognizer
from kinact.runtime.crowd import FRAMES_PER_MINUTE, Crowd
from kinact.runtime.soak import CheckResult, SoakMonitor
from kinact.sources.readings import ReadingBuilder
from kinact.utils.console import ProgressCallback

CONNECTION_INTERVAL_FRAMES = 150
MAX_TRANSIENT_CLIENTS = 4


class _ClientPool:
    """One permanent client and some transient ones, of which half stop reading and disconnect abruptly."""

    def __init__(self, url: str, stack: ExitStack) -> None:
        self._url = url
        self._permanent_client = self._connect(is_reading=True)
        self._transient_clients: deque[tuple[ClientConnection, bool]] = deque()
        self.message_counts: Counter[str] = Counter()  # of the permanent client, by type
        self.connection_count = 0
        stack.callback(self._permanent_client.close)
        stack.callback(self.disconnect_transient_clients, 0)

    def connect_transient_client(self) -> None:
        self.disconnect_transient_clients(MAX_TRANSIENT_CLIENTS - 1)
        is_reading = self.connection_count % 2 == 0
        self._transient_clients.append((self._connect(is_reading), is_reading))
        self.connection_count += 1

    def disconnect_transient_clients(self, retained_count: int) -> None:
        while len(self._transient_clients) > retained_count:
            client, is_reading = self._transient_clients.popleft()
            if not is_reading:
                with suppress(OSError):
                    client.socket.shutdown(socket.SHUT_RDWR)
                _receive_messages(client, timeout=None)  # unblocks its reader thread
            client.close()

    def receive_messages(self, timeout: float | None) -> None:
        """Count the permanent client's messages, until none arrives for `timeout` seconds or it is closed."""
        messages = _receive_messages(self._permanent_client, timeout)
        self.message_counts.update(json.loads(message)["type"] for message in messages)
        for client, is_reading in self._transient_clients:
            if is_reading:
                _receive_messages(client, timeout)

    def _connect(self, is_reading: bool) -> ClientConnection:
        return connect(
            self._url, proxy=None, ping_interval=None, max_queue=None if is_reading else 1, legacy=True
        )


def _receive_messages(client: ClientConnection, timeout: float | None) -> list[str | bytes]:
    messages = []
    with suppress(TimeoutError, ConnectionClosed):
        while True:
            messages.append(client.recv(timeout))
    return messages


def soak_websocket(model: Model, minutes: int, report_progress: ProgressCallback) -> list[CheckResult]:
    """Serve the crowd at full speed on a free loopback port, and return the results of the checks.

    Parameters
    ----------
    model
        The model to run.
    minutes
        The length of the stream.
    report_progress
        Called after each minute.
    """
    recognizer, crowd = Recognizer(model), Crowd(labels=model.labels)
    builder, monitor = ReadingBuilder(ActiveUserSelector()), SoakMonitor()
    event_count = max_client_count = 0
    with WebSocketOutput("0", model.labels) as output, ExitStack() as stack:
        clients = _ClientPool(output.url, stack)
        indices = (
            minute * FRAMES_PER_MINUTE + index
            for minute in monitor.iter_minutes(minutes, report_progress)
            for index in range(FRAMES_PER_MINUTE)
        )
        for index in indices:
            if index % CONNECTION_INTERVAL_FRAMES == 0:
                max_client_count = max(max_client_count, output.client_count)
                clients.connect_transient_client()
                clients.receive_messages(timeout=0)
            events = recognizer.push(frame := crowd.get_frame(index))
            output.send(builder.build(Origin(crowd.name), frame, model.labels, events, recognizer.updates))
            monitor.record_frame(events)
            event_count += len(events)
        clients.disconnect_transient_clients(0)
        output.close()
        clients.receive_messages(timeout=None)
    received_count = clients.message_counts["gesture"]
    return [
        *monitor.run_checks(),
        CheckResult(
            "Delivery",
            received_count == event_count,
            f"a client that stayed connected received {received_count} of {event_count} gestures",
        ),
        CheckResult(
            "Clients",
            max_client_count <= 1 + MAX_TRANSIENT_CLIENTS,
            f"{clients.connection_count} came and went; the server held at most {max_client_count}",
        ),
    ]
