"""The rows of the window's menus."""

from collections.abc import Callable
from functools import partial

from PyQt5.QtWidgets import QWidget

from kinact.gui.actions import MenuRow
from kinact.gui.dialogs import ask_for_directory, ask_for_file, ask_for_osc_address
from kinact.gui.opener import MODEL_SUFFIX, Opener
from kinact.gui.summary import SummaryCommands
from kinact.gui.widgets.views import Views
from kinact.recognition.model import Model
from kinact.sources.performer import CONTROL_GESTURES, GESTURES
lazy from kinact.formats.video import VIDEO_SUFFIXES
lazy from kinact.sources.camera import list_cameras

SKIP_SECONDS = 5.0
MOUSE_HELP = (
    "Drag the stage to rotate it, scroll to zoom, and double-click to face the front. "
    "Click a person to give them control, a gesture to see how it is done, or the timeline to seek. "
    "Drop a recording, a video, a dataset directory or a model on the window to open it."
)
# By name: the menu text, and the labels by which the model in use is identified.
SHIPPED_MODELS = {
    "default": ("Default: duck, kick, throw and nine more", GESTURES),
    "controls": ("Controls: swipes, wave, push and three more", CONTROL_GESTURES),
}
_ALL_FILES = "All files (*)"

type MenuRows = list[MenuRow | None]  # None is a separator


def list_file_rows(window: QWidget, opener: Opener) -> MenuRows:
    """Return the File menu of `window`, which opens files with `opener`."""

    def ask_for_recording() -> None:
        videos = f"Videos ({' '.join(f'*{suffix}' for suffix in sorted(VIDEO_SUFFIXES))})"
        ask_for_file(window, "Open a recording or a video", (_ALL_FILES, videos), opener.open_path)

    return [
        MenuRow("Open recording or video…", "Ctrl+O", ask_for_recording),
        MenuRow(
            "Open dataset…", "Ctrl+D", partial(ask_for_directory, window, "Open a dataset", opener.open_path)
        ),
        None,
        MenuRow("Quit", "Ctrl+Q", window.close),
    ]


def list_source_rows(window: QWidget, opener: Opener) -> MenuRows:
    """Return the fixed part of the Source menu of `window`, which opens sources with `opener`."""
    return [
        MenuRow("Kinect", "Ctrl+K", partial(opener.open_source, "kinect")),
        MenuRow("Sensor over OSC…", "", partial(ask_for_osc_address, window, opener.open_source)),
        MenuRow("Simulated performer", "Ctrl+P", partial(opener.open_source, "demo")),
        None,
    ]


def list_camera_rows(opener: Opener) -> list[MenuRow]:
    """Return a row per camera, without opening any. With no camera, `opener` reports the cause on a click."""
    rows = [
        MenuRow(
            f"{camera.description} ({camera.source_name})",
            "",
            partial(opener.open_source, camera.source_name),
        )
        for camera in list_cameras()
    ]
    return rows or [MenuRow("Camera (none found)", "", partial(opener.open_source, "camera"))]


def list_model_rows(window: QWidget, opener: Opener, get_model: Callable[[], Model]) -> MenuRows:
    """Return the Model menu of `window`, which opens models with `opener` and checks that of `get_model`."""

    def is_in_use(labels: tuple[str, ...]) -> bool:
        return set(get_model().labels) == set(labels) and not get_model().examples

    filters = (f"Models (*{MODEL_SUFFIX})", _ALL_FILES)
    return [
        *(
            MenuRow(text, f"Ctrl+{number}", partial(opener.open_model, name), partial(is_in_use, labels))
            for number, (name, (text, labels)) in enumerate(SHIPPED_MODELS.items(), 1)
        ),
        None,
        MenuRow(
            "Open model…", "Ctrl+M", partial(ask_for_file, window, "Open a model", filters, opener.open_model)
        ),
    ]


def list_replay_rows(views: Views) -> MenuRows:
    """Return the Replay menu, which controls the transport and the dataset browser of `views`."""
    transport = views.transport
    return [
        MenuRow("Play or pause", "Space", transport.toggle_playing),
        MenuRow("One frame forward", ".", partial(transport.step_frames, 1)),
        MenuRow("One frame back", ",", partial(transport.step_frames, -1)),
        MenuRow(f"{SKIP_SECONDS:g} seconds forward", "Right", partial(transport.skip_seconds, SKIP_SECONDS)),
        MenuRow(f"{SKIP_SECONDS:g} seconds back", "Left", partial(transport.skip_seconds, -SKIP_SECONDS)),
        MenuRow("To the start", "Home", partial(transport.seek, 0)),
        None,
        MenuRow("Next recording", "PgDown", partial(views.browser.skip_rows, 1)),
        MenuRow("Previous recording", "PgUp", partial(views.browser.skip_rows, -1)),
        None,
        MenuRow("Faster", "+ =", partial(transport.change_speed, 1)),
        MenuRow("Slower", "-", partial(transport.change_speed, -1)),
        MenuRow("Normal speed", "0", partial(transport.set_speed, 1)),
        MenuRow("Loop", "L", transport.toggle_loop, transport.loop_button.isChecked),
    ]


def list_counter_rows(views: Views, summary: SummaryCommands) -> MenuRows:
    """Return the Counter menu, for the counter in `views` and the session's `summary`."""
    return [
        MenuRow("Reset counter", "Backspace", views.reset_counter),
        None,
        MenuRow("Save summary…", "Ctrl+S", summary.ask_to_save),
        MenuRow("Start a new summary", "", partial(summary.ask_to_clear, views.reset_counter)),
    ]


def list_view_rows(views: Views) -> MenuRows:
    """Return the rows of the View menu that show and hide parts of `views`."""
    panels = (
        ("Guide", "G", views.guide),
        ("Dataset", "B", views.browser),
        ("Inspector", "I", views.inspector),
    )
    side_column = views.side_column
    return [
        *(
            MenuRow(text, key, partial(views.toggle_panel, panel), panel.isVisible)
            for text, key, panel in panels
        ),
        MenuRow(
            "Confidence bars",
            "C",
            lambda: side_column.setVisible(side_column.isHidden()),
            side_column.isVisible,
        ),
        MenuRow(
            "Counter",
            "K",
            lambda: views.set_counter_visible(not views.is_counter_visible),
            lambda: views.is_counter_visible,
        ),
        MenuRow(
            "Camera picture",
            "W",
            lambda: views.set_picture_visible(not views.is_picture_visible),
            lambda: views.is_picture_visible,
        ),
        None,
        MenuRow("Face the front", "V", views.stage.reset_view),
    ]
