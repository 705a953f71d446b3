"""Fits `kinact.training.teaching.CALIBRATION` on the development subjects, and prints it.

    python -m tests.benchmarks.calibration ENCODER.npz

ENCODER.npz comes from `python -m tests.benchmarks.teaching pretrain`. Every match is logged and none fires.
Each labelled gesture then contributes its most probable right match and its most probable wrong one.
"""

import sys
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from unittest.mock import patch

import numpy as np
from sklearn.linear_model import LogisticRegression

from kinact import Recognizer
from kinact.evaluation.teaching import build_streams, select_takes
from kinact.recognition.matching.confidence import EVIDENCE_NAMES, CandidateScorer
from kinact.recognition.matching.encoder import load_encoder
from kinact.skeleton.resampling import TICKS_PER_SECOND
from kinact.training.pipeline import Learner
from tests.support import teaching_episodes as episodes

SPLIT = "development"
# Half repetitions and declared background are too rare in the data to determine these weights.
FIXED_WEIGHTS = {"reach_shortfall": -7.0, "background_score": -4.5, "negative_lead": -9.0}
# Chosen on the development subjects, for under one false positive a minute from a few action points.
FIXED_WEIGHTS["few_points"] = -2.7
# No match fires here, so none has a previous repetition. Chosen on the development subjects' sets.
FIXED_WEIGHTS |= {"repetition_similarity": 2.0, "repetition_shortfall": -12.0, "repetition_overlap": -5.0}


def iter_msrc12_subjects(teacher_count):
    for episode in islice(episodes.iter_other_people("msrc12", SPLIT, teacher_count), 4):
        yield replace(episode, taught=episode.taught[::2], untaught=episode.untaught[:3])


def iter_small_libraries(name):
    """Libraries of one to three gestures, with as many untaught ones."""
    rng = np.random.default_rng(0)
    for index, teachers, performer in episodes.iter_casts(name, SPLIT, 1):
        teaching = episodes.get_items(name, teachers)
        for size in (1, 1, 2 + index % 2):
            labels = rng.permutation(episodes.get_labels(teaching))[: 2 * size + 1].tolist()
            performed = select_takes(episodes.get_items(name, [performer]), labels, 3)
            yield episodes.Episode(select_takes(teaching, labels[:size], 3), build_streams(performed))


# Each row's episodes, and its weight. The noisiest datasets count half.
ROWS = [
    *(
        (partial(episodes.iter_other_people, name, SPLIT, count), weight)
        for name, weight in (
            ("msr-action3d", 1),
            ("ui-prmd", 1),
            ("rehab", 1),
            ("signs", 0.5),
            ("florence3d", 0.5),
        )
        for count in (1, 4)
    ),
    *((partial(iter_msrc12_subjects, count), 0.6) for count in (1, 4)),
    *((partial(episodes.iter_sets, name, SPLIT, 1, True), 1) for name in ("rehab", "ui-prmd")),
    *((partial(iter_small_libraries, name), 0.7) for name in ("msr-action3d", "ui-prmd", "rehab")),
    *((partial(episodes.iter_other_people, name, SPLIT, 1, 1), 0.7) for name in ("msr-action3d", "rehab")),
    (partial(episodes.iter_children, SPLIT), 1.5),
    (partial(episodes.iter_continuous, "boxing", SPLIT, 2), 1.5),
    (partial(episodes.iter_continuous, "utkinect", SPLIT, 4), 1),
    (partial(episodes.iter_own_repetitions, SPLIT), 2),
    (lambda: episodes.change_streams(episodes.iter_own_takes("rehab", SPLIT, "stand"), speed=2), 0.3),
]


def log_matches(model, recording):
    """Return the time, label and evidence of every match in `recording`."""
    matches = []

    def log_match(scorer, candidate, stroke, repetition):
        label = scorer.gestures[candidate.gesture_index].label
        time = recording.row_times[0] + candidate.commit_tick / TICKS_PER_SECOND
        matches.append((time, label, scorer.compute_evidence(candidate, stroke, repetition)))
        return -np.inf

    with patch.object(CandidateScorer, "compute_logit", log_match):
        Recognizer(model).run(recording)
    return matches


def iter_samples(row, learner):
    """Yield each match's evidence, whether it is right, and the key of the matches that it competes with."""
    for episode in row:
        model = learner.train(episode.dataset).model
        for stream in (*episode.taught, *episode.untaught):
            # A gap restarts the detector's tick count, so only the part before the first one is used.
            gaps = stream.recording.row_times[:-1][np.diff(stream.recording.row_times) > 1]
            for time, label, evidence in log_matches(model, stream.recording) if stream.spans else ():
                span = min(stream.spans, key=lambda span: max(span.start - time, time - span.end - 0.15))
                distance = max(span.start - time, time - span.end)
                is_inside = (
                    distance <= 1 if span.start == span.end else time >= span.start and distance <= 0.3
                )
                is_unclear = not is_inside and span.label == label and distance < 2
                if stream.start_seconds <= time <= gaps.min(initial=np.inf) and not is_unclear:
                    is_right = is_inside and span.label == label
                    yield (
                        evidence,
                        is_right,
                        (model, stream.recording, span if is_inside else time // 3, is_right),
                    )


def fit_calibration(encoder_path):
    learner, keys, samples = Learner(load_encoder(Path(encoder_path))), {}, []
    for create_row, weight in ROWS:
        row = [
            (e, right, keys.setdefault(key, len(keys)))
            for e, right, key in iter_samples(create_row(), learner)
        ]
        gesture_count = max(len({group for _, right, group in row if right}), 60)
        samples += [(*sample, 150 * weight / gesture_count) for sample in row]
    evidence, is_right, groups, weights = map(np.array, zip(*samples, strict=True))
    scales = np.where(evidence.std(axis=0) > 0, evidence.std(axis=0), 0.1)
    logits = -evidence[:, EVIDENCE_NAMES.index("cost")]
    for _ in range(4):
        order = np.lexsort((-logits, groups))
        best = order[np.diff(groups[order], prepend=-1) != 0]
        regression = LogisticRegression(alpha=3.0, fit_intercept=False, max_iter=500)
        coefficients = (
            regression.fit(evidence[best] / scales, is_right[best], weights[best]).coef_[0] / scales
        )
        logits = evidence @ coefficients
    return dict(zip(EVIDENCE_NAMES, coefficients.round(2).tolist(), strict=True)) | FIXED_WEIGHTS


if __name__ == "__main__":
    for name, value in fit_calibration(sys.argv[1]).items():
        print(f"    {name}={value},")
