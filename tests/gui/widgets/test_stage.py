# ruff: noqa: E402
from tests.support.qt_fixtures import require_qt

require_qt()

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from PyQt5.QtCore import QPointF, QRectF
from PyQt5.QtGui import QColor

from kinact.events import Control, ControlPolicy
from kinact.gui.drawing import theme
from kinact.gui.drawing.captions import Banner
from kinact.gui.drawing.floor import ZONE_COLOUR
from kinact.gui.viewmodel.bodies import LABEL_SECONDS
from kinact.gui.viewmodel.counter import CounterState
from kinact.gui.widgets.stage import Stage
from kinact.skeleton import KINECT_V1, PARTS, Frame, Layout
from kinact.skeleton.layout import FIFTEEN_JOINTS
from kinact.skeleton.recording import INFERRED
from kinact.skeleton.zone import Zone
from kinact.sources.performer import GESTURES, perform_gestures
from kinact.sources.preview import Preview
from tests.support.gui import (
    LEFT_BUTTON,
    click_at,
    count_pixels,
    drag_mouse,
    find_pixels,
    get_pixels,
    show_widget,
)
from tests.support.snapshots import MARKUP_LABEL, create_event, create_frame, create_update

COLOURS = dict(zip(PARTS, theme.PART_COLOURS, strict=True))
SIX_BODIES = tuple(2**63 + number for number in range(6))


@pytest.fixture
def stage(qt):
    return show_widget(qt, Stage(), 700, 600)


def list_badge_texts(stage):
    return [badge.text for badge in stage.badges]


def is_mirror_view(stage):
    right_x, left_x = (find_pixels(stage, COLOURS[part])[0].mean() for part in ("right arm", "left arm"))
    return right_x > left_x


def create_preview(frame):
    """Return a black 320 x 240 picture from a camera that faces the body, with a red right hand."""
    points = frame.positions[..., :2] * (-100, -100) + (120, 110)
    image = np.zeros((240, 320, 3), np.uint8)
    column, row = points[0, frame.layout.index("HandRight")].round().astype(int)
    image[row - 10 : row + 10, column - 10 : column + 10] = (255, 0, 0)
    return Preview(image, points)


@pytest.mark.parametrize("layout", [create_frame().layout, KINECT_V1, FIFTEEN_JOINTS], ids=len)
def test_stage_draws_parts_mirrored_in_their_colours(stage, layout):
    frame = create_frame()
    joints = [frame.layout.index(joint) for joint in layout.joints]
    stage.show_frame(Frame(0, layout, (1,), frame.positions[:, joints], frame.states[:, joints]))
    assert all(count_pixels(stage, colour) > 500 for colour in COLOURS.values())
    assert is_mirror_view(stage)
    assert stage.body_boxes[1].height() > stage.height() / 2


def test_untracked_joints_are_dimmed(stage):
    frame = create_frame()
    states = frame.states.copy()
    states[:, frame.layout.parts["left arm"]] = INFERRED
    stage.show_frame(replace(frame, states=states))
    assert not count_pixels(stage, COLOURS["left arm"])
    assert count_pixels(stage, COLOURS["right arm"])


def test_drag_rotates_view_and_double_click_resets_it(qt, stage):
    stage.show_frame(create_frame())
    with qt.assertNotEmitted(stage.body_clicked):
        drag_mouse(qt, stage, (100, 300), (490, 300))
    assert not is_mirror_view(stage)
    qt.mouseDClick(stage, LEFT_BUTTON)
    assert is_mirror_view(stage)


def test_label_is_large_and_expires_in_stream_time(stage):
    stage.show_frame(create_frame(), [create_event(MARKUP_LABEL)])
    assert list_badge_texts(stage) == [MARKUP_LABEL]
    assert stage.badges[0].font.pixelSize() >= stage.height() / 20
    stage.show_frame(create_frame(time=LABEL_SECONDS / 2))
    assert list_badge_texts(stage) == [MARKUP_LABEL]
    stage.show_frame(create_frame(time=LABEL_SECONDS))
    assert not stage.badges


def test_label_stays_during_hold(stage):
    stage.show_frame(create_frame(), [create_event("duck")])
    stage.show_frame(
        create_frame(time=9), open_gestures=[create_update("duck", 9, completed=True, hold_seconds=8)]
    )
    assert list_badge_texts(stage) == ["duck"]
    stage.show_frame(create_frame(time=10))
    assert not stage.badges


def test_discontinuity_removes_label(stage):
    stage.show_frame(create_frame(), [create_event("kick")])
    stage.show_frame(create_frame(), is_discontinuity=True)
    assert not stage.badges


@pytest.mark.parametrize("label", ["wave", "Shoulder abduction with both arms"])
@pytest.mark.parametrize(("zoom", "jump_metres"), [(1, 0), (1, 0.35), (1.4, 0), (2, 0)])
@pytest.mark.parametrize("gesture", ["raise-hand", "lift-arms"])
def test_label_never_covers_raised_hand(stage, gesture, zoom, jump_metres, label):
    recording = perform_gestures([gesture], noise=0, rest=0.1)[0]
    hands = [
        recording.layout.index(joint + side) for joint in ("Hand", "HandTip") for side in ("Left", "Right")
    ]
    stage.set_counter(CounterState(label, 1))
    for _ in range(30):
        stage.show_frame(recording.frame(0))
    stage.camera.set_view(0, stage.camera.pitch, zoom)
    for frame in list(recording)[::4]:
        frame = replace(frame, positions=frame.positions + np.array([0, jump_metres, 0]))
        stage.show_frame(frame, [create_event(label, frame.bodies[0], frame.time)])
        (badge,) = stage.badges
        assert not any(
            badge.box.contains(QPointF(x, y)) for x, y, _ in stage._scene.figures[0].projected[hands]
        )


@pytest.mark.parametrize("size", [(500, 400), (700, 600), (1900, 900)])
def test_crowd_badges_do_not_overlap_and_point_at_their_bodies(stage, size):
    stage.resize(*size)
    labels = dict(zip(SIX_BODIES, sorted(GESTURES, key=len)[6:], strict=True))
    stage.show_frame(create_frame(*SIX_BODIES), [create_event(label, body) for body, label in labels.items()])
    badges = {badge.text: badge for badge in stage.badges}
    assert set(badges) == {*labels.values(), *"123456"}
    assert not any(first.box.intersects(second.box) for first, second in combinations(stage.badges, 2))
    assert all(QRectF(stage.rect()).contains(badge.box) for badge in stage.badges)
    for body, label in labels.items():
        assert (
            stage.body_boxes[body].left() < badges[label].pointer_target.x() < stage.body_boxes[body].right()
        )


def test_occluded_body_keeps_number_and_label(stage):
    frame = create_frame(7, 8)
    stage.show_frame(frame, [create_event("kick", 7)])
    stage.show_frame(Frame(0.1, frame.layout, (8,), frame.positions[1:], frame.states[1:]))
    assert stage.body_numbers == {8: 2}
    stage.show_frame(create_frame(9, 7, 8, time=0.2))
    assert stage.body_numbers == {7: 1, 8: 2, 9: 3}
    assert "kick" in list_badge_texts(stage)


def test_departed_bodies_are_forgotten(stage):
    for visitor in range(2, 100):
        stage.show_frame(replace(create_frame(1, 2, time=2.0 * visitor), bodies=(1, visitor)))
    assert stage.body_numbers == {1: 1, 99: 2}
    assert set(stage.camera.anchors) == {1, 99}


def test_click_emits_body_under_pointer(qt, stage):
    stage.show_frame(create_frame(7, 8))
    bodies, centre = [], stage.body_boxes[8].center()
    stage.body_clicked.connect(bodies.append)
    click_at(qt, stage, centre.x(), centre.y())
    click_at(qt, stage, 2, 2)
    assert bodies == [8, None]


def test_user_in_control_is_tagged_and_others_are_dimmed(stage):
    stage.show_frame(create_frame(7, 8), control=Control(frozenset({8}), 8, policy=ControlPolicy.NEAREST))
    assert list_badge_texts(stage) == ["1", "In control"]
    assert find_pixels(stage, COLOURS["left leg"])[0].min() > stage.body_boxes[7].right()


def test_zone_is_drawn_around_body_inside_it(stage):
    stage.show_frame(create_frame(), control=Control(frozenset({1}), 1))
    assert not count_pixels(stage, ZONE_COLOUR)
    stage.show_frame(create_frame(), control=Control(frozenset({1}), 1, zone=Zone(-0.6, 0.6, 1.8, 3)))
    (x, y), box = find_pixels(stage, ZONE_COLOUR), stage.body_boxes[1]
    assert x.min() < box.left() < box.right() < x.max()
    assert y.max() > box.bottom()


def test_banner_replaces_counter_and_moves_bodies_down(stage):
    stage.set_counter(CounterState())
    stage.show_frame(create_frame())
    original_box = stage.body_boxes[1]
    stage.show_banner("3", "Get ready", 0.5)
    assert stage.body_boxes[1].top() > Banner.get_box(QRectF(stage.rect())).bottom()
    assert stage.dial is None
    stage.clear_banner()
    assert stage.body_boxes[1] == original_box


def test_counter_text_is_large(stage):
    stage.set_counter(CounterState("x", 8, hold_seconds=8.8, is_holding=True))
    _, count_y = find_pixels(stage, theme.TEXT)
    assert np.ptp(count_y[count_y < stage.dial.ring_box.bottom()]) > 0.12 * stage.height()
    assert np.ptp(find_pixels(stage, theme.GOOD)[1]) > 0.06 * stage.height()


def test_ring_length_is_proportional_to_progress(stage):
    pixel_counts = []
    for progress in (0.0, 0.25, 0.75):
        stage.set_counter(CounterState("x", 1, progress))
        pixel_counts.append(count_pixels(stage, theme.ACCENT))
    assert pixel_counts[0] == 0
    assert pixel_counts[2] / pixel_counts[1] == pytest.approx(3, rel=0.1)


@pytest.mark.parametrize("size", [(700, 600), (1200, 500)])
def test_picture_is_mirrored_and_aligned_with_skeleton(stage, size):
    stage.resize(*size)
    frame = create_frame()
    stage.show_frame(frame, preview=create_preview(frame))
    red, green, _ = np.moveaxis(get_pixels(stage.grab()), -1, 0)
    y, x = np.nonzero((red > 120) & (green < 20))
    hand = stage._scene.figures[0].projected[frame.layout.index("HandRight"), :2]
    assert ((x.min() + x.max()) / 2, (y.min() + y.max()) / 2) == pytest.approx(hand, abs=3)
    assert is_mirror_view(stage)


@pytest.mark.parametrize(
    "points", [np.empty((0, 25, 2)), np.full((1, 25, 2), np.nan)], ids=["none", "untracked"]
)
def test_picture_without_points_has_no_skeleton(stage, points):
    stage.show_frame(create_frame(), preview=Preview(np.full((30, 41, 3), 255, np.uint8), points))
    assert not stage.body_boxes
    assert QColor(stage.grab().toImage().pixel(350, 300)).lightness() > 120


@pytest.mark.parametrize("value", [np.nan, np.inf, 0.0, 1e30, 9000.0])
@pytest.mark.parametrize("joints", [slice(None), slice(0, 4), slice(7, 8)], ids=["all", "spine", "hand"])
def test_framing_recovers_from_outlier_frame(stage, value, joints):
    stage.show_frame(create_frame())
    original_box, positions = stage.body_boxes[1], create_frame().positions.copy()
    positions[:, joints] = value
    stage.show_frame(replace(create_frame(time=0.03), positions=positions), [create_event("kick")])
    stage.grab()
    for index in range(2, 90):
        stage.show_frame(create_frame(time=index / 30))
    assert (stage.body_boxes[1].center() - original_box.center()).manhattanLength() < 30


def test_layout_without_bones_is_drawn_as_dots(stage):
    frame = create_frame()
    layout = Layout(tuple(f"marker {index}" for index in range(len(frame.layout))))
    stage.show_frame(replace(frame, layout=layout))
    assert count_pixels(stage, COLOURS["spine"]) > 500


def test_partial_repaint_equals_full_repaint(qt, stage):
    for time in (0, 0.3, 0.9, 2.5, 2.6):
        stage.show_frame(create_frame(1, 2, time=time), [create_event("had-enough", 2)] * (time == 0.3))
        stage.set_counter(CounterState("had-enough", round(50 * time), time / 3, hold_seconds=10 * time))
        qt.wait(1)
        on_screen = get_pixels(stage.screen().grabWindow(stage.winId()))
        difference = np.abs(on_screen - get_pixels(stage.grab()))
        dial_left = round(stage.dial.box.left())
        assert difference[:, :dial_left].max() < 8
        assert difference[:, dial_left:].max() < 64  # Qt antialiases very large glyphs differently in a grab
