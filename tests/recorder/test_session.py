from dataclasses import replace

import numpy as np
import pytest

from kinact.errors import KinactError
from kinact.events import Event
from kinact.skeleton import BACKGROUND_LABEL, FIFTEEN_JOINTS, KINECT_V2, Frame
from kinact.sources.performer import MOVEMENT_NAMES, merge_recordings, perform_gestures, perform_idle
from kinact_recorder.capture import checks
from kinact_recorder.capture.cued_performer import HELD_POSES, MOVEMENTS, CuedPerformer
from kinact_recorder.capture.series import INTERRUPTED_MESSAGE, NO_MOVEMENT_MESSAGE, Phase
from kinact_recorder.capture.session import CaptureSession
from tests.recorder.takes import create_reading
from tests.sources.helpers import ManualClock

EMPTY_FRAME = Frame.empty(0, KINECT_V2)
LARGE_ID = 2**63 + 5


class SessionDriver:
    """Feeds frames to a session: the simulated performer's, unless others are given."""

    def __init__(self, library):
        self.session = CaptureSession(library)
        self.session.performer = CuedPerformer(ManualClock(), seed=0)
        self.time = 0.0
        self.phases = set()

    def feed(self, frames, events=(), is_discontinuity=False):
        for frame in frames:
            self.time += 1 / 30
            self.session.enqueue_reading(create_reading(frame, self.time, events, is_discontinuity))
            self.session.process_pending_readings()
            self.phases.add(self.session.series and self.session.series.phase)

    def feed_until(self, condition, transform=lambda frame: frame):
        for _ in range(3000):
            if condition():
                return
            self.feed([transform(self.session.performer.read(1))])
        raise AssertionError("The condition was not met within 3000 frames.")

    def feed_until_phase(self, phase, **options):
        self.feed_until(lambda: self.session.series.phase is phase, **options)

    def record(self, movement, take_count=3, label=None, **options):
        self.session.movement = movement
        self.session.start_series(label or movement, take_count)
        self.feed_until_phase(Phase.DONE, **options)

    def ignore_cues(self):
        self.session.performer.cue_movement = lambda movement: None


@pytest.fixture
def driver(library):
    return SessionDriver(library)


def load_only_track(library):
    (take,) = library.takes
    return library.load_take(take).track


def add_twin(frame):
    positions = np.concatenate([frame.positions + np.array([1.2, 0, 0]), frame.positions])
    return replace(
        frame,
        bodies=(LARGE_ID, *frame.bodies),
        positions=positions,
        states=frame.states[[0, 0]],
        hand_states=None,
    )


def test_series_records_three_trimmed_takes_in_30_seconds(driver, library):
    driver.record("wave")
    assert driver.time < 30
    assert (len(library.takes), driver.session.warnings) == (3, {})
    for take in library.takes:
        assert take.end - take.start == pytest.approx(2.4, abs=0.4)
        assert take.start > 1.4
        assert library.load_take(take).track.duration > take.end + 0.7
    assert driver.session.performer.playlist == ["wave"]


def test_performer_offers_every_movement():
    assert sorted(MOVEMENTS) == sorted(MOVEMENT_NAMES)


@pytest.mark.parametrize("movement", MOVEMENTS[:10])
def test_series_captures_movement_without_warning(driver, library, movement):
    driver.record(movement, 2)
    assert (len(library.takes), driver.session.warnings) == (2, {})
    assert (Phase.RELAXING in driver.phases) == (movement in HELD_POSES)


def test_series_ends_unreleased_hold(driver, library):
    pose = perform_gestures(["t-pose"], rest=0.3)[0].between(0, 1.6)
    driver.ignore_cues()
    driver.session.start_series("arms out", 1)
    driver.feed_until_phase(Phase.PERFORMING)
    driver.feed(pose)
    driver.feed_until_phase(Phase.RELAXING, transform=lambda frame: pose.frame(-1))
    driver.feed_until_phase(Phase.DONE, transform=lambda frame: pose.frame(-1))
    (take,) = library.takes
    assert take.start == pytest.approx(1.8, abs=0.3)
    assert take.end == pytest.approx(load_only_track(library).duration, abs=0.05)


def test_outlier_is_flagged_before_training(driver):
    driver.record("wave", 2)
    driver.record("kick", 1, label="wave")
    assert driver.session.latest_warning == checks.OUTLIER_WARNING


def test_series_stops_without_movement(driver, library):
    driver.ignore_cues()
    driver.record("wave")
    assert (driver.session.series.error_message, library.takes) == (NO_MOVEMENT_MESSAGE, [])


def test_series_waits_for_body_and_retries_after_it_leaves(driver, library):
    driver.session.start_series("wave", 1)
    driver.feed([EMPTY_FRAME] * 300)
    assert driver.session.series.phase is Phase.WAITING
    driver.feed_until_phase(Phase.PERFORMING)
    driver.feed([EMPTY_FRAME] * 135)
    assert (driver.session.series.error_message, library.takes) == (checks.NO_BODY_WARNING, [])
    driver.feed_until_phase(Phase.DONE)
    assert len(library.takes) == 1


@pytest.mark.parametrize(("layout", "is_discontinuity"), [(KINECT_V2, True), (FIFTEEN_JOINTS, False)])
def test_series_retries_after_seek_or_layout_change(driver, library, layout, is_discontinuity):
    driver.session.start_series("wave", 1)
    driver.feed_until_phase(Phase.PERFORMING)
    driver.feed([Frame.empty(0, layout)], is_discontinuity=is_discontinuity)
    assert driver.session.series.error_message == INTERRUPTED_MESSAGE
    driver.feed_until_phase(Phase.DONE)
    assert len(library.takes) == 1


def test_series_stops_on_clips_shorter_than_take(driver, library):
    clip = list(perform_gestures(["wave"], rest=0.8)[0].between(0, 2))
    driver.session.start_series("wave", 3)
    for _ in range(15):
        driver.feed(clip[:1], is_discontinuity=True)
        driver.feed(clip[1:])
    assert not driver.session.is_recording
    assert (driver.session.series.error_message, library.takes) == (INTERRUPTED_MESSAGE, [])


def test_cue_waits_until_body_rests(driver, library):
    moving, (span,) = perform_gestures(["wave"], rest=4, intervals=True)
    driver.session.start_series("clap", 1)
    driver.session.movement = "clap"
    driver.feed(moving.between(0, span.end - 0.3))
    assert (driver.session.series.phase, driver.session.series.countdown_number) == (Phase.COUNTDOWN, 0)
    driver.feed_until_phase(Phase.DONE)
    (take,) = library.takes
    assert take.end - take.start == pytest.approx(2.1, abs=0.4)


@pytest.mark.parametrize(("selects_next", "expected_body"), [(False, 1), (True, LARGE_ID)])
def test_series_records_central_or_selected_body(driver, library, selects_next, expected_body):
    driver.feed_until(lambda: driver.session.body, transform=add_twin)
    if selects_next:
        driver.session.select_next_body()
    driver.record("clap", 1, transform=add_twin)
    assert load_only_track(library).bodies == (expected_body,)
    assert library.takes[0].body == expected_body


@pytest.mark.parametrize("transform", [lambda frame: frame, add_twin], ids=["alone", "with a bystander"])
def test_series_follows_id_change_during_take(driver, library, transform):
    driver.session.start_series("wave", 1)
    driver.feed_until_phase(Phase.PERFORMING, transform=transform)
    driver.feed(transform(driver.session.performer.read(1)) for _ in range(30))
    driver.feed_until_phase(Phase.DONE, transform=lambda frame: transform(replace(frame, bodies=(9,))))
    track, (take,) = load_only_track(library), library.takes
    assert (track.bodies, len(track.row_bodies)) == ((9,), len(track))
    assert take.end - take.start == pytest.approx(2.4, abs=0.4)
    assert driver.time < 11  # the first attempt succeeded


def test_take_stores_hand_states(driver, library):
    driver.record("wave", 1, transform=lambda frame: replace(frame, hand_states=np.array([[2, 3]])))
    assert np.unique(load_only_track(library).hand_states, axis=0).tolist() == [[2, 3]]


def test_background_take_is_untrimmed(driver, library):
    driver.record("wave", 1, label=BACKGROUND_LABEL)
    assert [(take.label, take.start) for take in library.takes] == [(BACKGROUND_LABEL, None)]
    assert load_only_track(library).duration > 15


def test_save_failure_stops_series(driver, library):
    (library.directory / "takes").touch()
    with pytest.raises(KinactError, match="writable"):
        driver.record("wave")
    assert not driver.session.is_recording


def test_false_positive_is_cut_around_latest_event(driver, library):
    frame = perform_idle(1, body=7).frame(0)
    driver.feed([frame], events=[Event(7, "intended", 1.0, 0.0)])
    driver.feed([frame] * 59)
    driver.feed([frame], events=[Event(7, "wrong", 1.0, 0.0)])
    driver.feed([frame] * 90 + [EMPTY_FRAME] * 150)
    assert driver.session.add_false_positive().label == "wrong"
    assert library.takes[0].label == BACKGROUND_LABEL
    assert load_only_track(library).duration == pytest.approx(3, abs=0.1)
    with pytest.raises(KinactError, match="already saved"):
        driver.session.add_false_positive()


def test_false_positive_requires_body(driver):
    with pytest.raises(KinactError, match="No frame"):
        driver.session.add_false_positive()
    driver.feed([EMPTY_FRAME] * 30)
    with pytest.raises(KinactError, match="Nobody"):
        driver.session.add_false_positive()


def test_select_movement_gives_each_label_its_own(driver):
    driver.record("wave", 1, label="hello")
    movements = []
    for label in ("bye", "Shoulder Abduction", "hello"):
        driver.session.select_movement(label)
        movements.append(driver.session.movement)
    assert movements == ["clap", "shoulder-abduction", "wave"]


def test_add_range_saves_only_mover_even_if_another_body_is_central(driver, library):
    waving, (_, span) = perform_gestures(["clap", "wave"], body=4, position=(1, 2.6), intervals=True)
    crowd = merge_recordings(perform_idle(waving.duration), waving)
    driver.feed([crowd.frame(0)])
    driver.session.add_range("wave", crowd, span.start, span.end)
    (take,) = library.takes
    clip = load_only_track(library).between(take.start, take.end)
    assert clip.bodies == (4,)
    np.testing.assert_allclose(clip.positions, waving.between(span.start, span.end).positions, atol=1e-5)


def test_add_range_with_two_movers_requires_selection(driver, library):
    waving, (span,) = perform_gestures(["wave"], body=4, position=(1, 2.6), intervals=True)
    crowd = merge_recordings(perform_gestures(["duck"])[0], waving)
    with pytest.raises(KinactError, match="Click the performer"):
        driver.session.add_range("wave", crowd, span.start, span.end)
    driver.session.select_body(4)
    driver.session.add_range("wave", crowd, span.start, span.end)
    assert load_only_track(library).bodies == (4,)


def test_performer_is_continuous_between_clips():
    performer = CuedPerformer(ManualClock(), seed=1)
    frames = [performer.read(1) for _ in range(300)]
    assert np.abs(np.diff([frame.positions for frame in frames], axis=0)).max() < 0.03
    performer.close()
    with pytest.raises(EOFError):
        performer.read(1)
