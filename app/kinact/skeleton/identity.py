"""Grouping a recording's rows by person, across changes of tracking id."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from kinact.skeleton.recording import NOT_TRACKED, Recording
from kinact.utils.arrays import FloatArray, IntArray

MAX_STEP_METRES = 0.5  # on the floor, between consecutive rows of one person
MAX_OVERLAP_SECONDS = 0.2  # a sensor can report the old and the new id together for a few frames
SPREADSHEET_MIN_ROUNDED_ID = 10**11  # Excel saves longer numbers in scientific notation, with 6 digits
SPREADSHEET_RELATIVE_ERROR = 1e-5


@dataclass
class _Person:
    segments: list[IntArray]
    last_row: int


def group_rows_by_person(recording: Recording) -> list[IntArray]:
    """Return each person's row indices, in order of first appearance.

    The rows of a tracking id are split where the body jumps, which is how two ids that swap appear.
    Each segment then continues the nearest person whose rows have ended, or else the ended person with
    the same id.

    Parameters
    ----------
    recording
        Any number of bodies.

    Returns
    -------
    list of IntArray
        Increasing row indices, with at most one row per frame.
    """
    ids = recording.row_bodies
    if (ids == ids[:1]).all():
        return [np.arange(len(ids))] if len(ids) else []
    centres, times = _compute_floor_positions(recording), recording.row_times
    order = np.argsort(ids, kind="stable")
    steps = np.linalg.norm(np.diff(centres[order], axis=0), axis=1)
    boundaries = np.flatnonzero((ids[order][1:] != ids[order][:-1]) | (steps > MAX_STEP_METRES)) + 1
    people: list[_Person] = []
    for segment in sorted(np.split(order, boundaries), key=lambda rows: int(rows[0])):
        first_row, last_row = int(segment[0]), int(segment[-1])
        last_rows = np.array([person.last_row for person in people], int)
        distances = np.linalg.norm(centres[last_rows] - centres[first_row], axis=1)
        has_ended = recording.row_frames[last_rows] < recording.row_frames[first_row]
        is_ending = times[last_rows] <= min(times[first_row] + MAX_OVERLAP_SECONDS, times[last_row] - 1e-9)
        is_near = (has_ended | is_ending) & (distances <= MAX_STEP_METRES)
        matches = is_near if is_near.any() else has_ended & (ids[last_rows] == ids[first_row])
        if not matches.any():
            people.append(_Person([segment], last_row))
            continue
        person = people[int(np.where(matches, distances, np.inf).argmin())]
        person.segments.append(segment[recording.row_frames[segment] > recording.row_frames[person.last_row]])
        person.last_row = last_row
    return [np.concatenate(person.segments) for person in people]


def filter_people_by_id(recording: Recording, people: Sequence[IntArray], body: int) -> list[IntArray]:
    """Return the people who have a tracking id at any time.

    Parameters
    ----------
    recording
        The recording.
    people
        The result of `group_rows_by_person`.
    body
        The id. If nobody has it, a long one matches every id that a spreadsheet would round to it.
    """
    ids = recording.row_bodies
    is_match = ids == np.uint64(body)
    if not is_match.any() and body >= SPREADSHEET_MIN_ROUNDED_ID:
        is_match = np.isclose(ids.astype(float), float(body), rtol=SPREADSHEET_RELATIVE_ERROR)
    return [rows for rows in people if is_match[rows].any()]


def find_person_rows(recording: Recording, body: int) -> IntArray:
    """Return the rows of the person who has a tracking id most recently. Empty if nobody has it.

    Parameters
    ----------
    recording
        Any number of bodies.
    body
        The id.
    """
    latest_row = np.flatnonzero(recording.row_bodies == np.uint64(body))[-1:]
    people = (rows for rows in group_rows_by_person(recording) if np.isin(latest_row, rows).any())
    return next(people, np.flatnonzero(recording.row_bodies == np.uint64(body)))


def extract_person(recording: Recording, body: int) -> Recording:
    """Return `recording.only(body)`, extended by the same person's rows under other tracking ids.

    Parameters
    ----------
    recording
        Any number of bodies.
    body
        The tracking id, which all rows of the result have.
    """
    return extract_track(recording, find_person_rows(recording, body), body)


def extract_track(recording: Recording, rows: IntArray, body: int | None = None) -> Recording:
    """Return a recording with the same frames, and only `rows`, all under one tracking id.

    Parameters
    ----------
    recording
        The source recording.
    rows
        Increasing row indices, with at most one row per frame.
    body
        The tracking id. The default is the first row's.
    """
    ids = recording.row_bodies[rows]
    track_ids = np.repeat(ids[:1], len(ids)) if body is None else np.full(len(ids), body, np.uint64)
    if np.array_equal(track_ids, recording.row_bodies):
        return recording
    return replace(
        recording,
        row_frames=recording.row_frames[rows],
        row_bodies=track_ids,
        positions=recording.positions[rows],
        states=recording.states[rows],
        hand_states=None if recording.hand_states is None else recording.hand_states[rows],
    )


def _compute_floor_positions(recording: Recording) -> FloatArray:
    """Return the mean x and z of each row's positioned joints, shape (row_count, 2)."""
    is_positioned = (recording.states != NOT_TRACKED)[..., None]
    totals = (recording.positions[..., ::2] * is_positioned).sum(axis=1)
    means: FloatArray = totals / np.maximum(is_positioned.sum(axis=1), 1)
    return means
