"""Merges that would join the wrong records, or give them the wrong values."""

from contextlib import ExitStack

import pandas as pd
import pytest

import cluedin_steward as steward
from cluedin_steward.decisions.ledger import read_ledger
from cluedin_steward.golden.golden_tables import pick_value
from cluedin_steward.simulator import Simulator
from cluedin_steward.simulator.http_server import json_reply
from tests.support.merging import JOB, Site
from tests.support.review import standing
from tests.support.runs import read_csv
from tests.support.volumes import refuse_appends

PEOPLE = pd.DataFrame({"id": [*"abcd"], "who": ["Ann Lee"] * 3 + ["Bob Ray"], "birthDate": "1980-03-12"})
AGES_APART = pd.DataFrame(
    [
        ("a", "Ann Lee", "New Road", "false", None, "2025-01-01T00:00:00Z", "2026-06-01T00:00:00.1234567Z"),
        ("b", "Ann Lee", "Old Lane", "true", "OL1", "2011-01-01T00:00:00Z", "2011-01-01T00:00:00Z"),
    ],
    columns=["id", "who", "street", "consent", "postcode", "discoveryDate", "modifiedDate"],
).assign(createdDate=["1999-01-01T00:00:00Z", None])


@pytest.fixture
def site_of(tmp_path):
    with ExitStack() as running:
        yield lambda records=PEOPLE, **switches: Site(
            running.enter_context(Simulator(records, **switches)), tmp_path
        )


def test_a_deleted_record_does_not_join_one_that_has_become_somebody_else(site_of):
    site = site_of()
    site.decide("ab", "ac")
    site.simulator.delete("a")
    site.simulator.put("c", {"who": "Bob Ray"})
    site.decide("cd")
    assert "only through a record that has gone" in str(site.merge())
    assert site.ids == "bc"
    assert [(step["survivor"], step["others"]) for step in site.steps[:1]] == [("c", ["d"])]


def test_a_deleted_record_does_not_join_those_that_saw_it_as_two_people(site_of):
    site = site_of()
    site.decide("ab")
    site.simulator.put("a", {"who": "Bob Ray"})
    site.decide("ad")
    site.simulator.delete("a")
    site.merge()
    assert site.sent == 0


@pytest.mark.parametrize("is_also_parted_by_a_verdict", [False, True])
@pytest.mark.parametrize("resend", [False, True])
def test_an_undone_merge_joins_nobody(site_of, resend, is_also_parted_by_a_verdict):
    site = site_of()
    site.decide("ad")
    site.decide("dc", verdict="different")
    site.merge()
    for id in "de":
        site.simulator.put(id, {"who": "Bob Ray"})
    site.decide("de")
    if is_also_parted_by_a_verdict:
        site.decide("ad", verdict="different")
    site.merge(resend=resend)
    assert (site.ids, site.steps[-1]["survivor"]) == ("abcd", "d")
    assert ("d", "c", "different") in standing(site.decisions)


@pytest.mark.parametrize("is_overruled", [False, True])
def test_after_an_undone_merge_each_record_has_its_own_verdicts_again(site_of, is_overruled):
    site = site_of()
    site.decide("ad")
    site.decide("dc", verdict="different")
    site.merge()
    if is_overruled:
        site.decide("ac")
    site.simulator.put("d", {"who": "Bob Ray"})
    site.merge(resend=True)
    parted = [{left, right} for left, right, verdict in standing(site.decisions) if verdict == "different"]
    assert ({"c", "d"} in parted, {"a", "c"} in parted, "d" in site.ids) == (True, False, True)


def test_a_late_verdict_about_a_merged_away_record_holds_while_its_survivor_is_unchanged(site_of):
    site = site_of()
    site.decide("ab")
    late = read_ledger(site.decisions).history[0]._replace(left_id="c", when="")
    site.merge()
    steward.decide([late._asdict()], decisions=site.decisions)
    assert [merge.ids for merge in site.merge(write=False).ready] == [["a", "c"]]
    site.simulator.put("a", {"who": "Bob Ray"})
    assert not site.merge(write=False).ready


@pytest.mark.parametrize("source", [{"entity_type": "/Customer"}, {"query": "*"}])
@pytest.mark.parametrize(
    ("change", "is_merged"),
    [
        ({"properties": {"who": "Bob Ray"}}, False),
        ({"properties": {"birthDate": "2011-07-01"}}, False),
        ({"entity_type": "/Supplier"}, False),
        ({"properties": {"balance": "99.10", "lastUpdated": "2026-12-30"}}, True),
    ],
)
def test_a_verdict_in_a_copy_of_pairs_csv_rests_on_what_was_shown(
    site_of, tmp_path, source, change, is_merged
):
    site = site_of(PEOPLE[:2].assign(balance="10.00", lastUpdated="2026-01-01"))
    site.job = JOB | {
        "source": source | {"include": ["birthDate", "balance", "lastUpdated"]},
        "rules": [{"name": "name", "action": "review", "all": [{"field": "who", "compare": "exact"}]}],
    }
    steward.sync(site.job, out=tmp_path / "out", report=(), context=site.simulator.context)
    read_csv(tmp_path / "out" / "pairs.csv").assign(verdict="same").to_csv(tmp_path / "copy.csv", index=False)
    steward.decide(tmp_path / "copy.csv", decisions=site.decisions)
    site.simulator.put("b", **change)
    site.merge()
    assert site.sent == is_merged


@pytest.mark.parametrize("message", ["Error trying to resolve field 'entity'.", "Entity store: no such host"])
def test_an_error_on_reading_a_record_is_not_taken_for_its_merge(site_of, message):
    site = site_of(queue_merges=True)
    site.decide("ab")

    def refuse_b(request, answer):
        is_refused = site.sent and '"b"' in request.body["query"]
        return (
            json_reply({"data": {"entity": None}, "errors": [{"message": message}]})
            if is_refused
            else answer(request)
        )

    site.simulator.fail(refuse_b, "entity", times=None)
    with pytest.raises(steward.UnfinishedWriteError, match="queued 1"):
        site.merge()
    site.simulator.run_merges()
    assert site.merge().merged == [("a", "b")]


@pytest.mark.parametrize(("empty_body", "choices"), [("accept", 0), ("refuse", 2)])
def test_the_record_discovered_first_survives_with_the_newest_values(site_of, empty_body, choices):
    site = site_of(AGES_APART, empty_merge_body=empty_body)
    site.decide("ab")
    (planned,) = site.merge().ready
    newest = {"who": "Ann Lee", "street": "New Road", "consent": "false", "postcode": "OL1"}
    assert site.simulator.record("b").properties == newest
    assert {value.column: value.kept for value in planned.golden if value.is_property} == newest
    assert len(site.simulator.requests_to("merge")[-1].body) == choices


def test_choices_are_sent_only_for_what_the_job_or_a_steward_decided(site_of):
    site = site_of(AGES_APART.assign(who=["Ann Lee", "Ann M. Lee"]))
    site.job = JOB | {"survivorship": {"columns": {"who": "longest"}}}
    site.decide("ab")
    pick_value(read_ledger(site.decisions), ["a", "b"], "street", "a", "New Road")
    site.merge()
    assert site.simulator.requests_to("merge")[0].body == [
        {"id": "a", "propertyName": "street"},
        {"id": "b", "propertyName": "who"},
    ]
    assert ("b", "street") in [pick[:2] for pick in read_ledger(site.decisions).picks]


def test_a_mark_that_forbids_contact_is_chosen_only_if_cluedin_would_drop_it(site_of):
    site = site_of(AGES_APART.assign(do_not_email=["false", "true"], spend=["1", "2"]))
    site.job = JOB | {"survivorship": {"together": [["who", "street"]], "columns": {"spend": "sum"}}}
    site.decide("ab")
    assert "neither sums nor lists, so one value stays: spend" in str(site.merge())
    assert site.simulator.requests_to("merge")[0].body == [{"id": "b", "propertyName": "do_not_email"}]


@pytest.mark.parametrize(
    ("strategies", "survivor"), [(["trusted", "oldest"], "c"), ("newest", "b"), ("oldest", "d"), ((), "a")]
)
def test_the_job_may_choose_the_record_that_survives(site_of, strategies, survivor):
    years = {"discoveryDate": "1234", "createdDate": "4321", "modifiedDate": "5876"}
    dates = {name: [f"202{year}-01-01T00:00:00Z" for year in each] for name, each in years.items()}
    site = site_of(PEOPLE.assign(system=["crm", "erp", "erp", "web"], **dates))
    section = {"source": {"column": "system", "trust": ["erp", "crm"]}, "survivor": strategies or None}
    site.job = JOB | {"survivorship": section}
    site.decide("ab", "bc", "cd")
    site.merge()
    assert site.ids == survivor


def test_a_merge_is_not_sent_without_the_choices_that_cluedin_refuses(site_of):
    site = site_of(AGES_APART, merge_choices="refuse")
    site.job = JOB | {"survivorship": {"columns": {"street": "oldest"}}}
    site.decide("ab")
    with pytest.raises(steward.CluedInError, match="takes no choices"):
        site.merge()
    assert site.ids == "ab"


def test_a_set_of_over_a_hundred_is_not_merged(site_of):
    site = site_of(pd.DataFrame({"id": [f"r{number}" for number in range(101)], "who": "Ann Lee"}))
    steward.decide([("r0", f"r{number}", "same") for number in range(1, 101)], decisions=site.decisions)
    assert "101 records, and at most 100" in str(site.merge())
    assert site.sent == 0


def test_an_emptied_decisions_file_is_left_empty(site_of):
    site = site_of()
    site.decisions.touch()
    with pytest.raises(steward.InputError, match="is empty"):
        site.merge()
    assert not site.decisions.read_bytes()


def test_a_volume_that_refuses_appends_keeps_the_whole_audit_file(site_of, monkeypatch):
    site = site_of()
    refuse_appends(monkeypatch)
    site.decide("ab")
    site.merge()
    assert [step["event"] for step in site.steps] == ["sending", "queued", "merged"]
