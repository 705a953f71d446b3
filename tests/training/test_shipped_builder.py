"""The NumPy side of the shipped models' builder: labels, synthesis and batches."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kinact.skeleton import Span
from kinact.skeleton.standard import REST_DIRECTIONS
from kinact.sources.performer import perform_gestures
from kinact.training.poses import iter_pose_sequences
from kinact.training.pretraining.kinematics import RIGHT_ARM, compute_wrists, solve_arm
from kinact.training.pretraining.shipped import controls_labels
from kinact.training.pretraining.shipped.clips import DATASETS, FOLD_COUNT, Clip, list_items
from kinact.training.pretraining.shipped.recipes import RECIPES
from kinact.training.pretraining.shipped.sampling import BatchSampler
from kinact.training.pretraining.shipped.synthesis import synthesize_clip

RESTING_BODY = np.tile(np.vstack((REST_DIRECTIONS, np.zeros(3))), (14, 1, 1)).astype(np.float32)


def create_clip(movement, dataset, action):
    ((times, poses),) = iter_pose_sequences(perform_gestures([movement])[0])
    return Clip(poses, dataset=dataset, spans=(Span(action, 0, len(poses) - 1),), times=times)


@given(st.tuples(*[st.floats(0.1, 0.2)] * 3), st.tuples(*[st.sampled_from((-1, 1))] * 3))
def test_solve_arm_reaches_wrist_target(magnitudes, signs):
    target, pose = np.multiply(magnitudes, signs), RESTING_BODY[0].copy()
    pose[RIGHT_ARM] = solve_arm(target[None], np.array((1.0, -0.1, 0)))[0]
    np.testing.assert_allclose(compute_wrists(pose)[1], target, atol=0.002)


@pytest.mark.parametrize(
    ("movement", "action"),
    [
        ("swipe-left", "swipe-from-left-to-right"),
        ("swipe-right", "swipe-from-left-to-right"),
        ("wave", "wave-your-hand"),
        ("raise-hand", "raise-your-hand"),
        ("push", "push-a-button"),
        ("jump", "jump"),
        ("t-pose", "make-the-letter-t"),
    ],
)
def test_label_clip_follows_movement_and_not_prompted_direction(movement, action):
    clip = controls_labels.label_clip(create_clip(movement, "kinder-gator", action))
    (mark,) = clip.marks
    (span,) = perform_gestures([movement], intervals=True)[1]
    assert mark.label == movement
    assert span.start < clip.times[round(mark.action_point)] < span.end


def test_label_clip_makes_missing_gesture_ambiguous():
    clip = controls_labels.label_clip(create_clip("bow", "kinder-gator", "jump"))
    assert (clip.marks, [each.label for each in clip.ambiguities]) == ((), ["jump"])


@settings(max_examples=60)
@given(st.integers(0, 10_000), st.booleans())
def test_synthetic_swipe_label_is_direction_of_travel(seed, is_mirrored):
    rng = np.random.default_rng(seed)
    while not (clip := synthesize_clip(RESTING_BODY, rng)).marks or "swipe" not in clip.marks[0].label:
        pass
    clip = clip.mirror(controls_labels.LABELS) if is_mirrored else clip
    mark, lateral = clip.marks[0], compute_wrists(clip.poses)[:, int(not is_mirrored), 0]
    travel = lateral[round(mark.action_point) - 2] - lateral[round(mark.start)]
    assert (travel > 0) == (mark.label == "swipe-right")


@pytest.mark.parametrize("name", RECIPES)
def test_draw_batch_is_seeded_and_labels_only_present_gesture(name):
    movement, dataset = ("jump", "kinder-gator") if name == "controls" else ("kick", "kinder-gator")
    recipe = replace(RECIPES[name], source_weights={f"{dataset}/*": 1})
    clips = [recipe.label_clip(create_clip(movement, dataset, movement))]
    first, second = (BatchSampler(clips, recipe, np.random.default_rng(1)).draw_batch(8) for _ in range(2))
    np.testing.assert_array_equal(first.inputs, second.inputs)
    assert np.isfinite(first.inputs).all()
    assert np.flatnonzero(first.targets.any(axis=(0, 1, 2))).tolist() == [recipe.labels.index(movement)]


def test_list_items_separates_subjects_and_omits_video(data):
    training, held_out = (
        {(name, item.subject) for name, item in list_items(data, FOLD_COUNT - 1, is_held_out=is_held_out)}
        for is_held_out in (False, True)
    )
    assert not training & held_out
    assert {name for name, _ in training} == {name for name, _ in held_out} == set(DATASETS)
    assert "video" not in DATASETS
