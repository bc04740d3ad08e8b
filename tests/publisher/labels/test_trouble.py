"""A CluedIn that does not keep labels, does not answer writes, or shows them slowly."""

import json
from collections import Counter

import pytest

import cluedin_steward as steward
from cluedin_steward.simulator import Reply
from cluedin_steward.simulator.http_server import json_reply
from tests.support.cluedin import assert_right_labels, ids_with, job, tagged
from tests.support.runs import invoke, write_job

KEY, TAG = "dedup.emails", "PossibleDuplicate-emails"


def write(simulator, given=None, **publish):
    return steward.sync(given or job(**publish), write=True, context=simulator.context).plan


def retract(simulator, **publish):
    return steward.retract(job(**publish), write=True, context=simulator.context)


def times_sent(simulator):
    return Counter(item["entityId"] for request in simulator.requests_to("modify") for item in request.body)


class TestLabelsThatDoNotHold:
    @pytest.mark.parametrize("pairs", [2, 100])
    def test_stripped_tags_are_found_on_a_few_records_every_night(self, serve, pairs):
        simulator = serve([2] * pairs, strips_tags=True)
        for _night in range(3):
            with pytest.raises(steward.SafeguardError, match=r"rule removes tags.*tag: null"):
                write(simulator)
        assert len(times_sent(simulator)) <= 20
        write(simulator, tag=None)
        assert_right_labels(simulator, tag=None)

    def test_a_rule_that_strips_only_some_tags_is_named_too(self, serve):
        simulator = serve([2] * 100)

        def strip_the_last(request, answer):
            reply = answer(request)
            simulator.put(request.body[-1]["entityId"], tags=[])
            return reply

        simulator.fail(strip_the_last, "modify", after=1)
        with pytest.raises(steward.SafeguardError, match="rule removes tags"):
            write(simulator)

    @pytest.mark.parametrize("publish", [{}, {"tag": None}])
    def test_a_mapped_key_is_found_by_the_trial_where_the_schema_is_closed(self, serve, publish):
        simulator = serve([2] * 100, schema="forbidden")
        simulator.define_key(KEY, maps_to="core.group")
        with pytest.raises(steward.SafeguardError, match=r"stored under core\.group"):
            write(simulator, **publish)
        assert len(times_sent(simulator)) <= 20
        write(simulator, property="core.group", **publish)
        assert len(simulator.values("core.group")) == 200

    def test_the_schema_stops_a_mapped_key_before_any_write_and_in_check(self, serve, tmp_path):
        simulator = serve()
        (tmp_path / "context.json").write_text(json.dumps(simulator.context))

        def check():
            return invoke(
                "check", write_job(tmp_path, job()), env={"CLUEDIN_CONTEXT": f"{tmp_path}/context.json"}
            )

        assert f"No vocabulary has the key {KEY}" in check().output
        simulator.define_key(KEY)
        assert "is in a vocabulary" in check().output
        simulator.define_key(KEY, maps_to="core.group")
        assert check().exit_code == 2
        with pytest.raises(steward.JobError, match=r"under core\.group"):
            write(simulator)
        assert not simulator.requests_to("modify")

    def test_a_trial_that_never_shows_keeps_the_rest_back(self, serve):
        simulator = serve([2] * 100)
        simulator.fail("accepted_but_lost", "modify", times=None)
        with pytest.raises(steward.UnfinishedWriteError):
            write(simulator)
        assert len(times_sent(simulator)) <= 20


class TestStrayTags:
    @pytest.mark.parametrize("publish", [{}, {"tag": "Twins"}])
    def test_retract_finds_a_tag_whose_property_has_gone(self, serve, publish):
        simulator = serve()
        before = simulator.records()
        write(simulator, **publish)
        for id in ids_with(simulator, 0):
            simulator.put(id, {KEY: None})
        assert retract(simulator, **publish).summary["remove"] == 4
        assert simulator.records() == before

    def test_a_tag_that_another_job_needs_is_not_stray(self, serve):
        simulator = serve()
        write(simulator, job("cities", "customer.city", tag="Both"))
        before = simulator.records()
        assert not retract(simulator, tag="Both").steps
        assert simulator.records() == before

    def test_a_job_without_a_tag_takes_none(self, serve):
        simulator = serve()
        write(simulator)
        retract(simulator, tag=None)
        assert len(tagged(simulator, TAG)) == 4


class TestUnansweredWrites:
    @pytest.mark.parametrize("after", [0, 1])
    @pytest.mark.parametrize("fault", ["applied_then_504", "applied_then_dropped"])
    def test_what_was_applied_is_not_sent_again(self, serve, fault, after):
        simulator = serve([2] * 40)
        simulator.fail(fault, "modify", after)
        assert write(simulator).summary["written"] == 80
        assert set(times_sent(simulator).values()) == {1}

    @pytest.mark.parametrize("after", [0, 1])
    def test_approval_is_not_asked_for_twice(self, serve, after):
        simulator = serve([2] * 40, needs_approval=True)
        simulator.fail("applied_then_504", "modify", after)
        with pytest.raises(steward.HeldForApprovalError, match="got no answer"):
            write(simulator)
        assert list(times_sent(simulator).values()) == [1] * 80

    def test_batches_shrink_until_cluedin_answers_in_time(self, serve):
        simulator = serve([2] * 300)

        def slow_for_many(request, answer):
            return Reply(504) if len(request.body) > 40 else answer(request)

        simulator.fail(slow_for_many, "modify", times=None)
        assert write(simulator).summary["written"] == 600
        assert_right_labels(simulator)
        assert [len(each.body) for each in simulator.requests_to("modify") if each.status == 504] == [
            500,
            125,
        ]

    def test_the_time_out_of_a_write_is_longer_and_does_not_blame_the_page_size(
        self, serve, monkeypatch, caplog
    ):
        monkeypatch.setenv("STEWARD_TIMEOUT_SECONDS", "0.2")
        simulator = serve()
        simulator.fail("applied_then_stalled", "modify")
        with caplog.at_level("INFO", "cluedin_steward"):
            write(simulator)
        assert "in 2 s (a slow CluedIn needs more seconds in STEWARD_TIMEOUT_SECONDS)" in caplog.text
        assert len(simulator.requests_to("modify")) == 1


@pytest.mark.parametrize("order", [1, -1])
def test_slow_labels_are_polled_sparingly(serve, pauses, order):
    """The index takes ten labels a second, from either end of the queue."""
    simulator = serve([2] * 1000)
    served = []

    def lagging(request, answer):
        reply = json.loads(answer(request).body)
        shown = set(list(times_sent(simulator))[::order][: int(10 * sum(pauses))])
        found = reply["data"]["search"]
        if times_sent(simulator):
            found |= {
                "entries": [each for each in found["entries"] if each["id"] in shown],
                "totalResults": None,
            }
            served.append(len(found["entries"]))
        return json_reply(reply)

    simulator.fail(lagging, times=None)
    assert write(simulator).summary["written"] == 2000
    assert pauses == sorted(pauses)
    assert 200 <= sum(pauses) < 230
    assert len(served) < 45
    assert sum(served) < 4500
