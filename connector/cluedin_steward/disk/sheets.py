"""Writes XLSX files row by row. Text in them is never a formula, a link or a number.

A file is written from start to end, which is all that Databricks volumes allow.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from io import BytesIO
from itertools import chain, repeat
from pathlib import Path
from tempfile import TemporaryDirectory
from traceback import clear_frames

import pyarrow as pa
from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError
from xlsxwriter.format import Format


@contextmanager
def new_workbook(path: Path) -> Iterator[Workbook]:
    """A workbook that is packed in memory and then written to the file. Failures are OSErrors.

    Writing a zip file directly would go back to earlier bytes.
    """
    packed = BytesIO()
    with _scratch_folder(path) as scratch:
        workbook = Workbook(packed, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True})
        yield workbook
        try:
            workbook.close()
        except FileCreateError as error:
            # XlsxWriter leaves its zip file open, and it would complain when collected after `packed`.
            clear_frames(error.args[0].__traceback__)
            raise error.args[0] from None
    path.write_bytes(packed.getbuffer())


def _scratch_folder(path: Path) -> "TemporaryDirectory[str]":
    try:
        return TemporaryDirectory(prefix="steward-", ignore_cleanup_errors=True)
    except OSError:  # a container may have no writable folder but the one for output
        return TemporaryDirectory(prefix=".steward-", dir=path.parent, ignore_cleanup_errors=True)


# Worksheets that are written row by row, and in which text is never a formula, a link or a number.


# Excel's limits: for a sheet, and for the text in a cell.
MOST_ROWS = 1_048_576
MOST_COLUMNS = 16_384
MOST_CHARACTERS = 32_767

# A column's width, in characters.
_NARROWEST, _WIDEST = 11, 48
_VALUES_THAT_SET_A_WIDTH = 500
_POINTS_PER_LINE = 1.4

Cell = str | float | None


class Styles:
    def __init__(self, book: Workbook) -> None:
        # The text format keeps a value as it is even after someone edits its cell.
        text = {"num_format": "@", "valign": "top"}
        differs, line = {**text, "bg_color": "#FFF4D4"}, {"top": 1, "top_color": "#9AA5B1"}
        paragraph = {"text_wrap": True, "valign": "vcenter"}
        header = {**paragraph, "bold": True, "font_color": "#FFFFFF", "bg_color": "#17599C"}
        self.text, self.differs = book.add_format(text), book.add_format(differs)
        self.under_a_line = book.add_format(text | line), book.add_format(differs | line)
        self.entry = book.add_format({**text, "bg_color": "#E7F0FA", "border": 1, "border_color": "#B9CBE0"})
        self.score = book.add_format({"num_format": "0.000", "align": "center", "valign": "top"})
        self.count, self.share = (
            book.add_format({"num_format": code, "valign": "top"}) for code in ("#,##0", "0.0%")
        )
        self.header = book.add_format(header)
        self.number_header = book.add_format({**header, "align": "right"})
        self.title = book.add_format({**paragraph, "bold": True, "font_size": 16})
        self.note = book.add_format({**paragraph, "font_color": "#566170"})
        self.caution = book.add_format({**paragraph, "bg_color": "#FFF0C2"})
        self.advice = book.add_format({**paragraph, "bg_color": "#E7F0FA"})


class Sheet:
    def __init__(self, book: Workbook, name: str, styles: Styles) -> None:
        self.styles = styles
        self.has_cut_text = False
        self._sheet = book.add_worksheet(name)
        self._sheet.fit_to_pages(1, 0)
        self._row = 0
        self._widths: Sequence[int] = ()

    def add(self, cells: Sequence[Cell], looks: Iterable[Format] = ()) -> None:
        for column, (cell, look) in enumerate(
            zip(cells, chain(looks, repeat(self.styles.text)), strict=False)
        ):
            if isinstance(cell, str):
                self._sheet.write_string(self._row, column, self._fitted(cell), look)
            elif cell is not None:
                self._sheet.write_number(self._row, column, cell, look)
            elif look is not self.styles.text:
                self._sheet.write_blank(self._row, column, None, look)
        self._row += 1

    def start_list(self, names: list[str], columns: list[pa.Array], hidden: int = 0) -> None:
        """A frozen header with filters, over columns of which the first is frozen and the last few hidden."""
        for column, (name, values) in enumerate(zip(names, columns, strict=True)):
            options = {"hidden": column >= len(names) - hidden}
            self._sheet.set_column(column, column, _width(name, values), None, options)
        self._sheet.freeze_panes(1, 1)
        # Hidden columns too, or sorting would part them from their rows.
        self._sheet.autofilter(0, 0, len(columns[0]), len(names) - 1)
        self._sheet.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})
        self._sheet.set_landscape()
        self._sheet.repeat_rows(0)
        self._sheet.set_row(0, 32)
        self.add(names, repeat(self.styles.header))

    def offer_choices(self, choices: list[str], rows: int) -> None:
        """A drop-down in the first column of a list."""
        rule = {"validate": "list", "source": choices, "error_message": f"Choose {', '.join(choices)}."}
        self._sheet.data_validation(1, 0, max(rows, 1), 0, rule)

    def start_page(self, widths: Sequence[int]) -> None:
        self._widths = widths
        self._sheet.hide_gridlines(2)
        for column, width in enumerate(widths):
            self._sheet.set_column(column, column, width)

    def add_paragraph(self, text: str, look: Format) -> None:
        # Excel does not fit a row's height to merged cells.
        lines = 1 + len(text) * look.font_size // (11 * sum(self._widths))
        self._sheet.set_row(self._row, lines * look.font_size * _POINTS_PER_LINE + 6)
        self._sheet.merge_range(self._row, 0, self._row, len(self._widths) - 1, "", look)
        self.add([text], [look])

    def add_table(self, names: list[str], rows: Iterable[Sequence[Cell]]) -> None:
        """Labels with counts or shares beside them, under a blank row. An empty table is left out."""
        styles = self.styles
        if rows := list(rows):
            self._row += 1
            self.add(names, chain([styles.header], repeat(styles.number_header)))
        for row in rows:
            self.add(
                row, [styles.text, *(styles.share if isinstance(n, float) else styles.count for n in row[1:])]
            )

    def _fitted(self, text: str) -> str:
        # Excel counts in UTF-16, where an emoji is two characters.
        if 2 * len(text) <= MOST_CHARACTERS or len(units := text.encode("utf-16-le")) <= 2 * MOST_CHARACTERS:
            return text
        self.has_cut_text = True
        return units[: 2 * (MOST_CHARACTERS - 1)].decode("utf-16-le", "ignore") + "…"


def _width(name: str, values: pa.Array) -> int:
    """Room for nine values in ten, and for the header on two lines beside its filter button."""
    lengths = sorted(len(str(value)) for value in values[:_VALUES_THAT_SET_A_WIDTH].drop_null().to_pylist())
    usual = lengths[len(lengths) * 9 // 10] if lengths else 0
    longest_word = max(map(len, name.split()), default=0)
    return min(max(_NARROWEST, usual + 3, longest_word + 4, len(name) // 2 + 4), _WIDEST)
