import re
from pathlib import Path
from random import Random

import pandas as pd
import pyarrow as pa
import pytest
import yaml

import cluedin_steward as steward
from cluedin_steward.columns.patterns import replace_matches
from cluedin_steward.fields.preparation import prepared_table
from cluedin_steward.runtime.workers import Threads
from tests.support.fields import cleaned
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


def test_classes_and_word_boundaries_agree_with_a_plain_engine_that_knows_every_script():
    random = Random(1)
    classes = [*(f"\\{letter}" for letter in "wWsSdD."), r"[\W_]", r"[^\W\d]", r"[^\S\n]", r"[\w-]"]
    characters = [*classes, *".éa0-<", "(é|a0)"]
    parts = [*characters, *(f"{each}+" for each in characters), *[r"\b"] * 12, "^", r"\Ba"]
    texts = ["".join(random.choices("aéЖ0٣_-<.€ \u00a0\n\v", k=random.randint(1, 8))) for _ in range(60)]
    for _ in range(40):
        pattern = "(?m)" + "".join(random.choices(parts, k=random.randint(1, 3)))
        found = replace_matches(pa.array(texts), pattern, "[$&é]").to_pylist()
        assert found == [re.sub(pattern, r"[\g<0>é]", text) for text in texts], pattern


@pytest.mark.parametrize(
    ("pattern", "replacement", "outcome"),
    [
        (r"\W", "", "MöllerИванов12"),
        (r"(?i)\b\QM\E(?<rest>\w+), (\w+)", "$1 ${rest}0 $$1", "Иванов öller0 $1 12"),
        (r"\d+", "$5", "Möller, Иванов $5"),
    ],
)
def test_a_replacement_reads_as_it_does_in_cluedin(pattern, replacement, outcome):
    steps = [{"pattern": pattern, "replace": replacement}]
    assert cleaned("raw", ["Möller, Иванов 12"], normalize=steps) == [outcome]


@pytest.mark.parametrize("step", [{"pattern": "(a)", "replace": "$2"}, {"pattern": "[a-z-[aeiou]]"}])
def test_what_would_be_misread_is_refused(step):
    with pytest.raises(steward.JobError, match=r"names none|one class from another"):
        match(step)


def test_the_manuals_recipes_for_cluedins_normalisers():
    page = (Path(__file__).parents[2] / "docs" / "cluedin-rules.md").read_text(encoding="utf-8")
    job = yaml.safe_load(re.findall(r"```yaml\n(.*?)```", page, re.DOTALL)[-1])
    job["fields"]["words"] = {"type": "raw", "split": {"pattern": r"\s+"}}
    records = pd.DataFrame(
        {
            "firm": ["Oak Ltd t/a Acorn", "Oak Ltd (Trading\u00a0As Acorn)", "Oak, DBA: Acorn"],
            "masked": ["ann@mail.oak.co.uk", "Ann@oak.com", "ann@a.b.oak.de"],
            "words": ["a b", "a\u00a0b", "a\u2003 b"],
        }
    )
    rows = (
        prepared_table(records.assign(id=[*"abc"]), steward.load_job(job), Threads())
        .drop(columns="id")
        .drop_duplicates()
    )
    assert rows.values.tolist() == [["oak; acorn", "ann@oak", "a; b"]]
