"""Which HTTP requests are accepted. Any web page may open a WebSocket to loopback, so origins are checked."""

import re
from collections.abc import Iterable
from ipaddress import IPv4Address, IPv6Address, ip_address
from typing import NamedTuple

from kinact.errors import KinactError

_DEFAULT_PORTS = {"http": 80, "https": 443}
_ORIGIN = re.compile(r"([a-z][a-z0-9+.-]*)://(\[[0-9a-f:.]+\]|[a-z0-9._-]+)(?::([0-9]{1,5}))?")
_NULL_ORIGIN = "null"  # of local files, but also of a sandboxed frame, which any site can create
_FILE_ORIGIN = "file://"  # of local files in Electron and some browsers; no site can send it


class _Origin(NamedTuple):
    scheme: str
    host: str
    port: int | None


class AccessPolicy:
    """Accepts programs that send no origin, pages served by this computer, and the named origins.

    Parameters
    ----------
    host
        The host that the server was asked to listen on.
    origins
        Further origins: each a page's address, a host name (for both HTTP and HTTPS), or `null`.
    """

    def __init__(self, host: str, origins: Iterable[str]) -> None:
        self._host = host
        texts = [text.strip().lower() for text in origins]
        self._allows_null = _NULL_ORIGIN in texts
        self._origins = {origin for text in texts if text != _NULL_ORIGIN for origin in _expand_origin(text)}

    def allows_origin(self, header: str, local_address: str) -> bool:
        """Return whether a page may connect.

        Parameters
        ----------
        header
            The value of the `Origin` header.
        local_address
            The server's IP address on this connection.
        """
        if (origin := _parse_origin(header.lower())) is None:
            return header == _FILE_ORIGIN or (header == _NULL_ORIGIN and self._allows_null)
        return origin in self._origins or self._is_this_computer(origin.host, local_address)

    def allows_host(self, header: str, local_address: str) -> bool:
        """Return False for a site's own name that resolves to loopback, as in DNS rebinding.

        On a network interface the computer may have any name, so only the origin is checked there.

        Parameters
        ----------
        header
            The value of the `Host` header.
        local_address
            The server's IP address on this connection.
        """
        if not ip_address(local_address).is_loopback:
            return True
        if (origin := _parse_origin(f"http://{header.lower()}")) is None:
            return False
        is_named = any(origin.host == named.host for named in self._origins)
        return (
            is_named or origin.host in ("localhost", self._host) or _parse_ip_address(origin.host) is not None
        )

    def _is_this_computer(self, host: str, local_address: str) -> bool:
        address = _parse_ip_address(host)
        return host in ("localhost", self._host, local_address) or (
            address is not None and address.is_loopback
        )


def _parse_ip_address(host: str) -> IPv4Address | IPv6Address | None:
    try:
        return ip_address(host)
    except ValueError:
        return None


def _parse_origin(text: str) -> _Origin | None:
    if not (match := _ORIGIN.fullmatch(text)):
        return None
    scheme, host, port = match.groups()
    return _Origin(scheme, host.strip("[]"), int(port) if port else _DEFAULT_PORTS.get(scheme))


def _expand_origin(text: str) -> list[_Origin]:
    """Return the origins that a `--websocket-origin` value names, ignoring any path."""
    scheme, _, remainder = text.partition("://") if "://" in text else ("", "", text)
    authority = re.split(r"[/?#]", remainder)[0]
    origins = [_parse_origin(f"{each}://{authority}") for each in ([scheme] if scheme else _DEFAULT_PORTS)]
    if None in origins:
        raise KinactError(
            f"websocket-origin is {text!r}; expected one site's address in ASCII, such as "
            "https://museum.example, or null for a page that is opened as a file."
        )
    return [origin for origin in origins if origin]
