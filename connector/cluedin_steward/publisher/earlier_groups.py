"""What the output folder remembers of the last run: its group ids, and so what has changed."""

import shutil
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from cluedin_steward.atomic import copy_permissions, replacing
from cluedin_steward.errors import InputError
from cluedin_steward.frames import ID, TEXT, text_array, text_frame, text_series
from cluedin_steward.loader.files import read_table
from cluedin_steward.matcher.group_ids import GROUP_ID, compare_groups, with_earlier_ids
from cluedin_steward.matcher.matching import Matching
from cluedin_steward.progress import log
from cluedin_steward.publisher import file_names
from cluedin_steward.publisher.earlier_pairs import compare_pairs
from cluedin_steward.publisher.result_rows import places_of

# A trial with --sample or --against must not cost the folder the memory of its last full run.
_OF_LAST_FULL_RUN = {
    file_names.GROUPS: ".groups-of-last-full-run.csv",
    file_names.PAIRS: ".pairs-of-last-full-run.csv",
    file_names.LINKED_RECORDS: ".records-of-last-full-run.parquet",
}


def _was_partial(summary: dict[str, Any]) -> bool:
    return "sample" in summary or "against" in summary


def keep_last_full_run(folder: Path, is_partial: bool, last_summary: dict[str, Any]) -> None:
    for name, kept in _OF_LAST_FULL_RUN.items():
        if not is_partial:
            (folder / kept).unlink(missing_ok=True)
        elif (folder / name).exists() and not _was_partial(last_summary):
            with replacing(folder / kept) as draft:
                shutil.copyfile(folder / name, draft)
                copy_permissions(folder / name, draft)


def compare_with_last_run(matching: Matching, folder: Path, last_summary: dict[str, Any]) -> None:
    """Let the groups keep their ids, and note which groups and pairs are new, changed or dissolved."""
    names = _OF_LAST_FULL_RUN.values() if _was_partial(last_summary) else _OF_LAST_FULL_RUN
    groups, pairs, records = (folder / name for name in names)
    if not groups.exists() or matching.figures.is_partial:
        return
    # Row numbers shift when a row is added or deleted, so such records are known by their values.
    by_values = not matching.has_real_ids or bool(last_summary.get("row_number_ids"))

    def with_ids_of_today(earlier: pd.DataFrame) -> pa.Array:
        return _ids_by_values(earlier, matching) if by_values else text_array(earlier[ID])

    # Labels in CluedIn outrank the folder, and have been adopted by the time they are planned.
    has_its_ids = matching.label_counts is not None
    try:
        earlier = _read_groups(groups)
    except InputError:
        if not has_its_ids:
            raise
        log.warning("%s cannot be read, so the reports do not say what has changed.", groups)
        return
    group_ids = earlier[GROUP_ID].set_axis(pd.Index(text_series(with_ids_of_today(earlier))))
    if not has_its_ids:
        matching.groups = with_earlier_ids(matching.groups, matching.job.title, group_ids)
    matching.group_changes = compare_groups(matching.groups, group_ids)
    _note_pair_changes(matching, pairs, records, with_ids_of_today)


def _note_pair_changes(
    matching: Matching, pairs_file: Path, records_file: Path, ids_of: Callable[[pd.DataFrame], pa.Array]
) -> None:
    try:
        table = pq.read_table(records_file)
        records = text_frame(dict(zip(table.column_names, table.columns, strict=True)))
        pairs = read_table(pairs_file, expected=("left_id", "right_id"))
        pairs = pairs[(pairs["action"] == "review").fillna(False).to_numpy(bool)]
        rows = np.column_stack([places_of(pairs[side], records[ID]) for side in ("left_id", "right_id")])
    except (InputError, OSError, ValueError, KeyError):
        log.info("The last run's pairs cannot be read, so the reports do not say which pairs are new.")
        return
    records[ID] = text_series(ids_of(records))
    matching.pair_changes = compare_pairs(matching, records, rows[(rows >= 0).all(axis=1)])


def _read_groups(path: Path) -> pd.DataFrame:
    remedy = "Restore it to keep the groups' ids, or move it away to start afresh."
    try:
        groups = read_table(path, expected=(GROUP_ID, ID))
    except InputError as error:
        raise InputError(f"Cannot read the last run's groups. {error}\n{remedy}") from None
    groups = groups.rename(columns=dict(zip(groups.columns[:2], groups.columns[:2].str.lower(), strict=True)))
    if not {GROUP_ID, ID} <= set(groups.columns):
        raise InputError(
            f"{path} lacks the columns {GROUP_ID} and {ID}, so it is not a run's output. {remedy}"
        )
    return groups.dropna(subset=[ID, GROUP_ID]).drop_duplicates(ID)


def _ids_by_values(earlier: pd.DataFrame, matching: Matching) -> pa.Array:
    """Today's id of each earlier record: of one with all the same values, or else the same compared ones."""
    records = matching.records
    shared = [name for name in records.columns if name in earlier.columns and name not in (ID, GROUP_ID)]
    rows, is_free = np.full(len(earlier), -1), np.ones(len(records), bool)
    for columns in (shared, [name for name in matching.job.compared_columns if name in shared]):
        if columns and len(unknown := np.flatnonzero(rows < 0)):
            free = np.flatnonzero(is_free)
            found = _line_up(_joined(earlier, columns).take(unknown), _joined(records, columns).take(free))
            rows[unknown] = np.append(free, -1)[found]
            is_free[rows[rows >= 0]] = False
    gone = pc.binary_replace_slice(text_array(earlier[ID]), 0, 0, "was ")
    return pc.coalesce(text_array(records[ID]).take(pa.array(rows, mask=rows < 0)), gone)


def _joined(records: pd.DataFrame, columns: Sequence[str]) -> pa.Array:
    values = (pc.utf8_trim_whitespace(text_array(records[name]).fill_null("")) for name in columns)
    return pc.binary_join_element_wise(*values, pa.scalar("\0", TEXT))


def _line_up(wanted: pa.Array, among: pa.Array) -> np.ndarray:
    """Where each wanted text is among the others, or -1. The second of a repeated text finds the second."""
    codes = pa.concat_arrays([wanted, among]).dictionary_encode().indices.to_numpy().astype(np.int64)
    sides = (pd.Series(side) for side in np.split(codes, [len(wanted)]))
    own, others = (side * len(codes) + side.groupby(side).cumcount() for side in sides)
    return pd.Index(others).get_indexer(own)
