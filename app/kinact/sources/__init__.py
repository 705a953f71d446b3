"""Where frames come from: a Kinect, OSC, a replay or the simulated performer."""

from kinact.sources.registry import open_source

__all__ = ["open_source"]
