"""Selection of each take's performer among the people in a recording."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

import numpy as np

from kinact.errors import KinactError
from kinact.formats.datasets.item import Item, Skipped
from kinact.formats.datasets.validation import describe_span, filter_spans_in_range
from kinact.skeleton import BACKGROUND_LABEL, Recording, Span
from kinact.skeleton.activity import REST_POSE, PoseSeries, compute_movement_range, get_span_interval
from kinact.skeleton.identity import extract_track, filter_people_by_id, group_rows_by_person
from kinact.skeleton.standard import STANDARD
from kinact.utils.arrays import BoolArray, FloatArray, IntArray

MIN_RELATIVE_COVERAGE = 0.4  # a candidate's rows in a take, relative to the best-covered person's
MAX_IDLE_RANGE_METRES = 0.22
MIN_POSE_RISE_METRES, MIN_POSE_REACH_METRES = 0.35, 0.55  # a wrist in a T-pose, but not on a desk or phone
MIN_RANGE_RATIO = 3.0  # between the performer's movement and an idle bystander's
MIN_COMPARED_TAKES = 3
MIN_SIMILARITY, MIN_SIMILARITY_MARGIN = 0.5, 0.3  # mean cosine similarity between takes of one label
MIN_REASSIGNMENT_SIMILARITY, MIN_REASSIGNMENT_MARGIN = 0.8, 0.6
MAX_REFERENCE_FILES = 12  # per label
MAX_REFERENCE_DISTANCE_RATIO = 0.4  # the performer's distance to the references, relative to a bystander's
POINT_CONTEXT_SECONDS = 1.0
EXCLUSION_MARGIN_SECONDS = 1.0
_HEAD, *_WRISTS = map(STANDARD.index, ("Head", "WristLeft", "WristRight"))


class AmbiguousPerformerError(KinactError):
    """Several people are in view during a take, and their movements do not identify its performer."""


@dataclass(frozen=True, eq=False)
class PerformerTrack:
    """One person's part of a recording.

    Parameters
    ----------
    recording
        One body, on the timeline of the whole file. It has no rows during deleted takes or during other
        people's takes.
    spans
        The gestures that this person performs, and the file's background spans.
    """

    recording: Recording
    spans: tuple[Span, ...]


@dataclass(frozen=True, eq=False)
class PerformerSelection:
    """The result of `select_performers`.

    Parameters
    ----------
    tracks
        A track per performer. In a file that holds only background, a track per person.
    skipped
        A (name, reason) for each span that is in no track.
    """

    tracks: tuple[PerformerTrack, ...]
    skipped: tuple[Skipped, ...]


class _Person:
    """The rows of one person, whose tracking id may change."""

    def __init__(self, recording: Recording, rows: IntArray) -> None:
        self.recording, self.rows = recording, rows
        self.times = recording.times[recording.row_frames[rows]]
        self.ids = recording.row_bodies[rows]
        self._duration = recording.duration

    @cached_property
    def _poses(self) -> PoseSeries:
        return PoseSeries(extract_track(self.recording, self.rows))

    def get_span_mask(self, span: Span) -> BoolArray:
        start, end = get_span_interval(span, self._duration)
        return (self.times >= start) & (self.times <= end)

    def compute_unit_vector(self, span: Span) -> FloatArray:
        return _normalize(self._poses.sample_poses(*get_span_interval(span, self._duration)).ravel())

    def sample_with_context(self, span: Span) -> FloatArray:
        start, end = get_span_interval(span, self._duration)
        if span.start is not None and span.start == span.end:  # it can mark the middle of a held pose
            start, end = start - POINT_CONTEXT_SECONDS, end + POINT_CONTEXT_SECONDS
        return self._poses.sample_poses(start, end)

    def compute_displacement(self, span: Span) -> float:
        """Return the largest joint displacement in metres, from the median pose or within the span."""
        poses = self.sample_with_context(span)
        return max(compute_movement_range(poses), float(np.linalg.norm(poses, axis=-1).max()))

    def is_posing(self, span: Span) -> bool:
        """Return whether an arm is held out, or above the head, for most of the span."""
        offsets = np.median(self.sample_with_context(span), axis=0) + self._poses.median_pose
        x, y, z = ((REST_POSE + offsets)[_WRISTS] - (REST_POSE + offsets)[_HEAD]).T
        is_held_out = (np.hypot(x, z) > MIN_POSE_REACH_METRES) & (offsets[_WRISTS, 1] > MIN_POSE_RISE_METRES)
        return bool((is_held_out | (y > 0)).any())

    def compute_pose_bounds(self, span: Span) -> FloatArray:
        """Return each coordinate's extremes in metres, which do not depend on the take's timing."""
        return np.percentile(
            self.sample_with_context(span) + self._poses.median_pose, (5, 95), axis=0
        ).ravel()


type _Candidates = tuple[_Person, ...]


def _normalize(vector: FloatArray) -> FloatArray:
    return vector / (float(np.linalg.norm(vector)) + 1e-9)


def select_performers(item: Item, recording: Recording) -> PerformerSelection:
    """Assign each take of a recording to the person who performs it.

    The performer is, in order of precedence: the person named by `Span.body`; the only person in view;
    the only person who moves; or the only person who repeats one movement in all takes of the label.

    Parameters
    ----------
    item
        A dataset item, for its `spans` and `excluded_spans`.
    recording
        The result of `item.load()`.

    Raises
    ------
    KinactError
        If a take's performer is ambiguous, or `Span.body` is not in the recording.
    """
    if not item.spans:
        return PerformerSelection((), ((item.name, "it has no label"),))
    spans, out_of_range = filter_spans_in_range(item, recording)
    people = [_Person(recording, rows) for rows in group_rows_by_person(recording)]
    gestures = [span for span in spans if span.label != BACKGROUND_LABEL]
    backgrounds = [span for span in spans if span.label == BACKGROUND_LABEL]
    performers, unassigned = _assign_takes(item, gestures, people)
    skipped = (*out_of_range, *((describe_span(item, span), reason) for span, reason in unassigned.items()))
    if not people and not gestures:
        skipped += ((item.name, "nobody is in view"),)

    background_people = {span: _filter_by_body(item, span, people) for span in backgrounds}
    has_gestures = any(span.label != BACKGROUND_LABEL for span in item.spans)
    tracks = []
    for person in people:
        own_gestures = [span for span in gestures if performers.get(span) is person]
        own_backgrounds = [
            span
            for span in backgrounds
            if person in background_people[span]
            and (own_gestures or span.body is not None or not has_gestures or len(people) == 1)
        ]
        if own_gestures or own_backgrounds:
            excluded = [
                *item.excluded_spans,
                *(span for span in gestures if performers.get(span) is not person),
            ]
            retained = [*own_gestures, *(span for span in own_backgrounds if span.body is not None)]
            rows = person.rows[~_compute_exclusion_mask(person, excluded, retained)]
            own_spans = {*own_gestures, *own_backgrounds}
            tracks.append(
                PerformerTrack(extract_track(recording, rows), tuple(filter(own_spans.__contains__, spans)))
            )
    return PerformerSelection(tuple(tracks), skipped)


class PerformerResolver:
    """Identifies the performer of an ambiguous take from the same gesture's takes in other files.

    Parameters
    ----------
    items
        The dataset. Its recordings are loaded only if a take is ambiguous.
    """

    def __init__(self, items: Sequence[Item]) -> None:
        self._items = items
        self._pose_bounds: dict[Item, list[tuple[str, FloatArray]]] = {}
        self._references: dict[str, FloatArray] = {}

    def resolve_item(self, item: Item, recording: Recording) -> Item:
        """Return `item`, with `Span.body` filled if `select_performers` needs it and the references show it.

        Parameters
        ----------
        item
            One of the dataset's items.
        recording
            The result of `item.load()`.
        """
        try:
            if len(recording.bodies) > 1:
                select_performers(item, recording)
        except AmbiguousPerformerError:
            people = [_Person(recording, rows) for rows in group_rows_by_person(recording)]
            return replace(item, spans=tuple(self._resolve_span(item, span, people) for span in item.spans))
        return item

    def _resolve_span(self, item: Item, span: Span, people: Sequence[_Person]) -> Span:
        if span.label == BACKGROUND_LABEL or len(candidates := _find_candidates(item, span, people)) < 2:
            return span
        if not len(references := self._collect_references(span.label)):
            return span
        bounds = np.array([person.compute_pose_bounds(span) for person in candidates])
        distances = np.linalg.norm(bounds[:, None] - references, axis=-1).min(axis=1)
        nearest, second = np.sort(distances)[:2]
        if nearest >= MAX_REFERENCE_DISTANCE_RATIO * second:
            return span
        performer = candidates[int(distances.argmin())]
        return replace(span, body=int(performer.ids[performer.get_span_mask(span)][0]))

    def _collect_references(self, label: str) -> FloatArray:
        """Return the pose bounds of a label's unambiguous takes, shape (take_count, value_count)."""
        if label not in self._references:
            items = (item for item in self._items if any(span.label == label for span in item.spans))
            files = islice(filter(None, map(self._measure_item, items)), MAX_REFERENCE_FILES)
            self._references[label] = np.array([b for takes in files for name, b in takes if name == label])
        return self._references[label]

    def _measure_item(self, item: Item) -> list[tuple[str, FloatArray]]:
        if item not in self._pose_bounds:
            takes = self._pose_bounds[item] = []
            with suppress(KinactError):  # training reports it
                for track in select_performers(item, item.load()).tracks:
                    person = _Person(track.recording, np.arange(len(track.recording.positions)))
                    gestures = (span for span in track.spans if span.label != BACKGROUND_LABEL)
                    takes += [(span.label, person.compute_pose_bounds(span)) for span in gestures]
        return self._pose_bounds[item]


def _assign_takes(
    item: Item, gestures: Sequence[Span], people: Sequence[_Person]
) -> tuple[dict[Span, _Person], dict[Span, str]]:
    """Return the performer of each take that has one, and the reason for each take that has none."""
    candidates = {span: _find_candidates(item, span, people) for span in gestures}
    by_label: dict[str, dict[Span, _Candidates]] = defaultdict(dict)
    for span, in_view in candidates.items():
        if in_view:
            by_label[span.label][span] = in_view
    performers: dict[Span, _Person] = {}
    for label_candidates in by_label.values():
        performers |= _assign_label(item, label_candidates)

    unassigned = {span: "its performer is not in view" for span in gestures if span not in performers}
    # While the performer is untracked, a bystander can be the only person in view.
    contested = [span for span in performers if len(candidates[span]) > 1]
    bystanders = {person for span in contested for person in candidates[span]}
    bystanders -= {performers[span] for span in contested}
    for span in gestures:
        if span.body is None and performers.get(span) in bystanders:
            del performers[span]
            unassigned[span] = "only a bystander is in view (if that is its performer, fill the body column)"
    return performers, unassigned


def _assign_label(item: Item, candidates: Mapping[Span, _Candidates]) -> dict[Span, _Person]:
    """Return the performer of each take of one label, given the people in view during each."""
    performers: dict[Span, _Person] = {}
    ambiguous: dict[_Candidates, list[Span]] = defaultdict(list)
    for span, in_view in candidates.items():
        if performer := in_view[0] if len(in_view) == 1 else _find_only_mover([span], in_view):
            performers[span] = performer
        else:
            ambiguous[in_view].append(span)
    for in_view, spans in sorted(ambiguous.items(), key=lambda group: -len(group[1])):
        performer = _find_consistent_person(spans, in_view, performers)
        shared_spans = [span for span in candidates if candidates[span] == in_view]
        if not performer and len(shared_spans) >= MIN_COMPARED_TAKES and len(set(performers.values())) == 1:
            performer = _find_only_mover(shared_spans, in_view)  # a bystander moves during a few takes
        if performer is None:
            raise _create_ambiguity_error(item, spans[0], in_view)
        performers |= dict.fromkeys(spans, performer)
    if len(candidates) < MIN_COMPARED_TAKES or all(len(in_view) == 1 for in_view in candidates.values()):
        return performers
    return _reassign_takes(item, candidates, performers)


def _reassign_takes(
    item: Item, candidates: Mapping[Span, _Candidates], performers: dict[Span, _Person]
) -> dict[Span, _Person]:
    """Compare each take's candidates with the sum of the other takes, since people can take turns."""
    total = sum(person.compute_unit_vector(span) for span, person in performers.items())
    main_performer = Counter(performers.values()).most_common(1)[0][0]
    for span, in_view in candidates.items():
        template = _normalize(total - performers[span].compute_unit_vector(span))
        similarities = {person: float(person.compute_unit_vector(span) @ template) for person in in_view}
        best = max(in_view, key=similarities.__getitem__)
        margin = similarities[best] - similarities[performers[span]]
        if similarities[best] >= MIN_REASSIGNMENT_SIMILARITY and margin >= MIN_REASSIGNMENT_MARGIN:
            performers[span] = best
        elif (
            main_performer in in_view
            and performers[span] is not main_performer
            and similarities[performers[span]] < MIN_SIMILARITY
        ):
            raise _create_ambiguity_error(item, span, in_view)
    return performers


def _find_candidates(item: Item, span: Span, people: Sequence[_Person]) -> _Candidates:
    people = _filter_by_body(item, span, people)
    row_counts = [int(person.get_span_mask(span).sum()) for person in people]
    threshold = max(MIN_RELATIVE_COVERAGE * max(row_counts, default=0), 1)
    return tuple(person for person, count in zip(people, row_counts, strict=True) if count >= threshold)


def _filter_by_body(item: Item, span: Span, people: Sequence[_Person]) -> Sequence[_Person]:
    """Return the people who have the tracking id `span.body`, preferably during the span."""
    if span.body is None or not any(person.ids.any() for person in people):  # the file has no ids
        return people
    body, recording = np.uint64(span.body), people[0].recording
    matches = [person for person in people if filter_people_by_id(recording, [person.rows], span.body)]
    if not matches:
        ids = ", ".join(map(str, recording.bodies[:12]))
        raise KinactError(
            f"{describe_span(item, span)}: body is {span.body}, but the file's tracking ids are {ids}. "
            "Correct the body column of labels.csv."
        )
    return [person for person in matches if (person.ids[person.get_span_mask(span)] == body).any()] or matches


def _find_only_mover(spans: Sequence[Span], people: Sequence[_Person]) -> _Person | None:
    """Return the person who moves in most of `spans` while the others neither move nor hold a pose."""
    ranges = np.median([[person.compute_displacement(span) for person in people] for span in spans], axis=0)
    second, largest = np.sort(ranges)[-2:]
    mover = people[int(ranges.argmax())]
    is_clear = second <= MAX_IDLE_RANGE_METRES < largest and largest >= MIN_RANGE_RATIO * second
    others = (person for person in people if person is not mover)
    return mover if is_clear and not any(all(map(other.is_posing, spans)) for other in others) else None


def _find_consistent_person(
    spans: Sequence[Span], people: Sequence[_Person], references: Mapping[Span, _Person]
) -> _Person | None:
    """Return the only person whose movements in `spans` resemble each other and the `references`."""
    take_count = len(spans) + len(references)
    if take_count < MIN_COMPARED_TAKES:
        return None
    similarities = []
    for person in people:
        takes = [*((span, person) for span in spans), *references.items()]
        vectors = np.array([performer.compute_unit_vector(span) for span, performer in takes])
        own = vectors[: len(spans)]
        similarities.append((own * (vectors.sum(axis=0) - own)).sum(axis=1).mean() / (take_count - 1))
    second, best = np.sort(similarities)[-2:]
    person = people[int(np.argmax(similarities))]
    # A bystander who keeps one pose throughout the takes is consistent too.
    ranges = [compute_movement_range(person.sample_with_context(span)) for span in spans]
    is_moving = np.median(ranges) > MAX_IDLE_RANGE_METRES
    # Over a few takes, a bystander's rhythm can match the labels by chance.
    min_margin = max(MIN_SIMILARITY_MARGIN, 1 / np.sqrt(take_count))
    return person if is_moving and best - max(second, 0) >= min_margin else None


def _create_ambiguity_error(item: Item, span: Span, people: Sequence[_Person]) -> KinactError:
    descriptions = []
    for person in people:
        row = person.rows[person.get_span_mask(span)][0]
        joints = person.recording.positions[row]
        x, _, z = joints[joints.any(axis=1)].mean(axis=0)
        descriptions.append(f"{person.recording.row_bodies[row]} (x = {x:.1f} m, z = {z:.1f} m)")
    return AmbiguousPerformerError(
        f"{describe_span(item, span)}: {len(people)} people are in view, and the performer is ambiguous. "
        f"Give the performer's tracking id in a body column of labels.csv: {' or '.join(descriptions)}."
    )


def _compute_exclusion_mask(person: _Person, excluded: Sequence[Span], retained: Sequence[Span]) -> BoolArray:
    """Return which rows are near an `excluded` span, and nearer to it than to any `retained` span."""
    if not excluded:
        return np.zeros(len(person.times), bool)
    distances = _compute_distances(person, excluded)
    return (distances <= EXCLUSION_MARGIN_SECONDS) & (distances < _compute_distances(person, retained))


def _compute_distances(person: _Person, spans: Sequence[Span]) -> FloatArray:
    """Return the seconds from each row to the nearest span, 0 inside one."""
    distances: FloatArray = np.full(len(person.times), np.inf)
    duration = person.recording.duration
    for span in spans:
        start, end = get_span_interval(span, duration)
        np.minimum(distances, np.maximum(start - person.times, person.times - end), out=distances)
    return distances.clip(min=0)
