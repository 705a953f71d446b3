"""Fitting text into a given space."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from PyQt5.QtCore import Qt
from PyQt5.QtGui import QFont, QFontMetricsF

from kinact.gui.drawing import theme

LINE_SPACING = 1.22  # in ems
_WORD = re.compile(r"[^ _-]*[ _-]*")  # with its trailing separators, after which a line may break


class FittedLine(NamedTuple):
    """One line of text, its font, and its width in pixels."""

    text: str
    font: QFont
    width: float


class FittedLabels(NamedTuple):
    """One font for a set of labels, each label's text with its line breaks, and whether any is elided."""

    font: QFont
    texts: dict[str, str]
    is_elided: bool

    @property
    def height(self) -> float:
        """The height of the label with the most lines, in pixels."""
        line_count = max((text.count("\n") + 1 for text in self.texts.values()), default=1)
        return line_count * LINE_SPACING * self.font.pixelSize()


@lru_cache(maxsize=256)
def fit_line(
    text: str, pixels: float, width: float, bold: bool = False, min_ratio: float = 0.5
) -> FittedLine:
    """Fit text on one line by shrinking it, and then by eliding its middle.

    Parameters
    ----------
    text
        Plain text.
    pixels
        The preferred font size.
    width
        The available width, in pixels.
    bold
        Whether the font is bold.
    min_ratio
        The smallest font size, as a fraction of `pixels`.
    """
    text = " ".join(text.split())
    font = theme.get_font(pixels, bold)
    natural_width = QFontMetricsF(font).horizontalAdvance(text)
    if natural_width <= width:
        return FittedLine(text, font, natural_width)
    font = theme.get_font(int(pixels * max(0.96 * width / natural_width, min_ratio)), bold)
    metrics = QFontMetricsF(font)
    text = metrics.elidedText(text, Qt.TextElideMode.ElideMiddle, width)
    return FittedLine(text, font, metrics.horizontalAdvance(text))


def fit_labels(
    labels: Sequence[str], width: float, height: float, pixel_range: tuple[float, float], bold: bool = False
) -> FittedLabels:
    """Return the largest font in which every label fits a box, wrapping between words.

    In the smallest font, a label that does not fit loses its middle, because names often differ at the end.

    Parameters
    ----------
    labels
        Plain text.
    width, height
        The box, in pixels.
    pixel_range
        The smallest and the largest font size.
    bold
        Whether the font is bold.
    """
    min_pixels = round(pixel_range[0])
    for pixels in range(max(round(pixel_range[1]), min_pixels), min_pixels - 1, -1):
        font = theme.get_font(pixels, bold)
        metrics, max_line_count = QFontMetricsF(font), max(int(height / (LINE_SPACING * pixels)), 1)
        texts, is_elided = {}, False
        for label in labels:
            lines = _wrap_words(label, metrics, width, max_line_count)
            elided = [metrics.elidedText(line, Qt.TextElideMode.ElideMiddle, width) for line in lines]
            is_elided |= elided != lines
            if is_elided and pixels > min_pixels:
                break
            texts[label] = "\n".join(elided)
        else:
            break
    return FittedLabels(font, texts, is_elided)


def _wrap_words(text: str, metrics: QFontMetricsF, width: float, max_line_count: int) -> list[str]:
    """Break `text` into lines; the last of `max_line_count` lines takes the remainder."""
    lines = [""]
    for word in filter(None, _WORD.findall(" ".join(text.split()))):
        is_full = lines[-1] and metrics.horizontalAdvance((lines[-1] + word).rstrip()) > width
        if is_full and len(lines) < max_line_count:
            lines.append("")
        lines[-1] += word
    return [line.rstrip() for line in lines]
