"""The decisions file on disk: a CSV that only grows, kept in whatever form it was last saved in."""

import csv
import io
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from cluedin_steward.decisions.chronology import is_dated
from cluedin_steward.decisions.durable import append_durably, replace_durably
from cluedin_steward.decisions.rows import (
    COLUMNS,
    REQUIRED,
    Decision,
    column_name,
    tidied,
    to_cells,
    to_merge_note,
    to_pick,
    to_verdict,
)
from cluedin_steward.decisions.verdicts import VERDICTS, Pair
from cluedin_steward.errors import InputError
from cluedin_steward.loader.csv_rows import Row, read_rows
from cluedin_steward.progress import log
from cluedin_steward.user_files import text_and_encoding

_HEADER = ",".join(COLUMNS).encode()
_MOST_TITLE_ROWS = 50
_BLANK = b"\xef\xbb\xbf\r\n "
_HIGH_BYTES = bytes(range(128, 256))


@dataclass(frozen=True)
class _FileLayout:
    encoding: str = "utf-8"
    separator: str = ","
    newline: str = "\n"
    columns: tuple[str, ...] = COLUMNS
    header_line: int = 1

    def lines(self, data: bytes) -> list[str]:
        return io.StringIO(data.decode(self.encoding, "replace"), newline="").readlines()

    def rows(self, lines: Iterable[str]) -> Iterator[Row]:
        return read_rows("".join(lines).encode(), self.separator)

    def encode(self, rows: Iterable[Sequence[str]]) -> bytes:
        text = io.StringIO()
        csv.writer(text, delimiter=self.separator, lineterminator=self.newline).writerows(rows)
        # An id that the file's code page cannot hold is kept by its row's exact_ids.
        return text.getvalue().encode(self.encoding, "replace")

    def last_line_start(self, data: bytes | bytearray) -> int:
        ends = [end.encode(self.encoding) for end in "\r\n"]
        return max((data.rfind(end) + len(end) for end in ends if end in data), default=0)


class DecisionsFile:
    """Reads and appends to the file. It remembers what it has read, so that it reads only new rows.

    Reading takes no lock and writes nothing. To append, hold the lock and `read` first.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self._layout = _FileLayout()
        self._data = bytearray()
        self._stamp: tuple[int, ...] | None = None

    def read(self) -> tuple[list[Decision], bool]:
        """The rows added since the last call, or all of them, and True, if the file was edited."""
        stamp = self._current_stamp()
        if stamp == self._stamp:
            return [], False
        data = self.path.read_bytes() if stamp else b""
        has_grown = bool(self._data) and self._ends_a_line() and data.startswith(self._data)
        if len(data) < len(",".join(REQUIRED)) and _HEADER.startswith(data.strip(_BLANK)):
            self._layout, self._data, self._stamp = _FileLayout(), bytearray(), stamp
            return [], True
        layout = self._layout if has_grown else self._find_layout(data)
        start, skip = (len(self._data), 0) if has_grown else (0, layout.header_line)
        try:
            decisions, is_torn = _parse(layout.lines(data[start:])[skip:], layout)
        except _RowError as error:
            line = len(layout.lines(data[:start])) + skip + error.line
            raise InputError(f"{self.path}, line {line}: {error}") from None
        if is_torn:
            log.warning("%s ends in a half-written line, which is left out.", self.path)
            data = data[: layout.last_line_start(data)]
        self._layout, self._data, self._stamp = layout, bytearray(data), stamp
        return decisions, not has_grown

    def append(self, decisions: Sequence[Decision]) -> None:
        """Put the rows on disk, all or none. Creates the file if need be."""
        cells = to_cells(decisions)
        if not cells.keys() <= set(self._layout.columns):
            self.rewrite({})
        layout, blank = self._layout, [""] * len(decisions)
        opening = [COLUMNS] if not self._data else [] if self._ends_a_line() else [()]
        rows = zip(*(cells.get(name, blank) for name in layout.columns), strict=True)
        added = layout.encode([*opening, *rows])
        append_durably(self.path, added, after=len(self._data))
        self._data += added
        self._stamp = self._current_stamp()

    def rewrite(self, times: Mapping[Pair, str]) -> None:
        """Add the columns that the file lacks, and give these pairs' undated rows a time. The rest stays."""
        old = self._layout
        missing = [name for name in COLUMNS if name not in old.columns]
        layout = replace(old, columns=(*old.columns, *missing))
        lines = old.lines(bytes(self._data))
        above, header = lines[: old.header_line - 1], lines[old.header_line - 1].rstrip("\r\n")
        top = "".join(above) + old.separator.join([header, *missing]) + old.newline
        rows = (row.cells for row in old.rows(lines[old.header_line :]))
        width = len(old.columns)
        padded = ([*(row + [""] * width)[:width], *[""] * len(missing), *row[width:]] for row in rows)
        data = top.encode(old.encoding, "replace") + layout.encode(
            _dated(row, layout, times) for row in padded
        )
        replace_durably(self.path, data)
        self._layout, self._data, self._stamp = layout, bytearray(data), self._current_stamp()

    def edited(self, edit: Callable[[Mapping[str, str]], Mapping[str, str] | None]) -> bytes:
        """The content that was read, with each row as `edit` returns it, or without it for None."""
        layout = self._layout
        lines = layout.lines(bytes(self._data))
        parts, start = ["".join(lines[: layout.header_line]).encode(layout.encoding, "replace")], 0
        body = "".join(lines[layout.header_line :]).encode()
        for row in read_rows(body, layout.separator):
            if (new := edit(old := dict(zip(layout.columns, row.cells, strict=False)))) is old:
                parts.append(body[start : row.end].decode().encode(layout.encoding, "replace"))
            elif new is not None:
                parts.append(layout.encode([[new.get(name, "") for name in layout.columns]]))
            start = row.end
        return b"".join(parts)

    def require_a_fresh_start(self) -> None:
        """Refuse a file without decisions unless it has just a header, because its verdicts may be lost."""
        if not self._data:
            problem = "is empty"
        elif any(map(_holds_a_cell, self._layout.lines(bytes(self._data))[self._layout.header_line :])):
            problem = "has rows, but none of them has a verdict"
        else:
            return
        raise InputError(
            f"The decisions file {self.path} {problem}. If stewards have given verdicts, restore them. "
            f"If not, leave just the line {','.join(REQUIRED)} in it."
        )

    def _current_stamp(self) -> tuple[int, ...]:
        try:
            status = self.path.stat()
        except FileNotFoundError:
            return ()
        return status.st_ino, status.st_size, status.st_mtime_ns

    def _ends_a_line(self) -> bool:
        return self._layout.last_line_start(self._data[-2:]) == 2

    def _find_layout(self, data: bytes) -> _FileLayout:
        # Appending needs the encoding itself. A letter cut in half at the end must not hide that it is UTF-8.
        text, encoding = text_and_encoding(data.rstrip(_HIGH_BYTES))
        for number, line in zip(range(1, _MOST_TITLE_ROWS), io.StringIO(text, newline=""), strict=False):
            for separator in ",;\t":
                columns = tuple(map(column_name, next(read_rows(line.encode(), separator)).cells))
                if set(REQUIRED) <= set(columns):
                    newline = "\r\n" if line.endswith("\r\n") else "\n"
                    return _FileLayout(encoding, separator, newline, columns, number)
        raise InputError(
            f"{self.path} is not a decisions file, which is a CSV with the columns {', '.join(REQUIRED)}. "
            "Name another file. To add the verdicts of a workbook, use `steward decide`."
        )


def _dated(cells: list[str], layout: _FileLayout, times: Mapping[Pair, str]) -> list[str]:
    verdict = to_verdict(tidied(dict(zip(layout.columns, cells, strict=False)))) if times else None
    if verdict and verdict.pair in times and not is_dated(verdict.when):
        cells[layout.columns.index("when")] = times[verdict.pair]
    return cells


class _RowError(Exception):
    def __init__(self, problem: object, line: int) -> None:
        super().__init__(problem)
        self.line = line


def _parse(lines: list[str], layout: _FileLayout) -> tuple[list[Decision], bool]:
    """The decisions in these lines, and whether the last line is a write that never finished."""
    open_line = len(lines) if lines and lines[-1][-1] not in "\r\n" else None
    decisions: list[Decision] = []
    for row in layout.rows(lines):
        cells = dict(zip(layout.columns, row.cells, strict=False))
        if row.line == open_line and (row.has_open_quote or _stops_short(cells)):
            return decisions, True
        if row.has_open_quote:
            raise _RowError(
                "the row cannot be read, as a quote is not closed. Check its quotation marks.", row.line
            )
        try:
            if decision := to_verdict(tidy := tidied(cells)) or to_pick(tidy) or to_merge_note(tidy):
                decisions.append(decision)
        except ValueError as error:
            raise _RowError(error, row.line) from None
    return decisions, False


def _holds_a_cell(line: str) -> bool:
    return bool(line.strip(' ",;\t\r\n'))


def _stops_short(row: dict[str, str]) -> bool:
    """Whether a row ends before its verdict does."""
    if "verdict" not in row:
        return True
    begun = row["verdict"]
    return list(row)[-1] == "verdict" and any(word != begun and word.startswith(begun) for word in VERDICTS)
