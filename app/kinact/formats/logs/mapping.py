"""Candidate mappings from columns to joints, and selection of the one that gives a human body."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple, Self

import numpy as np

from kinact.errors import KinactError
from kinact.formats.calibration.landmarks import BodyDirections
from kinact.formats.calibration.proportions import (
    MAX_PROPORTION_ERROR,
    Proportions,
    mask_missing_joints,
    measure_proportions,
)
from kinact.formats.calibration.units import reject_image_coordinates
from kinact.formats.joint_names import parse_joint_option
from kinact.formats.options import ReadOptions
from kinact.skeleton import Layout
from kinact.skeleton.joint_orders import DEPTH_SENSOR_ORDERS, POSE_ESTIMATOR_ORDERS
from kinact.utils.arrays import BoolArray, FloatArray, IntArray

_MAX_COLUMNS_PER_JOINT = 20
_MAX_UNUSED_COLUMNS = 40
_MAX_ESTIMATOR_ERROR = 0.6  # these orders have fewer bones to verify, so noise can fit them
_MAX_CONCLUSIVE_SCORE = 0.15
_MIN_BONE_COUNT = 4  # to verify a body
_MIN_ERROR_MARGIN = 0.15  # by which the best mapping must beat another


class JointOrder(NamedTuple):
    """A candidate naming of joints.

    Parameters
    ----------
    joints
        The names in file order, with None for those to ignore.
    source
        How they were identified, for the notes.
    max_error
        The `Proportions.error` below which the naming is accepted.
    """

    joints: tuple[str | None, ...]
    source: str
    max_error: float = MAX_PROPORTION_ERROR


@dataclass(frozen=True, eq=False)
class ColumnMapping:
    """The columns of each joint.

    Parameters
    ----------
    layout
        The joints.
    columns
        Column indices, shape (bodies_per_row, joint_count, 3).
    source, max_error
        As for `JointOrder`.
    ignored_names
        The names in the file whose positions are not used.
    """

    layout: Layout
    columns: IntArray
    source: str
    max_error: float = MAX_PROPORTION_ERROR
    ignored_names: tuple[str, ...] = ()

    @classmethod
    def from_order(cls, order: JointOrder, columns: IntArray) -> Self:
        """Return the mapping of one body.

        Parameters
        ----------
        order
            The joints.
        columns
            Shape (len(order.joints), 3).
        """
        indices = [index for index, joint in enumerate(order.joints) if joint]
        return cls(
            Layout(tuple(filter(None, order.joints))), columns[None, indices], order.source, order.max_error
        )

    def measure_body(self, sample: FloatArray, body: int = 0) -> Proportions:
        """Return the proportions of one body.

        Parameters
        ----------
        sample
            Some rows of the table.
        body
            The index of the body in a row.
        """
        return measure_proportions(self.layout, sample[:, self.columns[body]])


def list_joint_orders(options: ReadOptions) -> list[list[JointOrder]]:
    """Return the orders to test, in groups of decreasing priority.

    Parameters
    ----------
    options
        If `joints` is set, it is the only order.
    """
    if options.joints is not None:
        return [[JointOrder(parse_joint_option(options.joints), "as specified")]]
    return [
        [
            JointOrder(joints, f"in the order {title}, from the proportions", max_error)
            for title, joints in orders.items()
        ]
        for orders, max_error in (
            (DEPTH_SENSOR_ORDERS, MAX_PROPORTION_ERROR),
            (POSE_ESTIMATOR_ORDERS, _MAX_ESTIMATOR_ERROR),
        )
    ]


def find_coordinate_columns(sample: FloatArray) -> BoolArray:
    """Flag the columns that may hold a coordinate: neither text, nor integers among fractional columns.

    Parameters
    ----------
    sample
        Some rows of the table.
    """
    is_fractional = (np.abs(sample - np.rint(sample)) > 0).any(axis=0)
    is_nonzero = (np.abs(sample) > 0).any(axis=0)
    is_candidate: BoolArray = is_fractional | ~is_nonzero | (3 * is_fractional.sum() < is_nonzero.sum())
    return is_candidate & np.isfinite(sample).any(axis=0)


def list_strided_mappings(
    sample: FloatArray,
    text_columns: Collection[int],
    orders: Sequence[JointOrder],
    columns_option: tuple[int, int] | None,
) -> tuple[list[ColumnMapping], ...]:
    """Return the mappings with evenly spaced joints, in batches. Those with fewest unused columns are first.

    Parameters
    ----------
    sample
        Some rows of the table.
    text_columns
        The columns that hold text.
    orders
        The joint orders to test.
    columns_option
        `ReadOptions.columns`.
    """
    is_usable = find_coordinate_columns(sample) | np.isnan(sample).all(axis=0) | (columns_option is not None)
    is_usable[list(text_columns)] = False
    return _list_strided_mappings(is_usable.tobytes(), tuple(orders), columns_option)


@lru_cache(maxsize=8)  # the files of a dataset have the same columns
def _list_strided_mappings(
    usable_flags: bytes, orders: tuple[JointOrder, ...], columns_option: tuple[int, int] | None
) -> tuple[list[ColumnMapping], ...]:
    is_usable, width = np.frombuffer(usable_flags, bool), len(usable_flags)
    shapes = [
        ((max(unused_count, 0), body_count, -len(order.joints)), stride, order)
        for order in orders
        for stride in ([columns_option[1]] if columns_option else range(3, _MAX_COLUMNS_PER_JOINT + 1))
        for body_count in (1, 2, 6)
        if 3 - stride <= (unused_count := width - body_count * len(order.joints) * stride)
        if columns_option or unused_count <= _MAX_UNUSED_COLUMNS * body_count
    ]
    first_column = columns_option[0] if columns_option else None
    return tuple(
        [
            m
            for _, stride, order in group
            for m in _iter_mappings(is_usable, order, stride, key[1], first_column)
        ]
        for key, group in groupby(sorted(shapes, key=lambda shape: shape[0]), key=lambda shape: shape[0])
    )


def _iter_mappings(
    is_usable: BoolArray, order: JointOrder, stride: int, body_count: int, first_column: int | None
) -> Iterator[ColumnMapping]:
    width, joint_count = len(is_usable), len(order.joints)
    patterns = [stride * np.arange(joint_count)[:, None] + np.arange(3)]
    if stride == 3 and first_column is None and width < (3 * body_count + 1) * joint_count:
        patterns.append(np.arange(3 * joint_count).reshape(3, -1).T)  # every x, then every y, then every z
    body_stride = max(width // body_count, joint_count * stride)
    for pattern in patterns:
        starts = np.arange(width - (body_count - 1) * body_stride - pattern.max())
        starts = starts if first_column is None else starts[starts == first_column]
        for start in starts[is_usable[starts[:, None] + pattern.ravel()].all(axis=1)].tolist():
            mapping = ColumnMapping.from_order(order, start + pattern)
            yield replace(
                mapping, columns=mapping.columns + body_stride * np.arange(body_count)[:, None, None]
            )


def select_mapping(
    name: str, sample: FloatArray, batches: Iterable[Sequence[ColumnMapping]], *, names_given: bool
) -> ColumnMapping | None:
    """Return the mapping with the most human proportions in the first batch that has one, or None.

    Parameters
    ----------
    name
        The file name.
    sample
        Some rows of the table.
    batches
        The candidates, in groups of decreasing priority.
    names_given
        Whether the file or the user named the joints. A sole candidate then needs no verification.
    """
    unverified: list[ColumnMapping] = []
    for batch in batches:
        scores = _score_batch(batch, sample, 3 if names_given else 1)
        if (best_score := min(scores, default=np.inf)) < np.inf:
            tied = [
                m for m, score in zip(batch, scores, strict=True) if score < best_score + _MIN_ERROR_MARGIN
            ]
            # Offset by one column, two axes and another value can resemble a body, but not one in view.
            in_view = [mapping for mapping in tied if len(tied) > 1 and _is_upright_in_view(mapping, sample)]
            best, *other_candidates = in_view or tied
            for other in other_candidates:
                if _get_limb_columns(other) != _get_limb_columns(best):
                    raise _create_ambiguity_error(name, best, other)
            return best
        unverified += batch
    if names_given and len(unverified) == 1:
        return unverified[0]
    is_positive = np.count_nonzero(sample < 0, axis=0) == 0
    for mapping in unverified:
        if is_positive[mapping.columns[0, :, :2]].mean() > 0.8 and len(mapping.layout) > 10:
            reject_image_coordinates(name, mapping.layout, sample[:, mapping.columns[0]])
    return None


def _score_batch(batch: Sequence[ColumnMapping], sample: FloatArray, tolerance: float) -> list[float]:
    """Score each mapping, except those that permute the columns of one that is clearly right."""
    scores, resolved_columns = [], set[bytes]()
    for mapping in batch:
        columns = np.sort(mapping.columns, axis=None).tobytes()
        is_resolved = columns in resolved_columns
        scores.append(
            np.inf if is_resolved else _score_mapping(mapping, sample, tolerance * mapping.max_error)
        )
        if scores[-1] < _MAX_CONCLUSIVE_SCORE:
            resolved_columns.add(columns)
    return scores


def _score_mapping(mapping: ColumnMapping, sample: FloatArray, max_error: float) -> float:
    """Return the proportion error less a credit per measured bone, or infinity for a non-human body."""
    measurements = (mapping.measure_body(sample, body) for body in range(len(mapping.columns)))
    bodies = [body for body in measurements if body.bone_count]
    bone_count = max((body.bone_count for body in bodies), default=0)
    if bone_count < _MIN_BONE_COUNT or any(body.is_flat or body.error >= max_error for body in bodies):
        return np.inf
    return max(body.error for body in bodies) - 0.02 * bone_count


def _is_upright_in_view(mapping: ColumnMapping, sample: FloatArray) -> bool:
    directions = BodyDirections(mapping.layout, mask_missing_joints(sample[:, mapping.columns[0]]))
    return directions.is_upright and directions.is_in_view


def _get_limb_columns(mapping: ColumnMapping) -> list[list[int]]:
    joints = [joint + side for joint in ("Shoulder", "Elbow", "Knee") for side in ("Left", "Right")]
    return [mapping.columns[0, mapping.layout.index(j)].tolist() for j in joints if j in mapping.layout]


def _create_ambiguity_error(name: str, first: ColumnMapping, second: ColumnMapping) -> KinactError:
    if first.source != second.source:
        return KinactError(
            f"{name} gives a human body with its joints {first.source.split(',')[0]}, "
            f"and also {second.source.split(',')[0]}.\nSpecify which: --joints ORDER"
        )
    first_start, second_start = (int(mapping.columns.min()) + 1 for mapping in (first, second))
    return KinactError(
        f"{name} holds two sets of positions, from column {first_start} and from column {second_start}.\n"
        "Specify the first x column and the columns per joint: --columns FIRST:EACH"
    )
