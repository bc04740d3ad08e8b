from pathlib import Path
from typing import get_args

from cluedin_steward.job import definition
from cluedin_steward.job.checks import OPTIONS
from cluedin_steward.job.definition import Section

PAGE = (Path(__file__).parents[2] / "docs" / "job-file.md").read_text(encoding="utf-8")


def test_the_reference_has_every_key_and_choice():
    keys = {key for section in Section.__subclasses__() for key in section.model_fields}
    choices = {
        *get_args(definition.FieldType),
        *get_args(definition.Comparison),
        *get_args(definition.StepName),
    }
    assert {word for word in keys | choices if f"`{word}`" not in PAGE} == set()


def test_every_comparison_and_option_is_checked():
    assert set(OPTIONS) == set(get_args(definition.Comparison))
    assert {"field", "compare"}.union(*OPTIONS.values()) == set(definition.Condition.model_fields)
