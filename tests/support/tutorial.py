"""Follows docs/tutorial.md as a reader would, and answers the Teach view from the truth.

`python -m tests.support.tutorial` puts today's output and pictures into the tutorial. It needs chromium.
"""

import os
import re
import shlex
import shutil
import tempfile
from contextlib import ExitStack
from pathlib import Path

import requests

from tests.support.review import click, open_page, serving
from tests.support.runs import invoke, read_csv, start

DOCS = Path(__file__).parents[2] / "docs"
TUTORIAL = DOCS / "tutorial.md"
# A block of commands with the output of the last one, if that is shown, or else lines to add to the job.
_STEP = re.compile(r"```(sh|yaml)\n(.*?)```\n(?:\n```text\n(.*?)```\n)?", re.DOTALL)
_CUT_SHORT = "...\n"
_ANSWERS = 40
_TEACH = {"tab": "tutorial", "who": "Finance desk", "view": "teach"}


class Reader:
    """Works in the current folder. With a browser's `tab`, it also takes the pictures."""

    def __init__(self, servers, tab=None):
        self.servers, self.tab = servers, tab

    def follow(self):
        """Each step that shows output, as its match in the page's text and what it printed this time."""
        for step in _STEP.finditer(TUTORIAL.read_text(encoding="utf-8")):
            language, text, shown = step.groups()
            if language == "yaml":
                with Path("duplicates.yaml").open("a", encoding="utf-8") as job:
                    job.write(text)
                continue
            printed = [self._run(*shlex.split(line)) for line in text.splitlines()][-1]
            if shown and shown.endswith(_CUT_SHORT):
                printed = _first_lines(printed, shown.count("\n") - 1) + _CUT_SHORT
            if shown:
                yield step, printed

    def _run(self, *words):
        match words:
            case "cd", folder:
                os.chdir(folder)
            case "export", setting:
                os.environ.update([setting.split("=")])
            case "head", "-n", count, file:
                return _first_lines(Path(file).read_text(encoding="utf-8"), int(count))
            case "steward", "review", folder, "--decisions", decisions:
                self._teach(Path(folder), Path(decisions))
            case "steward", "simulate", *_:
                simulator = self.servers.enter_context(start(*words[1:]))
                self.servers.callback(simulator.kill)
                assert simulator.stdout.readline().startswith("Serving")
            case "steward", *arguments:
                ran = invoke(*arguments)
                assert ran.exit_code == 0, ran.output
                return ran.stdout
            case _:
                raise AssertionError(f"The reader does not know this command: {words}")
        return ""

    def _teach(self, folder, decisions):
        cluster_of = read_csv("truth.csv").set_index("id")["cluster"]
        with serving(folder, decisions, who="Finance desk") as address:
            screen = _post(address + "look")
            for _ in range(_ANSWERS):
                left, right = cluster_of[screen["case"]["records"]]
                answer = "same" if left == right else "different"
                screen = _post(address + "answer", case=screen["case"], answer=answer)
            if self.tab:
                _take_pictures(self.tab, folder, address)
            assert "duplicates.yaml" in screen["html"]
            _post(address + "save")


def _first_lines(text, count):
    return "".join(text.splitlines(keepends=True)[:count])


def _post(address, **message):
    reply = requests.post(address, json=_TEACH | message, timeout=600)
    assert reply.ok, reply.text
    return reply.json()


def _take_pictures(tab, folder, address):
    images = DOCS / "images"
    tab.goto((folder / "report.html").absolute().as_uri())
    tab.screenshot(path=images / "report.png")
    tab.locator("article", has_text="erp-").filter(has_text="crm-").first.screenshot(
        path=images / "report-group.png"
    )
    open_page(tab, address).screenshot(path=images / "review.png")
    click(tab, "Teach")
    tab.screenshot(path=images / "teach.png")


def _regenerate():
    from playwright.sync_api import sync_playwright

    text = TUTORIAL.read_text(encoding="utf-8")
    with ExitStack() as stack:
        os.chdir(stack.enter_context(tempfile.TemporaryDirectory()))
        playwright = stack.enter_context(sync_playwright())
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        tab = browser.new_page(viewport={"width": 1200, "height": 860}, reduced_motion="reduce")
        steps = list(Reader(stack, tab).follow())
    for step, printed in reversed(steps):
        text = text[: step.start(3)] + printed + text[step.end(3) :]
    TUTORIAL.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    _regenerate()
