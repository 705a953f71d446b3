"""`kinact train`: a model file from a dataset."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from kinact.cli.read_options import add_read_options
from kinact.errors import KinactError
from kinact.utils.console import print_stderr, show_progress
lazy from kinact.formats import Dataset, read_dataset
lazy from kinact.recognition.model import SHIPPED_MODEL_NAMES, Model, is_shipped_model_name
lazy from kinact.training.background import add_background
lazy from kinact.training.pipeline import Learner

_BESIDE_SHIPPED = "--beside-shipped"


class TrainCommand(TyperCommand):
    """Makes the value of `--beside-shipped` optional, which Typer does not support."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Parse `args`, in which `--beside-shipped` takes the next one only if it names a shipped model."""
        if _BESIDE_SHIPPED not in args:
            return super().parse_args(ctx, args)
        index = args.index(_BESIDE_SHIPPED) + 1
        if index < len(args) and is_shipped_model_name(args[index]):
            with suppress(typer.BadParameter):  # DATASET is missing, so the name is that of a directory
                return super().parse_args(ctx, args.copy())
        return super().parse_args(ctx, [*args[:index], "default", *args[index:]])


@add_read_options
def train(
    directory: Annotated[
        Path,
        typer.Argument(
            metavar="DATASET",
            help="A published dataset, or a directory with a labels.csv or with a subdirectory per gesture.",
        ),
    ],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="MODEL.joblib", help="The file to write.")
    ],
    background: Annotated[
        list[Path] | None,
        typer.Option("--background", metavar="DATASET", help="Movement to ignore. May be repeated."),
    ] = None,
    either_side: Annotated[
        list[str] | None,
        typer.Option("--either-side", metavar="LABEL", help="Accept it mirrored too. May be repeated."),
    ] = None,
    beside_shipped: Annotated[
        str | None,
        typer.Option(
            _BESIDE_SHIPPED,
            metavar="[NAME]",
            help="Keep a shipped model's gestures too: default or controls.",
        ),
    ] = None,
    *,
    read_options: dict[str, Any],
) -> None:
    """Learn a dataset's gestures, from action points, intervals or whole files.

    The reading options apply to DATASET, and not to the --background datasets.
    """
    _check_output(output)
    if beside_shipped is not None and not is_shipped_model_name(beside_shipped):
        raise KinactError(
            f"{_BESIDE_SHIPPED} is {beside_shipped!r}; expected {' or '.join(SHIPPED_MODEL_NAMES)}."
        )
    dataset = _add_background(_read_dataset(directory, read_options), background or [])
    sides = either_side or []
    if unknown := sorted(set(sides) - set(dataset.labels)):
        raise KinactError(f"{directory} has no gesture '{unknown[0]}'. It has: {', '.join(dataset.labels)}.")
    dataset = replace(dataset, either_side=dataset.either_side.union(sides), skipped=())
    with show_progress("Training") as report_progress:
        result = Learner().train(dataset, report_progress)
    for name, reason in result.skipped:
        print_stderr(f"Skipped {name}: {reason}")
    for warning in result.warnings:
        print_stderr(warning)
    model = result.model.merge_gestures(Model.load(beside_shipped)) if beside_shipped else result.model
    model.save(output)
    print_stderr(f"Wrote {output}, with the gestures {', '.join(model.labels)}.")
    with show_progress("Reviewing") as report_progress:
        sentences = result.review(report_progress)
    print_stderr("\n".join(sentences))


def _add_background(dataset: Dataset, directories: list[Path]) -> Dataset:
    others = [_read_dataset(directory) for directory in directories]
    combined, total_count = add_background(dataset, others), sum(len(other.items) for other in others)
    if omitted_count := len(dataset.items) + total_count - len(combined.items):
        print_stderr(
            f"Skipped {omitted_count:,} of {total_count:,} --background recordings: "
            "their labels name one of the gestures, or an equivalent action."
        )
    return combined


def _read_dataset(directory: Path, read_options: dict[str, Any] | None = None) -> Dataset:
    dataset = read_dataset(directory, **(read_options or {}))
    for note in dataset.notes:
        print_stderr(note)
    for name, reason in dataset.skipped:
        print_stderr(f"Skipped {name}: {reason}")
    return dataset


def _check_output(output: Path) -> None:
    """Fail before training if `output` cannot be written, or is a file other than a model."""
    if not output.parent.is_dir():
        raise KinactError(f"There is no directory {output.parent}. Create it, or choose another --output.")
    if output.exists():
        try:
            Model.load(output)
        except KinactError as error:
            raise KinactError(
                f"{output} exists and is not a model that this version can replace. Choose another name."
            ) from error
