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
QUICK = "#quick"
"""At the end of an address, this makes the page's timers fire at once."""
_WITHOUT_WAITING = f"""if (location.hash === "{QUICK}") {{
    const wait = setTimeout;
    window.setTimeout = (task) => wait(task);
}}"""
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


@pytest.fixture(scope="module")
def shared_tab(browser):
    """Starting a tab costs more than most tests do."""
    context = browser.new_context(viewport=_LAPTOP, reduced_motion="reduce")
    context.add_init_script(_WITHOUT_WAITING)
    yield context.new_page()
    context.close()


@pytest.fixture
def page(shared_tab):
    """An empty tab at laptop size. A script error or a dialog in it fails the test."""
    faults = []

    def on_error(error):
        faults.append(f"script error: {error}")

    def on_dialog(dialog):
        faults.append(f"dialog: {dialog.message}")
        dialog.dismiss()

    shared_tab.on("pageerror", on_error)
    shared_tab.on("dialog", on_dialog)
    yield shared_tab
    shared_tab.remove_listener("pageerror", on_error)
    shared_tab.remove_listener("dialog", on_dialog)
    for other in shared_tab.context.pages[1:]:
        other.close()
    shared_tab.goto("about:blank")
    shared_tab.set_viewport_size(_LAPTOP)
    assert faults == []
