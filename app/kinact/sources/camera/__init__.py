"""Sources that have a picture: webcams, and replays of video files."""

from kinact.sources.camera.devices import CameraInfo, list_cameras

__all__ = ["CameraInfo", "list_cameras"]
