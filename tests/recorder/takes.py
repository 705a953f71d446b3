"""Takes by the simulated performer, for tests and benchmarks."""

from dataclasses import replace

from kinact.events import Origin, Reading
from kinact.sources.performer import perform_gestures
from kinact_recorder.training.messages import TrainingRequest
lazy from kinact_recorder.training.job import TrainingJob


def create_take(movement, seed=0, **options):
    """Return a raw take and its true trim."""
    recording, (span,) = perform_gestures([movement], seed=seed, intervals=True, **{"rest": 1.2, **options})
    return recording, (span.start, span.end)


def add_takes(library, label, movement=None, count=3):
    return [library.add_take(label, *create_take(movement or label, seed)) for seed in range(count)]


def create_reading(frame, elapsed, events=(), is_discontinuity=False):
    return Reading(Origin("test"), frame, tuple(events), (), {}, elapsed, is_discontinuity)


def read_files(directory):
    return {
        path: path.read_bytes() for path in directory.rglob("*") if path.is_file() and path.name != ".lock"
    }


def run_job(library, job=None, has_changed=True, is_save_only=False, **settings):
    """Train as the training process does, and return the last message of each type."""
    messages = []
    request = TrainingRequest(replace(library.settings, **settings), has_changed, is_save_only)
    (job or TrainingJob(library)).run(request, messages.append)
    return {type(message): message for message in messages}
