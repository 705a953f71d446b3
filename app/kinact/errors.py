"""The exception whose message is for users, and the formatting of all others."""

import logging


class KinactError(Exception):
    """An error in the input or the environment. Its message names the cause and the remedy."""


def format_error(operation: str, error: Exception) -> str:
    """Return a one-line message for the user, and log the traceback at debug level for `--verbose`.

    Parameters
    ----------
    operation
        What was being done, such as "Reading take.csv". A `KinactError` is complete without it.
    error
        The exception.
    """
    logging.getLogger(__name__).debug("%s failed", operation, exc_info=error)
    if isinstance(error, KinactError):
        return str(error)
    return f"{operation} failed: {str(error) or type(error).__name__}"
