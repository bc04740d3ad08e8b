"""A CluedIn in which a label moves its record's Modified Date."""

import pytest

import cluedin_steward as steward
from cluedin_steward.simulator.http_server import refusal
from tests.support.cluedin import EMAIL, assert_right_labels, job, people

NOTE = "dedup.sourceModifiedDate"
JOB = job() | {"survivorship": {"columns": {"street": "newest"}}}


def pairs(count):
    """Ids are random, so the newer record of a pair is labelled first in half the cases."""
    dates = ["2011-01-01T00:00:00Z", "2020-01-01T00:00:00Z"] * count
    return people([2] * count).assign(street=["Old Lane", "New Road"] * count, modifiedDate=dates)


def streets(simulator):
    return sorted(set(steward.sync(JOB, context=simulator.context).golden()["street"]))


@pytest.mark.parametrize(("count", "fault"), [(4, "dropped"), (110, "half_applied")])
def test_the_newest_record_is_the_same_after_labels_come_and_go(serve, tmp_path, count, fault):
    records = pairs(count)
    simulator = serve(records, edits_move_dates=True)
    simulator.fail(fault, "modify", after=1)
    steward.sync(JOB, write=True, context=simulator.context)
    assert_right_labels(simulator)
    assert streets(simulator) == ["New Road"]
    steward.sync(job("other", property="crm.twin"), write=True, context=simulator.context)
    steward.retract(JOB, write=True, context=simulator.context)
    assert streets(simulator) == ["New Road"]
    assert NOTE not in steward.load("/Customer", context=simulator.context)

    ids = records["id"].tolist()
    simulator.put(ids[0], {"street": "Latest Way"}, modified="2021-01-01T00:00:00Z")
    steward.sync(JOB, write=True, context=simulator.context)
    assert streets(simulator) == ["Latest Way", "New Road"]
    steward.decide([(*ids[at : at + 2], "same") for at in (0, 2, 4, 6)], decisions=tmp_path / "d.csv")
    merged = steward.merge(JOB, write=True, decisions=tmp_path / "d.csv", context=simulator.context).merged
    kept = sorted(simulator.record(survivor).properties["street"] for survivor, _ in merged)
    assert kept == ["Latest Way", "New Road", "New Road", "New Road"]


def test_where_dates_stay_only_the_label_is_written(serve):
    simulator = serve(pairs(8))
    steward.sync(JOB, write=True, context=simulator.context)
    keys = {key for record in simulator.records().values() for key in record.properties}
    assert keys == {EMAIL, "customer.city", "street", "dedup.emails"}


def test_a_refused_note_holds_up_no_label(serve, caplog):
    simulator = serve(pairs(8), edits_move_dates=True)

    def refuse_notes(request, answer):
        return refusal(400, "Unknown key") if NOTE in str(request.body) else answer(request)

    simulator.fail(refuse_notes, "modify", times=None)
    steward.sync(JOB, write=True, context=simulator.context)
    assert_right_labels(simulator)
    assert "survivorship.updated" in caplog.text
