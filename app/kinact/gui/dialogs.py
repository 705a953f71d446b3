"""Dialogs. None runs its own event loop, so the window can close while one is open."""

from collections.abc import Callable, Sequence
from pathlib import Path

from PyQt5.QtCore import Qt
from PyQt5.QtWidgets import QDialog, QFileDialog, QInputDialog, QMessageBox, QWidget

lazy from kinact.outputs.summary import SUMMARY_SUFFIXES


def ask_for_file(
    parent: QWidget, title: str, filters: Sequence[str], callback: Callable[[Path], None]
) -> None:
    """Ask for an existing file.

    Parameters
    ----------
    parent
        The window.
    title
        The dialog's title.
    filters
        Qt name filters, such as "Models (*.joblib)".
    callback
        Receives the selected path.
    """
    dialog = QFileDialog(parent, title, filter=";;".join(filters))
    dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
    dialog.fileSelected.connect(lambda name: callback(Path(name)))
    _open_dialog(dialog)


def ask_for_directory(parent: QWidget, title: str, callback: Callable[[Path], None]) -> None:
    """Ask for an existing directory. `parent`, `title` and `callback` are as in `ask_for_file`."""
    dialog = QFileDialog(parent, title)
    dialog.setFileMode(QFileDialog.FileMode.Directory)
    dialog.fileSelected.connect(lambda name: callback(Path(name)))
    _open_dialog(dialog)


def ask_for_summary_path(parent: QWidget, default_stem: str, callback: Callable[[Path], None]) -> None:
    """Ask where to save a summary, suggesting the name `default_stem`, and pass the path to `callback`."""
    suffixes = {"Web page with plots (*.html)": ".html", "Spreadsheet (*.csv)": ".csv"}
    dialog = QFileDialog(parent, "Save the summary", filter=";;".join(suffixes))
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setOption(QFileDialog.Option.DontConfirmOverwrite)  # `write_summary` renames an earlier summary
    dialog.selectFile(default_stem)

    def complete_suffix(name: str) -> None:  # `setDefaultSuffix` would skip a name such as "A. Smith"
        has_suffix = Path(name).suffix.lower() in SUMMARY_SUFFIXES
        callback(Path(name if has_suffix else name + suffixes.get(dialog.selectedNameFilter(), ".html")))

    dialog.fileSelected.connect(complete_suffix)
    _open_dialog(dialog)


def ask_for_osc_address(parent: QWidget, callback: Callable[[str], None]) -> None:
    """Ask for the address to listen on, over the window `parent`, and pass its URL to `callback`."""
    dialog = QInputDialog(parent)
    dialog.setWindowTitle("Sensor over OSC")
    dialog.setLabelText("Listen on this address of this computer:")
    dialog.setTextValue("osc://127.0.0.1:12345")
    dialog.textValueSelected.connect(lambda text: callback("osc://" + text.strip().split("://")[-1]))
    _open_dialog(dialog)


def ask_to_discard(parent: QWidget, question: str, callback: Callable[[], None]) -> None:
    """Ask `question` over the window `parent`, and call `callback` if the answer is Discard."""
    buttons = QMessageBox.StandardButton
    dialog = QMessageBox(QMessageBox.Icon.NoIcon, "Kinact", question, buttons.Cancel, parent)
    dialog.addButton(buttons.Discard)
    dialog.setDefaultButton(buttons.Cancel)
    dialog.finished.connect(lambda result: callback() if result == buttons.Discard else None)
    _open_dialog(dialog)


def _open_dialog(dialog: QDialog) -> None:
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    if isinstance(dialog, QFileDialog) and (parent := dialog.parentWidget()) is not None:
        dialog.resize(parent.size() * 0.6)  # for Qt's own dialog, whose font scales with the window
    dialog.open()
