"""The base class of skeleton sources: sensors, network receivers and replays."""

from abc import ABC, abstractmethod
from typing import Self

from kinact.skeleton import Frame, Span
from kinact.sources.preview import Preview

FRAME_SECONDS = 1 / 30  # a Kinect's frame period, the default where a source has none


class Source(ABC):
    """Delivers frames in real time, timed in seconds from its first frame.

    A live source delivers empty frames while nobody is in view, and reconnects after a failure.

    Attributes
    ----------
    name
        The display name.
    simulated
        Whether the body is simulated, which the user interface must state.
    spans
        The true labels of the current recording, if known.
    error_message
        The current error for the user, or None.
    discontinuity_count
        The number of frames so far that did not continue their predecessor, as after a seek.
    """

    name: str = ""
    simulated: bool = False
    spans: tuple[Span, ...] = ()
    error_message: str | None = None
    discontinuity_count: int = 0

    @abstractmethod
    def read(self, timeout: float) -> Frame | None:
        """Return the next frame, or None after a timeout. Raises EOFError at the end.

        Parameters
        ----------
        timeout
            The longest wait, in seconds.
        """

    def get_preview(self) -> Preview | None:
        """Return the picture behind the latest frame, if the source has one."""
        return None

    def close(self) -> None:  # noqa: B027 (optional for subclasses)
        """Release the source's resources. It may be called twice, and during a `read` on another thread."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
