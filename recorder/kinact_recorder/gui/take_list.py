"""The list of gestures and their takes."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from PyQt5.QtCore import QEvent, QLocale, QModelIndex, QSignalBlocker, QSize, Qt, pyqtSignal
from PyQt5.QtWidgets import (
    QAbstractItemView,
    QHeaderView,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTreeWidget,
    QTreeWidgetItem,
    QVBoxLayout,
)

from kinact.formats import LabelRow
from kinact.gui.drawing import theme
from kinact.skeleton import BACKGROUND_LABEL
from kinact.utils.names import get_natural_sort_key
from kinact_recorder.library.library import Library
from kinact_recorder.library.names import get_display_name
from kinact_recorder.library.store import TakeKey, get_take_key

NAME_COLUMN, SIZE_COLUMN, EITHER_SIDE_COLUMN = range(3)
_WARNING_SUFFIX = " ⚠"
_TEXT_MARGIN_PIXELS = 12
_UNBROKEN_RUN = re.compile(r"[!-~]{14}(?=\S)")  # too long to wrap at a space
_INSTRUCTIONS = (
    "1.  Type a name for your gesture.\n\n"
    "2.  Press Record, and step back.\n\n"
    "3.  Do it once at each “Go!”.\n\n"
    "4.  Try it. Training starts by itself."
)


class _Row(QTreeWidgetItem):
    """A gesture with all its takes, or one take."""

    def __init__(self, label: str, takes: list[LabelRow], name: str, size_text: str) -> None:
        super().__init__([name, size_text])
        self.label, self.takes, self._size_text = label, takes, size_text
        self._warning: str | None = None
        self.setForeground(SIZE_COLUMN, theme.MUTED)

    def show_warning(self, warning: str | None) -> None:
        if warning != self._warning:
            self._warning = warning
            self.setText(SIZE_COLUMN, self._size_text + _WARNING_SUFFIX * bool(warning))
            self.setForeground(SIZE_COLUMN, theme.WARNING if warning else theme.MUTED)
            self.setToolTip(SIZE_COLUMN, theme.escape_tooltip(warning) if warning else "")


class _WrappingDelegate(QStyledItemDelegate):
    """Makes a row as high as its wrapped name. QTreeView measures rows without wrapping."""

    def __init__(self, tree: QTreeWidget) -> None:
        super().__init__(tree)
        self._tree = tree

    def displayText(self, value: Any, locale: QLocale) -> str:  # noqa: N802 (a Qt override)
        return _UNBROKEN_RUN.sub("\\g<0>\u200b", str(value))

    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex) -> QSize:
        metrics = self._tree.fontMetrics()
        height = metrics.height()
        if index.column() == NAME_COLUMN and not index.parent().isValid():
            width = self._tree.columnWidth(NAME_COLUMN) - self._tree.indentation() - _TEXT_MARGIN_PIXELS
            text = self.displayText(index.data(), QLocale())
            height = metrics.boundingRect(0, 0, width, 0, Qt.TextFlag.TextWordWrap, text).height()
        return QSize(0, height + metrics.height() // 4)


class TakeList(QTreeWidget):
    """A tree of gestures and takes. It emits the user's edits, and does not apply them."""

    rename_requested = pyqtSignal(str, str)  # the label, and the new name as typed
    either_side_toggled = pyqtSignal(str, bool)

    def __init__(self) -> None:
        super().__init__()
        self._gesture_rows: dict[str, _Row] = {}
        self._take_rows: dict[TakeKey, _Row] = {}
        self.setAccessibleName("Gestures and takes")
        self.setHeaderLabels(["Gesture", "Takes", "Either side"])
        if item := self.headerItem():
            item.setToolTip(EITHER_SIDE_COLUMN, "Also recognise the gesture's mirror image.")
        self.setItemDelegate(_WrappingDelegate(self))
        self.setWordWrap(True)
        self.setIndentation(16)
        self.setMinimumHeight(96)
        self.setVerticalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        self.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.setStyleSheet("QLineEdit { padding: 0; border-radius: 0; }")
        if header := self.header():
            header.setStretchLastSection(False)
            header.setSectionsMovable(False)
            header.setSectionResizeMode(NAME_COLUMN, QHeaderView.ResizeMode.Stretch)
            header.sectionResized.connect(self.scheduleDelayedItemsLayout)
        self._resize_columns()
        self._instructions = theme.create_plain_label(_INSTRUCTIONS, "muted")
        self._instructions.setWordWrap(True)
        QVBoxLayout(self.viewport()).addWidget(self._instructions, 0, Qt.AlignmentFlag.AlignVCenter)
        self.itemChanged.connect(self._emit_edit)

    @property
    def selected_takes(self) -> list[LabelRow]:
        """The takes that are selected, or whose gesture is."""
        rows = [
            row for row in self._get_selected_rows() if not ((parent := row.parent()) and parent.isSelected())
        ]
        return [take for row in rows for take in row.takes]

    @property
    def selected_take(self) -> LabelRow | None:
        """The only selected take, or the first take of the only selected gesture."""
        rows = list(self._get_selected_rows())
        return rows[0].takes[0] if len(rows) == 1 else None

    @property
    def selected_label(self) -> str | None:
        """The label of the selected rows, if they share one."""
        labels = {row.label for row in self._get_selected_rows()}
        return labels.pop() if len(labels) == 1 else None

    def show_library(self, library: Library, warnings: Mapping[TakeKey, str]) -> None:
        """Rebuild the rows, preserving the expansion, the selection and the scroll position.

        Parameters
        ----------
        library
            The takes.
        warnings
            The warning of each flagged take.
        """
        expanded = {label for label, row in self._gesture_rows.items() if row.isExpanded()}
        selected = {key for key, row in self._get_rows() if row.isSelected()}
        scroll_bar = self.verticalScrollBar()
        assert scroll_bar is not None
        scroll_position = scroll_bar.value()
        with QSignalBlocker(self):
            self.clear()
            self._gesture_rows, self._take_rows = {}, {}
            for label in sorted(library.gestures, key=get_label_sort_key):
                self._add_gesture(label, library.gestures[label], library.is_either_side(label))
                self._gesture_rows[label].setExpanded(label in expanded)
            for key, row in self._get_rows():
                if key in selected:
                    row.setSelected(True)
        self._instructions.setVisible(not library.gestures)
        self.setHeaderHidden(not library.gestures)
        self.show_warnings(warnings)
        self.executeDelayedItemsLayout()
        scroll_bar.setValue(scroll_position)

    def show_warnings(self, warnings: Mapping[TakeKey, str]) -> None:
        """Flag the takes in `warnings`, and their gestures."""
        with QSignalBlocker(self):
            for key, row in self._take_rows.items():
                row.show_warning(warnings.get(key))
            flagged = {self._take_rows[key].label for key in warnings if key in self._take_rows}
            for label, row in self._gesture_rows.items():
                row.show_warning("Some of its takes have warnings." if label in flagged else None)

    def select_row(self, target: LabelRow | str) -> None:
        """Select `target`, a take or a gesture's label, and scroll to it."""
        row = (
            self._gesture_rows.get(target)
            if isinstance(target, str)
            else self._take_rows.get(get_take_key(target))
        )
        if row is not None:
            self.setCurrentItem(row)
            self.scrollToItem(row)

    def start_renaming(self) -> None:
        """Open an editor on the selected gesture's name."""
        if (label := self.selected_label) is not None and label != BACKGROUND_LABEL:
            self.setFocus()
            self.editItem(self._gesture_rows[label], NAME_COLUMN)

    def changeEvent(self, event: QEvent | None) -> None:
        """Fit the columns to a new font size."""
        super().changeEvent(event)
        if event is not None and event.type() == QEvent.Type.FontChange:
            self._resize_columns()

    def _resize_columns(self) -> None:
        for column, widest_text in (
            (SIZE_COLUMN, "9.9 s" + _WARNING_SUFFIX),
            (EITHER_SIDE_COLUMN, "Either side"),
        ):
            self.setColumnWidth(
                column, self.fontMetrics().horizontalAdvance(widest_text) + _TEXT_MARGIN_PIXELS
            )

    def _get_rows(self) -> list[tuple[str | TakeKey, _Row]]:
        return [*self._gesture_rows.items(), *self._take_rows.items()]

    def _get_selected_rows(self) -> Iterator[_Row]:
        return (row for row in self.selectedItems() if isinstance(row, _Row))

    def _add_gesture(self, label: str, takes: list[LabelRow], is_either_side: bool) -> None:
        row = self._gesture_rows[label] = _Row(label, takes, get_display_name(label), str(len(takes)))
        if label == BACKGROUND_LABEL:
            row.setForeground(NAME_COLUMN, theme.MUTED)
        else:
            row.setFlags(row.flags() | Qt.ItemFlag.ItemIsEditable)
            state = Qt.CheckState.Checked if is_either_side else Qt.CheckState.Unchecked
            row.setCheckState(EITHER_SIDE_COLUMN, state)
        for number, take in enumerate(takes, 1):
            child = self._take_rows[get_take_key(take)] = _Row(
                label, [take], f"Take {number}", _format_length(take)
            )
            row.addChild(child)
        self.addTopLevelItem(row)

    def _emit_edit(self, row: _Row, column: int) -> None:
        if column == NAME_COLUMN:
            self.rename_requested.emit(row.label, row.text(NAME_COLUMN))
        elif column == EITHER_SIDE_COLUMN:
            self.either_side_toggled.emit(row.label, row.checkState(column) == Qt.CheckState.Checked)


def get_label_sort_key(label: str) -> tuple[bool, str]:
    """Return a key that sorts labels naturally, with the background last."""
    return label == BACKGROUND_LABEL, get_natural_sort_key(label)


def _format_length(take: LabelRow) -> str:
    if take.start is None or take.end is None:
        return "whole"
    if take.start == take.end:
        return "point"
    return f"{take.end - take.start:.0f} fr." if take.is_in_frames else f"{take.end - take.start:.1f} s"
