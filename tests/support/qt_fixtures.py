"""Fixtures for tests of windows.

A test module calls `require_qt()` above its imports of Qt, and its tests request `qt`.
"""

import gc
import os
import threading

import pytest

from kinact.gui import display

# On a real desktop, the window manager would decide each window's size and focus.
os.environ["QT_QPA_PLATFORM"] = "offscreen"
os.environ["QT_FONT_DPI"] = "96"  # so that a screenshot has the widget's pixel size


def pytest_addoption(pluginmanager):
    # pytest-qt imports Qt as it is configured, so a missing library would stop every test.
    if display.get_display_error():
        pluginmanager.set_blocked("pytest-qt")


def require_qt():
    """Skip the calling module, with the reason, where Qt cannot run."""
    if error_message := display.get_display_error():
        pytest.skip(error_message, allow_module_level=True)


@pytest.fixture(scope="session")
def qapp():
    require_qt()
    from kinact.gui.application import start_qt

    return start_qt()


@pytest.fixture
def qt(qtbot):
    """pytest-qt's `qtbot`, on the themed application. Fails a test that leaks a thread."""
    initial_threads = set(threading.enumerate())
    yield qtbot
    # Widgets must be freed on this thread, not on whichever next triggers a collection.
    gc.collect(1)
    for thread in set(threading.enumerate()) - initial_threads:
        thread.join(2)
    assert not [thread.name for thread in set(threading.enumerate()) - initial_threads], (
        "threads were left running"
    )
