"""The output that presses keys."""

import logging
import math
from collections.abc import Hashable, Sequence
from contextlib import ExitStack
from pathlib import Path
from threading import Condition, Event, RLock, Thread

from kinact.errors import format_error
from kinact.events import GesturePhase, Reading
from kinact.outputs.keys.guard import ReleaseGuard
from kinact.outputs.keys.keyboard import Key, Keyboard
from kinact.outputs.keys.keymap import Chord, read_keymap, resolve_bindings
from kinact.outputs.output import Output
from kinact.utils.clock import Clock

MIN_PRESS_SECONDS = 0.05  # programs that poll the keyboard once per video frame miss a shorter press
DELIVERY_SECONDS = 0.5  # the time that a press may take to reach a busy window
HOLD_TIMEOUT_SECONDS = 1.5  # held keys are released after this long without a reading, as in a paused replay
WATCHDOG_INTERVAL_SECONDS = 0.25
_TAP = "tap"  # the owner of the keys that are pressed briefly; a held key's owner is (body, label)
_logger = logging.getLogger(__name__)


class KeyOutput(Output):
    """Presses a gesture's keys once when it is recognised, and holds them until it ends if so bound.

    Parameters
    ----------
    path
        The key map file.
    labels
        The labels of the initial model, against which the key map is checked.
    clock
        The time source.
    """

    name = "Pressing keys"

    def __init__(self, path: Path, labels: Sequence[str], *, clock: Clock | None = None) -> None:
        self._keyboard = Keyboard()
        self._bindings = read_keymap(path, self._keyboard.key_names)
        self._labels = tuple(labels)
        self._bindings_by_label = resolve_bindings(self._bindings, labels)
        self._clock = clock or Clock()
        self._lock = RLock()
        self._closed = Event()
        self._keys_by_owner: dict[Hashable, tuple[Key, ...]] = {}
        self._pressed_keys: list[Key] = []  # the union of the owners' keys, in the order of pressing
        self._recognised_gestures: set[tuple[int, str]] = set()  # the open ones that are bound to a hold
        self._press_time = self._release_time = self._reading_time = -math.inf
        self._guard: ReleaseGuard | None = None
        if any(binding.is_hold for binding in self._bindings):
            self._guard = ReleaseGuard()
            Thread(target=self._run_watchdog, name="kinact-keys", daemon=True).start()

    @property
    def has_recent_press(self) -> bool:
        """Whether a key event that arrives now probably comes from this output."""
        return bool(self._pressed_keys) or self._clock.now() - self._release_time < DELIVERY_SECONDS

    def send(self, reading: Reading) -> None:
        """Press and release the keys of the gestures in `reading`. After an error, no key is down."""
        with self._lock:
            if self._closed.is_set():
                return
            try:
                self._process_reading(reading)
            except BaseException:
                self._release_all_keys()
                raise
            self._reading_time = self._clock.now()

    def release_expired_holds(self) -> None:
        """Release every key if no reading has arrived for `HOLD_TIMEOUT_SECONDS`."""
        with self._lock:
            if self._clock.now() - self._reading_time > HOLD_TIMEOUT_SECONDS:
                self._release_all_keys()

    def close(self) -> None:
        """Release every key, and ignore further readings."""
        with self._lock, ExitStack() as stack:
            self._closed.set()
            if self._guard is not None:
                stack.callback(self._guard.close)
            self._release_all_keys()
        self._guard = None

    def _process_reading(self, reading: Reading) -> None:
        if reading.is_discontinuity or reading.labels != self._labels:
            self._release_all_keys()
            self._recognised_gestures.clear()
        if reading.labels != self._labels:
            self._labels, self._bindings_by_label = reading.labels, {}
            self._bindings_by_label = resolve_bindings(self._bindings, reading.labels)
        for update in reading.updates:
            binding, gesture = self._bindings_by_label.get(update.label), (update.body, update.label)
            if binding and binding.is_hold and update.completed and gesture not in self._recognised_gestures:
                self._recognised_gestures.add(gesture)
                self._press_chord(gesture, binding.chord)
            if update.phase == GesturePhase.END:
                self._recognised_gestures.discard(gesture)
                self._release_chord(gesture)
        for event in reading.events:
            if (binding := self._bindings_by_label.get(event.label)) and not binding.is_hold:
                self._press_chord(_TAP, binding.chord)
                self._release_chord(_TAP)

    def _press_chord(self, owner: Hashable, chord: Chord) -> None:
        self._keys_by_owner[owner] = keys = self._keyboard.resolve_chord(chord)
        for key in keys:
            if key not in self._pressed_keys:
                self._pressed_keys.append(key)
                self._update_guard()
                self._keyboard.press_key(key)
        self._press_time = self._clock.now()

    def _release_chord(self, owner: Hashable) -> None:
        if self._keys_by_owner.pop(owner, None):
            if (delay := self._press_time + MIN_PRESS_SECONDS - self._clock.now()) > 0:
                with (condition := Condition()):
                    self._clock.wait(condition, delay)
            self._release_unowned_keys()

    def _release_all_keys(self) -> None:
        self._keys_by_owner.clear()
        self._release_unowned_keys()

    def _release_unowned_keys(self) -> None:
        """Release in reverse order. If one release fails, the others still run, and it is retried later."""
        with ExitStack() as stack:
            for key in self._pressed_keys:
                if not any(key in keys for keys in self._keys_by_owner.values()):
                    stack.callback(self._release_key, key)

    def _release_key(self, key: Key) -> None:
        self._keyboard.release_key(key)
        self._release_time = self._clock.now()
        self._pressed_keys.remove(key)
        self._update_guard()

    def _update_guard(self) -> None:
        if self._guard is not None:
            self._guard.set_pressed_keys(self._pressed_keys)

    def _run_watchdog(self) -> None:
        try:
            while not self._closed.wait(WATCHDOG_INTERVAL_SECONDS):
                self.release_expired_holds()
        except Exception as error:
            _logger.error("%s", format_error(self.name, error))  # `close` retries, and raises
