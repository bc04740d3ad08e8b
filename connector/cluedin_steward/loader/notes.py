"""Tells notes above a table from its header, by comparing both with the values below them.

A header has a cell over every column in use, and its cells are unlike the values in those columns: a word
over numbers, or a word that the column never repeats. Notes are unlike the values too, but stand further up.
"""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import pairwise

Cells = Sequence[str]

_MOST_NOTES = 40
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


def header_below_notes(rows: Sequence[Cells], at: int, known_names_in: Callable[[Cells], int]) -> int:
    """The position of the header: `at`, unless that row proves to be a note above a better one."""
    numbers = [number for number, row in enumerate(rows) if number >= at and any(map(str.strip, row))]
    table = [_shortened(rows[number]) for number in numbers]
    header = 0
    for later in range(1, min(_MOST_NOTES, len(table) - 2)):
        if table[later] == table[header] or any(_form(cell) in ("number", "email") for cell in table[later]):
            continue
        below = _ValuesBelow([row for row in table[later + 1 :] if row != table[later]], known_names_in)
        gaps = [second - first > 1 for first, second in pairwise(numbers[later - 1 :])]
        starts_a_block = gaps[0] and 2 * sum(gaps[1:]) < len(gaps) - 1
        if _is_the_better_header(table[later], table[header:later], below, starts_a_block):
            header = later
    return numbers[header]


def _is_the_better_header(
    row: Cells, above: Sequence[Cells], below: "_ValuesBelow", starts_a_block: bool
) -> bool:
    """Whether `row` is clearly a better header than the one so far, which is the first row of `above`."""
    rival, *between = above
    records_between = sum(map(below.could_hold, between))
    if not below.could_be_named_by(row) or 2 * records_between > len(between):
        return False
    own, rivals = below.contrast(row), below.contrast(rival)
    if not below.is_spanned_by(rival):
        return own > 0 and (starts_a_block or own >= rivals or bool(between))
    if not starts_a_block:
        return own >= rivals + 2 or (not records_between and _reads_more_like_names(row, rival))
    notes_between = 0 if records_between else len(between)
    return own > rivals or (own == rivals > 0 and own + notes_between > 1) or (own > 0 and notes_between > 1)


def could_be_the_header_too(rows: Sequence[Cells], at: int) -> bool:
    """Whether the header holds no usual heading, and the row below does or is as unlike the values."""
    table = [_shortened(row) for row in rows[at:] if any(map(str.strip, row))]
    if len(table) < 3 or _usual_headings(table[0]) or any(_form(cell) in _FORMS_OF_DATA for cell in table[1]):
        return False
    below = _ValuesBelow(table[2:], lambda row: 0)
    is_as_unlike = below.contrast(table[1]) >= max(below.contrast(table[0]), 1)
    return below.could_be_named_by(table[1]) and (is_as_unlike or _usual_headings(table[1]) > 0)


def _reads_more_like_names(row: Cells, rival: Cells) -> bool:
    """A surname may be a heading in some language, so half the row must be such, and none of the rival."""
    return not _usual_headings(rival) and 2 * _usual_headings(row) >= len(_filled(row))


def _usual_headings(row: Cells) -> int:
    """How many cells are wholly a heading, in any of the languages in which fields are inferred."""
    from cluedin_steward.kinds.headings import read_heading

    headings = (read_heading(cell) for _, cell in _filled(row))
    return sum(bool(heading.meaning) and not heading.qualifier for heading in headings)


def _shortened(row: Cells) -> Cells:
    return [cell.strip()[:100] for cell in row[:_COLUMNS_LOOKED_AT]]


class _ValuesBelow:
    """The values below a row, by column."""

    def __init__(self, rows: Sequence[Cells], known_names_in: Callable[[Cells], int]) -> None:
        self._known_names_in = known_names_in
        self._values: list[Counter[str]] = [Counter() for _ in range(_COLUMNS_LOOKED_AT)]
        self._forms: list[Counter[str]] = [Counter() for _ in range(_COLUMNS_LOOKED_AT)]
        for row in rows:
            for column, cell in _filled(row):
                self._values[column][cell] += 1
                self._forms[column][_form(cell)] += 1
        self._in_use = {column for column, forms in enumerate(self._forms) if forms.total() > len(rows) / 5}

    def is_spanned_by(self, row: Cells) -> bool:
        """Whether the row has a cell over every column in use.

        The first column may go without a name, as pandas and R write an index.
        """
        named = {column for column, _ in _filled(row)}
        return self._in_use - {0} <= named and bool(named & self._in_use)

    def could_be_named_by(self, row: Cells) -> bool:
        names_most = 2 * len(_filled(row)) >= sum(map(bool, self._forms)) + 1
        return (
            names_most
            and self.is_spanned_by(row)
            and not any(
                cell in self._values[column] or (_form(cell) in _FORMS_OF_DATA and self._fits(column, cell))
                for column, cell in _filled(row)
            )
        )

    def could_hold(self, row: Cells) -> bool:
        """Whether the row looks like one more record."""
        fitting = sum(self._fits(column, cell) for column, cell in _filled(row))
        return fitting > len(self._in_use) / 2 and fitting > 0.7 * len(_filled(row))

    def contrast(self, row: Cells) -> int:
        """Counts the row's cells that are unlike the values below them, and those that are known names."""
        return self._known_names_in(row) + sum(
            _form(cell) not in ("sentence", "number", "email")
            and (not self._fits(column, cell) or self._has_few_values(column))
            for column, cell in _filled(row)
            if self._forms[column] and cell not in self._values[column]
        )

    def _fits(self, column: int, cell: str) -> bool:
        return self._forms[column][_form(cell)] > 0

    def _has_few_values(self, column: int) -> bool:
        return min(self._values[column].values()) > 1


def _filled(row: Cells) -> list[tuple[int, str]]:
    return [(column, cell) for column, cell in enumerate(row) if cell]


@lru_cache(maxsize=4096)
def _form(cell: str) -> str:
    return next((form for form, pattern in _FORMS.items() if pattern.search(cell)), "")
