"""The index as users call it."""

import threading
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from cluedin_steward.arrays import among, texts
from cluedin_steward.column_names import find_column
from cluedin_steward.errors import InputError, nearest_hint
from cluedin_steward.frames import ID, text_array, text_series
from cluedin_steward.loader.cell_text import NamedColumns, texts_of
from cluedin_steward.loader.dicts import flatten_records
from cluedin_steward.loader.records import as_records
from cluedin_steward.lookup.contents import Contents
from cluedin_steward.lookup.index_file import (
    check_destination,
    damaged,
    is_of_this_version,
    read_index_file,
    write_index_file,
)
from cluedin_steward.lookup.ranking import Candidate, best_candidates
from cluedin_steward.lookup.stored_form import renewed, restored_contents, stored_form
from cluedin_steward.progress import log

_MOST_CANDIDATES = 10_000
_TEXT = pd.StringDtype("pyarrow")


class RecordIndex:
    """Known records, ready to be searched for the duplicates of a new one. Threads may share it."""

    def __init__(self, contents: Contents, input_files: tuple[Path, ...] = ()) -> None:
        self._contents, self._input_files = contents, input_files
        self._changing = threading.Lock()

    def __len__(self) -> int:
        return self._contents.known.count

    def __repr__(self) -> str:
        records = f"{len(self):,} record{'s' * (len(self) != 1)}"
        return f"An index of {records}, to look up by any of: {', '.join(self.columns)}"

    @property
    def columns(self) -> tuple[str, ...]:
        """The columns that are compared."""
        return self._contents.job.compared_columns

    def look_up(self, record: Mapping[str, Any] | pd.Series, limit: int = 5) -> pd.DataFrame:
        """The known records most like this one, best first, with `id`, `score`, `action` and `reason`.

        Args:
            record: Values for any of the columns. Those that the job does not compare are ignored.
            limit: The most rows to return.
        """
        if not isinstance(limit, Integral) or not 1 <= limit <= _MOST_CANDIDATES:
            raise InputError(f"`limit` is a whole number from 1 to {_MOST_CANDIDATES:,}, not {limit!r}.")
        contents = self._contents
        columns = _spelt_as_indexed(contents, _columns_of_one(record, (ID, *contents.columns)))
        query = contents.reader.read_query(columns, contents.known)
        return _as_frame(best_candidates(contents, query, int(limit)))

    def add(self, records: Any) -> list[str]:
        """Add records, and return their ids. A record with a known id takes the place of the old one.

        Args:
            records: A frame, rows as dicts, or one dict. They may lack any column but the ids.
        """
        records = [dict(records)] if isinstance(records, Mapping | pd.Series) else records
        records = list(records) if isinstance(records, Iterator) else records
        if isinstance(records, list | tuple | pd.DataFrame) and not len(records):
            return []
        with self._changing:
            contents, table = _with_ids(self._contents, records)
            ids = text_array(table[ID])
            columns = _spelt_as_indexed(contents, [(name, text_array(table[name])) for name in table])
            self._contents = contents.with_added(contents.reader.read(ids, columns, contents.known))
        return ids.to_pylist()

    def remove(self, ids: Any) -> None:
        """Remove the records with these ids, or with this one. If any id is unknown, none is removed."""
        ids = ids[ID] if isinstance(ids, pd.DataFrame) and ID in ids else ids
        wanted = texts_of(ids if isinstance(ids, Iterable) and not isinstance(ids, str | bytes) else [ids])
        wanted = wanted.fill_null("").unique()
        with self._changing:
            contents = self._contents
            held = pa.concat_arrays(
                [own.records.ids.take(own.rows_of_ids(wanted)) for own in contents.known.segments]
            )
            if len(held) < len(wanted):
                unknown = wanted[int(among(wanted, held).argmin())]
                raise InputError(f"The index has no record with the id '{unknown}', so nothing was removed.")
            self._contents = contents.without(wanted)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the index to one file, which only its owner can read. An earlier file is replaced whole."""
        path = Path(path).expanduser()
        check_destination(path, self._input_files)
        with self._changing:
            self._contents = self._contents.erased()
            write_index_file(path, *stored_form(self._contents))


def open_index(path: str | PathLike[str]) -> RecordIndex:
    """Read an index that `steward index` or `index.save` wrote."""
    path = Path(path).expanduser()
    header, arrays = read_index_file(path)
    try:
        contents, is_current = restored_contents(header, arrays), is_of_this_version(header)
    except (KeyError, TypeError, ValueError):
        raise damaged(path) from None
    if not is_current:
        log.info("Another version made %s, so its keys are made anew. Save it again to skip this wait.", path)
    return RecordIndex(contents if is_current else renewed(contents))


def _columns_of_one(record: Any, columns: tuple[str, ...]) -> NamedColumns:
    if isinstance(record, pd.DataFrame) and len(record) == 1:
        record = record.to_dict("records")[0]
    if not isinstance(record, Mapping | pd.Series):
        raise InputError(
            f"A record to look up is a dict of columns and values, not a {type(record).__name__}. "
            "For a table, look up each of frame.to_dict('records')."
        )
    named = dict(record)
    if not all(
        name in columns and not isinstance(value, dict | list | tuple) for name, value in named.items()
    ):
        return flatten_records([named], "The record")
    values = texts_of(named.values())
    return [(name, values[at : at + 1]) for at, name in enumerate(named)]


def _spelt_as_indexed(contents: Contents, named: NamedColumns) -> dict[str, pa.Array]:
    """The compared columns among these that have any values."""
    compared, known = contents.job.compared_columns, (*contents.columns, contents.id_column, ID)
    columns: dict[str, pa.Array] = {}
    for name, values in named:
        column = name if name in known else find_column(name, dict.fromkeys(known))
        if column is None:
            raise InputError(f"The index has no column '{name}'. {nearest_hint(name, contents.columns)}")
        if column in columns:
            raise InputError(f"The column '{column}' is given twice. Leave one out.")
        columns[column] = values
    if columns.keys().isdisjoint(compared):
        raise InputError(f"No column that the index compares is given. Give any of: {', '.join(compared)}.")
    return {name: values for name, values in columns.items() if name in compared and not _is_blank(values)}


def _is_blank(values: pa.Array) -> bool:
    return values.null_count == len(values)


def _with_ids(contents: Contents, records: Any) -> tuple[Contents, pd.DataFrame]:
    """The new records as a table of text. Where the known ones are numbered, the numbers go on."""
    if contents.last_row_number is None:
        return contents, as_records(records, contents.id_column)[0]
    table, has_ids = as_records(records)
    last = contents.last_row_number
    if has_ids:
        numbers = (int(own) for own in table[ID] if own.isdecimal() and len(own) < 19)
        return replace(contents, last_row_number=max(last, max(numbers, default=0))), table
    table[ID] = text_series(texts(map(str, range(last + 1, last + 1 + len(table)))))
    return replace(contents, last_row_number=last + len(table)), table


def _as_frame(candidates: list[Candidate]) -> pd.DataFrame:
    ids, scores, actions, reasons = zip(*candidates, strict=True) if candidates else [()] * 4
    columns = _text(ids), np.array(scores, np.float64), _text(actions), _text(reasons)
    return pd.DataFrame(dict(zip(Candidate._fields, columns, strict=True)), copy=False)


def _text(values: Iterable[str]) -> Any:
    return _TEXT.__from_arrow__(pa.array(values, pa.string()))
