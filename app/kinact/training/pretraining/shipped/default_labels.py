"""Labels for the default model: MSRC-12's action points, and the same gestures in other datasets.

The action points outside MSRC-12 are model-labelled from the movement.
"""

from dataclasses import replace

import numpy as np
from scipy.ndimage import gaussian_filter1d

from kinact.skeleton.standard import BONE_METRES
from kinact.training.pretraining.kinematics import compute_wrists
from kinact.training.pretraining.perturbation import SHINS, THIGHS, TORSO
from kinact.training.pretraining.shipped import controls_labels
from kinact.training.pretraining.shipped.clips import Ambiguity, Clip, Mark
from kinact.training.pretraining.shipped.controls_labels import count_lead_in_ticks, find_entries
from kinact.utils.arrays import FloatArray

# The median ticks of movement before and after each gesture's action point in MSRC-12.
_EXTENTS = {
    "lift-arms": (14, 14),
    "duck": (16, 10),
    "push-right": (16, 10),
    "goggles": (10, 18),
    "wind-up": (20, 4),
    "shoot": (16, 14),
    "bow": (36, 4),
    "throw": (18, 12),
    "had-enough": (20, 18),
    "change-weapon": (26, 8),
    "beat-both": (38, 8),
    "kick": (10, 8),
}
LABELS = tuple(_EXTENTS)
# The gesture that another dataset's label asks for, by the start of that label.
_PROMPTS = {
    "kinder-gator": {"throw": "throw", "kick": "kick", "bow": "bow"},
    "msr-action3d": {"high-throw": "throw", "forward-kick": "kick"},
    "utkinect": {"throw": "throw"},
    "florence3d": {"bow": "bow"},
}
# Other labels whose movement is, or often contains, one of the gestures.
LOOKALIKES: dict[str, dict[str, tuple[str, ...]]] = {
    "kinder-gator": {"touch-your-toes": ("bow",), "make-the-letter-y": ("lift-arms",)},
    "msr-action3d": {
        "bend": ("bow",),
        "pick-up": ("bow", "duck", "throw"),
        "side-kick": ("kick",),
        "horizontal-arm-wave": ("push-right",),
    },
    "utkinect": {"pick-up": ("bow", "duck")},
    "florence3d": {"tie-lace": ("bow", "duck")},
    "everyday": {"toss": ("throw",), "cheer": ("lift-arms", "beat-both")},
    "boxing": {"move": ("kick",)},
    "ui-prmd": {"deep squat": ("duck",), "standing active": ("kick",)},
    "cmu-more": {
        "soccer": ("kick",),
        "martial": ("kick",),
        "jumps kicks": ("kick",),
        "bend": ("bow", "duck"),
        "jumping jacks": ("bow", "duck"),
        "dance": ("kick", "lift-arms"),
        "directing": ("push-right",),
    },
}


def get_prompt(dataset: str, action: str) -> str | None:
    """Return the gesture, or `swipe`, that the label `action` of `dataset` asks for, if any."""
    if dataset == "msrc12":
        return action
    if controls_labels.get_prompt(dataset, action) == "swipe":
        return "swipe"
    return next(iter(find_entries(_PROMPTS, dataset, action)), None)


def is_left_push(clip: Clip) -> bool:
    """Return whether `clip` is labelled `push-right` but made with the left hand, as a few subjects did."""
    return clip.action == "push-right" and np.ptp(compute_wrists(clip.poses)[:, :, 0], axis=0).argmax() == 0


def label_clip(clip: Clip) -> Clip:
    """Return `clip` with its marks and ambiguities."""
    if is_left_push(clip):
        clip = clip.mirror(())
    marks: list[Mark] = []
    ambiguities: list[Ambiguity] = []
    lead_in = count_lead_in_ticks(clip)
    for span in clip.spans:
        start, stop = max(int(span.start or 0) - 5, lead_in), int(span.end or 0) + 10
        for labels in find_entries(LOOKALIKES, clip.dataset, span.label):
            ambiguities += [Ambiguity(label, start, stop + 10) for label in labels]
        prompt = get_prompt(clip.dataset, span.label)
        if clip.dataset == "msrc12":
            marks.append(_create_mark(span.label, span.start or 0, 0))
        elif prompt == "swipe":
            return relabel_swipes(controls_labels.label_clip(clip))
        elif prompt:
            point = _locate_action_point(prompt, clip.poses[start:stop])
            if point is None:
                ambiguities.append(Ambiguity(prompt, start, stop))
            else:
                marks.append(_create_mark(prompt, start + point, 4))
    return replace(clip, marks=tuple(marks), ambiguities=tuple(ambiguities))


def relabel_swipes(clip: Clip) -> Clip:
    """Turn the `controls` labels of `clip` into background, except that a swipe right may be `push-right`.

    The ambiguities keep the label `swipe-right`, so that mirroring the clip reverses them.
    """
    swipes = [Ambiguity(mark.label, mark.start, mark.end + 10) for mark in clip.marks]
    return replace(clip, marks=(), ambiguities=(*swipes, *clip.ambiguities))


def _create_mark(label: str, action_point: float, slack: float) -> Mark:
    before, after = _EXTENTS[label]
    return Mark(label, action_point - before, action_point, action_point + after, slack)


def _locate_action_point(label: str, poses: FloatArray) -> int | None:
    """Return the tick of a bow's end, a kick's extreme or an overarm throw's release; None if unclear."""
    poses = gaussian_filter1d(poses, 0.8, axis=0)
    if len(poses) < 8:
        return None
    if label == "bow":
        lean = poses[0, TORSO, 2] - poses[:, TORSO, 2]
        last_bent = int(np.flatnonzero(lean >= 0.25 * lean.max())[-1])
        return last_bent + 4 if lean.max() > 0.45 and last_bent < len(lean) - 2 else None
    if label == "kick":
        ankles = BONE_METRES[THIGHS] * poses[:, THIGHS, 2] + BONE_METRES[SHINS] * poses[:, SHINS, 2]
        signal, minimum, delay = np.abs(ankles[:, 0] - ankles[:, 1]) * (ankles.min(axis=1) < -0.3), 0.35, 0
    else:
        wrists = compute_wrists(poses)
        advance = wrists[:-3, :, 2] - wrists[3:, :, 2]
        signal, minimum, delay = (advance * (wrists[:-3, :, 1] > 0)).max(axis=1), 0.15, 5
    return int(np.argmax(signal >= 0.93 * signal.max())) + delay if signal.max() >= minimum else None
