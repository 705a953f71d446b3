"""A Kinect v2 on this computer, through pykinect2.

This package and the modules that it imports must be valid Python 3.14, which `.ci/windows` tests them on.
"""

from kinact.sources.kinect.source import KinectSource

__all__ = ["KinectSource"]
