"""Menus and keyboard shortcuts, built from rows of data."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from PyQt5.QtGui import QKeySequence
from PyQt5.QtWidgets import QAction, QMenu, QMenuBar, QWidget


class MenuRow(NamedTuple):
    """One command.

    Parameters
    ----------
    text
        Plain text.
    keys
        Shortcuts such as "Ctrl+Z", with spaces between alternatives; may be empty.
    callback
        Called without arguments.
    is_checked
        If given, called when the menu opens, to decide whether the row has a check mark.
    """

    text: str
    keys: str
    callback: Callable[[], object]
    is_checked: Callable[[], bool] | None = None


class MenuBar(QMenuBar):
    """A menu bar whose shortcuts belong to the window, so that they also work while it is hidden.

    Parameters
    ----------
    window
        The owner of the shortcuts.
    """

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._window = window
        self._menus: dict[str, QMenu] = {}

    def get_menu(self, title: str) -> QMenu:
        """Return the menu with `title`, which is created if necessary."""
        if title not in self._menus:
            self._menus[title] = QMenu(f"&{title}", self._window)
            self.addMenu(self._menus[title])
        return self._menus[title]

    def add_row(self, title: str | None, row: MenuRow) -> QAction:
        """Add `row` to the menu with `title`, or with None only its shortcuts, and return its action."""
        action = _create_action(row, self._window)
        self._window.addAction(action)
        if title is not None:
            menu = self.get_menu(title)
            menu.addAction(action)
            if (is_checked := row.is_checked) is not None:
                action.setCheckable(True)
                menu.aboutToShow.connect(lambda: action.setChecked(is_checked()))
        return action

    def add_rows(self, title: str, rows: Iterable[MenuRow | None]) -> None:
        """Add `rows` to the menu with `title`; None is a separator."""
        for row in rows:
            self.get_menu(title).addSeparator() if row is None else self.add_row(title, row)

    def add_dynamic_rows(self, title: str, list_rows: Callable[[], Iterable[MenuRow]]) -> None:
        """End the menu with `title` with the result of `list_rows`, called each time that the menu opens."""
        menu, actions = self.get_menu(title), list[QAction]()

        def replace_actions() -> None:
            for action in actions:
                menu.removeAction(action)
                action.deleteLater()
            actions[:] = [_create_action(row, menu) for row in list_rows()]
            menu.addActions(actions)

        menu.aboutToShow.connect(replace_actions)


def _create_action(row: MenuRow, parent: QWidget) -> QAction:
    # Qt reads "&" as a mnemonic, and a tab as the start of the shortcut column.
    action = QAction(" ".join(row.text.split()).replace("&", "&&"), parent)
    action.setShortcuts([QKeySequence(key) for key in row.keys.split()])

    def invoke_callback() -> None:  # Qt would pass `checked` to a callback that accepts an argument
        row.callback()

    action.triggered.connect(invoke_callback)
    return action
