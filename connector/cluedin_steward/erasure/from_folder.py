"""Erases records from an output folder, which stays fit for review and for the next run.

A run's file is edited if it is in `_EDITED`, kept if it is in `_IMPERSONAL`, and otherwise removed. So a
new kind of file is safe from the start.
"""

import re
import shutil
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as parquet

from cluedin_steward.arrays import encode
from cluedin_steward.erasure.from_golden import erase_golden, erase_memory
from cluedin_steward.erasure.from_workbook import WORKBOOK, erase_workbook
from cluedin_steward.erasure.receipt import UNFINISHED_COPY, Erasure, FileChange
from cluedin_steward.erasure.saved_run import TABLES, SavedRun
from cluedin_steward.errors import InputError
from cluedin_steward.frames import ID, SIDES, text_array, text_series
from cluedin_steward.matcher.group_ids import GROUP_ID
from cluedin_steward.publisher import file_names as names
from cluedin_steward.publisher.folder import OutputFolder
from cluedin_steward.publisher.last_run import OF_LAST_FULL_RUN
from cluedin_steward.publisher.summary_file import read_summary, write_summary
from cluedin_steward.publisher.summary_text import counted

_EDITED = {
    *TABLES,
    *names.AS_PARQUET.values(),
    names.COMPARED_CODES,
    names.ENTITY_IDS,
    names.RELATED_IDS,
    names.SUMMARY,
    WORKBOOK,
}
_IMPERSONAL = {names.HISTORY, names.JOB_AS_RUN}
_LISTS_OF_RECORDS = (names.LINKED_RECORDS, names.PLAN, names.EVENTS)
"""Tables that only lose the rows which have one of the ids in their needed columns."""


def require_output_folder(path: Path) -> None:
    if not read_summary(path / names.SUMMARY) and not any(
        (path / name).exists() for name in (names.ENTITY_IDS, names.JOB_AS_RUN)
    ):
        raise InputError(f"{path} is not an output folder. Name one that `match` or `sync` wrote with --out.")


def from_folder(folder: OutputFolder, ids: set[str]) -> Erasure:
    path, erasure = folder.path, Erasure()
    set_aside, run = SavedRun(path, ids, OF_LAST_FULL_RUN), SavedRun(path, ids, {})
    for each in (set_aside, run):
        for name in _LISTS_OF_RECORDS:
            if (table := each.table(name)) is not None:
                each.replace(name, table, each.names_them(table, TABLES[name]))
        erasure.duplicates |= _erase_groups(each)
        _erase_pairs(each)
        _erase_codes(each)
        gone = erase_golden(each)
        _erase_summary(each)
    erase_workbook(run)
    erase_memory(run, set_aside if set_aside.summary else run, gone)

    writers, changes = set_aside.writers | run.writers, set_aside.changes | run.changes
    changes |= {draft.name: UNFINISHED_COPY for draft in path.glob(f".draft-[0-9]*-{names.SUMMARY}")}
    if changes:
        if (job := path / names.JOB_AS_RUN).exists():  # An open review page reads again once this is new.
            writers[job.name] = partial(_copy, job)
        erasure.carry_out = partial(folder.edit, writers, changes.keys() - writers.keys())
    erasure.changes = [FileChange(path / name, change) for name, change in sorted(changes.items())]
    erasure.found = run.found | set_aside.found
    if erasure.found and run.summary.get("row_number_ids"):
        erasure.notes.append(f"The ids were taken for row numbers in {path}, whose records have no others.")
    return erasure


def _erase_groups(run: SavedRun) -> set[str]:
    """Also their changes. Returns the other members. One that is left alone is no group any more."""
    alone, members = set[str](), set[str]()
    if (groups := run.table(names.GROUPS)) is not None and (is_erased := run.names_them(groups)).any():
        numbers = encode(text_array(groups[GROUP_ID]))[1]
        sizes, is_touched = np.bincount(numbers, ~is_erased).astype(int), np.isin(numbers, numbers[is_erased])
        is_dropped, sizes = is_erased | (is_touched & (sizes[numbers] < 2)), sizes[sizes > 1]
        alone, members = set(groups[ID][is_dropped]), set(groups[ID][is_touched])
        run.figures |= {"groups": len(sizes), "grouped_records": int(sizes.sum())}
        run.figures |= {"duplicates": int((sizes - 1).sum()), "largest_group": int(sizes.max(initial=0))}
        run.replace(names.GROUPS, groups, is_dropped)
    if (changes := run.table(names.CHANGES)) is not None:
        is_ungrouped = changes[ID].isin(alone) & changes[GROUP_ID].notna()
        run.replace(
            names.CHANGES, changes, run.names_them(changes, [ID, "other_id"]) | is_ungrouped.to_numpy(bool)
        )
    return members


def _erase_pairs(run: SavedRun) -> None:
    """The records that an erased one linked are linked to each other."""
    if (pairs := run.table(names.PAIRS)) is None or not (is_erased := run.names_them(pairs, SIDES)).any():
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
        pairs[name] = text_series(pc.replace_with_mask(text_array(pairs[name]), pa.array(is_relinked), cells))
    with suppress(ValueError):  # A spreadsheet may have saved the scores with decimal commas.
        pairs["score"] = pairs["score"].astype(float)
    run.figures["review_pairs"] = int((~is_erased & ~is_match).sum())
    run.replace(names.PAIRS, pairs, is_erased, len(links))


def _erase_codes(run: SavedRun) -> None:
    """They have a row for each saved record, and the review page can do without them."""
    if (path := run.path(names.COMPARED_CODES)) and (is_erased := run.names_them(run.records)).any():
        run.changes[path.name] = "removed"
        with suppress(OSError, ValueError):
            kept = parquet.read_table(path).filter(pa.array(~is_erased))
            run.writers[path.name] = partial(parquet.write_table, kept)
            run.changes[path.name] = f"{counted(int(is_erased.sum()), 'row')} out"


def _erase_summary(run: SavedRun) -> None:
    """Also removes the files that only a run can make again."""
    old, mention = run.summary, re.compile(rf"(?<![\w-])(?:{'|'.join(map(re.escape, run.ids))})(?![\w-])")
    warnings = [warning for warning in old.get("warnings", ()) if not mention.search(warning)]
    if not run.may_hold_them and warnings == old.get("warnings", []):
        return
    others = {name for name in old.get("files", ()) if Path(name).name == name} - _EDITED - _IMPERSONAL
    removed = set(filter(run.path, others))
    run.changes |= dict.fromkeys(removed, "removed, until the next run writes it again")
    rare = len(run.ids)  # A value that so few records hold may be theirs.
    new = {
        "warnings": warnings,
        "error": old.get("error") and "The message has been erased.",
        "files": [name for name in old.get("files", ()) if name not in removed],
        "records": old.get("records", 0) - int(run.names_them(run.records).sum()),
        "oversized_groups": [group for group in old.get("oversized_groups", ()) if group["size"] > rare],
        "placeholders": {
            field: {value: count for value, count in values.items() if count > rare}
            for field, values in old.get("placeholders", {}).items()
        },
    } | run.figures
    if (summary := {key: new.get(key, value) for key, value in old.items()}) != old:
        name = run.copies.get(names.SUMMARY, names.SUMMARY)
        run.writers[name], run.changes[name] = partial(write_summary, summary), "brought up to date"


def _copy(source: Path, target: Path) -> None:
    shutil.copyfile(source, target)
