"""Which review pairs are new, changed or dissolved since the last run, and the list of all changes."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.frames import ID, TEXT, text_array, text_frame
from cluedin_steward.matcher.changes import Change, PairChanges
from cluedin_steward.matcher.group_ids import GROUP_ID
from cluedin_steward.matcher.matching import Matching
from cluedin_steward.matcher.packed_pairs import pack_unordered
from cluedin_steward.publisher.result_rows import Rows, group_starts, match_count, places_of

_SIDES = ("left_id", "right_id")


def compare_pairs(matching: Matching, earlier_records: pd.DataFrame, earlier_pairs: Rows) -> PairChanges:
    """`earlier_pairs` has two rows of `earlier_records` for each of the last run's review pairs."""
    review, earlier_ids = matching.pairs.iloc[match_count(matching.pairs) :], text_array(earlier_records[ID])
    ends = pa.concat_arrays([text_array(review[side]) for side in _SIDES])
    # Each record is in many pairs, so it is looked up once.
    named = pa.concat_arrays([ends, earlier_ids]).dictionary_encode()
    of_ends, of_earlier = np.split(named.indices.to_numpy(), [len(ends)])
    # A review pair stands for two whole groups, and is the same question whichever members it names.
    units = _units(matching, named.dictionary)
    now = pd.Index(pack_unordered(*units[of_ends].reshape(2, -1)))
    before = pd.Index(pack_unordered(*units[of_earlier[earlier_pairs.T]]))
    in_review = named.dictionary[: of_ends.max(initial=-1) + 1]
    is_edited = _are_edited(matching, earlier_records, in_review)[of_ends].reshape(2, -1).any(axis=0)
    of_pairs = np.select([~now.isin(before), is_edited], [Change.NEW.value, Change.CHANGED.value], 0)
    dissolved = earlier_pairs[~before.isin(now)]
    return PairChanges(
        of_pairs.astype(np.int8),
        text_frame({side: earlier_ids.take(rows) for side, rows in zip(_SIDES, dissolved.T, strict=True)}),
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
        add("pair", pairs.of_pairs, matching.pairs.iloc[match_count(matching.pairs) :], None, *_SIDES)
        add("pair", np.full(len(pairs.dissolved), Change.DISSOLVED), pairs.dissolved, None, *_SIDES)
    names = ("kind", "change", GROUP_ID, ID, "other_id")
    return text_frame({name: pa.concat_arrays([part[at] for part in parts]) for at, name in enumerate(names)})


def _units(matching: Matching, ids: pa.Array) -> Rows:
    """For each distinct id, a number that it shares only with the rest of its group."""
    starts, members = group_starts(matching.groups), places_of(ids, matching.groups[ID])
    lone = len(starts) + np.arange(len(ids))
    return np.where(members < 0, lone, np.searchsorted(starts, members, "right"))


def _are_edited(matching: Matching, earlier_records: pd.DataFrame, ids: pa.Array) -> np.ndarray:
    rows, earlier_rows = places_of(ids, matching.records[ID]), places_of(ids, earlier_records[ID])
    known, is_edited = np.flatnonzero(earlier_rows >= 0), np.zeros(len(ids), bool)
    for name in set(matching.job.compared_columns).intersection(earlier_records.columns):
        now = text_array(matching.records[name]).take(rows[known]).fill_null("")
        before = text_array(earlier_records[name]).take(earlier_rows[known]).fill_null("")
        is_edited[known] |= pc.not_equal(now, before).to_numpy(zero_copy_only=False)
    return is_edited
