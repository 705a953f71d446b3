"""Real key presses on a private X server, so that no key reaches anybody's desktop."""

import os
import select
import shutil
import subprocess
import sys
from contextlib import closing

import pytest

from kinact.formats import write_csv
from kinact.sources.performer import perform_gestures
from tests.outputs.helpers import TIMEOUT_SECONDS

HOLD_PROGRAM = """
import sys
from pathlib import Path
from kinact.outputs import KeyOutput
from tests.outputs.helpers import LABELS, SteppedClock, build_reading, build_update

output = KeyOutput(Path(sys.argv[1]), LABELS, clock=(clock := SteppedClock()))
output.send(build_reading(updates=[build_update("progress", completed=True)]))
for line in sys.stdin:
    clock.time += float(line)
"""


@pytest.fixture
def display(monkeypatch):
    """Yield a connection with a focused window. Child processes inherit the server's address."""
    if not shutil.which("Xvfb"):
        pytest.skip("needs Xvfb")
    xlib = pytest.importorskip("Xlib.display", reason="needs the keys extra")
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            monkeypatch.setenv("DISPLAY", f":{int(server.stdout.readline())}")
            monkeypatch.setenv("PYNPUT_BACKEND", "xorg")
            with closing(xlib.Display(os.environ["DISPLAY"])) as display:
                masks = xlib.X.KeyPressMask | xlib.X.KeyReleaseMask
                window = display.screen().root.create_window(0, 0, 50, 50, 0, 0, event_mask=masks)
                window.map()
                window.set_input_focus(xlib.X.RevertToParent, xlib.X.CurrentTime)
                display.change_keyboard_control(auto_repeat_mode=xlib.X.AutoRepeatModeOff)
                display.sync()
                yield display
        finally:
            server.terminate()


def receive_strokes(display, count):
    """Return `count` strokes such as `+Right`, ignoring those of XSendEvent as global shortcuts do."""
    from Xlib import XK, X

    names = {value: name.removeprefix("XK_") for name, value in vars(XK).items() if name.startswith("XK_")}
    strokes = []
    while len(strokes) < count and (
        display.pending_events() or select.select([display], [], [], TIMEOUT_SECONDS)[0]
    ):
        event = display.next_event()
        if event.type in (X.KeyPress, X.KeyRelease) and not event.send_event:
            strokes.append(
                "+-"[event.type == X.KeyRelease] + names[display.keycode_to_keysym(event.detail, 0)]
            )
    return " ".join(strokes)


def test_detect_presses_physical_keys(display, tmp_path):
    write_csv(perform_gestures(["push-right", "lift-arms", "duck", "kick"])[0], tmp_path / "take.csv")
    (tmp_path / "keys.csv").write_text("Push Right,right\nduck,ctrl+plus\nkick,hold w\nmoonwalk,f5\n")
    command = [sys.executable, "-m", "kinact", "detect", "take.csv", "--keys", "keys.csv"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert receive_strokes(display, 10) == (
        "+Right -Right +Control_L +Shift_L +equal -equal -Shift_L -Control_L +w -w"
    )
    assert "no gesture 'moonwalk'" in result.stderr


@pytest.mark.parametrize("cause", ["SIGKILL", "timeout"])
def test_held_key_is_released_without_close(display, tmp_path, request, cause):
    (path := tmp_path / "keys.csv").write_text("duck,hold shift+w")
    command = [sys.executable, "-c", HOLD_PROGRAM, path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, bufsize=0, cwd=request.config.rootpath) as process:
        assert receive_strokes(display, 2) == "+Shift_L +w"
        assert any(display.query_keymap())
        while cause == "timeout" and not select.select([display], [], [], 0.1)[0]:
            process.stdin.write(b"10\n")
        if cause == "SIGKILL":
            process.kill()
        assert receive_strokes(display, 2) == "-w -Shift_L"
        assert not any(display.query_keymap())
