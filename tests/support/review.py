"""Helpers for the tests of decisions, the review page and merging."""

import json
import re
from contextlib import contextmanager
from html import unescape
from pathlib import Path
from tempfile import mkdtemp

import pandas as pd
from jinja2 import MemcachedBytecodeCache

from cluedin_steward.decisions.decisions import read_verdicts
from cluedin_steward.decisions.ledger import Ledger
from cluedin_steward.review.findings import read_findings
from cluedin_steward.review.server import create_app, review_server
from cluedin_steward.review.session import ReviewSession
from tests.support.browser import QUICK
from tests.support.runs import running

JOB = {"name": "people", "fields": {"name": {}}}


def standing(path):
    return list(read_verdicts(path).iloc[:, :3].itertuples(index=False, name=None))


def session_of(path, pairs=(), groups=()):
    """A session over records whose ids are single letters. Each pair and group is a string of them."""
    ids = sorted(set("".join([*pairs, *groups])))
    links = [(group[0], other, "match", "grouping") for group in groups for other in group[1:]]
    links += [(*pair, "review", "doubting") for pair in pairs]
    members = [(f"people.{group}", id) for group in groups for id in group]
    out = Path(mkdtemp(dir=path.parent))
    pd.DataFrame({"id": ids, "name": [f"Name {id * 3}" for id in ids]}, dtype="string").to_parquet(
        out / "linked-records.parquet"
    )
    pd.DataFrame(members, columns=["group_id", "id"]).to_csv(out / "groups.csv", index=False)
    table = pd.DataFrame(links, columns=["left_id", "right_id", "action", "rule"])
    table.assign(score="1", reason="alike").to_csv(out / "pairs.csv", index=False)
    (out / "summary.json").write_text(json.dumps({"outcome": "done"}))
    (out / "job-as-run.json").write_text(json.dumps(JOB))
    return ReviewSession(read_findings(out), Ledger(path))


class _CompiledTemplates(dict):
    """Shared by the tests' servers, because compiling the templates is most of a start."""

    set = dict.__setitem__


_TEMPLATES = MemcachedBytecodeCache(_CompiledTemplates())


def client_at(session, **options):
    app = create_app(session, "s", **options)
    app.jinja_env.bytecode_cache = _TEMPLATES
    return app.test_client()


def client_of(folder, path, **options):
    """A newly started server, without a socket."""
    return client_at(ReviewSession(read_findings(folder), Ledger(path)), **options)


class Tab:
    """Sends what the page's script would, without a browser."""

    def __init__(self, client, who="Steward A"):
        self.client, self.steps = client, []
        self.kept = {"tab": f"{who} {id(self)}", "who": who, "shows_golden": True}
        self.look()

    def send(self, path, **message):
        reply = self.client.post(f"/s/{path}", json=self.kept | message)
        self.screen = reply.json if reply.status_code == 200 else {"html": self.screen["html"], **reply.json}
        self.kept["batch"] = self.screen.get("batch", "")
        self.kept["session_id"] = self.screen.get("session_id", self.kept.get("session_id", ""))
        self.steps += [self.screen["step"]] if "step" in self.screen else []
        self.case = self.screen.get("case", getattr(self, "case", None))
        return self

    def look(self, view="review", **chosen):
        self.kept |= {"view": view, "filter": chosen, "batch": ""}
        return self.send("look")

    def open(self, *records):
        return self.send("open", records=records)

    def answer(self, answer, *leaving, note=""):
        return self.send("answer", case=self.case, answer=answer, leaving=leaving, note=note)

    def pick(self, column, record=None):
        return self.send("pick", case=self.case, column=column, record=record)

    def undo(self):
        return self.send("undo", step=self.steps.pop())

    @property
    def records(self):
        return self.case and self.case["records"]

    @property
    def text(self):
        """All that the steward can read."""
        parts = (self.screen.get(part, "") for part in ("problem", "conflict", "said", "html"))
        return " ".join(unescape(re.sub(r"<[^>]*>", " ", re.sub("</?bdi>", "", " ".join(parts)))).split())

    def golden(self, column):
        """The column's value in each golden record on the card."""
        cells = re.findall(rf'(?s)data-column="{column}".*?class="chosen"><bdi>(.*?)<', self.screen["html"])
        return list(map(unescape, cells))


@contextmanager
def serving(folder, decisions, who="Steward A", **options):
    """The address of a review page that is up until the block ends."""
    server, address = review_server(folder, decisions, who=who, **options)
    with running(server):
        yield address


def open_page(page, address):
    """The review page, without its half second of waiting for the steward to read each case."""
    page.goto(address.removesuffix(QUICK) + QUICK)
    wait_until_ready(page)
    return page


def search(page, words):
    choose(page, lambda: page.fill("[name=search]", words))


def choose(page, change_a_filter):
    with page.expect_response("**/look"):
        change_a_filter()
    page.focus("#case")
    wait_until_ready(page)


def click(page, text):
    page.get_by_role("button", name=text).first.click()
    wait_until_ready(page)


def wait_until_ready(page):
    page.wait_for_selector("body[aria-busy=false]")


def press(page, *keys):
    """Press keys as a steward does, who looks at each case first."""
    for key in keys:
        wait_until_ready(page)
        page.keyboard.press(key)
    wait_until_ready(page)


def shown_ids(page):
    return page.locator(".record-id").all_text_contents()
