"""Sets a run beside the last one: its groups keep their ids, and what has changed is noted."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.errors import InputError
from cluedin_steward.frames import ID, TEXT, text_array, text_series
from cluedin_steward.golden.entities import keep_group_ids
from cluedin_steward.matcher.group_ids import GROUP_ID, compare_groups
from cluedin_steward.matcher.matching import Matching
from cluedin_steward.progress import log
from cluedin_steward.publisher.earlier_pairs import Cases
from cluedin_steward.publisher.last_run import LastRun


def compare_with_last_run(matching: Matching, last: LastRun, baseline: Path | None = None) -> None:
    """Let the groups keep their ids, and note which groups and pairs are new, changed or dissolved."""
    # Row numbers shift when a row is added or deleted, so such records are known by their values.
    by_values = not matching.has_real_ids or last.has_row_number_ids

    def ids_of_today(earlier: pd.DataFrame) -> pd.Series:
        return text_series(_ids_by_values(earlier, matching) if by_values else text_array(earlier[ID]))

    # Labels in CluedIn outrank the folder, and have been adopted by the time they are planned.
    has_its_ids = matching.label_counts is not None
    if isinstance(last.groups, InputError):
        if not has_its_ids:
            raise last.groups
        log.warning("%s cannot be read, so the reports do not say what has changed.", last.groups_file)
        return
    group_ids = last.groups[GROUP_ID].set_axis(pd.Index(ids_of_today(last.groups)))
    if not has_its_ids:
        keep_group_ids(matching, group_ids)
    cases = Cases(matching)
    matching.group_changes = replace(
        compare_groups(matching.groups, group_ids),
        since=last.started,
        baseline=str(baseline or ""),
        # Beside a baseline, new and changed must mean only what this run does differently.
        unanswered=None if by_values or baseline or last.events is None else cases.unanswered(last.events),
    )
    if last.pairs is None:
        log.info("The last run's pairs cannot be read, so the reports do not say which pairs are new.")
        return
    records, rows = last.pairs
    cases.compare(records.assign(**{ID: ids_of_today(records)}), rows)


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
