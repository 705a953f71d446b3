"""`kinact evaluate`: accuracy on a dataset, clip by clip or on continuous recordings."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from kinact.cli import pages
from kinact.cli.read_options import add_read_options
from kinact.errors import KinactError
from kinact.utils.console import print_stderr, show_progress
lazy from kinact.evaluation.clip_scores import evaluate_clips
lazy from kinact.evaluation.clips import JobLog
lazy from kinact.evaluation.protocols import build_stream_folds, get_dataset_kind
lazy from kinact.evaluation.recipes import create_estimator
lazy from kinact.evaluation.report.builders import (
    add_log,
    add_misclassified_clips,
    build_clip_page,
    build_stream_page,
)
lazy from kinact.evaluation.report.page import Page, prepare_report_path
lazy from kinact.evaluation.streams import evaluate_stream
lazy from kinact.formats import Dataset, read_dataset
lazy from kinact.recognition.model import Model
lazy from kinact.training.background import add_background

PROTOCOL_HELP = (
    "paper (the default on a published dataset), 5-fold or any other number, leave-one-subject-out, "
    "leave-one-out, half-subjects, one-third, two-thirds, subjects:1,3,5 or cameras:2,3 (these train)."
)


# The JSON record, the terminal's page, the report's page and the log.
# The annotations of a class would trigger the lazy imports.
type _Result = tuple[dict[str, Any], Page, Page, JobLog]


@add_read_options
def evaluate(
    directory: pages.DatasetArgument,
    recipe: pages.RecipeOption = "kinact",
    protocol: Annotated[
        str | None, typer.Option("--protocol", metavar="PROTOCOL", help=PROTOCOL_HELP)
    ] = None,
    stream: Annotated[
        bool, typer.Option("--stream", help="Score the live recogniser on the uncut recordings.")
    ] = False,
    model: Annotated[
        str | None,
        typer.Option(
            "--model",
            metavar="MODEL",
            help="Score this live model, and train none: a file, shipped or controls.",
        ),
    ] = None,
    background: Annotated[
        list[Path] | None,
        typer.Option(
            "--background", metavar="DATASET", help="With --stream, movement to ignore. May be repeated."
        ),
    ] = None,
    report: pages.ReportOption = None,
    as_json: pages.JsonOption = False,
    jobs: pages.JobsOption = None,
    *,
    read_options: dict[str, Any],
) -> None:
    """Train on part of a dataset and score the rest.

    Each labelled action is cut out and classified. With --stream, whole recordings run through the live
    recogniser instead, in four folds by subject. --model without --protocol scores every recording.
    The reading options apply to DATASET, and not to the --background datasets.
    """
    stream, recipe = stream or model is not None, recipe.lower()
    if stream and recipe != "kinact":
        raise KinactError(
            "--recipe is for clips, and --stream and --model score streams. Give one or the other."
        )
    if background and (model is not None or not stream):
        raise KinactError(
            "--background is training data for streams. Give it with --stream, and without --model."
        )
    dataset = read_dataset(directory, **read_options)
    report_path = None if report is None else prepare_report_path(report)
    with pages.configure_workers(jobs, dataset.items):
        if stream:
            result = _score_streams(dataset, protocol, model, background or [])
        else:
            result = _score_clips(dataset, recipe, protocol, has_report=report is not None)
    record, terminal_page, report_page, log = result
    pages.print_log(log)
    if as_json:
        typer.echo(json.dumps(record | log.to_record()))
    else:
        pages.print_page(terminal_page)
    if report_path is not None:
        add_log(report_page, log).write(report_path)
        print_stderr(f"Wrote {report_path}")


def _score_clips(dataset: Dataset, recipe: str, protocol: str | None, has_report: bool) -> _Result:
    estimator = create_estimator(recipe, get_dataset_kind(dataset))
    with show_progress("Clips, then folds") as report_progress:
        score = evaluate_clips(dataset, estimator, protocol, report_progress)
    page = build_clip_page(dataset.directory.resolve().name, recipe, score)
    report_page = add_misclassified_clips(page, score) if has_report else page
    return score.to_record() | {"recipe": recipe}, page, report_page, score.log


def _score_streams(
    dataset: Dataset, protocol: str | None, model_name: str | None, background: list[Path]
) -> _Result:
    model = None if model_name is None else Model.load(None if model_name == "shipped" else model_name)
    folds = None if model is not None and protocol is None else build_stream_folds(dataset, protocol)
    log = JobLog(notes=list(dataset.notes))
    if model is not None and (unknown := [label for label in dataset.labels if label not in model.labels]):
        log.notes.append(f"The model does not know {', '.join(unknown)}, which count as missed.")
    if folds is not None and (anonymous_count := sum(item.subject is None for item in dataset.items)):
        log.notes.append(f"Recordings without a subject are not tested: {anonymous_count:,}.")
    dataset = add_background(dataset, map(read_dataset, background))
    with show_progress("Recordings") as report_progress:
        evaluation = evaluate_stream(dataset, folds, model, report_progress)
    log.skipped += (*dataset.skipped, *evaluation.skipped)
    log.notes += evaluation.notes

    has_provenance = model is None or bool(model.training_sources)
    labels, confusion_matrix = evaluation.total.compute_confusion_matrix()
    record = {
        **evaluation.total.summary(),
        "seen": evaluation.seen.summary() if evaluation.seen.seconds else None,
        "unseen": evaluation.unseen.summary() if evaluation.unseen.seconds else None,
        "folds": [{"train": [] if model else train, "test": test} for train, test in folds or ()],
        "labels": labels,
        "confusion_matrix": confusion_matrix,
        "per_label": evaluation.total.per_label(),
        "people": [
            {"person": subject, "seen": subject in evaluation.seen_subjects if has_provenance else None}
            | score.summary()
            for subject, score in evaluation.subjects.items()
        ],
    }
    method = f"Model {model_name}." if model else "Each subject is scored by a model trained without them."
    page = build_stream_page(dataset.directory.resolve().name, method, evaluation)
    return record, page, page, log
