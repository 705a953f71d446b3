"""A Kinect v1 recording as a small, turned person would appear to a tilted Kinect v2 at half rate."""

from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from kinact import Recording
from kinact.skeleton import KINECT_V2

# Medians of the rehab data's v2 bodies, in units of mid-hip to mid-shoulder.
V2_HEIGHTS = {"SpineBase": 0.0, "SpineMid": 0.63, "SpineShoulder": 1.1, "Neck": 1.25}
V2_HEAD_HEIGHT, V2_THIGH = 1.52, 0.69
V1_HEAD_HEIGHT, V1_THIGH = 1.77, 1.29
HIP_DROP = 0.4  # v2's hips sit lower, by this fraction of v1's torso


def convert_to_v2(recording):
    v1 = {joint: recording.positions[:, index] for index, joint in enumerate(recording.layout.joints)}
    hip, shoulder = (v1["HipLeft"] + v1["HipRight"]) / 2, (v1["ShoulderLeft"] + v1["ShoulderRight"]) / 2
    drop = -HIP_DROP * (shoulder - hip)
    torso = shoulder - hip - drop
    v2 = v1 | {joint: hip + drop + height * torso for joint, height in V2_HEIGHTS.items()}
    v2["Head"] = shoulder + (v1["Head"] - shoulder) * (1 + HIP_DROP) * (V2_HEAD_HEIGHT - 1) / (
        V1_HEAD_HEIGHT - 1
    )
    for side in ("Left", "Right"):
        v2["Hip" + side] = v1["Hip" + side] + drop
        thigh = (v1["Knee" + side] - v1["Hip" + side]) * (1 + HIP_DROP) * V2_THIGH / V1_THIGH
        for joint in ("Knee", "Ankle", "Foot"):
            v2[joint + side] = v2["Hip" + side] + thigh + v1[joint + side] - v1["Knee" + side]
        v2["HandTip" + side] = v2["Thumb" + side] = v1["Hand" + side]
    positions = np.stack([v2[joint] for joint in KINECT_V2.joints], axis=1)
    return replace(
        recording, layout=KINECT_V2, positions=positions, states=np.full(positions.shape[:2], 2, np.uint8)
    )


def distort_recording(recording, sign=1):
    """Apply v2 proportions, a scale of 0.8, 25 degrees of yaw and 10 of tilt, and decimate to 15 Hz."""
    body = convert_to_v2(recording)
    centre = body.positions.mean(axis=(0, 1))
    rotation = Rotation.from_euler("yx", (25 * sign, 10 * sign), degrees=True).as_matrix()
    body = replace(body, positions=0.8 * (body.positions - centre) @ rotation.T + centre)
    return Recording.from_frames(list(body)[::2], recording.name)
