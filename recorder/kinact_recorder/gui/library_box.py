"""The lower part of the Teach panel: browsing and editing the library."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial

from PyQt5.QtCore import Qt, pyqtSignal
from PyQt5.QtWidgets import QInputDialog, QMenu, QPushButton, QVBoxLayout, QWidget

from kinact.errors import KinactError
from kinact.formats import LabelRow
from kinact.gui.drawing import theme
from kinact.skeleton import BACKGROUND_LABEL
from kinact_recorder.gui.record_box import create_row
from kinact_recorder.gui.take_editor import TakeEditor
from kinact_recorder.gui.take_list import TakeList, get_label_sort_key
from kinact_recorder.library.library import Library
from kinact_recorder.library.names import get_display_name
from kinact_recorder.library.store import TakeKey, get_take_key


class LibraryBox(QWidget):
    """The list of takes, the editor of the selected one, and the editing buttons.

    Parameters
    ----------
    library
        The library to show and edit.
    """

    library_changed = pyqtSignal()  # by an edit made here
    edit_failed = pyqtSignal(str)  # the error message

    def __init__(self, library: Library) -> None:
        super().__init__()
        self._library = library
        self._warnings: Mapping[TakeKey, str] = {}
        self._editor_take: LabelRow | None = None
        self._load_error_message: str | None = None
        self.take_list, self.editor = TakeList(), TakeEditor()
        self.rename_button, self.move_button = QPushButton("Rename"), QPushButton("Move to")
        self.delete_button, self.undo_button = QPushButton("Delete"), QPushButton("Undo")
        self.move_menu = QMenu(self)
        self.move_menu.setStyleSheet("QMenu { menu-scrollable: 1; }")
        self.move_button.setMenu(self.move_menu)
        self.move_button.setToolTip("Give the selected takes another label.")
        self.delete_button.setToolTip("Move the selection to the library's trash.")
        buttons = create_row(self.rename_button, self.move_button, self.delete_button, self.undo_button)
        buttons.setStyleSheet("QPushButton { padding: 0.25em; } QPushButton::menu-indicator { width: 0; }")
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(4)
        layout.addWidget(self.take_list, 1)
        layout.addWidget(self.editor)
        layout.addWidget(buttons)

        # Queued, because each slot rebuilds the widget that emitted its signal.
        for signal, slot in (
            (self.take_list.rename_requested, self._rename_gesture),
            (self.take_list.either_side_toggled, self._set_either_side),
            (self.editor.trimmed, self._trim_take),
        ):
            signal.connect(slot, Qt.ConnectionType.QueuedConnection)  # type: ignore[call-arg]
        self.take_list.itemSelectionChanged.connect(self._show_selection)
        self.rename_button.clicked.connect(self.take_list.start_renaming)
        self.delete_button.clicked.connect(self.delete_selection)
        self.undo_button.clicked.connect(self.undo)
        self.move_menu.aboutToShow.connect(self._fill_move_menu)

    def show_library(self) -> None:
        """Show the library's current takes."""
        self.take_list.show_library(self._library, self._warnings)
        history = self._library.undo_stack
        self.undo_button.setEnabled(bool(history))
        self.undo_button.setToolTip(
            theme.escape_tooltip(f"Undo the {history[-1].description}") if history else ""
        )
        self._show_selection()

    def show_warnings(self, warnings: Mapping[TakeKey, str]) -> None:
        """Flag the takes in `warnings`."""
        self._warnings = warnings
        self.take_list.show_warnings(warnings)
        self._show_selection()

    def delete_selection(self) -> None:
        """Delete the selected takes, unless the list is hidden."""
        if self.isVisible():
            with self._apply_edit():
                self._library.delete_takes(self.take_list.selected_takes)

    def undo(self) -> None:
        """Undo the latest change."""
        with self._apply_edit():
            self._library.undo()

    def redo(self) -> None:
        """Redo the latest change that was undone."""
        with self._apply_edit():
            self._library.redo()

    def relabel_selection(self, label: str) -> None:
        """Move the selected takes to the gesture `label`."""
        with self._apply_edit() as select_afterwards:
            self._library.relabel_takes(self.take_list.selected_takes, label)
            select_afterwards(label.strip())

    @contextmanager
    def _apply_edit(self) -> Iterator[Callable[[LabelRow | str], None]]:
        """Report a `KinactError`, and show the resulting library. Yields a function to select a row in it."""
        previous_gestures = self._library.gestures
        targets: list[LabelRow | str] = []
        try:
            yield targets.append
        except KinactError as error:
            self.edit_failed.emit(str(error))
            self._editor_take = None
        self.show_library()
        for target in targets:
            self.take_list.select_row(target)
        if self._library.gestures != previous_gestures:
            self.library_changed.emit()

    def _rename_gesture(self, label: str, raw_text: str) -> None:
        with self._apply_edit() as select_afterwards:
            select_afterwards(self._library.rename_gesture(label, raw_text))

    def _set_either_side(self, label: str, is_either_side: bool) -> None:
        with self._apply_edit():
            self._library.set_either_side(label, is_either_side)

    def _trim_take(self, start: float, end: float) -> None:
        with self._apply_edit() as select_afterwards:
            if self._editor_take is not None:
                select_afterwards(self._library.trim_take(self._editor_take, start, end))

    def _fill_move_menu(self) -> None:
        self.move_menu.clear()
        for label in sorted((*self._library.labels, BACKGROUND_LABEL), key=get_label_sort_key):
            if label != self.take_list.selected_label:
                text = get_display_name(label).replace("&", "&&")
                self.move_menu.addAction(text, partial(self.relabel_selection, label))
        self.move_menu.addSeparator()
        self.move_menu.addAction("A new gesture…", self._prompt_for_label)

    def _prompt_for_label(self) -> None:
        dialog = QInputDialog(self)
        dialog.setWindowTitle("Move to a new gesture")
        dialog.setLabelText("Name the gesture:")
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.textValueSelected.connect(self.relabel_selection)
        dialog.open()

    def _show_selection(self) -> None:
        takes, take = self.take_list.selected_takes, self.take_list.selected_take
        self.rename_button.setEnabled(self.take_list.selected_label not in (None, BACKGROUND_LABEL))
        self.move_button.setEnabled(bool(takes))
        self.delete_button.setEnabled(bool(takes))
        self.editor.setVisible(take is not None)
        if take is not None and take != self._editor_take:
            try:
                loaded, self._load_error_message = self._library.load_take(take), None
            except KinactError as error:
                loaded, self._load_error_message = None, str(error)
            self.editor.show_take(loaded)
        if take is not None:
            self.editor.show_warning(self._load_error_message or self._warnings.get(get_take_key(take)))
        self._editor_take = take
