"""Regression floors on real data.

The shipped encoder was pre-trained on all of these datasets but the video takes, so the floors are above
what docs/results.md reports for unseen classes.
"""

import json
from itertools import islice

import numpy as np
import pytest

from kinact.training.pipeline import Learner
from tests.support import teaching_episodes as episodes
from tests.support.teaching_scores import create_kinact_factory, score_episodes

pytestmark = pytest.mark.usefixtures("data")
SPLIT = "test"


def score(row):
    return score_episodes(row, create_kinact_factory(Learner()))


@pytest.mark.parametrize(("teacher_count", "min_f1"), [(1, 0.8), (3, 0.88)])
def test_hand_gestures_transfer_to_other_people(teacher_count, min_f1):
    assert score(episodes.iter_other_people("video/kinect", SPLIT, teacher_count)).f1 >= min_f1


def test_exercises_transfer_and_fire_before_their_end():
    scores = score(episodes.iter_other_people("rehab", SPLIT, 1))
    assert scores.f1 >= 0.9
    assert np.median(scores.event_fractions) <= 0.7
    assert np.mean(scores.progress_errors) <= 0.15


def test_exercises_taught_standing_work_seated():
    assert score(episodes.iter_seated(SPLIT)).f1 >= 0.95


@pytest.mark.parametrize("change", [{"tilt_degrees": 20}, {"speed": 2}, {"speed": 0.5}])
def test_tilt_and_pace_do_not_matter(change):
    assert (
        score(episodes.change_streams(episodes.iter_own_takes("rehab", SPLIT, "stand"), **change)).f1 >= 0.95
    )


@pytest.mark.parametrize("change", [{"repetition_count": 3}, {"waiting_seconds": 14}])
def test_untidy_takes_are_learnt(change):
    assert score(episodes.change_takes(episodes.iter_own_takes("rehab", SPLIT, "stand"), **change)).f1 >= 0.9


def test_sets_are_counted_exactly():
    assert np.mean(score(episodes.iter_sets("rehab", SPLIT, 4)).is_count_exact) >= 0.85


def test_holds_are_timed():
    assert np.mean(score(islice(episodes.iter_holds(SPLIT), 2)).is_hold_exact) >= 0.9


def test_back_to_back_boxing_gives_spans():
    scores = score(episodes.iter_continuous("boxing", SPLIT, 5))
    assert scores.f1 >= 0.8
    assert scores.span_f1 >= 0.7
    assert np.mean(scores.update_errors) <= 0.15


def test_teacher_is_recognised_from_three_action_points(kinact, data):
    result = json.loads(kinact("evaluate-teaching", data / "msrc12", "--subjects", "22,28", "--json")[1])
    assert result["f1_1s"] >= 0.95
    assert result["untaught_false_per_minute"] <= 1
