"""`python -m kinact.training.pretraining.encoder`: pre-train the encoder on any labelled datasets."""

from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated

import typer

from kinact.errors import KinactError
from kinact.formats import read_dataset
from kinact.training.pretraining.encoder.clips import LabelledTrack, collect_clips
from kinact.training.pretraining.encoder.fit import fit_encoder
from kinact.utils.console import print_stderr, show_progress


def iter_tracks(directories: list[Path], excluded: list[str]) -> Iterator[LabelledTrack]:
    """Load the datasets in `directories`, without labels whose DATASET/SUBJECT/LABEL matches `excluded`."""
    for directory in directories:
        for item in read_dataset(directory).items:
            subject = item.subject or item.name
            spans = tuple(
                span
                for span in item.spans
                if not any(fnmatchcase(f"{directory.name}/{subject}/{span.label}", one) for one in excluded)
            )
            try:
                if spans:
                    yield LabelledTrack(directory.name, subject, item.load().main_body(), spans)
            except KinactError as error:
                print_stderr(f"Skipped {item.name}: {error}")


def pretrain_encoder(
    directories: Annotated[list[Path], typer.Argument(metavar="DATASET...")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="ENCODER.npz")],
    exclude: Annotated[
        list[str] | None,
        typer.Option(
            metavar="DATASET/SUBJECT/LABEL", help="A glob pattern of clips to hold out. Repeatable."
        ),
    ] = None,
    steps: Annotated[int, typer.Option(min=1)] = 7000,
    seed: int = 0,
) -> None:
    """Pre-train the encoder of taught gestures."""
    pools = collect_clips(iter_tracks(directories, exclude or []))
    for name, pool in zip(("Arm", "Trunk and legs"), pools, strict=True):
        if not pool.idle or not (pool.classes or pool.unlabelled):
            raise typer.BadParameter(
                f"{name}: the datasets need clips in which it moves and clips in which it rests."
            )
        clip_count = sum(map(len, pool.classes.values()))
        print_stderr(
            f"{name}: {clip_count} clips in {len(pool.classes)} classes, {len(pool.unlabelled)} unlabelled."
        )
    with show_progress("Pre-training") as progress:
        fit_encoder(pools, steps, seed, progress).save(output)


if __name__ == "__main__":
    typer.run(pretrain_encoder)
