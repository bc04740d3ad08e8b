"""Sets a run's review pairs and values beside the last run's, and lists all the changes."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.arrays import among, flags, places_of, taken
from cluedin_steward.frames import ID, SIDES, TEXT, Flags, ends_of, text_array, text_frame
from cluedin_steward.matcher.changes import EDITED, PAIRED, Change, PairChanges, event_table
from cluedin_steward.matcher.group_ids import GROUP_ID
from cluedin_steward.matcher.matching import Matching
from cluedin_steward.matcher.packed_pairs import Pairs, pack_unordered
from cluedin_steward.matcher.tables import DECISION
from cluedin_steward.publisher.result_rows import Rows, group_starts, match_count


class Cases:
    """Tells which of today's groups and review pairs a record, or a pair of records, belongs to."""

    def __init__(self, matching: Matching) -> None:
        self._matching, self._starts = matching, group_starts(matching.groups)
        self._review = matching.pairs.iloc[match_count(matching.pairs) :]
        named = pa.concat_arrays([text_array(matching.groups[ID]), ends_of(self._review)])
        self._members, ends = np.split(self._rows_of(named), [len(matching.groups)])
        self._ends = ends.reshape(2, -1)
        # A number that a record shares only with its group. The last is for records that are gone.
        self._units = np.arange(len(matching.records) + 1)
        self._units[self._members] = np.repeat(self._members[self._starts[:-1]], np.diff(self._starts))
        # A review pair stands for two whole groups, and is the same question whichever members it names.
        self._questions = pack_unordered(*self._units[self._ends])

    def compare(self, earlier_records: pd.DataFrame, earlier_pairs: Rows) -> None:
        """`earlier_pairs` has two rows of `earlier_records` for each of the last run's review pairs."""
        matching, earlier_ids = self._matching, text_array(earlier_records[ID])
        groups = matching.group_changes
        assert groups
        rows = self._rows_of(earlier_ids)
        is_edited, edits = _edits(matching, earlier_records, rows)
        left, right = self._units[rows[earlier_pairs.T]]
        before = pack_unordered(left, right)
        is_new, has_edit = ~_among(self._questions, before), is_edited[self._ends].any(axis=0)
        is_grouped = (left == right) & (left < len(matching.records))
        dissolved = earlier_pairs[~_among(before, self._questions) & ~is_grouped]
        matching.pair_changes = PairChanges(
            np.select([is_new, has_edit], [Change.NEW.value, Change.CHANGED.value], 0).astype(np.int8),
            text_frame({side: earlier_ids.take(ends) for side, ends in zip(SIDES, dissolved.T, strict=True)}),
        )
        edited = np.searchsorted(self._starts, np.flatnonzero(is_edited[self._members]), "right") - 1
        groups.of_groups[edited[groups.of_groups[edited] == Change.UNCHANGED]] = Change.CHANGED
        events = pd.concat([groups.events, *edits, self._paired(np.flatnonzero(is_new))], ignore_index=True)
        matching.group_changes = replace(groups, events=events)

    def unanswered(self, events: pd.DataFrame) -> pd.DataFrame:
        """Those of an earlier run's events that a steward has still to see, without their values."""
        pairs, event = self._matching.pairs, text_array(events["event"])
        rows, others = (self._rows_of(text_array(events[name]).fill_null("")) for name in (ID, "other"))
        is_paired, is_edit = among(event, [PAIRED]), among(event, [EDITED])
        confirmed = ends_of(pairs[among(text_array(pairs["rule"]), [DECISION])])
        is_open = np.isin(rows, self._members) & ~among(text_array(events[ID]), confirmed)
        kept = events.assign(other=events["other"].where(is_edit | (others >= 0)), was=pd.NA)[
            (is_open & ~is_paired) | (is_edit & np.isin(rows, self._ends))
        ]
        asked = pd.Series(
            events["since"].array[is_paired],
            pack_unordered(*self._units[np.stack([rows, others])])[is_paired],
        )
        since = asked[~asked.index.duplicated()].reindex(self._questions).reset_index(drop=True).dropna()
        paired = self._paired(since.index.to_numpy()).assign(since=since.array)
        both = pd.concat([kept.astype(paired.dtypes), paired], ignore_index=True)
        return both.drop_duplicates([ID, "event", "other"], keep="last")

    def _paired(self, pairs: Rows) -> pd.DataFrame:
        left, right = (text_array(self._review[side]).take(pairs) for side in SIDES)
        return event_table(PAIRED, left, other=right)

    def _rows_of(self, ids: pa.Array) -> Rows:
        return places_of(ids, self._matching.records[ID])


def changes_table(matching: Matching) -> pd.DataFrame:
    """A row for each member of a new, changed or dissolved group, and then one for each such review pair."""
    words = pa.array([change.word for change in Change], TEXT)
    parts = []

    def add(kind: str, changes: np.ndarray, rows: pd.DataFrame, *names: str | None) -> None:
        chosen = np.flatnonzero(changes)
        nothing = pa.nulls(len(chosen), TEXT)
        own = [text_array(rows[name]).take(chosen) if name else nothing for name in names]
        parts.append([nothing.fill_null(kind), words.take(changes[chosen]), *own])

    if groups := matching.group_changes:
        of_members = np.repeat(groups.of_groups, np.diff(group_starts(matching.groups)))
        add("group", of_members, matching.groups, GROUP_ID, ID, None)
        add("group", np.full(len(groups.dissolved), Change.DISSOLVED), groups.dissolved, GROUP_ID, ID, None)
    if pairs := matching.pair_changes:
        add("pair", pairs.of_pairs, matching.pairs.iloc[match_count(matching.pairs) :], None, *SIDES)
        add("pair", np.full(len(pairs.dissolved), Change.DISSOLVED), pairs.dissolved, None, *SIDES)
    names = ("kind", "change", GROUP_ID, ID, "other_id")
    return text_frame({name: pa.concat_arrays([part[at] for part in parts]) for at, name in enumerate(names)})


def _among(pairs: Pairs, others: Pairs) -> Flags:
    """Neither is sorted, so hashing is ten times as quick as `packed_pairs.among`."""
    return pd.Index(pairs).isin(others)


def _edits(matching: Matching, earlier_records: pd.DataFrame, rows: Rows) -> tuple[Flags, list[pd.DataFrame]]:
    """Which linked records have other compared values, and how. `rows` has each earlier one's row, or -1."""
    known = np.flatnonzero(np.append(matching.is_linked, False)[rows])
    is_edited, events = np.zeros(len(matching.records), bool), []
    for name in (name for name in matching.job.compared_columns if name in earlier_records):
        now = taken(text_array(matching.records[name]), rows[known]).fill_null("")
        before = taken(text_array(earlier_records[name]), known).fill_null("")
        differs = flags(pc.not_equal(now, before))
        is_edited[edited := rows[known[differs]]] = True
        ids, column = text_array(matching.records[ID]).take(edited), pa.nulls(len(edited), TEXT)
        events.append(
            event_table(EDITED, ids, other=column.fill_null(name), was=before.filter(pa.array(differs)))
        )
    return is_edited, events
