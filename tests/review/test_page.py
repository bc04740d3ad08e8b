"""The review page in a real browser."""

import pandas as pd
import pytest
import yaml

import cluedin_steward as steward
from cluedin_steward.publisher.merge import merge
from cluedin_steward.simulator import Simulator
from tests.support.review import open_page, press, serving, shown_ids, standing, wait_until_ready
from tests.support.runs import invoke

JOB = {
    "name": "people",
    "fields": {"name": {"type": "raw"}, "code": {"type": "raw"}},
    "rules": [
        {"name": "same code", "all": [{"field": "code", "compare": "exact"}]},
        {"name": "same name", "action": "review", "all": [{"field": "name", "compare": "exact"}]},
    ],
}
PEOPLE = pd.DataFrame(
    [(f"{name}{n}", name, None) for name in ("ann", "bob", "cat") for n in (1, 2)]
    + [(f"g{n:02}", f"Member {n}", "G") for n in range(12)],
    columns=["id", "name", "code"],
)


@pytest.fixture
def address(tmp_path, path):
    steward.match(PEOPLE, JOB).save(tmp_path / "out")
    with serving(tmp_path / "out", path) as address:
        yield address


@pytest.fixture
def tab(page, address):
    return open_page(page, address)


def test_the_demo_reviewed_by_keyboard_changes_the_labels_and_what_is_merged(page, tmp_path, path):
    assert invoke("demo", "--out", tmp_path / "demo").exit_code == 0
    out = tmp_path / "demo/cluedin"
    job = yaml.safe_load((out / "customers.yaml").read_text())
    with Simulator(pd.read_csv(out / "customers.csv", dtype=str)) as simulator, serving(out, path) as address:
        steward.sync(job, write=True, context=simulator.context)
        before = simulator.values("dedup.customers")
        open_page(page, address)
        answered = []
        for key in "sdu":
            wait_until_ready(page)
            answered.append(shown_ids(page))
            press(page, key)
        press(page, *["Shift+Tab"] * 4, "g", "Escape")
        page.wait_for_selector("input[type=checkbox]")
        leaving, *staying = shown_ids(page)
        press(page, "1", "x", "s")

        second = steward.sync(job, write=True, decisions=path, context=simulator.context)
        after = simulator.values("dedup.customers")
        merge(job, write=True, decisions=path, context=simulator.context)
        merged_away = set(second.records["id"]) - set(simulator.records())

    def labels(of, ids):
        return {of.get(id, id) for id in ids}

    same, different, unsure = answered
    assert [len(labels(before, ids)) for ids in (same, different, unsure, [leaving, *staying])] == [
        2,
        2,
        2,
        1,
    ]
    assert [len(labels(after, ids)) for ids in (same, different, unsure, staying)] == [1, 2, 2, 1]
    assert leaving not in after
    assert not second.pairs.query("left_id in @different and right_id in @different").size
    assert merged_away < {*same, *staying}
    assert len(merged_away) == len(staying)


def test_answers_count_down_and_undo_outlives_a_reload(tab, path):
    first = shown_ids(tab)
    press(tab, "s", "d")
    assert tab.inner_text("#left") == "2"
    tab.reload()
    press(tab, "z", "z")
    assert (shown_ids(tab), tab.inner_text("#left")) == (first, "4")
    assert {row[2] for row in standing(path)} == {"unsure"}
    press(tab, "d", "d", "d", "s")
    assert "Nothing left to review" in tab.inner_text("#case")


def test_quick_or_held_keys_judge_only_the_case_that_was_seen(page, address, path):
    page.goto(address)
    wait_until_ready(page)
    first = shown_ids(page)
    page.evaluate("""() => {
        const pressD = () => document.dispatchEvent(new KeyboardEvent("keydown", {key: "d"}));
        const onNextCase = new MutationObserver(() => setTimeout(pressD, 20));
        onNextCase.observe(document.getElementById("case"), {childList: true});
        pressD(); pressD();
    }""")
    wait_until_ready(page)
    page.dispatch_event("body", "keydown", {"key": "s", "repeat": True})
    wait_until_ready(page)
    assert standing(path) == [(*first, "different")]


def test_typing_in_the_filters_answers_nothing(tab, path):
    tab.focus("[name=rule]")
    press(tab, "s", "Home", "Escape", "/", *"sud", *["Backspace"] * 3, *"bob", "Enter")
    tab.wait_for_selector("#left:text-is('1')")
    assert shown_ids(tab) == ["bob1", "bob2"]
    assert standing(path) == []


def test_any_member_of_a_large_group_can_be_split_off_for_good(tab, path):
    press(tab, "ArrowLeft")
    members = shown_ids(tab)
    press(tab, *["ArrowDown"] * 11, "Space", "1", "s")
    assert "Press X" in tab.inner_text("#problem")
    press(tab, "x")
    assert shown_ids(tab) == members[1:10] + members[11:]
    groups = steward.match(PEOPLE, JOB, decisions=path).groups.groupby("group_id")["id"].agg(sorted)
    assert sorted(groups) == sorted([sorted(shown_ids(tab)), sorted([members[0], members[10]])])


def test_the_page_stays_put_when_a_verdict_does_not_arrive(tab):
    first = shown_ids(tab)
    tab.route("**/answer", lambda route: route.abort(), times=1)
    press(tab, "s")
    assert "did not reach" in tab.inner_text("#problem")
    assert (shown_ids(tab), tab.inner_text("#left")) == (first, "4")


def test_users_text_stays_text_and_fits_a_laptop(page, tmp_path, path):
    markup = '"><img src=x onerror=alert(1)></script>{{7*7}}'
    ids, notes = [markup, "=1+1"], ["\u202eשלום 007", "long" * 500]
    records = pd.DataFrame({"id": ids, "name": markup, "code": None, markup: notes})
    job = JOB | {"rules": [JOB["rules"][1] | {"name": markup}]}
    steward.match(records, job).save(tmp_path / "out")
    with serving(tmp_path / "out", path) as address:
        page.goto(address)
        wait_until_ready(page)
        assert sorted(shown_ids(page)) == sorted(ids)
        assert {markup, "U+202Eשלום 007", notes[1]} <= set(page.locator("td").all_text_contents())
        assert not page.locator("img").count()
        for part in page.locator("html, main, .records").all():
            assert part.evaluate("part => part.scrollWidth <= part.clientWidth")
        assert page.locator("[data-action=same]").bounding_box()["y"] < page.viewport_size["height"]
        press(page, "s")
    assert set(standing(path)[0]) == {*ids, "same"}
