"""The One Euro filter (Casiez, Roussel and Vogel, CHI 2012)."""

import math

import numpy as np

from kinact.utils.arrays import FloatArray

SPEED_CUTOFF_HZ = 1.0
MIN_INTERVAL_SECONDS = 1e-3


class OneEuroFilter:
    """A causal low-pass filter whose cutoff rises with speed, so that it adds little lag to movement.

    Parameters
    ----------
    min_cutoff_hz
        The cutoff frequency at rest.
    cutoff_slope
        The increase of the cutoff, in hertz per unit of speed.
    """

    def __init__(self, min_cutoff_hz: float, cutoff_slope: float) -> None:
        self._min_cutoff_hz, self._cutoff_slope = min_cutoff_hz, cutoff_slope
        self._time: float | None = None

    def filter_value(self, value: FloatArray, time: float, scale: float = 1.0) -> FloatArray:
        """Return the smoothed value. Each element is filtered separately.

        Parameters
        ----------
        value
            The measurement, of the same shape in every call.
        time
            Its time in seconds.
        scale
            The length, in the units of `value`, in which speed is measured.
        """
        if self._time is None:
            self._smoothed, self._velocity = value, np.zeros_like(value)
        else:
            interval = max(time - self._time, MIN_INTERVAL_SECONDS)
            velocity = (value - self._previous_value) / (scale * interval)
            self._velocity += _compute_gain(SPEED_CUTOFF_HZ, interval) * (velocity - self._velocity)
            cutoff_hz = self._min_cutoff_hz + self._cutoff_slope * np.abs(self._velocity)
            self._smoothed = self._smoothed + _compute_gain(cutoff_hz, interval) * (value - self._smoothed)
        self._previous_value: FloatArray = value
        self._time = time
        return self._smoothed


def _compute_gain(cutoff_hz: FloatArray | float, interval_seconds: float) -> FloatArray | float:
    phase = math.tau * cutoff_hz * interval_seconds
    return phase / (1 + phase)
