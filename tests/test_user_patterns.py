import pytest

import cluedin_steward as steward
from tests.support.runs import SAME_NAME, members, named

PEOPLE = named(a="Ann", b="Ann", c="Łukasz", d=None)


def match(*steps, people=PEOPLE):
    return steward.match(people, SAME_NAME | {"fields": {"fullName": {"type": "raw", "normalize": steps}}})


@pytest.mark.parametrize(
    "steps",
    [
        [{"pattern": ".", "replace": r"\0" * 5}] * 10,
        [{"pattern": ".+", "replace": r"\0" * 100}] * 10,
        [{"pattern": "", "replace": "x" * 900}] * 10,
    ],
)
def test_replacements_cannot_multiply_a_value_without_end(steps):
    with pytest.raises(steward.InputError, match="times as long"):
        match(*steps)


def test_one_replacement_is_refused_before_it_fills_the_memory():
    with pytest.raises(steward.InputError, match="times as long"):
        match({"pattern": ".", "replace": "y" * 500_000}, people=named(a="x" * 1_000_000))


def test_a_short_value_may_be_spelt_out():
    assert members(match({"pattern": "^(Ann|Łukasz)$", "replace": "a long name " * 9}).groups) == [
        ["a", "b", "c"]
    ]


def test_a_pattern_that_cuts_letters_is_a_mistake_in_the_job():
    with pytest.raises(steward.JobError, match="cuts letters"):
        match({"pattern": r"^\C"})


def test_a_pattern_that_cuts_letters_only_in_the_records_is_refused_there():
    with pytest.raises(steward.InputError, match="cuts letters"):
        match({"pattern": r"\C\Ckasz"})
