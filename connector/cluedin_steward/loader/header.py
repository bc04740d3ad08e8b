"""Which of a table's first rows is its header, and what the columns are called."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.columns.names import column_key
from cluedin_steward.errors import InputError
from cluedin_steward.loader.cell_text import NamedColumns
from cluedin_steward.loader.file_limits import MAX_HEADER_CHARACTERS, check_column_count
from cluedin_steward.runtime.progress import log

Row = Sequence[str]

# How many rows that hold anything are looked at: enough for a page of notes, and the records below it.
SAMPLE_ROWS = 100
# A title block is a few lines long. Further down, a row with words such as "name" is more likely a record.
_MOST_CAPTIONS = 5
# A column is in use if more than one row in this many fills it. A stray remark beside the table does not.
_ROWS_FOR_EACH_USE = 5
# A longer cell is prose, and patterns would be slow on it.
_LONGEST_HEADING = 100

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
    return sum(bool(_COMMON_NAME.fullmatch(column_key(cell))) for cell in row if len(cell) < _LONGEST_HEADING)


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
    below_notes = _header_below_notes(rows, best)
    return (
        below_notes if expected_in(rows[below_notes], expected) >= expected_in(rows[best], expected) else best
    )


def _header_by_shape(rows: Sequence[Row], occupied: list[int]) -> int:
    """The first row that spans the columns in use."""
    uses = Counter(column for at in occupied for column, cell in enumerate(rows[at]) if cell.strip())
    width = sum(count > len(occupied) / _ROWS_FOR_EACH_USE for count in uses.values())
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
    # Two filled rows in a row, among the next few, show that it is not.
    below = [bool(filled(row)) for row in rows[at + 1 : at + 12]]
    return below[:1] == [False] and any(map(all, pairwise(below)))


def _spans(rows: Sequence[Row], at: int, width: int) -> bool:
    """Whether the row is wide enough for a header. A full row may have one sign of a caption, others none."""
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
    has_known_names = expected_in(rows[at], expected) or common_names_in(rows[at])
    if not has_known_names and _could_be_the_header_too(rows, at):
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


# Tells notes above a table from its header, by comparing both with the values below them.
#
# A header has a cell over every column in use, and its cells are unlike the values in those columns: a word
# over numbers, or a word that the column never repeats. Notes are unlike the values too, but stand further
# up.


# Each row that is tried as the header is compared with those below, so most of the sample must remain.
_MOST_NOTES = 40
# The first columns show a header as well as all would, and a very wide table then costs no more.
_COLUMNS_LOOKED_AT = 40
# The first pattern that is found in a cell gives its form.
_FORMS = {
    "year": re.compile(r"^(?:19|20)\d\d$"),
    "number": re.compile(r"^[\W\d]*\d\W*$"),
    "email": re.compile(r"\w@\w"),
    "code": re.compile(r"\d"),
    "sentence": re.compile(r"(?:\S\s+\S*){4}|:$"),
    "phrase": re.compile(r"\s"),
    "word": re.compile(r"."),
}
_FORMS_OF_DATA = ("year", "number", "email", "code")


def _header_below_notes(rows: Sequence[Row], at: int) -> int:
    """The position of the header: `at`, unless that row proves to be a note above a better one."""
    numbers = [number for number, row in enumerate(rows) if number >= at and filled(row)]
    table = [_shortened(rows[number]) for number in numbers]
    header = 0
    for later in range(1, min(_MOST_NOTES, len(table) - 2)):
        if table[later] == table[header] or any(_form(cell) in ("number", "email") for cell in table[later]):
            continue
        below = _ValuesBelow([row for row in table[later + 1 :] if row != table[later]])
        gaps = [second - first > 1 for first, second in pairwise(numbers[later - 1 :])]
        starts_a_block = gaps[0] and 2 * sum(gaps[1:]) < len(gaps) - 1
        if _is_the_better_header(table[later], table[header:later], below, starts_a_block):
            header = later
    return numbers[header]


def _is_the_better_header(
    row: Row, above: Sequence[Row], below: "_ValuesBelow", starts_a_block: bool
) -> bool:
    """Whether `row` is clearly a better header than the one so far, which is the first row of `above`."""
    rival, *between = above
    records_between = sum(map(below.could_hold, between))
    if not below.could_be_named_by(row) or 2 * records_between > len(between):
        return False
    # The less the rival looks like a header, the smaller the lead in contrast that `row` needs. It needs
    # most, two cells, against a rival that spans the table with no blank row between them.
    contrast, rival_contrast = (below.contrast(each) + common_names_in(each) for each in (row, rival))
    if not below.is_spanned_by(rival):
        return contrast > 0 and (starts_a_block or contrast >= rival_contrast or bool(between))
    if not starts_a_block:
        return contrast >= rival_contrast + 2 or (not records_between and _reads_more_like_names(row, rival))
    notes_between = 0 if records_between else len(between)
    return (
        contrast > rival_contrast
        or (contrast == rival_contrast > 0 and contrast + notes_between > 1)
        or (contrast > 0 and notes_between > 1)
    )


def _could_be_the_header_too(rows: Sequence[Row], at: int) -> bool:
    """Whether the row below the header has as good a claim to be it.

    The header must have no usual heading. The row below must have one, or be as unlike the values below it.
    """
    table = [_shortened(row) for row in rows[at:] if filled(row)]
    if len(table) < 3 or _usual_headings(table[0]) or any(_form(cell) in _FORMS_OF_DATA for cell in table[1]):
        return False
    below = _ValuesBelow(table[2:])
    is_as_unlike = below.contrast(table[1]) >= max(below.contrast(table[0]), 1)
    return below.could_be_named_by(table[1]) and (is_as_unlike or _usual_headings(table[1]) > 0)


def _reads_more_like_names(row: Row, rival: Row) -> bool:
    """Whether half of the row's cells are usual headings, and none of the rival's is.

    One such cell would not do, because a surname may be a heading in some language.
    """
    return not _usual_headings(rival) and 2 * _usual_headings(row) >= len(_filled_cells(row))


def _usual_headings(row: Row) -> int:
    """How many cells are wholly a heading, in any of the languages in which fields are inferred."""
    from cluedin_steward.kinds.headings import read_heading

    headings = (read_heading(cell) for _, cell in _filled_cells(row))
    return sum(bool(heading.meaning) and not heading.qualifier for heading in headings)


def _shortened(row: Row) -> Row:
    return [cell.strip()[:_LONGEST_HEADING] for cell in row[:_COLUMNS_LOOKED_AT]]


class _ValuesBelow:
    """The values below a row, by column."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self._values: list[Counter[str]] = [Counter() for _ in range(_COLUMNS_LOOKED_AT)]
        self._forms: list[Counter[str]] = [Counter() for _ in range(_COLUMNS_LOOKED_AT)]
        for row in rows:
            for column, cell in _filled_cells(row):
                self._values[column][cell] += 1
                self._forms[column][_form(cell)] += 1
        self._in_use = {
            column
            for column, forms in enumerate(self._forms)
            if forms.total() > len(rows) / _ROWS_FOR_EACH_USE
        }

    def is_spanned_by(self, row: Row) -> bool:
        """Whether the row has a cell over every column in use.

        The first column may go without a name, as pandas and R write an index.
        """
        named = {column for column, _ in _filled_cells(row)}
        return self._in_use - {0} <= named and bool(named & self._in_use)

    def could_be_named_by(self, row: Row) -> bool:
        """Whether the row has a cell over most columns, and none that could be a value of its column."""
        names_most = 2 * len(_filled_cells(row)) >= sum(map(bool, self._forms)) + 1
        return (
            names_most
            and self.is_spanned_by(row)
            and not any(
                cell in self._values[column] or (_form(cell) in _FORMS_OF_DATA and self._fits(column, cell))
                for column, cell in _filled_cells(row)
            )
        )

    def could_hold(self, row: Row) -> bool:
        """Whether the row looks like one more record: it fills most columns, mostly in their usual form."""
        fitting = sum(self._fits(column, cell) for column, cell in _filled_cells(row))
        return fitting > len(self._in_use) / 2 and fitting > 0.7 * len(_filled_cells(row))

    def contrast(self, row: Row) -> int:
        """Counts the row's cells that are unlike the values below them."""
        return sum(
            _form(cell) not in ("sentence", "number", "email")
            and (not self._fits(column, cell) or self._has_few_values(column))
            for column, cell in _filled_cells(row)
            if self._forms[column] and cell not in self._values[column]
        )

    def _fits(self, column: int, cell: str) -> bool:
        return self._forms[column][_form(cell)] > 0

    def _has_few_values(self, column: int) -> bool:
        return min(self._values[column].values()) > 1


def _filled_cells(row: Row) -> list[tuple[int, str]]:
    return [(column, cell) for column, cell in enumerate(row) if cell]


@lru_cache(maxsize=4096)
def _form(cell: str) -> str:
    return next((form for form, pattern in _FORMS.items() if pattern.search(cell)), "")
