"""The command that builds a shipped model."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from kinact.errors import KinactError
from kinact.recognition.model import Model
from kinact.recognition.provenance import TrainingSource
from kinact.training.pretraining.shipped.clips import FOLD_COUNT, Clip, iter_clips, list_items
from kinact.training.pretraining.shipped.recipes import RECIPES, Recipe
from kinact.training.pretraining.shipped.sampling import BatchSampler
from kinact.utils.console import print_stderr, show_progress, track_progress
lazy from kinact.training.pretraining.shipped.fitting import fit_network


def train_model(clips: Sequence[Clip], recipe: Recipe, step_count: int, seed: int) -> Model:
    """Train a shipped model.

    Parameters
    ----------
    clips
        The recorded clips, not yet labelled.
    recipe
        One of `RECIPES`.
    step_count
        The number of optimiser steps.
    seed
        Seeds every random choice.
    """
    sampler = BatchSampler([recipe.label_clip(clip) for clip in clips], recipe, np.random.default_rng(seed))
    with show_progress("Training") as report_progress:
        network = fit_network(sampler, recipe, step_count, seed, report_progress)
    recordings = defaultdict(list)
    for clip in clips:
        recordings[clip.dataset].append((clip.subject, clip.fingerprint))
    sources = tuple(TrainingSource.from_fingerprints(name, pairs) for name, pairs in recordings.items())
    return Model((network,), training_sources=sources)


def build_model(
    name: Annotated[str, typer.Argument(help=f"The model: {' or '.join(RECIPES)}.")],
    data: Annotated[Path, typer.Argument(help="The directory that holds the datasets in the model card.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The model file to write.")],
    hold_out: Annotated[
        int | None,
        typer.Option(min=0, max=FOLD_COUNT - 1, help="Omit every fourth subject, starting at this index."),
    ] = None,
    steps: Annotated[int | None, typer.Option(min=1, help="The number of optimiser steps.")] = None,
    seed: Annotated[int, typer.Option(min=0, help="Seeds every random choice.")] = 0,
) -> None:
    """Build a shipped model from public datasets. Needs the `pretrain` dependency group."""
    try:
        if name not in RECIPES:
            raise KinactError(f"The model is {name!r}; expected one of {', '.join(RECIPES)}.")
        if not output.parent.is_dir():
            raise KinactError(f"Cannot write {output}: the directory {output.parent} does not exist.")
        items = list_items(data, hold_out, is_held_out=False)
        clips = [
            clip
            for dataset, item in track_progress(items, "Reading", len(items))
            for clip in iter_clips(dataset, item, item.load())
        ]
        train_model(clips, RECIPES[name], steps or RECIPES[name].step_count, seed).save(output)
    except KinactError as error:
        print_stderr(str(error))
        raise typer.Exit(1) from error


if __name__ == "__main__":
    typer.run(build_model)
