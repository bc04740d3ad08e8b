"""How a run's groups and review pairs differ from those of the run before."""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from cluedin_steward.arrays import among, places_of
from cluedin_steward.frames import ID, TEXT, text_array, text_frame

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


def membership_events(members: pd.Series, earlier: pd.Series, overlaps: pd.DataFrame) -> pd.DataFrame:
    """Who joined and who left. Both series give the number of a group by the id of a member, in order.

    A group carries on the earlier one with which it shares most. If several do, the others were parted.
    """
    ids, earlier_ids = (text_array(side.index.to_series()) for side in (members, earlier))
    group, earlier_group = members.to_numpy(), earlier.to_numpy()
    first = np.flatnonzero(np.diff(group, prepend=-1))
    closest = overlaps.sort_values("shared", ascending=False, kind="stable").drop_duplicates("group")
    is_parted = closest.duplicated("earlier")
    heirs, parted = closest[~is_parted], closest[is_parted]
    forerunner, heir = np.full(len(first), -1), np.full(earlier_group.max(initial=-1) + 1, -1)
    forerunner[closest["group"]], heir[heirs["earlier"]] = closest["earlier"], heirs["group"]

    places = places_of(ids, earlier_ids)
    group_before, group_today = np.append(earlier_group, -1)[places], np.full(len(earlier) + 1, -1)
    group_today[places] = group
    is_new, heir_of = forerunner[group] < 0, heir[earlier_group]
    has_left = (heir_of >= 0) & (group_today[:-1] != heir_of)
    tables = [
        event_table(GROUPED, ids.filter(pa.array(is_new))),
        event_table(JOINED, ids.filter(pa.array(~is_new & (group_before != forerunner[group])))),
        event_table(LEFT, ids.take(first[heir_of[has_left]]), other=earlier_ids.filter(pa.array(has_left))),
        event_table(PARTED, ids.take(first[parted["group"]]), other=ids.take(first[heir[parted["earlier"]]])),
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
