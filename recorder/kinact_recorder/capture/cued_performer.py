"""The simulated performer as a source for recording: it rests until it is cued."""

from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from kinact.skeleton import Frame, Recording
from kinact.sources.performer import FRAME_RATE, GESTURES, OTHER_GESTURES, perform_gestures, perform_idle
from kinact.sources.replay import Replay
from kinact.sources.source import Source
from kinact.utils.arrays import FloatArray
from kinact.utils.clock import Clock

MOVEMENTS = (*OTHER_GESTURES, *GESTURES)
HELD_POSES = ("t-pose", "raise-hand")
HOLD_SECONDS = 2.6  # long enough for the Relax cue
REACTION_SECONDS = 0.3
REST_SECONDS = 1.5
BLEND_FRAME_COUNT = 12


class CuedPerformer(Source):
    """Performs movements on request. Each repetition differs, so later ones are not among the takes.

    Parameters
    ----------
    clock
        The time source; the real one by default.
    seed
        The seed of the variation between repetitions.

    Attributes
    ----------
    playlist : sequence of str
        The movements that it performs in turn while none is cued.
    """

    simulated = True

    def __init__(self, clock: Clock | None = None, seed: int | None = None) -> None:
        self.playlist: Sequence[str] = ()
        self._clock = clock
        self._cues: deque[str] = deque(maxlen=1)
        self._rng = np.random.default_rng(seed)
        self._playlist_index = self._frame_count = self._blended_count = 0
        self._is_closed = False
        self._last_positions: FloatArray | None = None
        self._offset: FloatArray | float = 0.0
        self._start_rest()
        self.name = self._replay.name

    def cue_movement(self, movement: str) -> None:
        """Perform `movement`, one of `MOVEMENTS`, as soon as the current movement has ended."""
        self._cues.append(movement)

    def read(self, timeout: float) -> Frame | None:
        """Return the next frame, or None if it is not due within `timeout` seconds."""
        while not self._is_closed:
            if self._is_resting and self._cues:
                self._start_movement(self._cues.popleft())
            with suppress(EOFError):
                frame = self._replay.read(timeout)
                return None if frame is None else self._blend_frame(frame)
            playlist = self.playlist
            if self._is_resting and playlist:
                self._start_movement(playlist[self._playlist_index % len(playlist)])
                self._playlist_index += 1
            else:
                self._start_rest()
        raise EOFError

    def close(self) -> None:
        """Make `read` raise `EOFError`."""
        self._is_closed = True

    def _start_rest(self) -> None:
        self._start_clip(perform_idle(REST_SECONDS, seed=self._draw_seed()), is_resting=True)

    def _start_movement(self, movement: str) -> None:
        hold = HOLD_SECONDS if movement in HELD_POSES else None
        clip, _ = perform_gestures([movement], seed=self._draw_seed(), rest=REACTION_SECONDS, hold=hold)
        self._start_clip(clip, is_resting=False)

    def _draw_seed(self) -> int:
        return int(self._rng.integers(2**32))

    def _start_clip(self, clip: Recording, is_resting: bool) -> None:
        self._replay, self._is_resting = Replay(clip, loop=False, clock=self._clock), is_resting
        if self._last_positions is not None:
            self._replay.read(0)  # its first frame coincides with the previous clip's last
            self._offset, self._blended_count = self._last_positions - clip.positions[:1], 0

    def _blend_frame(self, frame: Frame) -> Frame:
        """Fade out the offset between the previous clip's last pose and this clip's first."""
        weight = max(1 - self._blended_count / BLEND_FRAME_COUNT, 0)
        self._last_positions = frame.positions + weight * self._offset
        self._blended_count += 1
        self._frame_count += 1
        return replace(frame, time=(self._frame_count - 1) / FRAME_RATE, positions=self._last_positions)
