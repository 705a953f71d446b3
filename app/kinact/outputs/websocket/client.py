"""Flow control for one client: frames are skipped while it is behind, and it is dropped when it stalls."""

import asyncio
import logging
import math
from contextlib import suppress

from websockets.asyncio.server import ServerConnection
from websockets.exceptions import ConnectionClosed

# A pong shows that the client has read everything before the ping. Socket buffers alone would hide
# a minute of frames, and every gesture would wait behind them.
PING_INTERVAL_FRAMES = 15
MAX_UNACKNOWLEDGED_FRAMES = 45
IDLE_PING_SECONDS = 5.0
MAX_BUFFERED_BYTES = 4_000_000
_logger = logging.getLogger(__name__)


class Client:
    """One open connection. It is used only on the event loop's thread.

    Parameters
    ----------
    connection
        A connection whose `write_limit` exceeds `MAX_BUFFERED_BYTES`, so that writing never waits.
    stall_timeout
        Seconds without an answer to a ping after which the client is dropped.
    """

    def __init__(self, connection: ServerConnection, stall_timeout: float) -> None:
        self.connection = connection
        self._stall_timeout = stall_timeout
        self._frame_count = self._pinged_frame_count = 0
        self._max_frame_count = math.inf  # until the first pong, only the write buffer limits frames
        self._ping_due = asyncio.Event()

    def reserve_frame(self) -> bool:
        """Return whether the client is ready for another frame, and if so count that frame as sent."""
        buffered_bytes = self.connection.transport.get_write_buffer_size()
        if buffered_bytes > MAX_BUFFERED_BYTES:
            self._drop_connection(f"has {buffered_bytes} unread bytes")
        if buffered_bytes or self._frame_count >= self._max_frame_count:
            return False
        self._frame_count += 1
        if self._frame_count - self._pinged_frame_count >= PING_INTERVAL_FRAMES:
            self._ping_due.set()
        return True

    async def run(self) -> None:
        """Ping the client and discard its messages until the connection closes."""
        ping_task = asyncio.create_task(self._send_pings())
        try:
            with suppress(ConnectionClosed):
                async for _ in self.connection:
                    pass
        finally:
            ping_task.cancel()

    async def _send_pings(self) -> None:
        try:
            while True:
                self._ping_due.clear()
                self._pinged_frame_count = self._frame_count
                async with asyncio.timeout(self._stall_timeout):
                    await (await self.connection.ping())
                self._max_frame_count = self._pinged_frame_count + MAX_UNACKNOWLEDGED_FRAMES
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._ping_due.wait(), IDLE_PING_SECONDS)
        except TimeoutError:
            self._drop_connection(f"has not answered a ping for {self._stall_timeout:g} s")
        except ConnectionClosed:
            pass

    def _drop_connection(self, reason: str) -> None:
        _logger.warning("Dropped a WebSocket client that %s.", reason)
        self.connection.transport.abort()
