import numpy as np
from numpy.random import default_rng

from kinact.skeleton import Span
from kinact.sources.performer import perform_gestures
from kinact.training.perceptron.augmentation import augment_recording, compute_landmark, seat_performer
from kinact.training.perceptron.distractors import (
    append_reversed_clip,
    freeze_one_arm,
    synthesize_sit_to_stand,
)


def get_path(recording, joint):
    return compute_landmark(recording.layout, recording.positions, joint)[:, 0]


def test_augment_recording_keeps_labels_on_their_frames():
    recording, _ = perform_gestures(["kick"], repetitions=3)
    varied, (span,) = augment_recording(
        recording, (Span("kick", *recording.times[[200, 200]]),), default_rng(0)
    )
    assert span.start == span.end == varied.times[200] != recording.times[200]


def test_seat_performer_changes_only_arm_gestures():
    kick, clap = perform_gestures(["kick"])[0], perform_gestures(["clap"])[0]
    assert seat_performer(kick, default_rng(0)) is kick
    seated = seat_performer(clap, default_rng(0))
    thigh = (get_path(seated, "HipLeft") - get_path(seated, "KneeLeft"))[0]
    assert thigh[2] > abs(thigh[1])


def test_freeze_one_arm_changes_only_two_armed_gestures():
    assert freeze_one_arm(perform_gestures(["push-right"])[0], default_rng(0)) is None
    frozen = freeze_one_arm(perform_gestures(["lift-arms"])[0], default_rng(0))
    smaller, larger = sorted(np.ptp(get_path(frozen, joint)[:, 1]) for joint in ("WristLeft", "WristRight"))
    assert smaller < 0.2
    assert larger > 0.8


def test_append_reversed_clip_returns_to_first_pose():
    clip = perform_gestures(["duck"], rest=0.1)[0].between(0, 1)
    doubled = append_reversed_clip(clip, default_rng(0))
    assert (doubled.positions[0] == doubled.positions[-1]).all()
    assert doubled.duration > 2 * clip.duration + 1


def test_synthesize_sit_to_stand_uses_only_bows():
    assert not list(synthesize_sit_to_stand(perform_gestures(["duck"], rest=0.5)[0], default_rng(0)))
    rising = next(synthesize_sit_to_stand(perform_gestures(["bow"], rest=0.5)[0], default_rng(0)))
    heights = get_path(rising, "MidHip")[:, 1]
    assert heights[-1] - heights[0] > 0.15
