"""`kinact train-classifier`, `classify` and `export-features`: the clip classifier outside an evaluation."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from kinact.cli import pages
from kinact.cli.read_options import add_read_options
from kinact.utils.console import print_stderr, show_progress
lazy from kinact.estimators.classifier_file import check_classifier_path, load_classifier, save_classifier
lazy from kinact.evaluation.clip_scores import create_predictions
lazy from kinact.evaluation.clips import JobLog
lazy from kinact.evaluation.descriptors import compute_descriptors, train_on_dataset
lazy from kinact.evaluation.export import (
    FEATURE_COLUMNS,
    PREDICTION_COLUMNS,
    check_output_path,
    collect_clips,
    write_features,
    write_predictions,
)
lazy from kinact.evaluation.protocols import get_dataset_kind
lazy from kinact.evaluation.recipes import create_estimator
lazy from kinact.formats import read_dataset

PathsArgument = Annotated[
    list[Path], typer.Argument(metavar="PATH...", help="Recordings, or directories of them, labelled or not.")
]


@add_read_options
def train_classifier(
    directory: pages.DatasetArgument,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="CLASSIFIER.joblib", help="The file to write.")
    ],
    recipe: pages.RecipeOption = "kinact",
    jobs: pages.JobsOption = None,
    *,
    read_options: dict[str, Any],
) -> None:
    """Train the clip classifier that `evaluate` scores, and save it.

    It learns from every labelled action of DATASET, and `kinact classify` applies it. For a model that
    recognises gestures live, use `kinact train`.
    """
    check_classifier_path(output)
    dataset, log = read_dataset(directory, **read_options), JobLog()
    estimator = create_estimator(recipe, get_dataset_kind(dataset))
    with pages.configure_workers(jobs, dataset.items), show_progress("Clips") as report_progress:
        clip_count = train_on_dataset(dataset, estimator, log, report_progress)
    pages.print_log(log)
    save_classifier(estimator, output)
    print_stderr(f"Wrote {output}, trained on {clip_count:,} clips of {', '.join(estimator.classes_)}.")


@add_read_options
def classify(
    classifier: Annotated[
        Path, typer.Argument(metavar="CLASSIFIER", help="A file from `kinact train-classifier`.")
    ],
    paths: PathsArgument,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="FILE.csv", help="Write a table with every label's probability."
        ),
    ] = None,
    as_json: pages.JsonOption = False,
    jobs: pages.JobsOption = None,
    *,
    read_options: dict[str, Any],
) -> None:
    """Classify clips with a saved clip classifier.

    A recording is one clip, unless its dataset marks actions in it. Each line has a clip's name, the
    predicted label and its probability. The exit status is 1 if a clip could not be classified.
    """
    estimator, log = load_classifier(classifier), JobLog()
    if output is not None:
        check_output_path(output, PREDICTION_COLUMNS)
    clips, _ = collect_clips(paths, read_options, log)
    with (
        pages.configure_workers(jobs, (clip.item for clip in clips)),
        show_progress("Clips") as report_progress,
    ):
        described = compute_descriptors(clips, estimator, log, report_progress)
    probabilities = estimator.compute_probabilities(described.views[:, 0])
    predictions = create_predictions(described.clips, estimator.classes_, probabilities)
    labels = estimator.classes_.astype(str).tolist()
    pages.print_log(log)
    if as_json:
        records = [
            prediction.to_record() | {"probabilities": row}
            for prediction, row in zip(predictions, probabilities.tolist(), strict=True)
        ]
        typer.echo(json.dumps({"labels": labels, "predictions": records} | log.to_record()))
    elif output is None:
        typer.echo(
            "\n".join(f"{each.clip.name}\t{each.label}\t{each.probability:.3f}" for each in predictions)
        )
    if outcomes := [prediction.is_correct for prediction in predictions if prediction.clip.span.label]:
        print_stderr(f"{sum(outcomes):,} of {len(outcomes):,} labelled clips are classified as labelled.")
    if output is not None:
        write_predictions(output, predictions, labels, probabilities)
        print_stderr(f"Wrote {output}: {len(predictions):,} clips.")
    if len(predictions) < len(clips):
        raise typer.Exit(1)


@add_read_options
def export_features(
    paths: PathsArgument,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="A .csv or .npz file to write.")
    ],
    recipe: pages.RecipeOption = "kinact",
    jobs: pages.JobsOption = None,
    *,
    read_options: dict[str, Any],
) -> None:
    """Write each clip's descriptor to a table or a NumPy archive.

    A recording is one clip, unless its dataset marks actions in it. The exit status is 1 if a clip could
    not be described.
    """
    check_output_path(output, FEATURE_COLUMNS, (".csv", ".npz"))
    log = JobLog()
    clips, kind = collect_clips(paths, read_options, log)
    estimator = create_estimator(recipe, kind)
    with (
        pages.configure_workers(jobs, (clip.item for clip in clips)),
        show_progress("Clips") as report_progress,
    ):
        described = compute_descriptors(clips, estimator, log, report_progress)
    pages.print_log(log)
    names = estimator.list_feature_names(described.layout)
    write_features(output, described.clips, recipe.lower(), names, described.views[:, 0])
    print_stderr(f"Wrote {output}: {len(described.clips):,} clips of {len(names):,} features.")
    if len(described.clips) < len(clips):
        raise typer.Exit(1)
