"""Joint layouts, frames, recordings and the standard body."""

from kinact.skeleton.layout import FIFTEEN_JOINTS, KINECT_V1, KINECT_V2, PARTS, Layout
from kinact.skeleton.recording import HAND_STATES, INFERRED, NOT_TRACKED, TRACKED, Frame, Recording
from kinact.skeleton.span import BACKGROUND_LABEL, Span

__all__ = [
    "BACKGROUND_LABEL",
    "FIFTEEN_JOINTS",
    "HAND_STATES",
    "INFERRED",
    "KINECT_V1",
    "KINECT_V2",
    "NOT_TRACKED",
    "PARTS",
    "TRACKED",
    "Frame",
    "Layout",
    "Recording",
    "Span",
]
