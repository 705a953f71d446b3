"""The simulated performer: a keyframed Kinect v2 body with sensor-like noise.

It is for the demo, the gesture guide and tests. No shipped model is trained on it.
"""

from kinact.sources.performer.performance import (
    CONTROL_GESTURES,
    FRAME_RATE,
    GESTURES,
    MOVEMENT_NAMES,
    OTHER_GESTURES,
    create_demo_source,
    create_demonstration,
    merge_recordings,
    perform_gestures,
    perform_idle,
)

__all__ = [
    "CONTROL_GESTURES",
    "FRAME_RATE",
    "GESTURES",
    "MOVEMENT_NAMES",
    "OTHER_GESTURES",
    "create_demo_source",
    "create_demonstration",
    "merge_recordings",
    "perform_gestures",
    "perform_idle",
]
