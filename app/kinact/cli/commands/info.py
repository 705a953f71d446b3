"""`kinact info`: the contents of a recording or a dataset, and what the reader inferred."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer
lazy from rich.console import Console
lazy from rich.table import Table
lazy from rich.text import Text

from kinact.cli.read_options import add_read_options
from kinact.utils.console import show_progress
lazy from kinact.formats.summary import summarize_path

_MAX_SKIPPED_LINES = 30
_PIPE_WIDTH = 10_000  # no wrapping, so that a message can be searched for


@add_read_options
def info(
    path: Annotated[Path, typer.Argument(metavar="PATH", help="A recording or a dataset directory.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    *,
    read_options: dict[str, Any],
) -> None:
    """Describe a recording or a dataset, and how it was read."""
    with show_progress("Reading") as progress:
        summary = summarize_path(path.expanduser(), progress, **read_options)
    if as_json:
        typer.echo(json.dumps(summary))
        return
    table = Table.grid(padding=(0, 1))
    table.add_column(min_width=11)
    table.add_column(overflow="fold")
    for title, text in (
        _describe_dataset(summary) if "recordings" in summary else _describe_recording(summary)
    ):
        table.add_row(title, Text(_escape_controls(text.replace("\n", " "))))
    console = Console()
    if not console.is_terminal:
        console.width = _PIPE_WIDTH
    for line in console.render_lines(table, pad=False):
        typer.echo("".join(segment.text for segment in line).rstrip())


def _escape_controls(text: str) -> str:
    return "".join(character if character.isprintable() else repr(character)[1:-1] for character in text)


def _format_counts(counts: dict[str, int]) -> str:
    return ", ".join(f"{name} ({count})" for name, count in counts.items())


def _describe_recording(summary: dict[str, Any]) -> Iterator[tuple[str, str]]:
    rate = f", {summary['rate']:.3g} per second" if summary["rate"] else ""
    yield "Format", summary["format"]
    yield "Frames", f"{summary['frames']:,} in {summary['duration']:.1f} s{rate}"
    yield "Bodies", f"{len(summary['bodies'])}, seen in {summary['frames_with_a_body']:,} frames"
    yield "Joints", f"{summary['joints']}: {', '.join(summary['joint_names'])}"
    if summary["bodies"]:
        yield "Tracked", f"{summary['tracked']:.0%} of the joints"
    if summary["height"]:
        yield "Body", f"about {summary['height']:.1f} m tall, {summary['distance']:.1f} m from the sensor"
    if summary["labels"]:
        yield "Labels", _format_counts(summary["labels"])
    if summary["subject"]:
        yield "Subject", summary["subject"]
    for index, note in enumerate(summary["notes"]):
        yield "" if index else "Read as", note


def _describe_dataset(summary: dict[str, Any]) -> Iterator[tuple[str, str]]:
    yield "Dataset", summary["format"]
    yield "Recordings", f"{summary['recordings']:,}, with {summary['clips']:,} labelled actions"
    yield "Labels", _format_counts(summary["labels"]) or "none; add a labels.csv with the columns file,label"
    for title, key in (("Either side", "either_side"), ("Subjects", "subjects"), ("Cameras", "cameras")):
        if summary[key]:
            yield title, f"{len(summary[key])}: {', '.join(summary[key])}"
    for index, note in enumerate(summary["notes"]):
        yield "" if index else "Notes", note
    skipped = summary["skipped"]
    yield "Skipped", str(len(skipped) or "nothing")
    for entry in skipped[:_MAX_SKIPPED_LINES]:
        yield "", f"{entry['name']}: {entry['why']}"
    if len(skipped) > _MAX_SKIPPED_LINES:
        yield "", f"and {len(skipped) - _MAX_SKIPPED_LINES} more, which --json lists"
    if first := summary["first"]:
        yield (
            "First",
            f"{first['path']}: {first['format']}, {first['joints']} joints, {first['duration']:.1f} s",
        )
        for note in first["notes"]:
            yield "", note
