"""Erases records from an output folder, which stays fit for review and for the next run.

A run's file is edited if it is in `_EDITED`, kept if it is in `_IMPERSONAL`, and otherwise removed. So a
new kind of file is safe from the start.

Its report.xlsx is edited and not deleted, because it may hold verdicts that nobody has imported yet.
"""

import json
import re
import shutil
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as parquet
from python_calamine import CalamineError, CalamineWorkbook

from cluedin_steward.columns.arrays import among, encode, places_of, texts
from cluedin_steward.columns.frames import ID, SIDES, Flags, text_array, text_frame, text_series
from cluedin_steward.decisions.ledger import read_ledger
from cluedin_steward.decisions.verdicts import VERDICTS
from cluedin_steward.disk.atomic import unfinished_copies
from cluedin_steward.disk.sheets import Sheet, Styles, new_workbook
from cluedin_steward.erasure.receipt import UNFINISHED_COPY, Erasure, FileChange
from cluedin_steward.errors import InputError
from cluedin_steward.golden.entities import MOVES_COLUMNS
from cluedin_steward.golden.entity_memory import ENTITY_ID, without_records
from cluedin_steward.golden.relations import RELATED_ID
from cluedin_steward.golden.rules import Rules
from cluedin_steward.golden.survival import Outcome, surviving_values
from cluedin_steward.loader.cell_text import cell_text
from cluedin_steward.matcher.changes import GROUP_ID
from cluedin_steward.matcher.matching import OTHER_TABLE
from cluedin_steward.matcher.selection import unused_name
from cluedin_steward.publisher import file_names as names
from cluedin_steward.publisher.folder import OutputFolder
from cluedin_steward.publisher.run_files import read_memory_table, read_related_ids, write_memory
from cluedin_steward.publisher.run_summary import read_summary, write_summary
from cluedin_steward.publisher.saved_run import OF_LAST_FULL_RUN, SavedRun
from cluedin_steward.publisher.table_files import write_report_csv, write_report_parquet
from cluedin_steward.runtime.wording import counted

_GOLDEN, _CROSSWALK, _SOURCES, _RELATIONS, _MOVES = names.GOLDEN
_TABLES = {
    names.LINKED_RECORDS: [ID],
    names.PLAN: [ID],
    names.EVENTS: [ID, "other"],
    names.GROUPS: [GROUP_ID, ID],
    names.PAIRS: [*SIDES, "action", "score"],
    names.CHANGES: ["change", GROUP_ID, ID, "other_id"],
    _CROSSWALK: [ID, ENTITY_ID],
    _GOLDEN: [ENTITY_ID],
    _SOURCES: [ENTITY_ID],
    _RELATIONS: [ENTITY_ID, RELATED_ID],
    _MOVES: list(MOVES_COLUMNS),
}
"""The tables that erasure edits, with the columns that it needs."""
_WORKBOOK = names.REPORTS["xlsx"]
_SUMMARY_SHEET = "Summary"
_EDITED = {
    *_TABLES,
    *names.AS_PARQUET.values(),
    names.COMPARED_CODES,
    names.ENTITY_IDS,
    names.RELATED_IDS,
    names.SUMMARY,
    _WORKBOOK,
}
_IMPERSONAL = {names.HISTORY, names.JOB_AS_RUN}
_LISTS_OF_RECORDS = (names.LINKED_RECORDS, names.PLAN, names.EVENTS)
"""Tables that only lose the rows which have one of the ids in their needed columns."""


class EditedRun(SavedRun):
    """A saved run, with the replacements that erasing these ids needs. Nothing is written yet."""

    REMEDY = "Nothing was erased. Restore or delete it."

    def __init__(self, folder: Path, ids: set[str], copies: Mapping[str, str]) -> None:
        super().__init__(folder, copies)
        self.ids = ids | {OTHER_TABLE + id for id in ids if "against" in self.summary}
        self.found: set[str] = set()
        self.writers: dict[str, Callable[[Path], None]] = {}
        self.changes: dict[str, str] = {}
        """By file, in words. One that has no writer is removed."""
        self.figures: dict[str, object] = {}
        """Those of the summary that change."""
        self._tables: dict[str, pd.DataFrame | None] = {}

    @cached_property
    def records(self) -> pd.DataFrame:
        """Those that were saved, which in a large run are only the linked ones."""
        saved = self.table(names.LINKED_RECORDS)
        return text_frame({ID: []}) if saved is None else saved

    @property
    def may_hold_erased(self) -> bool:
        """A run's reports may show something of a record that none of its tables lists."""
        lists_all = self.table(_CROSSWALK) is not None or len(self.records) >= self.summary.get("records", 0)
        return bool(self.found) or not lists_all

    def table(self, name: str) -> pd.DataFrame | None:
        """As it was before the erasure."""
        if name not in self._tables:
            saved = next(filter(self.path, (name, names.AS_PARQUET.get(name, name))), None)
            self._tables[name] = self.read(saved, _TABLES[name]) if saved else None
        return self._tables[name]

    def erased_rows(self, table: pd.DataFrame, columns: Iterable[str] = (ID,)) -> Flags:
        is_named = np.zeros(len(table), bool)
        for ids in (text_array(table[column]) for column in columns):
            is_erased = among(ids, texts(self.ids))
            erased = ids.filter(pa.array(is_erased)).to_pylist()
            self.found.update(id.removeprefix(OTHER_TABLE) for id in erased)
            is_named |= is_erased
        return is_named

    def replace(self, name: str, table: pd.DataFrame, is_dropped: Flags, remade: int = 0) -> None:
        """Note a new form of a table, also for its Parquet copy, if any row is dropped or remade."""
        changes = [f"{counted(int(is_dropped.sum()), 'row')} out"] * bool(is_dropped.any())
        changes += [f"{counted(remade, 'row')} made anew"] * bool(remade)
        for path in filter(None, map(self.path, {name, names.AS_PARQUET.get(name, name)} if changes else ())):
            write = write_report_parquet if path.suffix == ".parquet" else write_report_csv
            self.writers[path.name] = partial(write, table[~is_dropped])
            self.changes[path.name] = ", ".join(changes)


def decisions_of(folder: Path) -> Path | None:
    """The decisions file of the folder's run, if it still exists."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        return Path(json.loads((folder / names.JOB_AS_RUN).read_bytes())["decisions"]).resolve(strict=True)
    return None


def require_output_folder(path: Path) -> None:
    has_our_files = any((path / name).exists() for name in (names.ENTITY_IDS, names.JOB_AS_RUN))
    if not read_summary(path / names.SUMMARY) and not has_our_files:
        raise InputError(f"{path} is not an output folder. Name one that `match` or `sync` wrote with --out.")


def from_folder(folder: OutputFolder, ids: set[str]) -> Erasure:
    path, erasure = folder.path, Erasure()
    set_aside, run = EditedRun(path, ids, OF_LAST_FULL_RUN), EditedRun(path, ids, {})
    for each in (set_aside, run):
        for name in _LISTS_OF_RECORDS:
            if (table := each.table(name)) is not None:
                each.replace(name, table, each.erased_rows(table, _TABLES[name]))
        erasure.duplicates |= _erase_groups(each)
        _erase_pairs(each)
        _erase_codes(each)
        gone = _erase_golden(each)
        _erase_summary(each)
    _erase_workbook(run)
    _erase_memory(run, set_aside if set_aside.summary else run, gone)

    writers, changes = set_aside.writers | run.writers, set_aside.changes | run.changes
    changes |= {copy.name: UNFINISHED_COPY for copy in unfinished_copies(path / names.SUMMARY)}
    if changes:
        if (job := path / names.JOB_AS_RUN).exists():  # An open review page reads again once this is new.
            writers[job.name] = partial(_copy, job)
        erasure.carry_out = partial(folder.edit, writers, changes.keys() - writers.keys())
    erasure.changes = [FileChange(path / name, change) for name, change in sorted(changes.items())]
    erasure.found = run.found | set_aside.found
    if erasure.found and run.summary.get("row_number_ids"):
        erasure.notes.append(f"The ids were taken for row numbers in {path}, whose records have no others.")
    return erasure


def _erase_groups(run: EditedRun) -> set[str]:
    """Also their changes. Returns the other members. One that is left alone is no group any more."""
    alone, members = set[str](), set[str]()
    if (groups := run.table(names.GROUPS)) is not None and (is_erased := run.erased_rows(groups)).any():
        numbers = encode(text_array(groups[GROUP_ID]))[1]
        sizes, is_touched = np.bincount(numbers, ~is_erased).astype(int), np.isin(numbers, numbers[is_erased])
        is_dropped, sizes = is_erased | (is_touched & (sizes[numbers] < 2)), sizes[sizes > 1]
        alone, members = set(groups[ID][is_dropped]), set(groups[ID][is_touched])
        run.figures |= {"groups": len(sizes), "grouped_records": int(sizes.sum())}
        run.figures |= {"duplicates": int((sizes - 1).sum()), "largest_group": int(sizes.max(initial=0))}
        run.replace(names.GROUPS, groups, is_dropped)
    if (changes := run.table(names.CHANGES)) is not None:
        is_ungrouped = changes[ID].isin(alone) & changes[GROUP_ID].notna()
        is_erased = run.erased_rows(changes, [ID, "other_id"])
        run.replace(names.CHANGES, changes, is_erased | is_ungrouped.to_numpy(bool))
    return members


def _erase_pairs(run: EditedRun) -> None:
    """The records that an erased one linked are linked to each other."""
    if (pairs := run.table(names.PAIRS)) is None or not (is_erased := run.erased_rows(pairs, SIDES)).any():
        return
    is_match, stands_for, links = (pairs["action"] == "match").to_numpy(bool), dict[str, str](), {}

    def end(id: str) -> str:
        while id in stands_for:
            id = stands_for[id]
        return id

    for row, *ids in pairs[is_erased & is_match][list(SIDES)].itertuples():
        one, other = sorted(map(end, ids), key=run.ids.__contains__)
        if other not in run.ids and other != one:
            links[row] = {SIDES[0]: one, SIDES[1]: other, "reason": "linked through an erased record"}
        elif other != one:
            stands_for[other] = one
    pairs, is_relinked = pairs.copy(), np.isin(np.arange(len(pairs)), list(links))
    is_erased &= ~is_relinked
    for name in pairs.columns.difference(["action", "score", "rule"]) if links else ():
        cells = text_array([link.get(name) for link in links.values()])
        pairs[name] = _replaced(pairs[name], is_relinked, cells)
    with suppress(ValueError):  # A spreadsheet may have saved the scores with decimal commas.
        pairs["score"] = pairs["score"].astype(float)
    run.figures["review_pairs"] = int((~is_erased & ~is_match).sum())
    run.replace(names.PAIRS, pairs, is_erased, len(links))


def _erase_codes(run: EditedRun) -> None:
    """They have a row for each saved record, and the review page can do without them."""
    if (path := run.path(names.COMPARED_CODES)) and (is_erased := run.erased_rows(run.records)).any():
        run.changes[path.name] = "removed"
        with suppress(OSError, ValueError):
            kept = parquet.read_table(path).filter(pa.array(~is_erased))
            run.writers[path.name] = partial(parquet.write_table, kept)
            run.changes[path.name] = f"{counted(int(is_erased.sum()), 'row')} out"


def _erase_summary(run: EditedRun) -> None:
    """Also removes the files that only a run can make again."""
    old, mention = run.summary, re.compile(rf"(?<![\w-])(?:{'|'.join(map(re.escape, run.ids))})(?![\w-])")
    warnings = [warning for warning in old.get("warnings", ()) if not mention.search(warning)]
    if not run.may_hold_erased and warnings == old.get("warnings", []):
        return
    others = {name for name in old.get("files", ()) if Path(name).name == name} - _EDITED - _IMPERSONAL
    removed = set(filter(run.path, others))
    run.changes |= dict.fromkeys(removed, "removed, until the next run writes it again")
    rare = len(run.ids)  # A value that so few records hold may be theirs.
    new = {
        "warnings": warnings,
        "error": old.get("error") and "The message has been erased.",
        "files": [name for name in old.get("files", ()) if name not in removed],
        "records": old.get("records", 0) - int(run.erased_rows(run.records).sum()),
        "oversized_groups": [group for group in old.get("oversized_groups", ()) if group["size"] > rare],
        "placeholders": {
            field: {value: count for value, count in values.items() if count > rare}
            for field, values in old.get("placeholders", {}).items()
        },
    } | run.figures
    if (summary := {key: new.get(key, value) for key, value in old.items()}) != old:
        name = run.copies.get(names.SUMMARY, names.SUMMARY)
        run.writers[name], run.changes[name] = partial(write_summary, summary), "brought up to date"


def _erase_workbook(run: EditedRun) -> None:
    """It may be of an earlier run than the other files. Its summary shows values, and so is left out."""
    if not (path := run.folder / _WORKBOOK).exists():
        return
    try:
        with path.open("rb") as file:
            workbook = CalamineWorkbook.from_filelike(file)
            sheets = {name: workbook.get_sheet_by_name(name).to_python() for name in workbook.sheet_names}
    except CalamineError as error:
        raise run.damaged(_WORKBOOK, error) from None
    has_summary, count = sheets.pop(_SUMMARY_SHEET, None) is not None, 0
    for name, (header, *rows) in [each for each in sheets.items() if each[1]]:
        # In a sheet that a steward has added or rearranged, the ids may be anywhere.
        columns = [at for at, heading in enumerate(header) if heading in (ID, *SIDES)] or range(len(header))
        named = [run.ids.intersection(cell_text(row[at]) for at in columns) for row in rows]
        sheets[name] = [header, *(row for row, ids in zip(rows, named, strict=True) if not ids)]
        count += sum(map(bool, named))
        run.found.update(*named)
    if count or (has_summary and run.may_hold_erased):
        run.writers[_WORKBOOK] = partial(_write_workbook, sheets)
        run.changes[_WORKBOOK] = f"{counted(count, 'row')} {'and the summary ' * has_summary}out"


def _write_workbook(sheets: dict[str, list[list[Any]]], path: Path) -> None:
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


def _replaced(column: pd.Series, is_replaced: Flags, cells: pa.Array) -> pd.Series:
    return text_series(pc.replace_with_mask(text_array(column), pa.array(is_replaced), cells))


def _copy(source: Path, target: Path) -> None:
    shutil.copyfile(source, target)


# Erases records from the golden tables, and from the memory of entity ids.


def _erase_golden(run: EditedRun) -> set[str]:
    """An entity that keeps some records gets the values that those give. Returns the ids of the others."""
    if (crosswalk := run.table(_CROSSWALK)) is None:
        return set()
    is_erased, entities = run.erased_rows(crosswalk), text_array(crosswalk[ENTITY_ID])
    is_record = np.arange(len(crosswalk)) < run.summary["records"]  # and not merged away
    touched = entities.filter(pa.array(is_erased & is_record)).unique()
    staying = crosswalk[among(entities, touched) & is_record & ~is_erased]
    gone, sizes = set(touched.to_pylist()) - set(staying[ENTITY_ID]), staying[ENTITY_ID].value_counts()
    run.replace(_CROSSWALK, crosswalk, is_erased | among(entities, texts(gone)))
    if not len(touched):
        return gone
    run.figures["records"] = int((is_record & ~is_erased).sum())
    run.figures["golden"] = run.summary["golden"] | {"entities": len(entities.unique()) - len(gone)}
    ids, outcomes = _golden_values(run, staying)
    for name, dropped in ((_GOLDEN, gone), (_SOURCES, {*gone, *sizes.index[sizes < 2]})):
        if (table := run.table(name)) is None:
            continue
        is_dropped = among(text_array(table[ENTITY_ID]), texts(dropped))
        places = places_of(table[ENTITY_ID], ids)
        table, is_remade = table.copy(), places >= 0
        # The entity ids in a reference cannot be made again without the run.
        for heading in table.columns[1:].difference(list(run.job.references)) if len(ids) else ():
            values, sources, *_ = outcomes.get(heading) or [pa.nulls(len(ids), ids.type)] * 2
            new = values if name == _GOLDEN else pc.if_else(values.is_valid(), sources, None)
            table[heading] = _replaced(table[heading], is_remade, new.take(places[is_remade]))
        run.replace(name, table, is_dropped, int((is_remade & ~is_dropped).sum()))
    return gone


def _erase_memory(run: EditedRun, full_run: EditedRun, gone: set[str]) -> None:
    """Also the moves and relations of the ids that are `gone`, or that the memory then no longer has."""
    if (run.folder / names.ENTITY_IDS).exists():
        memory = read_memory_table(run.folder, run.job)
        if ID in memory.column_names:
            run.erased_rows(text_frame({ID: memory[ID]}))
        kept = without_records(memory, run.ids, _erased_records(full_run, gone))
        if len(kept) < len(memory):
            run.writers[names.ENTITY_IDS] = partial(write_memory, kept)
            run.changes[names.ENTITY_IDS] = f"{counted(len(memory) - len(kept), 'row')} out"
            had = text_array(memory[ENTITY_ID])
            is_lost = places_of(had, text_array(kept[ENTITY_ID])) < 0
            gone = gone.union(had.filter(pa.array(is_lost)).to_pylist())
    for name in (_MOVES, _RELATIONS):
        if (table := run.table(name)) is not None:
            run.replace(name, table, table[_TABLES[name]].isin(gone).any(axis=1).to_numpy(bool))
    related = read_related_ids(run.folder)
    if related and (is_gone := among(text_array(related[ENTITY_ID]), texts(gone))).any():
        run.writers[names.RELATED_IDS] = partial(write_memory, related.filter(pa.array(~is_gone)))
        run.changes[names.RELATED_IDS] = f"{counted(int(is_gone.sum()), 'row')} out"


def _golden_values(run: EditedRun, staying: pd.DataFrame) -> tuple[pa.Array, dict[str, Outcome]]:
    (ids, groups), records = encode(text_array(staying[ENTITY_ID])), run.records
    if not len(ids):
        return ids, {}
    if (rows := places_of(staying[ID], records[ID])).min() < 0:
        raise run.damaged(_GOLDEN, f"{names.LINKED_RECORDS} lacks its records")
    picks = read_ledger(decisions).picks if (decisions := decisions_of(run.folder)) else []
    outcomes = surviving_values(records, rows.astype(np.int32), groups, Rules(records, run.job), picks)
    return ids, {
        unused_name(name, records) if name == ENTITY_ID else name: outcomes[name] for name in outcomes
    }


def _erased_records(run: EditedRun, gone: set[str]) -> pd.DataFrame:
    """Of a large run's lone records, only golden.csv has the values."""
    tables = [run.records[run.erased_rows(run.records)]]
    is_large = len(run.records) < run.summary.get("records", 0)
    if is_large and gone and (golden := run.table(_GOLDEN)) is not None:
        tables.append(golden[golden[ENTITY_ID].isin(gone)])
    return text_frame(
        {
            name: pa.concat_arrays([text_array(table.get(name, [None] * len(table))) for table in tables])
            for name in run.records
        }
    )
