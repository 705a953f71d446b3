# ruff: noqa: E402
from tests.support.qt_fixtures import require_qt

require_qt()

import numpy as np
import pytest
from PyQt5.QtCore import QRectF, Qt
from PyQt5.QtGui import QPainter, QPixmap

from kinact.gui.drawing import theme
from kinact.gui.drawing.animation import Animation
from kinact.gui.drawing.frame_cache import FrameCache
from kinact.gui.widgets.guide import Guide
from kinact.gui.widgets.looping import LoopingFigure
from kinact.sources.performer import CONTROL_GESTURES, GESTURES, create_demonstration, perform_idle
from tests.support.gui import click_at, count_pixels, find_pixels, get_pixels, show_widget

LEFT_ARM_COLOUR = theme.PART_COLOURS[1]


@pytest.fixture
def guide(qt):
    guide = show_widget(qt, Guide(), 340, 560)
    guide.set_labels(GESTURES)
    return guide


def are_all_cards_visible(guide):
    return all(QRectF(guide.viewport().rect()).contains(box) for box in guide.cards.boxes.values())


@pytest.mark.parametrize("labels", [GESTURES, CONTROL_GESTURES], ids=["default", "controls"])
def test_shipped_gestures_have_card_figure_and_instruction(guide, labels):
    guide.set_labels(labels)
    for _ in labels:
        guide.cards.grab()
    assert tuple(guide.cards.boxes) == labels
    assert guide.cards.animations.keys() >= set(labels)
    assert all(map(guide.cards.get_instruction, labels))
    assert are_all_cards_visible(guide)


def test_guide_without_scrolling_shows_every_card(qt):
    guide = show_widget(qt, Guide(can_scroll=False), 460, 720)
    guide.set_labels([f"gesture {number}" for number in range(50)])
    assert len(guide.cards.boxes) == 50
    assert are_all_cards_visible(guide)


def test_click_toggles_enlarged_card(qt, guide):
    centre = guide.cards.boxes["bow"].center()
    click_at(qt, guide.cards, centre.x(), centre.y())
    assert list(guide.cards.boxes) == ["bow"]
    click_at(qt, guide.cards, centre.x(), centre.y())
    assert tuple(guide.cards.boxes) == GESTURES


def test_taught_gesture_uses_its_example(guide):
    guide.set_labels(["taught"])
    assert not count_pixels(guide.cards, LEFT_ARM_COLOUR)
    guide.set_examples({"taught": create_demonstration("wave"), "kick": create_demonstration("clap")})
    assert count_pixels(guide.cards, LEFT_ARM_COLOUR)
    assert not guide.cards.get_instruction("kick")


def test_long_labels_are_not_elided(guide):
    guide.set_labels([f"Standing shoulder abduction, left side {number}" for number in range(12)])
    assert not guide.cards.fitted_labels.is_elided


def test_pause_freezes_figures_except_enlarged(guide):
    def is_animated():
        guide.cards.seconds = 0.0
        first = get_pixels(guide.cards.grab())
        guide.cards.seconds = 1.0
        return (first != get_pixels(guide.cards.grab())).any()

    guide.set_labels(["kick"])
    assert is_animated()
    guide.set_paused(True)
    assert not is_animated()
    guide.enlarge_card("kick")
    assert is_animated()


def render_frame(cache, seconds):
    pixmap = QPixmap(120, 140)
    pixmap.fill(Qt.GlobalColor.black)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        cache.draw(painter, seconds)
    return get_pixels(pixmap)


@pytest.mark.parametrize("label", ["lift-arms", "kick"])
def test_frame_cache_respects_max_bytes_with_same_output(qt, label):
    animation, box = Animation(create_demonstration(label)), QRectF(5, 5, 110, 130)
    large, small = (FrameCache(animation, box, 1.0, max_bytes) for max_bytes in (10**7, 10**5))
    for seconds in np.arange(0, 8, 0.2):
        assert np.abs(render_frame(large, seconds) - render_frame(small, seconds)).mean() < 0.1
    assert 0 < small.cached_bytes <= 10**5 < large.cached_bytes


def test_looping_figure_freezes_and_accepts_empty_recording(qt):
    figure = show_widget(qt, LoopingFigure(create_demonstration("lift-arms")), 200, 240)
    arm_tops = []
    for seconds in (0.0, 1.4):
        figure.freeze_at(seconds)
        arm_tops.append(find_pixels(figure, LEFT_ARM_COLOUR)[1].min())
    assert arm_tops[1] < arm_tops[0] - 30
    figure.set_recording(perform_idle(1).only(99))
    assert not count_pixels(figure, LEFT_ARM_COLOUR)
