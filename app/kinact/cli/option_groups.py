"""Groups of options that several commands share."""

import inspect
from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any

type Command = Callable[..., None]


def add_option_group(parameter: str | None, options: Mapping[str, Any]) -> Callable[[Command], Command]:
    """Return a decorator that replaces one parameter of a command with a group of options.

    Parameters
    ----------
    parameter
        Name of the command's keyword-only parameter. It receives a dict of the options that were given.
        With None the values are discarded, for options that act through callbacks.
    options
        For each option name, an `Annotated` type that admits None.
    """

    def decorate(command: Command) -> Command:
        @wraps(command)
        def run_command(**arguments: Any) -> None:
            values = {name: value for name in options if (value := arguments.pop(name)) is not None}
            command(**arguments, **({parameter: values} if parameter else {}))

        signature = inspect.signature(command)
        parameters = [existing for name, existing in signature.parameters.items() if name != parameter]
        parameters += [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
            for name, annotation in options.items()
        ]
        run_command.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
        run_command.__annotations__ = {each.name: each.annotation for each in parameters}
        return run_command

    return decorate
