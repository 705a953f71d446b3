import pytest

from kinact.events import Control, ControlPolicy
from kinact.gui.viewmodel.texts import Prompt, build_prompt, build_source_caption, format_status
from kinact.skeleton.zone import Zone
from tests.support.snapshots import create_snapshot

ZONE = Zone(-1, 1, 1.5, 3)


@pytest.mark.parametrize(
    ("control", "expected"),
    [
        (Control(policy=ControlPolicy.RAISE_HAND), Prompt("Raise a hand to take control")),
        (Control(frozenset({1}), 1, policy=ControlPolicy.RAISE_HAND), Prompt()),
        (Control(zone=ZONE), Prompt("Step into the marked area")),
        (Control(frozenset({1}), 1, zone=ZONE), Prompt()),
    ],
)
@pytest.mark.parametrize("is_kiosk", [False, True])
def test_build_prompt_explains_how_to_take_control(control, expected, is_kiosk):
    assert build_prompt(create_snapshot(control=control), is_kiosk=is_kiosk) == expected


def test_kiosk_texts_omit_source_and_error():
    snapshot = create_snapshot(frame_rate=0.0, error_message="No frames")
    snapshot.source.error_message = "No frames"
    assert build_prompt(snapshot, is_kiosk=False) == Prompt(
        "Waiting for the sensor", error_message="No frames"
    )
    assert build_prompt(snapshot, is_kiosk=True) == Prompt("Step in and try a gesture")
    assert build_source_caption(snapshot, is_fallback=False, is_kiosk=True) == ()


@pytest.mark.parametrize("is_kiosk", [False, True])
@pytest.mark.parametrize(("is_fallback", "reason"), [(False, "not a real person"), (True, "no Kinect")])
def test_source_caption_names_simulated_performer(is_kiosk, is_fallback, reason):
    snapshot = create_snapshot()
    snapshot.source.simulated = True
    title, detail = build_source_caption(snapshot, is_fallback=is_fallback, is_kiosk=is_kiosk)
    assert title.text == "Simulated performer"
    assert reason in detail.text


def test_format_status():
    parts = format_status(create_snapshot(), False, 0.005).split("   ·   ")
    assert parts == ["1 person", "30 frames per second", "5 ms latency"]
    assert format_status(create_snapshot(), True, 0.005).endswith("paused")
