"""A verdict as a row of a table, and back."""

from collections.abc import Mapping, Sequence

import pyarrow.compute as pc

from cluedin_steward.decisions import exact_ids
from cluedin_steward.decisions.verdicts import VERDICTS, Verdict
from cluedin_steward.frames import text_array
from cluedin_steward.spreadsheet_text import defuse, restore

COLUMNS = (*Verdict._fields, "exact_ids")
REQUIRED = COLUMNS[:3]
_USERS_TEXT = ("left_id", "right_id", "who", "when", "note")


def column_name(header: object) -> str:
    return "_".join(str(header).lower().split())


def to_verdict(row: Mapping[str, str]) -> Verdict | None:
    """None for a row that has no verdict yet. Raises ValueError, with the remedy, for a wrong one."""
    left_id, right_id, verdict, *rest, copy = [row.get(name, "") for name in COLUMNS]
    if not (verdict := verdict.strip()):
        return None
    if verdict.lower() not in VERDICTS:
        raise ValueError(f"'{verdict}' is not a verdict. Write same, different or unsure.")
    left_id, right_id = exact_ids.recover((left_id, right_id), copy)
    if not left_id or not right_id:
        raise ValueError("a verdict needs both a left_id and a right_id. Fill in the one that is missing.")
    if left_id == right_id:
        raise ValueError(f"both ids are '{left_id}'. A verdict is about two records.")
    return Verdict(left_id, right_id, verdict.lower(), *rest)


def tidied(row: Mapping[str, str]) -> Mapping[str, str]:
    """A row of a CSV, without stray spaces, or the apostrophes that keep a spreadsheet from running it."""
    row = {name: cell.strip() for name, cell in row.items()}
    marked = [name for name in _USERS_TEXT if row.get(name, "").startswith("'")]
    if not marked:
        return row
    plain = restore(text_array([row[name] for name in marked])).to_pylist()
    return {**row, **dict(zip(marked, plain, strict=True))}


def to_rows(verdicts: Sequence[Verdict], columns: Sequence[str]) -> list[tuple[str, ...]]:
    """The cells to write under these columns, which may include the steward's own."""
    cells = dict(zip(Verdict._fields, map(list, zip(*verdicts, strict=True)), strict=False))
    cells["exact_ids"] = [exact_ids.copy_of(verdict.left_id, verdict.right_id) for verdict in verdicts]
    for name in _USERS_TEXT:
        # A verdict keeps to one line, by which a half-written one is known. exact_ids keeps the id whole.
        one_line = pc.replace_substring_regex(text_array(cells.get(name, [])), r"\pC", "?")
        cells[name] = defuse(one_line).to_pylist()
    return list(zip(*(cells.get(name, [""] * len(verdicts)) for name in columns), strict=True))
