"""Teaching episodes on the real datasets, for the benchmarks and the regression tests.

Each dataset's subjects are split in two. Settings and the calibration use the `development` subjects
only. In the `test` split the other subjects perform, and any subject but the performer may teach.
`HELD_OUT` keeps all of these subjects and classes out of the evaluation encoder.
"""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from kinact.evaluation.splicing import splice_clips
from kinact.evaluation.teaching import (
    LoadedItem,
    TestStream,
    build_later_streams,
    build_streams,
    load_items,
    select_takes,
)
from kinact.formats import Dataset, read_dataset
from kinact.skeleton import Recording, Span

PRETRAINING_DATASETS = ("kinder-gator", "signs", "everyday", "cmu-more", "cmu-mocap")
HELD_OUT = (
    *(f"kinder-gator/{subject}/*" for subject in ("child1[4-9]", "child20", "adult[6-9]", "adult10")),
    *(f"kinder-gator/*/{label}" for label in ("swipe*", "wave*", "raise-your-*hand", "jump*")),
    *("signs/isl[5-9]/*", "signs/isl10/*", "signs/*/[m-z]*"),
)
_TEN = [str(number) for number in range(1, 11)]
SUBJECTS = {  # development, test
    "msr-action3d": (_TEN[:5], _TEN[5:]),
    "florence3d": (_TEN[:5], _TEN[5:]),
    "utkinect": (_TEN[:5], _TEN[5:]),
    "ui-prmd": ([f"ui{n}" for n in _TEN[:5]], [f"ui{n}" for n in _TEN[5:]]),
    "signs": (["isl5", "isl6", "isl7"], ["isl8", "isl9", "isl10"]),
    "rehab": (["101", "102", "103", "104"], ["105", "106", "107"]),
    "boxing": (["1", "3", "5"], ["7", "9", "11"]),
    "msrc12": (
        ["1", "2", "4", "5", "7", "8", "10", "11", "13", "14"],
        ["16", "17", "19", "20", "22", "23", "25", "26", "28", "29"],
    ),
    "video/kinect": ([], ["s1", "s3", "s5", "s7"]),
}
# The encoder has seen some of the development subjects, but never in these gestures.
ADULTS = ([f"adult{n}" for n in range(1, 8)], ["adult8", "adult9", "adult10"])
CHILDREN = ([f"child{n}" for n in range(11, 17)], ["child17", "child18", "child19", "child20"])
_SWIPE = "swipe-across-an-imaginary-screen-in-front-of-you-from-"
CHILD_GESTURES = (
    f"{_SWIPE}left-to-right",
    f"{_SWIPE}right-to-left",
    "wave-your-hand",
    "raise-your-hand",
    "jump",
)
SPLITS = ("development", "test")


@dataclass(frozen=True)
class Episode:
    """One library, with streams of its gestures and streams of other actions."""

    takes: list[LoadedItem]
    taught: list[TestStream]
    untaught: list[TestStream] = ()
    either_side: frozenset[str] = frozenset()

    @property
    def dataset(self):
        return Dataset("folder", Path("episode"), tuple(self.takes), either_side=self.either_side)


@cache
def load_dataset(name):
    """Return a dataset's items in memory, and its either-side labels."""
    dataset = read_dataset(Path(os.environ["KINACT_DATA"]) / name)
    items = [item for item in dataset.items if name != "signs" or item.spans[0].label >= "m"]
    return list(load_items(items, [])), dataset.either_side


def get_items(name, subjects, labels=None, pattern=""):
    return [
        item
        for subject in subjects
        for item in load_dataset(name)[0]
        if item.subject == subject
        and (labels is None or not item.labels.isdisjoint(labels))
        and re.search(pattern, item.name)
    ]


def get_labels(items):
    return sorted({label for item in items for label in item.labels})


def iter_casts(name, split, teacher_count) -> Iterator[tuple[int, list[str], str]]:
    """Yield an index, the teachers and the performer. With no teacher, the performer teaches."""
    development, test = SUBJECTS[name]
    performers, pool = (development, development) if split == "development" else (test, test + development)
    for index, performer in enumerate(performers):
        teachers = [
            pool[(index + offset) % len(pool)] for offset in range(1, min(teacher_count + 1, len(pool)))
        ]
        yield index, teachers or [performer], performer


def iter_other_people(name, split, teacher_count, take_count=3, test_name=None):
    """Two thirds of the gestures are taught; the performer's other recordings are the untaught actions."""
    for index, teachers, performer in iter_casts(name, split, teacher_count):
        teaching = get_items(name, teachers)
        labels = get_labels(teaching)
        taught = [label for rank, label in enumerate(labels) if (rank + index) % 3 or len(labels) < 6]
        performed = get_items(test_name or name, [performer])
        if performed[0].is_clip:
            performed = select_takes(performed, labels, 4)
        yield Episode(
            select_takes(teaching, taught, take_count),
            build_streams([item for item in performed if not item.labels.isdisjoint(taught)]),
            build_streams([item for item in performed if item.labels.isdisjoint(taught)]),
            load_dataset(name)[1],
        )


def iter_continuous(name, split, teacher_count):
    """Every interval of the teachers' continuous recordings is a take."""
    for _, teachers, performer in iter_casts(name, split, teacher_count):
        yield Episode(
            get_items(name, teachers), build_streams(get_items(name, [performer])), (), load_dataset(name)[1]
        )


def iter_children(split):
    """One adult's single takes, with the hand left free for the wave and the raised hand."""
    index = SPLITS.index(split)
    streams = [
        s
        for child in CHILDREN[index]
        for s in build_streams(get_items("kinder-gator", [child], CHILD_GESTURES))
    ]
    for adult in ADULTS[index]:
        yield Episode(
            get_items("kinder-gator", [adult], CHILD_GESTURES), streams, (), frozenset(CHILD_GESTURES[2:4])
        )


def iter_own_takes(name, split, pattern="", test_pattern=None, labels=None):
    """Teach with the performer's first three clips of each gesture, and test on the others."""
    for _, _, performer in iter_casts(name, split, 0):
        items = get_items(name, [performer], labels, pattern)
        takes = select_takes(items, get_labels(items), 3)
        used = {take.recording for take in takes}
        later = get_items(
            name, [performer], get_labels(items), pattern if test_pattern is None else test_pattern
        )
        if later := [item for item in later if item.recording not in used]:
            yield Episode(takes, build_streams(later))


def iter_own_repetitions(split):
    """Each MSRC-12 subject teaches six gestures with three action points each, and repeats them."""
    for index, _, performer in iter_casts("msrc12", split, 0):
        items = get_items("msrc12", [performer])
        labels = np.random.default_rng(index).permutation(get_labels(items))[:6].tolist()
        takes = select_takes(items, labels, 3)
        yield Episode(
            takes,
            build_later_streams([item for item in items if not item.labels.isdisjoint(labels)], takes),
            build_streams([item for item in items if item.labels.isdisjoint(labels)])[:8],
        )


def iter_seated(split):
    arm_labels = [label for label in get_labels(load_dataset("rehab")[0]) if "tap" not in label]
    return iter_own_takes("rehab", split, "stand", "chair", arm_labels)


def allow_either_side(episodes):
    return (replace(episode, either_side=frozenset(episode.dataset.labels)) for episode in episodes)


def change_streams(episodes, tilt_degrees=0.0, speed=1.0):
    """Tilt the sensor, up and down in turn, or change the pace of the performances."""
    for index, episode in enumerate(episodes):
        rotation = Rotation.from_euler("x", tilt_degrees * (-1) ** index, degrees=True).as_matrix()
        streams = [
            TestStream(
                replace(recording, times=recording.times / speed, positions=recording.positions @ rotation),
                [Span(span.label, span.start / speed, span.end / speed) for span in spans],
            )
            for recording, spans, _ in episode.taught
        ]
        yield replace(episode, taught=streams)


def hold_frame(recording, index, seconds, rng):
    """Insert a pause at frame `index`, with a sensor's jitter and a person's sway."""
    count = round(seconds * 30)
    rows = np.r_[: index + 1, np.full(count, index), index + 1 : len(recording.positions)]
    times, positions = recording.row_times[rows], recording.positions[rows]
    pause = np.arange(1, count + 1) / 30
    times[index + 1 :] += np.r_[pause, np.full(len(rows) - index - 1 - count, count / 30)]
    sway = np.sin(pause[:, None, None] * rng.uniform(0.3, 2, positions.shape[1:]))
    positions[index + 1 : index + 1 + count] += 0.01 * sway + rng.normal(0, 0.003, sway.shape)
    return Recording.from_rows(recording.layout, times, positions, states=recording.states[rows])


def find_apex(recording):
    """Return the frame that is farthest from the first."""
    return int(np.linalg.norm(recording.positions - recording.positions[0], axis=2).sum(axis=1).argmax())


def make_half_repetition(recording):
    """Return the clip up to half of its displacement, followed by the same frames backwards."""
    distances = np.linalg.norm(recording.positions - recording.positions[0], axis=2).sum(axis=1)
    stop = int(np.argmax(distances > distances.max() / 2))
    rows = np.r_[:stop, stop:-1:-1]
    return Recording.from_rows(
        recording.layout, np.arange(len(rows)) / 30, recording.positions[rows], states=recording.states[rows]
    )


def change_takes(episodes, repetition_count=1, waiting_seconds=0.0):
    """Make each take hold several repetitions, or end in waiting."""
    rng = np.random.default_rng(0)
    for episode in episodes:
        takes = []
        for take in episode.takes:
            same = [other.recording for other in episode.takes if other.labels == take.labels]
            clips = [take.recording, *same[: repetition_count - 1]]
            recording = splice_clips([(clip, "") for clip in clips], 0.2, 0.0)[0]
            takes.append(
                replace(take, recording=hold_frame(recording, len(recording) - 1, waiting_seconds, rng))
            )
        yield replace(episode, takes=takes)


def iter_sets(name, split, teacher_count=1, has_halves=False):
    """Yield sets of 5 to 10 repetitions with no pause. `has_halves` adds half repetitions."""
    for _, teachers, performer in iter_casts(name, split, teacher_count):
        teaching = get_items(name, teachers, pattern="stand" if name == "rehab" else "")
        streams = []
        for label in get_labels(teaching):
            for posture in ("stand", "chair") if name == "rehab" else ("",):
                clips = [item.recording for item in get_items(name, [performer], [label], posture)]
                clips = [(clip, label) for clip in clips[: 5 + len(streams) % 6]]
                if len(clips) >= 5:
                    for index in (3, 1) if has_halves else ():
                        clips.insert(index, (make_half_repetition(clips[index][0]), "none"))
                    streams.append(TestStream(*splice_clips(clips, 0.1, 0.0)))
        yield Episode(select_takes(teaching, get_labels(teaching), 3), streams)


def iter_holds(split, teacher_count=1):
    """Arm exercises, frozen at their apex: 2 s in the takes, and 2 to 30 s in the streams.

    Each stream has one span, which covers the frozen frames.
    """
    rng = np.random.default_rng(0)
    labels = [label for label in get_labels(load_dataset("rehab")[0]) if "tap" not in label]
    for _, teachers, performer in iter_casts("rehab", split, teacher_count):
        takes = select_takes(get_items("rehab", teachers, labels, "stand"), labels, 3)
        takes = [replace(t, recording=hold_frame(t.recording, find_apex(t.recording), 2, rng)) for t in takes]
        streams = []
        for index, item in enumerate(select_takes(get_items("rehab", [performer], labels), labels, 3)):
            seconds, apex = (2, 3, 5, 10, 30)[index % 5], find_apex(item.recording)
            recording, (span,) = splice_clips(
                [(hold_frame(item.recording, apex, seconds, rng), item.spans[0].label)]
            )
            start = span.start + item.recording.row_times[apex]
            streams.append(TestStream(recording, [Span(span.label, start, start + seconds)]))
        yield Episode(takes, streams)
