"""A summary as the bytes of a CSV file or an HTML page."""

import csv
import io
from collections import Counter
from datetime import datetime
from importlib.resources import files

lazy from jinja2 import Environment, StrictUndefined

from kinact.formats.text.tables import escape_formula
from kinact.outputs.summary.sets import Summary

CSV_COLUMNS = (
    *("set", "label", "repetition", "set_repetitions", "start", "end", "duration", "hold_seconds"),
    *("joint", "min_degrees", "max_degrees", "range_degrees", "body", "source", "item", "at"),
)


def render_csv(summary: Summary) -> bytes:
    """Return a table with one row per repetition, in UTF-8 with a byte order mark for spreadsheets.

    Parameters
    ----------
    summary
        With no sets, the table has only its header.
    """
    writer = csv.writer(text := io.StringIO(newline=""))
    writer.writerow(CSV_COLUMNS)
    for exercise_set in summary.sets:
        label, source, item = (
            escape_formula(each or "") for each in (exercise_set.label, *exercise_set.origin)
        )
        for repetition in exercise_set.repetitions:
            seconds = (repetition.start, repetition.end, repetition.duration, repetition.hold_seconds)
            angles = repetition.angles
            writer.writerow(
                [
                    *(exercise_set.number, label, repetition.number, exercise_set.repetitions[-1].number),
                    *(f"{value:z.2f}" for value in seconds),
                    repetition.joint or "",
                    *([f"{value:z.1f}" for value in (*angles, angles.degrees)] if angles else [""] * 3),
                    *(exercise_set.body, source, item, repetition.timestamp.isoformat(timespec="seconds")),
                ]
            )
    return text.getvalue().encode("utf-8-sig", errors="replace")


def render_html(summary: Summary) -> bytes:
    """Return a page with tables and SVG plots that loads no other file.

    Parameters
    ----------
    summary
        The sets to show.
    """
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    template = environment.from_string(files("kinact.outputs.summary").joinpath("summary.html").read_text())
    repetition_counts: Counter[str] = Counter()
    for exercise_set in summary.sets:
        repetition_counts[exercise_set.label] += len(exercise_set.repetitions)
    page = template.render(
        summary=summary,
        repetition_counts=repetition_counts,
        set_counts=Counter(exercise_set.label for exercise_set in summary.sets),
        timestamp=summary.sets[0].repetitions[0].timestamp if summary.sets else datetime.now(),
    )
    return page.encode(errors="replace")
