# ruff: noqa: E402
from tests.support.qt_fixtures import require_qt

require_qt()

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PyQt5.QtGui import QFontMetricsF

from kinact.gui.drawing import theme
from kinact.gui.drawing.text import fit_labels
from kinact.gui.widgets.bars import ConfidenceBars
from tests.support.gui import click_at, find_pixels, show_widget

BAR_COLOUR = theme.mix_colours(theme.RAISED, theme.ACCENT, 0.5)


@pytest.fixture
def bars(qt):
    return show_widget(qt, ConfidenceBars(), 200, 300)


def test_bar_length_is_proportional_to_confidence(bars):
    bars.set_labels(["a", "b", "c"])
    bars.show_confidences(np.array([np.nan, 0.4, 0.0]), [], 0.0)
    x, y = find_pixels(bars, BAR_COLOUR)
    assert x.max() == pytest.approx(80, abs=2)
    assert {bars.find_label_at(int(row)) for row in y} == {"b"}


def test_active_labels_get_rows_when_not_all_fit(qt, bars):
    bars.set_labels([f"gesture {number}" for number in range(50)])
    assert 40 not in bars.rows.label_indices
    bars.show_confidences(np.eye(50)[[0, 40]].sum(axis=0), ["gesture 45"], 0.0)
    assert {0, 40, 45} <= set(bars.rows.label_indices)
    with qt.waitSignal(bars.label_clicked) as signal:
        click_at(qt, bars, 50, 5)
    assert signal.args == ["gesture 0"]


@pytest.mark.parametrize("other_count", [1, 30])
def test_long_label_wraps_without_elision(bars, other_count):
    label = "Shoulder abduction, left side"
    bars.set_labels([label, *map(str, range(other_count))])
    assert bars.fitted_labels.texts[label].split() == label.split()


@given(st.lists(st.text("abW -_挥", max_size=60), max_size=4), st.integers(60, 300), st.integers(20, 100))
def test_fit_labels_stays_within_box(qapp, labels, width, height):
    fitted = fit_labels(labels, width, height, (10, 16))
    lines = [line for label in labels for line in fitted.texts[label].split("\n")]
    assert all(QFontMetricsF(fitted.font).horizontalAdvance(line) <= width + 1 for line in lines)
    assert fitted.height <= height
    assert fitted.is_elided == any("…" in line for line in lines)
