import itertools

import pytest

from cluedin_steward.decisions.decisions import decide
from cluedin_steward.decisions.ledger import Ledger
from cluedin_steward.errors import InputError
from cluedin_steward.matcher.links import SUSPENDED
from cluedin_steward.review.agenda import State
from cluedin_steward.review.desk import Case, Desk, Signature
from cluedin_steward.review.filters import Filter
from cluedin_steward.review.findings import read_findings
from tests.support.desk import desk_of, standing
from tests.support.reports import keyed_run


def listed(desk, **chosen):
    """The records of each case that a filter admits, in the order in which they are asked."""
    return ["".join(desk.case(question).records) for question in desk.queue(Filter(**chosen))]


def answer(desk, question, answer, leaving=""):
    return desk.answer(desk.case(question), answer, list(leaving))


def test_pairs_come_before_groups_and_skipping_goes_round(path):
    desk = desk_of(path, ["ab", "cd"], ["xyz"])
    assert listed(desk) == ["ab", "cd", "xyz"]
    assert desk.queue(Filter(), 2, "on").tolist() == [0, 1, 2]
    assert desk.queue(Filter(), 0, "back").tolist() == [2, 1, 0]
    assert standing(path) == []


def test_a_run_that_found_nothing_has_nothing_to_ask(path):
    assert listed(desk_of(path)) == listed(desk_of(path), search="x") == []


@pytest.mark.parametrize(
    ("first", "second", "left"),
    [
        ("same", "same", []),
        ("same", "different", []),
        ("different", "different", ["ac"]),
        ("same", "unsure", ["ac"]),
    ],
)
def test_an_implied_verdict_is_not_asked(path, first, second, left):
    desk = desk_of(path, ["ab", "bc", "ac"])
    answer(desk, 0, first)
    answer(desk, 1, second)
    assert listed(desk) == listed(desk_of(path, ["ab", "bc", "ac"])) == left
    assert desk.counts(Filter())["open"] == len(left)


def test_verdicts_imply_through_records_that_the_run_did_not_see(path):
    decide([("a", "gone", "same"), ("gone", "b", "different")], decisions=path)
    assert listed(desk_of(path, ["ab", "cd"])) == ["cd"]


def test_verdicts_imply_through_a_group_until_it_is_split(path):
    desk = desk_of(path, ["ax", "yc", "ac"], ["xy"])
    answer(desk, 0, "same")
    answer(desk, 1, "different")
    assert listed(desk) == ["xy"]
    answer(desk, 3, "different")
    assert listed(desk) == ["ac"]


def test_same_on_a_pair_does_not_vouch_for_the_rest_of_its_groups(path):
    desk = desk_of(path, ["ax"], ["ab", "xyz"])
    answer(desk, 0, "same")
    assert standing(path) == [("a", "x", "same")]
    assert listed(desk) == ["ab", "xyz"]


def test_a_split_group_stays_until_every_member_is_placed(path):
    desk = desk_of(path, groups=["abcde", "xy"])
    shown = []
    for reply, leaving in [("split", "de"), ("same", ""), ("different", "")]:
        answer(desk, 0, reply, leaving)
        shown.append(listed(desk)[0])
    assert shown == ["abc", "de", "xy"]
    apart = {frozenset(row[:2]) for row in standing(path) if row[2] == "different"}
    assert apart == {frozenset(pair) for pair in [*itertools.product("de", "abc"), "de"]}


def test_a_confirmed_group_is_asked_again_only_for_a_newcomer(path):
    answer(desk_of(path, groups=["abc"]), 0, "same")
    assert listed(desk_of(path, groups=["abc"])) == []
    desk = desk_of(path, groups=["abcd"])
    assert listed(desk) == ["abcd"]
    answer(desk, 0, "unsure")
    assert standing(path) == [("a", "b", "same"), ("a", "c", "same"), ("a", "d", "unsure")]
    assert (listed(desk), listed(desk, state="unsure")) == ([], ["abcd"])


def test_a_suspended_verdict_is_to_do_until_it_is_given_again(path, tmp_path):
    decide(keyed_run(["Ann Lee", "Anne Lee"], ["h", "h"]).pairs.assign(verdict="same"), path)
    keyed_run(["Ann Lee", "Bo Park"], ["h", "x"], decisions=path).save(tmp_path / "out", report="")
    desk = Desk(read_findings(tmp_path / "out"), Ledger(path))
    assert (desk.findings.rules, listed(desk)) == ([SUSPENDED], ["r0r1"])
    answer(desk, 0, "same")
    assert listed(desk) == []


def test_a_decided_group_can_be_decided_otherwise(path):
    desk = desk_of(path, groups=["abc"])
    answer(desk, 0, "same")
    answer(desk, 0, "split", "a")
    assert listed(desk) == ["bc"]
    answer(desk, 0, "different")
    assert listed(desk, state="decided") == ["abc"]
    answer(desk, 0, "same")
    assert {row[2] for row in standing(path)} == {"same"}


def test_undo_appends_what_stood_before(path):
    desk = desk_of(path, ["ab"])
    steps = [answer(desk, 0, reply) for reply in ("unsure", "same", "different")]
    before, states = path.read_bytes(), []
    for step in reversed(steps):
        desk.undo(step)
        states.append((standing(path)[0][2], desk.state(0)))
    assert states == [("same", State.DECIDED), ("unsure", State.UNSURE), ("unsure", State.OPEN)]
    assert path.read_bytes().startswith(before)
    assert listed(desk_of(path, ["ab"])) == ["ab"]


def test_undo_does_not_take_back_what_someone_else_decided(path):
    desk = desk_of(path, ["ab"])
    step = answer(desk, 0, "same")
    decide([("a", "b", "different")], decisions=path)
    assert desk.undo(step).taken_back == 0
    assert standing(path) == [("a", "b", "different")]


def test_undo_puts_a_colleagues_verdict_back_under_their_name_and_they_can_still_undo_it(path):
    desk = desk_of(path, ["ab"])
    first, second = (
        desk.answer(desk.case(0), reply, [], Signature(who))
        for reply, who in [("same", "A"), ("different", "B")]
    )
    desk.undo(second, "B")
    assert desk.ledger.standing.on("a", "b")[2:4] == ("same", "A")
    assert desk.undo(first, "A").taken_back == 1


def test_undo_leaves_the_same_answer_from_another_server_standing(path):
    one, other = desk_of(path, ["ab"]), desk_of(path, ["ab"])
    step = answer(one, 0, "different")
    answer(other, 0, "different")
    assert one.undo(step).answered_since
    assert standing(path) == [("a", "b", "different")]


def test_a_tab_that_has_fallen_behind_does_not_overrule_unknowingly(path):
    desk = desk_of(path, groups=["abc"])
    stale = desk.case(0)
    answer(desk, 0, "split", "c")
    with pytest.raises(InputError, match="decided otherwise"):
        desk.answer(stale, "same", [])
    assert {row[2] for row in standing(path)} == {"different"}


@pytest.mark.parametrize(
    ("case", "leaving"),
    [(Case(0, ["a", "x"], 0), ""), (Case(5, ["a", "b"], 0), ""), (Case(0, ["a", "a"], 0), ""), (None, "abc")],
)
def test_an_answer_about_other_records_is_refused(path, case, leaving):
    desk = desk_of(path, groups=["abc", "xy"])
    with pytest.raises(InputError):
        desk.answer(case or desk.case(0), "split" if leaving else "same", list(leaving))
    assert standing(path) == []


def test_one_key_cannot_flood_the_file(path):
    desk = desk_of(path, groups=["".join(map(chr, range(0x4E00, 0x4E00 + 200)))])
    with pytest.raises(InputError, match="19,900 verdicts"):
        answer(desk, 0, "different")


def test_filters(path):
    desk = desk_of(path, ["ab", "cx"], ["xyz", "pq"])
    assert listed(desk, kind="pairs") == listed(desk, rule="doubting") == ["ab", "cx"]
    assert listed(desk, kind="groups") == listed(desk, rule="grouping") == ["xyz", "pq"]
    assert listed(desk, search="XXX name") == ["cx", "xyz"]
    assert listed(desk, search="people.pq") == ["pq"]
    assert listed(desk, search=".*") == []
    assert listed(desk, least_size=3) == ["xyz"]
    assert listed(desk, kind="groups", most_size=2, least_score=1) == ["pq"]
    assert listed(desk, most_score=0.9) == []
    assert desk.counts(Filter(kind="groups", search="xxx"))["open"] == 1
