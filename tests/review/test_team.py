"""Several stewards, and the views beside the review, in a real browser."""

import time
from urllib.parse import urljoin

import pandas as pd
import pytest

import cluedin_steward as steward
from cluedin_steward.decisions.ledger import read_history
from cluedin_steward.review.server import create_app
from cluedin_steward.simulator import Simulator
from tests.support.reports import KEY_AND_HINT, keyed_run
from tests.support.review import (
    choose,
    click,
    open_page,
    press,
    search,
    serving,
    session_of,
    shown_ids,
    standing,
    wait_until_ready,
)

KEYS = [str(n // 2) for n in range(40)] + ["large"] * 3


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("out")
    keyed_run([*KEYS[:36], "a", "b", "c", "d", "e", "e", "f", "g", "g"]).save(folder, report="")
    keyed_run(KEYS).save(folder, report="")
    return folder


@pytest.fixture
def tab(page, folder, path):
    with serving(folder, path, who="Steward A") as address:
        yield open_page(page, address)


def test_stewards_get_different_cases_and_sign_their_answers(tab, folder, path):
    with serving(folder, path, who="Steward C") as own_server:
        tabs = [tab, *(open_page(tab.context.new_page(), address) for address in (tab.url, own_server))]
        cases = [shown_ids(each) for each in tabs]
        assert len({ids[0] for ids in cases}) == 3
        tabs[1].fill("#who", "Steward B")
        press(tabs[1], "Enter", "n", *"sud", "Enter")
        for each in tabs:
            press(each, "s")
        assert len({shown_ids(each)[0] for each in tabs} - {ids[0] for ids in cases}) == 3
    signed = {(verdict.who, verdict.note) for verdict in read_history(path)}
    assert signed == {("Steward A", ""), ("Steward B", "sud"), ("Steward C", "")}


def test_a_tab_has_no_name_until_its_steward_types_one(page, folder, path):
    with serving(folder, path, who="") as address:
        press(open_page(page, address), "s")
        assert ("Type your name" in page.inner_text("#problem"), standing(path)) == (True, [])
        press(page, *"Sid", "Enter", "s")
    assert {verdict.who for verdict in read_history(path)} == {"Sid"}


def test_a_case_is_free_again_when_its_tab_closes_or_falls_silent(path, monkeypatch):
    client = create_app(session_of(path, ["ab", "cd"]), "s").test_client()

    def look(tab):
        screen = client.post("/s/look", json={"tab": tab, "who": tab}).json
        return screen["case"]["question"], "has this open too" in screen["html"]

    assert [look(tab) for tab in "ABC"] == [(0, False), (1, False), (0, True)]
    client.post("/s/stay", json={"tab": "B"})
    assert look("C") == (1, False)
    later = time.time() + 200
    monkeypatch.setattr("time.time", lambda: later)
    assert look("B") == (0, False)


def test_a_batch_and_its_filters_outlive_a_reload_and_are_undone_at_once(tab, path):
    click(tab, "More")
    choose(tab, lambda: tab.fill("[name=most_size]", "2"))
    search(tab, "r")
    click(tab, "Confirm all groups shown")
    assert tab.request.post(urljoin(tab.url, "confirm"), data={"filter": {"most_size": 2}}).status == 409
    press(tab, *"ss")
    tab.reload()
    press(tab, *"sss")
    click(tab, "Confirm the other 15")
    assert [row[2] for row in standing(path)] == ["same"] * 20
    press(tab, "z")
    assert [row[2] for row in standing(path)].count("same") == 5
    click(tab, "Back to the review")
    assert (tab.input_value("[name=search]"), tab.inner_text("#left")) == ("r", "15")


def test_a_spot_check_asks_the_results_sample_and_counts_nothing_else(tab, path):
    press(tab, "ArrowLeft", "s")
    click(tab, "Spot check")
    result = keyed_run(KEYS)
    for left, right, key in zip(*result.spot_checks(4).iloc[:, :2].T.to_numpy(), "sssd", strict=True):
        assert set(shown_ids(tab)) == {left, right}
        press(tab, key)
    assert (tab.inner_text("#precision"), tab.inner_text("#interval")) == ("75.0%", "19.4% to 99.4%")
    assert keyed_run(KEYS).quality(path).precision == 0.75


def test_what_is_new_changed_or_dissolved_can_be_reviewed_by_itself(tab):
    shown = {}
    for change in ("new", "changed", "dissolved"):
        choose(tab, lambda change=change: tab.select_option("[name=change]", change))
        assert f"{change.capitalize()} since the last run" in tab.inner_text("#case")
        shown[change] = tab.inner_text("#left"), shown_ids(tab)
    assert shown == {
        "new": ("2", ["r36", "r37"]),
        "changed": ("1", ["r40", "r41", "r42"]),
        "dissolved": ("1", ["r43", "r44"]),
    }


def test_a_value_that_a_steward_picks_goes_into_the_golden_record(page, tmp_path, path):
    def run(**options):
        return keyed_run("aaa", others={"city": ["Oslo", "Oslo", "Bergen"]}, **options)

    run().save(tmp_path / "out", report="")
    with serving(tmp_path / "out", path) as address:
        tab = open_page(page, address)
        press(tab, "g")
        chosen = tab.locator("[data-column=city] .chosen")
        assert chosen.inner_text() == "Oslo"
        tab.get_by_role("button", name="Bergen").dblclick(delay=150)
        wait_until_ready(tab)
        assert [chosen.inner_text(), *run(decisions=path).golden()["city"]] == ["Bergen", "Bergen"]
        click(tab, "Take back")
        assert chosen.inner_text() == "Oslo"
        run().save(tmp_path / "out", report="")
        assert tab.is_hidden("#notice")
        press(tab, "z")
        assert (chosen.inner_text(), tab.is_visible("#notice")) == ("Bergen", True)


def test_the_job_can_say_where_a_records_page_is():
    source = {"entity_type": "/Person", "record_url": "https://acme.example/person/{id}"}
    assert keyed_run("aa", job={"source": source}).summary["record_url"] == source["record_url"]
    with pytest.raises(steward.JobError, match="Write an address such as"):
        keyed_run("aa", job={"source": source | {"record_url": "javascript:alert({id})"}})


def test_each_record_links_to_its_page_in_cluedin(page, tmp_path, path):
    job = KEY_AND_HINT | {"source": {"entity_type": "/Person"}}
    with Simulator(pd.DataFrame({"key": ["a", "a"], "hint": ["h", "i"]}), entity_type="/Person") as cluedin:
        ids = steward.sync(job, out=tmp_path, context=cluedin.context).groups["id"]
        wanted = [f"{cluedin.context['org_url']}/entity/{id}" for id in ids]
    with serving(tmp_path, path) as address:
        for url in ((tmp_path / "report.html").as_uri(), address):
            page.goto(url)
            page.wait_for_selector("a.record-id")
            assert page.locator("a.record-id").evaluate_all("all => all.map(a => a.href)") == wanted
