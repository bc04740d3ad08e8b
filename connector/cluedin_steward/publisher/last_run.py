"""Reads the last full run of an output folder, and works out what has changed since.

A trial, with --sample or --against, is no full run. It sets the last one's files aside for the next.
"""

import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from cluedin_steward.columns.arrays import among, flags, places_of, taken
from cluedin_steward.columns.frames import (
    ID,
    SIDES,
    TEXT,
    Flags,
    ends_of,
    text_array,
    text_frame,
    text_series,
)
from cluedin_steward.disk.atomic import FileSet, copy_permissions
from cluedin_steward.errors import InputError
from cluedin_steward.golden.entities import keep_group_ids
from cluedin_steward.loader.files import read_table
from cluedin_steward.matcher.changes import (
    EDITED,
    GROUP_ID,
    PAIRED,
    Change,
    GroupChanges,
    PairChanges,
    compare_groups,
    event_table,
)
from cluedin_steward.matcher.links import Pairs, pack_unordered
from cluedin_steward.matcher.tables import DECISION
from cluedin_steward.publisher import file_names
from cluedin_steward.publisher.file_names import Writers
from cluedin_steward.publisher.run import AnyRun, Rows, Run, group_starts, match_count
from cluedin_steward.publisher.run_summary import started_of
from cluedin_steward.publisher.saved_run import OF_LAST_FULL_RUN, SavedRun, is_trial, last_full_run
from cluedin_steward.runtime.progress import log

if TYPE_CHECKING:
    from cluedin_steward.matcher.scoring.teacher import Teacher


class EarlierPairs(NamedTuple):
    records: pd.DataFrame
    rows: Rows
    """Two rows of `records` for each review pair."""


@dataclass(frozen=True)
class LastRun:
    groups_file: Path
    groups: pd.DataFrame | InputError
    """Or why they cannot be read. Whether that stops a run depends on where else its ids are kept."""
    pairs: EarlierPairs | None
    """None if they cannot be read."""
    has_row_number_ids: bool
    started: str
    events: pd.DataFrame | None


def read_scored_pairs(folder: Path) -> "Teacher | None":
    """None if the folder has none that can be read. They only steady the next run's scores."""
    from cluedin_steward.matcher.scoring.forecast import Forecaster

    with suppress(OSError, ValueError, KeyError, TypeError):
        return Forecaster.from_table(pq.read_table(folder / file_names.SCORED_PAIRS)).teacher
    return None


def checked_baseline(baseline: str | PathLike[str] | None, out: str | PathLike[str] | None) -> Path | None:
    """Refuses, before the work starts, a folder that a run cannot be compared with."""
    if baseline is None:
        return None
    folder = Path(baseline).expanduser().absolute()
    if not (folder.is_dir() and last_full_run(folder).path(file_names.GROUPS)):
        raise InputError(
            f"The baseline {baseline} holds no full run. Name the output folder of a match or sync."
        )
    if out is None or (Path(out).expanduser().exists() and folder.samefile(Path(out).expanduser())):
        raise InputError(
            "The baseline is left as it is, so the run needs another folder. Name one with --out."
        )
    FileSet(folder).require_complete()
    return folder


def read_last_run(folder: Path) -> LastRun | None:
    saved = last_full_run(folder)
    if (groups := saved.path(file_names.GROUPS)) is None:
        return None
    found: pd.DataFrame | InputError
    try:
        found = _read_groups(groups)
    except InputError as error:
        found = error
    return LastRun(
        groups,
        found,
        _read_pairs(saved),
        bool(saved.summary.get("row_number_ids")),
        started_of(saved.summary),
        saved.events(),
    )


def copies_of_last_full_run(folder: Path, is_partial: bool, last_summary: dict[str, Any]) -> Writers:
    """The copies that a trial must make before it replaces the files of a full run, with their writers."""
    if not is_partial or is_trial(last_summary):
        return {}
    present = (name for name in OF_LAST_FULL_RUN if (folder / name).exists())
    return {OF_LAST_FULL_RUN[name]: partial(_copy, folder / name) for name in present}


def outdated_copies(is_partial: bool) -> set[str]:
    """The copies that a trial set aside, once a new full run makes them needless."""
    return set() if is_partial else set(OF_LAST_FULL_RUN.values())


def _copy(source: Path, target: Path) -> None:
    shutil.copyfile(source, target)
    copy_permissions(source, target)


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


def _read_pairs(saved: SavedRun) -> EarlierPairs | None:
    try:
        pairs = saved.read(file_names.PAIRS, (*SIDES, "action"))
        records = saved.read(file_names.LINKED_RECORDS, [ID])
    except InputError:
        return None
    pairs = pairs.loc[(pairs["action"] == "review").fillna(False).to_numpy(bool), list(SIDES)]
    rows = places_of(ends_of(pairs), records[ID]).reshape(2, -1).T
    return EarlierPairs(records, rows[(rows >= 0).all(axis=1)])


# Sets a run beside the last one: its groups keep their ids, and what has changed is noted.


def compare_with_last_run(run: AnyRun, last: LastRun, baseline: Path | None = None) -> AnyRun:
    """Let the groups keep their ids, and note which groups and pairs are new, changed or dissolved."""
    # Row numbers shift when a row is added or deleted, so such records are known by their values.
    by_values = not run.has_real_ids or last.has_row_number_ids

    def ids_of_today(earlier: pd.DataFrame) -> pd.Series:
        return text_series(_ids_by_values(earlier, run) if by_values else text_array(earlier[ID]))

    # Labels in CluedIn outrank the folder, and have been adopted by the time they are planned.
    has_ids_from_labels = run.label_counts is not None
    if isinstance(last.groups, InputError):
        if not has_ids_from_labels:
            raise last.groups
        log.warning("%s cannot be read, so the reports do not say what has changed.", last.groups_file)
        return run
    group_ids = last.groups[GROUP_ID].set_axis(pd.Index(ids_of_today(last.groups)))
    if not has_ids_from_labels:
        run = keep_group_ids(run, group_ids, run.entity_memory)
    cases = _Cases(run)
    groups = replace(
        compare_groups(run.groups, group_ids),
        since=last.started,
        baseline=str(baseline or ""),
        # Beside a baseline, new and changed must mean only what this run does differently.
        unanswered=None if by_values or baseline or last.events is None else cases.unanswered(last.events),
    )
    if last.pairs is None:
        log.info("The last run's pairs cannot be read, so the reports do not say which pairs are new.")
        return replace(run, group_changes=groups)
    records, rows = last.pairs
    groups, pairs = cases.compare(groups, records.assign(**{ID: ids_of_today(records)}), rows)
    return replace(run, group_changes=groups, pair_changes=pairs)


def _ids_by_values(earlier: pd.DataFrame, run: Run) -> pa.Array:
    """Today's id of each earlier record: of one with all the same values, or else the same compared ones."""
    records = run.records
    shared = [name for name in records.columns if name in earlier.columns and name not in (ID, GROUP_ID)]
    rows, is_free = np.full(len(earlier), -1), np.ones(len(records), bool)
    for columns in (shared, [name for name in run.job.compared_columns if name in shared]):
        if columns and len(unknown := np.flatnonzero(rows < 0)):
            free = np.flatnonzero(is_free)
            found = _places_with_repeats(
                _joined(earlier, columns).take(unknown), _joined(records, columns).take(free)
            )
            rows[unknown] = np.append(free, -1)[found]
            is_free[rows[rows >= 0]] = False
    gone = pc.binary_replace_slice(text_array(earlier[ID]), 0, 0, "was ")
    return pc.coalesce(text_array(records[ID]).take(pa.array(rows, mask=rows < 0)), gone)


def _joined(records: pd.DataFrame, columns: Sequence[str]) -> pa.Array:
    values = (pc.utf8_trim_whitespace(text_array(records[name]).fill_null("")) for name in columns)
    return pc.binary_join_element_wise(*values, pa.scalar("\0", TEXT))


def _places_with_repeats(wanted: pa.Array, among: pa.Array) -> np.ndarray:
    """Where each wanted text is among the others, or -1. The second of a repeated text finds the second."""
    codes = pa.concat_arrays([wanted, among]).dictionary_encode().indices.to_numpy().astype(np.int64)
    sides = (pd.Series(side) for side in np.split(codes, [len(wanted)]))
    ours, others = (side * len(codes) + side.groupby(side).cumcount() for side in sides)
    return pd.Index(others).get_indexer(ours)


# Sets a run's review pairs and values beside the last run's, and lists all the changes.


class _Cases:
    """Tells which of today's groups and review pairs a record, or a pair of records, belongs to."""

    def __init__(self, run: Run) -> None:
        self._run, self._starts = run, group_starts(run.groups)
        self._review = run.pairs.iloc[match_count(run.pairs) :]
        named = pa.concat_arrays([text_array(run.groups[ID]), ends_of(self._review)])
        self._members, ends = np.split(self._rows_of(named), [len(run.groups)])
        self._ends = ends.reshape(2, -1)
        # For each record, a number that it shares only with its group. The last is for records that are gone.
        self._entity_of = np.arange(len(run.records) + 1)
        self._entity_of[self._members] = np.repeat(self._members[self._starts[:-1]], np.diff(self._starts))
        # A review pair stands for two whole groups, and is the same question whichever members it names.
        self._questions = pack_unordered(*self._entity_of[self._ends])

    def compare(
        self, groups: GroupChanges, earlier_records: pd.DataFrame, earlier_pairs: Rows
    ) -> tuple[GroupChanges, PairChanges]:
        """`earlier_pairs` has two rows of `earlier_records` for each of the last run's review pairs."""
        run, earlier_ids = self._run, text_array(earlier_records[ID])
        rows = self._rows_of(earlier_ids)
        is_edited, edits = _edits(run, earlier_records, rows)
        left, right = self._entity_of[rows[earlier_pairs.T]]
        before = pack_unordered(left, right)
        is_new, has_edit = ~_among(self._questions, before), is_edited[self._ends].any(axis=0)
        is_grouped = (left == right) & (left < len(run.records))
        dissolved = earlier_pairs[~_among(before, self._questions) & ~is_grouped]
        pairs = PairChanges(
            np.select([is_new, has_edit], [Change.NEW.value, Change.CHANGED.value], 0).astype(np.int8),
            text_frame({side: earlier_ids.take(ends) for side, ends in zip(SIDES, dissolved.T, strict=True)}),
        )
        edited = np.searchsorted(self._starts, np.flatnonzero(is_edited[self._members]), "right") - 1
        groups.of_groups[edited[groups.of_groups[edited] == Change.UNCHANGED]] = Change.CHANGED
        events = pd.concat([groups.events, *edits, self._paired(np.flatnonzero(is_new))], ignore_index=True)
        return replace(groups, events=events), pairs

    def unanswered(self, events: pd.DataFrame) -> pd.DataFrame:
        """Those of an earlier run's events that a steward has still to see, without their values."""
        pairs, event = self._run.pairs, text_array(events["event"])
        rows, others = (self._rows_of(text_array(events[name]).fill_null("")) for name in (ID, "other"))
        is_paired, is_edit = among(event, [PAIRED]), among(event, [EDITED])
        confirmed = ends_of(pairs[among(text_array(pairs["rule"]), [DECISION])])
        is_open = np.isin(rows, self._members) & ~among(text_array(events[ID]), confirmed)
        kept = events.assign(other=events["other"].where(is_edit | (others >= 0)), was=pd.NA)[
            (is_open & ~is_paired) | (is_edit & np.isin(rows, self._ends))
        ]
        asked = pd.Series(
            events["since"].array[is_paired],
            pack_unordered(*self._entity_of[np.stack([rows, others])])[is_paired],
        )
        since = asked[~asked.index.duplicated()].reindex(self._questions).reset_index(drop=True).dropna()
        paired = self._paired(since.index.to_numpy()).assign(since=since.array)
        both = pd.concat([kept.astype(paired.dtypes), paired], ignore_index=True)
        return both.drop_duplicates([ID, "event", "other"], keep="last")

    def _paired(self, pairs: Rows) -> pd.DataFrame:
        left, right = (text_array(self._review[side]).take(pairs) for side in SIDES)
        return event_table(PAIRED, left, other=right)

    def _rows_of(self, ids: pa.Array) -> Rows:
        return places_of(ids, self._run.records[ID])


def changes_table(run: Run) -> pd.DataFrame:
    """A row for each member of a new, changed or dissolved group, and then one for each such review pair."""
    words = pa.array([change.word for change in Change], TEXT)
    parts = []

    def add(kind: str, changes: np.ndarray, rows: pd.DataFrame, *names: str | None) -> None:
        chosen = np.flatnonzero(changes)
        nothing = pa.nulls(len(chosen), TEXT)
        cells = [text_array(rows[name]).take(chosen) if name else nothing for name in names]
        parts.append([nothing.fill_null(kind), words.take(changes[chosen]), *cells])

    if groups := run.group_changes:
        of_members = np.repeat(groups.of_groups, np.diff(group_starts(run.groups)))
        add("group", of_members, run.groups, GROUP_ID, ID, None)
        add("group", np.full(len(groups.dissolved), Change.DISSOLVED), groups.dissolved, GROUP_ID, ID, None)
    if pairs := run.pair_changes:
        add("pair", pairs.of_pairs, run.pairs.iloc[match_count(run.pairs) :], None, *SIDES)
        add("pair", np.full(len(pairs.dissolved), Change.DISSOLVED), pairs.dissolved, None, *SIDES)
    names = ("kind", "change", GROUP_ID, ID, "other_id")
    return text_frame({name: pa.concat_arrays([part[at] for part in parts]) for at, name in enumerate(names)})


def _among(pairs: Pairs, others: Pairs) -> Flags:
    """Neither is sorted, so hashing is ten times as quick as `links.among`."""
    return pd.Index(pairs).isin(others)


def _edits(run: Run, earlier_records: pd.DataFrame, rows: Rows) -> tuple[Flags, list[pd.DataFrame]]:
    """Which linked records have other compared values, and how. `rows` has each earlier one's row, or -1."""
    known = np.flatnonzero(np.append(run.is_linked, False)[rows])
    is_edited, events = np.zeros(len(run.records), bool), []
    for name in (name for name in run.job.compared_columns if name in earlier_records):
        now = taken(text_array(run.records[name]), rows[known]).fill_null("")
        before = taken(text_array(earlier_records[name]), known).fill_null("")
        differs = flags(pc.not_equal(now, before))
        is_edited[edited := rows[known[differs]]] = True
        ids, column = text_array(run.records[ID]).take(edited), pa.nulls(len(edited), TEXT)
        events.append(
            event_table(EDITED, ids, other=column.fill_null(name), was=before.filter(pa.array(differs)))
        )
    return is_edited, events
