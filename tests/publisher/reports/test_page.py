import json
import string
from itertools import accumulate
from math import log2

import pandas as pd
import pytest

import cluedin_steward as steward
from cluedin_steward.publisher.reports import write_report
from cluedin_steward.simulator import Simulator
from cluedin_steward.simulator.made_up import customers
from tests.support.reports import (
    HOSTILE,
    KEY_AND_HINT,
    SEARCHES,
    exact_rule,
    hostile_run,
    keyed_run,
    people_run,
    searchable_run,
)


@pytest.fixture
def show(page, tmp_path):
    def show(result, tab=page):
        write_report("html", result, tmp_path / "report.html")
        tab.goto((tmp_path / "report.html").as_uri())
        return tab

    return show


@pytest.fixture
def scriptless(browser):
    context = browser.new_context(java_script_enabled=False)
    yield context.new_page()
    context.close()


def figures(tab, selector):
    labels, numbers = (tab.locator(f"{selector} {tag}").all_inner_texts() for tag in ("dt", "dd"))
    return dict(zip(labels, numbers, strict=True))


def ids_shown(tab, section="#groups"):
    return tab.locator(f"{section} .record-id:visible").all_text_contents()


def test_it_opens_on_the_answer_even_without_scripts(show, scriptless):
    tab = show(people_run(), scriptless)
    assert tab.inner_text("h1") == "3 duplicates among 8 records"
    assert figures(tab, ".figures") == {
        "Records": "8",
        "Duplicates": "3",
        "Groups": "2",
        "Pairs awaiting review": "1",
    }
    assert ids_shown(tab) == ["r0", "r1", "r2", "r3", "r4"]
    assert ids_shown(tab, "#review") == ["r5", "r6"]
    assert tab.locator("#groups mark:is(td *)").all_inner_texts() == ["e", "é", "i", "e", "y"]
    assert "steward review" in tab.inner_text(".next")


def test_it_charts_sizes_scores_rules_and_fields(show):
    cards = show(people_run()).locator(".charts .card").all_inner_texts()
    assert [" ".join(card.split()) for card in cards] == [
        "Group sizes Records in the group Groups 2 1 3 1",
        "Scores of the pairs Score Matched To review 0.99–1 3 1",
        "What each rule found Rule Matched To review same key 3 0 same hint 0 1",
        "How complete each field is Field Filled in key 100% hint 25%",
        "Values ignored as placeholders These count as missing, so they match nothing. "
        "Field Value Records hint unknown 2",
    ]


def test_each_group_and_pair_gives_its_reasons(show):
    result = people_run()
    reasons = show(result).locator(".reason").all_inner_texts()
    assert sorted(reasons) == sorted(result.pairs["reason"])


def test_it_says_what_changed_since_the_last_run(page, tmp_path):
    keyed_run("aabbcd").save(tmp_path)
    keyed_run("aaxycc").save(tmp_path)
    page.goto((tmp_path / "report.html").as_uri())
    changes = figures(page, ".further")
    assert (changes["New groups"], changes["Changed groups"], changes["Dissolved groups"]) == ("1", "0", "1")
    assert ids_shown(page, "#dissolved") == ["r2", "r3"]
    page.select_option("#groups [name=change]", "new")
    assert ids_shown(page) == ["r4", "r5"]


def test_a_changed_card_says_what_changed_and_since_when_and_a_grouped_pair_has_not_dissolved(page, tmp_path):
    names, hints = list("ABCDEFGHIJKLMN"), [*[None] * 10, *"hhii"]
    keyed_run("aaabbcddddwxyz", hints, {"name": names}).save(tmp_path)
    started = json.loads((tmp_path / "summary.json").read_text())["started"]
    keyed_run("aa", sample=1).save(tmp_path)
    hints[6] = "edited"
    keyed_run("aaqbbbddeewwYz", hints, {"name": names}).save(tmp_path)
    page.goto((tmp_path / "report.html").as_uri())
    assert sorted(page.locator(".changes li").all_inner_texts()) == [
        "Record 1: Hint was empty",
        "Record 1: Key was d",
        "Record 1: Key was y",
        "Record 2: Key was d",
        "Record 2: Key was x",
        "Record 3 joined the group",
        "Record 3: Key was c",
        "d (r6) was in one group with these records",
        "e (r8) left the group",
        "e (r9) left the group",
        "q (r2) left the group",
    ]
    assert f"Since the last run, {started[:10]} {started[11:16]} UTC" in page.inner_text(".further")
    assert not page.locator("#dissolved").count()


def test_it_names_its_source_and_says_that_grouping_is_switched_off(tmp_path):
    (tmp_path / "march.csv").write_text("id,key,hint\n1,a,h\n2,a,h\n")
    result = steward.match(tmp_path / "march.csv", KEY_AND_HINT | {"rules": [exact_rule("key", "review")]})
    result.save(tmp_path / "out")
    report = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert ("Source: march.csv" in report, str(tmp_path) in report) == (True, False)
    assert all("Grouping was switched off" in text for text in (report, str(result), result._repr_html_()))
    assert "switched off" not in str(people_run())


def test_printing_drops_no_row_or_reason_and_says_which_cases_it_leaves_out(show):
    tab = show(keyed_run(["big"] * 30 + [str(n // 2) for n in range(500)]))
    tab.emulate_media(media="print")
    try:
        tab.evaluate("dispatchEvent(new Event('beforeprint'))")
        large = tab.locator(".case").first
        assert [large.locator(f"{part}:visible").count() for part in (".record-id", ".reason")] == [30, 29]
        assert tab.inner_text("#groups .in-print") == "Only 200 of the 251 cases are printed."
    finally:
        tab.emulate_media(media="screen")
    tab.evaluate("dispatchEvent(new Event('afterprint'))")
    assert tab.inner_text("#groups .shown") == "Showing 10 of 251."


def test_a_search_tells_a_record_with_no_duplicate_from_one_that_is_not_there(show):
    others = {
        "name": ["Ann Lee", "Ann Lee", "Zoë O'Hara", "Ann Ng"],
        "phone": [*"12", "+44 20 7946 0003", "4"],
    }
    tab = show(keyed_run("aabc", others=others))
    answers = {"ohara zoe": "1 record", "020 7946 0003": "1 record", "ann": "1 other", "zoe ng": "Not found"}
    for query, answer in answers.items():
        tab.fill("#groups input", query)
        assert tab.inner_text(".unlinked").startswith(answer), query
    tab.reload()
    assert tab.input_value("#groups input") == "zoe ng"
    assert "Hara" not in tab.content()


def test_it_tells_planned_labels_from_written_ones(page, tmp_path):
    records = pd.DataFrame({"key": list("aab"), "hint": list("hij")})
    job = KEY_AND_HINT | {"source": {"entity_type": "/Person"}}
    with Simulator(records, entity_type="/Person") as cluedin:
        for write, label in ((False, "To add"), (True, "Written")):
            steward.sync(job, write=write, out=tmp_path, context=cluedin.context)
            page.goto((tmp_path / "report.html").as_uri())
            assert figures(page, ".further")[label] == "2"
            assert ("--write" in page.inner_text(".next")) != write


def test_a_run_with_no_duplicates_says_so(show):
    tab = show(keyed_run("abc"))
    assert tab.inner_text("h1") == "No duplicates among 3 records"
    assert tab.locator(".case, .tools").count() == 0


def test_a_sample_is_not_passed_off_as_a_full_run(show):
    tab = show(keyed_run([str(n // 2) for n in range(200)], sample=20))
    assert tab.inner_text("h1") == "About 100 duplicates expected among 200 records"
    assert figures(tab, ".further")["Groups"] == "100"


def test_a_run_against_another_file_says_how_many_were_found(show):
    other = pd.DataFrame({"id": ["x", "y"], "key": ["a", "z"], "hint": [None, None]})
    assert show(keyed_run("abc", against=other)).inner_text("h1") == "1 of 3 records found in the other file"


def test_an_oversized_group_is_named(show):
    tab = show(keyed_run(["filler"] * 5, job={"max_group_size": 3}))
    assert "filler" in tab.locator("#summary .notice").first.inner_text()
    assert "same key filler 5" in " ".join(tab.locator(".values").last.inner_text().split())


def test_row_numbers_are_not_offered_for_review(show):
    tab = show(steward.match(pd.DataFrame({"key": ["a", "b"], "hint": ["h", "h"]}), KEY_AND_HINT))
    assert "--id" in tab.inner_text(".next")
    assert "steward review" not in tab.inner_text(".next")


@pytest.mark.parametrize(
    ("query", "ids"),
    [("SMYTH josé", ["r3", "r4"]), ("r2", ["r0", "r1", "r2"]), ("lee smith", []), ("(.*", [])],
)
def test_search_ignores_case_and_accents(show, query, ids):
    tab = show(people_run())
    tab.fill("#groups input", query)
    assert ids_shown(tab) == ids


def test_a_group_is_found_by_its_id(show):
    result = people_run()
    tab = show(result)
    tab.fill("#groups input", result.groups["group_id"].iloc[-1])
    assert ids_shown(tab) == ["r3", "r4"]


def test_every_group_and_member_can_be_reached(show):
    tab = show(keyed_run(["big"] * 30 + [str(n // 2) for n in range(30)]))
    assert tab.inner_text("#groups .shown") == "Showing 10 of 16."
    tab.get_by_text("Show more").click()
    tab.get_by_text("Show 30 records").click()
    assert sorted(ids_shown(tab)) == sorted(f"r{n}" for n in range(60))


def test_the_least_certain_group_can_be_put_first(show):
    rule = {"name": "alike", "all": [{"field": "key", "compare": "levenshtein", "at_least": 0.8}]}
    tab = show(keyed_run(["aaaaa", "aaaaa", "aaaaa", "smith", "smyth"], job={"rules": [rule]}))
    tab.select_option("#groups [name=order]", "weakest")
    assert ids_shown(tab)[:2] == ["r3", "r4"]


def test_users_text_stays_text_and_nothing_is_fetched(show, page):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    tab = show(hostile_run())
    tab.click("#groups .more")
    values = tab.locator("#groups td").all_text_contents()
    pictured = {
        "bell\x07 escape\x1b nul\x00": "bell␇ escape␛ nul␀",
        "\u202eright to left": "U+202Eright to left",
    }
    assert {pictured.get(text, text) for text in HOSTILE} <= set(values)
    assert HOSTILE[1] in tab.locator("#groups th").all_text_contents()
    assert (tab.locator("img, td b, r").count(), tab.locator("script").count()) == (0, 4)
    assert set(requests) <= {tab.url}


def test_the_bars_of_a_score_add_up_and_both_thresholds_are_drawn(show):
    result = steward.match(customers(200)[0])
    tab = show(result)
    ids = tab.locator("#groups .case").last.locator(".record-id").all_text_contents()
    chart = tab.locator("#groups .case").last.locator(".evidence").first
    *parts, total = map(float, chart.locator("b").all_inner_texts())
    assert total == pytest.approx(sum(parts), abs=0.05 * len(parts) + 0.05)
    assert total == pytest.approx(result.explain(*ids).score.weight, abs=0.051)

    *bars, whole, review, match = (bar.bounding_box() for bar in chart.locator("rect").all())
    zero, per_point = whole["x"], whole["width"] / total
    for bar, start, end in zip(bars, accumulate([0, *parts]), accumulate(parts), strict=False):
        assert bar["x"] == pytest.approx(zero + min(start, end) * per_point, abs=3)
    for line, score in ((review, result.job.score.review), (match, result.job.score.match)):
        assert line["x"] == pytest.approx(zero + log2(score / (1 - score)) * per_point, abs=2)
        assert f"a score of {score}" in tab.inner_text("#groups .evidence-key")


def test_a_search_of_the_groups_also_finds_a_record_that_awaits_review(show):
    tab = show(people_run())
    tab.fill("#groups input", "kim")
    assert "Pairs awaiting review (1)" in tab.inner_text("#groups .elsewhere")
    assert (ids_shown(tab), ids_shown(tab, "#review")) == ([], ["r5", "r6"])


def test_a_page_that_is_short_of_room_fills_it_and_keeps_the_weakest_links(show, monkeypatch):
    monkeypatch.setattr("cluedin_steward.publisher.reports.page._BYTES_FOR_CARDS", 20_000)
    keys = [letter * 9 for letter in string.ascii_letters for _ in range(3)] + ["0123456789", "0123456780"]
    rule = {"name": "alike", "all": [{"field": "key", "compare": "levenshtein", "at_least": 0.8}]}
    tab = show(keyed_run(keys, job={"rules": [rule]}))
    assert "of the 53 groups" in tab.inner_text("#groups .notice")
    assert 19_000 < len(tab.text_content("#groups script").encode()) <= 20_000
    tab.select_option("#groups [name=order]", "weakest")
    assert ids_shown(tab)[:2] == ["r156", "r157"]


def test_a_run_with_more_groups_than_any_page_holds_gets_a_small_sample(tmp_path):
    write_report("html", keyed_run([str(n // 2) for n in range(64_000)]), tmp_path / "report.html")
    text = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "of the 32,000 groups" in text
    assert 3_000_000 < len(text.encode()) < 3_500_000


def test_show_more_and_back_leave_the_reader_where_the_controls_say(show):
    tab = show(keyed_run([f"{'odd' if n // 2 % 2 else 'even'} {n // 2}" for n in range(100)]))
    tab.fill("#groups input", "odd")
    tab.press("#groups .more", "Enter")
    assert 0 <= tab.locator(":focus").bounding_box()["y"] < tab.viewport_size["height"]
    shown = ids_shown(tab)
    # A page that is kept alive for Back would prove nothing, and this keeps browsers from doing so.
    tab.evaluate("addEventListener('unload', () => {})")
    tab.goto("about:blank")
    tab.go_back()
    assert (tab.input_value("#groups input"), ids_shown(tab)) == ("odd", shown)
    assert len(shown) == 40


def test_long_ids_leave_the_room_to_the_values_and_can_still_be_found(show):
    ids = [f"00000000-0000-4000-8000-{n:012}" for n in range(12)]
    tab = show(keyed_run("a" * 12, others={"id": ids}))
    assert tab.locator("#groups tbody th").first.bounding_box()["width"] < 150
    tab.fill("#groups input", ids[-1])
    assert tab.locator(".found .record-id:visible").all_text_contents() == ids[-1:]


def test_search_finds_what_stewards_type_and_hidden_characters_show(show):
    tab = show(searchable_run())
    for query, first in SEARCHES.items():
        tab.fill("#groups input", query)
        assert ids_shown(tab)[0] == first, query
    assert tab.locator(".case").first.locator("mark samp").all_inner_texts() == ["U+200B", "U+202E"]


def test_a_phone_needs_no_sideways_scrolling(show, page):
    page.set_viewport_size({"width": 360, "height": 700})
    others = {f"{'long' * 20}{n}": ["x" * 300] * 12 for n in range(30)}
    tab = show(keyed_run("aaaaaabbbbcc", others=others))
    assert tab.evaluate("document.documentElement.scrollWidth") <= 360


@pytest.mark.parametrize(
    ("records", "columns", "value"),
    [(30_000, 12, "Some ordinary value"), (200, 70, '<\x01" ' * 400)],
    ids=["many", "wide and long"],
)
def test_a_large_run_stays_under_10_mb_and_says_what_is_left_out(tmp_path, records, columns, value):
    keys = [str(n // 10) for n in range(records)]
    hints = [str(n // 20) if n % 10 == 0 else None for n in range(records)]
    others = {f"c{n}": [value, "x"] * (records // 2) for n in range(columns)}
    write_report("html", keyed_run(keys, hints, others), tmp_path / "report.html")
    text = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert len(text.encode()) < 10_000_000
    assert f"of the {records:,} grouped records" in text
    assert ("60 of the 72 columns" in text) == ("cut after 600 characters" in text) == (columns == 70)
