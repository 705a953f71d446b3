from dataclasses import replace

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from kinact.formats import read_dataset
from kinact.skeleton import INFERRED, Recording
from kinact.sources.performer import GESTURES, perform_gestures, perform_idle
from kinact_recorder.capture.motion import MotionProfile
from kinact_recorder.capture.trimming import find_rest_time, find_trim
from tests.recorder.takes import create_take
from tests.recorder.trim_scores import compute_trim_coverages, count_repetitions_per_take


def compute_trim(recording):
    return find_trim(MotionProfile.from_track(recording))


@given(st.sampled_from([*GESTURES, "wave", "clap"]), st.integers(0, 1000), st.floats(1, 3))
@example("had-enough", 4, 1)  # it pauses for more than 1.2 s
@example("had-enough", 0, 0.75)
def test_find_trim_spans_rest_to_rest(movement, seed, tempo):
    recording, expected = create_take(movement, seed, tempo=tempo)
    trim = compute_trim(recording)
    assert (trim.start, trim.end) == pytest.approx(expected, abs=0.35)
    assert (trim.is_complete, trim.is_hold) == (True, False)


@pytest.mark.parametrize("seconds", [0.3, 4.0])
def test_find_trim_supports_documented_durations(seconds):
    _, (start, end) = create_take("circle")
    recording, expected = create_take("circle", tempo=(end - start) / seconds)
    trim = compute_trim(recording)
    assert (trim.start, trim.end) == pytest.approx(expected, abs=0.2)


def test_find_trim_ends_hold_before_release():
    recording, (start, _) = create_take("t-pose", hold=2.5)
    trim, wrist = compute_trim(recording), recording.layout.index("WristLeft")
    final_positions = recording.between(trim.end - 1, trim.end - 0.1).positions[:, wrist]
    assert trim.is_hold
    assert trim.start == pytest.approx(start, abs=0.2)
    assert np.ptp(final_positions, axis=0).max() < 0.08
    assert final_positions[:, 1].min() > recording.positions[0, wrist, 1] + 0.3


@pytest.mark.parametrize("sitting", [False, True])
def test_find_trim_ignores_idle_body(sitting):
    assert compute_trim(perform_idle(6, sitting=sitting, noise=2)) is None


def test_find_trim_tolerates_inferred_legs_dropouts_and_low_rate():
    recording, expected = create_take("wave")
    legs = [*recording.layout.parts["left leg"], *recording.layout.parts["right leg"]]
    positions, states = recording.positions.copy(), recording.states.copy()
    positions[:, legs] += np.random.default_rng(0).normal(0, 0.2, positions[:, legs].shape)
    states[:, legs] = INFERRED
    positions[::14, recording.layout.index("WristLeft")] = 0
    noisy = Recording.from_rows(recording.layout, recording.times[::2], positions[::2], states=states[::2])
    trim = compute_trim(noisy)
    assert (trim.start, trim.end) == pytest.approx(expected, abs=0.25)


def test_profile_requires_several_distinct_times():
    assert MotionProfile.from_track(perform_idle(0.1)) is None
    assert MotionProfile.from_track(replace(perform_idle(1), times=np.zeros(31))) is None


def test_find_trim_merges_only_movements_without_pause():
    continuous, spans = perform_gestures(["lift-arms"], repetitions=2, rest=0, tempo=3, intervals=True)
    trim = compute_trim(continuous)
    assert (trim.start, trim.end) == pytest.approx((spans[0].start, spans[1].end), abs=0.2)
    separate, spans = perform_gestures(["lift-arms"], repetitions=2, rest=0.5, intervals=True)
    assert compute_trim(separate).end == pytest.approx(spans[0].end, abs=0.3)


def test_find_rest_time_requires_relaxed_or_long_held_pose():
    pose = perform_gestures(["t-pose"], rest=1, tempo=0.5)[0]
    assert find_rest_time(MotionProfile.from_track(pose.between(0, 0.9))) == pytest.approx(0.6, abs=0.3)
    assert find_rest_time(MotionProfile.from_track(pose.between(0, 3.2))) is None
    assert find_rest_time(MotionProfile.from_track(pose.between(0, 5.0))) is not None
    assert find_rest_time(MotionProfile.from_track(perform_idle(1, sitting=True))) is not None


def test_series_cuts_msrc12_into_single_repetitions(data):
    counts = count_repetitions_per_take(read_dataset(data / "msrc12").items[2::20])
    assert len(counts) > 50
    assert np.mean(np.equal(counts, 1)) > 0.8


def test_find_trim_covers_utkinect_actions(data):
    coverages = compute_trim_coverages(read_dataset(data / "utkinect").items[::2])
    assert len(coverages) > 90
    assert np.mean(np.greater(coverages, 0.7)) > 0.8
