"""The WebSocket server, which runs an event loop on its own thread."""

import asyncio
import logging
import re
import socket
from collections.abc import Coroutine, Iterable, Sequence
from contextlib import suppress
from http import HTTPStatus
from importlib.resources import files
from threading import Thread

from websockets.asyncio.server import Server, ServerConnection, broadcast, serve
from websockets.http11 import Request, Response

from kinact.errors import KinactError
from kinact.events import Reading
from kinact.outputs.output import Output
from kinact.outputs.websocket.access import AccessPolicy
from kinact.outputs.websocket.client import MAX_BUFFERED_BYTES, Client
from kinact.outputs.websocket.messages import MessageBuilder, encode_message
from kinact.utils.address import LOOPBACK, Address

MAX_CLIENTS = 200
STALL_TIMEOUT_SECONDS = 30.0
CLOSE_TIMEOUT_SECONDS = 2.0
MAX_REPORTED_REFUSALS = 20
_logger = logging.getLogger(__name__)
_library_logger = _logger.getChild("websockets")
_library_logger.setLevel(
    logging.WARNING
)  # at debug level it would write every skeleton to the diagnostic log


class WebSocketOutput(Output):
    """Serves readings as JSON messages, and the example page. It listens as soon as it is constructed.

    Parameters
    ----------
    address
        `[HOST:]PORT`. The default host is loopback, and port 0 selects a free port.
    labels
        The labels of the initial model.
    origins
        Browser origins to accept besides this computer's.
    stall_timeout
        Seconds without an answer to a ping after which a client is dropped.

    Attributes
    ----------
    port
        The bound port.
    url, page_url
        The addresses of the WebSocket and of the example page.
    """

    continuous = True

    def __init__(
        self,
        address: str,
        labels: Sequence[str],
        origins: Iterable[str] = (),
        *,
        stall_timeout: float = STALL_TIMEOUT_SECONDS,
    ) -> None:
        host, port = _parse_address(address)
        self._access_policy = AccessPolicy(host, origins)
        self._page = files("kinact.outputs.websocket").joinpath("example.html").read_text()
        listening_socket = _create_listening_socket(Address(host, port))
        self.port: int = listening_socket.getsockname()[1]
        local_address = Address({"0.0.0.0": LOOPBACK, "::": "::1"}.get(host, host), self.port)
        self.url, self.page_url = f"ws://{local_address}", f"http://{local_address}/"
        self.name = f"The WebSocket {self.url}"
        self._stall_timeout = stall_timeout
        self._builder = MessageBuilder(labels)
        self._clients: set[Client] = set()
        self._last_reading: Reading | None = None
        self._reported_refusals: set[str] = set()
        self._loop = asyncio.new_event_loop()
        self._thread = Thread(target=self._loop.run_forever, name="kinact-websocket", daemon=True)
        self._thread.start()
        self._server = self._run_coroutine(self._start_server(listening_socket))

    @property
    def client_count(self) -> int:
        """Number of connected clients."""
        return len(self._clients)

    def send(self, reading: Reading) -> None:
        """Write or buffer the messages of `reading` for every client, without waiting for any of them."""
        self._run_coroutine(self._publish_reading(reading))

    def close(self) -> None:
        """Close every connection, giving each client `CLOSE_TIMEOUT_SECONDS` to read, and free the port."""
        if self._loop.is_closed():
            return
        try:
            self._run_coroutine(self._stop_server())
        finally:
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join()
            self._loop.close()

    def _run_coroutine[T](self, coroutine: Coroutine[None, None, T]) -> T:
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result()

    async def _start_server(self, listening_socket: socket.socket) -> Server:
        return await serve(
            self._serve_client,
            sock=listening_socket,
            process_request=self._process_request,
            compression=None,  # it would run once per client and message
            ping_interval=None,  # `Client` sends the pings
            close_timeout=CLOSE_TIMEOUT_SECONDS,
            write_limit=2 * MAX_BUFFERED_BYTES,
            server_header=None,
            logger=_library_logger,
        )

    async def _stop_server(self) -> None:
        self._server.close()
        with suppress(TimeoutError):
            async with asyncio.timeout(CLOSE_TIMEOUT_SECONDS):
                await asyncio.gather(*(client.connection.wait_closed() for client in self._clients))
        # What remains has stalled, or has not sent its request, as a browser's speculative connection.
        self._server.server.abort_clients()
        await self._server.wait_closed()

    async def _publish_reading(self, reading: Reading) -> None:
        self._last_reading = reading
        messages = self._builder.build_change_messages(reading)
        if not self._clients:
            return
        for message in messages:
            broadcast([client.connection for client in self._clients], encode_message(message))
        frame_text = encode_message(self._builder.build_frame_message(reading.frame))
        broadcast([client.connection for client in self._clients if client.reserve_frame()], frame_text)

    async def _serve_client(self, connection: ServerConnection) -> None:
        # Nothing is awaited until the client is registered, so it neither misses nor repeats a change.
        messages = self._builder.build_state_messages()
        if self._last_reading is not None:
            messages.append(self._builder.build_frame_message(self._last_reading.frame))
        for message in messages:
            broadcast([connection], encode_message(message))
        self._clients.add(client := Client(connection, self._stall_timeout))
        try:
            await client.run()
        finally:
            self._clients.remove(client)

    def _process_request(self, connection: ServerConnection, request: Request) -> Response | None:
        """Return an HTTP response, or None to continue with the WebSocket handshake."""
        local_address, policy = connection.local_address[0], self._access_policy
        for header, is_allowed in (("Origin", policy.allows_origin), ("Host", policy.allows_host)):
            for value in request.headers.get_all(header):
                if not is_allowed(value, local_address):
                    return self._refuse_request(connection, header, value)
        if "Upgrade" in request.headers:
            if len(self._clients) >= MAX_CLIENTS:
                return connection.respond(
                    HTTPStatus.SERVICE_UNAVAILABLE, f"The limit is {MAX_CLIENTS} clients.\n"
                )
            return None
        if request.method != "GET" or request.path.partition("?")[0] not in ("/", "/index.html"):
            return connection.respond(HTTPStatus.NOT_FOUND, "The example page is at /.\n")
        response = connection.respond(HTTPStatus.OK, self._page)
        del response.headers["Content-Type"]
        response.headers["Content-Type"] = "text/html; charset=utf-8"
        return response

    def _refuse_request(self, connection: ServerConnection, header: str, value: str) -> Response:
        message = f"Refused a request with the {header} {value[:200]!a}. --websocket-origin can allow it."
        if message not in self._reported_refusals and len(self._reported_refusals) < MAX_REPORTED_REFUSALS:
            self._reported_refusals.add(message)
            _logger.warning("%s", message)
        return connection.respond(HTTPStatus.FORBIDDEN, message + "\n")


def _parse_address(text: str) -> Address:
    try:
        return Address.parse(re.sub(r"(?i)^\s*(ws|http)://", "", text))
    except KinactError as error:
        raise KinactError(f"websocket is {text!r}; expected PORT or HOST:PORT, such as 8765.") from error


def _create_listening_socket(address: Address) -> socket.socket:
    family, socket_address = address.resolve()
    try:
        listening_socket = socket.create_server(socket_address, family=family)
    except OSError as error:
        raise KinactError(
            f"Cannot serve the WebSocket on {address}: {error.strerror or error}. "
            "Choose a free port, and an address of this computer."
        ) from error
    # Connections inherit this. asyncio sets it only on sockets that were created with `IPPROTO_TCP`.
    listening_socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listening_socket
