"""Single-action clips by the simulated performer, who is a different subject with each seed."""

from functools import cache

from kinact import Recording
from kinact.sources.performer import perform_gestures

ACTIONS = ("wave", "clap", "kick")


@cache
def get_clip(action, subject):
    return perform_gestures([action], seed=subject, rest=0.2, variation=2)[0]


def get_clips(subjects, actions=ACTIONS):
    """Return each subject's clip of each action, and their labels."""
    pairs = [(action, subject) for subject in subjects for action in actions]
    return [get_clip(*pair) for pair in pairs], [action for action, _ in pairs]


def convert_layout(recording, layout):
    indices = [recording.layout.index(joint) for joint in layout.joints]
    return Recording.from_rows(layout, recording.times, recording.positions[:, indices])
