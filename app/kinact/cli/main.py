"""The `kinact` command: registers the subcommands and turns errors into messages and exit statuses."""

import signal
import sys
from importlib.metadata import entry_points, version
from typing import Annotated, NoReturn

import typer

from kinact.cli.commands.clips import classify, export_features, train_classifier
from kinact.cli.commands.convert import convert
from kinact.cli.commands.detect import detect
from kinact.cli.commands.doctor import doctor
from kinact.cli.commands.evaluate import evaluate
from kinact.cli.commands.evaluate_teaching import evaluate_teaching
from kinact.cli.commands.info import info
from kinact.cli.commands.live import live
from kinact.cli.commands.papers import papers
from kinact.cli.commands.serve import serve
from kinact.cli.commands.soak import soak
from kinact.cli.commands.train import TrainCommand, train
from kinact.cli.option_groups import Command, add_option_group
from kinact.errors import KinactError, format_error
from kinact.runtime.diagnostics import enable_tracebacks, log_to_stderr
from kinact.utils.console import print_stderr
from kinact.utils.signals import handle_termination_signals

INTERRUPTED_STATUS = 130  # what shells expect after Ctrl-C
COMMANDS: tuple[Command, ...] = (
    live,
    detect,
    train,
    evaluate,
    train_classifier,
    classify,
    export_features,
    papers,
    evaluate_teaching,
    info,
    convert,
    soak,
    serve,
    doctor,
)


def _show_version(is_requested: bool) -> None:
    if is_requested:
        typer.echo(f"kinact {version('kinact')}")
        raise typer.Exit


def _set_verbose(is_verbose: bool | None) -> None:
    if is_verbose:
        enable_tracebacks()


VerboseOption = Annotated[
    bool | None, typer.Option("--verbose", callback=_set_verbose, help="Print the traceback of each error.")
]


def build_app() -> typer.Typer:
    """Return the Typer application with Kinact's commands and those of the `kinact.commands` entry points."""
    app = typer.Typer(
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )

    @app.callback()
    def kinact(
        _version: Annotated[
            bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
        ] = False,
        _verbose: VerboseOption = None,
    ) -> None:
        """Real-time gesture recognition from a Kinect or a webcam. With no command, opens the live window."""

    add_verbose_option = add_option_group(None, {"verbose": VerboseOption})
    for command in (*COMMANDS, *(plugin.load() for plugin in entry_points(group="kinact.commands"))):
        command_type = TrainCommand if command is train else None
        short_help = (command.__doc__ or "").partition("\n")[0]
        app.command(cls=command_type, short_help=short_help)(add_verbose_option(command))
    return app


def _describe_exception(error: Exception) -> str:
    message = format_error("Kinact", error)
    match error:
        case KinactError():
            return message
        case OSError():
            return f"{error.filename or 'kinact'}: {error.strerror or error}. Check the path and the disk."
        case MemoryError():
            return "Kinact ran out of memory. Close other programs, or try a smaller input."
        case _:
            return f"{message}\nThis is an internal {type(error).__name__}. Add --verbose for its traceback."


def _exit_with_error(message: str, status: int = 1) -> NoReturn:
    print_stderr(message)
    sys.exit(status)


def main() -> None:
    """Run the command that `sys.argv` names, and exit with its status."""
    # Every termination signal closes the outputs, as Ctrl-C does.
    with handle_termination_signals(signal.default_int_handler), log_to_stderr():
        try:
            # Given None, Typer reads the arguments itself, and on Windows expands their wildcards.
            arguments = None if sys.argv[1:] else ["live"]
            sys.exit(build_app()(arguments, prog_name="kinact", standalone_mode=False))
        except KeyboardInterrupt, typer.Abort:
            sys.exit(INTERRUPTED_STATUS)
        except typer.TyperException as error:
            command = getattr(getattr(error, "ctx", None), "command_path", "kinact")
            _exit_with_error(f"{error.format_message()}\nRun `{command} --help` for usage.", error.exit_code)
        except Exception as error:
            _exit_with_error(_describe_exception(error))
