"""The text that the stage and the status bar derive from a snapshot."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum, auto

from kinact.events import Control, ControlPolicy
from kinact.gui.viewmodel.bodies import LABEL_SECONDS
from kinact.gui.viewmodel.changes import is_silent
from kinact.gui.viewmodel.marks import TrueLabels
from kinact.skeleton import BACKGROUND_LABEL
from kinact.sources.seekable import Seekable
from kinact.sources.snapshot import Snapshot

_TRUE_LABEL_LEAD_SECONDS = 1.0  # an event this long before a true label belongs to it


class Tone(Enum):
    """The meaning of a piece of text, which the theme maps to a colour."""

    NEUTRAL = auto()
    MUTED = auto()
    GOOD = auto()
    WARNING = auto()
    DANGER = auto()


@dataclass(frozen=True)
class CaptionLine:
    """One line in a bottom corner of the stage.

    Parameters
    ----------
    text
        Plain text.
    tone
        Selects the colour.
    is_emphasised
        Whether it is large and bold.
    """

    text: str
    tone: Tone = Tone.MUTED
    is_emphasised: bool = False


@dataclass(frozen=True)
class Prompt:
    """An instruction to the people in front of the sensor. An empty `title` displays nothing.

    Parameters
    ----------
    title
        What to do.
    detail
        A second, smaller line.
    error_message
        The source's error, if any.
    """

    title: str = ""
    detail: str = ""
    error_message: str = ""


def grade_prediction(predicted: Iterable[str], true: Iterable[str], known: Iterable[str]) -> Tone:
    """Return GOOD for a correct prediction, DANGER for a wrong one, and NEUTRAL if none could be correct.

    Parameters
    ----------
    predicted, true
        The recognised and the true labels.
    known
        The model's labels.
    """
    true_labels = set(true)
    if true_labels.issuperset(predicted):
        return Tone.GOOD
    return Tone.NEUTRAL if true_labels.isdisjoint(known) else Tone.DANGER


def build_source_caption(snapshot: Snapshot, *, is_fallback: bool, is_kiosk: bool) -> tuple[CaptionLine, ...]:
    """Return the lines that name the source.

    Parameters
    ----------
    snapshot
        The snapshot to display.
    is_fallback
        Whether the source is used only because no Kinect was found.
    is_kiosk
        Whether to omit addresses and file names. The simulated performer is always named.
    """
    source, playback = snapshot.source, snapshot.playback
    if source.simulated:
        reason = "because no Kinect was found" if is_fallback else "not a real person"
        return CaptionLine("Simulated performer", Tone.WARNING, True), CaptionLine(reason)
    if is_kiosk:
        return ()
    if playback is not None and isinstance(source, Seekable) and source.dataset is not None:
        subject = source.dataset.items[playback.item].subject
        dataset_text = f"{source.name}, person {subject}" if subject else source.name
        return CaptionLine(playback.title), CaptionLine(dataset_text)
    return (CaptionLine(source.name),)


def build_prediction_caption(snapshot: Snapshot, true_labels: TrueLabels) -> tuple[CaptionLine, ...]:
    """Return the true and the recognised label at the playback position.

    Parameters
    ----------
    snapshot
        The snapshot of a replay.
    true_labels
        Those of its current recording.
    """
    position = snapshot.playback.position if snapshot.playback else 0.0
    marks = true_labels.find_overlapping(position - LABEL_SECONDS, position + _TRUE_LABEL_LEAD_SECONDS)
    started_marks = [mark for mark in marks if mark.start <= position]
    mark = started_marks[-1] if started_marks else next(iter(marks), None)
    true_label = BACKGROUND_LABEL if mark is None else mark.text
    min_time = position - LABEL_SECONDS if mark is None else mark.start - _TRUE_LABEL_LEAD_SECONDS
    predicted = [event.label for event in snapshot.events[-1:] if event.time >= min_time]
    tone = grade_prediction(predicted, [true_label], snapshot.labels) if predicted else Tone.MUTED
    return (
        CaptionLine(f"True: {true_label}", Tone.WARNING, True),
        CaptionLine(f"Recognised: {predicted[0] if predicted else BACKGROUND_LABEL}", tone, True),
    )


def build_prompt(snapshot: Snapshot, *, is_kiosk: bool) -> Prompt:
    """Return what people must do before their gestures count.

    Parameters
    ----------
    snapshot
        The snapshot to display.
    is_kiosk
        Whether to omit everything about the sensor's state.
    """
    source, control = snapshot.source, snapshot.control
    if snapshot.frame is not None and snapshot.frame.bodies and not is_silent(snapshot):
        return _build_control_prompt(control)
    if is_kiosk:
        return Prompt("Step in and try a gesture", "Stand in the marked area" if control.zone else "")
    if isinstance(source, Seekable):
        return Prompt()
    # The sensor's own error goes on the empty stage, where it does not shift the layout.
    error_message = source.error_message if source.error_message == snapshot.error_message else None
    title = "Waiting for the sensor" if is_silent(snapshot) else "Step in front of the sensor"
    return Prompt(title, error_message=error_message or "")


def _build_control_prompt(control: Control) -> Prompt:
    if control.user is not None:
        return Prompt()
    if control.policy == ControlPolicy.RAISE_HAND:
        return Prompt("Raise a hand to take control", "Stand in the marked area" if control.zone else "")
    return Prompt("Step into the marked area" if control.zone else "")


def is_control_exclusive(control: Control) -> bool:
    """Return whether `control` gives one body control, as opposed to everybody."""
    return control.is_manual or control.policy != ControlPolicy.EVERYONE


def format_status(snapshot: Snapshot, is_paused: bool, latency_seconds: float | None) -> str:
    """Return the status bar's body count, frame rate and latency.

    Parameters
    ----------
    snapshot
        The snapshot to describe.
    is_paused
        Whether its replay is paused.
    latency_seconds
        From a frame's arrival to the end of its paint, if measured.
    """
    body_count = len(snapshot.frame.bodies) if snapshot.frame and (snapshot.frame_rate or is_paused) else 0
    parts = [{0: "nobody in view", 1: "1 person"}.get(body_count, f"{body_count} people")]
    if is_paused:
        parts.append("ended" if snapshot.ended else "paused")
    else:
        parts.append(f"{snapshot.frame_rate:.0f} frames per second")
        if latency_seconds is not None and snapshot.frame_rate:
            parts.append(f"{1000 * latency_seconds:.0f} ms latency")
    return "   ·   ".join(parts)
