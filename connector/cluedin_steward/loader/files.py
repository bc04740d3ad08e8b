"""A user's file, in any format -> a frame of text."""

import gzip
import os
import re
import zlib
from collections.abc import Iterable
from io import BytesIO
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.columns.frames import text_array, text_frame
from cluedin_steward.columns.names import column_key, numbered_apart
from cluedin_steward.disk.spreadsheet_text import restore
from cluedin_steward.disk.user_files import decode, read_bytes, without_code_fence
from cluedin_steward.errors import InputError
from cluedin_steward.loader.cell_text import NamedColumns, table_columns
from cluedin_steward.loader.delimited import arrow_copy, read_delimited
from cluedin_steward.loader.file_limits import MAX_CELL_BYTES, check_column_count, check_unpacked_size
from cluedin_steward.loader.json_records import read_json
from cluedin_steward.runtime.progress import log

_GZIP, _ZIP, _OLD_OFFICE, _PARQUET = b"\x1f\x8b", b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1\x15"
_STARTS_AS_JSON = re.compile(r'\s*(?:\[\s*)?\{\s*"')
_STARTS_AS_MARKUP = re.compile(r"\s*<(?:!doctype|html|\?xml)", re.IGNORECASE)
_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0e-\x1f]")
# Enough of a file's start to show whether it is text.
_CHARACTERS_CHECKED = 10_000
# A warning lists this many renamed columns, so that it stays one line.
_NAMES_SHOWN = 5
_GROUP_ID = r"^'?[\pL\pN_-]+\.[0-9a-z]+$"


def read_table(
    path: str | os.PathLike[str],
    *,
    sheet: str | None = None,
    encoding: str | None = None,
    expected: Iterable[str] = (),
) -> pd.DataFrame:
    """Read CSV, TSV, XLSX, Parquet, JSON or JSON Lines. Every value is text, and an empty one is null.

    `expected` are column names that help to find the header and the sheet. The file need not have them.
    """
    path = Path(path).expanduser()
    named = _read_columns(path, sheet, encoding, {column_key(name) for name in expected})
    if _is_our_report(named):
        names = restore(text_array([name for name, _ in named])).to_pylist()
        named = [(name, restore(values)) for name, (_, values) in zip(names, named, strict=True)]
    _check_cells(named, path)
    return text_frame(_under_unique_names(named, path))


def _read_columns(path: Path, sheet: str | None, encoding: str | None, expected: set[str]) -> NamedColumns:
    """Reads the format that the file's first bytes show, or else the one that its ending names."""
    data = _unpack(read_bytes(path), path)
    name = path.name.lower().removesuffix(".gz")
    if data.startswith(_OLD_OFFICE):
        raise InputError(
            f"{path} is an old XLS workbook, or has a password. Save it as XLSX with no password."
        )
    if data.startswith(_ZIP) or name.endswith((".xlsx", ".xlsm")):
        from cluedin_steward.loader.xlsx_sheets import read_workbook

        return read_workbook(data, path, sheet, expected)
    if data.startswith(_PARQUET) or name.endswith(".parquet"):
        return _read_parquet(data, path)
    # A large file is held in one form at a time. DOS tools end a file with Ctrl-Z.
    text = without_code_fence(decode(data, path, encoding).removesuffix("\x1a"))
    del data
    _check_is_text(text, path)
    if name.endswith((".json", ".jsonl", ".ndjson")) or _STARTS_AS_JSON.match(text):
        return read_json(text, path)
    utf8 = text.encode()
    del text
    return read_delimited(utf8, path, expected)


def _read_parquet(data: bytes, path: Path) -> NamedColumns:
    from pyarrow.parquet import ParquetFile

    try:
        file = ParquetFile(pa.BufferReader(arrow_copy(data)))
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        check_column_count(path, file.metadata.num_columns)
        check_unpacked_size(path, len(data), sum(group.total_byte_size for group in groups))
        return table_columns(file.read())
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{path} is truncated, damaged or not Parquet ({error}). Export it again.") from None


def _unpack(data: bytes, path: Path) -> bytes:
    if not data.startswith(_GZIP):
        return data
    unpacked = BytesIO()
    try:
        with gzip.GzipFile(fileobj=BytesIO(data)) as file:
            # A few megabytes at a time, so that the limit is noticed before the memory is spent.
            while unpacked.write(file.read(1 << 22)):
                check_unpacked_size(path, len(data), unpacked.tell())
    except (EOFError, OSError, zlib.error) as error:
        raise InputError(
            f"{path} is a truncated or damaged gzip file ({error}). Copy or export it again."
        ) from None
    return unpacked.getvalue()


def _check_is_text(text: str, path: Path) -> None:
    """Refuses a web page or a binary file.

    A value may hold a stray control character. A header does not, and a binary file is full of them.
    """
    start = text[:_CHARACTERS_CHECKED]
    if _STARTS_AS_MARKUP.match(start):
        raise InputError(f"{path} is a web page or XML, not a table. Export the records as CSV or XLSX.")
    first_line = start.partition("\n")[0]
    # About one in ten random bytes is such a character. The limit is half that, and 20 more for a short file.
    is_full_of_controls = len(_CONTROL_CHARACTER.findall(start)) > 20 + len(start) / 20
    if "\0" in first_line or is_full_of_controls or start.startswith("%PDF-"):
        raise InputError(
            f"{path} is binary, not a table. Use CSV, TSV, XLSX, Parquet, JSON or JSON Lines. "
            "For UTF-16 text with no byte-order mark, add --encoding utf-16-le."
        )


def _is_our_report(named: NamedColumns) -> bool:
    """Is this groups.csv or pairs.csv, whose values may have been given an apostrophe?"""
    names = [name for name, _ in named]
    if names[:2] == ["group_id", "id"]:
        return bool(pc.all(pc.match_substring_regex(named[0][1], _GROUP_ID)).as_py())
    return names[:3] == ["left_id", "right_id", "action"]


def _under_unique_names(named: NamedColumns, path: Path) -> dict[str, pa.Array]:
    names = numbered_apart([name for name, _ in named])
    if renamed := [new for new, (old, _) in zip(names, named, strict=True) if new != old]:
        shown, others = renamed[:_NAMES_SHOWN], renamed[_NAMES_SHOWN:]
        more = f" and {len(others):,} more" if others else ""
        log.warning("%s repeats headings. The later columns are called %s%s.", path, ", ".join(shown), more)
    return {name: values for name, (_, values) in zip(names, named, strict=True)}


def _check_cells(named: NamedColumns, path: Path) -> None:
    for name, values in named:
        is_too_long = pc.greater(pc.binary_length(values), MAX_CELL_BYTES)
        if pc.any(is_too_long).as_py():
            row = pc.index(is_too_long, True).as_py() + 1
            raise InputError(
                f"{path}: '{name}' holds over {MAX_CELL_BYTES // 10**6} MB in row {row:,} below the header, "
                "which is the limit for a cell. Shorten it, or look for a stray quote."
            )
