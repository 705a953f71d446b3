"""Construction of pages from the scores of clips and streams."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from kinact.evaluation.clip_scores import ClipScore
from kinact.evaluation.clips import AFTER_POINT_SECONDS, BEFORE_POINT_SECONDS, Clip, JobLog, map_clips
from kinact.evaluation.matching import StreamScore
from kinact.evaluation.report.page import (
    ConfusionMatrix,
    Gallery,
    Page,
    Section,
    Strip,
    Table,
    format_percent,
)
from kinact.evaluation.streams import StreamEvaluation
from kinact.features.clips.motion import compute_clip_motion
from kinact.skeleton import Recording
from kinact.skeleton.standard import STANDARD
from kinact.utils.names import get_natural_sort_key

MAX_LISTED_FOLDS = 40
MAX_STRIPS = 12
MAX_MATRIX_LABELS = 200
STRIP_FIGURE_COUNT, FIGURE_WIDTH = 7, 60
POINTS_NOTE = (
    f"Clips run from {BEFORE_POINT_SECONDS:g} s before an action point to {AFTER_POINT_SECONDS:g} s after."
)
_FIGURE_UNITS_PER_METRE = 45


def build_clip_page(name: str, recipe: str, score: ClipScore) -> Page:
    """Return the accuracy by class and by fold.

    Parameters
    ----------
    name, recipe
        The names of the dataset and the recipe.
    score
        The evaluation's result.
    """
    subtitle = f"Recipe {recipe}, protocol {score.protocol}."
    if not score.has_disjoint_folds:
        subtitle += " The accuracy is the mean over folds."
    if any(prediction.clip.is_point for prediction in score.predictions):
        subtitle += f" {POINTS_NOTE}"
    classes = [
        (
            row["label"],
            str(row["tested"]),
            *(format_percent(row[key]) for key in ("recall", "precision", "f1")),
        )
        for row in score.compute_label_scores()
    ]
    sections = [Table("Classes", ("Label", "Test clips", "Recall %", "Precision %", "F1 %"), classes)]
    if 1 < len(score.folds) <= MAX_LISTED_FOLDS:
        folds = [
            (f.name, str(f.train_count), str(len(f.predictions)), format_percent(f.accuracy))
            for f in score.folds
        ]
        sections.append(Table("Folds", ("Fold", "Training clips", "Test clips", "Accuracy %"), folds))
    headlines = {
        "Accuracy": f"{format_percent(score.accuracy)}%",
        "Test clips": f"{score.test_clip_count:,}",
        "Folds": f"{len(score.folds):,}",
    }
    return Page(name, subtitle, headlines, sections)


def add_misclassified_clips(page: Page, score: ClipScore) -> Page:
    """Return `page` with the confusion matrix and the misclassified clips of `score`."""
    sections: list[Section] = list(page.sections)
    if len(score.labels) <= MAX_MATRIX_LABELS:
        note = "Rows are true labels and columns are predicted labels, counted over all folds."
        sections.insert(
            0, ConfusionMatrix("Confusion matrix", score.labels, score.compute_confusion_matrix(), note)
        )
    if errors := _count_errors(score):
        test_counts = Counter(prediction.clip for prediction in score.predictions)
        predicted = {
            clip: ", ".join(label for label, _ in counts.most_common()) for clip, counts in errors.items()
        }
        strips = [
            Strip(
                f"{clip.span.label}, predicted as {predicted[clip]}",
                clip.name,
                path,
                STRIP_FIGURE_COUNT * FIGURE_WIDTH,
            )
            for clip, path in map_clips(list(errors)[:MAX_STRIPS], _draw_stick_figures, JobLog())
        ]
        rows = [
            (
                clip.name,
                clip.item.subject or "",
                clip.span.label,
                predicted[clip],
                f"{counts.total()} of {test_counts[clip]}",
            )
            for clip, counts in errors.items()
        ]
        sections += [
            Gallery("Most often misclassified, on the standard body", strips),
            Table(
                "Misclassified clips",
                ("Clip", "Subject", "Label", "Prediction", "Errors"),
                rows,
                text_column_count=4,
            ),
        ]
    return replace(page, sections=sections)


def add_log(page: Page, log: JobLog) -> Page:
    """Return `page` with the notes and the skipped items of `log`."""
    tables = (
        Table("Notes", ("Note",), [(note,) for note in log.notes]),
        Table(f"Skipped: {len(log.skipped)}", ("Name", "Reason"), log.skipped, text_column_count=2),
    )
    return replace(page, sections=(*page.sections, *(table for table in tables if table.rows)))


def build_stream_page(name: str, method: str, evaluation: StreamEvaluation) -> Page:
    """Return the scores of continuous recordings, by gesture and by subject.

    Parameters
    ----------
    name
        The dataset's name.
    method
        A sentence that says which model was scored.
    evaluation
        The scores. If only some subjects were trained on, the headline figures are those of the others.
    """
    columns = ("F1 333 ms", "F1 1 s", "False positives per minute", "Median delay, ms")
    total, seen, unseen = evaluation.total, evaluation.seen, evaluation.unseen
    sections: list[Section] = []
    labels, counts = total.compute_confusion_matrix()
    if len(labels) <= MAX_MATRIX_LABELS:
        note = (
            "Rows are true labels and columns are events, within 1 s, for all subjects. The last column "
            "counts gestures without any event, and the last row counts events without a gesture."
        )
        sections.append(ConfusionMatrix("Confusion matrix", labels, counts, note))
    if seen.seconds:
        groups = [
            (title, str(score.gestures.total()), *_format_stream_cells(score))
            for title, score in (("Unseen", unseen), ("Seen in training", seen))
            if score.seconds
        ]
        sections.append(Table("Seen and unseen subjects", ("Subjects", "Gestures", *columns), groups))
    gestures = [
        (*(str(row[key]) for key in ("label", "gestures", "missed", "false")), *_format_f1_cells(row))
        for row in total.per_label()
    ]
    sections.append(
        Table("Gestures", ("Label", "Gestures", "Misses", "False positives", *columns[:2]), gestures)
    )
    if len(evaluation.subjects) > 1:
        subjects = [
            (
                (subject or "(no subject)") + " (seen)" * (subject in evaluation.seen_subjects),
                str(evaluation.subjects[subject].gestures.total()),
                *_format_stream_cells(evaluation.subjects[subject]),
            )
            for subject in sorted(evaluation.subjects, key=get_natural_sort_key)
        ]
        sections.append(Table("Subjects", ("Subject", "Gestures", *columns), subjects))
    subtitle = (
        f"{method} {total.gestures.total():,} gestures in {total.seconds / 60:.1f} minutes, scored by firing "
        f"time. Missed and false events are counted within 1 s. {_describe_training_overlap(evaluation)}"
    )
    headline = _format_stream_cells(unseen if unseen.seconds else total)
    return Page(name, subtitle, dict(zip(columns, headline, strict=True)), sections)


def _describe_training_overlap(evaluation: StreamEvaluation) -> str:
    if evaluation.seen.seconds and evaluation.unseen.seconds:
        return "The headline figures are those of the unseen subjects only."
    if evaluation.seen.seconds:
        return "The model was trained on all of these subjects, so expect other people to score lower."
    if evaluation.unseen.seconds:
        return "All subjects are unseen."
    return "The model does not record its training data, so these subjects may have been seen in training."


def _format_f1_cells(row: Mapping[str, Any]) -> tuple[str, str]:
    return f"{row['f1_333ms']:.3f}", f"{row['f1_1s']:.3f}"


def _format_stream_cells(score: StreamScore) -> tuple[str, ...]:
    summary = score.summary()
    delay = summary["median_delay_ms"]
    return (
        *_format_f1_cells(summary),
        f"{summary['false_per_minute']:.2f}",
        "-" if delay is None else f"{delay:.0f}",
    )


def _count_errors(score: ClipScore) -> dict[Clip, Counter[str]]:
    """Return the incorrect predictions of each misclassified clip, in decreasing order of count."""
    errors: defaultdict[Clip, Counter[str]] = defaultdict(Counter)
    for prediction in score.predictions:
        if not prediction.is_correct:
            errors[prediction.clip][prediction.label] += 1
    return dict(sorted(errors.items(), key=lambda pair: -pair[1].total()))


def _draw_stick_figures(recording: Recording) -> str:
    """Return SVG path data, viewed from 30 degrees to the side so that movement in depth is visible."""
    joints = compute_clip_motion(recording).joints
    x, y, z = joints[np.linspace(0, len(joints) - 1, STRIP_FIGURE_COUNT).astype(np.intp)].T
    left = (0.87 * x - 0.5 * z) * _FIGURE_UNITS_PER_METRE + FIGURE_WIDTH * (
        np.arange(STRIP_FIGURE_COUNT) + 0.5
    )
    top = 95 - (y - y.min(axis=0)) * _FIGURE_UNITS_PER_METRE
    return "".join(
        f"M{left[start, figure]:.0f} {top[start, figure]:.0f}L{left[end, figure]:.0f} {top[end, figure]:.0f}"
        for figure in range(STRIP_FIGURE_COUNT)
        for start, end in STANDARD.bones
    )
