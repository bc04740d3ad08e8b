"""Which review pairs are new, changed or dissolved since the last run, and the list of all changes."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.arrays import flags, places_of, taken
from cluedin_steward.frames import ID, SIDES, TEXT, Flags, text_array, text_frame
from cluedin_steward.matcher.changes import Change, PairChanges
from cluedin_steward.matcher.group_ids import GROUP_ID
from cluedin_steward.matcher.matching import Matching
from cluedin_steward.matcher.packed_pairs import Pairs, pack_unordered
from cluedin_steward.publisher.result_rows import Rows, group_starts, match_count


def compare_pairs(matching: Matching, earlier_records: pd.DataFrame, earlier_pairs: Rows) -> PairChanges:
    """`earlier_pairs` has two rows of `earlier_records` for each of the last run's review pairs."""
    review, earlier_ids = matching.pairs.iloc[match_count(matching.pairs) :], text_array(earlier_records[ID])
    named = [earlier_ids, text_array(matching.groups[ID]), *(text_array(review[side]) for side in SIDES)]
    rows = places_of(pa.concat_arrays(named), matching.records[ID])
    of_earlier, of_members, of_ends = np.split(rows, np.cumsum([len(ids) for ids in named[:2]]))
    # A review pair stands for two whole groups, and is the same question whichever members it names.
    units = _units(matching, of_members)
    now, before = (
        pack_unordered(*units[ends]) for ends in (of_ends.reshape(2, -1), of_earlier[earlier_pairs.T])
    )
    is_edited = _are_edited(matching, earlier_records, of_earlier)[of_ends].reshape(2, -1).any(axis=0)
    of_pairs = np.select([~_among(now, before), is_edited], [Change.NEW.value, Change.CHANGED.value], 0)
    dissolved = earlier_pairs[~_among(before, now)]
    return PairChanges(
        of_pairs.astype(np.int8),
        text_frame({side: earlier_ids.take(rows) for side, rows in zip(SIDES, dissolved.T, strict=True)}),
    )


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


def _units(matching: Matching, members: Rows) -> Rows:
    """For each record, a number that it shares only with its group. The last is for records that are gone."""
    units, starts = np.arange(len(matching.records) + 1), group_starts(matching.groups)
    units[members] = np.repeat(members[starts[:-1]], np.diff(starts))
    return units


def _among(pairs: Pairs, others: Pairs) -> Flags:
    """Neither is sorted, so hashing is ten times as quick as `packed_pairs.among`."""
    return pd.Index(pairs).isin(others)


def _are_edited(matching: Matching, earlier_records: pd.DataFrame, rows: Rows) -> Flags:
    """For each of today's records. `rows` has today's row of each earlier one, or -1."""
    known, is_edited = np.flatnonzero(rows >= 0), np.zeros(len(matching.records), bool)
    for name in set(matching.job.compared_columns).intersection(earlier_records.columns):
        now = taken(text_array(matching.records[name]), rows[known]).fill_null("")
        before = taken(text_array(earlier_records[name]), known).fill_null("")
        is_edited[rows[known]] |= flags(pc.not_equal(now, before))
    return is_edited
