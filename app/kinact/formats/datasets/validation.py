"""Checks of a dataset that need its recordings loaded."""

from dataclasses import replace

from kinact.errors import KinactError
from kinact.formats.datasets.item import Dataset, Item, Skipped
from kinact.skeleton import BACKGROUND_LABEL, Recording, Span
from kinact.utils.console import ProgressCallback

END_TOLERANCE_SECONDS = 0.1  # an action point on the last frame may have been rounded up
OVERSHOOT_SECONDS = 1.0


def describe_span(item: Item, span: Span) -> str:
    """Return the name of a take in messages, such as `ben.csv, “wave” at 3.5 to 5.2 s`.

    Parameters
    ----------
    item
        The take's recording.
    span
        One of `item.spans`.
    """
    if span.start is None or span.end is None:
        return f"{item.name}, “{span.label}”"
    times = f"{span.start:.6g}" if span.start == span.end else f"{span.start:.6g} to {span.end:.6g}"
    return f"{item.name}, “{span.label}” at {times} s"


def filter_spans_in_range(item: Item, recording: Recording) -> tuple[tuple[Span, ...], tuple[Skipped, ...]]:
    """Return the spans that overlap the recording, and a (name, reason) for each of the others.

    Parameters
    ----------
    item
        A dataset item.
    recording
        The result of `item.load()`.
    """
    spans, skipped = [], []
    duration = recording.duration
    # If a row starts past the end, one that ends far past it is also in the wrong unit, or cut short.
    has_late_span = any(
        span.start is not None and span.start > duration + OVERSHOOT_SECONDS for span in item.spans
    )
    for span in item.spans:
        if span.start is None or span.end is None:
            spans.append(span)
        elif span.end < -END_TOLERANCE_SECONDS:
            skipped.append((describe_span(item, span), "it is before the first frame of the file"))
        elif span.start >= duration + END_TOLERANCE_SECONDS * (span.start == span.end) or (
            has_late_span and span.end > duration + OVERSHOOT_SECONDS and span.label != BACKGROUND_LABEL
        ):
            reason = (
                f"it is past the end of the file, which lasts {duration:.1f} s (for times that are not "
                "seconds, name the columns start_ms and end_ms, or start_frame and end_frame)"
            )
            skipped.append((describe_span(item, span), reason))
        else:
            spans.append(span)
    return tuple(spans), tuple(skipped)


def require_items(dataset: Dataset) -> Dataset:
    """Return `dataset`, or raise a `KinactError` with the first reason if everything in it is skipped.

    Parameters
    ----------
    dataset
        Any dataset.
    """
    if dataset.skipped and not dataset.items:
        name, reason = dataset.skipped[0]
        raise KinactError(
            f"{dataset.directory} has nothing usable: {len(dataset.skipped)} skipped. {name}: {reason}."
        )
    return dataset


def validate_dataset(dataset: Dataset, progress: ProgressCallback | None = None) -> Dataset:
    """Load every recording, and move unreadable files and out-of-range spans to `skipped`.

    Parameters
    ----------
    dataset
        The result of `read_dataset`.
    progress
        Called with the number of recordings loaded, and their total.
    """
    items, skipped = [], list(dataset.skipped)
    for completed_count, item in enumerate(dataset.items):
        if progress:
            progress(completed_count, len(dataset.items))
        try:
            spans, skipped_spans = filter_spans_in_range(item, item.load())
        except KinactError as error:
            skipped.append((item.name, str(error).rstrip(".")))
            continue
        skipped += skipped_spans
        if spans or not item.spans:
            items.append(replace(item, spans=spans))
    return require_items(replace(dataset, items=tuple(items), skipped=tuple(skipped)))
