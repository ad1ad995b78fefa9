from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.browser import Visit, chromium_path, launch
from tests.support.cli import PATIENCE_SECONDS
from tests.web.desk import open_desk
from tests.web.site import Site

expect.set_options(timeout=PATIENCE_SECONDS * 250)


@pytest.fixture(scope="package")
def browser():
    """Not for the whole session: Playwright holds this thread's event loop, which other tests need."""
    if chromium_path() is None:
        pytest.skip("needs Chromium: run scripts/install-test-browser")
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A served workspace for all of a file's tests, each of which uses templates of its own."""
    with Site(tmp_path_factory.mktemp("site")) as site:
        yield site


@pytest.fixture(scope="package")
def desk(tmp_path_factory):
    """As `site`, with a stand-in for GitHub, and shared by several files."""
    with ExitStack() as stack:
        yield open_desk(stack, tmp_path_factory.mktemp("desk"))


@pytest.fixture
def visit(browser):
    """Opens a signed-in browser. Afterwards, it must have logged no error and asked no other host."""
    visits = []

    def visit(server, path="/", **options):
        visits.append(Visit(browser, server, path, **options))
        return visits[-1]

    yield visit
    faults = [fault for each in visits for fault in each.close()]
    assert faults == []
