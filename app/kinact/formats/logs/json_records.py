"""Flattening of a JSON log to a grid: a row per skeleton, and a column per path and per enclosing value.

Nodes of one shape are processed together, a key at a time, so that the work per value is done in C.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from operator import itemgetter
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from kinact.formats.logs.json_columns import JsonGrid, JsonGridBuilder
from kinact.formats.logs.json_leaves import add_leaves, group_indices, take_nodes
from kinact.formats.logs.json_shapes import (
    CONTAINERS,
    infer_document_type,
    is_point,
    is_row,
)
from kinact.formats.logs.roles import is_non_position
from kinact.formats.text.grid import sample_evenly
from kinact.formats.text.json_points import Point
from kinact.formats.text.json_stream import iter_json_chunks
from kinact.utils.arrays import BoolArray, FloatArray, IntArray

_MAX_BODY_LIST_LENGTH = 6  # a longer list of skeletons is a list of frames
_MAX_CONTEXT_VALUES = 64
_FRAME_TITLE = "list index as frame"


def read_json_grid(path: Path, max_chunk_count: int | None = None) -> JsonGrid:
    """Read a JSON log as a grid.

    Parameters
    ----------
    path
        The file.
    max_chunk_count
        How many of the documents of `iter_json_chunks` to read. None reads all.
    """
    builder = JsonGridBuilder(path.name)
    flattener = _Flattener(builder)
    for document in islice(iter_json_chunks(path, infer_document_type), max_chunk_count):
        flattener.add_document(document)
    return builder.build_grid()


@dataclass(frozen=True)
class _Batch:
    """Nodes at one path, with the scalars of their ancestors and their intervals of the document's order."""

    nodes: Sequence[Any]
    context: dict[str, NDArray[Any]]
    starts: FloatArray
    widths: FloatArray

    def select(self, indices: IntArray, nodes: Sequence[Any] | None = None) -> Self:
        """Return the entries at `indices`, optionally with other nodes."""
        return type(self)(
            take_nodes(self.nodes, indices) if nodes is None else nodes,
            {title: values[indices] for title, values in self.context.items()},
            self.starts[indices],
            self.widths[indices],
        )

    def expand(self, children: Sequence[Sequence[Any]]) -> tuple[Self, IntArray, IntArray]:
        """Return the children of all nodes, the parent index of each, and its index among its siblings."""
        counts = np.fromiter(map(len, children), int, len(children))
        parents = np.repeat(np.arange(len(counts)), counts)
        ranks = np.arange(len(parents)) - (np.cumsum(counts) - counts)[parents]
        batch = self.select(parents, list(chain.from_iterable(children)))
        batch.widths[:] /= counts[parents]
        batch.starts[:] += ranks * batch.widths
        return batch, parents, ranks


def _to_object_array(values: Sequence[Any]) -> NDArray[Any]:
    return np.fromiter(values, object, len(values))


def _find_fullest(values: Sequence[Any]) -> Any:
    """Return the longest container, or else the first value that is not None."""
    is_container = {issubclass(kind, CONTAINERS) for kind in set(map(type, values))}
    if True in is_container:
        return max(values, key=_get_size if False in is_container else len)
    return next((value for value in values if value is not None), None)


def _get_size(value: Any) -> int:
    return len(value) if isinstance(value, CONTAINERS) else -1


class _Flattener:
    """Finds the rows of each document, and passes their values to `builder`."""

    def __init__(self, builder: JsonGridBuilder) -> None:
        self._builder = builder
        self._row_starts: list[FloatArray] = []
        self._row_count = 0
        self._frame_counts: dict[str, int] = {}  # of each list that may continue in the next document

    def add_document(self, document: Any) -> None:
        """Append the rows of one result of `iter_json_chunks`."""
        self._row_starts, self._row_count = [np.empty(0)], 0
        self._collect_rows(_Batch([document], {}, np.zeros(1), np.ones(1)), "")
        self._builder.finish_chunk(np.argsort(np.concatenate(self._row_starts), kind="stable"))

    def _collect_rows(self, batch: _Batch, key: str) -> BoolArray:
        """Add the rows in or under each node, and return whether each had any."""
        has_rows = np.zeros(len(batch.nodes), bool)
        for kind, indices in group_indices(list(map(type, batch.nodes))):
            if kind is list:
                has_rows[indices] = self._collect_lists(batch.select(indices), key)
            elif issubclass(kind, Point):
                has_rows[indices] = self._add_rows(batch.select(indices))
            elif kind is dict:
                objects = batch.select(indices)
                for keys, members in _group_by_named_keys(objects.nodes):
                    has_rows[indices[members]] = self._collect_objects(objects.select(members), keys, key)
        return has_rows

    def _collect_lists(self, batch: _Batch, key: str) -> BoolArray:
        max_length_list = max(batch.nodes, key=len)
        if is_row(max_length_list):
            return self._add_rows(batch)
        items, parents, ranks = batch.expand(batch.nodes)
        is_frame_list = len(max_length_list) > _MAX_BODY_LIST_LENGTH and _FRAME_TITLE not in batch.context
        if is_frame_list := is_frame_list and not is_point(max_length_list[0]):
            ranks[parents == 0] += self._frame_counts.get(key, 0)
            self._frame_counts[key] = int(ranks[-1]) + 1
            items.context[_FRAME_TITLE] = ranks
        has_rows = self._collect_rows(items, key)
        if is_frame_list:  # a frame without bodies is a row without positions
            empty = [i for i in np.flatnonzero(~has_rows).tolist() if isinstance(items.nodes[i], CONTAINERS)]
            scalars = [_get_scalars(items.nodes[index], key) for index in empty]
            has_rows[empty] = self._add_rows(items.select(np.array(empty, int), scalars))
        return np.bincount(parents[has_rows], minlength=len(batch.nodes)) > 0

    def _collect_objects(self, batch: _Batch, keys: tuple[str, ...], parent_key: str) -> BoolArray:
        nodes = batch.nodes
        if any(map(is_row, sample_evenly(nodes, 4))):
            return self._add_rows(batch)
        columns = {key: list(map(itemgetter(key), nodes)) for key in keys}
        # The first node may be an untracked body, so the fullest value of each key decides.
        fullest = max(nodes, key=len) | {key: _find_fullest(values) for key, values in columns.items()}
        if is_row(fullest):
            return self._add_rows(batch)
        scalar_keys = [key for key in keys if not isinstance(fullest[key], CONTAINERS)]
        for key in scalar_keys[:_MAX_CONTEXT_VALUES] if parent_key or len(nodes) > 1 or batch.context else ():
            batch.context[_get_context_title(key, parent_key)] = _to_object_array(columns[key])
        has_rows, everything = np.zeros(len(nodes), bool), np.arange(len(nodes))
        for rank, key in enumerate(keys):
            if (
                isinstance(fullest[key], CONTAINERS)
                and not is_point(fullest[key])
                and not is_non_position(key)
            ):
                children = batch.select(everything, columns[key])
                children.widths[:] /= len(keys)
                children.starts[:] += rank * children.widths
                has_rows |= self._collect_rows(children, key)
        if len(fullest) > len(keys):
            has_rows |= self._collect_numeric_keys(batch, parent_key, len(fullest))
        return has_rows

    def _collect_numeric_keys(self, batch: _Batch, parent_key: str, max_length: int) -> BoolArray:
        """Collect the values whose keys are times or frame numbers, or, in a short object, body ids."""
        items = [[item for item in node.items() if item[0][:1].isdecimal()] for node in batch.nodes]
        pairs, parents, _ = batch.expand(items)
        children = pairs.select(np.arange(len(parents)), list(map(itemgetter(1), pairs.nodes)))
        title = "key" if max_length > _MAX_BODY_LIST_LENGTH else "body"
        children.context[title] = _to_object_array(list(map(itemgetter(0), pairs.nodes)))
        has_rows = self._collect_rows(children, parent_key)
        return np.bincount(parents[has_rows], minlength=len(batch.nodes)) > 0

    def _add_rows(self, batch: _Batch) -> BoolArray:
        rows = self._row_count + np.arange(len(batch.nodes))
        if len(rows):
            self._row_count += len(rows)
            self._row_starts.append(batch.starts)
            for title, values in batch.context.items():
                self._builder.add_values((title,), rows, values.tolist())
            add_leaves(self._builder, batch.nodes, rows, "")
        return np.ones(len(rows), bool)


def _group_by_named_keys(nodes: Sequence[dict[str, Any]]) -> Iterator[tuple[tuple[str, ...], IntArray]]:
    """Group objects by those of their keys that are not numbers."""
    groups = defaultdict(list)
    for keys, indices in group_indices(list(map(tuple, nodes))):
        groups[tuple(key for key in keys if not key[:1].isdecimal())].append(indices)
    return ((keys, np.sort(np.concatenate(indices))) for keys, indices in groups.items())


def _get_context_title(key: str, parent_key: str) -> str:
    """Return a scalar's column title. An `id` is named after the list that holds its object."""
    return parent_key.lower().replace("bodies", "body").removesuffix("s") + " id" if key == "id" else key


def _get_scalars(node: Any, parent_key: str) -> dict[str, Any]:
    items = node.items() if isinstance(node, dict) else ()
    return {
        _get_context_title(k, parent_key): value for k, value in items if not isinstance(value, CONTAINERS)
    }
