"""Conversion of any joint layout to the 25 joints of a Kinect v2."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from kinact.skeleton import INFERRED, KINECT_V2, NOT_TRACKED, TRACKED, Frame, Layout
from kinact.skeleton.layout import SIDES
from kinact.skeleton.recording import has_valid_position
from kinact.skeleton.standard import get_landmark_weights
from kinact.utils.arrays import FloatArray

# Missing joint: (start, end, factor). Its position is start + factor * (end - start).
# An entry may use the joints of earlier entries.
_EXTRAPOLATIONS = {
    "SpineBase": ("MidHip", "MidShoulder", 0.0),
    "SpineMid": ("MidHip", "MidShoulder", 0.55),
    "SpineShoulder": ("MidHip", "MidShoulder", 1.05),
    "Neck": ("MidHip", "MidShoulder", 1.2),
    **{
        joint + side: (start + side, end + side, factor)
        for side in SIDES
        for joint, start, end, factor in (
            ("Hand", "Elbow", "Wrist", 1.3),
            ("HandTip", "Wrist", "Hand", 1.9),
            ("Thumb", "Wrist", "Hand", 1.2),
            ("Foot", "Knee", "Ankle", 1.15),
        )
    },
}


@lru_cache(maxsize=32)
def _compute_weights(layout: Layout) -> FloatArray:
    """Return the linear map from `layout`, shape (25, joints). An underivable joint has a zero row."""
    rows = {
        joint: get_landmark_weights(layout, joint) for joint in (*KINECT_V2.joints, "MidHip", "MidShoulder")
    }
    for joint, (start, end, factor) in _EXTRAPOLATIONS.items():
        if not rows[joint].any() and rows[start].any() and rows[end].any():
            rows[joint] = rows[start] + factor * (rows[end] - rows[start])
    return np.array([rows[joint] for joint in KINECT_V2.joints])


def convert_to_kinect_v2(frame: Frame) -> Frame:
    """Return `frame` in the Kinect v2 layout. Its own joints are unchanged, and derived ones are inferred.

    Parameters
    ----------
    frame
        A frame in any layout.
    """
    weights = _compute_weights(frame.layout)
    is_valid = has_valid_position(frame.positions)
    max_states = np.array(
        [TRACKED if joint in frame.layout else INFERRED for joint in KINECT_V2.joints], np.uint8
    )
    states = (
        np.where(weights != 0, frame.states[:, None], max_states[:, None]).min(axis=-1).clip(max=max_states)
    )
    is_derivable = weights.any(axis=1) & ~(~is_valid @ (weights != 0).T)
    positions = weights @ np.where(is_valid[..., None], frame.positions, 0) * is_derivable[..., None]
    return replace(
        frame, layout=KINECT_V2, positions=positions, states=np.where(is_derivable, states, NOT_TRACKED)
    )
