"""Group ids that last from run to run, and how a run's groups and pairs differ from the last one's."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from cluedin_steward.columns.arrays import among, places_of
from cluedin_steward.columns.frames import ID, TEXT, text_array, text_frame, text_series

GROUPED, PAIRED, JOINED, LEFT, PARTED, EDITED = "grouped", "paired", "joined", "left", "parted", "edited"


class Change(IntEnum):
    UNCHANGED = 0
    NEW = 1
    CHANGED = 2
    DISSOLVED = 3

    @property
    def word(self) -> str:
        return self.name.lower()


class Event(NamedTuple):
    """What made a case new or changed. `id` is a record of the case as it is today."""

    id: str
    event: str
    other: str | None = None
    """The record that it was paired with, was parted from, or that left. Or the column that was edited."""
    was: str | None = None
    since: str | None = None
    """When the run before it started."""


def event_table(event: str, ids: pa.Array, **columns: pa.Array) -> pd.DataFrame:
    nothing = pa.nulls(len(ids), TEXT)
    given = {ID: ids, "event": nothing.fill_null(event), **columns}
    return text_frame({name: given.get(name, nothing) for name in Event._fields})


def events_about(events: pd.DataFrame, records: pa.Array) -> list[Event]:
    found = events[among(text_array(events[ID]), records)]
    return list(map(Event, *(text_array(found[name]).to_pylist() for name in Event._fields)))


def _membership_events(members: pd.Series, earlier: pd.Series, overlaps: pd.DataFrame) -> pd.DataFrame:
    """Who joined and who left. Both series give the number of a group by the id of a member, in order.

    A group's predecessor is the earlier group with which it shares most members. If several groups have one
    predecessor, the one that shares most is its successor, and the others were parted from it.
    """
    ids, earlier_ids = (text_array(side.index.to_series()) for side in (members, earlier))
    group, earlier_group = members.to_numpy(), earlier.to_numpy()
    first = np.flatnonzero(np.diff(group, prepend=-1))
    closest = overlaps.sort_values("shared", ascending=False, kind="stable").drop_duplicates("group")
    is_parted = closest.duplicated("earlier")
    inheriting, parted = closest[~is_parted], closest[is_parted]
    predecessor, successor = np.full(len(first), -1), np.full(earlier_group.max(initial=-1) + 1, -1)
    predecessor[closest["group"]], successor[inheriting["earlier"]] = closest["earlier"], inheriting["group"]

    places = places_of(ids, earlier_ids)
    group_before, group_today = np.append(earlier_group, -1)[places], np.full(len(earlier) + 1, -1)
    group_today[places] = group
    is_new, successor_of = predecessor[group] < 0, successor[earlier_group]
    has_left = (successor_of >= 0) & (group_today[:-1] != successor_of)
    tables = [
        event_table(GROUPED, ids.filter(pa.array(is_new))),
        event_table(JOINED, ids.filter(pa.array(~is_new & (group_before != predecessor[group])))),
        event_table(
            LEFT, ids.take(first[successor_of[has_left]]), other=earlier_ids.filter(pa.array(has_left))
        ),
        event_table(
            PARTED, ids.take(first[parted["group"]]), other=ids.take(first[successor[parted["earlier"]]])
        ),
    ]
    return pd.concat(tables, ignore_index=True)


def earlier_run(baseline: str | None) -> str:
    return "the baseline" if baseline else "the last run"


@dataclass(frozen=True)
class GroupChanges:
    of_groups: NDArray[np.int8]
    """The Change of each group, in the order of `groups`."""
    dissolved: pd.DataFrame
    """`group_id` and `id` of the earlier groups of which no member is grouped now."""
    records_joined: int
    records_left: int
    events: pd.DataFrame
    """A row for each Event behind the changes, those of the review pairs too."""
    since: str = ""
    """When the run before started. Empty if the groups were compared with the labels in CluedIn."""
    baseline: str = ""
    """The folder of that run, if it is another than this run's."""
    unanswered: pd.DataFrame | None = None
    """The Events of earlier runs whose cases no steward has answered yet."""

    @property
    def earlier_run(self) -> str:
        return earlier_run(self.baseline)

    @property
    def summary(self) -> dict[str, int]:
        return {
            "new_groups": int((self.of_groups == Change.NEW).sum()),
            "changed_groups": int((self.of_groups == Change.CHANGED).sum()),
            "dissolved_groups": int(self.dissolved.iloc[:, 0].nunique()),
            "records_joined": self.records_joined,
            "records_left": self.records_left,
        }


@dataclass(frozen=True)
class PairChanges:
    of_pairs: NDArray[np.int8]
    """The Change of each review pair, in the order of `pairs`."""
    dissolved: pd.DataFrame
    """`left_id` and `right_id` of the earlier review pairs that are now neither asked nor grouped."""

    @property
    def summary(self) -> dict[str, int]:
        return {
            "new_pairs": int((self.of_pairs == Change.NEW).sum()),
            "changed_pairs": int((self.of_pairs == Change.CHANGED).sum()),
            "dissolved_pairs": len(self.dissolved),
        }


# Group ids, and how they last from run to run.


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
    group, earlier_group, earlier_ids = _numbered_groups(groups, earlier)
    # Ties go to the larger group and the lower id, which are the lower numbers.
    claims = _overlaps(group, earlier_group).sort_values(
        ["shared", "group", "earlier"], ascending=[False, True, True]
    )
    inheriting = claims.drop_duplicates("earlier").drop_duplicates("group")

    first_rows = np.flatnonzero(np.diff(group, prepend=-1))
    place = np.full(len(first_rows), -1)
    place[inheriting["group"].to_numpy()] = inheriting["earlier"].to_numpy()
    unnamed = np.flatnonzero(place < 0)
    place[unnamed] = len(earlier_ids) + np.arange(len(unnamed))
    made = text_array(groups[GROUP_ID]).take(first_rows[unnamed])
    is_taken = pc.is_in(made, earlier_ids)
    if first_members := text_array(groups[ID]).take(first_rows[unnamed]).filter(is_taken).to_pylist():
        fresh = new_ids(job_name, first_members, [*earlier_ids.to_pylist(), *made.to_pylist()])
        made = pc.replace_with_mask(made, is_taken, pa.array(fresh, TEXT))
    ids = pa.concat_arrays([earlier_ids, made])
    return groups.assign(**{GROUP_ID: text_series(ids.take(place[group]))})


def compare_groups(groups: pd.DataFrame, earlier: pd.Series) -> GroupChanges:
    """Groups are compared by their members, so the earlier ones may be those of a job with another name."""
    group, earlier_group, earlier_ids = _numbered_groups(groups, earlier)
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
        events=_membership_events(
            pd.Series(group, groups[ID]), pd.Series(group_of_earlier, earlier.index), overlaps
        ),
    )


def ids_of_job(earlier: Earlier, job_name: str) -> pd.Series:
    series = pd.Series(earlier, dtype="string[pyarrow]")
    return series[series.str.startswith(f"{job_name}.").fillna(False).to_numpy(bool)]


def _numbered_groups(groups: pd.DataFrame, earlier: pd.Series) -> tuple[np.ndarray, np.ndarray, pa.Array]:
    """For each row the number of its group and of its earlier group (or -1), and the sorted earlier ids."""
    labels = text_array(earlier)
    earlier_ids = labels.unique().sort()
    rows = places_of(groups[ID], earlier.index.to_series())
    group = text_array(groups[GROUP_ID]).dictionary_encode().indices.to_numpy()
    return group, np.append(pc.index_in(labels, earlier_ids).to_numpy(), -1)[rows], earlier_ids


def _overlaps(group: np.ndarray, earlier_group: np.ndarray) -> pd.DataFrame:
    """For each `group` and `earlier` group that have members in common, how many are `shared`."""
    keys = (group.astype(np.int64) << 32) + earlier_group
    keys, shared = np.unique(keys[earlier_group >= 0], return_counts=True)
    return pd.DataFrame({"group": keys >> 32, "earlier": keys & 0xFFFFFFFF, "shared": shared})
