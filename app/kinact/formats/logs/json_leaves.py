"""Conversion of the JSON values inside rows to columns, one path at a time."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from functools import lru_cache
from itertools import chain
from operator import countOf, itemgetter
from typing import Any

import numpy as np

from kinact.formats.joint_names import parse_joint_name
from kinact.formats.logs.json_columns import JsonGridBuilder
from kinact.formats.logs.json_shapes import CONTAINERS, find_joint_name_key, is_point
from kinact.formats.logs.roles import is_non_position
from kinact.formats.text.json_points import Point, transpose_points
from kinact.utils.arrays import IntArray


def take_nodes(nodes: Sequence[Any], indices: IntArray) -> Sequence[Any]:
    """Return the nodes at some indices.

    Parameters
    ----------
    nodes
        Decoded JSON values.
    indices
        Distinct and increasing.
    """
    return nodes if len(indices) == len(nodes) else list(map(nodes.__getitem__, indices.tolist()))


def group_indices(keys: Sequence[Hashable]) -> Iterator[tuple[Any, IntArray]]:
    """Yield each distinct key with the indices at which it occurs.

    Parameters
    ----------
    keys
        One key per node.
    """
    if keys and keys.count(keys[0]) == len(keys):
        yield keys[0], np.arange(len(keys))
        return
    groups = defaultdict(list)
    for index, key in enumerate(keys):
        groups[key].append(index)
    yield from ((key, np.array(indices)) for key, indices in groups.items())


def add_leaves(builder: JsonGridBuilder, nodes: Sequence[Any], rows: IntArray, path: str) -> None:
    """Add the scalars in or under nodes as columns.

    Parameters
    ----------
    builder
        The destination.
    nodes
        At least one decoded JSON value.
    rows
        The row index of each node.
    path
        The keys that lead to the nodes, which start each column's title.
    """
    first = nodes[0]
    if not isinstance(first, CONTAINERS):
        is_added = builder.add_values((path or "-",), rows, nodes)
    elif countOf(map(type, nodes), type(first)) != len(nodes):
        is_added = False
    elif isinstance(first, Point):
        _add_points(builder, nodes, rows, (path,))
        is_added = True
    else:
        is_added = countOf(map(len, nodes), len(first)) == len(nodes) and _add_children(
            builder, nodes, rows, path
        )
    if not is_added:
        for _, indices in group_indices(list(map(_get_shape, nodes))):
            add_leaves(builder, take_nodes(nodes, indices), rows[indices], path)


def _get_shape(node: Any) -> Any:
    return type(node), tuple(node) if type(node) is dict else len(node) if type(node) is list else None


@lru_cache(maxsize=1024)
def _extend_paths(paths: tuple[str, ...], keys: tuple[Any, ...]) -> tuple[str, ...]:
    return tuple(f"{path} {key}".strip() for path in paths for key in keys)


def _add_points(
    builder: JsonGridBuilder, points: Sequence[Any], rows: IntArray, paths: tuple[str, ...]
) -> None:
    """Add points of one type: for each row in turn, one point per path."""
    for key, values in transpose_points(points).items():
        titles = _extend_paths(paths, (key,))
        if isinstance(values[0], Point):
            _add_points(builder, values, rows, titles)
        elif not builder.add_values(titles, rows, values):
            for index, title in enumerate(titles):
                add_leaves(builder, values[index :: len(titles)], rows, title)


def _add_children(builder: JsonGridBuilder, nodes: Sequence[Any], rows: IntArray, path: str) -> bool:
    """Add lists or objects of one length. Return False, adding nothing, if their keys differ."""
    first = nodes[0]
    if isinstance(first, dict):
        keys: Sequence[Any] = [key for key in first if not is_non_position(key)]
    else:
        keys = range(min(len(first), 4) if is_point(first) else len(first))
    point_keys = tuple(key for key in keys if isinstance(first[key], Point))
    if len(point_keys) < 2 or (isinstance(first, list) and find_joint_name_key(first[point_keys[0]])):
        point_keys = ()
    try:
        points = list(chain.from_iterable(map(itemgetter(*point_keys), nodes))) if point_keys else []
        if points and countOf(map(type, points), type(points[0])) != len(points):
            point_keys = ()
        columns = {key: list(map(itemgetter(key), nodes)) for key in keys if key not in point_keys}
    except KeyError:
        return False
    if point_keys:  # all the joints of a skeleton at once
        _add_points(builder, points, rows, _extend_paths((path,), point_keys))
    for key, values in columns.items():
        if isinstance(first, dict) or is_point(first):
            add_leaves(
                builder, values, rows, f"{path} {key if isinstance(key, str) else 'xyzw'[key]}".strip()
            )
        else:
            _add_list_items(builder, values, rows, path, key)
    return True


def _add_list_items(
    builder: JsonGridBuilder, items: Sequence[Any], rows: IntArray, path: str, index: int
) -> None:
    """Add the items at one index of a list, under their joint's name if they have one."""
    name_key = find_joint_name_key(next(filter(None, items), None))
    if name_key is None:
        add_leaves(builder, items, rows, f"{path} {index}".strip())
        return
    try:
        names = list(map(str, map(itemgetter(name_key), items)))
    except LookupError, TypeError, AttributeError:
        keys = map(find_joint_name_key, items)
        names = ["" if key is None else item[key] for item, key in zip(items, keys, strict=True)]
    for name, indices in group_indices(names):
        title = name if parse_joint_name(name)[0] else f"{index} {name}"
        add_leaves(builder, take_nodes(items, indices), rows[indices], f"{path} {title}".strip())
