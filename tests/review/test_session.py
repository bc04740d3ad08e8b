import itertools

import pytest

from cluedin_steward.decisions.decisions import decide
from cluedin_steward.decisions.ledger import Ledger
from cluedin_steward.errors import InputError
from cluedin_steward.matcher.links import SUSPENDED
from cluedin_steward.review.agenda import State
from cluedin_steward.review.filters import Filter
from cluedin_steward.review.findings import read_findings
from cluedin_steward.review.session import Case, ReviewSession, Signature
from tests.support.reports import keyed_run
from tests.support.review import session_of, standing


def listed(session, **chosen):
    """The records of each case that a filter admits, in the order in which they are asked."""
    return ["".join(session.case(question).records) for question in session.queue(Filter(**chosen))]


def answer(session, question, answer, leaving=""):
    return session.answer(session.case(question), answer, list(leaving))


def test_pairs_come_before_groups_and_skipping_goes_round(path):
    session = session_of(path, ["ab", "cd"], ["xyz"])
    assert listed(session) == ["ab", "cd", "xyz"]
    assert session.queue(Filter(), 2, "on").tolist() == [0, 1, 2]
    assert session.queue(Filter(), 0, "back").tolist() == [2, 1, 0]
    assert standing(path) == []


def test_a_run_that_found_nothing_has_nothing_to_ask(path):
    assert listed(session_of(path)) == listed(session_of(path), search="x") == []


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
    session = session_of(path, ["ab", "bc", "ac"])
    answer(session, 0, first)
    answer(session, 1, second)
    assert listed(session) == listed(session_of(path, ["ab", "bc", "ac"])) == left
    assert session.counts(Filter())["open"] == len(left)


def test_verdicts_imply_through_records_that_the_run_did_not_see(path):
    decide([("a", "gone", "same"), ("gone", "b", "different")], decisions=path)
    assert listed(session_of(path, ["ab", "cd"])) == ["cd"]


def test_verdicts_imply_through_a_group_until_it_is_split(path):
    session = session_of(path, ["ax", "yc", "ac"], ["xy"])
    answer(session, 0, "same")
    answer(session, 1, "different")
    assert listed(session) == ["xy"]
    answer(session, 3, "different")
    assert listed(session) == ["ac"]


def test_same_on_a_pair_does_not_vouch_for_the_rest_of_its_groups(path):
    session = session_of(path, ["ax"], ["ab", "xyz"])
    answer(session, 0, "same")
    assert standing(path) == [("a", "x", "same")]
    assert listed(session) == ["ab", "xyz"]


def test_a_split_group_stays_until_every_member_is_placed(path):
    session = session_of(path, groups=["abcde", "xy"])
    shown = []
    for reply, leaving in [("split", "de"), ("same", ""), ("different", "")]:
        answer(session, 0, reply, leaving)
        shown.append(listed(session)[0])
    assert shown == ["abc", "de", "xy"]
    apart = {frozenset(row[:2]) for row in standing(path) if row[2] == "different"}
    assert apart == {frozenset(pair) for pair in [*itertools.product("de", "abc"), "de"]}


def test_a_confirmed_group_is_asked_again_only_for_a_newcomer(path):
    answer(session_of(path, groups=["abc"]), 0, "same")
    assert listed(session_of(path, groups=["abc"])) == []
    session = session_of(path, groups=["abcd"])
    assert listed(session) == ["abcd"]
    answer(session, 0, "unsure")
    assert standing(path) == [("a", "b", "same"), ("a", "c", "same"), ("a", "d", "unsure")]
    assert (listed(session), listed(session, state="unsure")) == ([], ["abcd"])


def test_a_suspended_verdict_is_to_do_until_it_is_given_again(path, tmp_path):
    decide(keyed_run(["Ann Lee", "Anne Lee"], ["h", "h"]).pairs.assign(verdict="same"), path)
    keyed_run(["Ann Lee", "Bo Park"], ["h", "x"], decisions=path).save(tmp_path / "out", report="")
    session = ReviewSession(read_findings(tmp_path / "out"), Ledger(path))
    assert (session.findings.rules, listed(session)) == ([SUSPENDED], ["r0r1"])
    answer(session, 0, "same")
    assert listed(session) == []


def test_a_decided_group_can_be_decided_otherwise(path):
    session = session_of(path, groups=["abc"])
    answer(session, 0, "same")
    answer(session, 0, "split", "a")
    assert listed(session) == ["bc"]
    answer(session, 0, "different")
    assert listed(session, state="decided") == ["abc"]
    answer(session, 0, "same")
    assert {row[2] for row in standing(path)} == {"same"}


def test_undo_appends_what_stood_before(path):
    session = session_of(path, ["ab"])
    steps = [answer(session, 0, reply) for reply in ("unsure", "same", "different")]
    before, states = path.read_bytes(), []
    for step in reversed(steps):
        session.undo(step)
        states.append((standing(path)[0][2], session.state(0)))
    assert states == [("same", State.DECIDED), ("unsure", State.UNSURE), ("unsure", State.OPEN)]
    assert path.read_bytes().startswith(before)
    assert listed(session_of(path, ["ab"])) == ["ab"]


def test_undo_does_not_take_back_what_someone_else_decided(path):
    session = session_of(path, ["ab"])
    step = answer(session, 0, "same")
    decide([("a", "b", "different")], decisions=path)
    assert session.undo(step).taken_back == 0
    assert standing(path) == [("a", "b", "different")]


def test_undo_puts_a_colleagues_verdict_back_under_their_name_and_they_can_still_undo_it(path):
    session = session_of(path, ["ab"])
    first, second = (
        session.answer(session.case(0), reply, [], Signature(who))
        for reply, who in [("same", "A"), ("different", "B")]
    )
    session.undo(second, "B")
    assert session.ledger.standing.on("a", "b")[2:4] == ("same", "A")
    assert session.undo(first, "A").taken_back == 1


def test_undo_leaves_the_same_answer_from_another_server_standing(path):
    one, other = session_of(path, ["ab"]), session_of(path, ["ab"])
    step = answer(one, 0, "different")
    answer(other, 0, "different")
    assert one.undo(step).answered_since
    assert standing(path) == [("a", "b", "different")]


def test_a_tab_that_has_fallen_behind_does_not_overrule_unknowingly(path):
    session = session_of(path, groups=["abc"])
    stale = session.case(0)
    answer(session, 0, "split", "c")
    with pytest.raises(InputError, match="decided otherwise"):
        session.answer(stale, "same", [])
    assert {row[2] for row in standing(path)} == {"different"}


@pytest.mark.parametrize(
    ("case", "leaving"),
    [(Case(0, ["a", "x"], 0), ""), (Case(5, ["a", "b"], 0), ""), (Case(0, ["a", "a"], 0), ""), (None, "abc")],
)
def test_an_answer_about_other_records_is_refused(path, case, leaving):
    session = session_of(path, groups=["abc", "xy"])
    with pytest.raises(InputError):
        session.answer(case or session.case(0), "split" if leaving else "same", list(leaving))
    assert standing(path) == []


def test_one_key_cannot_flood_the_file(path):
    session = session_of(path, groups=["".join(map(chr, range(0x4E00, 0x4E00 + 200)))])
    with pytest.raises(InputError, match="19,900 verdicts"):
        answer(session, 0, "different")


def test_filters(path):
    session = session_of(path, ["ab", "cx"], ["xyz", "pq"])
    assert listed(session, kind="pairs") == listed(session, rule="doubting") == ["ab", "cx"]
    assert listed(session, kind="groups") == listed(session, rule="grouping") == ["xyz", "pq"]
    assert listed(session, search="XXX name") == ["cx", "xyz"]
    assert listed(session, search="people.pq") == ["pq"]
    assert listed(session, search=".*") == []
    assert listed(session, least_size=3) == ["xyz"]
    assert listed(session, kind="groups", most_size=2, least_score=1) == ["pq"]
    assert listed(session, most_score=0.9) == []
    assert session.counts(Filter(kind="groups", search="xxx"))["open"] == 1
