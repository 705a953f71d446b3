"""A shipped model's accuracy on held-out subjects. Needs KINACT_DATA.

Run: python -m tests.benchmarks.shipped NAME FOLD MODEL, where MODEL was built with `--hold-out FOLD`.
"""

import os
import sys
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np

from kinact import Recognizer
from kinact.evaluation.matching import StreamScore
from kinact.skeleton import Span
from kinact.training.pretraining.shipped.clips import iter_clips, list_items
from kinact.training.pretraining.shipped.default_labels import is_left_push
from kinact.training.pretraining.shipped.recipes import RECIPES
from tests.benchmarks.stress import distort_recording

DATA = Path(os.environ["KINACT_DATA"])


def label_recording(recipe, dataset, item, recording):
    """Return the expected gestures and the intervals in which a look-alike's event is not counted."""
    spans, excused = [], []
    for clip in map(recipe.label_clip, iter_clips(dataset, item, recording)):

        def to_seconds(*ticks, times=clip.times):
            return np.interp(ticks, np.arange(len(times)), times).tolist()

        spans += [Span(mark.label, *to_seconds(mark.start, mark.end)) for mark in clip.marks]
        excused += [
            Span(recipe.ambiguity_aliases.get(label, label), *to_seconds(start, end))
            for label, start, end in clip.ambiguities
        ]
    prompt = recipe.get_prompt(dataset, item.spans[0].label) if item.spans else None
    if dataset == "msrc12" and prompt in recipe.labels:
        return item.spans, []
    if not spans and prompt in ("wave", "raise-hand", "push", "jump"):  # not located, but still expected
        return [Span(prompt)], []
    return spans, excused


def select_group(dataset, item, has_gestures):
    if has_gestures:
        return "Gestures", dataset + (", children" if item.subject.startswith("child") else "")
    is_everyday = dataset == "everyday" or item.spans[0].label in ("walking", "running")
    return "Everyday movement" if is_everyday else "Other deliberate gestures", dataset


def score_recordings(recognizer, recordings):
    """Return scores by group and dataset, the false events by cause, and the excused events by group."""
    scores, false_events, excused_counts = defaultdict(StreamScore), Counter(), Counter()
    for dataset, item, recording, spans, excused in recordings:
        group = select_group(dataset, item, bool(spans))
        events = []
        for event in recognizer.run(recording):
            if any(
                span.label == event.label and span.start <= event.time <= span.end + 0.1 for span in excused
            ):
                excused_counts[group[0]] += 1
            else:
                events.append(event)
        for key in (group, (group[0], "all")):
            scores[key].add(events, spans, recording.duration)
        expected_labels = {span.label for span in spans}
        action = item.spans[0].label[:24] if item.spans else ""
        false_events.update(f"{e.label} in {action}" for e in events if e.label not in expected_labels)
    return scores, false_events, excused_counts


def print_scores(recognizer, recordings):
    scores, false_events, excused_counts = score_recordings(recognizer, recordings)
    for (group, dataset), score in sorted(scores.items()):
        summary = score.summary()
        line = f"{group}, {dataset}: {summary['minutes']:.1f} min, {summary['false_per_minute']:.2f} FP/min"
        if group == "Gestures":
            line += f", {summary['gestures']} gestures, F1 {summary['f1_333ms']:.3f} / {summary['f1_1s']:.3f}"
        elif dataset == "all":
            line += f", and {excused_counts[group] / summary['minutes']:.2f} in look-alikes"
        print(line)
    print("By label:", [tuple(row.values())[:4] for row in scores["Gestures", "all"].per_label()])
    print("Most frequent false events:", dict(false_events.most_common(16)))


def print_mirrored_pushes(recognizer, recordings):
    event_count = push_count = 0
    for dataset, item, recording, spans, _ in recordings:
        if dataset == "msrc12" and item.spans[0].label == "push-right":
            is_left = is_left_push(next(iter_clips(dataset, item, recording)))
            events = recognizer.run(recording if is_left else recording.mirrored())
            event_count += sum(event.label == "push-right" for event in events)
            push_count += len(spans)
    print(f"push-right fires on {event_count} of {push_count} pushes to the left")


def print_distorted_score(recognizer, recordings):
    score = StreamScore()
    for index, (dataset, _, recording, spans, _) in enumerate(recordings):
        if spans and dataset in ("msrc12", "kinder-gator"):
            score.add(recognizer.run(distort_recording(recording, (-1) ** index)), spans, recording.duration)
    print(f"MSRC-12 and Kinder-Gator through another sensor: F1 {score.summary()['f1_1s']:.3f} within 1 s")


def main(name, fold, model_path):
    recordings = []
    for dataset, item in list_items(DATA, int(fold), is_held_out=True):
        recording = item.load()
        recordings.append(
            (dataset, item, recording, *label_recording(RECIPES[name], dataset, item, recording))
        )
    recognizer = Recognizer.load(model_path)
    print_scores(recognizer, recordings)
    print_distorted_score(recognizer, recordings)
    if name == "default":
        print_mirrored_pushes(recognizer, recordings)


if __name__ == "__main__":
    main(*sys.argv[1:])
