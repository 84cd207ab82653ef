import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.dashboard.visits import PATIENCE, Visit
from tests.server.conftest import gate, host  # noqa: F401


@pytest.fixture(scope="module")
def browser():
    """Not for the session: Playwright holds an event loop, beside which other tests cannot start theirs."""
    if not (
        path := next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    ):
        (pytest.fail if os.environ.get("NEEDS_BROWSER") else pytest.skip)("no Chromium is on the PATH")
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=path) as launched:
        yield launched


@pytest.fixture
def visit(browser):
    """A tab. Any error in its console fails the test, as does a request to another machine."""
    with browser.new_context(viewport={"width": 1280, "height": 900}) as context:
        yield (own := Visit(context))
        assert own.errors == []
