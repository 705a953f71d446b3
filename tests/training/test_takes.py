from dataclasses import replace

import numpy as np
import pytest

from kinact.evaluation.splicing import splice_clips
from kinact.skeleton import BACKGROUND_LABEL, INFERRED, NOT_TRACKED, Span
from kinact.sources.performer import perform_gestures, perform_idle
from kinact.training.takes import cut_takes


def cut_whole_file(recording, label="gesture"):
    return cut_takes(recording, [Span(label)])


def set_arm_states(recording, state):
    states = recording.states.copy()
    for side in ("left", "right"):
        states[:, list(recording.layout.parts[f"{side} arm"][1:])] = state
    return replace(recording, states=states)


@pytest.mark.parametrize("rest", [0.5, 14])
def test_cut_takes_trims_idle_time(rest):
    recording, (span,) = perform_gestures(["shoulder-abduction"], rest=rest, intervals=True)
    (take,) = cut_whole_file(recording).takes
    assert (take.start_seconds, take.end_seconds) == pytest.approx((span.start, span.end), abs=0.5)
    start, commit, end, hold_start, _ = take.segment
    assert 0.45 < (commit - start) / (end - start) < 0.75
    assert hold_start is None


@pytest.mark.parametrize("pause", [0, 1])
def test_cut_takes_splits_repetitions(pause):
    recording, spans = perform_gestures(["shoulder-abduction"], repetitions=3, pause=pause, intervals=True)
    starts = [take.start_seconds for take in cut_whole_file(recording).takes]
    assert starts == pytest.approx([span.start for span in spans], abs=0.5)


def test_cut_takes_keeps_interval_whole_among_other_gestures():
    recording, spans = perform_gestures(["shoulder-abduction"] * 2 + ["kick"], intervals=True)
    takes = cut_takes(recording, [Span("twice", spans[0].start, spans[1].end), spans[2]]).takes
    assert [(take.label, take.is_in_sequence) for take in takes] == [("twice", True), ("kick", True)]


def test_cut_takes_finds_hold():
    (take,) = cut_whole_file(perform_gestures(["t-pose"], hold=2)[0]).takes
    assert (take.segment.hold_end - take.segment.hold_start) / 15 == pytest.approx(2, abs=0.6)
    assert take.segment.commit < take.segment.hold_end


def test_cut_takes_drops_initial_calibration_pose():
    pose, (pose_span,) = perform_gestures(["t-pose"], hold=2, rest=0.2, intervals=True)
    lowering = pose.between((pose_span.start + pose_span.end) / 2, pose.duration)
    recording, spans = splice_clips([(lowering, ""), (perform_gestures(["swipe-left"], rest=0.5)[0], "")])
    (take,) = cut_whole_file(recording).takes
    assert take.start_seconds > spans[0].end - 0.5


def test_cut_takes_uses_unlabelled_time_as_background():
    recording, spans = perform_gestures(["kick", "clap"], intervals=True)
    cut = cut_takes(recording, [spans[0]])
    assert sum(map(len, cut.background)) / 15 > recording.duration - (spans[0].end - spans[0].start) - 1
    assert not cut_whole_file(recording).background
    assert len(cut_takes(recording, [Span(BACKGROUND_LABEL)]).background[0]) / 15 == pytest.approx(
        recording.duration, abs=0.2
    )


@pytest.mark.parametrize("state", [INFERRED, NOT_TRACKED])
def test_cut_takes_rejects_untracked_movement(state):
    cut = cut_whole_file(set_arm_states(perform_gestures(["lift-arms"])[0], state))
    assert not cut.takes
    assert "not tracked" in cut.rejected[0][1]


@pytest.mark.parametrize(("movement", "expected_take_count"), [("duck", 0), ("bow", 1), ("jump", 1)])
def test_cut_takes_rejects_only_crouch_without_legs(movement, expected_take_count):
    recording = perform_gestures([movement])[0]
    legs = [*recording.layout.parts["left leg"][1:], *recording.layout.parts["right leg"][1:]]
    recording.states[:, legs] = NOT_TRACKED
    assert len(cut_whole_file(recording).takes) == expected_take_count


def test_cut_takes_rejects_standing_still():
    cut = cut_whole_file(perform_idle(3))
    assert not cut.takes
    assert "stands still" in cut.rejected[0][1]


def test_cut_takes_accepts_untracked_idle_limbs():
    assert len(cut_whole_file(set_arm_states(perform_gestures(["kick"])[0], NOT_TRACKED)).takes) == 1


@pytest.mark.parametrize("seed", range(30))
def test_cut_takes_segments_are_ordered_for_any_span(seed):
    rng = np.random.default_rng(seed)
    recording = perform_gestures(
        rng.choice(["wave", "t-pose", "kick", "duck"], 2).tolist(), seed=seed, rest=0.3
    )[0]
    start = rng.uniform(0, recording.duration)
    cut = cut_takes(recording, [Span("a", start, start + rng.choice([0, 0.05, 0.3, 2, 9]))])
    assert cut.takes or cut.rejected
    for take in cut.takes:
        assert 0 <= take.segment.start < take.segment.commit <= take.segment.end < len(take.poses)
