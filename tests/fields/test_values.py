from dataclasses import replace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from cluedin_steward.columns.arrays import MISSING, texts
from cluedin_steward.fields.values import FieldValues, FurtherValues, stack_field

RECORDS = st.lists(st.lists(st.sampled_from("abcd"), unique=True, max_size=3), max_size=4)


def field_of(records):
    """From each record's values. A value's vector is its letter's number, and only "a" is a person."""
    values = list(dict.fromkeys(value for record in records for value in record))
    first = [values.index(record[0]) if record else MISSING for record in records]
    further = [(row, values.index(value)) for row, record in enumerate(records) for value in record[1:]]
    return FieldValues(
        "name",
        "party",
        texts(values),
        np.array(first, np.int32),
        further=FurtherValues(*np.array(further, np.int32).T) if further else None,
        vectors=np.array([[ord(value)] for value in values] or np.zeros((0, 0)), np.float32),
        is_person=np.array([value == "a" for value in values], bool),
    )


@given(st.lists(RECORDS, min_size=1, max_size=3))
def test_stacked_parts_keep_each_records_values_and_list_each_value_once(parts):
    stacked = stack_field([field_of(records) for records in parts])
    records, values = [record for records in parts for record in records], stacked.values.to_pylist()
    found = stacked.all_of_records(np.arange(len(records), dtype=np.int32)).to_pylist()
    assert found == ["; ".join(record) or None for record in records]
    assert sorted(values) == sorted({value for record in records for value in record})
    assert stacked.vectors.tolist() == [[ord(value)] for value in values]
    assert stacked.is_person.tolist() == [value == "a" for value in values]


def test_a_part_with_no_titles_has_no_sexes_beside_one_with_titles():
    titled = replace(field_of([["b"]]), sexes=np.array([1], np.int32))
    assert stack_field([field_of([["a"], []]), titled]).sexes.tolist() == [MISSING, MISSING, 1]
