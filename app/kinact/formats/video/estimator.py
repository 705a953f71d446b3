"""The path from an image to a skeleton, which cameras and video files share."""

from kinact.formats.video.conversion import Skeleton, SkeletonConverter
from kinact.formats.video.landmarks import LandmarkTracker
from kinact.formats.video.networks import Image, PoseNetworks
from kinact.formats.video.weights import WeightPaths


class PoseEstimator:
    """Estimates one person's skeleton in each image of a sequence. It is causal.

    Parameters
    ----------
    weight_paths
        The networks' weights.

    Attributes
    ----------
    body
        The tracking id of the latest skeleton. It starts at 1, and increases when the person may be another.
    """

    def __init__(self, weight_paths: WeightPaths) -> None:
        self._tracker = LandmarkTracker(PoseNetworks(weight_paths))
        self._converter = SkeletonConverter()
        self.body = 0

    def reset(self) -> None:
        """End the current track, so that the next person found gets a new id."""
        self._tracker.reset()

    def estimate_skeleton(self, image: Image, time: float) -> Skeleton | None:
        """Return the person's skeleton, or None if nobody is in view.

        Parameters
        ----------
        image
            The upright, unmirrored image.
        time
            Its time in seconds, which increases from call to call.
        """
        landmarks = self._tracker.track_landmarks(image, time)
        if landmarks is None:
            return None
        if self.body != self._tracker.track_id:
            self.body, self._converter = self._tracker.track_id, SkeletonConverter()
        return self._converter.convert_landmarks(landmarks, (image.shape[1], image.shape[0]), time)
