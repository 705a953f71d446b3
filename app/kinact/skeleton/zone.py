"""A rectangular area of the floor."""

import math
import re
from typing import NamedTuple, Self

from kinact.errors import KinactError

MAX_NEAR_METRES = 20.0  # a larger value is in centimetres or millimetres
_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)"
_RANGE_SEPARATOR = r"\s*(?::|\.\.)\s*"
_RANGES = re.compile(
    rf"({_NUMBER}){_RANGE_SEPARATOR}({_NUMBER})\s*[,; ]\s*({_NUMBER}){_RANGE_SEPARATOR}({_NUMBER})"
)


class Zone(NamedTuple):
    """A rectangle of the floor, in metres in the sensor's axes.

    Parameters
    ----------
    min_x, max_x
        Lateral bounds; x rises towards the right of a user who faces the sensor.
    min_z, max_z
        Bounds of the distance from the sensor.
    """

    min_x: float
    max_x: float
    min_z: float
    max_z: float

    @classmethod
    def parse(cls, text: str) -> Self:
        """Parse `LEFT:RIGHT,NEAR:FAR`.

        Parameters
        ----------
        text
            Two ranges in metres, such as `-1:1,1.5:3`. The ends of a range may be in either order.
        """
        if match := _RANGES.fullmatch(text.strip()):
            bounds = [float(group) for group in match.groups()]
            zone = cls(*sorted(bounds[:2]), *sorted(bounds[2:]))
            if zone.min_x < zone.max_x and 0 <= zone.min_z < zone.max_z and zone.min_z < MAX_NEAR_METRES:
                return zone
        raise KinactError(
            f"zone is {text!r}; expected LEFT:RIGHT,NEAR:FAR in metres, such as -1:1,1.5:3, "
            f"with non-empty ranges and NEAR from 0 to {MAX_NEAR_METRES:g}."
        )

    def compute_distance(self, x: float, z: float) -> float:
        """Return the distance in metres from a floor position to the zone; 0 inside it.

        Parameters
        ----------
        x, z
            The position, in metres.
        """
        return math.hypot(max(self.min_x - x, 0, x - self.max_x), max(self.min_z - z, 0, z - self.max_z))
