"""The Dataset tab: browsing a dataset by label and person while it plays."""

from collections.abc import Iterable
from typing import Any

from PyQt5.QtCore import QAbstractTableModel, QEvent, QModelIndex, QSignalBlocker, Qt
from PyQt5.QtWidgets import (
    QAbstractItemView,
    QComboBox,
    QHBoxLayout,
    QHeaderView,
    QSizePolicy,
    QTableView,
    QVBoxLayout,
    QWidget,
)

from kinact.gui.drawing import theme
from kinact.gui.viewmodel.dataset import DatasetIndex, abbreviate_labels, list_item_labels
from kinact.gui.viewmodel.texts import grade_prediction
from kinact.sources.seekable import Seekable

_COLUMN_TITLES = ("Recording", "True", "Recognised")
_UNKNOWN_LABELS_HINT = (
    "The model knows none of these labels. Train one with `kinact train`, and drop it here."
)
_ROW_HEIGHT = 26  # in pixels at scale 1
_MAX_LISTED_SKIPS = 30
_ROOT_INDEX = QModelIndex()


class _ItemTableModel(QAbstractTableModel):
    """Computes only the visible rows, so that its cost is independent of the dataset's size."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.dataset_index = DatasetIndex()
        self.item_indices: list[int] = []  # of each row
        self.predictions: dict[int, list[str]] = {}  # by item index
        self.model_labels: tuple[str, ...] = ()

    def rowCount(self, parent: QModelIndex = _ROOT_INDEX) -> int:  # noqa: N802
        return len(self.item_indices)

    def columnCount(self, parent: QModelIndex = _ROOT_INDEX) -> int:  # noqa: N802
        return len(_COLUMN_TITLES)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:  # noqa: N802
        is_title = role == Qt.ItemDataRole.DisplayRole and orientation == Qt.Orientation.Horizontal
        return _COLUMN_TITLES[section] if is_title else None

    def data(self, index: QModelIndex, role: int = 0) -> Any:
        item_index = self.item_indices[index.row()]
        item, predicted = self.dataset_index.items[item_index], self.predictions.get(item_index, [])
        if role == Qt.ItemDataRole.DisplayRole:
            return (item.name, abbreviate_labels(list_item_labels(item)), abbreviate_labels(predicted))[
                index.column()
            ]
        if role == Qt.ItemDataRole.ToolTipRole:
            lines = (
                item.name,
                item.subject and f"Person {item.subject}",
                f"True: {', '.join(list_item_labels(item))}",
                f"Recognised: {', '.join(predicted)}" if predicted else "",
            )
            return theme.escape_tooltip("\n".join(filter(None, lines)))
        if role == Qt.ItemDataRole.ForegroundRole and index.column() == 2:
            return theme.TONE_COLOURS[grade_prediction(predicted, list_item_labels(item), self.model_labels)]
        return None


class DatasetBrowser(QWidget):
    """Lists a dataset's recordings. The filters also select what plays, and a click plays a row."""

    def __init__(self) -> None:
        super().__init__()
        self._replay: Seekable | None = None
        self._playing_index: int | None = None
        self._rows_by_item: dict[int, int] = {}
        self._table = _ItemTableModel(self)
        self.label_box, self.subject_box = QComboBox(), QComboBox()
        self.count_label = theme.create_plain_label(role="muted")
        self.hint_label = theme.create_plain_label(_UNKNOWN_LABELS_HINT, "hint")
        self.hint_label.setWordWrap(True)
        self.view = QTableView()
        self.view.setModel(self._table)
        self.view.setShowGrid(False)
        self.view.setWordWrap(False)
        self.view.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.view.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.view.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.view.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.view.clicked.connect(lambda index: self._play_row(index.row()))
        if (header := self.view.horizontalHeader()) is not None:
            header.setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
            header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
            # Testing whether a whole column is selected would visit every row.
            header.setSectionsClickable(False)
            header.setHighlightSections(False)
        self._update_row_height()

        filter_layout = QHBoxLayout()
        for box, name in ((self.label_box, "Label"), (self.subject_box, "Person")):
            box.setAccessibleName(name)
            box.setMaxVisibleItems(20)
            box.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            box.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            box.currentIndexChanged.connect(self._apply_filters)
            filter_layout.addWidget(box, 1)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(14, 10, 6, 0)
        layout.addLayout(filter_layout)
        layout.addWidget(self.view)
        layout.addWidget(self.count_label)
        layout.addWidget(self.hint_label)

    def set_replay(self, replay: Seekable | None) -> None:
        """List the dataset of `replay`, or nothing if it has none."""
        index = DatasetIndex(
            replay.dataset.items if replay is not None and replay.dataset is not None else ()
        )
        self._replay, self._playing_index = replay, None
        for box, choices in (
            (self.label_box, [("All labels", None), *((label, label) for label in index.labels)]),
            (
                self.subject_box,
                [("All people", None), *((f"Person {each}", each) for each in index.subjects)],
            ),
        ):
            with QSignalBlocker(box):
                box.clear()
                for text, value in choices:
                    box.addItem(text, value)
        self.subject_box.setEnabled(bool(index.subjects))
        self._set_rows(index, index.find_items())
        self.set_labels(self._table.model_labels)

    def set_labels(self, labels: tuple[str, ...]) -> None:
        """Set the `labels` of a new model, and discard the predictions of the previous one."""
        self._table.model_labels, self._table.predictions = labels, {}
        self.hint_label.setVisible(set(labels).isdisjoint(self._table.dataset_index.labels))
        self._repaint_rows()

    def show_playing_item(self, item_index: int, predicted_labels: Iterable[str]) -> None:
        """Select the row of `item_index`, and display the `predicted_labels` in it."""
        labels = list(dict.fromkeys(predicted_labels))
        if labels and labels != self._table.predictions.get(item_index):
            self._table.predictions[item_index] = labels
            self._repaint_rows()
        if item_index != self._playing_index:
            self._playing_index = item_index
            self._select_playing_row()

    def skip_rows(self, row_count: int) -> None:
        """Play the recording `row_count` rows further down the list, which wraps around."""
        if self._table.item_indices:
            row = self._rows_by_item.get(self._playing_index or 0, 0) + row_count
            self._play_row(row % len(self._table.item_indices))

    def changeEvent(self, event: QEvent | None) -> None:
        """Scale the rows with the window."""
        if event is not None and event.type() == QEvent.Type.FontChange:
            self._update_row_height()

    def _update_row_height(self) -> None:
        if (header := self.view.verticalHeader()) is not None:
            header.hide()
            header.setDefaultSectionSize(round(theme.get_scale(self) * _ROW_HEIGHT))

    def _play_row(self, row: int) -> None:
        if self._replay is not None:
            self._replay.jump(self._table.item_indices[row])

    def _apply_filters(self) -> None:
        index = self._table.dataset_index
        item_indices = index.find_items(self.label_box.currentData(), self.subject_box.currentData())
        self._set_rows(index, item_indices)
        if self._replay is not None and item_indices:
            self._replay.set_playlist(item_indices)
            if self._playing_index not in self._rows_by_item:
                self._play_row(0)

    def _set_rows(self, index: DatasetIndex, item_indices: list[int]) -> None:
        self._table.beginResetModel()
        self._table.dataset_index, self._table.item_indices = index, item_indices
        self._table.endResetModel()
        self._rows_by_item = {item_index: row for row, item_index in enumerate(item_indices)}
        skipped = self._replay.dataset.skipped if self._replay and self._replay.dataset else ()
        total = len(index.items)
        text = f"{len(item_indices):,} of " if len(item_indices) < total else ""
        text += f"{total:,} recording{'s' * (total != 1)}"
        self.count_label.setText(f"{text}, {len(skipped):,} skipped" if skipped else text)
        reasons = "\n".join(f"{name}: {reason}" for name, reason in skipped[:_MAX_LISTED_SKIPS])
        self.count_label.setToolTip(reasons and theme.escape_tooltip(reasons))
        self._select_playing_row()

    def _select_playing_row(self) -> None:
        if self._playing_index is not None and self._playing_index in self._rows_by_item:
            self.view.selectRow(self._rows_by_item[self._playing_index])

    def _repaint_rows(self) -> None:
        if viewport := self.view.viewport():
            viewport.update()
