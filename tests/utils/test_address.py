import pytest

from kinact.errors import KinactError
from kinact.utils.address import Address


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("osc://", "127.0.0.1:12345"),
        ("osc://7110", "127.0.0.1:7110"),
        (" OSC://:7110/ ", "127.0.0.1:7110"),
        ("osc://0.0.0.0", "0.0.0.0:12345"),
        ("localhost:9000", "localhost:9000"),
        ("[::1]:9000", "[::1]:9000"),
    ],
)
def test_parse_fills_in_defaults(text, expected):
    assert str(Address.parse(text, 12345)) == expected


@pytest.mark.parametrize("text", ["", "localhost", "localhost:x", "70000", "http://localhost:80", "[::1"])
def test_parse_error_names_no_protocol(text):
    with pytest.raises(KinactError, match="HOST:PORT") as raised:
        Address.parse(text)
    assert "OSC" not in str(raised.value)


@pytest.mark.parametrize(
    ("host", "expected"),
    [("127.0.0.1", True), ("::1", True), ("localhost", True), ("0.0.0.0", False), ("kiosk", False)],
)
def test_is_loopback(host, expected):
    assert Address(host, 9000).is_loopback == expected
