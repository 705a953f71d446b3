from dataclasses import replace

import numpy as np
import pytest

from kinact.formats import write_csv
from kinact.skeleton import BACKGROUND_LABEL, INFERRED, Recording, Span
from kinact.sources.performer import perform_idle
from kinact_recorder.capture import checks
from kinact_recorder.capture.checks import (
    OUTLIER_WARNING,
    TakeChecker,
    compare_takes,
    compute_trajectory_distances,
    summarize_take,
)
from kinact_recorder.library.store import get_take_key
from tests.recorder.takes import add_takes, create_take


def summarize(movement, seed=0, is_mirrored=False, **options):
    recording, trim = create_take(movement, seed, **options)
    return summarize_take(recording.mirrored() if is_mirrored else recording, Span(movement, *trim))


def test_compare_takes_ignores_tempo_and_position():
    takes = summarize("wave"), summarize("wave", 1, tempo=1.6), summarize("wave", 2, position=(1.0, 3.5))
    assert compare_takes(takes) == (None,) * 3


def test_compare_takes_flags_outlier_at_any_index():
    clap, first, second = summarize("clap"), summarize("wave"), summarize("wave", 1)
    assert compare_takes((clap, first, second)) == (OUTLIER_WARNING, None, None)
    assert compare_takes((first, clap)) == (None, OUTLIER_WARNING)


def test_compare_takes_accepts_mirror_image_only_for_either_side():
    takes = summarize("wave"), summarize("wave", 1), summarize("wave", 2, is_mirrored=True)
    assert compare_takes(takes) == (None, None, OUTLIER_WARNING)
    assert compare_takes(takes, is_either_side=True) == (None,) * 3


def test_trajectory_distance_is_symmetric_with_zero_diagonal():
    trajectories = np.array([summarize(movement).trajectory for movement in ("wave", "clap", "kick")])
    distances = compute_trajectory_distances(trajectories, trajectories)
    np.testing.assert_allclose(distances, distances.T, atol=1e-6)
    np.testing.assert_allclose(np.diag(distances), 0, atol=1e-6)
    assert distances[0, 1] > checks.MAX_RELATIVE_DISTANCE


@pytest.mark.parametrize(
    ("gap", "warning"), [((0, 99), checks.NO_BODY_WARNING), ((2, 2.6), checks.TRACKING_GAP_WARNING)]
)
def test_summarize_take_flags_missing_body(gap, warning):
    recording, trim = create_take("wave")
    is_visible = (recording.times < gap[0]) | (recording.times > gap[1])
    track = Recording.from_rows(
        recording.layout, recording.times, recording.positions * is_visible[:, None, None]
    )
    assert summarize_take(track, Span("wave", *trim)).warning == warning


@pytest.mark.parametrize(("limb", "warning"), [("arm", checks.POOR_TRACKING_WARNING), ("leg", None)])
def test_summarize_take_flags_inferred_arms_but_not_legs(limb, warning):
    recording, trim = create_take("wave")
    states, parts = recording.states.copy(), recording.layout.parts
    states[:, [*parts[f"left {limb}"], *parts[f"right {limb}"]]] = INFERRED
    assert summarize_take(replace(recording, states=states), Span("wave", *trim)).warning == warning


def test_checker_flags_long_take_unless_background(library):
    gesture, background = (library.add_take(label, perform_idle(8)) for label in ("long", BACKGROUND_LABEL))
    assert TakeChecker(library).check_takes([gesture]) == {get_take_key(gesture): checks.TOO_LONG_WARNING}
    assert TakeChecker(library).check_takes([background]) == {}


def test_checker_flags_missing_file(library):
    takes = add_takes(library, "wave", count=2)
    (library.directory / takes[0].file).unlink()
    ((key, warning),) = TakeChecker(library).check_takes(takes).items()
    assert key == get_take_key(takes[0])
    assert takes[0].file in warning


def test_checker_notices_replaced_file(library):
    takes, checker = add_takes(library, "wave"), TakeChecker(library)
    assert checker.check_takes(takes) == {}
    write_csv(create_take("kick")[0], library.directory / takes[1].file)
    assert list(checker.check_takes(takes)) == [get_take_key(takes[1])]
