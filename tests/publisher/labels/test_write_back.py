from dataclasses import replace

import pytest

import cluedin_steward as steward
from cluedin_steward.simulator import Reply
from tests.support.cluedin import assert_right_labels, ids_with, job, tagged

KEY = "dedup.emails"


def write(simulator, **publish):
    return steward.sync(job(**publish), write=True, context=simulator.context).plan


def on_first_write(simulator, action):
    def hook(request):
        if request.route == "modify" and len(simulator.requests_to("modify")) == 1:
            action()

    simulator.before_request = hook


def test_writes_are_batched(serve):
    simulator = serve([2] * 600)
    assert write(simulator).summary["written"] == 1200
    assert [len(request.body) for request in simulator.requests_to("modify")] == [10, 500, 500, 190]


@pytest.mark.parametrize("job_handle", ["object", "string", "none"])
def test_any_job_handle_will_do(serve, job_handle):
    simulator = serve(job_handle=job_handle)
    write(simulator)
    assert_right_labels(simulator)


@pytest.mark.parametrize("refusal", ["too_large", "bad_request"])
def test_a_batch_limit_is_found_once(serve, refusal):
    simulator = serve([2] * 600, batch_limit=100, batch_limit_refusal=refusal)
    write(simulator)
    assert_right_labels(simulator)
    assert sum(request.status != 200 for request in simulator.requests_to("modify")) == 3


@pytest.mark.parametrize(
    "fault",
    [
        "throttled",
        "gateway_page",
        "login_page",
        "unauthorized",
        "dropped",
        "applied_then_504",
        "half_applied",
    ],
)
def test_a_passing_fault_in_a_write_is_survived(serve, fault):
    simulator = serve()
    simulator.fail(fault, "modify")
    write(simulator)
    assert_right_labels(simulator)


@pytest.mark.parametrize("switches", [{}, {"partial_batches": True}, {"index_lag": 3}])
def test_a_deleted_record_is_skipped_in_few_requests(serve, switches):
    simulator = serve([4] * 100, **switches)
    deleted = [ids_with(simulator, number)[0] for number in (3, 70)]
    on_first_write(simulator, lambda: simulator.delete(*deleted))
    plan = write(simulator)
    assert (plan.summary["written"], plan.summary["skipped"]) == (398, 2)
    assert len(simulator.requests_to("modify")) <= 2 * 2 * 9
    assert_right_labels(simulator)


def test_all_records_deleted_is_not_a_missing_route(serve):
    simulator = serve([2] * 10)
    on_first_write(simulator, lambda: simulator.delete(*simulator.records()))
    assert write(simulator).summary["skipped"] == 20


@pytest.mark.parametrize("pairs", [1, 1000])
def test_a_missing_route_is_not_taken_for_deleted_records(serve, pairs):
    simulator = serve([2] * pairs)
    simulator.fail("not_found", "modify", times=None)
    with pytest.raises(steward.CluedInError, match=r"records that exist.*Nothing was written"):
        write(simulator)
    assert len(simulator.requests_to("modify")) < 30


def test_a_record_deleted_just_after_its_write_is_not_waited_for(serve, pauses):
    simulator = serve([3])

    def write_then_delete(request, answer):
        reply = answer(request)
        simulator.delete(request.body[0]["entityId"])
        return reply

    simulator.fail(write_then_delete, "modify")
    assert write(simulator).summary["skipped"] == 1
    assert sum(pauses) < 5


def test_changes_held_for_approval_are_each_sent_once(serve):
    simulator = serve([2] * 300, needs_approval=True)
    with pytest.raises(steward.HeldForApprovalError, match="600 of the 600"):
        write(simulator)
    assert sum(len(request.body) for request in simulator.requests_to("modify")) == 600


def test_a_202_without_the_header_is_only_queued(serve):
    simulator = serve()
    simulator.fail(lambda request, answer: answer(request) and Reply(202), "modify")
    assert write(simulator).summary["applied"]


def test_403_on_tags_names_the_way_out(serve):
    simulator = serve(may_tag=False)
    with pytest.raises(steward.CluedInError, match=r"tag: null.*Nothing was written"):
        write(simulator)
    assert len(simulator.requests_to("modify")) == 1
    write(simulator, tag=None)
    assert_right_labels(simulator, tag=None)
    steward.retract(job(tag=None), write=True, context=simulator.context)
    assert not simulator.values(KEY)


def test_403_without_tags_does_not_blame_them(serve):
    with pytest.raises(steward.CluedInError, match="permission to edit"):
        write(serve(may_write=False), tag=None)


@pytest.mark.parametrize(
    ("fault", "route", "after"),
    [
        ("forbidden", "modify", 1),
        ("server_error", "modify", 1),
        ("half_applied", "modify", 0),
        ("accepted_but_lost", "modify", 1),
        ("errors", "search", 3),
    ],
)
def test_a_write_that_may_have_begun_is_unfinished_and_the_next_run_completes_it(
    serve, pauses, fault, route, after
):
    simulator = serve([2] * 260)
    simulator.fail(fault, route, after, times=None)
    with pytest.raises(steward.UnfinishedWriteError):
        write(simulator)
    assert sum(pauses) < 70
    begun = simulator.values(KEY)
    simulator.heal()
    write(simulator)
    assert_right_labels(simulator)
    assert begun.items() <= simulator.values(KEY).items()


def test_a_lagging_index_is_waited_for(serve, pauses):
    simulator = serve(index_lag=6)
    write(simulator)
    assert len(pauses) == 6
    assert not write(simulator).steps


def test_an_index_that_never_catches_up_is_passed_by(serve, pauses, caplog):
    simulator = serve(index_lag=1000)
    assert write(simulator).summary["applied"]
    assert sum(pauses) < 70
    assert "search does not show" in caplog.text


def test_a_killed_runs_label_that_shows_late_is_put_right(serve):
    simulator = serve([2, 1], index_lag=3)
    simulator.put(ids_with(simulator, 1)[0], {KEY: "emails.0123456789ab"}, tags=["PossibleDuplicate-emails"])
    write(simulator)
    assert_right_labels(simulator)


def test_labels_that_show_late_do_not_get_round_max_removed(serve):
    simulator = serve([2] + [1] * 30, index_lag=3)
    for number in range(1, 31):
        simulator.put(ids_with(simulator, number)[0], {KEY: "emails.0123456789ab"})
    with pytest.raises(steward.UnfinishedWriteError, match="did not know of"):
        write(simulator)
    assert len(simulator.values(KEY)) == 32


@pytest.mark.parametrize("index_lag", [0, 6])
def test_a_write_that_search_confirms_needs_no_reading_by_id(serve, index_lag):
    simulator = serve(index_lag=index_lag)
    simulator.fail("errors", "entity", times=None)
    assert write(simulator).summary["written"] == 4
    assert_right_labels(simulator)


def test_a_label_goes_whole_even_if_replies_do_not_show_its_tag(serve):
    simulator = serve()
    write(simulator)

    def without_tags(request, answer):
        reply = answer(request)
        return replace(reply, body=reply.body.replace(b"PossibleDuplicate-emails", b"17"))

    simulator.fail(without_tags, times=None)
    steward.retract(job(), write=True, context=simulator.context)
    assert not tagged(simulator, "PossibleDuplicate-emails")


def test_the_plan_of_a_write_that_failed_does_not_ask_for_write(serve, caplog):
    simulator = serve()
    simulator.fail("server_error", "modify", times=None)
    with caplog.at_level("INFO", "cluedin_steward"), pytest.raises(steward.UnfinishedWriteError):
        write(simulator)
    assert "Unfinished: CluedIn accepted 0 changes" in caplog.text
    assert "--write" not in caplog.text
