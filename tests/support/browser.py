"""Real Chromium on the real server."""

import os
import shutil
from functools import cache

from tests.support.cli import PATIENCE_SECONDS, REPOSITORY

PHONE = {"width": 375, "height": 740}
MARKUP = '<img src=x onerror="alert(1)"><b>bold</b>'
"""To put wherever users' text goes. It must come out as these very characters."""

_QUIET = ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
_AUDIT = """async () => (await axe.run({resultTypes: ["violations"]})).violations
    .filter((each) => ["serious", "critical"].includes(each.impact))
    .flatMap((each) => each.nodes.map((node) => `${each.id}: ${node.html} ${node.failureSummary}`))"""


def chromium_path():
    """The headless shell comes first: the whole browser spends a second of CPU on each window's own parts."""
    found = map(shutil.which, ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"))
    return os.environ.get("STEPWELL_TEST_CHROMIUM") or next(filter(None, found), None)


def launch(playwright):
    return playwright.chromium.launch(executable_path=chromium_path(), args=_QUIET)


class Visit:
    """One person's browser, with Playwright's `page`."""

    def __init__(self, browser, server, path="/", *, is_signed_in=True, **options):
        usual = {"viewport": {"width": 1440, "height": 900}, "reduced_motion": "reduce", "timezone_id": "UTC"}
        self.context = browser.new_context(base_url=server.url, locale="en-US", **usual | options)
        self.context.set_default_timeout(PATIENCE_SECONDS * 250)
        self._url, self._faults, self._expected = server.url, [], []
        if is_signed_in:
            assert self.context.request.post("/login", headers={"Authorization": f"Bearer {server.token}"}).ok
        self.context.on("console", self._on_console)
        self.context.on("weberror", lambda error: self._faults.append(f"uncaught: {error.error}"))
        self.context.on("request", self._on_request)
        self.page = self.context.new_page()
        self.page.goto(path)

    def expect_error(self, text):
        """Chromium logs each refused request. A test that causes one names it, as in "status of 409"."""
        self._expected.append(text)

    def audit(self):
        """Fails on a serious finding of axe, in light or in dark, and on a page that is wider than the window."""
        if not self.page.evaluate("'axe' in window"):
            self.page.evaluate(_axe())
        self.page.emulate_media(color_scheme="dark")
        findings = self.page.evaluate(_AUDIT.replace("{resultTypes", '{runOnly: ["color-contrast"], resultTypes'))
        self.page.emulate_media(color_scheme="light")
        findings += self.page.evaluate(_AUDIT)
        assert not findings, "\n".join(findings)
        assert self.page.evaluate("document.documentElement.scrollWidth <= innerWidth")

    def close(self):
        """Gives the faults that were not expected."""
        faults = [fault for fault in self._faults if not any(text in fault for text in self._expected)]
        self.context.close()
        return faults

    def _on_console(self, message):
        if message.type in ("error", "warning"):
            self._faults.append(f"console: {message.text} ({message.location['url']})")

    def _on_request(self, request):
        if not request.url.startswith((f"{self._url}/", "blob:")):
            self._faults.append(f"asked another host: {request.url}")


@cache
def _axe():
    return (REPOSITORY / "web/node_modules/axe-core/axe.min.js").read_text()
