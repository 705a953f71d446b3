"""Frames, events and snapshots for tests of the window and its view model."""

from dataclasses import replace
from functools import cache

from kinact.events import Control, Event, GesturePhase, GestureUpdate
from kinact.sources.performer import merge_recordings, perform_idle
from kinact.sources.snapshot import Snapshot
from tests.sources.helpers import ScriptedSource

LABELS = ("duck", "kick")
MARKUP_LABEL = "<b>挥手</b> &amp; 👋"


@cache
def _create_idle_frame(bodies):
    positions = [(0.7 * index - 0.35 * (len(bodies) - 1), 2.4 + index % 2) for index in range(len(bodies))]
    recordings = (
        perform_idle(0.1, noise=0, body=body, position=position)
        for body, position in zip(bodies, positions, strict=True)
    )
    return merge_recordings(*recordings).frame(0)


def create_frame(*bodies, time=0.0):
    """Return a frame of `bodies` standing side by side, the first on the left and nearest."""
    return replace(_create_idle_frame(bodies or (1,)), time=time)


def create_event(label, body=1, time=0.0):
    return Event(body, label, 0.9, time)


def create_update(label, time, start=0.0, body=1, **fields):
    """Return the end of a completed gesture if `fields` has `end`, and otherwise a progress update."""
    phase = GesturePhase.END if "end" in fields else GesturePhase.PROGRESS
    return GestureUpdate(body, label, phase, time, start, **{"completed": "end" in fields, **fields})


def create_snapshot(**fields):
    """Return the snapshot of a live sensor that sees body 1, who is in control."""
    snapshot = Snapshot(
        ScriptedSource(), LABELS, create_frame(), frame_rate=30.0, control=Control(frozenset({1}), 1)
    )
    return replace(snapshot, **fields)
