"""Detection of a usable display. Linux is mocked, so that these tests run on every system."""

import pytest

from kinact.gui import display

pytest.importorskip("PyQt5.QtGui", reason=display.get_display_error(), exc_type=ImportError)


@pytest.fixture(autouse=True)
def mock_linux(monkeypatch, tmp_path):
    """No display variable is set, and all of Qt's plugins exist and load."""
    (tmp_path / "platforms").mkdir()
    for name in ("xcb", "wayland-generic", "offscreen"):
        (tmp_path / "platforms" / f"libq{name}.so").touch()
    for variable in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(tmp_path))
    monkeypatch.setattr("PyQt5.QtCore.QCoreApplication.libraryPaths", lambda: [str(tmp_path)])
    monkeypatch.setattr(display, "_HAS_NATIVE_PLATFORM", False)
    monkeypatch.setattr(display, "CDLL", lambda path: None)
    monkeypatch.setattr(display, "_can_connect_to_x_server", lambda name: name == ":1")


def create_failing_loader(error):
    def load(name):
        raise error

    return load


@pytest.mark.parametrize(
    ("environment", "expected"),
    [
        ({}, "There is no display"),
        ({"DISPLAY": ":2"}, "The display :2 refuses the connection"),
        ({"WAYLAND_DISPLAY": "wayland-9"}, "No Wayland desktop"),
        ({"DISPLAY": ":1", "QT_QPA_PLATFORM": "cocoa"}, "Unset QT_QPA_PLATFORM"),
    ],
)
def test_get_display_error_names_cause(monkeypatch, environment, expected):
    for variable, value in environment.items():
        monkeypatch.setenv(variable, value)
    assert expected in display.get_display_error()
    assert display.get_display_error("offscreen") is None


def test_select_platform_returns_first_usable(monkeypatch):
    monkeypatch.setenv("DISPLAY", ":1")
    assert display.select_platform() == display.select_platform("wayland;xcb;offscreen") == "xcb"


@pytest.mark.parametrize(("loader", "error_type"), [("import_module", ImportError), ("CDLL", OSError)])
def test_missing_library_error_gives_install_command(monkeypatch, loader, error_type):
    monkeypatch.setenv("DISPLAY", ":1")
    monkeypatch.setattr(
        display,
        loader,
        create_failing_loader(error_type("libxcb-icccm.so.4: cannot open shared object file")),
    )
    cause, remedy = display.get_display_error().splitlines()
    assert "libxcb-icccm.so.4" in cause
    assert "apt install" in remedy
    assert "libxcb-icccm4" in remedy


def test_qt_import_error_gives_install_command(monkeypatch):
    monkeypatch.setattr(display, "import_module", create_failing_loader(ImportError("DLL load failed")))
    assert "DLL load failed" in display.get_display_error()
    assert "pip install" in display.get_display_error()
