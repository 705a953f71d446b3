"""The injectable clock, which tests replace so that they need not sleep."""

import time
from threading import Condition


class Clock:
    """The system's monotonic clock."""

    def now(self) -> float:
        """Return seconds since an arbitrary origin."""
        return time.perf_counter()

    def wait(self, condition: Condition, seconds: float) -> None:
        """Block until `condition` is notified or the timeout expires.

        Parameters
        ----------
        condition
            A condition whose lock the caller holds.
        seconds
            The timeout.
        """
        condition.wait(seconds)
