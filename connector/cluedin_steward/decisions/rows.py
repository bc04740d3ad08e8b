"""A verdict or a pick as a row of a table, and back."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

import pyarrow.compute as pc

from cluedin_steward.decisions import exact_ids
from cluedin_steward.decisions.fingerprint import pack, unpack
from cluedin_steward.decisions.past_merges import MERGED_INTO, MergeNote
from cluedin_steward.decisions.picks import Pick
from cluedin_steward.decisions.verdicts import VERDICTS, Verdict
from cluedin_steward.frames import text_array
from cluedin_steward.spreadsheet_text import defuse, restore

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
    left_id, right_id, verdict, *rest = [row.get(name, "") for name in Verdict._fields]
    if not (verdict := verdict.strip()):
        return None
    if verdict.lower() not in VERDICTS:
        raise ValueError(f"'{verdict}' is not a verdict. Write same, different or unsure.")
    left_id, right_id = exact_ids.recover((left_id, right_id), row.get("exact_ids", ""))
    if not left_id or not right_id:
        raise ValueError("a verdict needs both a left_id and a right_id. Fill in the one that is missing.")
    if left_id == right_id:
        raise ValueError(f"both ids are '{left_id}'. A verdict is about two records.")
    return Verdict(left_id, right_id, verdict.lower(), *rest)


def to_pick(row: Mapping[str, str]) -> Pick | None:
    """The pick that a row holds. Such a row has no verdict, and its record or a partner on the right."""
    if not (columns := unpack(row.get("picked_column", ""))):
        return None
    record, partner = exact_ids.recover((row["left_id"], row["right_id"]), row.get("exact_ids", ""))
    cells = (row.get(name, "") for name in ("left_seen", "who", "when", "note", "undoes"))
    return Pick(record, columns[0], *cells)._replace(partner=partner if partner != record else "")


def to_merge_note(row: Mapping[str, str]) -> MergeNote | None:
    """It names its record on both sides, and has no verdict."""
    if not row.get("note", "").startswith(MERGED_INTO):
        return None
    record, other = exact_ids.recover((row["left_id"], row["right_id"]), row.get("exact_ids", ""))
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
    cells["exact_ids"] = [exact_ids.copy_of(row["left_id"], row["right_id"]) for row in rows]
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
