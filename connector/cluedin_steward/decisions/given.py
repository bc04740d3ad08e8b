"""Verdicts as stewards hand them in: a file, a frame or a list."""

from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import pandas as pd

from cluedin_steward.decisions.chronology import in_time_order
from cluedin_steward.decisions.rows import COLUMNS, REQUIRED, column_name, tidied, to_verdict
from cluedin_steward.decisions.verdicts import Pair, Verdict
from cluedin_steward.errors import InputError
from cluedin_steward.frames import text_array
from cluedin_steward.loader.files import read_table
from cluedin_steward.loader.records import as_records
from cluedin_steward.matcher.links import SUSPENDED

Given: TypeAlias = str | PathLike[str] | pd.DataFrame | Iterable[Sequence[Any] | Mapping[str, Any]]

_MOST_PROBLEMS_NAMED = 10


class Handed(NamedTuple):
    verdicts: list[Verdict]
    asked_again: set[Pair]
    """The pairs whose rows told the steward that an earlier verdict was suspended."""


def given_verdicts(given: Given) -> Handed:
    if isinstance(given, str | PathLike):
        return verdicts_in_file(Path(given))
    frame = given if isinstance(given, pd.DataFrame) else _frame_of(given)
    return _verdicts(_rows(frame, "The table of verdicts"), "The table of verdicts")


def verdicts_in_file(path: Path, sheet: str | None = None) -> Handed:
    table = read_table(path, sheet=sheet, expected=REQUIRED)
    rows = _rows(table, str(path))
    # The ids of a workbook, or of a copy of pairs.csv, are exact as they come.
    if path.suffix.lower() in (".csv", ".tsv", ".txt") and "action" not in table:
        rows = {number: tidied(row) for number, row in rows.items()}
    return _verdicts(rows, str(path))


def _frame_of(items: Iterable[Sequence[Any] | Mapping[str, Any]]) -> pd.DataFrame:
    rows = []
    for item in [items] if isinstance(items, Mapping) else items:
        if isinstance(item, Mapping):
            rows.append(dict(item))
        elif isinstance(item, tuple | list) and len(item) == len(REQUIRED):
            rows.append(dict(zip(REQUIRED, item, strict=True)))
        else:
            raise InputError(f"{item!r} is not a verdict. Give a list of (left_id, right_id, verdict).")
    return pd.DataFrame(rows, columns=None if rows else REQUIRED, dtype=object)


def _rows(table: pd.DataFrame, source: str) -> dict[int, Mapping[str, str]]:
    """The rows that hold a verdict, by their place in the table."""
    if any(table.index.names):
        table = table.reset_index(allow_duplicates=True)
    headers = {column_name(header): header for header in table.columns}
    if missing := [name for name in REQUIRED if name not in headers]:
        raise InputError(f"{source} has no column {', '.join(missing)}. It needs {', '.join(REQUIRED)}.")
    if repeated := [name for name in REQUIRED if f"{name}.1" in headers]:
        raise InputError(f"{source} has the column {repeated[0]} twice. Keep one of them.")
    read = [name for name in (*COLUMNS, "rule") if name in headers]
    known = pd.DataFrame({name: table[headers[name]].array for name in read})
    known = known[known["verdict"].notna()]
    if known.empty:
        return {}
    text, _ = as_records(known.reset_index(drop=True))
    cells = zip(*(text_array(text[name]).fill_null("").to_pylist() for name in known), strict=True)
    return {n + 1: dict(zip(known, row, strict=True)) for n, row in zip(known.index, cells, strict=True)}


def _verdicts(rows: Mapping[int, Mapping[str, str]], source: str) -> Handed:
    verdicts, asked_again, problems = [], set(), []
    for number, row in rows.items():
        try:
            if verdict := to_verdict(row):
                verdicts.append(verdict)
                if row.get("rule") == SUSPENDED:
                    asked_again.add(verdict.pair)
        except ValueError as error:
            problems.append(f"{source}, row {number} below the header: {error}")
    if problems:
        unnamed = len(problems) - _MOST_PROBLEMS_NAMED
        more = f"{unnamed:,} more rows are wrong. " if unnamed > 0 else ""
        raise InputError("\n".join([*problems[:_MOST_PROBLEMS_NAMED], f"{more}Nothing was saved."]))
    return Handed(in_time_order(verdicts), asked_again)
