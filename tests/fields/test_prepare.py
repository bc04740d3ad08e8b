import pickle
from typing import get_args

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cluedin_steward.columns.arrays import texts
from cluedin_steward.columns.folding import fold, fold_one
from cluedin_steward.columns.frames import text_frame
from cluedin_steward.fields import preparation
from cluedin_steward.job import Job
from cluedin_steward.job.definition import FieldType
from cluedin_steward.kinds import email, person_name
from cluedin_steward.kinds.placeholders import is_filler, without_marks
from tests.support.fields import cleaned, per_record, prepared

TYPES = get_args(FieldType)
NAME = {"name": {"column": ["first", "last"], "type": "person_name"}}


def made_of(*pieces):
    return st.lists(st.lists(st.sampled_from(pieces), max_size=7).map("".join), max_size=12)


ODD_VALUES = st.lists(st.text(max_size=12), max_size=8) | made_of(
    *"0019+-., /:@x()#'&\0\té٣", "44", "2024", "e+11", "may", "ltd", "jr", "www.", "xn--", "000000", "5550163"
)


@pytest.mark.parametrize("field_type", TYPES)
@settings(max_examples=60)
@given(values=ODD_VALUES)
def test_any_text_gives_distinct_values_whatever_the_order(field_type, values):
    field = prepared({"value": values}, fields={"value": {"type": field_type}})["value"]
    distinct = field.values.to_pylist()
    assert all(distinct) and len(set(distinct)) == len(distinct)
    assert set(field.entry_codes.tolist()) - {-1} == set(range(len(distinct)))
    assert cleaned(field_type, values[::-1]) == per_record(field)[::-1]
    if field_type == "number":
        assert all(abs(float(value)) < float("inf") for value in distinct)


@given(ODD_VALUES | made_of(*"Aa &;`\n", "amp", "&#38;"))
def test_folding_a_column_equals_folding_each_value(values):
    assert fold(texts(values * 9)).to_pylist() == [fold_one(value) for value in values] * 9


def test_any_two_latin_characters_fold_in_a_column_as_they_do_alone():
    characters = [chr(code) for code in range(0xA0, 0x180)] + list("aZ -")
    values = [f"x{one}{other}" for one in characters for other in characters]
    assert fold(texts(values)).to_pylist() == list(map(fold_one, values))


@given(made_of(*"xX-.?•a1 é", "xxx", "n/a"))
def test_fillers_are_found_in_a_long_column_as_in_a_short_one(values):
    folded = fold(texts([*values, None]))
    alone = [is_filler(folded[at : at + 1])[0] for at in range(len(folded))]
    assert is_filler(pa.concat_arrays([folded] * 9)).tolist() == alone * 9


@given(made_of("ada ", "hall ", "dr ", "sr ", "lord ", "jr ", "junior ", "md ", "phd ", "ma ", "and ", "ii "))
def test_names_that_skip_rearranging_would_not_change(values):
    names = fold(texts(values))
    rearranged = person_name.rearrange_name(names)
    assert person_name.clean_person_name(names) == person_name.without_fillers(rearranged)


@given(made_of("ada ", "hall ", "dr ", "fnu ", "test ", "do not use ", "care of ", "zzz ", "john ", "doe "))
def test_names_that_skip_all_cleaning_would_not_change(values):
    names = fold(texts(values))
    step_by_step = person_name.without_fillers(person_name.as_spoken(without_marks(names)))
    assert person_name.clean_person_name(names) == step_by_step


@given(made_of(*"ab.-_@1", "@b.example"))
def test_emails_that_skip_cleaning_would_not_change(values):
    assert email.clean_email(texts(values)) == email.clean_email(email.bare_address(texts(values)))


class Pickling:
    """Hands everything over as a cluster would."""

    count, parts = 3, 0

    def map(self, task, shared, parts):
        for part in parts:
            self.parts += 1
            task_there, *arguments = pickle.loads(pickle.dumps((task, shared, part)))
            yield pickle.loads(pickle.dumps(task_there(*arguments)))


def test_parts_on_other_workers_give_the_same_fields():
    values = ["03/04/1985", "N/A", "1844", None, "+44 20 7946 0321", "04/25/1985", "01844", "020 7946 0321"]
    fields = {name: {"column": ["value"], "type": name} for name in TYPES}
    whole, copies, workers = prepared({"value": values}, fields=fields), 7500, Pickling()
    long_table = text_frame({"value": [value for value in values for _ in range(copies)]})
    in_parts = preparation.prepare_fields(long_table, Job(fields=fields), workers)
    assert workers.parts == 3
    for name, field in whole.items():
        assert per_record(in_parts[name]) == [value for value in per_record(field) for _ in range(copies)]
        assert in_parts[name].placeholders == {text: n * copies for text, n in field.placeholders.items()}


def test_each_column_loses_its_placeholders_before_joining():
    rows = {
        ("Ada", "N/A"): "ada",
        (None, "Byrne"): "byrne",
        ("Ada", "NULL"): "ada",
        ("Unknown", "Unknown"): None,
        ("NULL", "NULL"): None,
        ("Test", "Test"): None,
        ("Ada", "Null"): "ada null",
        ("ADA", "NULL"): "ada null",
        ("Nan", "Li"): "nan li",
        ("li", "na"): "li na",
        ("Ada", "Test"): "ada test",
    }
    first, last = map(list, zip(*rows, strict=True))
    assert per_record(prepared({"first": first, "last": last}, fields=NAME)["name"]) == list(rows.values())


def test_raw_columns_are_joined_as_they_are():
    fields = {"both": {"column": ["a", "b"], "type": "raw"}}
    both = prepared({"a": ["A ", None, None], "b": ["b", "N/A", None]}, fields=fields)["both"]
    assert per_record(both) == ["A  b", "N/A", None]


def test_placeholders_are_counted_as_written_commonest_first():
    columns = {"first": ["Ada", "N/A", "N/A", " ", None], "last": ["?", "Byrne", "N/A", "Hall", None]}
    assert list(prepared(columns, fields=NAME)["name"].placeholders.items()) == [("N/A", 3), ("?", 1)]


def test_missing_adds_placeholders_in_any_spelling():
    assert cleaned("text", ["Walk-in", "WALK IN", "N/A", "Ada"], missing=["walk-in"]) == [
        None,
        None,
        None,
        "ada",
    ]
    assert cleaned("phone", ["(312) 555-0100", "312 555 0101"], missing=["+1 312 555 0100"]) == [
        None,
        "3125550101",
    ]
    assert cleaned("number", ["0.0", "1"], missing=["0"]) == [None, "1"]
    assert cleaned("raw", [r"\N", r"\n"], missing=[r"\N"]) == [None, r"\n"]


def test_normalize_replaces_the_steps_and_keeps_the_placeholders():
    values = ["Äda+x@Tern.example", "Test@test.com", "N/A"]
    assert cleaned("email", values, normalize=["lower"]) == ["äda+x@tern.example", None, None]
    assert cleaned("text", ["Ada, B.", "N/A"], normalize=[]) == ["Ada, B.", None]


def test_a_country_field_tells_national_numbers_apart():
    columns = {
        "phone": ["22 33 44 50", "22 33 44 50", "+45 22334450", "+47 22 33 44 50"],
        "country": ["DK", "Norway", None, "DK"],
    }
    fields = prepared(columns, fields={"phone": {"type": "phone"}, "country": {"type": "country"}})
    assert per_record(fields["phone"]) == ["4522334450", "4722334450"] * 2


def test_values_with_one_hash_stay_apart():
    # Among this many values some share their 32-bit hash.
    column = pa.array(np.random.default_rng(0).permutation(400_000)).cast(pa.large_string())
    field = prepared({"value": pa.concat_arrays([column, column[:9]])}, fields={"value": {"type": "raw"}})[
        "value"
    ]
    assert field.values == column
    assert field.codes.tolist() == [*range(400_000), *range(9)]
