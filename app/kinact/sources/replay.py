"""The source that plays a recording or a dataset."""

import math
from bisect import bisect_right
from collections.abc import Iterable
from threading import Condition

import numpy as np

from kinact.errors import KinactError, format_error
from kinact.formats import Dataset
from kinact.skeleton import Frame, Recording, Span
from kinact.sources.seekable import Playback
from kinact.sources.source import Source
from kinact.utils.clock import Clock

MAX_GAP_SECONDS = 1.0  # a longer gap in a recording is shortened to this
MAX_CATCH_UP_SECONDS = 0.5  # after a longer stall, such as system sleep, pacing restarts from the present
BETWEEN_RECORDINGS_SECONDS = 0.2
ERROR_DISPLAY_SECONDS = 8.0


class Replay(Source):
    """Plays a recording or a dataset in real time. A frame's time is its position in the current recording.

    The controls may be called from any thread, and never wait for a file. After a seek, a step or a jump,
    one frame is delivered even while paused.

    Parameters
    ----------
    content
        A recording, or a dataset whose items are loaded as they are reached.
    spans
        The true labels of a recording.
    name
        The display name. Default: that of `content`.
    loop
        Whether playback restarts at the end.
    speed
        The multiple of real time; `math.inf` delivers frames as fast as they are read.
    simulated
        Whether the recording is of the simulated performer.
    clock
        The clock for pacing.
    """

    def __init__(
        self,
        content: Recording | Dataset,
        spans: tuple[Span, ...] = (),
        *,
        name: str = "",
        loop: bool = True,
        speed: float = 1.0,
        simulated: bool = False,
        clock: Clock | None = None,
    ) -> None:
        self._clock = clock or Clock()
        self.simulated = simulated
        self._condition = Condition()
        self._is_playing, self._loop, self._is_closed = True, loop, False
        self._item_index = 0
        self._playlist = [0]
        self._requested_item_index: int | None = None
        self._error_expiry_time = 0.0
        self._pending_frame_count = 0  # delivered immediately, even while paused
        self._next_index = 0  # within the current recording
        self._delivered_index: int | None = None  # None after a seek
        self._has_started = False
        self.set_speed(speed)
        if isinstance(content, Dataset):
            self.dataset: Dataset | None = content
            self.name = name or content.directory.resolve().name
            self.set_playlist(None)
            if content.items:
                self._load_first_readable(content, 0)
            if not hasattr(self, "_recording"):
                raise KinactError(
                    f"No recording in {content.directory} can be played. {self.error_message or ''}"
                )
        else:
            self.dataset = None
            self.name = name or content.name
            self._start_recording(_require_frames(content), self.name, spans)

    @property
    def playback(self) -> Playback:
        """The current position and settings."""
        with self._condition:
            return Playback(
                self._item_index,
                self._title,
                self._recording,
                self.spans,
                float(self._monotonic_times[self._current_index]),
                float(self._monotonic_times[-1]),
                self._is_playing and not self._is_at_end,
                self._speed,
                self._loop,
            )

    def play(self) -> None:
        """Resume, or restart if the end was reached."""
        with self._condition:
            if self._is_at_end:
                self.jump(self._playlist[0])
            self._is_playing = True
            self._restart_pacing()

    def pause(self) -> None:
        """Stop delivering frames."""
        with self._condition:
            self._is_playing = False

    def step(self, frames: int = 1) -> None:
        """Pause, and move by `frames` frames. A forward step skips none, and is no discontinuity."""
        with self._condition:
            self._is_playing = False
            if frames > 0:
                self._pending_frame_count += frames
                self._condition.notify_all()
            elif frames < 0:
                self._move_to_frame(max(self._current_index + frames, 0))

    def seek(self, seconds: float) -> None:
        """Move to `seconds` within the current recording."""
        with self._condition:
            self._move_to_frame(int(np.searchsorted(self._monotonic_times[:-1], seconds)))

    def jump(self, item: int) -> None:
        """Move to the start of the dataset's item with index `item`, modulo the item count."""
        with self._condition:
            if self.dataset is None:
                self._move_to_frame(0)
            else:
                self._requested_item_index = item % len(self.dataset.items)
                self._pending_frame_count = 1
                self._condition.notify_all()

    def set_playlist(self, items: Iterable[int] | None) -> None:
        """Play only the item indices `items` after the current item. None or empty selects all."""
        item_count = len(self.dataset.items) if self.dataset else 1
        with self._condition:
            self._playlist = sorted(set(items or ())) or list(range(item_count))

    def set_speed(self, speed: float) -> None:
        """Play at `speed` times real time; `math.inf` delivers frames as fast as they are read."""
        if not speed > 0:
            raise KinactError(f"A replay's speed must be above 0, not {speed}.")
        with self._condition:
            self._speed = speed
            self._restart_pacing()

    def set_loop(self, loop: bool) -> None:
        """Set whether playback restarts at the end."""
        with self._condition:
            self._loop = loop
            self._condition.notify_all()

    def close(self) -> None:
        """End playback, and any `read` in progress."""
        with self._condition:
            self._is_closed = True
            self._condition.notify_all()

    def read(self, timeout: float) -> Frame | None:
        """Return the next frame when due, or None after `timeout` seconds. Raises EOFError at the end."""
        deadline = self._clock.now() + timeout
        while True:
            if self.dataset is not None and self._requested_item_index is not None:
                self._load_first_readable(self.dataset, self._requested_item_index)
            with self._condition:
                now = self._clock.now()
                if now > self._error_expiry_time:
                    self.error_message = None
                if self._is_closed or self._is_at_end:
                    self._pending_frame_count = 0
                    raise EOFError
                if self._requested_item_index is not None:
                    continue
                due_time = (
                    now
                    if self._pending_frame_count
                    else self._next_due_time
                    if self._is_playing
                    else math.inf
                )
                if due_time > now:
                    if now >= deadline:
                        return None
                    self._clock.wait(self._condition, min(due_time, deadline) - now)
                elif self._next_index < len(self._recording):
                    return self._deliver_frame(now, due_time)
                else:
                    self.jump(self._list_following_items(self._item_index)[0])

    @property
    def _current_index(self) -> int:
        """The index of the last delivered frame or, after a seek, of the next."""
        return self._next_index if self._delivered_index is None else self._delivered_index

    @property
    def _is_at_end(self) -> bool:
        is_exhausted = self._next_index >= len(self._recording) and self._requested_item_index is None
        return is_exhausted and not self._list_following_items(self._item_index)

    def _list_following_items(self, item: int) -> list[int]:
        split_index = bisect_right(self._playlist, item)
        return self._playlist[split_index:] + (self._playlist[:split_index] if self._loop else [])

    def _deliver_frame(self, now: float, due_time: float) -> Frame:
        index = self._next_index
        if self._delivered_index is None and self._has_started:
            self.discontinuity_count += 1
        self._has_started, self._delivered_index, self._next_index = True, index, index + 1
        self._pending_frame_count = max(self._pending_frame_count - 1, 0)
        # Each frame is scheduled from the previous one's due time, so that oversleeping does not accumulate.
        base_time = due_time if now - due_time < MAX_CATCH_UP_SECONDS else now
        self._next_due_time = base_time + float(self._frame_intervals[index]) / self._speed
        return self._recording.frame(index)

    def _move_to_frame(self, index: int) -> None:
        self._next_index, self._delivered_index, self._pending_frame_count = index, None, 1
        self._condition.notify_all()

    def _restart_pacing(self) -> None:
        self._next_due_time = self._clock.now()
        self._condition.notify_all()

    def _start_recording(self, recording: Recording, title: str, spans: tuple[Span, ...]) -> None:
        self._recording, self._title, self.spans = recording, title, spans
        self._monotonic_times = np.maximum.accumulate(recording.times)  # a logger's clock may run backwards
        gaps = np.clip(np.diff(recording.times), 0, MAX_GAP_SECONDS)
        self._frame_intervals = np.append(gaps, BETWEEN_RECORDINGS_SECONDS)
        with self._condition:
            self._move_to_frame(0)

    def _load_first_readable(self, dataset: Dataset, first_index: int) -> None:
        """Start the first readable item at or after `first_index`. Files are read outside the lock."""
        requested_index = self._requested_item_index
        for index in (first_index, *self._list_following_items(first_index)):
            item = dataset.items[index]
            try:
                recording = _require_frames(item.load())
            except Exception as error:
                self.error_message = f"Skipped {item.name}. {format_error('Reading', error)}"
                self._error_expiry_time = self._clock.now() + ERROR_DISPLAY_SECONDS
                continue
            with self._condition:
                if (
                    self._requested_item_index == requested_index
                ):  # otherwise `jump` was called during the load
                    self._item_index, self._requested_item_index = index, None
                    self._start_recording(recording, item.name, item.spans)
            return
        if requested_index is not None:
            self._handle_unreadable_playlist()

    def _handle_unreadable_playlist(self) -> None:
        """End playback or, if looping, schedule a retry, because a drive may be reconnected."""
        with self._condition:
            self._requested_item_index, self._pending_frame_count = None, 0
            self._item_index, self._next_index = self._playlist[-1], len(self._recording)
            self._delivered_index = self._next_index - 1
            self._next_due_time = self._clock.now() + ERROR_DISPLAY_SECONDS / 2


def _require_frames(recording: Recording) -> Recording:
    if not len(recording):
        raise KinactError(f"{recording.name or 'The recording'} has no frames to play.")
    return recording
