"""Headless Chromium, driven through ChromeDriver's WebDriver protocol."""

import json
import os
import re
import shutil
import subprocess
from contextlib import closing, contextmanager
from http.client import HTTPConnection

from tests.outputs.helpers import TIMEOUT_SECONDS

FLAGS = [
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"),
    *("--disable-component-update", "--disable-sync", "--disable-dev-shm-usage", "--window-size=1280,860"),
    *(["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []),
]


class Browser:
    def __init__(self, port):
        self._port, self._prefix = port, "/session"
        options = {
            "goog:chromeOptions": {"binary": shutil.which("chromium"), "args": FLAGS},
            "timeouts": {"script": 3000 * TIMEOUT_SECONDS},
        }
        self._prefix += "/" + self.send_command("", {"capabilities": {"alwaysMatch": options}})["sessionId"]

    def send_command(self, path, body=None, method="POST"):
        with closing(HTTPConnection("127.0.0.1", self._port)) as connection:
            connection.request(method, self._prefix + path, None if body is None else json.dumps(body))
            response = connection.getresponse()
            value = json.load(response)["value"]
        assert response.status == 200, value
        return value

    def open_page(self, url):
        self.send_command("/url", {"url": url})

    def evaluate_expression(self, expression):
        """Return the value of JavaScript, in which `$` is `document.querySelector`."""
        script = f"const $ = selector => document.querySelector(selector); return {expression}"
        return self.send_command("/execute/sync", {"script": script, "args": []})

    def wait_until(self, expression):
        self.evaluate_expression(
            f"new Promise(resolve => setInterval(() => ({expression}) && resolve(), 20))"
        )

    def close(self):
        self.send_command("", method="DELETE")


@contextmanager
def open_browser():
    with subprocess.Popen(["chromedriver", "--port=0"], stdout=subprocess.PIPE, text=True) as driver:
        try:
            matches = (re.search(r"successfully on port (\d+)", line) for line in driver.stdout)
            with closing(Browser(int(next(filter(None, matches))[1]))) as browser:
                yield browser
        finally:
            driver.terminate()
