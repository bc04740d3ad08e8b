"""Which of a table's first rows is its header, and what the columns are called."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.column_names import column_key
from cluedin_steward.errors import InputError
from cluedin_steward.loader.cell_text import NamedColumns
from cluedin_steward.loader.file_limits import MAX_HEADER_CHARACTERS, check_column_count
from cluedin_steward.loader.notes import could_be_the_header_too, header_below_notes
from cluedin_steward.progress import log

Row = Sequence[str]

# How many rows that hold anything are looked at.
SAMPLE_ROWS = 100
_MOST_CAPTIONS = 5

_COMMON_NAME = re.compile(
    r"(?:[\w.-]+[ _.-])?"
    r"(?:id|\w*names?|e-?mails?|phone|address|street|city|country|company|title|text|description)"
)
# A label, a year or a count, as in `Exported:,May 2024`.
_CAPTION = re.compile(r":(?:\s|$)|\b(?:19|20)\d\d\b|^[\d./-]+$")
_NUMBER = re.compile(r"(?!(?:19|20)\d\d$)\d+")
_EMAIL = re.compile(r"[\w.+-]+@[\w-]+(?:\.[\w-]+)*\.[a-z]{2,3}")
_TOTALS = re.compile(r"(?i)\t*(?:grand total|totals?|sum):?\t[\t\d .,%$€£-]*")


def filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row)


def expected_in(row: Row, expected: Collection[str]) -> int:
    """How many of the expected column keys the row holds."""
    return len({column_key(cell) for cell in row}.intersection(expected))


def common_names_in(row: Row) -> int:
    return sum(bool(_COMMON_NAME.fullmatch(column_key(cell))) for cell in row if len(cell) < 100)


def find_header(rows: Sequence[Row], expected: Collection[str]) -> int:
    """The header's position among rows of which at least one holds something.

    Names that the caller expects decide, then names that headers commonly have, then the table's shape.
    """
    occupied = [at for at, row in enumerate(rows) if filled(row)]
    by_shape = _header_by_shape(rows, occupied)
    common_by_shape = common_names_in(rows[by_shape])

    def likeness(at: int) -> tuple[int, int, bool]:
        wanted, common = expected_in(rows[at], expected), common_names_in(rows[at])
        if at > by_shape:  # a single such word may be a record's value, such as Idaho's ID
            wanted *= wanted > 1 or (common >= common_by_shape and not _has_a_number(rows[at]))
            common *= common > 1 and at <= by_shape + _MOST_CAPTIONS
        elif at < by_shape and _stands_apart(rows, at):
            common = 0
        return wanted, common, at == by_shape

    best = max(occupied, key=likeness)
    below_notes = header_below_notes(rows, best, common_names_in)
    return (
        below_notes if expected_in(rows[below_notes], expected) >= expected_in(rows[best], expected) else best
    )


def _header_by_shape(rows: Sequence[Row], occupied: list[int]) -> int:
    """The first row that spans the columns in use."""
    uses = Counter(column for at in occupied for column, cell in enumerate(rows[at]) if cell.strip())
    width = sum(count > len(occupied) / 5 for count in uses.values())
    if width <= 1 and filled(rows[occupied[0]]) == 1:
        return _below_titles(rows, occupied)
    first = next((at for at in occupied if _spans(rows, at, width)), occupied[0])
    # A row that holds a number is a record, so the one above it is a header that is too short.
    is_record = _has_a_number(rows[first]) and not common_names_in(rows[first])
    return occupied[max(occupied.index(first) - is_record, 0)]


def _has_a_number(row: Row) -> bool:
    """Whether the row holds a number other than a year, since a year may name a column."""
    return any(map(_NUMBER.fullmatch, row))


def _stands_apart(rows: Sequence[Row], at: int) -> bool:
    """Whether a blank row follows this one, in a table that is not double-spaced."""
    below = [bool(filled(row)) for row in rows[at + 1 : at + 12]]
    return below[:1] == [False] and any(map(all, pairwise(below)))


def _spans(rows: Sequence[Row], at: int, width: int) -> bool:
    row = rows[at]
    signs_of_a_caption = _stands_apart(rows, at) + any(_CAPTION.search(cell.strip()) for cell in row)
    if filled(row) >= width:
        return signs_of_a_caption < 2
    lacks_only_index = filled(row) == width - 1 and not row[0].strip()  # as pandas and R write one
    return (filled(row) > width / 2 or lacks_only_index) and not signs_of_a_caption


def _below_titles(rows: Sequence[Row], occupied: Sequence[int]) -> int:
    """The header's position in a table of one column.

    In one column a title is as wide as the header, so its wording has to give it away.
    """
    for at, below in pairwise(occupied[: _MOST_CAPTIONS + 1]):
        title, header = ("".join(rows[each]).strip() for each in (at, below))
        if common_names_in([title]) or not (" " in title or ":" in title):
            break
        is_one_word = " " not in header
        if common_names_in([header]) and (is_one_word or _stands_apart(rows, at) or _CAPTION.search(title)):
            return below
        if is_one_word and _stands_apart(rows, at):
            return below
    return occupied[0]


def accept(rows: Sequence[Row], at: int, path: Path, expected: Collection[str]) -> None:
    """Refuse a header that cannot be one, and say so if rows above it are passed over."""
    check_column_count(path, len(rows[at]))
    for name in rows[at]:
        if len(name) > MAX_HEADER_CHARACTERS or _EMAIL.fullmatch(name.strip()):
            raise InputError(
                f"{path} has no header: row {at + 1} holds the value '{name[:60]}'. "
                "Add a first row that names the columns."
            )
    if any(map(filled, rows[:at])):
        log.info("%s: row %d is the header, and the rows above it are titles or notes", path, at + 1)
    if not (expected_in(rows[at], expected) or common_names_in(rows[at])) and could_be_the_header_too(
        rows, at
    ):
        log.warning(
            "%s: row %d is read as the header, but the next row could be it too. If row %d is a "
            "title, remove it, or name the columns in a job.",
            *(path, at + 1, at + 1),
        )


def name_columns(header: Row, columns: Sequence[pa.Array], path: Path) -> NamedColumns:
    """The columns under their names, without unused columns or rows that are not records."""
    named = [
        (name.strip() or f"column {number}", column)
        for number, (name, column) in enumerate(zip(header, columns, strict=True), start=1)
        if name.strip() or not pc.all(_is_blank(column), min_count=0).as_py()
    ]
    unwanted = _true_in_all(map(_is_blank, columns))
    if filled(header) > 1:
        repeats = (
            pc.equal(column, name).fill_null(not name) for name, column in zip(header, columns, strict=True)
        )
        unwanted = pc.or_(unwanted, _true_in_all(repeats))
    if pc.any(unwanted).as_py():
        named = [(name, column.filter(pc.invert(unwanted))) for name, column in named]
    if len(named[0][1]) > 1 and _is_totals([column[-1].as_py() or "" for _, column in named]):
        log.info("%s: the last row holds totals, and is left out", path)
        return [(name, column[:-1]) for name, column in named]
    return named


def _is_totals(row: Row) -> bool:
    """Whether the row holds the table's totals.

    A company may be called Total, so the row must also have gaps, and only numbers after the word.
    """
    return 1 < filled(row) < len(row) and bool(_TOTALS.fullmatch("\t".join(row)))


def _is_blank(column: pa.Array) -> pa.Array:
    return pc.utf8_is_space(column).fill_null(True)


def _true_in_all(flags: Iterator[pa.Array]) -> pa.Array:
    """The rows for which every flag is true. It stops once none is left, mostly after one column."""
    so_far = next(flags)
    while pc.any(so_far).as_py() and (more := next(flags, None)) is not None:
        so_far = pc.and_(so_far, more)
    return so_far
