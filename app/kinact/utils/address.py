"""Network addresses as users type them."""

import socket
from ipaddress import ip_address
from typing import Any, NamedTuple, Self
from urllib.parse import urlsplit

from kinact.errors import KinactError

LOOPBACK = "127.0.0.1"


class Address(NamedTuple):
    """A host name or IP address, and a port."""

    host: str
    port: int

    @classmethod
    def parse(cls, text: str, default_port: int | None = None) -> Self:
        """Parse `PORT`, `HOST:PORT` or `HOST`. The default host is loopback.

        Parameters
        ----------
        text
            The user's input, with or without `osc://`. An IPv6 host is in brackets.
        default_port
            The port if `text` has none. If None, the port is required.
        """
        authority = text.strip().lower().removeprefix("osc://").rstrip("/")
        try:
            url = urlsplit(f"//:{authority}" if authority.isdecimal() else f"//{authority}")
            port = default_port if url.port is None else url.port
            if port is not None and not url.path:
                return cls(url.hostname or LOOPBACK, port)
        except ValueError:
            pass
        raise KinactError(
            f"{text!r} is not a valid address. Give PORT or HOST:PORT with a port up to 65535, such as 9000."
        )

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    @property
    def is_loopback(self) -> bool:
        """Whether the host is `localhost` or a loopback IP address. Other names are not resolved."""
        try:
            return ip_address(self.host).is_loopback
        except ValueError:
            return self.host == "localhost"

    def resolve(self) -> tuple[socket.AddressFamily, tuple[Any, ...]]:
        """Return the address family and the socket address, for UDP or TCP. IPv4 is preferred."""
        try:
            # Many programs support only IPv4, and `localhost` often resolves to IPv6 first.
            family, *_, socket_address = min(socket.getaddrinfo(self.host, self.port))
        except (OSError, UnicodeError) as error:
            raise KinactError(
                f"Cannot resolve the host name {self.host}: {error}. Check the name."
            ) from error
        return family, socket_address
