import ctypes
import sys
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from kinact.errors import KinactError
from kinact.events import Event
from kinact.outputs.keys import output as output_module
from kinact.outputs.keys.keyboard import Keyboard
from kinact.outputs.keys.output import HOLD_TIMEOUT_SECONDS, KeyOutput
from tests.outputs.helpers import SteppedClock, build_reading, build_update

LABELS = ("duck", "kick", "lean", "bow")


@pytest.fixture
def controller(monkeypatch):
    """Mock pynput's controller, on which named keys are strings and key codes are integers."""
    controller = Mock(spec=["press", "release"])
    keyboard = SimpleNamespace(
        Key=SimpleNamespace(__members__={name: name for name in ("ctrl", "shift", "alt", "left", "up")}),
        KeyCode=SimpleNamespace(from_vk=int),
        Controller=lambda: controller,
    )
    monkeypatch.setitem(sys.modules, "pynput", Mock(__spec__=Mock()))
    monkeypatch.setitem(sys.modules, "pynput.keyboard", keyboard)
    monkeypatch.setattr(sys, "platform", "linux")
    return controller


@pytest.fixture
def clock():
    return SteppedClock()


@pytest.fixture
def output(tmp_path, monkeypatch, controller, clock):
    monkeypatch.setattr(output_module, "ReleaseGuard", Mock)
    (path := tmp_path / "keys.csv").write_text("duck,ctrl+z\nlean,hold shift+left\nbow,shift+up")
    with KeyOutput(path, LABELS, clock=clock) as output:
        yield output


def get_strokes(controller):
    return " ".join(("+" if name == "press" else "-") + str(key) for name, (key,), _ in controller.mock_calls)


def send_event(output, label):
    updates = [build_update(phase, label, completed=True) for phase in ("start", "progress", "end")]
    output.send(build_reading(events=[Event(1, label, 1.0, 0.0)], updates=updates, labels=LABELS))


def send_lean(output, phase, body=1, completed=True):
    output.send(
        build_reading(updates=[build_update(phase, "lean", body, completed=completed)], labels=LABELS)
    )


def test_chord_is_pressed_once_for_50_ms(output, controller, clock):
    controller.release.side_effect = lambda key: release_times.append(clock.time)
    release_times = []
    send_event(output, "duck")
    assert (get_strokes(controller), release_times) == ("+ctrl +z -z -ctrl", [0.05, 0.05])


def test_hold_lasts_from_recognition_to_end(output, controller):
    strokes = []
    for phase, completed in [("start", False), ("progress", True), ("progress", True), ("end", True)]:
        send_lean(output, phase, completed=completed)
        strokes.append(get_strokes(controller))
    assert strokes == ["", "+shift +left", "+shift +left", "+shift +left -left -shift"]


def test_abandoned_hold_presses_nothing(output, controller):
    send_lean(output, "start", completed=False)
    send_lean(output, "end", completed=False)
    assert get_strokes(controller) == ""


def test_shared_key_stays_down_until_last_owner_ends(output, controller):
    send_lean(output, "progress", body=1)
    send_lean(output, "progress", body=2)
    send_lean(output, "end", body=1)
    send_event(output, "bow")
    assert get_strokes(controller) == "+shift +left +up -up"
    send_lean(output, "end", body=2)
    assert get_strokes(controller).endswith("-up -left -shift")


@pytest.mark.parametrize(
    "interrupt",
    [
        KeyOutput.close,
        lambda output: output.send(build_reading(labels=LABELS, is_discontinuity=True)),
        lambda output: output.send(build_reading(labels=("lean",))),
    ],
    ids=["close", "discontinuity", "model change"],
)
def test_hold_is_released_without_an_end(output, controller, interrupt):
    send_lean(output, "progress")
    interrupt(output)
    assert get_strokes(controller) == "+shift +left -left -shift"


def test_hold_expires_without_readings(output, controller, clock):
    send_lean(output, "progress")
    clock.time += HOLD_TIMEOUT_SECONDS * 0.9
    output.release_expired_holds()
    assert get_strokes(controller) == "+shift +left"
    clock.time += HOLD_TIMEOUT_SECONDS * 0.2
    output.release_expired_holds()
    send_lean(output, "progress")
    assert get_strokes(controller) == "+shift +left -left -shift"


def test_closed_output_ignores_readings(output, controller):
    output.close()
    send_lean(output, "progress")
    assert get_strokes(controller) == ""


@pytest.mark.parametrize("error_type", [OSError, KeyboardInterrupt])
def test_failed_press_releases_every_key(output, controller, error_type):
    controller.press.side_effect = [None, error_type()]
    with pytest.raises(error_type):
        send_event(output, "duck")
    assert get_strokes(controller) == "+ctrl +z -z -ctrl"


def test_failed_release_raises_and_releases_other_keys(output, controller):
    send_lean(output, "progress")
    controller.release.side_effect = [OSError(), None, None]
    with pytest.raises(OSError):  # noqa: PT011
        output.close()
    assert get_strokes(controller) == "+shift +left -left -shift"


def test_has_recent_press_covers_hold_and_delivery(output, clock):
    send_event(output, "kick")
    assert not output.has_recent_press
    send_lean(output, "progress")
    clock.time += 1
    assert output.has_recent_press
    send_lean(output, "end")
    assert output.has_recent_press
    clock.time += 1
    assert not output.has_recent_press


@pytest.mark.parametrize(
    ("chord", "scan_result", "expected"),
    [
        (("ctrl", "+"), 0x01BB, ("ctrl", "shift", 0xBB)),  # US layout
        (("ctrl", "+"), 0x00BB, ("ctrl", 0xBB)),  # German layout
        (("shift", ":"), 0x01BA, ("shift", 0xBA)),
        (("@",), 0x0651, ("ctrl", "alt", 0x51)),  # AltGr
        (("ж",), -1, ("ж",)),
    ],
)
def test_windows_characters_have_virtual_keys(controller, monkeypatch, chord, scan_result, expected):
    monkeypatch.setattr(
        ctypes, "windll", Mock(**{"user32.VkKeyScanW.return_value": scan_result}), raising=False
    )
    monkeypatch.setattr(sys, "platform", "win32")
    assert Keyboard().resolve_chord(chord) == expected


def test_macos_permission_is_checked(controller, monkeypatch):
    monkeypatch.setitem(sys.modules, "HIServices", Mock(**{"AXIsProcessTrusted.side_effect": [True, False]}))
    monkeypatch.setattr(sys, "platform", "darwin")
    Keyboard()
    with pytest.raises(KinactError, match="Accessibility"):
        Keyboard()
