import pytest

from kinact.errors import KinactError
from kinact.outputs.websocket.access import AccessPolicy

POLICY = AccessPolicy("127.0.0.1", ["HTTPS://Museum.example:443/hall/?from=http://x", "kiosk.example:3000"])


@pytest.mark.parametrize(
    "origin",
    [
        "http://localhost:5173",
        "https://localhost",
        "http://127.0.0.1:8765",
        "http://[::1]:80",
        "file://",
        "https://museum.example",
        "http://kiosk.example:3000",
        "https://kiosk.example:3000",
    ],
)
def test_local_and_named_origins_are_allowed(origin):
    assert POLICY.allows_origin(origin, "127.0.0.1")


@pytest.mark.parametrize(
    "origin",
    [
        "",
        "null",
        "https://other.example",
        "http://localhost.other.example",
        "http://notlocalhost",
        "http://127.0.0.1.other.example",
        "http://localhost@other.example",
        "http://localhost:80.other.example",
        "http://other.example/localhost",
        "http://192.0.2.7:8765",
        "http://museum.example",
        "https://museum.example:8443",
        "https://museum.example.other.example",
        "https://museum-example",
        "https://www.museum.example",
    ],
)
def test_other_origins_are_refused(origin):
    assert not POLICY.allows_origin(origin, "127.0.0.1")


def test_null_origin_can_be_named():
    assert AccessPolicy("127.0.0.1", ["null"]).allows_origin("null", "127.0.0.1")


def test_network_server_allows_only_its_own_address():
    policy = AccessPolicy("0.0.0.0", [])
    origins = ["http://192.0.2.7:8765", "http://192.0.2.8:8765", "http://rebound.example:8765"]
    assert [policy.allows_origin(origin, "192.0.2.7") for origin in origins] == [True, False, False]
    assert policy.allows_host("museum-pc:8765", "192.0.2.7")


def test_loopback_server_refuses_foreign_host_header():
    allowed = ["localhost:1", "127.0.0.1:1", "[::1]:1", "museum.example"]
    refused = ["rebound.example:1", "localhost.rebound.example:1", ""]
    assert [host for host in allowed + refused if POLICY.allows_host(host, "127.0.0.1")] == allowed


@pytest.mark.parametrize("text", ["", "*", "https://*.museum.example", "https://", "a.example,b.example"])
def test_invalid_named_origin_is_refused(text):
    with pytest.raises(KinactError, match="websocket-origin is"):
        AccessPolicy("127.0.0.1", [text])
