"""Group ids, and how they last from run to run."""

import hashlib
from collections.abc import Iterable, Mapping
from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.arrays import places_of
from cluedin_steward.frames import ID, TEXT, text_array, text_frame, text_series
from cluedin_steward.matcher.changes import Change, GroupChanges, membership_events

GROUP_ID = "group_id"

Earlier: TypeAlias = Mapping[str, str] | pd.Series
"""The group id that each record had, by the record's id."""


def new_ids(job_name: str, first_members: Iterable[str], taken: Iterable[str] = ()) -> list[str]:
    """An id for each group, made from the id of its first member."""
    used, ids = set(taken), []
    for member in first_members:
        seed = member.encode()
        while (group_id := f"{job_name}.{hashlib.blake2b(seed, digest_size=6).hexdigest()}") in used:
            seed += b"\0"
        used.add(group_id)
        ids.append(group_id)
    return ids


def with_earlier_ids(groups: pd.DataFrame, job_name: str, earlier: Earlier) -> pd.DataFrame:
    """A copy of the groups, in which each earlier id goes to the group that holds most of its members."""
    earlier = ids_of_job(earlier, job_name)
    if earlier.empty:
        return groups
    group, earlier_group, earlier_ids = _line_up(groups, earlier)
    # Ties go to the larger group and the lower id, which are the lower numbers.
    claims = _overlaps(group, earlier_group).sort_values(
        ["shared", "group", "earlier"], ascending=[False, True, True]
    )
    heirs = claims.drop_duplicates("earlier").drop_duplicates("group")

    first_rows = np.flatnonzero(np.diff(group, prepend=-1))
    place = np.full(len(first_rows), -1)
    place[heirs["group"].to_numpy()] = heirs["earlier"].to_numpy()
    unnamed = np.flatnonzero(place < 0)
    place[unnamed] = len(earlier_ids) + np.arange(len(unnamed))
    own = text_array(groups[GROUP_ID]).take(first_rows[unnamed])
    is_taken = pc.is_in(own, earlier_ids)
    if first_members := text_array(groups[ID]).take(first_rows[unnamed]).filter(is_taken).to_pylist():
        fresh = new_ids(job_name, first_members, [*earlier_ids.to_pylist(), *own.to_pylist()])
        own = pc.replace_with_mask(own, is_taken, pa.array(fresh, TEXT))
    ids = pa.concat_arrays([earlier_ids, own])
    return groups.assign(**{GROUP_ID: text_series(ids.take(place[group]))})


def compare_groups(groups: pd.DataFrame, earlier: pd.Series) -> GroupChanges:
    """Groups are compared by their members, so the earlier ones may be those of a job with another name."""
    group, earlier_group, earlier_ids = _line_up(groups, earlier)
    overlaps = _overlaps(group, earlier_group)
    group_of_earlier = pc.index_in(text_array(earlier), earlier_ids).to_numpy()
    sizes, earlier_sizes = np.bincount(group), np.bincount(group_of_earlier)
    shared, now, before = (overlaps[column].to_numpy() for column in ("shared", "group", "earlier"))
    of_groups = np.full(len(sizes), Change.NEW, np.int8)
    of_groups[now] = Change.CHANGED
    of_groups[now[(shared == sizes[now]) & (shared == earlier_sizes[before])]] = Change.UNCHANGED
    dissolved, stayed = earlier[~np.isin(group_of_earlier, before)], int(shared.sum())
    return GroupChanges(
        of_groups,
        text_frame({GROUP_ID: text_array(dissolved), ID: text_array(dissolved.index.to_series())}),
        records_joined=len(group) - stayed,
        records_left=len(earlier) - stayed,
        events=membership_events(
            pd.Series(group, groups[ID]), pd.Series(group_of_earlier, earlier.index), overlaps
        ),
    )


def ids_of_job(earlier: Earlier, job_name: str) -> pd.Series:
    series = pd.Series(earlier, dtype="string[pyarrow]")
    return series[series.str.startswith(f"{job_name}.").fillna(False).to_numpy(bool)]


def _line_up(groups: pd.DataFrame, earlier: pd.Series) -> tuple[np.ndarray, np.ndarray, pa.Array]:
    """For each row the number of its group and of its earlier group (or -1), and the sorted earlier ids."""
    labels = text_array(earlier)
    earlier_ids = labels.unique().sort()
    rows = places_of(groups[ID], earlier.index.to_series())
    group = text_array(groups[GROUP_ID]).dictionary_encode().indices.to_numpy()
    return group, np.append(pc.index_in(labels, earlier_ids).to_numpy(), -1)[rows], earlier_ids


def _overlaps(group: np.ndarray, earlier_group: np.ndarray) -> pd.DataFrame:
    keys = (group.astype(np.int64) << 32) + earlier_group
    keys, shared = np.unique(keys[earlier_group >= 0], return_counts=True)
    return pd.DataFrame({"group": keys >> 32, "earlier": keys & 0xFFFFFFFF, "shared": shared})
