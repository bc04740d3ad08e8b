"""Values, rows and Arrow tables of any type -> the text that a user would expect to see."""

import datetime as dt
import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from itertools import islice
from types import NoneType
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.columns.frames import TEXT, text_array
from cluedin_steward.errors import InputError

NamedColumns = list[tuple[str, pa.Array]]

_LIST_SEPARATOR = ", "
# Enough to hide the cost of a call into Arrow, while Python's strings for them take little memory.
_ROWS_IN_A_BATCH = 20_000
_UNNAMED_PANDAS_INDEX = re.compile(r"__index_level_\d+__")


def cell_text(value: Any) -> str | None:
    if isinstance(value, str):
        return value or None
    if value is None or value is pd.NA or value is pd.NaT:
        return None
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, float | np.floating):  # Adding zero turns -0 into 0.
        return None if math.isnan(value) else np.format_float_positional(value + type(value)(0), trim="-")
    if isinstance(value, Decimal):
        return None if value.is_nan() else f"{value:f}"
    if isinstance(value, dt.datetime | np.datetime64):
        return _moment_text(value)
    if isinstance(value, bytes):
        return _bytes_text(value)
    if isinstance(value, Mapping):
        return (
            json.dumps(dict(value), ensure_ascii=False, default=cell_text, skipkeys=True) if value else None
        )
    if isinstance(value, list | tuple | np.ndarray | set | frozenset):
        items = [text for item in value if (text := cell_text(item))]
        return _LIST_SEPARATOR.join(sorted(items) if isinstance(value, set | frozenset) else items) or None
    return str(value)


def _moment_text(moment: dt.datetime | np.datetime64) -> str | None:
    """The wall-clock time, or the date alone at midnight: that is how frames and workbooks hold dates."""
    if isinstance(moment, np.datetime64):
        return cell_text(moment.astype("datetime64[us]").item())
    text = dt.datetime.isoformat(moment.replace(tzinfo=None), sep=" ")
    return text.rstrip("0") if "." in text else text.removesuffix(" 00:00:00")


def _bytes_text(value: bytes) -> str | None:
    try:
        return value.decode() or None
    except UnicodeDecodeError:
        return value.hex()  # such as a binary id, which must stay distinct


def texts_of(values: Iterable[Any]) -> pa.Array:
    cells = list(values)
    try:
        texts = pa.array(
            cells if set(map(type, cells)) <= {str, NoneType} else list(map(cell_text, cells)), TEXT
        )
    except UnicodeEncodeError as error:
        raise InputError(
            f"The value {error.object[:60]!a} holds half of a surrogate pair, which is not text. "
            "Export the records again, or remove that character."
        ) from None
    return empty_as_null(texts)


def table_columns(table: pa.Table) -> NamedColumns:
    """The columns as text. A struct gives a column for each of its fields, under a dotted name."""
    while any(pa.types.is_struct(kind) for kind in table.schema.types):
        table = table.flatten()
    named = zip(table.column_names, table.columns, strict=True)
    return [
        (name.strip(), column_text(column))
        for name, column in named
        if not _UNNAMED_PANDAS_INDEX.fullmatch(name)
    ]


def column_text(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    """`cell_text` of a whole Arrow column. Arrow does the work where it writes the same text."""
    kind = column.type
    if pa.types.is_dictionary(kind):
        return column_text(column.cast(kind.value_type))
    if pa.types.is_timestamp(kind):
        return _moments_text(column)
    if pa.types.is_float32(kind) or pa.types.is_float64(kind):
        return _floats_text(column)
    is_text = pa.types.is_string(kind) or pa.types.is_large_string(kind) or pa.types.is_null(kind)
    if is_text or pa.types.is_integer(kind) or pa.types.is_boolean(kind) or pa.types.is_date(kind):
        return empty_as_null(text_array(column))
    return texts_of(column.to_pylist())


def _moments_text(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    local = pc.local_timestamp(column) if column.type.tz else column
    text = text_array(local.cast(pa.timestamp("us"), safe=False))
    return pc.replace_substring_regex(text, r"(?: 00:00:00)?\.0+$|(\.\d*[1-9])0+$", r"\1")


def _floats_text(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    numbers = np.asarray(column)
    text = text_array(pa.array(numbers, from_pandas=True))
    # Arrow gives long numbers, such as phone numbers, an exponent.
    is_odd = pc.match_substring_regex(text, "e|^-0$").fill_null(False)
    return pc.replace_with_mask(text, is_odd, texts_of(numbers[np.asarray(is_odd)]))


def columns_of_rows(rows: Iterator[Sequence[str]], width: int) -> list[pa.Array]:
    """Turns rows into columns, in batches, so that a large table is never all held as Python's strings."""
    chunks: list[list[pa.Array]] = [[] for _ in range(width)]
    while batch := list(islice(rows, _ROWS_IN_A_BATCH)):
        for column, cells in zip(chunks, zip(*batch, strict=True), strict=True):
            column.append(pa.array(cells, TEXT))
    return [text_array(pa.chunked_array(column, TEXT)) for column in chunks]


def empty_as_null(text: pa.Array) -> pa.Array:
    is_empty = pc.equal(pc.binary_length(text), 0)
    return pc.if_else(is_empty, pa.scalar(None, TEXT), text) if pc.any(is_empty).as_py() else text
