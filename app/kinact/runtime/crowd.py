"""An endless simulated crowd, for soak tests."""

from collections.abc import Sequence
from dataclasses import replace
from threading import Condition

import numpy as np

from kinact.skeleton import KINECT_V2, Frame, Recording
from kinact.sources.performer import (
    FRAME_RATE,
    GESTURES,
    MOVEMENT_NAMES,
    merge_recordings,
    perform_gestures,
    perform_idle,
)
from kinact.sources.source import Source
from kinact.utils.clock import Clock

RESIDENT_BODY = 1  # the tracking id that never leaves
FRAMES_PER_MINUTE = round(60 * FRAME_RATE)
_VISITOR_POSITIONS = ((-1.0, 3.2), (1.0, 3.2), (-1.7, 3.9), (1.7, 3.9), (0.4, 4.2))
_MIN_KINECT_ID = 2**56


class Crowd(Source):
    """One resident gestures throughout, while five new visitors enter, gesture and leave each minute.

    Every minute is identical except for the visitors' ids, so any two minutes can be compared.

    Parameters
    ----------
    clock
        Paces `read`; the real clock by default.
    labels
        The resident performs up to twelve of these that the performer knows, or else the default gestures.
    """

    name = "Simulated crowd"
    simulated = True

    def __init__(self, clock: Clock | None = None, labels: Sequence[str] = ()) -> None:
        visitors = [
            perform_gestures(GESTURES[seed::5], seed=seed, body=2 + seed, position=position, walk=True)[0]
            for seed, position in enumerate(_VISITOR_POSITIONS)
        ]
        gestures = [label for label in labels if label in MOVEMENT_NAMES][: len(GESTURES)] or GESTURES
        self._minute = merge_recordings(
            _create_resident_minute(gestures), *visitors, delays=(0, 4, 7, 10, 13, 16)
        )
        self._clock, self._condition = clock or Clock(), Condition()
        self._start_time: float | None = None
        self._delivered_count = 0

    def get_frame(self, index: int) -> Frame:
        """Return the frame with the number `index`, counted from the start of the stream."""
        minute, index_in_minute = divmod(index, FRAMES_PER_MINUTE)
        frame = self._minute.frame(index_in_minute)
        bodies = tuple(
            body if body == RESIDENT_BODY else _MIN_KINECT_ID + 8 * minute + body for body in frame.bodies
        )
        return replace(frame, time=index / FRAME_RATE, bodies=bodies)

    def read(self, timeout: float) -> Frame | None:
        """Return the next frame when it is due, or None after `timeout` seconds."""
        now = self._clock.now()
        if self._start_time is None:
            self._start_time = now
        delay = self._start_time + self._delivered_count / FRAME_RATE - now
        if delay > 0:
            with self._condition:
                self._clock.wait(self._condition, min(delay, timeout))
        if delay > timeout:
            return None
        self._delivered_count += 1
        return self.get_frame(self._delivered_count - 1)


def _create_resident_minute(gestures: Sequence[str]) -> Recording:
    """Return exactly one minute: the gestures, then standing still."""
    parts = perform_gestures(gestures, rest=1.5)[0], perform_idle(60)
    return Recording.from_rows(
        KINECT_V2,
        np.arange(FRAMES_PER_MINUTE) / FRAME_RATE,
        np.concatenate([part.positions for part in parts])[:FRAMES_PER_MINUTE],
        np.full(FRAMES_PER_MINUTE, RESIDENT_BODY),
        np.concatenate([part.states for part in parts])[:FRAMES_PER_MINUTE],
    )
