import socket

import pytest
from pythonosc.osc_message import OscMessage
from typer.testing import CliRunner

from kinact.cli.main import build_app
from kinact.formats import write_csv
from kinact.skeleton import KINECT_V1, KINECT_V2, Recording
from kinact.sources.performer import perform_idle


@pytest.fixture
def receiver():
    with socket.socket(type=socket.SOCK_DGRAM) as receiver:
        receiver.bind(("127.0.0.1", 0))
        receiver.settimeout(10)
        yield receiver


def run_serve(receiver, *arguments):
    return CliRunner().invoke(build_app(), ["serve", *arguments, "--to", str(receiver.getsockname()[1])])


def test_v1_recording_is_sent_in_kinect_v2_osc_format(tmp_path, receiver):
    positions = perform_idle(1).positions[:2, :20]
    write_csv(Recording.from_rows(KINECT_V1, [0, 1 / 30], positions, [7, 7]), tmp_path / "take.csv")
    assert run_serve(receiver, str(tmp_path / "take.csv"), "--once").exit_code == 0
    for expected in positions:
        messages = [OscMessage(receiver.recv(256)) for _ in range(27)]
        assert [message.address for message in messages] == [
            *(f"/bodies/7/joints/{joint}" for joint in KINECT_V2.joints),
            "/bodies/7/hands/Left",
            "/bodies/7/hands/Right",
        ]
        assert messages[0].params == [*(pytest.approx(value, abs=1e-3) for value in expected[0]), "Tracked"]
        assert messages[-1].params == ["Unknown", "Low"]


def test_duration_ends_loop(receiver):
    result = run_serve(receiver, "demo", "--duration", "0")
    assert result.exit_code == 0
    assert f"to 127.0.0.1:{receiver.getsockname()[1]}" in result.output


@pytest.mark.parametrize(
    ("options", "expected"), [((), ["Open", "Lasso"]), (("--mirror",), ["Lasso", "Open"])]
)
def test_hand_states_and_read_options_apply(tmp_path, receiver, options, expected):
    positions = perform_idle(1).positions[:2]
    write_csv(
        Recording.from_rows(KINECT_V2, [0, 1 / 30], positions, hand_states=[(2, 4)] * 2),
        tmp_path / "take.csv",
    )
    assert run_serve(receiver, str(tmp_path / "take.csv"), "--once", *options).exit_code == 0
    messages = [OscMessage(receiver.recv(256)) for _ in range(27)]
    assert [message.params for message in messages[25:]] == [[state, "High"] for state in expected]
