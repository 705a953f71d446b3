from kinact.features.streaming.stream import BodyTrack
from kinact.recognition.spotter import Gesture, Spotter, TriggerState


def find_events(*scores, sensitivity=0.5, arrival_time=-9.0, **rule):
    """Return the (label, tick) of each event, with ticks 0.1 s apart."""
    spotter = Spotter([Gesture(label, **rule) for label in "ab"[: len(scores)]])
    spotter.set_sensitivity(sensitivity)
    state, track = TriggerState(), BodyTrack(1, arrival_time)
    indices = [
        spotter.find_firing(state, track, tick / 10, list(row))
        for tick, row in enumerate(zip(*scores, strict=True))
    ]
    return [("ab"[index], tick) for tick, index in enumerate(indices) if index is not None]


def test_hysteresis_fires_oscillating_score_once():
    assert find_events([0.1, 0.6, 0.4] + [0.6, 0.4] * 30) == [("a", 1)]


def test_gesture_fires_again_after_release_and_refractory_period():
    assert find_events([0.9, 0, 0.9, 0, 0, 0, 0.9], refractory_seconds=0.5) == [("a", 0), ("a", 6)]


def test_peak_timeout_selects_higher_score():
    scores = [0.55, 0.6, 0.3, 0.1], [0.2, 0.5, 0.9, 0.8]
    assert find_events(*scores) == [("a", 0)]
    assert find_events(*scores, peak_timeout_seconds=0.5) == [("b", 3)]


def test_sensitivity_scales_threshold():
    assert [len(find_events([0.3, 0.0], sensitivity=value)) for value in (0, 0.5, 1)] == [0, 0, 1]
    assert [len(find_events([0.7, 0.0], sensitivity=value)) for value in (0, 0.5, 1)] == [0, 1, 1]


def test_score_high_since_arrival_never_fires():
    assert find_events([0.9] * 40, arrival_time=0.0) == []
