"""What stewards meet over several tabs, restarts and nights."""

import re

import pandas as pd
import pytest

import cluedin_steward as steward
from cluedin_steward.decisions.ledger import read_history
from cluedin_steward.decisions.seen import fingerprint
from cluedin_steward.simulator import Simulator
from tests.support.reports import KEY_AND_HINT, LOOKS_OF_RESPELT_RUN, keyed_run, looks_of, respelt_run
from tests.support.review import Tab, client_of, standing

CITIES = ["Oslo", "Oslo", "Bergen", "Rome", "Bern", "Cork", "Cobh"]
PAIRS = [str(n // 2) for n in range(40)]


class Office:
    """A folder and a decisions file. By default r0 to r2 and r3 to r4 are groups, and r0 and r5 a pair."""

    def __init__(self, folder):
        self.out, self.decisions = folder / "out", folder / "decisions.csv"
        self.decisions.write_text("left_id,right_id,verdict\n")

    def run(self, keys="aaabbcd", hints=None, **others):
        if len(keys) == len(CITIES):
            hints, others = hints or ["h", *[None] * 4, "h", None], {"city": CITIES} | others
        self.result = keyed_run(keys, hints, others, decisions=self.decisions)
        self.result.save(self.out, report="")
        return self.restart()

    def restart(self, who="Steward A"):
        return Tab(client_of(self.out, self.decisions), who)

    def verdicts(self):
        return sorted(row[2] for row in standing(self.decisions))


@pytest.fixture
def office(tmp_path):
    return Office(tmp_path)


def test_an_answer_inside_a_group_is_found_shown_and_overruled_only_knowingly(office):
    office.run().open("r1", "r2").answer("different", note="twins")
    colleague = office.restart("Steward B")
    assert colleague.look(state="decided", search="bergen").records == ["r1", "r2"]
    assert re.search(r"Different 2 from 3 · Steward A, \S+ twins", colleague.look(search="bergen").text)
    assert "To overrule that, answer again" in colleague.answer("same").text
    assert office.verdicts() == ["different"]
    colleague.answer("same")
    card = office.run().look(state="decided", search="bergen").text
    assert re.search(r"Same .* Steward B.* Earlier answers.* Different 2 from 3 · Steward A, \S+ twins", card)


def test_a_verdict_shows_on_the_cards_of_both_its_records(office):
    tab = office.run().open("r1", "r3").answer("unsure", note="ask sales")
    assert all("ask sales" in tab.look(search=city, kind="groups").text for city in ("oslo", "rome"))
    assert (tab.undo().look().screen["counts"]["open"], tab.screen["left"]) == (
        3,
        "1 of 1 pair and 2 of 2 groups",
    )


def test_answering_again_overrules_a_split_that_came_meanwhile_even_if_the_file_was_sorted(office):
    tab = office.run().look(search="bergen").answer("same").look(state="decided")
    office.restart("Steward B").look(state="decided").answer("split", "r2")
    header, *rows = office.decisions.read_text().splitlines(keepends=True)
    office.decisions.write_text(header + "".join(reversed(rows)))
    assert ("Steward B" in tab.answer("same").screen["conflict"], tab.records) == (True, ["r0", "r1", "r2"])
    tab.answer("same")
    assert office.verdicts() == ["same"] * 3


@pytest.mark.parametrize("first", [0, 1])
@pytest.mark.parametrize("second_answer", ["different", "same"])
def test_two_tabs_can_both_undo_in_either_order(office, first, second_answer):
    tabs = [office.run().answer("different"), office.restart().open("r0", "r5").answer(second_answer)]
    assert ("The later answer stands" in tabs[first].undo().text) == (first == 0)
    assert office.verdicts() == [[second_answer], ["different"]][first]
    assert tabs[1 - first].undo().screen["said"] == "Undone"
    assert office.restart().look(kind="pairs").records == ["r0", "r5"]


def test_a_confirmed_group_whose_record_changed_is_to_do_until_it_is_confirmed_again(office):
    office.run().look(search="rome").answer("same")
    for _ in range(2):
        tab = office.run(city=[*CITIES[:4], "Basel", *CITIES[5:]]).look(change="new or changed")
        assert (tab.records, "changed since the verdict, in city" in tab.text) == (["r3", "r4"], True)
    assert tab.answer("same").records is None


def test_a_change_stays_in_the_filter_until_a_steward_answers_it(office):
    office.run()
    hints = ["h", None, None, None, None, "x", "h"]
    assert (
        "Record 3 joined the group" in office.run("aaabbbd", hints).look(change="changed", kind="groups").text
    )
    keyed_run("aa", sample=1).save(office.out, report="")
    for _ in range(2):
        tab = office.run("aaabbbd", hints)
    assert tab.look(change="last run").records is None
    assert (tab.look(change="new").records, bool(re.search(r"New since \d{4}-", tab.text))) == (
        ["r0", "r6"],
        True,
    )
    assert "Record 3 joined the group" in tab.answer("different").look(change="new or changed").text
    tab.answer("same")
    assert sum(office.run("aaabbbd", hints).look(change="new or changed").screen["counts"].values()) == 0


def test_a_spot_check_hides_the_earlier_verdict_until_the_answer_goes_against_it(office):
    office.run("aab", city=["Old", "Oslo", "Rome"]).answer("same", note="by phone")
    office.run("aab", city=["New", "Oslo", "Rome"])
    tab = office.restart("Steward B").look("spot")
    assert (tab.records, "by phone" in tab.text) == (["r0", "r1"], False)
    assert "by phone" in tab.answer("different").text
    assert str(office.result.quality(office.decisions)).startswith("No spot check")
    assert tab.answer("different").text.count(str(office.result.quality(office.decisions))) == 1
    tab.undo()
    assert office.result.quality(office.decisions).answered == 0


def confirm_in_bulk(tab):
    while tab.records:
        tab.answer("same")
    return tab.send("confirm")


def test_a_batch_is_a_fixed_list_that_can_be_found_and_taken_back_after_a_restart(office):
    tab = office.run([*PAIRS, *"xxx"]).look("bulk", most_size=2).answer("same")
    name = tab.screen["batch"]
    assert f"{name} 20 groups, of at most 2 records" in tab.text
    tab = office.run([*PAIRS, *"xxxyy"])
    tab.kept |= {"view": "bulk", "batch": name}
    assert confirm_in_bulk(tab.send("look")).screen["said"] == "Confirmed 15 groups"
    tab = office.run([*PAIRS, *"xxxyy"])
    assert tab.look(state="decided", search=name).screen["counts"]["decided"] == 20
    assert f"{name} : 15 groups" in tab.look("bulk").text
    tab.send("take_back", name=name)
    assert office.verdicts().count("same") == 5
    tab.undo()
    assert office.verdicts().count("same") == 20


@pytest.mark.parametrize("chosen", [{"kind": "pairs"}, {"state": "decided"}, {"state": "unsure"}])
def test_a_batch_holds_nothing_that_the_filters_do_not_show(office, chosen):
    tab = office.run().look("bulk", **chosen)
    assert (tab.records, "step" in tab.send("confirm").screen) == (None, False)


def test_a_failed_sample_outlives_a_restart_a_run_and_other_words_for_the_same_groups(office):
    office.run(PAIRS).look("bulk").answer("same").answer("different")
    for tab, chosen in (
        (office.restart(), {}),
        (office.restart(), {"most_size": 9}),
        (office.run(PAIRS), {}),
    ):
        assert (tab.look("bulk", **chosen).records, "cannot be confirmed unseen" in tab.text) == (None, True)
        assert "step" not in tab.send("confirm").screen


def test_undo_does_not_say_undone_of_merged_records_and_an_undone_merge_is_to_do(office):
    job = KEY_AND_HINT | {"source": {"entity_type": "/Customer"}, "decisions": office.decisions}
    with Simulator(pd.DataFrame({"id": ["a", "b"], "key": "k", "hint": "h"})) as cluedin:
        steward.sync(job, out=office.out, report="", context=cluedin.context)
        tab = office.restart().answer("same")
        steward.merge(job, write=True, context=cluedin.context)
        assert ("merged in CluedIn" in tab.undo().screen["problem"], "Undone" in tab.text) == (True, False)
        assert office.verdicts() == ["same"]
        cluedin.undo_merge("a")
        steward.sync(job, out=office.out, report="", context=cluedin.context)
        tab = office.restart()
        assert ("merge was undone" in tab.text, "have been merged" in tab.text) == (True, False)
        tab.answer("different").undo()
        assert (
            sorted(tab.look().records),
            steward.merge(job, write=True, context=cluedin.context).merged,
        ) == (["a", "b"], [])


def test_a_batch_a_pick_and_a_spot_check_of_an_earlier_release_still_count_as_they_can(office):
    mark = keyed_run("aa").summary["spot_check_mark"]
    office.decisions.write_text(
        "left_id,right_id,verdict,who,when,note,left_seen,spot_check,picked_column\n"
        f"r0,r1,same,Desk,2026-12-01T09:00:00Z,,,{mark},\n"
        f"r2,r2,,Desk,2026-12-01T09:01:00Z,,{fingerprint(['Bergen'])},,[city]\n"
        "r3,r4,same,Desk,2026-12-01T09:02:00Z,confirmed in bulk after a sample of 5,,,\n"
    )
    tab = office.run()
    assert "does not say which groups it measured" in office.result.summary["why_no_quality"]
    tab.send("take_back", name=re.search(r"(batch-\w+) : 1 group", tab.look("bulk").text)[1])
    assert office.verdicts() == ["same", "unsure"]
    tab.undo()
    assert (office.verdicts(), tab.look(search="bergen").golden("city")) == (["same", "same"], ["Bergen"])


def test_a_stewards_note_cannot_pass_for_a_batch(office):
    office.run().answer("same", note="confirmed in bulk by sales")
    assert not read_history(office.decisions)[0].is_in_bulk


def test_the_preview_follows_the_verdicts_as_the_next_run_will(office):
    tab = office.run(city=["Oslo", "Bergen", "Bergen", "Rome", "Rome", "Oslo", "Rome"])
    assert tab.golden("city") == ["Oslo"]
    tab.open("r5", "r3").answer("same").open("r6", "r4").answer("same")
    assert tab.open("r0", "r5").golden("city") == ["Rome"]
    tab.answer("different").look(search="bergen").answer("split", "r0")
    assert tab.open("r0", "r1").golden("city") == ["Bergen"]
    assert sorted(keyed_run("aaabbcd", decisions=office.decisions).groups["id"]) == [
        f"r{n}" for n in range(1, 7)
    ]


@pytest.mark.parametrize("record", ["r0", "r5"])
def test_a_pick_on_a_pair_holds_only_if_the_two_are_the_same(office, record):
    tab = office.run().look(search="bergen").pick("city", "r2").open("r0", "r5").pick("city", record)
    picked = CITIES[int(record[1])]
    assert tab.golden("city") == [picked]
    for answer, city in (("different", "Bergen"), ("same", picked)):
        tab.open("r0", "r5").answer(answer)
        golden = keyed_run("aaabbcd", others={"city": CITIES}, decisions=office.decisions).golden()
        assert [golden["city"][0]] == tab.open("r0", "r5").golden("city") == [city]


def test_undo_after_a_pick_takes_back_the_pick_and_no_pick_is_outranked_unseen(office):
    tab = office.run().answer("different").look(search="bergen")
    other = office.restart("Steward B").look(search="bergen")
    tab.pick("city", "r2")
    assert ("Steward A has picked" in other.pick("city", "r0").text, other.golden("city")) == (
        True,
        ["Bergen"],
    )
    assert other.pick("city", "r0").golden("city") == ["Oslo"]
    assert other.undo().golden("city") == ["Bergen"]
    assert (tab.undo().golden("city"), office.verdicts()) == (["Oslo"], ["different"])


def test_a_search_tells_a_record_with_no_duplicate_from_one_that_is_not_there(office):
    tab = office.run()
    assert "No duplicate in this run: d r6" in tab.look(search="cobh").text
    assert "Not found" in tab.look(search="dublin").text
    assert "Nothing here passes these filters" in tab.look(search="rome", kind="pairs").text


def test_a_card_marks_only_what_the_run_saw_differ(office):
    respelt_run().save(office.out, report="")
    assert looks_of(office.restart().screen["html"]) == LOOKS_OF_RESPELT_RUN
