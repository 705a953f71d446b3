"""Recognition of points and skeletons among decoded JSON values."""

from functools import lru_cache
from itertools import islice
from types import GenericAlias
from typing import Any

from kinact.formats.joint_names import parse_joint_name
from kinact.formats.logs.roles import is_non_position, parse_axis
from kinact.formats.text.grid import sample_evenly
from kinact.formats.text.json_points import Point, create_point_type

CONTAINERS = (list, dict, Point)
_MAX_JOINTS = 72  # a longer list of points is a list of rows
_MIN_FLAT_NUMBERS = 9  # this many sibling numbers are a skeleton


def _get_children(node: Any) -> list[Any]:
    return list(node.values()) if isinstance(node, dict) else node if isinstance(node, list) else []


def _is_number(value: Any) -> bool:
    return type(value) in (int, float)


@lru_cache(maxsize=1024)
def _is_z_key(key: str) -> bool:
    return parse_axis(key) == "z" and not parse_joint_name(key)[0]


def is_point(node: Any) -> bool:
    """Return whether a value is a short list of numbers, an object with a z, or an object that holds one.

    Parameters
    ----------
    node
        A decoded JSON value.
    """
    if isinstance(node, Point):
        return True
    if isinstance(node, list):
        return 3 <= len(node) <= 8 and all(_is_number(value) or value is None for value in node)
    if not isinstance(node, dict) or len(node) > 24:
        return False
    containers = {key: value for key, value in node.items() if isinstance(value, CONTAINERS)}
    if any(map(_is_z_key, node.keys() - containers.keys())):
        return True
    for key, value in containers.items():
        is_nested = any(isinstance(child, CONTAINERS) and child for child in _get_children(value))
        if len(value) > 8 or key.isdecimal() or parse_joint_name(key)[0] or is_nested:
            return False
    return any(map(is_point, containers.values()))


def find_joint_name_key(node: Any) -> str | int | None:
    """Return the key or index of the text that names a point's joint, or None.

    Parameters
    ----------
    node
        A decoded JSON value.
    """
    items: Any = node.items() if isinstance(node, dict) else enumerate(_get_children(node))
    if isinstance(node, Point):
        items = ((attribute, node[attribute]) for attribute in node.__struct_fields__)
    return next((key for key, text in items if isinstance(text, str) and parse_joint_name(text)[0]), None)


def _is_skeleton(node: Any) -> bool:
    if isinstance(node, dict):
        keys = (key for key in islice(node, 256) if key.isdecimal() or parse_joint_name(key)[0])
        return len(list(islice((key for key in keys if is_point(node[key])), 2))) == 2
    children = _get_children(node)
    if len(children) >= _MIN_FLAT_NUMBERS and _is_number(children[0]):
        return True
    if not 2 <= len(children) <= _MAX_JOINTS or not is_point(next(filter(None, children), None)):
        return False
    names = [child[key] for child in children if (key := find_joint_name_key(child)) is not None]
    return len(names) == len(set(names))


def is_row(node: Any) -> bool:
    """Return whether a value is one row of a table: a point, a skeleton, or a body with one skeleton.

    Parameters
    ----------
    node
        A decoded JSON value.
    """
    if is_point(node) or _is_skeleton(node):
        return True
    if not isinstance(node, dict):
        return False
    children = _get_children(node)
    if not any(isinstance(child, CONTAINERS) and child for child in children):
        return sum(map(_is_number, children)) >= _MIN_FLAT_NUMBERS
    keys = (
        key for key, child in islice(node.items(), 256) if not is_non_position(key) and _is_skeleton(child)
    )
    return not next(keys, "0")[:1].isdecimal()  # a numeric key is a time or an id, so the node is not a body


def infer_document_type(document: Any) -> Any:
    """Return a type with which the following chunks of a file decode their points as `Point`s.

    Parameters
    ----------
    document
        A chunk that was decoded without a type.
    """
    return _infer_type([document])


def _infer_type(values: list[Any]) -> Any:
    """Return a union that accepts `values`, and any scalar."""
    objects, lists = ([value for value in values if type(value) is kind and value] for kind in (dict, list))
    object_type: Any = _infer_point_type(objects) or GenericAlias(dict, (str, _infer_child_type(objects)))
    list_type: Any = _infer_point_type(lists) or GenericAlias(list, _infer_child_type(lists))
    return object_type | list_type | int | float | str | bool | None


def _infer_child_type(containers: list[Any]) -> Any:
    children = [
        child for node in sample_evenly(containers, 8) for child in sample_evenly(_get_children(node), 32)
    ]
    children = [child for child in children if isinstance(child, CONTAINERS)]
    return _infer_type(children) if children else Any


def _infer_point_type(nodes: list[Any]) -> type[Point] | None:
    """Return one type for all `nodes`, or None unless they are points with the same keys."""
    if not nodes or not all(map(is_point, nodes)) or len({(type(node), len(node)) for node in nodes}) > 1:
        return None
    if isinstance(nodes[0], list):
        fields = tuple((axis, float) for axis in "xyzw"[: len(nodes[0])])
        return create_point_type(fields, is_list=True, is_complete=len(nodes[0]) <= 4)
    if any(node.keys() != nodes[0].keys() for node in nodes):
        return None
    keys = [key for key in nodes[0] if not is_non_position(key)]
    types: list[Any] = [
        float
        if parse_axis(key) and _is_number(nodes[0][key])
        else _infer_point_type([n[key] for n in nodes]) or Any
        for key in keys
    ]
    fields = tuple(zip(keys, types, strict=True))
    return create_point_type(fields, is_list=False, is_complete=len(keys) == len(nodes[0])) if keys else None
