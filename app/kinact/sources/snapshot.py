"""The state that the sensor thread publishes for the window."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from kinact.events import Control, Event, GestureUpdate
from kinact.features.streaming.window import Inspection
from kinact.skeleton import Frame
from kinact.sources.seekable import Playback
from kinact.sources.source import Source
from kinact.utils.arrays import FloatArray


@dataclass(frozen=True, slots=True, eq=False)
class Snapshot:
    """Everything that the window shows at one moment. It is the same object until something changes.

    Parameters
    ----------
    source
        The active source.
    labels
        The model's labels.
    frame
        The latest frame; None before the source's first.
    playback
        The position of a seekable source at that frame.
    arrival
        The clock's time when the frame arrived.
    frame_count
        Frames read so far, from all sources.
    elapsed
        As in `Reading`.
    discontinuity_count
        Rises at each seek, loop, and change of recording or source.
    confidences
        The scores of every body in view, in control or not, shape (labels,).
    events
        The latest events of the bodies in control since the last discontinuity, oldest first.
    open_gestures
        The latest update of each gesture that has started and not ended.
    completed_gestures
        The ends of the latest completed gestures since the last discontinuity, oldest first.
    control
        Who is in control.
    original_ids
        As in `Reading`.
    inspections
        Each body's covariances and PCA modes, after `SensorThread.set_inspecting`.
    frame_rate
        Frames per second; 0 while none arrive.
    error_message
        The current errors of the source, recognition and the listeners.
    ended
        Whether the source has reached its end.
    """

    source: Source
    labels: tuple[str, ...]
    frame: Frame | None = None
    playback: Playback | None = None
    arrival: float = 0.0
    frame_count: int = 0
    elapsed: float = 0.0
    discontinuity_count: int = 0
    confidences: Mapping[int, FloatArray] = field(default_factory=dict)
    events: tuple[Event, ...] = ()
    open_gestures: tuple[GestureUpdate, ...] = ()
    completed_gestures: tuple[GestureUpdate, ...] = ()
    control: Control = field(default_factory=Control)
    original_ids: Mapping[int, int] = field(default_factory=dict)
    inspections: Mapping[int, Inspection] = field(default_factory=dict)
    frame_rate: float = 0.0
    error_message: str | None = None
    ended: bool = False
