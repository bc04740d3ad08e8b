"""A real headless browser, for the tests of the report and the review page.

It is Chromium, or Firefox with STEWARD_TEST_BROWSER=firefox.
"""

import os
import shutil

import pytest

_QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]
_PROGRAMS = {"chromium": ("chromium", "chromium-browser"), "firefox": ("firefox-esr", "firefox")}
# That channel drives an ordinary Firefox through WebDriver BiDi.
_LAUNCH = {"chromium": {"args": _QUIET}, "firefox": {"channel": "moz-firefox"}}
_LAPTOP = {"width": 1280, "height": 800}


# Not for the whole session: Playwright runs an event loop, which would get in the way of other tests' loops.
@pytest.fixture(scope="module")
def browser():
    name = os.environ.get("STEWARD_TEST_BROWSER", "chromium")
    executable = next(filter(None, map(shutil.which, _PROGRAMS[name])), None)
    if executable is None:
        pytest.skip(f"{name} is not on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        launched = getattr(playwright, name).launch(executable_path=executable, **_LAUNCH[name])
        yield launched
        launched.close()


@pytest.fixture
def page(browser):
    """A fresh tab at laptop size. A script error or a dialog in it fails the test."""
    context = browser.new_context(viewport=_LAPTOP)
    tab = context.new_page()
    faults = []

    def on_dialog(dialog):
        faults.append(f"dialog: {dialog.message}")
        dialog.dismiss()

    tab.on("pageerror", lambda error: faults.append(f"script error: {error}"))
    tab.on("dialog", on_dialog)
    yield tab
    context.close()
    assert faults == []
