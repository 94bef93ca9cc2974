from typing import NamedTuple

import pytest
from playwright.sync_api import Page

from tools.browser import SITE, built_pages, chromium, serve, visit

UNFOLD = """() => {
    document.querySelectorAll("details").forEach(fold => fold.open = true);
    document.querySelectorAll(".callout-collapse").forEach(fold => fold.classList.add("show"));
}"""
SETTLE = "async () => { await document.fonts.ready; for (const _ of [1, 2]) await new Promise(requestAnimationFrame) }"


class Opened(NamedTuple):
    path: str
    page: Page
    faults: list[str]

    def at(self, size):
        self.page.set_viewport_size(size)
        self.page.evaluate(SETTLE)
        return self.page


@pytest.fixture(scope="session")
def origin():
    assert (SITE / "index.html").exists(), "Build the site first: make docs"
    with serve(SITE) as address:
        yield address


@pytest.fixture(scope="session")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture(scope="session", params=built_pages())
def opened(request, browser, origin):
    """Each page in turn, with its folds open. It loads once for the tests of all files, so they must only look."""
    with visit(browser, origin, request.param) as (page, faults):
        page.evaluate(UNFOLD)
        yield Opened(request.param, page, faults)
