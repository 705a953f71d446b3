"""How far the perceptron takes over from a gesture's templates, as its action points grow in number."""

import math

import numpy as np

# Action points per gesture. Between the first two, the perceptron's threshold falls and its training
# effort rises. Between the last two, the templates' threshold rises until they fire no event.
_POINT_COUNTS = (40, 100, 180)
_MAX_TEMPLATE_PENALTY = 20.0


def compute_network_weight(point_count: int) -> float:
    """Return the perceptron's weight, from 0 to 1, for a gesture with `point_count` action points."""
    return float(np.interp(point_count, _POINT_COUNTS[:2], (0, 1)))


def compute_template_penalty(point_count: int) -> float:
    """Return the extra log-odds that the templates of a gesture with `point_count` action points need."""
    weight = float(np.interp(point_count, (_POINT_COUNTS[0], _POINT_COUNTS[2]), (1, 0)))
    return min(-2 * math.log(weight), _MAX_TEMPLATE_PENALTY) if weight else _MAX_TEMPLATE_PENALTY
