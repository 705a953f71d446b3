"""The transport controls of sources that play stored frames."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from kinact.formats import Dataset
from kinact.skeleton import Recording, Span


@dataclass(frozen=True)
class Playback:
    """The state of a replay.

    Parameters
    ----------
    item
        The index into the dataset's items; 0 for a single recording.
    title, recording, spans
        The current recording's name, frames and true labels.
    position, duration
        Seconds within `recording`.
    playing, speed, loop
        The transport settings. `speed` is a multiple of real time.
    """

    item: int
    title: str
    recording: Recording
    spans: tuple[Span, ...]
    position: float
    duration: float
    playing: bool
    speed: float
    loop: bool


@runtime_checkable
class Seekable(Protocol):
    """A source that can pause and seek. Its controls may be called from any thread, and never block."""

    name: str
    dataset: Dataset | None  # None for a single recording

    @property
    def playback(self) -> Playback:
        """The current position and settings."""

    def play(self) -> None:
        """Resume, or restart if the end was reached."""

    def pause(self) -> None:
        """Stop delivering frames."""

    def step(self, frames: int = 1) -> None:
        """Pause, and move by `frames` frames."""

    def seek(self, seconds: float) -> None:
        """Move to `seconds` within the current recording."""

    def jump(self, item: int) -> None:
        """Move to the start of the dataset's item with index `item`."""

    def set_playlist(self, items: Iterable[int] | None) -> None:
        """Play only the dataset's `items` after the current one; None selects all."""

    def set_speed(self, speed: float) -> None:
        """Play at `speed` times real time."""

    def set_loop(self, loop: bool) -> None:
        """Set whether playback restarts at the end."""
