import pytest

from kinact.errors import KinactError
from kinact.outputs import JsonLog
from kinact.runtime import builder
from kinact.runtime.builder import open_sensor_thread
from kinact.runtime.config import RunConfig
from kinact.sources import registry, waiting
from kinact.sources.performer import perform_gestures, perform_idle
from tests.sources.helpers import TIMEOUT_SECONDS, ScriptedSource


def test_silent_kinect_falls_back_to_performer_with_message(monkeypatch, capsys):
    kinect = ScriptedSource(lambda: None)
    monkeypatch.setitem(registry.SOURCES, "kinect", lambda *_: kinect)
    with open_sensor_thread(RunConfig()) as thread:
        assert thread.source.simulated
        assert "simulated performer" in capsys.readouterr().err
    assert kinect.closed.is_set()


def test_keys_require_named_source(tmp_path):
    with (
        pytest.raises(KinactError, match="source named"),
        open_sensor_thread(RunConfig(keys=tmp_path / "keys.csv")),
    ):
        pass


def test_kiosk_waits_for_missing_sensor_and_logs_it(monkeypatch, tmp_path):
    sensors = []

    def open_kinect(*_):
        if not sensors:
            raise KinactError("No Kinect is connected.")
        return sensors[0]

    monkeypatch.setitem(registry.SOURCES, "kinect", open_kinect)
    monkeypatch.setattr(waiting, "RETRY_SECONDS", 0)
    monkeypatch.setattr(builder, "get_default_log_path", lambda: tmp_path / "kinact.log")
    with open_sensor_thread(RunConfig(kiosk=True)) as thread, thread:
        assert thread.wait_for(lambda snapshot: snapshot.error_message, TIMEOUT_SECONDS)
        assert (thread.source.simulated, thread.snapshot.frame_count) == (False, 0)
        sensors.append(ScriptedSource(*perform_idle(0.2)))
        assert thread.wait_for(
            lambda snapshot: snapshot.frame and not snapshot.error_message, TIMEOUT_SECONDS
        )
    assert "WARNING No Kinect is connected." in (tmp_path / "kinact.log").read_text()


def test_output_error_is_logged_and_raised_on_exit(monkeypatch, tmp_path, caplog):
    def fail(*_):
        raise OSError("disk full")

    def run_to_end():
        with open_sensor_thread(RunConfig(source="kinect", log=tmp_path / "log.jsonl")) as thread, thread:
            assert thread.wait_for(lambda snapshot: snapshot.ended, TIMEOUT_SECONDS)

    frames = perform_gestures(["duck"])[0]
    monkeypatch.setitem(registry.SOURCES, "kinect", lambda *_: ScriptedSource(*frames, EOFError()))
    monkeypatch.setattr(JsonLog, "send", fail)
    with pytest.raises(KinactError, match=r"Failed outputs: .*log\.jsonl"):
        run_to_end()
    assert [record.levelname for record in caplog.records if "disk full" in record.message] == ["WARNING"]
