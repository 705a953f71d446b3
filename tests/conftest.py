import os
import signal
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from kinact.cli.main import main
from kinact.formats import write_csv
from kinact.sources.performer import perform_gestures

pytest_plugins = ["tests.support.qt_fixtures", "tests.support.video_fixtures"]

# A shell starts background jobs with SIGINT ignored, which the tests' child processes would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile(
    "kinact", derandomize=True, deadline=None, max_examples=25, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("kinact")


@pytest.fixture(autouse=True, scope="session")
def isolate_user_directories(tmp_path_factory):
    """Keep diagnostic logs and caches out of the user's own directories, where the platform allows it."""
    with pytest.MonkeyPatch.context() as monkeypatch:
        for variable in ("XDG_STATE_HOME", "KINACT_CACHE"):
            monkeypatch.setenv(variable, str(tmp_path_factory.mktemp("user")))
        yield


@pytest.fixture(scope="session")
def data():
    """Return the directory of real recordings."""
    if not os.environ.get("KINACT_DATA"):
        pytest.skip("needs the real recordings: set KINACT_DATA to their directory")
    return Path(os.environ["KINACT_DATA"]).resolve()


@pytest.fixture
def kinact(monkeypatch, capsys, tmp_path):
    """Return a function that runs the command beside take.csv, and returns status, stdout and stderr."""
    monkeypatch.chdir(tmp_path)
    write_csv(perform_gestures(["duck", "kick"])[0], tmp_path / "take.csv")

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["kinact", *map(str, arguments)])
        with pytest.raises(SystemExit) as exit_info:
            main()
        return exit_info.value.code or 0, *capsys.readouterr()

    return run
