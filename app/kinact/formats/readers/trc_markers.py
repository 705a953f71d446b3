"""Estimation of Kinect's joints from the surface markers of common OpenSim and Vicon marker sets."""

import re
from collections.abc import Sequence

import numpy as np

from kinact.formats.joint_names import translate_joint_names
from kinact.skeleton.layout import SIDES

# For each joint, alternatives, best first. The joint is the mean of the markers that match one of them.
# A name is matched in lower case, without punctuation, its side letter and OpenCap's suffix "study".
_SIDED_PATTERNS = {
    "Shoulder": ("shoulder|sjc", "sho|shl|acr|acromi(?:um|on)|ac|sae", "[ap]sh"),
    "Elbow": ("ejc", "elbow(?:lat|med)?|[lm]elbow|elbm?|[lm]el|h[lm]e"),
    "Wrist": ("wjc", "wrist(?:lat|med)?|[lm]wrist|wr[ab]|wri|(?:fa)?(?:radius|ulna)|rad|uln|[ru]sp"),
    "Hand": ("hand|fin",),
    "Hip": ("hip|hjc", "gtr|troc|ftc|greatertrochanter", "[ap]sis?|i[ap]s"),
    "Knee": (
        "kjc",
        "m?knee(?:lat|med)?|knem?|knm|[lm]kn|[lm]fc|f[lm]e",
        "thighrear|shankupper|th3|tb1",  # dynamic trials omit the knee markers, but not these clusters
    ),
    "Ankle": ("ajc", "m?ankle(?:lat|med)?|ankm?|med|[lm]ak|[lm]mal|fal|tam", "heel|hee|calc?"),
    "Foot": ("bigtoe", "toe(?:tip)?", "toe(?:lat|med)|mt[15]"),
}
_CENTRAL_PATTERNS = {
    "Head": ("head", "[lr][fb]hd|[lr]temple|tophead|headtop|[lr]ear"),
    "Neck": ("neck", "c7|clav"),
    "SpineBase": ("c?hip|midhip|pelvis", "[lr](?:hip|hjc)", "[lr][ap]sis?|v?sacral|sacr(?:um)?"),
}
_SURFACE_MARKER = re.compile(r"[lr](?:asis?|psis?|ias|sho|acr|acromi(?:um|on)|hjc|kne|ank)")


def map_markers(names: Sequence[str]) -> tuple[list[str | None], dict[str, list[int]]]:
    """Return Kinect's name, or None, for each marker, and the markers to average for each further joint.

    Parameters
    ----------
    names
        The marker names: joint centres from a pose estimator, surface markers, or both.
    """
    names = [name.rpartition(":")[2] for name in names]  # Vicon prefixes the subject
    keys = [_normalize_marker_name(name) for name in names]
    # In a marker set, a name such as R.Thigh.Upper or r_knee_study is a point on the skin, and not a joint.
    has_surface_markers = any(map(_SURFACE_MARKER.fullmatch, keys))
    centre_names = [
        "" if has_surface_markers and not re.fullmatch(r"(?:[LRC]|mid)?[A-Z][a-z]+(?:Toe)?", name) else name
        for name in names
    ]
    if has_surface_markers:
        centre_names = [
            "" if re.search("(?i)thigh|shin|arm|leg|tibia", name) else name for name in centre_names
        ]
    joints = translate_joint_names(centre_names)
    patterns = {
        joint + side: [f"{side[0].lower()}(?:{pattern})" for pattern in alternatives]
        for joint, alternatives in _SIDED_PATTERNS.items()
        for side in SIDES
    } | {joint: list(alternatives) for joint, alternatives in _CENTRAL_PATTERNS.items()}
    estimates = {}
    for joint, alternatives in patterns.items() if has_surface_markers else ():
        matches = (
            np.flatnonzero([bool(re.fullmatch(p, key)) for key in keys]).tolist() for p in alternatives
        )
        if joint not in joints and (indices := next(filter(None, matches), None)):
            estimates[joint] = indices
    return joints, estimates


def _normalize_marker_name(name: str) -> str:
    key = re.sub(r"(?i)^(.+)[_. ](l|r|left|right)$", r"\2\1", name).lower()
    key = re.sub(r"[^a-z0-9]|study", "", key)
    return re.sub(r"^(?:(l)eft|(r)ight)", r"\1\2", key)
