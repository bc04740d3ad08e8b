import json
import pickle

import pandas as pd
import pytest

import cluedin_steward as steward
from cluedin_steward.simulator import FAULTS, Reply
from tests.support.cluedin import EMAIL, assert_right_labels, ids_with, job, people, tagged

KEY, TAG = "dedup.emails", "PossibleDuplicate-emails"


def write(simulator, given=None, **options):
    return steward.sync(given or job(), write=True, context=simulator.context, **options).plan


def counts(plan):
    return [plan.summary[action] for action in ("add", "change", "remove", "unchanged")]


def test_a_dry_run_shows_the_plan_and_writes_nothing(serve):
    simulator = serve([3, 2, 1])
    plan = steward.sync(job(), context=simulator.context).plan
    assert not simulator.requests_to("modify")
    assert counts(plan) == [5, 0, 0, 0]
    assert set(plan.changes["id"]) == {*ids_with(simulator, 0), *ids_with(simulator, 1)}
    assert all(part in str(plan) for part in ("5 to add", "p0@mail.example", "--write"))


def test_users_text_stays_text_in_the_plan(serve):
    simulator = serve(pd.DataFrame({EMAIL: ["<script>\x1b[2J"] * 2}))
    plan = steward.sync(job(), context=simulator.context).plan
    assert "&lt;script&gt;" in plan._repr_html_()
    assert "\x1b" not in str(plan)


@pytest.mark.parametrize("tag_shape", ["names", "objects", "text"])
def test_a_second_run_writes_nothing(serve, tag_shape):
    simulator = serve(tag_shape=tag_shape)
    simulator.put(ids_with(simulator, 0)[0], tags=["VIP"])
    write(simulator)
    assert_right_labels(simulator)
    assert counts(write(simulator)) == [0, 0, 0, 4]
    assert len(simulator.requests_to("modify")) == 1


def test_ids_survive_joins_and_splits_with_no_disk(serve):
    simulator = serve([5, 3, 2])
    write(simulator)
    large, middle, small = (ids_with(simulator, number) for number in range(3))
    before = simulator.values(KEY)
    for id in large[:2]:
        simulator.put(id, {EMAIL: "split@mail.example"})
    for id in small:
        simulator.put(id, {EMAIL: "p1@mail.example"})
    assert counts(write(simulator)) == [0, 4, 0, 6]
    after = simulator.values(KEY)
    assert (after[large[2]], after[small[0]]) == (before[large[2]], before[middle[0]])
    assert after[large[0]] not in before.values()


def test_the_saved_groups_bear_the_ids_in_cluedin(serve, tmp_path):
    simulator = serve()
    write(simulator, out=tmp_path)
    for id in ids_with(simulator, 0):
        simulator.put(id, {KEY: "emails.0123456789ab"})
    write(simulator, out=tmp_path)
    assert pd.read_csv(tmp_path / "groups.csv").set_index("id")["group_id"].to_dict() == simulator.values(KEY)


def test_a_label_that_was_edited_by_hand_is_mended(serve):
    simulator = serve()
    write(simulator)
    (first, second), (lone,) = ids_with(simulator, 0), ids_with(simulator, 2)
    simulator.put(first, tags=[])
    simulator.put(second, {KEY: "anything"})
    simulator.put(lone, {KEY: "anything"})
    assert counts(write(simulator)) == [0, 2, 1, 2]
    assert_right_labels(simulator)


def test_the_last_labels_go_when_no_group_is_left(serve):
    simulator = serve([2, 1])
    write(simulator)
    simulator.put(ids_with(simulator, 0)[0], {EMAIL: "other@mail.example"})
    assert counts(write(simulator)) == [0, 0, 2, 0]
    assert_right_labels(simulator)


@pytest.mark.parametrize("operator", ["or", "and"])
@pytest.mark.parametrize(
    ("source", "leave"),
    [
        ({"entity_type": "/Customer"}, {"entity_type": "/Lead"}),
        ({"entity_type": "/Customer"}, {"entity_type": "/Customer/Former"}),
        ({"query": "properties.customer.city:Leeds"}, {"properties": {"customer.city": "York"}}),
        ({"query": "+entityType:/Customer -properties.gone:*"}, {"properties": {"gone": "yes"}}),
        ({"query": "Leeds Leeds"}, {"properties": {"customer.city": "York"}}),
    ],
)
def test_a_record_that_has_left_the_source_loses_its_label(serve, source, leave, operator):
    simulator = serve([3], default_operator=operator)
    write(simulator, job(source=source))
    leaver, *others = ids_with(simulator, 0)
    simulator.put(leaver, **leave)
    write(simulator, job(source=source))
    assert set(simulator.values(KEY)) == tagged(simulator, TAG) == set(others)


@pytest.mark.parametrize(
    "source", [{"entity_type": "/Customer"}, {"query": "+properties.customer.city:Leeds"}]
)
def test_a_labelled_record_that_the_load_missed_stops_the_run(serve, source):
    simulator = serve([2] * 10, total_cap=5, largest_page=8)
    write(simulator, job(source=source))
    before = simulator.records()

    def stop_unless_labels_are_sought(request, answer):
        is_spared = KEY in request.body["variables"]["query"]
        return answer(request) if is_spared else FAULTS["lost_cursor"](request, answer)

    simulator.fail(stop_unless_labels_are_sought, times=None)
    with pytest.raises(steward.CluedInError, match="still in"):
        write(simulator, job(source=source), force=True)
    assert simulator.records() == before


def test_labels_that_search_hides_are_not_replaced(serve):
    simulator = serve()
    write(simulator)
    simulator.fail("no_records", after=2, times=None)
    with pytest.raises(steward.CluedInError, match="search does not find"):
        write(simulator)
    assert len(simulator.requests_to("modify")) == 1


def test_labels_that_a_killed_run_wrote_are_waited_for_and_kept(serve):
    simulator = serve([2], index_lag=4)
    for id in simulator.records():
        simulator.put(id, {KEY: "emails.0123456789ab"}, tags=[TAG])
    assert counts(write(simulator)) == [0, 0, 0, 2]


class TestMaxRemoved:
    def prepare(self, serve, pairs, dissolved):
        simulator = serve([2] * pairs + [3])
        write(simulator)
        for number in range(dissolved // 2):
            simulator.put(ids_with(simulator, number)[0], {EMAIL: None})
        if dissolved % 2:
            simulator.put(ids_with(simulator, pairs)[0], {EMAIL: None})
        return simulator

    @pytest.mark.parametrize(("pairs", "dissolved"), [(11, 20), (51, 21)])
    def test_twenty_labels_or_exactly_the_share_may_go(self, serve, pairs, dissolved):
        assert write(self.prepare(serve, pairs, dissolved)).summary["remove"] == dissolved

    def test_more_needs_force(self, serve):
        simulator = self.prepare(serve, 50, 21)
        before = simulator.records()
        assert "max_removed" in str(steward.sync(job(), context=simulator.context).plan)
        with pytest.raises(steward.SafeguardError, match="21 of the job's 103"):
            write(simulator)
        assert simulator.records() == before
        write(simulator, force=True)
        assert_right_labels(simulator)

    def test_retract_ignores_it_and_leaves_the_records_as_they_were(self, serve):
        simulator = serve([2] * 30)
        simulator.put(ids_with(simulator, 0)[0], tags=["VIP"])
        before = simulator.records()
        write(simulator)
        assert steward.retract({"name": "emails"}, context=simulator.context).summary["remove"] == 60
        assert_right_labels(simulator)
        steward.retract(job(), write=True, context=simulator.context)
        assert simulator.records() == before


class TestTwoJobs:
    @pytest.mark.parametrize("singles", [[], [1]])
    @pytest.mark.parametrize(
        ("ours", "theirs"),
        [({}, {}), ({"tag": "A"}, {}), ({"tag": "A"}, {"tag": "B"}), ({"tag": "Both"}, {"tag": "Both"})],
    )
    def test_one_retracted_leaves_the_other_as_if_alone(self, serve, ours, theirs, singles):
        simulator = serve([2, 2, *singles])
        other = job("cities", "customer.city", **theirs)
        write(simulator, other)
        alone = simulator.records()
        write(simulator, job(**ours))
        steward.retract(job(**ours), write=True, context=simulator.context)
        assert simulator.records() == alone
        steward.retract(other, write=True, context=simulator.context)
        assert not any(record.tags for record in simulator.records().values())

    def test_values_that_the_job_did_not_write_are_neither_removed_nor_replaced(self, serve):
        simulator = serve()
        before = simulator.records()
        steward.retract(job(property="customer.city"), write=True, context=simulator.context)
        with pytest.raises(steward.InputError, match="did not write"):
            write(simulator, job(property="customer.city"))
        assert simulator.records() == before

    def test_a_tag_of_choice_replaces_the_default_one(self, serve):
        simulator = serve()
        write(simulator)
        write(simulator, job(tag="Twins"))
        assert_right_labels(simulator, tag="Twins")
        assert not tagged(simulator, TAG)


class TestPublish:
    def test_it_writes_to_the_cluedin_that_the_records_came_from(self, serve, tmp_path, monkeypatch):
        simulator, other = serve(), serve()
        (tmp_path / "other.json").write_text(json.dumps(other.context))
        monkeypatch.setenv("CLUEDIN_CONTEXT", str(tmp_path / "other.json"))
        records = pickle.loads(pickle.dumps(steward.load("/Customer", context=simulator.context)))
        result = steward.match(records.sort_values(EMAIL), job())
        with pytest.raises(steward.InputError, match="came from"):
            steward.publish(result, write=True, context=other.context)
        assert steward.publish(result).summary["add"] == 4
        assert not simulator.requests_to("modify")
        steward.publish(result, write=True)
        assert_right_labels(simulator)
        assert not other.requests

    @pytest.mark.parametrize(
        "match",
        [
            lambda records: steward.match(records.head(4), job()),
            lambda records: steward.match(records.assign(id=records["id"].str.upper()), job()),
            lambda records: steward.match(records, job(), sample=2),
            lambda records: steward.match(records, job(), against=people([1]).assign(id="x")),
            lambda records: steward.match(people([2, 2, 1]), job()),
        ],
    )
    def test_it_refuses_what_is_not_one_whole_load(self, serve, match):
        result = match(steward.load("/Customer", context=serve().context))
        with pytest.raises(steward.InputError, match="every record of one load"):
            steward.publish(result, write=True)

    def test_a_load_narrower_than_the_jobs_source_strips_no_label(self, serve):
        simulator = serve()
        write(simulator)
        records = steward.load(query=f"properties.{EMAIL}:p0*", context=simulator.context)
        with pytest.raises(steward.CluedInError, match="still in"):
            steward.publish(steward.match(records, job()), write=True)
        assert_right_labels(simulator)

    def test_writing_needs_a_name(self, serve):
        records = steward.load("/Customer", context=serve().context)
        with pytest.raises(steward.JobError, match="name"):
            steward.publish(steward.match(records, job(name=None)), write=True)


def test_a_label_goes_for_lack_of_values_only_if_the_record_really_has_none(serve):
    simulator = serve(empty_properties="null")
    steward.sync(job(), write=True, context=simulator.context)

    def lose_values(request, answer):
        reply = json.loads(answer(request).body)
        for entry in reply["data"]["search"]["entries"]:
            if entry["id"] in ids_with(simulator, 0):
                entry["properties"] = None
        return Reply(body=json.dumps(reply).encode())

    simulator.fail(lose_values)
    with pytest.raises(steward.CluedInError, match="lacks the values"):
        steward.sync(job(), write=True, context=simulator.context)
    assert_right_labels(simulator)
    simulator.put(ids_with(simulator, 0)[0], {EMAIL: None})
    assert steward.sync(job(), write=True, context=simulator.context).plan.summary["remove"] == 2


def test_a_damaged_groups_file_does_not_stop_a_run_whose_ids_are_in_cluedin(serve, tmp_path):
    simulator = serve()
    steward.sync(job(), out=tmp_path, context=simulator.context)
    (tmp_path / "groups.csv").write_bytes(b"")
    steward.sync(job(), write=True, out=tmp_path, context=simulator.context)
    assert_right_labels(simulator)
