"""The blocks of the default recipe's descriptor, by their public names."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from kinact.features.clips import aligned_blocks, invariant_blocks
from kinact.features.clips.motion import ClipMotion
from kinact.features.clips.signals import Signals
from kinact.skeleton.standard import BONES, STANDARD
from kinact.utils.arrays import FloatArray


class Block(NamedTuple):
    """One part of the descriptor.

    Parameters
    ----------
    compute
        Returns a fixed number of features.
    multiview_weight, frontal_weight
        Its relative contribution to the squared distance between two clips, in the weighting that is robust
        to a new viewpoint, and in the one for clips whose headings are reliable.
    """

    compute: Callable[[Signals], FloatArray]
    multiview_weight: float
    frontal_weight: float


# The names are parameter values, and are stored in classifier files.
BLOCKS = {
    "parts": Block(aligned_blocks.compute_parts, 0.5, 0.5),
    "modes": Block(aligned_blocks.compute_modes, 0.5, 0.5),
    "coordination": Block(aligned_blocks.compute_coordination, 1.5, 1.5),
    "posture": Block(aligned_blocks.compute_posture, 3.0, 3.0),
    "hand_paths": Block(aligned_blocks.compute_hand_paths, 1.5, 1.5),
    "raised_hands": Block(aligned_blocks.compute_raised_hands, 2.0, 2.0),
    "bearings": Block(aligned_blocks.compute_bearings, 1.5, 1.5),
    "own_view": Block(aligned_blocks.compute_own_view, 1.5, 1.5),
    "angles": Block(invariant_blocks.compute_angles, 4.5, 1.5),
    "distances": Block(invariant_blocks.compute_distances, 3.0, 1.0),
    "travel": Block(aligned_blocks.compute_travel, 1.5, 1.5),
    "pace": Block(invariant_blocks.compute_pace, 3.0, 1.0),
    "cylindrical": Block(invariant_blocks.compute_cylindrical, 9.0, 0.0),
    "horizontal": Block(invariant_blocks.compute_horizontal, 4.5, 0.0),
    "distance_rates": Block(invariant_blocks.compute_distance_rates, 4.5, 0.0),
    "locomotion": Block(invariant_blocks.compute_locomotion, 1.5, 0.0),
}


def compute_blocks(motion: ClipMotion, names: Sequence[str]) -> FloatArray:
    """Return the concatenated blocks called `names` of the clip `motion`, shape (features,)."""
    signals = Signals(motion)
    return np.concatenate([BLOCKS[name].compute(signals) for name in names])


@cache
def get_block_size(name: str) -> int:
    """Return the number of features of the block called `name`."""
    motion = ClipMotion(np.zeros((2, len(STANDARD), 3)), np.zeros((2, len(BONES), 3)), np.zeros((2, 3)), 1.0)
    return len(compute_blocks(motion, [name]))
