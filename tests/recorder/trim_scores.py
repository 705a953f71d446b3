"""Scores of the trimming on real recordings, for tests and benchmarks."""

from kinact_recorder.capture.motion import MotionProfile
from kinact_recorder.capture.series import Phase, Series
from kinact_recorder.capture.trimming import find_trim

# An action point can mark the end of a movement, and so fall shortly after its trim.
EARLY_SECONDS, LATE_SECONDS = 0.1, 0.5


def count_repetitions_per_take(items):
    """Start a series at the start of each recording, and count the action points in each take's trim."""
    counts = []
    for item in items:
        series = Series("any", 3)
        for frame in item.load():
            if capture := series.process_frame(frame):
                start, end = (frame.time - capture.recording.duration + time for time in capture.trim)
                counts.append(sum(start - EARLY_SECONDS <= s.start <= end + LATE_SECONDS for s in item.spans))
            if series.phase is Phase.DONE:
                break
    return counts


def compute_trim_coverages(items):
    """Trim each labelled interval with up to 1 s of context, and return the fraction inside the trim."""
    coverages = []
    for item in items:
        recording = item.load()
        previous_ends = [0.0, *(span.end for span in item.spans)]
        next_starts = [*(span.start for span in item.spans[1:]), recording.duration]
        for previous_end, span, next_start in zip(previous_ends, item.spans, next_starts, strict=False):
            first = recording.times[recording.times >= min(max(span.start - 1, previous_end), span.start)][0]
            clip = recording.between(first, max(min(span.end + 1, next_start), span.end))
            profile = MotionProfile.from_track(clip)
            trim = profile and find_trim(profile)
            overlap = min(first + trim.end, span.end) - max(first + trim.start, span.start) if trim else 0
            coverages.append(max(overlap, 0) / (span.end - span.start))
    return coverages
