import subprocess
import sys
from unittest.mock import Mock

import pytest

from kinact.errors import KinactError
from kinact.events import Event
from kinact.outputs import JsonLog, OscOutput, SummaryOutput
from kinact.outputs.config import OutputConfig
from kinact.outputs.output import merge_events_and_updates
from kinact.outputs.registry import open_outputs
from tests.outputs.helpers import LABELS, Receiver, build_reading, build_update


@pytest.mark.parametrize(
    ("updates", "expected_index"),
    [
        ([], 0),
        ([("start", True), ("end", True)], 1),
        ([("start", False), ("progress", True)], 1),
        ([("end", True), ("start", False)], 0),
        ([("end", True), ("start", False), ("progress", True)], 2),
    ],
)
def test_merge_inserts_event_inside_its_gesture(updates, expected_index):
    event = Event(1, "duck", 1.0, 0.0)
    updates = [build_update(phase, completed=completed) for phase, completed in updates]
    merged = merge_events_and_updates(build_reading(events=[event], updates=updates))
    assert merged == [*updates[:expected_index], event, *updates[expected_index:]]


def test_open_outputs_reports_every_close_failure(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(SummaryOutput, "close", Mock(side_effect=OSError("first")))
    monkeypatch.setattr(JsonLog, "close", Mock(side_effect=OSError("second")))
    monkeypatch.setattr(OscOutput, "close", close_osc := Mock(side_effect=lambda: outputs[0]._socket.close()))
    with Receiver() as receiver:
        config = OutputConfig(osc=receiver.address, log=tmp_path / "log", summary=tmp_path / "s.csv")
        with pytest.raises(KinactError, match=r"s\.csv; The log"), open_outputs(config, LABELS) as outputs:
            pass
    errors = [record.message.split()[-1] for record in caplog.records if record.levelname == "ERROR"]
    assert errors == ["first", "second"]
    close_osc.assert_called_once()


def test_open_outputs_refuses_origin_without_server():
    with pytest.raises(KinactError, match="--websocket PORT"):
        open_outputs(OutputConfig(websocket_origin=("null",)), LABELS).__enter__()


def test_registry_imports_no_unused_output():
    code = "import sys, kinact.outputs.registry; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "kinact.outputs.registry" in modules
    assert not {"asyncio", "websockets", "jinja2", "pynput", "pythonosc", "kinact.outputs.summary"} & {
        *modules
    }
