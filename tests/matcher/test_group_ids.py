import re
from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

import cluedin_steward as steward
from cluedin_steward.matcher.changes import compare_groups, ids_of_job, with_earlier_ids
from tests.support.runs import SAME_NAME, named


def ids_after(earlier, **names):
    groups = with_earlier_ids(steward.match(named(**names), SAME_NAME).groups, "people", earlier)
    changes = compare_groups(groups, ids_of_job(earlier, "people"))
    return dict(zip(groups["id"], groups["group_id"], strict=True)), changes.summary


def test_an_id_is_the_name_and_a_hash_that_never_changes():
    assert ids_after({}, a="Ann", b="Ann")[0] == {"a": "people.433911c6eb0d", "b": "people.433911c6eb0d"}


def test_a_join_keeps_the_id_of_the_larger_part():
    earlier = {"a": "people.1", "b": "people.1", "c": "people.2", "d": "people.2", "e": "people.2"}
    ids, changes = ids_after(earlier, **dict.fromkeys("abcde", "Ann"))
    assert set(ids.values()) == {"people.2"}
    assert (changes["changed_groups"], changes["new_groups"]) == (1, 0)


def test_the_smaller_part_of_a_split_gets_a_new_id_even_if_it_gave_the_old_one():
    earlier, _ = ids_after({}, **dict.fromkeys("abcde", "Ann"))
    ids, _ = ids_after(earlier, a="Ann", b="Ann", c="Bo", d="Bo", e="Bo")
    assert ids["c"] == earlier["a"] != ids["a"]


def test_ids_of_another_job_are_not_taken():
    ids, _ = ids_after({"a": "other.1", "b": "other.1"}, a="Ann", b="Ann")
    assert re.fullmatch(r"people\.[0-9a-f]{12}", ids["a"])


@given(*[st.fixed_dictionaries(dict.fromkeys("abcdefgh", st.sampled_from("WXYZ")))] * 2)
def test_an_earlier_id_goes_only_to_a_group_with_most_of_its_members_and_then_stays(before, after):
    earlier, _ = ids_after({}, **before)
    ids, _ = ids_after(earlier, **after)
    assert len(set(ids.values())) == len({after[record] for record in ids})
    for group_id in set(ids.values()) & set(earlier.values()):
        holders = Counter(ids[record] for record in ids if earlier.get(record) == group_id)
        assert holders[group_id] == max(holders.values())
    again, changes = ids_after(ids, **after)
    assert again == ids
    assert not any(changes.values())
