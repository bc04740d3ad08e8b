"""The decisions file on disk: a CSV that only grows, kept in whatever form it was last saved in."""

import csv
import io
import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from pathlib import Path
from typing import TypeAlias

import pyarrow.compute as pc

from cluedin_steward.columns.frames import text_array
from cluedin_steward.decisions.seen import pack, unpack
from cluedin_steward.decisions.verdicts import MERGED_INTO, VERDICTS, MergeNote, Pair, Pick, Verdict, is_dated
from cluedin_steward.disk.atomic import append_durably, replace_durably
from cluedin_steward.disk.spreadsheet_text import defuse, restore
from cluedin_steward.disk.user_files import text_and_encoding
from cluedin_steward.errors import InputError
from cluedin_steward.loader.delimited import Row, read_rows
from cluedin_steward.runtime.progress import log

Decision: TypeAlias = Verdict | Pick | MergeNote

COLUMNS = (
    "left_id", "right_id", "verdict", "who", "when", "note", "left_seen", "right_seen", "seen_columns",
    "workbook", "exact_ids", "spot_check", "picked_column", "undoes", "question_number",
)  # fmt: skip
REQUIRED = COLUMNS[:3]
_USERS_TEXT = ("left_id", "right_id", "who", "when", "note", "spot_check", "undoes", "question_number")


def column_name(header: object) -> str:
    return "_".join(str(header).lower().split())


def to_verdict(row: Mapping[str, str]) -> Verdict | None:
    """None for a row that has no verdict yet. Raises ValueError, with the remedy, for a wrong one."""
    verdict, *rest = [row.get(name, "") for name in Verdict._fields[2:]]
    if not (verdict := verdict.strip()):
        return None
    if verdict.lower() not in VERDICTS:
        raise ValueError(f"'{verdict}' is not a verdict. Write same, different or unsure.")
    left_id, right_id = exact_ids(row)
    if not left_id or not right_id:
        raise ValueError("a verdict needs both a left_id and a right_id. Fill in the one that is missing.")
    if left_id == right_id:
        raise ValueError(f"both ids are '{left_id}'. A verdict is about two records.")
    return Verdict(left_id, right_id, verdict.lower(), *rest)


def to_pick(row: Mapping[str, str]) -> Pick | None:
    """The pick that a row holds. Such a row has no verdict, and its record or a partner on the right."""
    if not (columns := unpack(row.get("picked_column", ""))):
        return None
    record, partner = exact_ids(row)
    cells = (row.get(name, "") for name in ("left_seen", "who", "when", "note", "undoes"))
    return Pick(record, columns[0], *cells)._replace(partner=partner if partner != record else "")


def to_merge_note(row: Mapping[str, str]) -> MergeNote | None:
    """It names its record on both sides, and has no verdict."""
    if not row.get("note", "").startswith(MERGED_INTO):
        return None
    record, other = exact_ids(row)
    survivor = row["note"].removeprefix(MERGED_INTO)
    return MergeNote(record, survivor, row.get("when", "")) if record == other else None


def tidied(row: Mapping[str, str]) -> Mapping[str, str]:
    """A row of a CSV, without stray spaces, or the apostrophes that keep a spreadsheet from running it."""
    row = {name: cell.strip() for name, cell in row.items()}
    marked = [name for name in _USERS_TEXT if row.get(name, "").startswith("'")]
    if not marked:
        return row
    plain = restore(text_array([row[name] for name in marked])).to_pylist()
    return {**row, **dict(zip(marked, plain, strict=True))}


def to_cells(decisions: Sequence[Decision]) -> dict[str, list[str]]:
    """The cells to write, by column. A column that none of these rows fills is left out."""
    rows = [_fields(decision) for decision in decisions]
    cells = {name: [row.get(name, "") for row in rows] for name in COLUMNS}
    cells["exact_ids"] = [_exact_ids_cell(row["left_id"], row["right_id"]) for row in rows]
    for name in (*_USERS_TEXT, "left_seen", "right_seen", "seen_columns", "workbook"):
        # A decision keeps to one line, by which a half-written one is known. exact_ids keeps the id whole.
        spaced = pc.replace_substring_regex(text_array(cells[name]), r"[\t\r\n]+", " ")
        one_line = text_array(cells[name]) if name.endswith("_id") else spaced
        cells[name] = defuse(pc.replace_substring_regex(one_line, r"\pC", "?")).to_pylist()
    return {name: column for name, column in cells.items() if any(column)}


def _fields(decision: Decision) -> dict[str, str]:
    if isinstance(decision, Verdict):
        return decision._asdict()
    ids = {"left_id": decision.record_id, "right_id": decision.record_id}
    if isinstance(decision, MergeNote):
        return {**ids, "when": decision.when, "note": MERGED_INTO + decision.survivor}
    ids["right_id"] = decision.partner or decision.record_id
    return {**decision._asdict(), **ids, "left_seen": decision.seen, "picked_column": pack([decision.column])}


_HEADER = ",".join(COLUMNS).encode()
# A spreadsheet may have titles above the header. A file with none this far down is no decisions file.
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


# Brings ids through a spreadsheet, which saves 007 as 7, 1-2 as 02-Jan and a long number as 1.23E+18.
#
# A row with such an id carries a second, packed copy of both ids, which no spreadsheet changes.


_STURDY = re.compile(
    r"""[1-9]\d{0,10} | [0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}
    | (?! true$ | false$ | [a-z]{3,9}[-./]?\d[-./\d]*$ ) [a-z][!-~]*""",  # MAR1 is a date
    re.ASCII | re.IGNORECASE | re.VERBOSE,
)
_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)(e[-+]?\d{1,3})?", re.ASCII | re.IGNORECASE)
_ROUNDED = re.compile(r"\d([.,]\d+)?E\+\d{2,3}")
# A date, a time, a number, a truth value or an error, in any of a spreadsheet's languages.
_COMPUTED = re.compile(r"[-+\d\s.,:/%]*(([^\W\d]{3,9}|[AP]M|E)[-+\d\s.,:/%]*)?( [AP]M)?|#.*")
_DIGITS = re.compile(r"[0-9]+")
_BEYOND_ASCII = re.compile(r"[^!-~]|\?")


def _exact_ids_cell(left_id: str, right_id: str) -> str:
    """The cell that protects these ids: empty if no spreadsheet would change them."""
    return "" if _STURDY.fullmatch(left_id) and _STURDY.fullmatch(right_id) else pack([left_id, right_id])


def exact_ids(row: Mapping[str, str]) -> tuple[str, ...]:
    """The ids that a row was written with. Raises ValueError where they cannot be known."""
    cells, exact = (row.get("left_id", ""), row.get("right_id", "")), unpack(row.get("exact_ids", ""))
    if len(exact) != 2:
        if rounded := next(filter(_ROUNDED.fullmatch, cells), None):
            raise ValueError(
                f"the id {rounded} is a long number that a spreadsheet has rounded. "
                "Type it again in full, in a cell formatted as text."
            )
        return cells
    for cell, written in zip(cells, exact, strict=True):
        if cell != written and not _may_have_become(written, cell):
            raise ValueError(
                f"the id '{cell}' was '{written}' when the row was written. "
                "Put it back or, if the change is meant, empty the row's exact_ids cell."
            )
    return exact


def _may_have_become(written: str, cell: str) -> bool:
    if _STURDY.fullmatch(written):
        return False
    if _NUMBER.fullmatch(written) and _NUMBER.fullmatch(cell):
        before, after = (Decimal(text.replace(",", ".")) for text in (written, cell))
        if _ROUNDED.fullmatch(cell):
            return abs(before - after) <= Decimal(10) ** int(after.as_tuple().exponent)
        return math.isclose(before, after, rel_tol=1e-14 if before == int(before) else 1e-6)
    if _BEYOND_ASCII.sub("", written) == _BEYOND_ASCII.sub("", cell):
        # Saved in a code page that lacks some of its letters, or read in the wrong one.
        return True
    # A date keeps its numbers, even if they change places or the year gains its century.
    is_renumbered = _DIGITS.split(written) == _DIGITS.split(cell) and _numbers(written) != _numbers(cell)
    return bool(_COMPUTED.fullmatch(cell)) and not is_renumbered


def _numbers(text: str) -> list[int]:
    return sorted(int(digits[-2:]) for digits in _DIGITS.findall(text))
