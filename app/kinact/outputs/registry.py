"""Construction of the outputs that a configuration names."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

from kinact.errors import KinactError, format_error
from kinact.outputs.config import OutputConfig
from kinact.outputs.output import Output
from kinact.utils.console import print_stderr
lazy from kinact.outputs.jsonl import JsonLog
lazy from kinact.outputs.keys.output import KeyOutput
lazy from kinact.outputs.osc import OscOutput, WekinatorOutput
lazy from kinact.outputs.summary.output import SummaryOutput
lazy from kinact.outputs.websocket.server import WebSocketOutput

_logger = logging.getLogger(__name__)


@contextmanager
def open_outputs(config: OutputConfig, labels: Sequence[str]) -> Iterator[list[Output]]:
    """Open the configured outputs, and close all of them on exit.

    Parameters
    ----------
    config
        Which outputs to open.
    labels
        The labels of the initial model.

    Raises
    ------
    KinactError
        If an output cannot be opened or, after all have been closed, if closing any of them failed.
    """
    failed_names = []

    def close_output(output: Output) -> None:
        try:
            output.close()
        except Exception as error:
            _logger.error("%s", format_error(output.name, error))
            failed_names.append(output.name)

    with ExitStack() as stack:
        outputs = []
        for output in _create_outputs(config, labels):
            stack.callback(close_output, output)
            outputs.append(output)
        yield outputs
    if failed_names:
        raise KinactError(f"Failed outputs: {'; '.join(failed_names)}.")


def _create_outputs(config: OutputConfig, labels: Sequence[str]) -> Iterator[Output]:
    """Yield the outputs in the reverse of their closing order, in which keys and the summary come first."""
    if config.websocket is not None:
        yield (server := WebSocketOutput(config.websocket, labels, config.websocket_origin))
        print_stderr(f"Serving {server.url}, and an example page at {server.page_url}")
    elif config.websocket_origin:
        raise KinactError("--websocket-origin needs a server. Add --websocket PORT.")
    if config.wekinator:
        yield WekinatorOutput(config.osc)
    elif config.osc is not None:
        yield OscOutput(config.osc, confidences=config.osc_confidences)
    elif config.osc_confidences:
        raise KinactError("--osc-confidences needs a destination. Add --osc PORT.")
    if config.log:
        yield JsonLog(config.log)
    if config.summary:
        yield SummaryOutput(config.summary)
    if config.keys:
        yield KeyOutput(config.keys, labels)
