"""Writes tables: those of an output folder, and the data files of `pull` and `prepare`.

The CSV files of an output folder are safe to open in a spreadsheet.
"""

import csv
import gzip
import os
from collections.abc import Iterator, Mapping
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO, cast

import orjson
import pandas as pd
import pyarrow as pa
import pyarrow.csv as arrow_csv
import pyarrow.parquet as parquet

from cluedin_steward.columns.frames import text_array
from cluedin_steward.disk.atomic import replacing
from cluedin_steward.disk.spreadsheet_text import defuse
from cluedin_steward.errors import InputError
from cluedin_steward.publisher import file_names
from cluedin_steward.publisher.file_names import Writers

# Enough to spread the cost of a batch, while only a small part of a large table is converted at once.
_ROWS_AT_A_TIME = 16_384


def table_writers(tables: Mapping[str, pd.DataFrame], as_parquet: bool) -> Writers:
    """For tables by the names of their CSV files."""
    writers: Writers = {}
    for name, frame in tables.items():
        writers[name] = partial(write_report_csv, frame)
        if as_parquet:
            writers[file_names.AS_PARQUET[name]] = partial(write_report_parquet, frame)
    return writers


def write_report_parquet(frame: pd.DataFrame, path: Path) -> None:
    """Every column is plain text, so that a warehouse gets the same types each night."""
    table = pa.table({name: text_array(values) for name, values in frame.items()})
    parquet.write_table(table, path, store_schema=False)


def write_report_csv(frame: pd.DataFrame, path: Path) -> None:
    columns = [
        pa.array(values) if values.dtype == float else defuse(text_array(values))
        for _, values in frame.items()
    ]
    # Arrow would put every header in quotes, which a script that checks the first line does not expect.
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerow(defuse(text_array(list(frame.columns))).to_pylist())
    with path.open("ab") as file:
        options = arrow_csv.WriteOptions(include_header=False, batch_size=_ROWS_AT_A_TIME)
        arrow_csv.write_csv(pa.table(columns, names=list(frame.columns)), file, options)


# Writes records as the data files of `pull` and `prepare`, with every value as it is.


# The default of 9 is far slower, for files that are little smaller.
_GZIP_LEVEL = 3
_TEXT_ENDINGS = (".csv", ".tsv", ".json", ".jsonl", ".ndjson")


def check_ending(path: Path) -> None:
    """Lets a command refuse a file name before it does the work."""
    name = path.name.lower()
    if not name.endswith((".parquet", ".xlsx")) and not name.removesuffix(".gz").endswith(_TEXT_ENDINGS):
        raise InputError(
            f"{path} has no ending that names a format. End it in .csv, .tsv, .json or .jsonl, "
            "with or without .gz, or in .parquet or .xlsx."
        )


def write_table(frame: pd.DataFrame, path: str | os.PathLike[str]) -> None:
    """Write the format that the path's ending names. The file is replaced whole or not at all."""
    path = Path(path).expanduser()
    check_ending(path)
    table = pa.table({name: text_array(frame[name]) for name in frame.columns})
    name = path.name.lower()
    try:
        with replacing(path) as temporary:
            if name.endswith(".xlsx"):
                _write_workbook(table, temporary)
            elif name.endswith(".gz"):
                with (
                    temporary.open("wb") as file,
                    gzip.GzipFile("", "wb", _GZIP_LEVEL, file, mtime=0) as packed,
                ):
                    _write(table, cast(IO[bytes], packed), name.removesuffix(".gz"))
            else:
                with temporary.open("wb") as file:
                    _write(table, file, name)
    except OSError as error:
        raise InputError(
            f"{path} cannot be written: {error.strerror or error}. Free some space, or choose another place."
        ) from None


def _write(table: pa.Table, file: IO[bytes], name: str) -> None:
    if name.endswith(".parquet"):
        parquet.write_table(table, file)
    elif name.endswith((".csv", ".tsv")):
        delimiter = "," if name.endswith(".csv") else "\t"
        arrow_csv.write_csv(table, file, arrow_csv.WriteOptions(delimiter=delimiter))
    elif name.endswith(".json"):
        file.write(b"[")
        file.writelines((b",\n" if at else b"\n") + orjson.dumps(row) for at, row in enumerate(_rows(table)))
        file.write(b"\n]\n")
    else:
        file.writelines(orjson.dumps(row) + b"\n" for row in _rows(table))


def _rows(table: pa.Table) -> Iterator[dict[str, str | None]]:
    for batch in table.to_batches(_ROWS_AT_A_TIME):
        yield from batch.to_pylist()


def _write_workbook(table: pa.Table, path: Path) -> None:
    from cluedin_steward.disk.sheets import new_workbook

    with new_workbook(path) as workbook:
        sheet = workbook.add_worksheet("Records")
        for number, values in enumerate(chain([table.column_names], map(dict.values, _rows(table)))):
            for column, value in enumerate(values):
                if value and sheet.write_string(number, column, value):
                    raise InputError(
                        f"Row {number + 1:,} does not fit in a workbook, which holds 1,048,576 rows, and "
                        "32,767 characters in a cell. Write CSV or Parquet instead."
                    )
