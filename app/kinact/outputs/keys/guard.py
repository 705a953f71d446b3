"""A child process that releases held keys if Kinact is killed or crashes.

The operating system keeps a synthetic key down after the process that pressed it has ended.
"""

import json
import subprocess
import sys
from collections.abc import Iterable
from contextlib import suppress

from kinact.outputs.keys.keyboard import Key, Keyboard


class ReleaseGuard:
    """Starts the child process, and keeps it informed of the keys that are down."""

    def __init__(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            bufsize=0,
            # Signals that the terminal sends to Kinact must not reach the child.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )

    def set_pressed_keys(self, keys: Iterable[Key]) -> None:
        """Replace the keys that the child releases when this process ends.

        Parameters
        ----------
        keys
            In the order in which they were pressed.
        """
        assert self._process.stdin is not None
        with suppress(OSError):  # a service manager may stop the child first; keys must still be released
            self._process.stdin.write(json.dumps(list(keys)).encode() + b"\n")

    def close(self) -> None:
        """Make the child release the remaining keys, and wait for it to exit."""
        self._process.communicate()


def release_keys_at_eof() -> None:
    """Read standard input until the parent closes it or ends, and release the keys of the last line."""
    keys: list[Key] = []
    for line in sys.stdin:
        keys = json.loads(line)
    if keys:
        keyboard = Keyboard()
        for key in reversed(keys):
            keyboard.release_key(key)


if __name__ == "__main__":
    release_keys_at_eof()
