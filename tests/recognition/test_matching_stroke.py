import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kinact.features.posture import NEUTRAL_POSTURE
from kinact.recognition.matching.stroke import Stroke
from kinact.recognition.matching.templates import Template

STROKE_TICKS, RETURN_TICKS = 15, 12


def create_stroke(metres):
    """Return a stroke that raises the right wrist by `metres`."""
    postures = np.tile(NEUTRAL_POSTURE, (STROKE_TICKS, 1, 1))
    postures[:, 2, 1] += np.linspace(0, metres, STROKE_TICKS)
    states = np.zeros((2, 3, 1))
    states[:, 1] = 0.5
    reach = np.zeros((2, *NEUTRAL_POSTURE.shape))
    template = Template(states, np.ones(2), np.ones(3), reach, STROKE_TICKS, RETURN_TICKS, False, False)
    return Stroke(postures, template)


def test_identical_repetition_is_fully_similar():
    assert create_stroke(0.8).compare_repetition(create_stroke(0.8), RETURN_TICKS) == (1, 0, 0)


@given(st.floats(0.3, 1), st.floats(0.1, 1.5))
def test_shortfall_is_missing_fraction_of_previous_reach(metres, fraction):
    evidence = create_stroke(fraction * metres).compare_repetition(create_stroke(metres), RETURN_TICKS)
    assert evidence.shortfall == pytest.approx(max(0.85 - fraction, 0), abs=1e-6)
    assert 0 <= evidence.similarity <= 1


def test_overlap_falls_to_zero_during_return():
    stroke = create_stroke(0.8)
    overlaps = [stroke.compare_repetition(stroke, pause).overlap for pause in (-5, 0, 6, RETURN_TICKS)]
    assert 1 == overlaps[0] > overlaps[1] > overlaps[2] > overlaps[3] == 0
