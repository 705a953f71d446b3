import logging
import time

import pytest

from kinact.errors import KinactError, format_error
from kinact.runtime import diagnostics
from kinact.runtime.diagnostics import log_to_file


def test_log_rotates_and_keeps_tracebacks(tmp_path, monkeypatch):
    monkeypatch.setattr(diagnostics, "MAX_LOG_BYTES", 500)
    path = tmp_path / "logs" / "kinact.log"
    for _ in range(2):
        with log_to_file(path):
            for index in range(100):
                logging.getLogger("kinact.test").warning("message %d", index)
            format_error("Reading", ZeroDivisionError("the cause"))
    assert len(list(path.parent.iterdir())) == diagnostics.LOG_BACKUP_COUNT + 1
    assert all(file.stat().st_size <= 500 for file in path.parent.iterdir())
    assert any("ZeroDivisionError: the cause" in file.read_text() for file in path.parent.iterdir())


def test_log_records_fatal_error(tmp_path):
    with pytest.raises(KinactError), log_to_file(tmp_path / "kinact.log"):
        raise KinactError("The model is missing.")
    assert "The model is missing." in (tmp_path / "kinact.log").read_text()


def test_log_refuses_other_file(tmp_path):
    (path := tmp_path / "take.csv").write_text("time,body\n")
    with pytest.raises(KinactError, match="not a diagnostic log"), log_to_file(path):
        pass
    assert path.read_text() == "time,body\n"


def test_log_limits_identical_records_per_hour(tmp_path, monkeypatch):
    with log_to_file(path := tmp_path / "kinact.log"):
        for hour in (1, 2.1):
            monkeypatch.setattr(time, "time_ns", lambda hour=hour: int(hour * 3600e9))
            for _ in range(50):
                format_error("Reading", OSError("unplugged"))
        format_error("Reading", OSError("another cause"))
    text = path.read_text()
    assert text.count("OSError: unplugged") == 2 * diagnostics.MAX_REPEATS_PER_HOUR
    assert (text.count("repeats are omitted"), text.count("another cause")) == (2, 1)
