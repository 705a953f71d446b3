"""Labels for the `controls` gestures, derived from a dataset's prompt and the measured movement.

No dataset marks when these gestures happen, and many people swiped against their prompt, so every
time and direction here is model-labelled. Wrist positions are relative to the shoulder, in metres of the
standard body: x to the performer's right, y up, z backwards.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.signal import find_peaks

from kinact.training.pretraining.kinematics import compute_wrists
from kinact.training.pretraining.shipped.clips import Ambiguity, Clip, Mark
from kinact.utils.arrays import BoolArray, FloatArray

LABELS = ("swipe-left", "swipe-right", "wave", "raise-hand", "push", "jump", "t-pose")
SWIPES = LABELS[:2]
RAISE_DELAY_TICKS = 11  # the hand must stay up for this long, since a wave begins in the same way
T_POSE_DELAY_TICKS = 6
WAVE_DELAY_TICKS = 11
SWIPE_DELAY_TICKS = 2

# The gesture that a dataset's label asks for, by the start of that label.
_PROMPTS = {
    "kinder-gator": {
        "swipe": "swipe",
        "wave": "wave",
        "raise-your-hand": "raise-hand",
        "raise-your-other": "raise-hand",
        "push": "push",
        "jump": "jump",
        "make-the-letter-t": "t-pose",
    },
    "msrc12": {"push-right": "swipe"},
    "msr-action3d": {"high-arm-wave": "wave"},
    "utkinect": {"push": "push"},
    "cmu-mocap": {"jumping": "jump"},
    "cmu-more": {"forward jump": "jump"},
}
# Other labels whose movement is, or often contains, one of the gestures.
LOOKALIKES: dict[str, dict[str, tuple[str, ...]]] = {
    "kinder-gator": {
        "signal-someone-to-stop": ("push",),
        "do-two-jumping-jacks": ("jump",),
        "fly-like-an": ("t-pose",),
    },
    "msrc12": {"lift-arms": ("t-pose",)},
    "msr-action3d": {"horizontal-arm-wave": (*SWIPES, "wave"), "two-hand-wave": ("wave",)},
    "utkinect": {"wave-hands": ("wave",)},
    "florence3d": {"wave": ("wave", "raise-hand")},
    "signs": {"bye": ("wave",), "hello": ("wave",)},
    "rehab": {"shoulder-flexion": ("raise-hand",), "shoulder-abduction": ("raise-hand",)},
    "ui-prmd": {"standing shoulder abduction": ("raise-hand",)},
    "everyday": {"cheer": ("jump", "wave", "raise-hand")},
    "cmu-mocap": {"hopping": ("jump",)},
    "cmu-more": {
        "jump": ("jump",),
        "playground": ("jump",),
        "dance": ("jump", "t-pose"),
        "basketball": ("jump",),
        "directing": LABELS,
        "basketball signal": LABELS,
        "washwindow": (*SWIPES, "wave"),
    },
}
_MIN_STROKE_METRES = 0.17
_MAX_RIVAL_STROKE_RATIO = 0.8
_MIN_JUMP_METRES = 0.07
_MAX_JUMP_TICKS = 8  # at half its height
_STILL_METRES_PER_TICK = 0.03
_SIDE_SIGNS = np.array((-1, 1))


def find_entries[T](table: dict[str, dict[str, T]], dataset: str, action: str) -> list[T]:
    """Return the values of `table[dataset]` whose keys begin the label `action`."""
    return [value for prefix, value in table.get(dataset, {}).items() if action.startswith(prefix)]


def get_prompt(dataset: str, action: str) -> str | None:
    """Return the gesture, or `swipe`, that the label `action` of `dataset` asks for, if any."""
    return next(iter(find_entries(_PROMPTS, dataset, action)), None)


def label_clip(clip: Clip) -> Clip:
    """Return `clip` with its marks and ambiguities.

    A prompted gesture that cannot be located in the movement becomes an ambiguity.
    """
    wrists = gaussian_filter1d(compute_wrists(clip.poses), 0.8, axis=0)
    lead_in = count_lead_in_ticks(clip)
    marks: list[Mark] = []
    ambiguities: list[Ambiguity] = []
    for span in clip.spans:
        before, after = (16, 8) if span.start == span.end else (5, 10)
        start, stop = (
            max(int(span.start or 0) - before, lead_in),
            min(int(span.end or 0) + after, len(wrists)),
        )
        for labels in find_entries(LOOKALIKES, clip.dataset, span.label):
            ambiguities += [Ambiguity(label, start, stop + 2 * after) for label in labels]
        if prompt := get_prompt(clip.dataset, span.label):
            found = (
                _locate_gesture(prompt, wrists[start:stop], clip.poses[start:stop])
                if stop - start > 5
                else []
            )
            marks += [Mark(label, a + start, b + start, c + start, slack) for label, a, b, c, slack in found]
            if not found:
                labels = (*SWIPES, "wave") if prompt == "swipe" else (prompt,)
                ambiguities += [Ambiguity(label, start, stop + after) for label in labels]
    if not marks:
        ambiguities += [
            Ambiguity("t-pose", a, b + 5) for a, b in _find_runs(_is_t_pose(wrists), 8) if a > lead_in
        ]
    return replace(clip, marks=tuple(marks), ambiguities=tuple(ambiguities))


def count_lead_in_ticks(clip: Clip) -> int:
    """Return how long the arms of a Kinder-Gator `clip` take to come down from its initial T-pose."""
    if clip.dataset != "kinder-gator":
        return 0
    wrists = compute_wrists(clip.poses[:45])
    spreads = (wrists[:, :, 0] * _SIDE_SIGNS).min(axis=1)
    is_down = (spreads < 0.2) | (wrists[:, :, 1].max(axis=1) < -0.42)
    return int(is_down.argmax())


def _locate_gesture(prompt: str, wrists: FloatArray, poses: FloatArray) -> list[Mark]:
    if prompt == "jump":
        return _locate_jumps(poses[:, -1, 1].cumsum())
    if prompt == "t-pose":
        runs = _find_runs(_is_t_pose(wrists), T_POSE_DELAY_TICKS + 4)
        return [Mark(prompt, a - 9, a + T_POSE_DELAY_TICKS, b, 5) for a, b in runs[:1]]
    wrist = wrists[:, np.percentile(wrists[:, :, 1] - wrists[:, :, 2], 85, axis=0).argmax()]
    locate = {"swipe": _locate_swipe, "wave": _locate_wave, "raise-hand": _locate_raise, "push": _locate_push}
    return list(locate[prompt](wrist))


def _find_runs(mask: BoolArray, min_length: int) -> list[tuple[int, int]]:
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)
    return [(start, stop) for start, stop in edges.tolist() if stop - start >= min_length]


def _is_t_pose(wrists: FloatArray) -> BoolArray:
    is_extended = (wrists[:, :, 0] * _SIDE_SIGNS > 0.4) & (np.abs(wrists[:, :, 1] - 0.02) < 0.22)
    is_slow = np.abs(np.gradient(wrists[:, :, 1], axis=0)) < _STILL_METRES_PER_TICK
    return np.asarray((is_extended & is_slow).all(axis=1))


def _locate_swipe(wrist: FloatArray) -> Iterator[Mark]:
    """Find the one horizontal stroke that clearly dominates, in front of the body."""
    steps, middles = np.diff(wrist, axis=0), (wrist[1:] + wrist[:-1]) / 2
    flatness = np.abs(steps[:, 0]) / (np.linalg.norm(steps[:, :2], axis=1) + 1e-6)
    in_front = np.clip((middles[:, 1] + 0.45) / 0.15, 0, 1) * np.clip(-middles[:, 2] / 0.3, 0.2, 1)
    travel = np.abs(steps[:, 0]) * flatness**2 * in_front
    edges = [0, *(np.flatnonzero(np.diff(steps[:, 0] > 0)) + 1).tolist(), len(steps)]
    strokes = sorted(((travel[a:b].sum(), a, b) for a, b in pairwise(edges)), reverse=True)
    length, start, stop = strokes[0]
    passes_shoulder = wrist[start, 0] * wrist[stop, 0] < 0.003
    if (
        passes_shoulder
        and length >= _MIN_STROKE_METRES
        and all(each[0] < _MAX_RIVAL_STROKE_RATIO * length for each in strokes[1:])
    ):
        first, last = start + travel[start:stop].cumsum().searchsorted((0.05 * length, 0.92 * length))
        yield Mark(SWIPES[int(steps[start, 0] > 0)], first - 1, last + 1 + SWIPE_DELAY_TICKS, last + 6, 3)


def _find_raised_run(wrist: FloatArray, depth: float) -> tuple[int, int]:
    """Return the longest run of ticks within `depth` metres of the wrist's highest level."""
    runs = _find_runs(wrist[:, 1] > np.percentile(wrist[:, 1], 95) - depth, 1)
    return max(runs, key=lambda run: run[1] - run[0])


def _locate_wave(wrist: FloatArray) -> Iterator[Mark]:
    start, stop = _find_raised_run(wrist, 0.28)
    lateral = wrist[start:stop, 0]
    turns = np.sort(np.concatenate([find_peaks(sign * lateral, prominence=0.015)[0] for sign in (1, -1)]))
    if len(turns) >= 2 and wrist[start:stop, 1].max() > -0.2:
        action_point = start + max(turns[:3][-1] + 1, WAVE_DELAY_TICKS)
        yield Mark("wave", start - 5, min(action_point, stop), stop, 5)


def _locate_raise(wrist: FloatArray) -> Iterator[Mark]:
    start, stop = _find_raised_run(wrist, 0.08)
    if wrist[start, 1] > 0.08:
        yield Mark("raise-hand", start - 8, min(start + RAISE_DELAY_TICKS, stop + 1), stop, 2)


def _locate_push(wrist: FloatArray) -> Iterator[Mark]:
    reach = np.where(wrist[:, 1] > -0.35, -wrist[:, 2], 0)
    if reach.max() > 0.33:
        # Pointing extends the arm in the same way, so the event may wait for a prompt retraction.
        start, stop = _find_runs(reach > reach.max() - 0.04, 1)[0]
        action_point = min(stop + 3, start + 16)
        yield Mark("push", start - 7, action_point, stop + 3, action_point - start + 2)


def _locate_jumps(heights: FloatArray) -> list[Mark]:
    peaks, _ = find_peaks(
        heights, np.median(heights) + _MIN_JUMP_METRES, prominence=0.08, width=(0, _MAX_JUMP_TICKS)
    )
    return [Mark("jump", peak - 7, peak + 1, peak + 5) for peak in peaks.tolist()]
