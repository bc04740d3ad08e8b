"""Any user's frame -> records: a frame of text whose first column is `id`."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.columns.arrays import encode
from cluedin_steward.columns.frames import ID, text_array, text_frame
from cluedin_steward.columns.names import DISPLACED_ID, column_key, find_column, numbered_apart
from cluedin_steward.errors import InputError, nearest_hint
from cluedin_steward.loader.cell_text import NamedColumns, cell_text, table_columns, texts_of
from cluedin_steward.loader.json_records import flatten_records

Records: TypeAlias = pd.DataFrame | pd.Series | pa.Table | Iterable[Mapping[str, Any]]


def as_records(frame: Records, id: str | None = None) -> tuple[pd.DataFrame, bool]:
    """A new frame of text, and whether its ids are the user's own rather than row numbers."""
    named = _named_columns(frame)
    columns = dict(
        zip(numbered_apart([name for name, _ in named]), (values for _, values in named), strict=True)
    )
    if not columns:
        raise InputError("There are no records to compare: the table has no columns. Check how it was made.")
    id_column = _id_column(id, columns)
    if id_column is None:
        ids = text_array(pa.array(np.arange(1, len(next(iter(columns.values()))) + 1)))
    else:
        ids = columns.pop(id_column)
        _check_ids(ids, id_column)
    others = {
        numbered_apart([*columns, DISPLACED_ID])[-1] if name == ID else name: values
        for name, values in columns.items()
    }
    records = text_frame({ID: ids, **others})
    records.attrs = dict(getattr(frame, "attrs", {}))
    return records, id_column is not None


def id_of_second_table(id: str | None, table: Any) -> str | None:
    """`id` names a column of the first table, which the second need not have."""
    names = table.column_names if isinstance(table, pa.Table) else getattr(table, "columns", ())
    return id and find_column(id, [str(name) for name in names])


def _named_columns(frame: Records) -> NamedColumns:
    if isinstance(frame, pd.Series):
        frame = frame.to_frame("value" if frame.name is None else frame.name)
    if isinstance(frame, pd.DataFrame):
        return _frame_columns(frame)
    if isinstance(frame, pa.Table):
        return table_columns(frame)
    if hasattr(frame, "to_arrow"):  # such as a polars frame
        return table_columns(frame.to_arrow())
    if isinstance(frame, Iterable) and not isinstance(frame, str | bytes | Mapping):
        return flatten_records(frame, "The list of records")
    raise InputError(
        f"Records are a DataFrame, an Arrow table or a list of dicts, not a {type(frame).__name__}."
    )


def _frame_columns(frame: pd.DataFrame) -> NamedColumns:
    columns = [(_name_of(label), frame.iloc[:, at]) for at, label in enumerate(frame.columns)]
    taken = {column_key(name) for name, _ in columns}
    # A named index is data that set_index moved there. An unnamed one only counts rows.
    levels = [
        (_name_of(label), frame.index.get_level_values(at))
        for at, label in enumerate(frame.index.names)
        if label is not None and column_key(_name_of(label)) not in taken
    ]
    return [column for name, values in levels + columns for column in _series_columns(name, values)]


def _name_of(label: Any) -> str:
    parts = label if isinstance(label, tuple) else (label,)
    return ".".join(filter(None, map(cell_text, parts))).strip() or "column"


def _series_columns(name: str, values: pd.Series | pd.Index) -> NamedColumns:
    if pd.api.types.is_object_dtype(values):
        is_plain = pd.api.types.infer_dtype(values, skipna=True) == "string"
        if not is_plain and any(isinstance(value, dict) for value in values):
            return flatten_records(({name: value} for value in values), f"The column '{name}'")
    else:  # Arrow would show periods and intervals as the numbers that store them
        is_plain = not isinstance(values.dtype, pd.PeriodDtype | pd.IntervalDtype | pd.SparseDtype)
    if is_plain:
        # Arrow has no type for complex numbers, or for categories of several kinds.
        with suppress(pa.ArrowException, OverflowError, UnicodeEncodeError):
            return table_columns(pa.table({name: pa.array(values, from_pandas=True)}))
    return [(name, texts_of(values))]


def _id_column(id: str | None, columns: Mapping[str, pa.Array]) -> str | None:
    found = find_column(ID if id is None else str(id), columns)
    if found is None and id is not None:
        raise InputError(f"There is no column '{id}' to take the ids from. {nearest_hint(str(id), columns)}")
    return found


def _check_ids(ids: pa.Array, column: str) -> None:
    remedy = "Give each record an id of its own, or take the ids from another column with --id."
    is_blank = pc.utf8_is_space(ids).fill_null(True)
    if blanks := pc.sum(is_blank).as_py():
        row = pc.index(is_blank, True).as_py() + 1
        others = f", and in {blanks - 1:,} more" if blanks > 1 else ""
        raise InputError(
            f"Column '{column}': the id is missing in row {row} below the header{others}. {remedy}"
        )
    distinct, codes = encode(ids)
    if repeats := len(ids) - len(distinct):
        # Codes count up from 0 until the first repeat.
        again = int(np.argmax(codes != np.arange(len(codes))))
        others = f", and ids repeat in {repeats - 1:,} more" if repeats > 1 else ""
        raise InputError(
            f"Column '{column}': the id '{ids[again].as_py()}' is repeated, in rows {codes[again] + 1} and "
            f"{again + 1} below the header{others}. {remedy}"
        )
