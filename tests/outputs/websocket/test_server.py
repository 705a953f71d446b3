import json
import socket
from contextlib import closing, contextmanager
from http.client import HTTPConnection

import pytest
from websockets.client import ClientProtocol
from websockets.exceptions import ConnectionClosedOK, InvalidStatus
from websockets.frames import Frame, Opcode
from websockets.sync.client import connect
from websockets.uri import parse_uri

from kinact.errors import KinactError
from kinact.events import Event
from kinact.outputs import WebSocketOutput
from kinact.outputs.websocket import client as client_module
from kinact.outputs.websocket import server as server_module
from tests.outputs.helpers import LABELS, TIMEOUT_SECONDS, build_frame, build_reading, build_update


@pytest.fixture
def server():
    with WebSocketOutput("0", LABELS, ["https://museum.example"]) as server:
        yield server


def receive_messages(client, last_type):
    messages = []
    while not messages or messages[-1]["type"] != last_type:
        messages.append(json.loads(client.recv(TIMEOUT_SECONDS)))
    return messages


@contextmanager
def connect_client(server, **options):
    with connect(server.url, proxy=None, max_queue=None, **options) as client:
        yield client


class ManualClient:
    """A client that reads its socket, and answers pings, only when it is told to."""

    def __init__(self, server):
        self.socket = socket.create_connection(("127.0.0.1", server.port), TIMEOUT_SECONDS)
        self.protocol, self.messages, self.ping_count = ClientProtocol(parse_uri(server.url)), [], 0
        self.protocol.send_request(self.protocol.connect())
        self.flush()

    def flush(self):
        self.socket.sendall(b"".join(self.protocol.data_to_send()))

    def read_until(self, condition):
        while not condition():
            data = self.socket.recv(65536)
            assert data
            self.protocol.receive_data(data)
            frames = [event for event in self.protocol.events_received() if isinstance(event, Frame)]
            self.messages += [json.loads(frame.data) for frame in frames if frame.opcode == Opcode.TEXT]
            self.ping_count += sum(frame.opcode == Opcode.PING for frame in frames)

    def get_times(self, message_type):
        return [message["time"] for message in self.messages if message["type"] == message_type]

    def close(self):
        self.socket.close()


def send_gestures(server, times, bodies=(1,), label="duck"):
    for time in times:
        server.send(build_reading(build_frame(time, bodies), events=[Event(1, label, 1.0, time)]))


def request_page(server, path="/", **headers):
    with closing(HTTPConnection("127.0.0.1", server.port, timeout=TIMEOUT_SECONDS)) as connection:
        connection.request("GET", path, headers=headers)
        response = connection.getresponse()
        return response.status, response.getheader("Content-Type"), response.read().decode()


def test_server_listens_on_loopback_by_default(server):
    assert [each.getsockname() for each in server._server.sockets] == [("127.0.0.1", server.port)]


def test_late_client_receives_current_state(server):
    server.send(
        build_reading(
            build_frame(1.0, (1, 2)), updates=[build_update("start"), build_update("start", "kick")]
        )
    )
    updates = [build_update("progress", progress=0.5), build_update("end", "kick")]
    server.send(build_reading(build_frame(2.0, (1, 2)), updates=updates))
    with connect_client(server) as client:
        messages = receive_messages(client, "frame")
    assert [(message["type"], message.get("body")) for message in messages] == [
        ("hello", None),
        ("enter", "1"),
        ("enter", "2"),
        ("control", "1"),
        ("start", "1"),
        ("progress", "1"),
        ("frame", None),
    ]
    assert (messages[0]["labels"], messages[5]["progress"], messages[6]["time"]) == (list(LABELS), 0.5, 2.0)


def test_slow_client_loses_frames_but_no_gesture(server):
    with closing(ManualClient(server)) as slow_client, connect_client(server) as client:
        slow_client.read_until(lambda: slow_client.ping_count)
        slow_client.flush()
        receive_messages(client, "control")
        for time in range(300):
            send_gestures(server, [time])
            assert [message["time"] for message in receive_messages(client, "frame")[-2:]] == [time, time]
        slow_client.read_until(lambda: len(slow_client.get_times("gesture")) == 300)
        assert slow_client.get_times("gesture") == list(range(300))
        assert len(slow_client.get_times("frame")) == client_module.MAX_UNACKNOWLEDGED_FRAMES
        ping_count = slow_client.ping_count
        slow_client.flush()
        slow_client.read_until(lambda: slow_client.ping_count > ping_count)
        send_gestures(server, [300])
        slow_client.read_until(lambda: 300 in slow_client.get_times("frame"))


def test_stalled_client_is_dropped(caplog):
    with WebSocketOutput("0", LABELS, stall_timeout=0.01) as server, closing(ManualClient(server)) as client:
        while client.socket.recv(65536):
            pass
    assert "has not answered a ping" in caplog.text


def test_client_with_full_buffer_is_dropped(server, caplog):
    with closing(ManualClient(server)) as client:
        client.read_until(lambda: client.ping_count)
        send_gestures(server, range(200), label="x" * 100_000)
        assert server.client_count == 0
    assert caplog.text.count("unread bytes") == 1


def test_client_messages_are_discarded(server):
    with connect_client(server) as client:
        for _ in range(100):
            client.send("ignored")
        assert client.ping().wait(TIMEOUT_SECONDS)


def test_close_delivers_gestures_and_frees_port(server, monkeypatch):
    monkeypatch.setattr(server_module, "CLOSE_TIMEOUT_SECONDS", 0.5)
    with (
        connect_client(server) as client,
        closing(ManualClient(server)) as stalled_client,
        socket.create_connection(("127.0.0.1", server.port)),
    ):
        stalled_client.read_until(lambda: stalled_client.ping_count)
        receive_messages(client, "control")
        send_gestures(server, [7])
        server.close()
        assert receive_messages(client, "frame")[-2]["type"] == "gesture"
        with pytest.raises(ConnectionClosedOK):
            client.recv(TIMEOUT_SECONDS)
    WebSocketOutput(str(server.port), LABELS).close()


@pytest.mark.parametrize("origin", ["http://localhost:3000", "https://museum.example"])
def test_handshake_accepts_allowed_origin(server, origin):
    with connect_client(server, origin=origin) as client:
        assert receive_messages(client, "hello")[0]["labels"] == list(LABELS)


@pytest.mark.parametrize("origin", ["null", "http://localhost.other.example"])
def test_handshake_refuses_origin_and_warns_once(server, origin, caplog):
    for _ in range(2):
        with pytest.raises(InvalidStatus, match="403"), connect_client(server, origin=origin):
            pass
    assert caplog.text.count(f"Origin '{origin}'. --websocket-origin") == 1


def test_server_limits_client_count(server, monkeypatch):
    monkeypatch.setattr(server_module, "MAX_CLIENTS", 1)
    with connect_client(server) as client:
        receive_messages(client, "control")
        with pytest.raises(InvalidStatus, match="503"), connect_client(server):
            pass


def test_http_serves_only_the_page_to_local_hosts(server):
    status, content_type, page = request_page(server, "/?server=x")
    assert (status, content_type, page[:15]) == (200, "text/html; charset=utf-8", "<!DOCTYPE html>")
    assert request_page(server, "/server.py")[0] == 404
    assert request_page(server, Host=f"rebound.example:{server.port}")[0] == 403


@pytest.mark.parametrize(
    "request_bytes", [b"\x16\x03\x01\r\n\r\n", b"POST / HTTP/1.1\r\n\r\n", b"GET //[ HTTP/1.1\r\n\r\n"]
)
def test_malformed_request_is_closed_without_log(server, caplog, request_bytes):
    with socket.create_connection(("127.0.0.1", server.port), TIMEOUT_SECONDS) as connection:
        connection.sendall(request_bytes)
        assert b"200 OK" not in connection.recv(65536)
    assert (request_page(server)[0], caplog.messages) == (200, [])


def test_busy_port_is_refused(server):
    with pytest.raises(KinactError, match=f"Cannot serve the WebSocket on 127.0.0.1:{server.port}"):
        WebSocketOutput(server.url, LABELS)


@pytest.mark.parametrize("text", ["", "localhost", "70000", "localhost:port"])
def test_invalid_address_is_refused(text):
    with pytest.raises(KinactError, match="expected PORT or HOST:PORT"):
        WebSocketOutput(text, LABELS)
