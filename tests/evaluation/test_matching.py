import pytest
from hypothesis import given
from hypothesis import strategies as st

from kinact import Event
from kinact.evaluation.matching import StreamScore, match_events
from kinact.skeleton import BACKGROUND_LABEL, Span


def create_events(*times, label="bow"):
    return [Event(1, label, 0.9, time) for time in times]


@pytest.mark.parametrize(
    ("span", "time", "is_hit"),
    [
        (Span("bow", 5, 5), 4.1, True),
        (Span("bow", 5, 5), 6.1, False),
        (Span("kick", 5, 5), 5.0, False),
        (Span("bow", 5, 7), 4.9, False),
        (Span("bow", 5, 7), 7.9, True),
        (Span("bow", None, None), 99.0, True),
    ],
)
def test_match_events_applies_label_and_time_range(span, time, is_hit):
    assert len(match_events(create_events(time), [span], 1.0)) == is_hit


@given(st.lists(st.floats(0, 20), max_size=8), st.lists(st.floats(0, 20), max_size=8))
def test_match_events_is_one_to_one(times, points):
    hits = match_events(create_events(*times), [Span("bow", point, point) for point in points], 1.0)
    assert len({id(event) for event, _ in hits}) == len({id(span) for _, span in hits}) == len(hits)
    assert all(abs(event.time - span.start) <= 1 + 1e-9 for event, span in hits)


def test_stream_score_counts_duplicate_event_as_false():
    score = StreamScore()
    score.add(
        create_events(5.1, 5.6, 10.5),
        [Span("bow", 5, 5), Span("bow", 10, 10), Span(BACKGROUND_LABEL, 20, 25)],
        30,
    )
    summary = score.summary()
    assert (summary["f1_333ms"], summary["f1_1s"]) == (0.4, 0.8)
    assert summary["false_per_minute"] == 2
    assert summary["median_delay_ms"] == pytest.approx(300)


def test_confusion_matrix_pairs_misses_with_false_events():
    spans = [Span("bow", 2, 2), Span("bow", 10, 10), Span("kick", 20, 22), Span(BACKGROUND_LABEL, 30, 40)]
    score = StreamScore()
    score.add([*create_events(2.1, 2.2, 35), *create_events(10.5, label="kick")], spans, 60)
    merged = StreamScore()
    merged.merge(score)
    assert merged.compute_confusion_matrix() == (["bow", "kick", "none"], [[1, 1, 0], [0, 0, 1], [2, 0, 0]])
