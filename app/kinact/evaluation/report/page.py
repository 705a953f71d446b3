"""Results as tables and charts, and their rendering as one self-contained HTML file."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from kinact.errors import KinactError
from kinact.utils.files import atomic_write

CHART_WIDTH, CHART_HEIGHT = 440, 220
_SIGNATURE = '<meta name="generator" content="Kinact">'


@dataclass(frozen=True)
class Table:
    """A table of text.

    Parameters
    ----------
    title, header, rows, note
        Plain text. The note follows the table.
    text_column_count
        The number of left-aligned columns, which precede the numeric ones.
    """

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""
    text_column_count: int = 1


@dataclass(frozen=True)
class Chart:
    """Accuracies as a function of one setting.

    Parameters
    ----------
    title, setting, note
        Plain text. `setting` labels the x axis.
    values
        The setting's values, increasing.
    curves
        For each curve's name, an accuracy from 0 to 1 per value.
    """

    title: str
    setting: str
    values: Sequence[float]
    curves: dict[str, Sequence[float]]
    note: str = ""

    def to_table(self) -> Table:
        """Return the curves as a table of percentages."""
        rows = [(name, *map(format_percent, curve)) for name, curve in self.curves.items()]
        return Table(self.title, (self.setting, *(f"{value:g}" for value in self.values)), rows, self.note)

    def compute_ticks(self) -> list[float]:
        """Return the accuracies of the grid lines, from 1 downwards."""
        lowest = min(min(curve) for curve in self.curves.values())
        step = 0.05 if lowest >= 0.75 else 0.1 if lowest >= 0.5 else 0.2
        return [1 - step * tick for tick in range(int((1 - lowest) / step) + 2) if step * tick <= 1]

    def project_x(self, value: float) -> float:
        """Return the x coordinate in pixels of the setting's `value`."""
        return round(float(np.interp(value, (self.values[0], self.values[-1]), (0, CHART_WIDTH))), 1)

    def project_y(self, accuracy: float) -> float:
        """Return the y coordinate in pixels of `accuracy`."""
        return round(CHART_HEIGHT * (1 - accuracy) / (1 - self.compute_ticks()[-1]), 1)


@dataclass(frozen=True)
class ConfusionMatrix:
    """Counts of true and predicted labels.

    Parameters
    ----------
    title, note
        Plain text.
    labels
        The order of the rows and the columns.
    counts
        A row per true label, and a column per predicted label.
    """

    title: str
    labels: Sequence[str]
    counts: Sequence[Sequence[int]]
    note: str


@dataclass(frozen=True)
class Strip:
    """A clip as a row of stick figures.

    Parameters
    ----------
    caption, detail
        Two lines of plain text.
    path, width
        SVG path data, in a box of `width` by 100 units.
    """

    caption: str
    detail: str
    path: str
    width: int


@dataclass(frozen=True)
class Gallery:
    """A grid of `strips` under a `title`."""

    title: str
    strips: Sequence[Strip]


Section = Table | Chart | ConfusionMatrix | Gallery


@dataclass(frozen=True)
class Page:
    """A complete result.

    Parameters
    ----------
    title, subtitle
        Plain text.
    headlines
        The main figures, by name.
    sections
        The details, in order.
    """

    title: str
    subtitle: str
    headlines: dict[str, str] = field(default_factory=dict)
    sections: Sequence[Section] = ()

    def render_html(self) -> str:
        """Return the page as HTML, with all text escaped."""
        environment = Environment(
            loader=PackageLoader("kinact.evaluation.report"),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        environment.filters["kind"] = lambda section: type(section).__name__
        return environment.get_template("page.html").render(page=self, width=CHART_WIDTH, height=CHART_HEIGHT)

    def write(self, path: Path) -> None:
        """Write the HTML to `path`, atomically."""
        with atomic_write(path) as file:
            file.write(self.render_html().encode(errors="replace"))


def prepare_report_path(directory: Path) -> Path:
    """Create `directory` and return its index.html, so that a bad path fails before the evaluation."""
    path = directory / "index.html"
    if directory.is_file():
        raise KinactError(f"{directory} is a file. Give --report a directory, in which it writes index.html.")
    directory.mkdir(parents=True, exist_ok=True)
    if path.exists() and _SIGNATURE.encode() not in path.read_bytes():
        raise KinactError(f"{path} is not a Kinact report, so it is not replaced. Choose another directory.")
    return path


def format_percent(fraction: float) -> str:
    """Return `fraction` as a percentage with two decimals, without the sign."""
    return f"{100 * fraction:.2f}"
