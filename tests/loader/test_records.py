import datetime as dt
import uuid

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cluedin_steward.errors import InputError
from cluedin_steward.loader.cell_text import cell_text, column_text
from cluedin_steward.loader.records import as_records
from tests.support.inputs import rows_of

COLUMNS = {
    "text": (pd.Series(["007", "", np.nan], dtype=object), ["007", None, None]),
    "string": (pd.Series(["a", None, "Null"], dtype="string"), ["a", None, "Null"]),
    "once whole": (pd.Series([8000.0, np.nan, 4.5e15]), ["8000", None, "4500000000000000"]),
    "float32": (pd.Series([0.1, 1e-7, -0.0], dtype="float32"), ["0.1", "0.0000001", "0"]),
    "float16": (pd.Series([0.5, np.nan, 2], dtype="float16"), ["0.5", None, "2"]),
    "nullable": (pd.Series([2**60 + 1, None, 3], dtype="Int64"), [str(2**60 + 1), None, "3"]),
    "flag": (pd.Series([True, None, False], dtype="boolean"), ["true", None, "false"]),
    "category": (pd.Series(["a", None, "a"], dtype="category"), ["a", None, "a"]),
    "mixed category": (pd.Series(["a", None, 1], dtype="category"), ["a", None, "1"]),
    "date": (pd.to_datetime(pd.Series(["1980-03-04", None, None])), ["1980-03-04", None, None]),
    "zoned": (pd.Series([pd.Timestamp("2024-05-06", tz="Asia/Tokyo")] * 3), ["2024-05-06"] * 3),
    "period": (pd.Series(pd.period_range("2024-01", periods=3, freq="M")), ["2024-01", "2024-02", "2024-03"]),
    "mixed": (pd.Series([1.0, dt.date(2024, 5, 6), b"x"]), ["1", "2024-05-06", "x"]),
    "objects": (pd.Series([uuid.UUID(int=0), 10**30, pd.NaT]), [str(uuid.UUID(int=0)), str(10**30), None]),
    "lists": (pd.Series([["a", None, 2], np.array([1.0]), {"b", "a"}]), ["a, 2", "1", "a, b"]),
    "nothing": (pd.Series([None] * 3), [None] * 3),
}


@pytest.mark.parametrize("kind", COLUMNS)
def test_any_dtype_becomes_the_text_a_user_expects(kind):
    values, texts = COLUMNS[kind]
    records, has_real_ids = as_records(pd.DataFrame({"a": values}))
    assert rows_of(records) == [["id", "a"], *([str(n), text] for n, text in enumerate(texts, start=1))]
    assert not has_real_ids


@given(st.lists(st.floats()) | st.lists(st.datetimes()) | st.lists(st.dates()))
def test_a_whole_column_reads_as_its_cells_do(values):
    assert column_text(pa.array(values)).to_pylist() == [cell_text(value) for value in values]


def test_the_frame_is_not_changed_and_its_attrs_are_kept():
    frame = pd.DataFrame({"name": ["", "Bo"], "ID": [7.0, 8.0]}, index=[5, 5])
    frame.attrs["receipt"] = "r"
    before = frame.copy(deep=True)
    records, has_real_ids = as_records(frame)
    assert (rows_of(records), has_real_ids) == ([["id", "name"], ["7", None], ["8", "Bo"]], True)
    assert records.attrs == {"receipt": "r"}
    records.attrs.clear()
    pd.testing.assert_frame_equal(frame, before)
    assert frame.attrs == {"receipt": "r"}


FRAME = pd.DataFrame({"id": ["a", "b"], "name": ["Ann", "Bo"]})


@pytest.mark.parametrize(
    "frame",
    [
        FRAME.set_index("id"),
        FRAME.set_index("id", drop=False),
        FRAME.set_index(["name", "id"]),
        FRAME.set_index("id")["name"],
        FRAME.to_dict("records"),
        (row for row in FRAME.to_dict("records")),
        pa.Table.from_pandas(FRAME),
    ],
)
def test_records_in_each_form_that_users_hold(frame):
    records, has_real_ids = as_records(frame)
    assert (rows_of(records), has_real_ids) == (rows_of(FRAME), True)


def test_entries_from_the_sdk_flatten_in_a_frame_too():
    entries = [
        {"id": "a", "properties": {"attribute-type": "/x", "property-c.age": "41", "property-id": "7"}}
    ]
    for frame in (entries, pd.DataFrame(entries)):
        assert rows_of(as_records(frame)[0]) == [["id", "c.age", "properties.id"], ["a", "41", "7"]]


def test_column_names_become_distinct_text():
    frame = pd.DataFrame([list("abcd")], columns=[0, "name", "name", ("home", "city")])
    assert rows_of(as_records(frame)[0]) == [["id", "0", "name", "name.1", "home.city"], ["1", *"abcd"]]


def test_ids_from_another_column_lose_nothing():
    frame = pd.DataFrame({"id": ["x", "x"], "Key": [1, 2], "original_id": ["p", "q"]})
    assert rows_of(as_records(frame, id="key")[0]) == [
        ["id", "original_id.1", "original_id"],
        ["1", "x", "p"],
        ["2", "x", "q"],
    ]


def test_a_frame_with_no_rows_keeps_its_columns():
    assert rows_of(as_records(FRAME.iloc[:0])[0]) == [["id", "name"]]


@pytest.mark.parametrize(
    ("frame", "id", "message"),
    [
        (pd.DataFrame({"id": list("abcbb")}), None, "the id 'b' is repeated, in rows 2 and 4 .* 1 more"),
        (pd.DataFrame({"id": [1, "1"]}), None, "the id '1' is repeated"),
        (pd.DataFrame({"key": ["a", " ", None]}), "key", "'key': the id is missing in row 2 .* 1 more"),
        (FRAME, "nmae", "no column 'nmae' .* Did you mean 'name'"),
        (pd.DataFrame({"a": pd.Series(["\ud800"], dtype=object)}), None, "surrogate"),
        (["Ann", "Bo"], None, "record 1 is a list or a lone value"),
        ([], None, "no records"),
        (7, None, "not a int"),
    ],
)
def test_records_that_cannot_be_used_name_the_cause(frame, id, message):
    with pytest.raises(InputError, match=message):
        as_records(frame, id)
