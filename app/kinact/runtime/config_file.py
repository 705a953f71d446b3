"""The TOML file of `--config`."""

import os
import tomllib
from difflib import get_close_matches
from pathlib import Path
from typing import Any, get_args, get_type_hints

from pydantic import ConfigDict, TypeAdapter, ValidationError

from kinact.errors import KinactError
from kinact.formats.limits import check_limit
from kinact.formats.options import OPTIONS as READ_OPTION_NAMES
from kinact.formats.text.tables import read_text
from kinact.recognition.model import is_shipped_model_name
from kinact.sources.registry import is_named_source
from kinact.utils.names import normalize_keyword

MAX_CONFIG_CHARACTERS = 1_000_000
_VALIDATION = ConfigDict(coerce_numbers_to_str=True)  # a port may be written as a number


def read_config_file(path: Path, config_type: type) -> dict[str, Any]:
    """Return the validated values of a TOML file by field name, with paths relative to the file.

    Parameters
    ----------
    path
        The file. Its keys are long flag names; letter case, hyphens and underscores are ignored.
    config_type
        The dataclass whose fields give the valid keys and their types.
    """
    text = read_text(path, size=MAX_CONFIG_CHARACTERS + 1)
    check_limit(path.name, len(text), MAX_CONFIG_CHARACTERS, "characters")
    try:
        document = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise KinactError(
            f"{path} is not valid TOML: {error}. Put text in straight quotes and Windows paths in single "
            "quotes, write true and false in lower case, and give each key once."
        ) from error
    types = get_type_hints(config_type) | dict.fromkeys(READ_OPTION_NAMES, Any) | {"verbose": bool}
    del types["read_options"]
    values: dict[str, Any] = {}
    for key, value in document.items():
        if isinstance(value, dict):
            raise KinactError(f"{path}: [{key}] is a table; expected only top-level keys. Remove that line.")
        name = _find_field_name(path, key, types)
        if name in values:
            raise KinactError(f"{path}: the key {key!r} is given twice. Keep one.")
        values[name] = _resolve_path(path, name, _validate_value(path, key, value, types[name]))
    return values


def _find_field_name(path: Path, key: str, types: dict[str, Any]) -> str:
    names_by_keyword = {normalize_keyword(name): name for name in types}
    if name := names_by_keyword.get(normalize_keyword(key)):
        return name
    if matches := get_close_matches(normalize_keyword(key), names_by_keyword, n=1):
        advice = f"Did you mean {names_by_keyword[matches[0]].replace('_', '-')!r}?"
    else:
        advice = f"The keys are {', '.join(sorted(types)).replace('_', '-')}."
    raise KinactError(f"{path}: unknown key {key!r}. {advice}")


def _validate_value(path: Path, key: str, value: Any, value_type: Any) -> Any:
    if isinstance(value, str) and not value.isprintable():
        raise KinactError(
            f"{path}: {key} is {value!r}, which contains a control character. "
            "Put Windows paths in single quotes."
        )
    if isinstance(value, str) and not (value := value.strip()):
        raise KinactError(f"{path}: {key} is empty. Give a value, or remove that line.")
    if isinstance(value, bool) and value_type not in (bool, Any):
        raise KinactError(
            f"{path}: {key} is {str(value).lower()}, but it takes a value. Give one, or remove that line."
        )
    if ... in get_args(value_type) and not isinstance(value, list):
        value = [value]  # a repeatable flag, given once
    try:
        return TypeAdapter(value_type, config=_VALIDATION).validate_python(value)
    except ValidationError as error:
        raise KinactError(f"{path}: {key} is {value!r}. {error.errors()[0]['msg']}.") from error


def _resolve_path(path: Path, name: str, value: Any) -> Any:
    if isinstance(value, Path):
        return path.parent / _expand_home(value)
    if (name == "source" and not is_named_source(value)) or (
        name == "model" and not is_shipped_model_name(value)
    ):
        return str(path.parent.absolute() / _expand_home(value))
    return value


def _expand_home(path: str | Path) -> str:
    return os.path.expanduser(path)  # noqa: PTH111 (`Path.expanduser` raises for a name such as ~log.jsonl)
