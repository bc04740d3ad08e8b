"""The nights that follow a merge, an undoing, or a confirmation in bulk."""

import shutil
from contextlib import suppress

import pandas as pd
import pytest

import cluedin_steward as steward
from cluedin_steward.matcher.links import CONFIRMED_IN_BULK
from cluedin_steward.simulator import Simulator
from tests.support.merging import JOB, Site
from tests.support.review import standing
from tests.support.runs import members

LABELLING = JOB | {"rules": [{"name": "name", "all": [{"field": "who", "compare": "exact"}]}]}
PAIRS = [(f"p{number}", f"q{number}") for number in range(43)]


@pytest.fixture
def site(tmp_path):
    with Simulator(pd.DataFrame({"id": [*"abcde"], "who": ["Ann Lee"] * 3 + ["Bob Ray"] * 2})) as simulator:
        yield Site(simulator, tmp_path)


def sync(site, write=True):
    return steward.sync(LABELLING, write=write, decisions=site.decisions, context=site.simulator.context)


def questions(result):
    asked = result.pairs[result.pairs["reason"].str.contains("merge was undone")]
    return [left + right for left, right in zip(asked["left_id"], asked["right_id"], strict=True)]


def confirm_in_bulk(site, *pairs):
    rows = [{"left_id": a, "right_id": b, "verdict": "same", "note": CONFIRMED_IN_BULK} for a, b in pairs]
    steward.decide(rows, decisions=site.decisions)


def test_what_nobody_saw_is_counted_apart_and_merged_only_on_request(site):
    site.decide("ab")
    confirm_in_bulk(site, "ac", "de")
    assert "Sets to merge: 1, of 2 records. Skipped: 0.\nSets left out: 2." in str(site.merge())
    assert "--include-bulk" in str(site.merge())
    assert site.ids == "acde"
    assert "Of the sets to merge, 2 were confirmed in bulk" in str(site.merge(include_bulk=True))
    assert site.ids == "ad"
    site.simulator.undo_merge("d")
    assert "undone" in str(site.merge())


def test_a_look_at_a_group_that_was_confirmed_in_bulk_lets_it_be_merged(site):
    confirm_in_bulk(site, "de")
    steward.decide([("d", "e", "same")], decisions=site.decisions)
    assert site.merge().merged == [("d", "e")]


@pytest.mark.parametrize("is_seen_to_its_end", [True, False])
def test_merges_trip_no_safeguard_and_no_warning_but_other_losses_do(site, is_seen_to_its_end):
    for pair in PAIRS:
        for id in pair:
            site.simulator.put(id, {"who": pair[0]})
    site.simulator.delete(*"abcde")
    site.decide(*PAIRS[:22])
    sync(site)
    site.simulator.switches.queue_merges = not is_seen_to_its_end
    with suppress(steward.UnfinishedWriteError):
        site.merge()
    site.simulator.run_merges()
    site.simulator.delete(*(right for _, right in PAIRS[22:]))
    with pytest.raises(steward.SafeguardError, match="21 of the job's 21"):
        sync(site)
    site.simulator.delete(*(left for left, _ in PAIRS[22:]))
    site.simulator.delete("p0")
    assert not sync(site).warnings
    assert not site.simulator.values("dedup.people")


def test_verdicts_about_mostly_unknown_records_draw_a_warning(site):
    steward.decide([("7", "8", "same")], decisions=site.decisions)
    assert "2 of the 2 ids" in sync(site, write=False).warnings[0]


@pytest.mark.parametrize("copy", ["renamed", "moved", "made before the merge"])
def test_an_undone_merge_is_not_repeated_under_another_name(site, tmp_path, copy):
    site.decide("de")
    other = tmp_path / ("elsewhere" if copy == "moved" else "") / "other.csv"
    other.parent.mkdir(exist_ok=True)
    shutil.copy(site.decisions, other)
    site.merge()
    site.decisions = other if copy == "made before the merge" else site.decisions.replace(other)
    site.simulator.undo_merge("d")
    assert questions(sync(site, write=False)) == ["de"]
    assert "was undone in CluedIn" in str(site.merge())
    assert (site.ids, standing(other)) == ("abcde", [("d", "e", "unsure")])


@pytest.mark.parametrize("answer", ["same", "different"])
@pytest.mark.parametrize("write", [True, False])
def test_an_undone_merge_stays_apart_until_a_steward_answers(site, write, answer):
    site.decide("de")
    sync(site)
    site.merge()
    site.simulator.undo_merge("d")
    before = site.decisions.read_bytes()
    for _ in range(2):
        result = sync(site, write)
        assert (members(result.groups), questions(result)) == ([[*"abc"]], ["de"])
    assert ("d" in site.simulator.values("dedup.people"), site.decisions.read_bytes() == before) == (
        not write,
    ) * 2
    steward.decide(result.pairs.tail(1).assign(verdict=answer), decisions=site.decisions)
    result = sync(site)
    assert (questions(result), result.warnings, len(members(result.groups))) == (
        [],
        (),
        1 + (answer == "same"),
    )
    assert len(site.merge().merged) == (answer == "same")


def test_a_record_that_is_back_is_kept_from_the_one_that_took_in_its_survivor(site):
    site.decide("bc")
    site.merge()
    site.decide("ab")
    site.merge()
    site.simulator.put("c", {"who": "Ann Lee"})
    assert questions(sync(site)) == ["ac"]


def test_a_search_or_a_file_that_is_behind_shows_no_undoing(site):
    site.decide("de")
    export = steward.load("/Customer", context=site.simulator.context).copy()
    export.attrs = {}
    site.simulator.switches.index_lag = 100
    site.merge()
    assert not sync(site, write=False).warnings
    assert not steward.match(export, LABELLING, decisions=site.decisions).warnings
