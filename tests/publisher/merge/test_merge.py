import json

import pandas as pd
import pytest

from cluedin_steward.decisions.audit import Audit
from cluedin_steward.decisions.decisions import decide
from cluedin_steward.disk.atomic import locked
from cluedin_steward.errors import (
    CluedInError,
    HeldForApprovalError,
    InputError,
    SafeguardError,
    UnfinishedWriteError,
)
from cluedin_steward.simulator import Simulator
from tests.support.merging import JOB, Site
from tests.support.review import standing
from tests.support.runs import invoke

PEOPLE = pd.DataFrame(
    [
        ("a", "Ada Byrne", "Cork", "111", None, "x"),
        ("b", "Ada Burne", None, None, "ada@mail.example", None),
        ("c", "A. Byrne", "Cork", None, None, None),
        ("p", "Per Holm", None, None, None, None),
        ("q", "Per Holm", None, None, None, None),
        ("z", "Zed Byrne", None, None, None, None),
    ],
    columns=["id", "who", "city", "phone", "email", "note"],
)


@pytest.fixture
def site(tmp_path):
    with Simulator(PEOPLE) as simulator:
        yield Site(simulator, tmp_path)


def test_the_plan_shows_survivor_golden_record_and_conflicts_and_changes_nothing(site):
    site.decide("ba")
    files = {path: path.read_bytes() for path in site.decisions.parent.iterdir()}
    lines = [" ".join(line.split()) for line in str(site.merge(write=False)).splitlines()]
    assert lines[:2] == ["Merge b", "into the survivor a, giving the golden record:"]
    assert {"who Ada Byrne", "conflict: b has Ada Burne", "email ada@mail.example (from b)"} < set(lines)
    assert site.sent == 0
    assert files == {path: path.read_bytes() for path in site.decisions.parent.iterdir()}


@pytest.mark.parametrize(
    "switches",
    [
        {},
        {"empty_merge_body": "refuse"},
        {"merge_choices": "refuse"},
        {"merge_choices": "ignore"},
        {"merged_id": "survivor"},
        {"missing_record": "error"},
        {"missing_record": "vague_error"},
        {"index_lag": 100},
    ],
)
def test_only_same_verdicts_merge_and_only_once_whatever_cluedin_leaves_open(site, switches):
    for name, value in switches.items():
        setattr(site.simulator.switches, name, value)
    site.decide("ab", "bc", "pq")
    site.decide("az", verdict="unsure")
    planned = {
        value.column: value.kept for value in site.merge(write=False).ready[0].golden if value.is_property
    }
    assert len(site.merge().merged) == 2
    assert site.ids == "apz"
    assert site.simulator.record("a").properties == planned
    sent = site.sent
    assert "Nothing to merge" in str(site.merge())
    assert site.sent == sent


def test_the_records_are_in_the_audit_file_before_the_request_leaves(site):
    site.decide("ab")
    on_disk = []
    site.simulator.before_request = lambda request: request.route == "merge" and on_disk.extend(site.steps)
    site.merge()
    names = [entry["properties"]["property-who"] for entry in on_disk[0]["records"]]
    assert names == ["Ada Byrne", "Ada Burne"]
    assert [step["event"] for step in site.steps] == ["sending", "queued", "merged"]


def test_a_set_changed_since_it_was_seen_is_skipped_until_confirmed(site):
    site.decide("ab", "bc", "pq")
    site.simulator.put("c", {"who": "Cian Byrne"})
    site.simulator.put("q", {"city": "not compared"})
    assert "Changed since the steward saw it: c." in str(site.merge())
    assert site.ids == "abcqz"
    site.decide("bc")
    site.merge()
    assert site.ids == "aqz"


@pytest.mark.parametrize("change", ["record", "verdict"])
def test_a_change_after_the_plan_was_shown_still_stops_the_merge(site, change):
    site.decide("ab")
    changes = {
        "record": lambda plan: site.simulator.put("b", {"who": "Someone Else"}),
        "verdict": lambda plan: site.decide("ab", verdict="different"),
    }
    site.merge(show=changes[change])
    assert site.sent == 0


def test_a_verdict_that_recorded_no_values_is_merged_and_says_so(site):
    decide([("a", "b", "same")], decisions=site.decisions)
    assert "Not checked for changes" in str(site.merge())
    assert site.ids == "acpqz"


def test_records_that_are_gone_are_left_out(site):
    site.decide("ab", "bc", "pq")
    site.simulator.delete("b", "q")
    assert "Not in CluedIn, so deleted or merged already: q." in str(site.merge())
    assert site.ids == "apz"


def test_a_survivor_can_be_merged_again_though_the_merge_changed_it(site):
    site.decide("ab")
    site.merge()
    site.simulator.put("a", {"who": "Ada Burne"})
    site.decide("ac")
    site.merge()
    assert site.ids == "apqz"


@pytest.mark.parametrize("fault", ["applied_then_dropped", "applied_then_504"])
@pytest.mark.parametrize("is_queued", [False, True])
def test_a_merge_whose_answer_was_lost_is_not_sent_again(site, fault, is_queued):
    site.decide("ab")
    site.simulator.switches.queue_merges = is_queued
    site.while_waiting = lambda: len(site.simulator.requests_to("entity")) > 8 and site.simulator.run_merges()
    site.simulator.fail(fault, "merge")
    site.merge()
    assert (site.ids, site.sent) == ("acpqz", 1)


@pytest.mark.parametrize("fault", ["dropped", "unavailable", "gateway_page", "throttled", "login_page"])
def test_a_merge_that_never_arrived_is_sent_again_after_a_look(site, fault):
    site.decide("ab")
    site.simulator.fail(fault, "merge")
    site.merge()
    assert (site.ids, site.sent) == ("acpqz", 2)
    assert [step["event"] for step in site.steps] == ["sending", "lost", "sending", "queued", "merged"]


def test_a_server_that_stays_down_is_unfinished_and_the_next_run_completes(site):
    site.decide("ab", "pq")
    site.simulator.fail("server_error", "merge", times=None)
    with pytest.raises(UnfinishedWriteError):
        site.merge()
    site.simulator.heal()
    site.merge()
    assert site.ids == "acpz"


def test_a_queued_merge_is_not_sent_again_by_a_later_run(site):
    site.decide("ab")
    site.decide("bz", verdict="different")
    site.simulator.switches.queue_merges = True
    for _ in range(2):
        with pytest.raises(UnfinishedWriteError, match="queued 1"):
            site.merge()
        site.decide("bc")
    assert site.sent == 1
    site.simulator.switches.queue_merges = False
    site.simulator.run_merges()
    site.merge()
    assert site.ids == "apqz"
    assert ("a", "z", "different") in standing(site.decisions)


def test_a_held_merge_is_sent_again_only_on_request(site):
    site.decide("ab")
    site.simulator.switches.needs_approval = True
    for _ in range(2):
        with pytest.raises(HeldForApprovalError):
            site.merge()
    assert site.sent == 1
    site.simulator.switches.needs_approval = False
    site.merge(resend=True)
    assert site.ids == "acpqz"


def test_a_merge_undone_in_cluedin_stays_undone(site):
    site.decide("ab")
    site.merge()
    site.simulator.put("b", {"who": "Ada Burne"})
    assert "was undone in CluedIn" in str(site.merge())
    site.merge(resend=True)
    assert (site.ids, standing(site.decisions)) == ("abcpqz", [("a", "b", "unsure")])
    site.decide("ab")
    site.merge()
    assert "b" not in site.ids


def test_refusals_say_whether_anything_was_written(site):
    site.decide("ab", "pq")
    site.simulator.fail("forbidden", "merge")
    with pytest.raises(CluedInError, match=r"Administration\.Data"):
        site.merge()
    site.simulator.heal()
    site.simulator.fail("not_found", "merge")
    with pytest.raises(UnfinishedWriteError, match="refused to merge b into a"):
        site.merge()
    assert site.ids == "abcpz"


def test_decisions_pass_to_the_survivor_and_can_be_changed_there(site):
    site.decide("ab", "pq")
    site.decide("bq", "bz", verdict="different")
    site.decide("bc", verdict="unsure")
    site.merge()
    verdicts = {frozenset(row) for row in standing(site.decisions)}
    assert {
        frozenset([*"ap", "different"]),
        frozenset([*"az", "different"]),
        frozenset([*"ac", "unsure"]),
    } < verdicts
    site.decide("az")
    assert standing(site.decisions)[-1] == ("a", "z", "same")


@pytest.mark.parametrize("event", ["sending", "queued", "merged"])
@pytest.mark.parametrize("is_recorded", [False, True])
def test_killed_at_any_step_the_next_run_finishes_without_a_repeat(site, monkeypatch, event, is_recorded):
    site.decide("ab")
    site.decide("bz", verdict="different")
    record = Audit.record

    def record_or_die(audit, step, *arguments, **details):
        if step != event or is_recorded:
            record(audit, step, *arguments, **details)
        if step == event:
            with site.audit.open("a") as file:
                file.write('{"event": "que')
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Audit, "record", record_or_die)
        site.merge()
    site.merge()
    assert (site.ids, site.sent, site.steps[-1]["event"]) == ("acpqz", 1, "merged")
    assert standing(site.decisions).count(("a", "z", "different")) == 1


def test_a_golden_record_that_differs_from_the_plan_is_reported(site, caplog):
    site.decide("ab")
    site.simulator.before_request = lambda r: r.route == "merge" and site.simulator.put("a", {"city": "Cobh"})
    site.merge()
    assert "other values than planned for city" in caplog.text


def test_nothing_is_sent_on_doubtful_files_or_beside_another_merge(site):
    with pytest.raises(InputError, match="does not exist"):
        site.merge()
    site.decisions.write_text("left_id,right_id,verdict\na,b,same\nb,c,same\na,c,different\n")
    with pytest.raises(InputError, match="a and c are different"):
        site.merge()
    site.decide("ac")
    with locked(site.audit, 0, ""), pytest.raises(SafeguardError):
        site.merge()
    site.audit.write_text("left_id,right_id,verdict\n")
    with pytest.raises(InputError, match="line 1: this is not a step"):
        site.merge()
    assert site.sent == 0


def test_the_command_merges_only_with_write(site, tmp_path):
    site.simulator.put("b", {"note": "\x1b[2Jtwo\nlines"})
    site.decide("ab")
    (tmp_path / "job.yaml").write_text(json.dumps(JOB | {"decisions": site.decisions.name}))
    (tmp_path / "context.json").write_text(json.dumps(site.simulator.context))
    env = {"CLUEDIN_CONTEXT": str(tmp_path / "context.json")}
    shown = invoke("merge", tmp_path / "job.yaml", env=env)
    assert (shown.exit_code, site.sent) == (0, 0)
    assert r"\x1b[2Jtwo\nlines" in shown.output
    done = invoke("merge", tmp_path / "job.yaml", "--write", env=env)
    assert (done.exit_code, site.ids) == (0, "acpqz")
    assert "Sets merged: 1." in done.output


def test_one_error_is_not_taken_for_a_record_that_is_gone(site):
    site.decide("ab", "bc")
    site.simulator.fail("errors", "entity")
    assert sorted(site.merge(write=False).ready[0].ids) == ["a", "b", "c"]


def test_errors_for_every_record_fail_the_run(site):
    site.decide("ab")
    site.simulator.fail("errors", "entity", times=None)
    with pytest.raises(CluedInError, match="shard"):
        site.merge()
    assert not site.sent
