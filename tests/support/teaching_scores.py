"""Scores of taught gestures on episodes: events, spans, progress, counts and holds."""

from dataclasses import dataclass, field

import numpy as np

from kinact import Recognizer
from kinact.evaluation.matching import LOOSE_SECONDS, StreamScore, match_events
from kinact.evaluation.teaching import score_streams
from kinact.events import GesturePhase


@dataclass
class EpisodeScores:
    """Totals over any number of episodes."""

    taught: StreamScore = field(default_factory=StreamScore)
    untaught: StreamScore = field(default_factory=StreamScore)
    event_fractions: list[float] = field(default_factory=list)  # of the labelled interval, at each hit
    confidences: list[tuple[float, bool]] = field(default_factory=list)  # of each event, and whether it hit
    is_count_exact: list[bool] = field(default_factory=list)  # per stream
    is_hold_exact: list[bool] = field(default_factory=list)
    progress_errors: list[float] = field(default_factory=list)
    update_errors: list[float] = field(default_factory=list)  # of each update's progress within its span
    span_hit_count: int = 0

    @property
    def f1(self):
        return self.taught.summary()["f1_1s"]

    @property
    def false_per_minute(self):
        return self.untaught.summary()["false_per_minute"]

    @property
    def span_f1(self):
        return 2 * self.span_hit_count / (self.taught.gestures.total() + self.taught.events.total())

    def add_stream(self, recognizer, stream):
        recording, all_spans, start_seconds = stream
        spans = [span for span in all_spans if span.label in recognizer.labels]
        events = [event for event in recognizer.run(recording) if event.time > start_seconds]
        self.taught.add(events, spans, recording.duration - start_seconds)
        hits = dict(match_events(events, spans, LOOSE_SECONDS))
        self.confidences += [(event.confidence, event in hits) for event in events]
        intervals = [span for span in spans if span.end > span.start]
        self.event_fractions += [
            (e.time - s.start) / (s.end - s.start) for e, s in hits.items() if s in intervals
        ]
        if not intervals:
            return
        self.is_count_exact.append(sum(event.label == spans[0].label for event in events) == len(spans))
        updates = getattr(recognizer, "updates", ())
        ends = [update for update in updates if update.phase is GesturePhase.END and update.completed]
        own = [end for end in ends if end.label == spans[0].label]
        self.is_hold_exact.append(
            len(own) == 1 and abs(own[0].end - own[0].start - (spans[0].end - spans[0].start)) <= 1
        )
        for span in intervals:
            self.span_hit_count += any(
                end.label == span.label and compute_iou(end, span) >= 0.5 for end in ends
            )
            self.progress_errors.append(compute_progress_error(updates, span))
            self.update_errors += [
                abs(update.progress - (update.time - span.start) / (span.end - span.start))
                for update in updates
                if update.label == span.label and span.start <= update.time <= span.end
            ]


def compute_iou(first, second):
    overlap = min(first.end, second.end) - max(first.start, second.start)
    return overlap / (max(first.end, second.end) - min(first.start, second.start))


def compute_progress_error(updates, span):
    """Return the mean error of the latest reported progress over all of `span`, missed or not.

    Before the gesture starts, and after it is abandoned, the reported progress counts as 0.
    """
    times, values = [-np.inf], [0.0]
    for update in updates:
        if update.label == span.label:
            is_over = update.phase is GesturePhase.END and not (
                update.completed and update.time > (span.start + span.end) / 2
            )
            times.append(update.time)
            values.append(0.0 if is_over else update.progress)
    fractions = np.linspace(0, 1, 21)
    latest = np.searchsorted(times, span.start + fractions * (span.end - span.start), side="right") - 1
    return float(np.abs(np.take(values, latest) - fractions).mean())


def score_episodes(episodes, create_recognizer):
    """Score `episodes`. `create_recognizer` takes an episode, and returns something like a `Recognizer`."""
    scores = EpisodeScores()
    for episode in episodes:
        recognizer = create_recognizer(episode)
        for stream in episode.taught:
            scores.add_stream(recognizer, stream)
        score_streams(recognizer, episode.untaught, (), scores.untaught)
    return scores


def create_kinact_factory(learner):
    return lambda episode: Recognizer(learner.train(episode.dataset).model)
