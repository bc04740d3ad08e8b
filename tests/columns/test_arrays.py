"""The kernels for long columns give what Arrow does."""

from unittest.mock import patch

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from hypothesis import given
from hypothesis import strategies as st

from cluedin_steward.columns import arrays
from cluedin_steward.columns.arrays import encode, places_of, taken, texts

VALUES = st.lists(st.text("a\0é", max_size=3) | st.text("ab", min_size=7, max_size=40).map("x".join))
START = st.integers(0, 3)


def as_if_long():
    return patch.multiple(arrays, _LONG=-1, _MANY_WANTED=-1)


@given(VALUES, START, st.sampled_from(["b", None]))
def test_distinct_values_are_numbered_in_order_of_appearance(values, start, maybe_null):
    column = texts(["", *values, maybe_null, "a", *values])[start:]
    with as_if_long():
        distinct, codes = encode(column)
    expected = column.dictionary_encode()
    assert (distinct, codes.tolist()) == (expected.dictionary, expected.indices.fill_null(-1).to_pylist())


def test_a_long_column_of_distinct_numbers_is_encoded_too():
    distinct, codes = encode(pa.array(np.arange(400_000)[::-1]))
    assert (distinct[0].as_py(), codes.tolist()) == (399_999, list(range(400_000)))


@given(VALUES, VALUES, START)
def test_values_are_found_where_they_first_appear(values, others, start):
    column, wanted = texts([*values, *values])[start:], texts([*others, *values])[start:]
    expected = pc.index_in(wanted, column).fill_null(-1).to_pylist()
    assert places_of(wanted, column).tolist() == expected
    with as_if_long():
        assert places_of(wanted, column).tolist() == expected


def test_values_with_one_hash_are_not_taken_for_each_other():
    numbers = np.random.default_rng(0).permutation(600_000)
    column, wanted = (pa.array(part).cast(pa.large_string()) for part in (numbers[:300_000], numbers))
    assert places_of(wanted, column).tolist() == [*range(300_000), *[-1] * 300_000]


@given(VALUES, START, st.lists(st.integers(0, 1000)), st.booleans())
def test_rows_are_taken_in_any_order(values, start, rows, has_null):
    column = texts(["a", "", "b", None if has_null else "c", *values])[start:]
    rows = np.array(rows, np.int32) % len(column)
    with as_if_long():
        found = taken(column, rows)
    found.validate(full=True)
    assert found == column.take(rows)
