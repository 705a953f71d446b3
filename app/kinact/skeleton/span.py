"""Labelled time intervals."""

from dataclasses import dataclass

BACKGROUND_LABEL = "none"  # the label of background movement


@dataclass(frozen=True)
class Span:
    """A labelled interval of a recording.

    Parameters
    ----------
    label
        The gesture, or `BACKGROUND_LABEL`.
    start, end
        Seconds from the recording's first frame. Both None: the whole recording. Equal: an action point.
    body
        The performer's tracking id, or None if the labels do not give it.
    """

    label: str
    start: float | None = None
    end: float | None = None
    body: int | None = None
