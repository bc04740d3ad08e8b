"""Erases records from report.xlsx, which may hold verdicts that nobody has imported yet."""

from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook

from cluedin_steward.decisions.verdicts import VERDICTS
from cluedin_steward.erasure.saved_run import SavedRun
from cluedin_steward.frames import ID, SIDES
from cluedin_steward.loader.cell_text import cell_text
from cluedin_steward.publisher import file_names
from cluedin_steward.publisher.reports.sheets import Sheet, Styles
from cluedin_steward.publisher.summary_text import counted
from cluedin_steward.xlsx_file import new_workbook

WORKBOOK = file_names.REPORTS["xlsx"]
_SUMMARY = "Summary"


def erase_workbook(run: SavedRun) -> None:
    """It may be of an earlier run than the other files. Its summary shows values, and so is left out."""
    if not (path := run.folder / WORKBOOK).exists():
        return
    try:
        with path.open("rb") as file:
            workbook = CalamineWorkbook.from_filelike(file)
            sheets = {name: workbook.get_sheet_by_name(name).to_python() for name in workbook.sheet_names}
    except CalamineError as error:
        raise run.damaged(WORKBOOK, error) from None
    has_summary, count = sheets.pop(_SUMMARY, None) is not None, 0
    for name, (header, *rows) in [each for each in sheets.items() if each[1]]:
        # In a sheet that a steward has added or rearranged, the ids may be anywhere.
        columns = [at for at, heading in enumerate(header) if heading in (ID, *SIDES)] or range(len(header))
        named = [run.ids.intersection(cell_text(row[at]) for at in columns) for row in rows]
        sheets[name] = [header, *(row for row, ids in zip(rows, named, strict=True) if not ids)]
        count += sum(map(bool, named))
        run.found.update(*named)
    if count or (has_summary and run.may_hold_them):
        run.writers[WORKBOOK] = partial(_write, sheets)
        run.changes[WORKBOOK] = f"{counted(count, 'row')} {'and the summary ' * has_summary}out"


def _write(sheets: dict[str, list[list[Any]]], path: Path) -> None:
    with new_workbook(path) as book:
        styles = Styles(book)
        for name, (header, *rows) in [each for each in sheets.items() if each[1]]:
            sheet, headings = Sheet(book, name, styles), [cell_text(cell) or "" for cell in header]
            columns = [pa.array([str(row[at]) for row in rows], pa.string()) for at in range(len(header))]
            sheet.start_list(headings, columns)
            if headings[0] == "verdict":
                sheet.offer_choices(list(VERDICTS), len(rows))
            for row in rows:
                sheet.add([cell if isinstance(cell, float) else cell_text(cell) or None for cell in row])
