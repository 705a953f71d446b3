import shutil
from importlib.resources import files

import pytest

from kinact.events import Event
from kinact.outputs import WebSocketOutput
from tests.outputs.helpers import MARKUP_LABEL, build_frame, build_pose, build_reading, compute_direction
from tests.outputs.websocket.browser import open_browser

LABELS = ("swipe-left", "swipe-right", "push", "wave", "constructor", MARKUP_LABEL)
HAS_SKELETON = "$('canvas').getContext('2d').getImageData(0, 0, 600, 800).data.some(value => value)"
SELECTED_TITLE = "$('.selected').textContent"


@pytest.fixture(scope="module")
def browser():
    if not (shutil.which("chromium") and shutil.which("chromedriver")):
        pytest.skip("needs chromium and chromedriver")
    with open_browser() as browser:
        yield browser


@pytest.fixture
def server(browser):
    with WebSocketOutput("0", LABELS) as server:
        browser.open_page(server.page_url)
        browser.wait_until("$('#status').textContent == 'Step in to begin'")
        yield server
        browser.open_page("about:blank")  # so that it stops reconnecting to the freed port


def send_gestures(server, *labels):
    server.send(build_reading(events=[Event(1, label, 1.0, 0.0) for label in labels], labels=LABELS))


def test_page_draws_skeleton_and_cursor(browser, server):
    assert browser.evaluate_expression(f"[{HAS_SKELETON}, $('#cursor').hidden]") == [False, True]
    server.send(build_reading(build_frame(pose=build_pose(arm_right=compute_direction(90))), labels=LABELS))
    browser.wait_until(f"{HAS_SKELETON} && !$('#cursor').hidden")
    assert browser.evaluate_expression("[$('#cursor').style.left, $('#cursor').style.top]") == [
        "38.89%",
        "43.33%",
    ]


def test_gestures_drive_gallery(browser, server):
    send_gestures(server, "swipe-right", "swipe-right", "swipe-right", "swipe-left", "constructor", "push")
    browser.wait_until("$('#gallery.open')")
    assert browser.evaluate_expression(SELECTED_TITLE) == "Meadow"
    send_gestures(server, "wave", "swipe-left")
    browser.wait_until(f"!$('#gallery.open') && {SELECTED_TITLE} == 'Orchid'")


def test_page_treats_labels_as_text_and_loads_nothing(browser, server):
    send_gestures(server, MARKUP_LABEL, "push")
    browser.wait_until("$('#gallery.open')")
    expression = "[$('#labels').lastChild.textContent, $('img'), performance.getEntriesByType('resource')]"
    assert browser.evaluate_expression(expression) == [MARKUP_LABEL, None, []]


def test_page_reconnects(browser, server):
    send_gestures(server)
    browser.wait_until(HAS_SKELETON)
    server.close()
    browser.wait_until(f"$('#status').textContent.startsWith('Connecting') && !{HAS_SKELETON}")
    with WebSocketOutput(str(server.port), ["restarted"]):
        browser.wait_until("$('#status').textContent == 'Step in to begin'")
        assert browser.evaluate_expression("$('#labels').textContent") == "restarted"


def test_copy_opened_as_file_connects_with_null_origin(browser, tmp_path):
    (path := tmp_path / "copy.html").write_bytes(
        (files("kinact.outputs.websocket") / "example.html").read_bytes()
    )
    with WebSocketOutput("0", ["copied"], ["null"]) as server:
        browser.open_page(f"{path.as_uri()}?server=127.0.0.1:{server.port}")
        browser.wait_until("$('#labels span')")
        assert browser.evaluate_expression("$('#labels').textContent") == "copied"
        browser.open_page("about:blank")


def test_sandboxed_frame_is_refused(browser, server):
    script = f"""const socket = new WebSocket("{server.url}");
        socket.onopen = socket.onerror = event => parent.postMessage(event.type, "*")"""
    result = browser.evaluate_expression(f"""new Promise(resolve => {{
        onmessage = event => resolve(event.data);
        const properties = {{ sandbox: "allow-scripts", srcdoc: `<script>{script}</script>` }};
        document.body.append(Object.assign(document.createElement("iframe"), properties));
    }})""")
    assert result == "error"
