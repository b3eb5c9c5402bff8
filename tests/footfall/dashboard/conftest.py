import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.footfall.dashboard.screen import Screen

OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]


# Not for the session: Playwright keeps an event loop running in the main thread while it is open.
@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=OFFLINE)


@pytest.fixture
def look_at(browser):
    """Opens a page. The test fails if the page logs anything or makes any request."""
    screens = []

    def open_page(path, view="", **options):
        screens.append(Screen(browser, path, view, **options))
        return screens[-1]

    yield open_page
    for screen in screens:
        screen.context.close()
    assert [problem for screen in screens for problem in screen.problems] == []
