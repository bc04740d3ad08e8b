"""What a look-up does in its own way, because it has few values, gives what the usual way gives."""

import re

import numpy as np
import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

import cluedin_steward as steward
from cluedin_steward.columns import arrays
from cluedin_steward.columns.arrays import texts, utf8_buffers
from cluedin_steward.columns.folding import fold
from cluedin_steward.fields.recipe import join_columns
from cluedin_steward.kinds.comparing.measures import _date_parts
from cluedin_steward.kinds.comparing.spelling import combine
from tests.support import made_up_tables

FEW_VALUES = st.lists(st.none() | st.text("aB é-\n😀", max_size=4), max_size=6).map(texts)
STEPS = [
    fold,
    arrays.squeeze,
    arrays.lengths,
    lambda values: arrays.not_ascii(values.fill_null("")),
    lambda values: arrays.among(values, ["a", "", "é"]),
    lambda values: arrays.matches(values, r"^\pL+$"),
    lambda values: arrays.matches(values, r"(?i)\bb|-$"),
    lambda values: arrays.trimmed(values, "- "),
    lambda values: join_columns([values, values[::-1], values]),
    lambda values: join_columns([values, values], [np.arange(len(values)) == place for place in (1, 4)]),
]


@given(FEW_VALUES)
def test_python_does_to_few_values_what_arrow_does_to_many(values):
    few = [pa.array(step(values)).to_pylist() for step in STEPS]
    # The values come at both ends, because one step reverses them.
    many = pa.concat_arrays([values, texts(["x" * 100] * 100), values])
    assert few == [pa.array(step(many)).to_pylist()[: len(values)] for step in STEPS]


@given(st.lists(st.from_regex(r"[12x][09]\d\d([-/][01x]\d(-[0-4]\d0?)?)?", fullmatch=True)).map(texts))
def test_a_kernel_reads_dates_as_a_pattern_does(values):
    expected = np.full((len(values), 4), np.nan)
    for row, text in zip(expected, values.to_pylist(), strict=True):
        if re.fullmatch(r"\d{4}", text, re.ASCII):
            row[3] = int(text)
        elif re.fullmatch(r"\d{4}-(0\d|1[0-2])-([0-2]\d|3[01])", text, re.ASCII):
            row[:3] = list(map(int, text.split("-")))
    assert np.array_equal(_date_parts(*utf8_buffers(values)), expected, equal_nan=True)


def test_a_kernel_combines_hashes_as_numpy_does():
    one, other = np.random.default_rng(0).integers(0, 2**64, (2, 5, 4), np.uint64)
    mixed = (one.T ^ (one.T >> np.uint64(31))) * np.uint64(0xBF58476D1CE4E5B9) + other[:, 0]
    expected = (mixed ^ (mixed >> np.uint64(29))) * np.uint64(0x94D049BB133111EB) | np.uint64(1)
    assert np.array_equal(combine(one.T, other[:, 0]), expected)


def test_reasons_and_conflicts_are_the_same_without_their_short_cuts(monkeypatch):
    records = made_up_tables.with_look_alikes(made_up_tables.people(60, 1)[0], 0.3)
    index, queries = steward.index(records), records.drop(columns="id")[::6].to_dict("records")
    quick = [index.candidates(query) for query in queries]
    monkeypatch.setattr("cluedin_steward.matcher.scoring.reasons._FEW_PAIRS", 0)
    monkeypatch.setattr("cluedin_steward.matcher.scoring.conflicts._NEVER_OF_PEOPLE", ())
    assert quick == [index.candidates(query) for query in queries]
