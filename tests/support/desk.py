"""Helpers for the tests of decisions, the review page and merging."""

import threading
from contextlib import contextmanager

import pandas as pd
import pyarrow as pa

from cluedin_steward.decisions.decisions import read_verdicts
from cluedin_steward.decisions.ledger import Ledger
from cluedin_steward.job import load_job
from cluedin_steward.review.page.desk import Desk
from cluedin_steward.review.page.findings import RunFindings
from cluedin_steward.review.page.server import review_server
from tests.support.browser import QUICK

JOB = {"name": "people", "fields": {"name": {}}}


def standing(path):
    return list(read_verdicts(path).iloc[:, :3].itertuples(index=False, name=None))


def desk_of(path, pairs=(), groups=()):
    """A desk over records whose ids are single letters. Each pair and group is a string of them."""
    ids = sorted(set("".join([*pairs, *groups])))
    links = [(group[0], other, "match", "grouping") for group in groups for other in group[1:]]
    links += [(*pair, "review", "doubting") for pair in pairs]
    findings = RunFindings(
        load_job(JOB),
        pa.table(
            {
                "id": pa.array(ids, pa.string()),
                "name": pa.array([f"Name {id * 3}" for id in ids], pa.string()),
            }
        ),
        pd.DataFrame(
            [(f"people.{group}", id) for group in groups for id in group], columns=["group_id", "id"]
        ),
        pd.DataFrame(links, columns=["left_id", "right_id", "action", "rule"]).assign(
            score="1", reason="alike"
        ),
    )
    return Desk(findings, Ledger(path))


@contextmanager
def serving(folder, decisions, who=""):
    """The address of a review page that is up until the block ends."""
    server, address = review_server(folder, decisions, who=who)
    with server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield address
        finally:
            server.shutdown()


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
