"""`kinact live` in a subprocess, because signals, exit statuses and aborts are under test."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
lazy from PyQt5.QtCore import QLibraryInfo

from kinact.formats import write_csv
from kinact.gui import display
from kinact.sources.performer import perform_gestures
from tests.support.qt_fixtures import require_qt

PNG_SIGNATURE = b"\x89PNG"
TIMEOUT_SECONDS = 120
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="only Linux can lack a display or a library")

# Runs the command after `setup_code`, and prints the remaining threads and the heavy imports.
SCRIPT = """
import signal, sys, threading
from kinact.cli.main import main

def call_before(owner, name, action):
    original = getattr(owner, name)
    setattr(owner, name, lambda self, *args, **kwargs: (action(self), original(self, *args, **kwargs))[1])

{setup_code}
try:
    main()
finally:
    heavy = sorted({{"sklearn", "scipy", "pyqtgraph"}} & set(sys.modules))
    print("left:", threading.active_count() - 1, "threads,", heavy, file=sys.stderr)
"""
CLEAN_EXIT = "left: 0 threads, []"
WINDOW_IMPORTS = (
    "from kinact.gui.window import LiveWindow\nfrom kinact.gui.widgets.notices import StatusBar\n"
)
RAISE_SIGINT = "lambda _: signal.raise_signal(signal.SIGINT)"
CLOSE_WHEN_PAINTED = (
    WINDOW_IMPORTS + "call_before(StatusBar, 'record_paint', lambda status: status.window().close())"
)
UNTHROTTLE_REPLAY = (
    "from kinact.sources.replay import Replay\n"
    "call_before(Replay, 'read', lambda replay: replay.set_speed(1e9))"
)


@pytest.fixture
def run_kinact(tmp_path):
    def run(*arguments, setup_code="", **variables):
        """Run the command. A variable that is None is removed from the environment."""
        environment = {name: value for name, value in (os.environ | variables).items() if value is not None}
        return subprocess.run(
            [sys.executable, "-c", SCRIPT.format(setup_code=setup_code), *arguments],
            cwd=tmp_path,
            env=environment,
            capture_output=True,
            text=True,
            timeout=TIMEOUT_SECONDS,
        )

    return run


@pytest.fixture
def run_windowed(run_kinact):
    require_qt()
    return run_kinact


@pytest.fixture
def run_headless(run_kinact):
    return lambda *arguments, **options: run_kinact(
        *arguments, **{"DISPLAY": None, "WAYLAND_DISPLAY": None, "QT_QPA_PLATFORM": None, **options}
    )


def test_timed_run_saves_snapshot_without_heavy_imports(run_windowed, tmp_path):
    platform = "offscreen" if display.get_display_error("xcb") or sys.platform != "linux" else "xcb"
    result = run_windowed(
        "live", "demo", "--duration", "0.5", "--snapshot", "été.png", QT_QPA_PLATFORM=platform
    )
    assert (result.returncode, result.stderr.splitlines()[-1]) == (0, CLEAN_EXIT)
    assert (tmp_path / "été.png").read_bytes().startswith(PNG_SIGNATURE)


def test_default_source_falls_back_to_simulated_performer(run_windowed):
    setup_code = (
        "from kinact.errors import KinactError\nfrom kinact.sources import registry\n"
        "def raise_error(text): raise KinactError('none')\nregistry.SOURCES['kinect'] = raise_error\n"
        f"{CLOSE_WHEN_PAINTED}\n"
        "call_before(LiveWindow, 'close', "
        "lambda window: print([line.text for line in window.stage.captions[0]]))"
    )
    result = run_windowed(setup_code=setup_code)
    assert result.returncode == 0
    assert "simulated performer" in result.stderr
    assert "['Simulated performer', 'because no Kinect was found']" in result.stdout


@pytest.mark.parametrize(
    "hook",
    ["LiveWindow, '__init__'", "LiveWindow, 'showEvent'", "StatusBar, 'record_paint'"],
    ids=["building", "showing", "playing"],
)
def test_sigint_exits_cleanly_at_any_stage(run_windowed, hook):
    setup_code = (
        f"{WINDOW_IMPORTS}call_before({hook}, {RAISE_SIGINT})\n"
        f"call_before(LiveWindow, 'closeEvent', {RAISE_SIGINT})"
    )
    result = run_windowed("live", "demo", setup_code=setup_code)
    assert (result.returncode, result.stderr.splitlines()[-1]) == (0, CLEAN_EXIT)
    assert "Traceback" not in result.stderr


def test_close_with_open_dialog_exits_cleanly(run_windowed):
    setup_code = (
        f"{CLOSE_WHEN_PAINTED}\n"
        "call_before(LiveWindow, 'showEvent', lambda window: window.actions()[0].trigger())"
    )
    result = run_windowed("live", "demo", setup_code=setup_code)
    assert (result.returncode, result.stderr.splitlines()[-1]) == (0, CLEAN_EXIT)


def test_exception_in_slot_is_reported_once(run_windowed):
    setup_code = WINDOW_IMPORTS + (
        "paints = []\n"
        "def fail(status):\n"
        "    paints.append(status)\n"
        "    if len(paints) == 3:\n"
        "        print(status.window().views.notice.text())\n"
        "        status.window().close()\n"
        "    1 / 0\n"
        "call_before(StatusBar, 'record_paint', fail)"
    )
    result = run_windowed("live", "demo", setup_code=setup_code)
    assert (result.returncode, result.stdout.strip()) == (0, "The window failed: division by zero")
    assert result.stderr.count("Traceback") == 1


@pytest.mark.parametrize(
    "arguments",
    [["missing.csv"], ["demo", "--model", "missing.joblib"], ["demo", "--snapshot", "missing.csv"]],
    ids=["source", "model", "snapshot"],
)
def test_invalid_argument_gives_one_line_error(run_windowed, arguments):
    result = run_windowed("live", *arguments)
    message, _ = result.stderr.splitlines()
    assert result.returncode == 1
    assert "missing." in message


@linux_only
def test_missing_display_falls_back_to_terminal(run_headless, tmp_path):
    write_csv(perform_gestures(["duck", "kick", "lift-arms"])[0], tmp_path / "take.csv")
    result = run_headless("live", "take.csv", setup_code=UNTHROTTLE_REPLAY)
    assert (result.returncode, result.stderr.splitlines()[-1]) == (0, CLEAN_EXIT)
    assert "Running in the terminal" in result.stderr
    assert {json.loads(line)["source"] for line in result.stdout.splitlines()} == {"take.csv"}


@linux_only
def test_missing_display_renders_timed_snapshot_offscreen(run_windowed, run_headless, tmp_path):
    result = run_headless("live", "demo", "--duration", "0", "--snapshot", "picture.png")
    assert result.returncode == 0
    assert "There is no display" in result.stderr
    assert (tmp_path / "picture.png").read_bytes().startswith(PNG_SIGNATURE)


@linux_only
def test_missing_system_library_falls_back_to_terminal(run_windowed, run_headless, tmp_path):
    # A copy of Qt's own X11 plugin that links to a library that does not exist.
    plugin = Path(QLibraryInfo.location(QLibraryInfo.PluginsPath), "platforms", "libqxcb.so").read_bytes()
    (tmp_path / "platforms").mkdir()
    (tmp_path / "platforms" / "libqxcb.so").write_bytes(
        plugin.replace(b"libQt5XcbQpa.so", b"libnot-there.so")
    )
    result = run_headless("live", "demo", "--duration", "0", DISPLAY="unused", QT_PLUGIN_PATH=str(tmp_path))
    assert result.returncode == 0
    assert "needs the system library lib" in result.stderr
    assert "sudo apt install" in result.stderr
    assert "Running in the terminal" in result.stderr
