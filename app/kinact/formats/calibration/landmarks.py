"""The directions of a body, which show the axes and handedness of a file."""

from functools import cached_property, lru_cache

import numpy as np

from kinact.formats.calibration.proportions import combine_joints, compute_nanmedian
from kinact.skeleton import Layout
from kinact.skeleton.layout import SIDES
from kinact.skeleton.standard import get_landmark_weights
from kinact.utils.arrays import FloatArray

# A vector is (end, start, ...): a landmark minus the mean of the others. The best estimate is first.
type _Vector = tuple[str, ...]

_UP_VECTORS = (
    *(("MidShoulder", "MidHip"), ("Head", "MidHip"), ("Head", "MidShoulder")),
    *((f"Hip{side}", f"Ankle{side}") for side in SIDES),
)
_RIGHT_VECTORS = tuple((f"{joint}Right", f"{joint}Left") for joint in ("Shoulder", "Hip", "Wrist"))
_FORWARD_VECTORS = (
    *(("Nose", "Head"), ("Nose", "EarLeft", "EarRight")),
    *(
        tuple(joint + side for joint in joints)
        for joints in (("Foot", "Ankle"), ("Knee", "Hip", "Ankle"), ("Wrist", "Elbow"))
        for side in SIDES
    ),
)
_MAX_CUE_METRES = 0.15


@lru_cache(maxsize=256)
def _get_vector_weights(layout: Layout, vectors: tuple[_Vector, ...]) -> FloatArray:
    rows = []
    for landmarks in vectors:
        weights = np.array([get_landmark_weights(layout, landmark) for landmark in landmarks])
        rows.append(np.where(weights.any(axis=1).all(), weights[0] - weights[1:].mean(axis=0), np.nan))
    return np.array(rows)


class BodyDirections:
    """The directions of a body in a file's axes, computed on demand.

    Parameters
    ----------
    layout
        Its joints.
    sample
        Positions with NaN for missing joints, shape (frame_count, joint_count, 3). Not all are NaN.
    """

    def __init__(self, layout: Layout, sample: FloatArray) -> None:
        self._layout, self._sample = layout, sample

    def _compute_directions(self, vectors: tuple[_Vector, ...]) -> FloatArray:
        """Return unit vectors (frame_count, 3) along the first of `vectors` that is available, or NaN."""
        candidates = combine_joints(_get_vector_weights(self._layout, vectors), self._sample)
        lengths = np.sqrt((candidates**2).sum(axis=-1))
        index = (lengths > 0).any(axis=0).argmax()
        directions: FloatArray = candidates[:, index] / lengths[:, index, None]
        return directions

    @cached_property
    def _up_directions(self) -> FloatArray:
        return self._compute_directions(_UP_VECTORS)

    @cached_property
    def _right_directions(self) -> FloatArray:
        return self._compute_directions(_RIGHT_VECTORS)

    @cached_property
    def up(self) -> FloatArray | None:
        """The median unit vector from the hips to the head, or None with too few joints."""
        up = compute_nanmedian(self._up_directions)
        length = np.linalg.norm(up)
        return up / length if length > 0 else None

    @cached_property
    def right(self) -> FloatArray:
        """The median vector from the left side to the right, of length 1 at most."""
        right = compute_nanmedian(self._right_directions)
        return np.where(right == right, right, 0.0)

    @cached_property
    def forward_offset(self) -> float:
        """How far toes, knees, hands and nose are ahead of the body. Negative in left-handed axes."""
        forward = np.cross(self._up_directions, self._right_directions)
        cues = combine_joints(_get_vector_weights(self._layout, _FORWARD_VECTORS), self._sample)
        offsets = (cues * forward[:, None]).sum(axis=-1).clip(-_MAX_CUE_METRES, _MAX_CUE_METRES)
        return float(np.nansum(compute_nanmedian(offsets))) / 2

    @cached_property
    def is_in_view(self) -> bool:
        """Whether the body is in the field of view of a sensor at the origin that looks along z."""
        x, y, z = self._sample[np.isfinite(self._sample[..., 0])].T
        return bool(((np.abs(x) < 1.2 * z) & (np.abs(y) < 1.1 * z)).sum() > 0.97 * len(z))

    @property
    def is_upright(self) -> bool:
        """Whether the trunk is within about 60 degrees of +y."""
        return self.up is not None and bool(self.up[1] > 0.45)
