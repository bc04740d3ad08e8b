from itertools import combinations, product

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cluedin_steward.errors import InputError
from cluedin_steward.job import Job
from cluedin_steward.matcher.grouping import Verdicts, bind_verdicts, group_records, values_kept_apart
from cluedin_steward.matcher.grouping.cells import Splitter
from cluedin_steward.matcher.links import Links, Scope
from tests.support.rules import field_of


def links_of(node_of, pairs, action="match", rule="rule"):
    left, right = np.array(pairs, np.int32).reshape(-1, 2).T.copy()
    score = np.linspace(1, 0.5, len(left), dtype=np.float32)
    return Links(rule, action, np.array(node_of, np.int32), left, right, score, None)


def held(own):
    """A number is one value, -1 is none, and text has a value for each digit."""
    return {int(digit) for digit in str(own)} if own != -1 else set()


def group(all_links, apart=None, same=(), different=(), scope=None, **limits):
    count = len(all_links[0].node_of)
    rows = [row if isinstance(row, tuple) else (row,) for row in apart or ()]
    fields = [
        field_of("key", [tuple(map(str, held(own))) for own in column]) for column in zip(*rows, strict=True)
    ]
    apart = values_kept_apart(fields, count)
    verdicts = Verdicts(*(np.array(pairs, np.int32).reshape(-1, 2) for pairs in (same, different)))
    return group_records(all_links, apart, verdicts, scope or Scope(), Job(**limits))


def groups_of(grouping):
    members = pd.Series(range(len(grouping.root_of))).groupby(grouping.root_of).agg(list)
    return sorted(records for records in members if len(records) > 1)


def rows(*parts):
    return [pair for part in parts for pair in zip(part.left.tolist(), part.right.tolist(), strict=True)]


def conflict(apart, one, other):
    return any(
        held(a) and held(b) and not held(a) & held(b) for a, b in zip(apart[one], apart[other], strict=True)
    )


def admitted(links, apart, scope):
    """Every pair of records that the links stand for, the slow way."""
    linked = {frozenset(pair) for pair in rows(links)}
    for pair in combinations(range(len(apart)), 2):
        sides = 1 if scope.wanted is None else scope.wanted[list(pair)].sum()
        in_scope = sides == 1 if scope.across else sides > 0
        if (
            frozenset(links.node_of[list(pair)].tolist()) in linked
            and in_scope
            and not conflict(apart, *pair)
        ):
            yield pair


@st.composite
def cases(draw):
    count = draw(st.integers(2, 12))

    def for_each_record(values):
        return draw(st.lists(values, min_size=count, max_size=count))

    all_links = []
    for action in draw(st.lists(st.sampled_from(["match", "review"]), min_size=1, max_size=3)):
        node_of = for_each_record(st.integers(-1, 4))
        node = st.integers(0, max(0, *node_of))
        pairs = draw(st.lists(st.tuples(node, node), max_size=5)) if max(node_of) >= 0 else []
        all_links.append(links_of(node_of, pairs, action))
    values = draw(st.sampled_from([[-1, 0, 1], [-1, 0, 1, 2, "01", "12", "02", "012", "23"]]))
    apart = for_each_record(st.tuples(*[st.sampled_from(values)] * draw(st.integers(0, 2))))
    different = draw(st.lists(st.sampled_from(list(combinations(range(count), 2))), max_size=2))
    wanted = np.array(for_each_record(st.booleans()))
    scope = draw(st.sampled_from([Scope(), Scope(wanted), Scope(wanted, across=True)]))
    return all_links, apart, different, scope, draw(st.sampled_from([1000, 1000, 3]))


@settings(max_examples=600)
@given(cases())
def test_every_admitted_pair_is_grouped_or_asked_once_and_no_barrier_is_crossed(case):
    all_links, apart, different, scope, largest = case
    found = group(all_links, apart, different=different, scope=scope, max_group_size=largest)
    root = found.root_of.tolist()
    members = {r: [record for record in range(len(root)) if root[record] == r] for r in root}

    def groups(pair):
        return frozenset(root[record] for record in pair)

    matchable = {p for links in all_links if links.action == "match" for p in admitted(links, apart, scope)}
    every = {pair for links in all_links for pair in admitted(links, apart, scope)}
    built, asked = rows(*found.matches), rows(found.reviews)
    assert {tuple(sorted(pair)) for pair in built} <= matchable
    assert {tuple(sorted(pair)) for pair in asked} <= every
    assert len(built) == len(root) - len(members)
    assert all(len(groups(pair)) == 1 for pair in built)
    assert all(len(groups(pair)) == 2 for pair in different)
    for records in members.values():
        assert len(records) <= largest
        assert not any(conflict(apart, *pair) for pair in combinations(records, 2))
    assert len(set(map(groups, asked))) == len(asked)
    assert (np.diff(found.reviews.score) <= 0).all()
    if found.oversized:
        return
    decided = set(map(groups, different))
    open_questions = {groups(pair) for pair in every if len(groups(pair)) == 2} - decided
    assert set(map(groups, asked)) == open_questions
    for one, other in (pair for pair in matchable if groups(pair) in open_questions):
        assert any(conflict(apart, *pair) for pair in product(members[root[one]], members[root[other]]))


def test_a_record_with_no_value_joins_one_side_and_the_other_is_asked_about():
    found = group([links_of([0, 0, 0], [(0, 0)])], apart=[0, -1, 1])
    assert [len(records) for records in groups_of(found)] == [2]
    assert 1 in groups_of(found)[0]
    assert len(found.reviews.left) == 1


def test_same_overrides_keep_apart_and_its_group_still_takes_in_accepted_values():
    found = group([links_of([0, -1, 0, 1, 1], [(0, 0), (1, 1)])], [0, 1, 0, -1, 2], same=[(0, 1), (1, 3)])
    assert groups_of(found) == [[0, 1, 2, 3]]


def test_an_oversized_group_becomes_review_and_earlier_groups_survive():
    email = links_of([0, 0, -1, -1, -1, -1, -1], [(0, 0)], rule="email")
    phone = links_of([0, 0, 0, 0, 0, 1, 1], [(0, 0), (1, 1)], rule="phone")
    found = group([email, phone], max_group_size=4)
    assert groups_of(found) == [[0, 1], [5, 6]]
    assert len(found.reviews.left) == 3
    assert [(oversized.rule, oversized.size) for oversized in found.oversized] == [("phone", 5)]


def test_review_pairs_past_the_limit_are_counted():
    twice = [links_of([0] * 10, [(0, 0)], "review")] * 2
    found = group(twice, max_review_pairs=12)
    assert (len(found.reviews.left), found.reviews_left_out) == (12, 33)


def test_one_value_on_many_records_is_not_expanded_into_all_its_pairs():
    count = 200_000
    found = group([links_of([0] * count, [(0, 0)], "review")], max_review_pairs=10)
    assert found.reviews_left_out == count * (count - 1) // 2 - 10


def verdicts(*given_rows):
    return pd.DataFrame(given_rows, columns=["left_id", "right_id", "verdict"])


def test_verdicts_bind_through_records_that_are_gone():
    said = verdicts(
        ("a", "gone", "same"), ("gone", "b", "same"), ("gone", "c", "different"), ("c", "d", "unsure")
    )
    bound = bind_verdicts(said, pa.array(["a", "b", "c", "d"], pa.large_string()), Scope())
    found = group([links_of([0, -1, 0, -1], [(0, 0)])], same=bound.same, different=bound.different)
    assert groups_of(found) == [[0, 1]]
    assert not len(found.reviews.left)


def test_contradictory_verdicts_are_refused():
    said = verdicts(("a", "b", "same"), ("b", "c", "same"), ("a", "c", "different"))
    with pytest.raises(InputError, match="a and c are different"):
        bind_verdicts(said, pa.array(["a", "b", "c"], pa.large_string()), Scope())


@pytest.mark.parametrize(
    "values_of",
    [lambda at: [("shared", f"a{at}"), ()], lambda at: [(f"a{at}", f"b{at}"), ()][:: at % 2 or -1]],
    ids=["one value in common", "values in different fields"],
)
def test_records_with_several_values_are_not_expanded_into_all_their_pairs(values_of):
    count = 300
    fields = [field_of("key", list(column)) for column in zip(*map(values_of, range(count)), strict=True)]
    cells = Splitter(values_kept_apart(fields, count), Scope()).split(links_of([0] * count, [(0, 0)]))
    assert len(cells.left) + len(cells.members) < 5 * count
