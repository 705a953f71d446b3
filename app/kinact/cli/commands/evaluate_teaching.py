"""`kinact evaluate-teaching`: the accuracy of gestures learnt from a few takes."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer
lazy from rich.console import Console
lazy from rich.table import Column, Table

from kinact.cli.read_options import add_read_options
from kinact.errors import KinactError
from kinact.utils.console import print_stderr, show_progress
lazy from kinact.evaluation import teaching
lazy from kinact.formats import read_dataset
lazy from kinact.formats.datasets.item import normalize_subject
lazy from kinact.recognition.matching.encoder import load_encoder
lazy from kinact.training.pipeline import Learner

_COLUMNS = {
    "Gestures": "{gestures}",
    "F1, 1 s": "{f1_1s:.3f}",
    "F1, 333 ms": "{f1_333ms:.3f}",
    "Untaught: false positives/min": "{untaught_false_per_minute:.2f}",
}


@add_read_options
def evaluate_teaching(
    directory: Annotated[
        Path, typer.Argument(metavar="DATASET", help="Continuous recordings or clips, with subjects.")
    ],
    takes: Annotated[int, typer.Option(metavar="N", min=1, help="Takes per gesture and teacher.")] = 3,
    teachers: Annotated[
        int,
        typer.Option(metavar="N", min=0, help="Other subjects who teach. With 0, each teaches themselves."),
    ] = 0,
    subjects: Annotated[str | None, typer.Option(metavar="1,3,5", help="Use only these subjects.")] = None,
    encoder: Annotated[
        Path | None,
        typer.Option(metavar="FILE.npz", help="A pre-trained encoder to use in place of the shipped one."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the results as one JSON object.")] = False,
    *,
    read_options: dict[str, Any],
) -> None:
    """Score teaching from a few takes, for the teacher or for other people.

    Half of the gestures are taught. Each subject's performances of those should be found, and the other
    half ignored. Then the halves swap. Clips are joined into streams.
    """
    dataset = read_dataset(directory, **read_options)
    if subjects is not None:
        requested = set(map(normalize_subject, subjects.split(",")))
        if unknown := requested - {item.subject for item in dataset.items} - {None}:
            raise KinactError(f"{directory} has no subject {min(map(str, unknown))}. Check --subjects.")
        dataset = replace(dataset, items=tuple(item for item in dataset.items if item.subject in requested))
    learner = Learner(load_encoder(encoder))
    with show_progress("Subjects") as report_progress:
        report = teaching.evaluate_teaching(dataset, takes, teachers, report_progress, learner)
    for name, reason in (*dataset.skipped, *report.skipped):
        print_stderr(f"Skipped {name}: {reason}")
    if as_json:
        details = {
            "labels": report.total.taught.per_label(),
            "people": [{"person": name, **score.summarize()} for name, score in report.subjects.items()],
        }
        typer.echo(json.dumps({"takes": takes, "teachers": teachers, **report.total.summarize(), **details}))
        return
    table = Table("Subject", *(Column(header, justify="right") for header in _COLUMNS), box=None)
    for name, score in (*report.subjects.items(), ("all", report.total)):
        table.add_row(name, *(cell.format_map(score.summarize()) for cell in _COLUMNS.values()))
    Console(markup=False, emoji=False, highlight=False).print(table)
