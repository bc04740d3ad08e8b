"""The one reader of rows of separated text, for tables and for the decisions file.

Arrow reads regular files, but does not count lines, and lets a stray quote swallow the rows after it.
This reader finds the header, and takes over when a file is irregular, to mend it or to name the line.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from cluedin_steward.loader.file_limits import MAX_COLUMNS

# The separator of a file of one column: a character that text does not hold.
NO_SEPARATOR = "\x1f"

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
