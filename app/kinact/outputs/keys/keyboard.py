"""The system keyboard through pynput, with the platform differences that pynput leaves to its callers."""

import ctypes
import sys
from collections.abc import Collection
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from kinact.errors import KinactError

type Key = str | int  # a name in pynput's `Key`, a virtual-key code or X11 keysym, or a character

_WINDOWS_MODIFIER_BITS = {"shift": 0x100, "ctrl": 0x200, "alt": 0x400}  # of VkKeyScanW's result
_X11_SHIFT_MASK = 1
_MAX_LATIN1_KEYSYM = 0xFF  # up to here, a keysym is the character's code point


class Keyboard:
    """Presses and releases keys in the window that has the focus.

    Raises
    ------
    KinactError
        If pynput, a display or macOS's Accessibility permission is missing.
    """

    def __init__(self) -> None:
        if find_spec("pynput") is None:
            raise KinactError("Pressing keys needs Kinact's `keys` extra. Run: pip install pynput")
        try:
            self._pynput = import_module("pynput.keyboard")
        except ImportError as error:
            raise KinactError("Keys cannot be pressed without a display. Run Kinact on a desktop.") from error
        # Without the permission, macOS discards synthetic key events and reports no error.
        if sys.platform == "darwin" and not import_module("HIServices").AXIsProcessTrusted():
            raise KinactError(
                "macOS does not allow this program to press keys. Add your terminal under "
                "System Settings > Privacy & Security > Accessibility, and start Kinact again."
            )
        self._controller = self._pynput.Controller()

    @property
    def key_names(self) -> Collection[str]:
        """The names of the keys that are not characters."""
        return tuple(self._pynput.Key.__members__)

    def resolve_chord(self, chord: Collection[str]) -> tuple[Key, ...]:
        """Return the physical keys of a chord in the current layout, with the modifiers that they need.

        pynput sends a shifted character on Windows, and any character on X11, as text, which shortcuts and
        programs that poll the keyboard do not see.

        Parameters
        ----------
        chord
            Characters and names from `key_names`.
        """
        keys: list[Key] = []
        for name in chord:
            keys += self._resolve_character(name) if len(name) == 1 else [name]
        return tuple(dict.fromkeys(keys))

    def press_key(self, key: Key) -> None:
        """Press `key`, an element of a result of `resolve_chord`."""
        self._controller.press(self._convert_key(key))

    def release_key(self, key: Key) -> None:
        """Release `key`, an element of a result of `resolve_chord`."""
        self._controller.release(self._convert_key(key))

    def _convert_key(self, key: Key) -> Any:
        if isinstance(key, int):
            return self._pynput.KeyCode.from_vk(key)
        return self._pynput.Key.__members__.get(key, key)

    def _resolve_character(self, character: str) -> list[Key]:
        """Return the modifiers and key code that type `character`, or the character if no key has it."""
        code_point = ord(character)
        if sys.platform == "win32" and code_point <= 0xFFFF:
            result = ctypes.windll.user32.VkKeyScanW(code_point) & 0xFFFF
            if result != 0xFFFF:
                return [
                    *(name for name, bit in _WINDOWS_MODIFIER_BITS.items() if result & bit),
                    result & 0xFF,
                ]
        elif code_point <= _MAX_LATIN1_KEYSYM:
            _, mask = getattr(self._controller, "keyboard_mapping", {}).get(code_point, (None, None))
            if mask in (0, _X11_SHIFT_MASK):
                return ["shift", code_point] if mask else [code_point]
        return [character]
