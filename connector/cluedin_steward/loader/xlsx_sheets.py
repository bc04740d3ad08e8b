"""A sheet of an XLSX workbook -> columns of text."""

import re
import zipfile
import zlib
from collections.abc import Collection, Iterator
from io import BytesIO
from itertools import islice
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from cluedin_steward.columns.names import find_column
from cluedin_steward.errors import InputError, nearest_hint
from cluedin_steward.loader import header
from cluedin_steward.loader.cell_text import NamedColumns, cell_text, columns_of_rows, empty_as_null
from cluedin_steward.loader.file_limits import MAX_SHEET_CELLS, check_unpacked_size
from cluedin_steward.runtime.progress import log

_FILLED_CELL = re.compile(rb' r="([A-Z]+)(\d{1,12})"[^<>/]*><[^/]')
# A cover sheet's notes fit on one screen. A longer column is a list of records.
_ROWS_OF_NOTES = 30
# The precision that Excel keeps. Further digits are noise of the binary fraction.
_EXCEL_DIGITS = 15


class _SheetWithHeader:
    """A sheet with its header found. Its other rows become text only if it is the one chosen."""

    def __init__(self, workbook: CalamineWorkbook, name: str, expected: Collection[str]) -> None:
        self.name = name
        self._cells = workbook.get_sheet_by_name(name)
        self.sample = list(self._first_rows())
        self.has_cells = any(map(header.filled, self.sample))
        self.header_at = header.find_header(self.sample, expected) if self.has_cells else 0
        self.header = self.sample[self.header_at] if self.has_cells else []
        self.has_records = any(map(header.filled, self.sample[self.header_at + 1 :]))
        self.expected_found = header.expected_in(self.header, expected)

    @property
    def is_notes(self) -> bool:
        """A few lines of prose, such as a cover sheet has."""
        is_short_list = len(self.sample) <= _ROWS_OF_NOTES and max(map(header.filled, self.sample)) == 1
        return is_short_list and not header.common_names_in(self.header)

    def _rows(self) -> Iterator[list[Any]]:
        return self._cells.iter_rows() if self._cells.height else iter([])

    def _first_rows(self) -> Iterator[list[str]]:
        occupied = 0
        for row in self._rows():
            yield [_text(value) for value in row]
            occupied += any(value != "" for value in row)
            if occupied == header.SAMPLE_ROWS:
                return

    def columns(self) -> list[pa.Array]:
        rows = (list(map(_text, row)) for row in islice(self._rows(), self.header_at + 1, None))
        return list(map(empty_as_null, columns_of_rows(rows, len(self.header))))


def read_workbook(data: bytes, path: Path, sheet: str | None, expected: Collection[str]) -> NamedColumns:
    try:
        _check_size(data, path)
        workbook = CalamineWorkbook.from_filelike(BytesIO(data))
        sheets = [_SheetWithHeader(workbook, name, expected) for name in _candidates(workbook, sheet, path)]
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(
            f"{path} is truncated, damaged or not an XLSX workbook ({error}). Save it again as XLSX or CSV."
        ) from None
    chosen = _choose(sheets, path)
    if len(sheets) > 1:
        log.info("Reading the sheet '%s' of %s", chosen.name, path)
    header.accept(chosen.sample, chosen.header_at, path, expected)
    return header.name_columns(chosen.header, chosen.columns(), path)


def _text(value: Any) -> str:
    if isinstance(value, float) and not value.is_integer():
        value = float(f"{value:.{_EXCEL_DIGITS}g}")  # Excel shows 0.1 + 0.2 as 0.3
    return value if isinstance(value, str) else cell_text(value) or ""


def _candidates(workbook: CalamineWorkbook, sheet: str | None, path: Path) -> list[str]:
    if sheet is None:
        return [
            each.name
            for each in workbook.sheets_metadata
            if each.typ == SheetTypeEnum.WorkSheet and each.visible == SheetVisibleEnum.Visible
        ]
    if found := find_column(sheet, workbook.sheet_names):
        return [found]
    raise InputError(f"{path} has no sheet '{sheet}'. {nearest_hint(sheet, workbook.sheet_names)}")


def _choose(sheets: list[_SheetWithHeader], path: Path) -> _SheetWithHeader:
    def fitness(sheet: _SheetWithHeader) -> tuple[int, bool, bool]:
        return sheet.expected_found, sheet.has_records, not sheet.is_notes

    used = [sheet for sheet in sheets if sheet.has_cells]
    if not used:
        raise InputError(f"{path} is empty. It needs a sheet with a header, and a row for each record.")
    best = [sheet for sheet in used if fitness(sheet) == max(map(fitness, used))]
    if len(best) > 1:
        names = ", ".join(f"'{sheet.name}'" for sheet in best)
        raise InputError(f"{path} has several sheets with data: {names}. Choose one with --sheet.")
    return best[0]


def _check_size(data: bytes, path: Path) -> None:
    with zipfile.ZipFile(BytesIO(data)) as archive:
        check_unpacked_size(path, len(data), sum(member.file_size for member in archive.infolist()))
        for member in archive.infolist():
            with archive.open(member) as part:
                rows, columns = _extent(part)
            if rows * columns > MAX_SHEET_CELLS:
                raise InputError(
                    f"A sheet of {path} reaches over {rows:,} rows and {columns:,} columns, and the limit is "
                    f"{MAX_SHEET_CELLS:,} cells. Delete stray cells far from the table, or save it as CSV."
                )


def _extent(part: IO[bytes]) -> tuple[int, int]:
    """The rows and columns up to the farthest value. calamine reserves memory for all the cells between."""
    rows, widest, tail = 0, b"", b""
    while chunk := part.read(1 << 22):
        if cells := _FILLED_CELL.findall(tail + chunk):
            letters, numbers = zip(*cells, strict=True)
            rows = max(rows, *map(int, set(numbers)))
            widest = max(widest, *set(letters), key=lambda name: (len(name), name))
        tail = chunk[-200:]  # A cell's tag may be cut in two by the end of a chunk.
    # Column letters count in base 26. Eight are far past the limit already.
    return rows, sum(
        (letter - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(widest[-8:]))
    )
