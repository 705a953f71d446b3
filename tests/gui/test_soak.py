# ruff: noqa: E402
from tests.support.qt_fixtures import require_qt

require_qt()

from kinact.gui import soak
from kinact.recognition.model import Model
from kinact.runtime.crowd import Crowd
from tests.sources.helpers import ManualClock


def test_soak_window_recognises_same_events_each_minute(qt, monkeypatch):
    monkeypatch.setattr(soak, "Crowd", lambda labels: Crowd(ManualClock(), labels))
    checks = {check.name: check for check in soak.soak_window(Model.load(), 3)}
    assert {"Memory", "Frame cost"} <= set(checks)
    assert checks["Events"].passed
