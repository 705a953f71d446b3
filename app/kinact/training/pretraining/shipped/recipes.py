"""What distinguishes the two shipped models."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from kinact.recognition.spotter import Gesture
from kinact.training.pretraining.shipped import controls_labels, default_labels
from kinact.training.pretraining.shipped.clips import Clip


@dataclass(frozen=True)
class Recipe:
    """How one shipped model is labelled, sampled and fired.

    Parameters
    ----------
    gestures
        The labels and firing rules.
    label_clip
        Adds the marks and ambiguities to a recorded clip.
    relabel_synthetic
        Converts a synthetic clip's `controls` labels.
    get_prompt
        Returns the gesture that a dataset's label asks for, if any.
    source_weights
        How often each source of clips is drawn: `synthetic`, a dataset's background, or
        `DATASET/LABEL` for its clips of a gesture, where `*` stands for any label.
    leg_labels
        The gestures that need the legs or hips to be tracked.
    one_sided_labels
        The gestures whose mirror image is background.
    holdable_labels
        The gestures that may be frozen at their action point.
    sustained_labels
        The gestures whose score stays high while they last.
    rapid_labels
        The gestures that can repeat within a second, whose score must fall at once.
    ambiguity_aliases
        The label that an ambiguity with another label applies to.
    layer_lags
        The taps of each convolution, in ticks.
    excerpt_ticks
        The range of lengths to which longer clips are cut.
    step_count
        The default number of optimiser steps.
    """

    gestures: tuple[Gesture, ...]
    label_clip: Callable[[Clip], Clip]
    relabel_synthetic: Callable[[Clip], Clip]
    get_prompt: Callable[[str, str], str | None]
    source_weights: Mapping[str, float]
    leg_labels: tuple[str, ...]
    one_sided_labels: tuple[str, ...]
    holdable_labels: tuple[str, ...]
    sustained_labels: tuple[str, ...]
    rapid_labels: tuple[str, ...]
    ambiguity_aliases: Mapping[str, str]
    layer_lags: tuple[tuple[int, ...], ...]
    excerpt_ticks: tuple[int, int]
    step_count: int

    @property
    def labels(self) -> tuple[str, ...]:
        """The names of `gestures`."""
        return tuple(gesture.label for gesture in self.gestures)


_LAYER_LAGS = ((0, 1, 2), (0, 1, 2), (0, 3, 6), (0, 6, 12), (0, 14, 28))  # 50 ticks in all
_BACKGROUND_WEIGHTS = {
    "kinder-gator": 16,
    "signs": 8,
    "everyday": 9,
    "msr-action3d": 5,
    "utkinect": 2,
    "florence3d": 1.5,
    "boxing": 0.7,
    "rehab": 2,
    "ui-prmd": 2.5,
    "cmu-mocap": 1,
    "cmu-more": 2,
}
_CONTROLS_RULES = {  # release seconds and refractory seconds
    "swipe-left": (0.0, 0.8),
    "swipe-right": (0.0, 0.8),
    "wave": (0.8, 1.0),
    "raise-hand": (0.3, 0.6),
    "push": (0.0, 0.6),
    "jump": (0.0, 0.35),
    "t-pose": (0.3, 0.6),
}
_DEFAULT_RULES = {
    # Its action points lie anywhere in a long hold, so no single tick scores highly.
    "had-enough": Gesture("had-enough", 0.3, 0.4, release_seconds=0.3, refractory_seconds=0.9),
    "wind-up": Gesture("wind-up", 0.5, 0.4, refractory_seconds=0.45),  # each turn is a repetition
}

RECIPES = {
    "controls": Recipe(
        gestures=tuple(
            Gesture(label, 0.7, 0.4, release_seconds, 0.0, refractory_seconds)
            for label, (release_seconds, refractory_seconds) in _CONTROLS_RULES.items()
        ),
        label_clip=controls_labels.label_clip,
        relabel_synthetic=lambda clip: clip,
        get_prompt=controls_labels.get_prompt,
        source_weights={
            **_BACKGROUND_WEIGHTS,
            "synthetic": 32,
            "msrc12": 5,
            "msrc12/*": 2.5,
            "kinder-gator/*": 12,
            "kinder-gator/swipe-left": 1.5,
            "kinder-gator/swipe-right": 1.5,
            "kinder-gator/push": 1,
            "msr-action3d/*": 1,
            "utkinect/*": 0.8,
            "cmu-mocap/*": 0.6,
            "cmu-more/*": 0.2,
        },
        leg_labels=("jump",),
        one_sided_labels=(),
        holdable_labels=("raise-hand", "t-pose"),
        sustained_labels=("wave", "raise-hand", "t-pose"),
        rapid_labels=("jump",),
        ambiguity_aliases={},
        layer_lags=_LAYER_LAGS,
        excerpt_ticks=(70, 130),
        step_count=7000,
    ),
    "default": Recipe(
        gestures=tuple(
            _DEFAULT_RULES.get(label, Gesture(label, 0.5, 0.4, refractory_seconds=0.9))
            for label in default_labels.LABELS
        ),
        label_clip=default_labels.label_clip,
        relabel_synthetic=default_labels.relabel_swipes,
        get_prompt=default_labels.get_prompt,
        source_weights={
            **_BACKGROUND_WEIGHTS,
            "synthetic": 8,
            "msrc12/*": 55,
            "kinder-gator/*": 4,
            "msr-action3d/*": 1.2,
            "msr-action3d": 8,
            "kinder-gator": 19,
            "msrc12/push-right": 2,
            "msrc12/beat-both": 2,
            "florence3d/*": 0.3,
            "utkinect/*": 0.5,
        },
        leg_labels=("bow", "duck", "kick"),
        one_sided_labels=("push-right",),
        holdable_labels=("duck", "goggles", "had-enough", "lift-arms", "push-right"),
        sustained_labels=(),
        rapid_labels=("wind-up",),
        ambiguity_aliases={"swipe-right": "push-right"},
        # Its slow gestures, and the timing of the previous repetition, need a longer receptive field.
        layer_lags=(*_LAYER_LAGS, (0, 25, 50)),
        excerpt_ticks=(90, 170),
        step_count=8000,
    ),
}
