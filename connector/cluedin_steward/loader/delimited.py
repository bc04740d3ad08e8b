"""CSV and TSV -> columns of text."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from cluedin_steward.columns.frames import TEXT, text_array
from cluedin_steward.errors import InputError
from cluedin_steward.loader import header
from cluedin_steward.loader.cell_text import NamedColumns, columns_of_rows, empty_as_null
from cluedin_steward.loader.file_limits import MAX_COLUMNS
from cluedin_steward.runtime.workers import on_another_core

# The one reader of rows of separated text, for tables and for the decisions file.
#
# Arrow reads regular files, but does not count lines, and lets a stray quote swallow the rows after it.
# This reader finds the header, and takes over when a file is irregular, to repair it or to name the line.


# The separator of a file of one column: a character that text does not hold.
_NO_SEPARATOR = "\x1f"

_LINE = re.compile(rb"([^\r\n]*)(?:\r\n?|\n|\Z)")
_QUOTED = rb'"([^"]*(?:""[^"]*)*)"'


@dataclass(slots=True)
class Row:
    cells: list[str]
    line: int
    end: int  # the offset of the next row
    has_open_quote: bool = False


def read_rows(data: bytes, separator: str, start: int = 0, line: int = 1) -> Iterator[Row]:
    """The rows of UTF-8 text, from the offset `start`, which is on line `line`.

    A cell is quoted only if quotes enclose all of it. Other quotes are text, as in `"Bud" Abbott`.
    """
    mark = re.escape(separator.encode())
    cell = re.compile(rb"(?: *%b *|([^%b\r\n]*))(?:(%b)|\r\n?|\n|\Z)" % (_QUOTED, mark, mark))
    while start < len(data):
        whole_line = _LINE.match(data, start)
        assert whole_line
        if b'"' in whole_line[1]:
            row = _quoted_row(data, cell, start, line)
            line += data.count(b"\n", start, row.end) or 1
        else:
            row = Row(whole_line[1].decode().split(separator, MAX_COLUMNS), line, whole_line.end())
            line += 1
        start = row.end
        yield row


def _quoted_row(data: bytes, cell: re.Pattern[bytes], start: int, line: int) -> Row:
    row = Row([], line, start)
    for match in islice(cell.finditer(data, start), MAX_COLUMNS + 1):
        quoted, plain, more = match.groups()
        if quoted is None:
            row.has_open_quote |= plain.startswith(b'"') and plain.count(b'"') % 2 == 1
        row.cells.append((plain if quoted is None else quoted.replace(b'""', b'"')).decode())
        row.end = match.end()
        if not more:
            break
    return row


_SEPARATORS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars"}
_SEP_LINE = re.compile(rb'"?sep=([\t -~])"?[,;\t]*(?:\r\n?|\n)', re.IGNORECASE)
# The header and the separator show at the start, and reading rows in Python is slow.
_SAMPLE_BYTES = 1_000_000


@dataclass(frozen=True)
class _TableLayout:
    """One way to read the top of a file."""

    separator: str
    sample: list[Row]
    header_at: int

    @property
    def header(self) -> Row:
        return self.sample[self.header_at]

    @property
    def rows(self) -> list[Row]:
        return [row for row in self.sample[self.header_at :] if header.filled(row.cells)]

    @property
    def even_rows(self) -> int:
        return sum(len(row.cells) == len(self.header.cells) for row in self.rows)

    @property
    def is_padded(self) -> bool:
        """Written as `id, name, city`, with a space after each separator."""
        return len(self.header.cells) > 1 and all(cell[:1] in ("", " ") for cell in self.header.cells[1:])


def read_delimited(data: bytes, path: Path, expected: Collection[str]) -> NamedColumns:
    """The named columns of UTF-8 text. `expected` holds the keys of headings that help to find the header."""
    layout = _find_layout(data, path, expected)
    header.accept([row.cells for row in layout.sample], layout.header_at, path, expected)
    _check_quotes(layout.header, layout, data, path)
    columns = _read_regular(data, layout) or _read_irregular(data, layout, path)
    return header.name_columns(layout.header.cells, columns, path)


def _find_layout(data: bytes, path: Path, expected: Collection[str]) -> _TableLayout:
    if declared := _SEP_LINE.match(data):
        return _layout_for(declared[1].decode(), data, path, expected, declared.end())

    def likeness(layout: _TableLayout) -> tuple[int, ...]:
        names = layout.header.cells
        return (
            header.expected_in(names, expected),
            header.common_names_in(names),
            layout.even_rows,
            len(names),
        )

    present = [separator for separator in _SEPARATORS if data.find(separator.encode(), 0, _SAMPLE_BYTES) >= 0]
    layouts = [_layout_for(separator, data, path, expected) for separator in present]
    one_column = _layout_for(_NO_SEPARATOR, data, path, expected)
    best = max(
        (layout for layout in layouts if _is_a_table(layout, expected)), key=likeness, default=one_column
    )
    if header.expected_in(one_column.header.cells, expected) > header.expected_in(
        best.header.cells, expected
    ):
        return one_column
    return best


def _layout_for(
    separator: str, data: bytes, path: Path, expected: Collection[str], start: int = 0
) -> _TableLayout:
    sample, occupied = [], 0
    for row in read_rows(data, separator, start, line=2 if start else 1):
        sample.append(row)
        occupied += any(map(str.strip, row.cells))
        if occupied == header.SAMPLE_ROWS or row.end > _SAMPLE_BYTES:
            break
    if not occupied:
        raise InputError(f"{path} is empty. It needs a header, and a row for each record.")
    return _TableLayout(separator, sample, header.find_header([row.cells for row in sample], expected))


def _is_a_table(layout: _TableLayout, expected: Collection[str]) -> bool:
    """False for a single column in which some values hold the separator, such as `Smith, John`."""
    names = layout.header.cells
    if len(names) == 1:
        return False
    first = next(row for row in layout.sample if header.filled(row.cells))
    if layout.header is first:
        return True
    if layout.is_padded and len(first.cells) == 1 and header.common_names_in(first.cells):
        return False
    if header.expected_in(names, expected) or header.common_names_in(names) > layout.is_padded:
        return True
    return not layout.is_padded and len(layout.rows) > 1 and layout.even_rows > len(layout.rows) / 2


def _read_regular(data: bytes, layout: _TableLayout) -> list[pa.Array] | None:
    """The rows below the header, if each has as many cells as it has and all quoting is by the book."""
    if layout.is_padded:
        return None
    body = arrow_copy(data, layout.header.end)
    has_quotes = data.find(b'"', layout.header.end) >= 0
    is_well_quoted = on_another_core(_is_well_quoted, body, layout.separator) if has_quotes else None
    names = [str(number) for number in range(len(layout.header.cells))]
    try:
        table = csv.read_csv(
            body,
            csv.ReadOptions(column_names=names, block_size=1 << 22),
            csv.ParseOptions(delimiter=layout.separator, newlines_in_values=has_quotes),
            csv.ConvertOptions(
                column_types=dict.fromkeys(names, TEXT),
                null_values=[""],
                strings_can_be_null=True,
                check_utf8=False,
            ),
        )
    except pa.ArrowInvalid:
        return None
    columns = [text_array(column) for column in table.columns]
    return columns if is_well_quoted is None or is_well_quoted.result() else None


def _is_well_quoted(body: pa.Buffer, separator: str) -> bool:
    mark = f"\\x{ord(separator):02x}"
    cell = rf'(?:"(?:[^"]|"")*"| *(?:[^ "{mark}\r\n][^{mark}\r\n]*)?)'
    offsets = pa.array([0, body.size], pa.int64()).buffers()[1]
    as_one_value = pa.Array.from_buffers(pa.large_binary(), 1, [None, offsets, body])
    return bool(pc.match_substring_regex(as_one_value, rf"^{cell}(?:[{mark}\r\n]{cell})*$")[0].as_py())


def _read_irregular(data: bytes, layout: _TableLayout, path: Path) -> list[pa.Array]:
    columns = columns_of_rows(_evened_rows(data, layout, path), len(layout.header.cells))
    return [empty_as_null(pc.utf8_trim(column, " ") if layout.is_padded else column) for column in columns]


def _evened_rows(data: bytes, layout: _TableLayout, path: Path) -> Iterator[list[str]]:
    """The rows below the header, each padded or cut to the header's width.

    Empty cells past the last named column may come and go. Any other difference is a ragged row.
    """
    width = len(layout.header.cells)
    named_width = max(number for number, name in enumerate(layout.header.cells, start=1) if name.strip())
    first_line = data.count(b"\n", 0, layout.header.end) or layout.header.line
    for row in read_rows(data, layout.separator, layout.header.end, first_line + 1):
        if row.has_open_quote:
            _check_quotes(row, layout, data, path)
        if len(row.cells) == width:
            yield row.cells
        elif len(row.cells) >= named_width and not header.filled(row.cells[width:]):
            yield row.cells[:width] + [""] * (width - len(row.cells))
        elif header.filled(row.cells):
            raise _ragged(row, named_width, layout, data, path)


def _check_quotes(row: Row, layout: _TableLayout, data: bytes, path: Path) -> None:
    # Tab-separated files and plain lists are often written with no quoting, so there a quote is text.
    is_cut_short = row.end == len(data) and not data.endswith((b"\n", b"\r"))
    if row.has_open_quote and (is_cut_short or layout.separator not in ("\t", _NO_SEPARATOR)):
        raise InputError(
            f"{path}, line {row.line}: a quote is opened and not closed. If the file is truncated, export it "
            'again. Otherwise put the whole value in quotes, and double ("") each quote inside it.'
        )


def _ragged(row: Row, width: int, layout: _TableLayout, data: bytes, path: Path) -> InputError:
    if len(row.cells) > width:
        remedy = f"Put values that hold {_SEPARATORS.get(layout.separator, 'the separator')} in quotes."
    elif data[row.end :].strip():
        remedy = "Add the missing cells, or put a value that holds a line break in quotes."
    else:
        remedy = "If the file is truncated, export it again. If this row is a footer, remove it."
    return InputError(
        f"{path}, line {row.line}: this row has {len(row.cells)} cell{'s' * (len(row.cells) > 1)}, "
        f"but the header on line {layout.header.line} has {width}. {remedy}"
    )


def arrow_copy(data: bytes, start: int = 0) -> pa.Buffer:
    """A copy in Arrow's own memory.

    A reader's thread may be the last to let go of its input. Releasing Python's bytes needs the GIL, and
    asking for that while Python exits aborts the process.
    """
    copy = pa.allocate_buffer(len(data) - start)
    with pa.FixedSizeBufferWriter(copy) as writer:
        writer.write(memoryview(data)[start:])
    return copy
