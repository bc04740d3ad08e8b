"""Mistakes, conflicts and their correction, in a real browser."""

import pytest

import cluedin_steward as steward
from cluedin_steward.errors import InputError
from tests.support.reports import SEARCHES, keyed_run, searchable_run
from tests.support.review import (
    choose,
    click,
    open_page,
    press,
    search,
    serving,
    shown_ids,
    standing,
    wait_until_ready,
)

NAMES = ["Ann Lee", "Anne Lee", "Annie Lee", "Bo Park", "Bob Park", "Cy Ng", "Cyd Ng", "Cyril Ng"]
GROUP = ["r5", "r6", "r7"]


def run(**options):
    """Three review pairs among r0 to r2, one of r3 and r4, and a group of three."""
    return keyed_run([*NAMES[:5], *["Cy Ng"] * 3], [*"aaabb", None, None, None], {"name": NAMES}, **options)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("out")
    run().save(folder, report="")
    return folder


@pytest.fixture
def tab(page, folder, path):
    with serving(folder, path) as address:
        yield open_page(page, address)


def test_an_undo_that_could_not_be_written_can_be_tried_again(tab, path, monkeypatch):
    def unwritable(*_, **__):
        raise InputError("It cannot be written.")

    press(tab, "d")
    last = shown_ids(tab)
    press(tab, "d")
    with monkeypatch.context() as patch:
        patch.setattr("cluedin_steward.decisions.decisions_file.append_durably", unwritable)
        press(tab, "z")
    assert "cannot be written" in tab.inner_text("#problem")
    press(tab, "z")
    assert shown_ids(tab) == last
    assert [row[2] for row in standing(path)] == ["different", "unsure"]


def test_an_unticked_record_stays_and_a_second_click_answers_nothing(page, folder, path):
    with serving(folder, path) as address:
        page.goto(address)
        wait_until_ready(page)
        first = shown_ids(page)
        page.evaluate("""() => new Promise((done) => {
            const click = () => document.querySelector("[data-action=different]").click();
            click();
            setTimeout(() => done(click()), 300);
        })""")
        search(page, "cy")
        for _ in range(2):
            page.locator("[type=checkbox]").first.click()
        press(page, "x")
        assert "Tick the records" in page.inner_text("#problem")
    assert standing(path) == [(*first, "different")]


def test_a_split_off_member_can_be_found_and_put_back_after_the_next_run(page, tmp_path, path):
    steward.decide([("r5", "r6", "same"), ("r5", "r7", "different"), ("r6", "r7", "different")], path)
    run(decisions=path).save(tmp_path / "out", report="")
    with serving(tmp_path / "out", path) as address:
        tab = open_page(page, address)
        choose(tab, lambda: tab.check("[value=decided]"))
        search(tab, "cyril")
        assert (shown_ids(tab), tab.inner_text("[data-count=decided]")) == (["r5", "r7"], "1")
        assert "Answering Same takes them back" in tab.inner_text("#case")
        press(tab, "s")
    assert run(decisions=path).groups["id"].tolist() == GROUP


def test_a_settled_pair_can_be_opened_and_a_conflict_names_the_records(tab, path):
    steward.decide([("r0", "r1", "same"), ("r1", "r2", "same")], path, who="Steward B")
    choose(tab, lambda: tab.check("[value=implied]"))
    assert shown_ids(tab) == ["r0", "r2"]
    press(tab, "d")
    assert "Ann Lee r0 and Anne Lee r1 · Steward B" in tab.inner_text("#problem")
    click(tab, "Open")
    assert shown_ids(tab) == ["r0", "r1"]
    press(tab, "d")
    assert ("r0", "r1", "different") in standing(path)


def test_a_pair_says_why_it_was_not_grouped(tab):
    assert "only asks for a review" in tab.inner_text(".doubt")


def test_a_narrow_window_breaks_no_name_and_keeps_headings_and_numbers_in_view(page, tmp_path, path):
    ids = [f"00000000-0000-4000-8000-{n:012}" for n in range(44)]
    others = {"id": ids, **{f"name {n}": ["Featherstonehaugh"] * 44 for n in range(12)}}
    keyed_run("a" * 40 + "b" * 4, others=others).save(tmp_path / "out", report="")
    page.set_viewport_size({"width": 480, "height": 800})
    with serving(tmp_path / "out", path) as address:
        tab = open_page(page, address)
        tab.evaluate("document.getAnimations().forEach((animation) => animation.finish())")
        tab.evaluate("document.querySelector('.records').scrollTo(9999, 9999)")
        frame = tab.locator(".records").bounding_box()
        assert tab.locator("thead th").last.bounding_box()["y"] == pytest.approx(frame["y"], abs=2)
        assert tab.locator("tbody th").last.bounding_box()["x"] == pytest.approx(frame["x"], abs=2)
        press(tab, "ArrowRight")
        lines = "e => { let r = new Range(); r.selectNode(e.lastChild); return r.getClientRects().length }"
        assert tab.locator("td", has_text="Feather").first.evaluate(lines) == 1
        assert tab.locator(".record-id").last.evaluate("id => id.lastChild.data") == "00000043"
        tab.set_viewport_size({"width": 340, "height": 700})
        assert tab.evaluate("document.documentElement.scrollWidth") == 340
        is_clipped = "e => e.scrollWidth > e.clientWidth || e.getBoundingClientRect().right > innerWidth"
        controls = tab.locator("button:visible, .tabs label")
        assert controls.evaluate_all(f"all => all.filter({is_clipped}).map(e => e.innerText)") == []


def test_search_finds_what_stewards_type_and_hidden_characters_show(page, tmp_path, path):
    searchable_run().save(tmp_path / "out", report="")
    with serving(tmp_path / "out", path) as address:
        tab = open_page(page, address)
        for query, first in SEARCHES.items():
            search(tab, query)
            assert shown_ids(tab)[0] == first, query
        assert tab.locator("mark samp").all_inner_texts() == ["U+200B", "U+202E"]
