"""Keyframe interpolation, postural sway and sensor noise."""

import numpy as np

from kinact.skeleton import INFERRED, KINECT_V2, TRACKED
from kinact.sources.performer.kinematics import LIMB_PARAMETER_COUNT, Pose
from kinact.utils.arrays import FloatArray, IntArray

SWAY_INTERVAL_SECONDS = 1.4
# Standard deviations of all pose parameters but the last, the elevation, which does not sway.
_SWAY_SCALES = np.concatenate(
    [
        np.repeat([0.02, 0.005], LIMB_PARAMETER_COUNT // 2),  # arms, legs
        Pose(lean=0.7, twist=1.2, tilt=0.5, nod=2.0, stance=0.0).to_vector()[LIMB_PARAMETER_COUNT:-1],
    ]
)
_EXTREMITIES = ("Hand", "Thumb", "Foot")
_JITTER_METRES = np.array([0.004 if name.startswith(_EXTREMITIES) else 0.0015 for name in KINECT_V2.joints])
_HAND_INDICES = [KINECT_V2.index("HandLeft"), KINECT_V2.index("HandRight")]


def interpolate_keyframes(key_times: FloatArray, values: FloatArray, times: FloatArray) -> FloatArray:
    """Evaluate a monotone cubic Hermite spline, which never overshoots. Returns shape (times, width).

    SciPy's PCHIP has other tangents, and importing it would delay the demo's start.

    Parameters
    ----------
    key_times
        Strictly increasing seconds, shape (keyframes,).
    values
        The value at each keyframe, shape (keyframes, width).
    times
        Seconds at which to evaluate. The curve is constant outside `key_times`.
    """
    widths = np.diff(key_times)[:, None]
    slopes = np.diff(values, axis=0) / widths
    before, after = slopes[:-1], slopes[1:]
    tangents = np.zeros_like(values)  # zero at both ends and at local extrema
    np.divide(2 * before * after, before + after, out=tangents[1:-1], where=before * after > 0)
    left = np.clip(np.searchsorted(key_times, times, side="right") - 1, 0, len(widths) - 1)
    fraction = np.clip((times - key_times[left])[:, None] / widths[left], 0, 1)
    smoothstep = fraction**2 * (3 - 2 * fraction)
    tangent_term = (
        fraction * (1 - fraction) * ((1 - fraction) * tangents[left] - fraction * tangents[left + 1])
    )
    curve: FloatArray = (
        values[left] + smoothstep * (values[left + 1] - values[left]) + widths[left] * tangent_term
    )
    return curve


def generate_sway(times: FloatArray, rng: np.random.Generator) -> FloatArray:
    """Return slow postural drift to add to pose vectors, shape (times, 32).

    Parameters
    ----------
    times
        Increasing seconds from 0.
    rng
        The random number generator.
    """
    key_times = np.linspace(0, max(times[-1], 1e-3), round(times[-1] / SWAY_INTERVAL_SECONDS) + 2)
    drift = _SWAY_SCALES * rng.standard_normal((len(key_times), len(_SWAY_SCALES)))
    drift[[0, -1]] = 0  # so that looped and concatenated recordings are continuous
    return interpolate_keyframes(key_times, np.pad(drift, ((0, 0), (0, 1))), times)


def add_sensor_noise(
    positions: FloatArray, noise: float, rng: np.random.Generator
) -> tuple[FloatArray, IntArray]:
    """Return `positions` with jitter, and tracking states in which joints occluded by a hand are inferred.

    Parameters
    ----------
    positions
        Metres, shape (frames, 25, 3).
    noise
        The scale of the jitter; 1 resembles a Kinect v2.
    rng
        The random number generator.
    """
    occluded = np.zeros(positions.shape[:2], bool)
    for hand_index in _HAND_INDICES:
        x, y, z = np.moveaxis(positions - positions[:, hand_index, None], -1, 0)
        occluded |= (np.hypot(x, y) < 0.05) & (z > 0.15)
    jitter = rng.standard_normal((len(positions) + 1, *positions.shape[1:]))
    jitter = 0.7 * (jitter[1:] + jitter[:-1])  # tracking errors are correlated between frames
    scales = noise * _JITTER_METRES * np.where(occluded, 3, 1)
    return positions + scales[..., None] * jitter, np.where(occluded, INFERRED, TRACKED)
