"""The tables of an output folder: as CSV, which is safe to open in a spreadsheet, and as Parquet."""

import csv
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.csv as arrow_csv
import pyarrow.parquet as parquet

from cluedin_steward.frames import text_array
from cluedin_steward.publisher import file_names
from cluedin_steward.spreadsheet_text import defuse

_ROWS_AT_A_TIME = 16_384


def table_writers(tables: Mapping[str, pd.DataFrame], as_parquet: bool) -> dict[str, Callable[[Path], None]]:
    """For tables by the names of their CSV files."""
    writers: dict[str, Callable[[Path], None]] = {}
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
