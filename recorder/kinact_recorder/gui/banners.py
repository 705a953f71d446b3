"""The cues that the performer reads from across the room."""

from kinact.gui.drawing import theme
from kinact.gui.drawing.captions import Banner
from kinact.skeleton import BACKGROUND_LABEL
from kinact_recorder.capture.series import Phase, Series


def create_banner(series: Series, take_warning: str | None, is_training: bool) -> Banner:
    """Return the banner for the current phase of `series`.

    Parameters
    ----------
    series
        The series in progress, or the one that has just ended.
    take_warning
        The warning of its latest take, if any.
    is_training
        Whether the model is being trained.
    """
    warning = (series.error_message or take_warning or "").partition(". ")[0]
    is_background = series.label == BACKGROUND_LABEL
    match series.phase:
        case Phase.WAITING:
            return Banner("Step into view", "Stand where the sensor sees you", None, theme.WARNING)
        case Phase.COUNTDOWN:
            return _create_countdown_banner(series, warning)
        case Phase.PERFORMING if is_background:
            return Banner("Move about", "Do anything but your gestures", series.progress, theme.GOOD)
        case Phase.PERFORMING:
            return Banner("Go!", "Do it once. If it is a pose, hold it", None, theme.GOOD)
        case Phase.RELAXING:
            return Banner("Relax", "Let go of the pose", None, theme.ACCENT)
        case Phase.DONE if warning:
            return Banner("Stopped" if series.error_message else "Done", warning, None, theme.WARNING)
        case Phase.DONE if is_training:
            return Banner("Done", "Training…", None, theme.ACCENT)
        case Phase.DONE if is_background:
            return Banner("Done", "Saved as not a gesture", None, theme.GOOD)
        case Phase.DONE:
            return Banner("Try it", series.label, None, theme.GOOD)


def _create_countdown_banner(series: Series, warning: str) -> Banner:
    if not series.countdown_number:
        return Banner("Ready?", "Stand still, and let your arms hang", 1.0, theme.TEXT)
    detail = f"Take {series.captured_count + 1} of {series.take_count}: {series.label}"
    if series.label == BACKGROUND_LABEL:
        detail = "Get ready to move about"
    colour = theme.WARNING if warning else theme.TEXT
    return Banner(str(series.countdown_number), warning or detail, series.progress, colour)
