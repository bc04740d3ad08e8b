from itertools import product
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cluedin_steward.matcher.rules import drift
from tests.support.rules import links_of, record_pairs

ONE_EDIT = {"field": "text", "compare": "levenshtein", "max_edits": 1}
SAME_BLOCK = {"field": "block", "compare": "exact"}


def ladder(steps, length=10):
    return ["b" * step + "a" * (length - step) for step in range(steps)]


def groups_of(all_links):
    groups = []
    for links in all_links:
        for pair in record_pairs(links) if links.action == "match" else ():
            touched = [group for group in groups if group & set(pair)]
            groups = [group for group in groups if group not in touched] + [set(pair).union(*touched)]
    return sorted(map(sorted, groups))


def test_two_steps_stay_one_group():
    (links,) = links_of({"text": ladder(3)}, [ONE_EDIT], action="match")
    assert record_pairs(links) == [(0, 1), (1, 2)]


@pytest.mark.parametrize(
    ("values", "condition"),
    [
        (ladder(11), ONE_EDIT),
        (ladder(11), {"field": "text", "compare": "levenshtein", "at_least": 0.9}),
        (
            [" ".join(map(str, range(n, n + 9))) for n in range(11)],
            {"field": "text", "compare": "tokens", "at_least": 0.8},
        ),
        ([str(n) for n in range(11)], {"field": "number", "compare": "within", "distance": 1}),
    ],
)
def test_a_long_chain_is_cut_and_the_cut_links_go_to_review(values, condition):
    kept, cut = links_of({condition["field"]: values}, [condition], action="match")
    assert (kept.action, cut.action, cut.rule) == ("match", "review", kept.rule)
    assert sorted(record_pairs(kept) + record_pairs(cut)) == [(n, n + 1) for n in range(10)]
    assert max(map(len, groups_of([kept]))) <= 3
    assert "ends are unlike" in cut.doubt


def test_alternate_sounds_chain_only_through_one_value():
    sounds = {"field": "text", "compare": "phonetic", "alternate": True}
    # The codes are AK, AX or AK, AS or AX, and AS.
    values = ["Akko", "Icho", "Aczo", "Asso"]
    assert groups_of(links_of({"text": values[:3]}, [sounds], action="match")) == [[0, 1, 2]]
    _, cut = links_of({"text": values}, [sounds], action="match")
    assert len(record_pairs(cut)) == 1


def test_review_rules_are_never_cut():
    (links,) = links_of({"text": ladder(11)}, [ONE_EDIT], action="review")
    assert len(record_pairs(links)) == 10


def test_the_weakest_link_is_the_one_cut():
    near = {"field": "number", "compare": "within", "distance": 10}
    _, cut = links_of({"number": ["0", "8", "18", "25"]}, [near], action="match")
    assert record_pairs(cut) == [(1, 2)]


def test_equal_values_in_unrelated_groups_make_no_chain():
    steps = ladder(11)
    columns = {
        "text": [steps[n + side] for n in range(10) for side in (0, 1)],
        "block": [str(n // 2) for n in range(20)],
    }
    (links,) = links_of(columns, [SAME_BLOCK, ONE_EDIT], action="match")
    assert len(groups_of([links])) == 10


def test_rules_on_one_field_share_its_chains():
    columns = {"text": ladder(4), "block": ["x", "x", "y", "y"], "other": [None, "z", "z", None]}
    rules = [SAME_BLOCK, ONE_EDIT], [{"field": "other", "compare": "exact"}, ONE_EDIT]
    links = links_of(columns, *rules, action="match")
    assert groups_of(links) == [[0, 1], [2, 3]]
    assert (links[-1].rule, record_pairs(links[-1])) == ("rule 2", [(1, 2)])


def cut_one_at_a_time(values, links, span):
    chain_of, cut = {record: {record} for record in range(len(values))}, []
    for left, right in links:
        ours, theirs = chain_of[left], chain_of[right]
        cut.append(any(abs(values[a] - values[b]) > span for a, b in product(ours, theirs)))
        if not cut[-1]:
            chain_of |= dict.fromkeys(ours | theirs, ours | theirs)
    return cut


@given(st.integers(0, 10**6), st.integers(2, 60), st.integers(1, 20))
def test_rounds_cut_what_one_link_at_a_time_would(seed, count, span):
    rng = np.random.default_rng(seed)
    values = rng.integers(40, size=count, dtype=np.int32)
    links = [
        (a, b) for a, b in rng.integers(count, size=(8 * count, 2)) if abs(values[a] - values[b]) <= span
    ]
    left, right = np.array(links, np.int32).reshape(-1, 2).T.copy()
    with patch.object(drift, "_MOST_WAITING", 1 + seed % 30):
        cut = drift.Chains(values, len(values)).cut(left, right, lambda a, b: abs(a - b) <= span)
    assert cut.tolist() == cut_one_at_a_time(values, links, span)
