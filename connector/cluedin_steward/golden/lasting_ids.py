"""Hands ids down from run to run, for any way of grouping records.

`hand_down` says which group inherits which id, and `Past.after` gives what the next run must know.
"""

from dataclasses import dataclass, replace
from enum import IntEnum
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from cluedin_steward.columns.arrays import encode, flags, places_of
from cluedin_steward.columns.frames import Flags, Indexes, text_array

RUNS_REMEMBERED = 100
"""A record that has been absent for longer is forgotten, so that the past does not grow without end."""
NONE = -1
SUCCESSOR = "successor_id"
_COUNTS = ("tenure", "absence")


class Edit(IntEnum):
    """How a record differs from what it was in the last run."""

    UNCHANGED = 0
    SLIGHT = 1
    DOUBTFUL = 2
    """It may be somebody else."""
    REPLACED = 3
    """It has another name, and little else is as it was."""
    STRANGER = 4
    """Likewise, and several values show it."""


class Inheritance(NamedTuple):
    of_groups: Indexes
    """For each group, the place of its id in `Past.ids`, or NONE."""
    heirs: Indexes
    """For each id, the group with the best claim to it, or NONE."""


@dataclass(frozen=True)
class Past:
    ids: pa.Array
    age: Indexes
    """For each id, the runs that it has outlived. NONE for one that is new in this run."""
    successor: Indexes
    """For a retired id, the place of the one that took over, which may be retired too. Else NONE."""
    is_renamed: Flags
    records: pd.DataFrame
    """A row for each remembered record.

    `id_place` is the place of its id, and `former` that of a retired one that it had, or NONE. `tenure`
    counts the runs since it got its id, and `absence` those since it was seen. `is_merged` says that a
    merge removed it. `row` is its place among today's records, or NONE, and `edit` is an Edit.
    """

    @classmethod
    def read(cls, table: pa.Table, id_column: str) -> "Past":
        """From `as_columns`. Any column but the ids may be absent. No record has a row yet."""

        def filled(name: str, default: int | bool) -> np.ndarray:
            if name not in table.column_names:
                return np.full(len(table), default, bool if default is False else np.int32)
            return table[name].fill_null(default).to_numpy()

        def places(name: str) -> Indexes:
            found = np.full(len(table), NONE, np.int32)
            if name in table.column_names and table[name].null_count < len(table):
                named = text_array(table[name])
                found[flags(named.is_valid())] = places_of(named.drop_null(), ids)
            return found

        ids, held = encode(text_array(table[id_column]))
        of_ids = np.empty(len(ids), np.int64)
        of_ids[held] = np.arange(len(held))
        successors = places(SUCCESSOR)
        records = pd.DataFrame(
            {"id_place": held, "former": places("former_id"), **{name: filled(name, 0) for name in _COUNTS}}
        ).assign(is_merged=filled("is_merged", False), row=NONE, edit=np.int8(Edit.UNCHANGED))
        count = np.count_nonzero(successors == NONE)
        return cls(
            ids,
            filled("age", 0)[of_ids],
            successors[of_ids],
            filled("is_renamed", False)[of_ids],
            records[:count],
        )

    def as_columns(self, id_column: str) -> dict[str, pa.Array]:
        """A row for each record, and then one for each retired id that leads to the id of any."""
        is_held = np.bincount(self.records["id_place"], minlength=len(self.ids)) > 0
        retired = np.flatnonzero((self.successor != NONE) & is_held[self.current])
        places = np.concatenate([self.records["id_place"], retired])

        def padded(name: str, filling: int) -> np.ndarray:
            values = self.records[name].to_numpy()
            return np.append(values, np.full(len(retired), filling, values.dtype))

        return {
            id_column: self.ids.take(places),
            "age": pa.array(self.age[places]),
            **{name: pa.array(padded(name, 0)) for name in (*_COUNTS, "is_merged")},
            "former_id": self.ids_at(padded("former", NONE)),
            SUCCESSOR: self.ids_at(self.successor[places]),
            "is_renamed": pa.array(self.is_renamed[places]),
        }

    @property
    def current(self) -> Indexes:
        """For each id, the place of the one that stands for it today."""
        places = np.where(self.successor == NONE, np.arange(len(self.ids)), self.successor)
        for _ in range(len(places).bit_length()):
            if np.array_equal(further := places[places], places):
                break
            places = further
        return places.astype(np.int32)

    def ids_at(self, places: np.ndarray) -> pa.Array:
        return self.ids.take(pa.array(places, mask=places == NONE))

    def with_ids(self, ids: pa.Array) -> tuple["Past", np.ndarray]:
        """With those of these distinct ids that it lacks, and the place of each."""
        places = places_of(ids, self.ids)
        past = self._with_new(ids.filter(pa.array(places < 0)))
        places[places < 0] = np.arange(len(self.ids), len(past.ids))
        return past, places

    def with_unnamed_groups(self, inheritance: Inheritance, ids: pa.Array) -> tuple["Past", Inheritance]:
        """Gives these new ids, in order, to the groups that have inherited none."""
        of_groups = inheritance.of_groups.copy()
        of_groups[of_groups == NONE] = len(self.ids) + np.arange(len(ids))
        return self._with_new(ids), Inheritance(
            of_groups, np.append(inheritance.heirs, np.full(len(ids), NONE))
        )

    def _with_new(self, ids: pa.Array) -> "Past":
        nothing = np.full(len(ids), NONE, np.int32)
        return Past(
            pa.concat_arrays([self.ids, ids]),
            np.append(self.age, nothing),
            np.append(self.successor, nothing),
            np.append(self.is_renamed, np.zeros(len(ids), bool)),
            self.records,
        )

    def with_ids_from_elsewhere(self, rows: np.ndarray, ids: pa.Array) -> "Past":
        """With the ids that some of today's records were given, such as labels, as far as those are news.

        Where both the record and the id are remembered, the memory knows better, as labels may lag behind.
        """
        distinct, codes = encode(ids)
        past, places = self.with_ids(distinct)
        places, held = places[codes], self.records["id_place"].to_numpy().copy()
        remembered = _remembered_of_rows(self.records, rows.max(initial=0) + 1)[rows]
        is_replaced = (remembered != NONE) & (places >= len(self.ids))
        np.maximum.at(past.age, places[is_replaced], past.age[held[remembered[is_replaced]]])
        held[remembered[is_replaced]] = places[is_replaced]
        is_added = (remembered == NONE) & (past.successor[places] == NONE)
        added = _newcomers(places[is_added], rows[is_added])
        return replace(
            past, records=pd.concat([self.records.assign(id_place=held), added], ignore_index=True)
        )

    def after(self, inheritance: Inheritance, group_of_row: Indexes, vanished_are_merged: bool) -> "Past":
        """What the next run must know, once every group has an id.

        Today's records come first. The absent ones follow, with their places in `Past.records` as the index.
        """
        (of_groups, heirs), records = inheritance, self.records
        is_live = np.bincount(of_groups, minlength=len(self.ids)) > 0
        passed = np.flatnonzero(~is_live & (heirs != NONE))
        successor = np.where(is_live, NONE, self.successor)
        age, is_renamed = self.age.copy(), self.is_renamed & ~is_live
        successor[passed] = of_groups[heirs[passed]]
        retiring = passed[self.successor[passed] == NONE]
        followers = successor[retiring]
        is_renamed[retiring] = (age[followers] == NONE) & (np.bincount(followers)[followers] == 1)
        np.maximum.at(age, followers, np.where(age[followers] == NONE, age[retiring], NONE))
        past = Past(self.ids, age + 1, successor, is_renamed, records)

        today = _newcomers(of_groups[group_of_row], np.arange(len(group_of_row)))
        known = records[records["row"] != NONE]
        rows, had, former = (known[name].to_numpy() for name in ("row", "id_place", "former"))
        has_moved = had != today["id_place"].to_numpy()[rows]
        former = np.where(has_moved & (successor[had] != NONE), had, former)
        is_lost = (np.append(successor, NONE)[former] == NONE) | (known["edit"].to_numpy() >= Edit.REPLACED)
        for name, values in (
            ("former", np.where(is_lost, NONE, former)),
            ("tenure", ~has_moved * (known["tenure"] + 1)),
        ):
            column = today[name].to_numpy().copy()
            column[rows] = values
            today[name] = column

        absent = records[records["row"] == NONE]
        held = past.current[absent["id_place"]]
        is_merged = absent["is_merged"] | (vanished_are_merged & (absent["absence"] == 0) & is_live[held])
        absent = absent.assign(
            id_place=held,
            former=absent["former"].where(held == absent["id_place"], absent["id_place"]),
            tenure=(absent["tenure"] + 1) * (held == absent["id_place"]),
            absence=(absent["absence"] + 1) * ~(is_merged & is_live[held]),
            is_merged=is_merged,
        )
        return replace(past, records=pd.concat([today, absent[absent["absence"] <= RUNS_REMEMBERED]]))


def hand_down(past: Past, group_of_row: Indexes, settled: Indexes) -> Inheritance:
    """`settled` has the place of the id of each group that already has one, and NONE for the others.

    An id goes to the group with its least changed records, and of such groups to the one whose records have
    had it longest. A group that could have several ids takes the oldest.
    """
    records, count = past.records, len(past.ids)
    present = records[records["row"] != NONE]
    held, groups = present["id_place"].to_numpy(), group_of_row[present["row"]]
    heirs, of_groups = np.full(count, NONE, np.int32), np.full(len(settled), NONE, np.int32)
    heirs[held], of_groups[groups] = groups, held

    # Nearly every id has just one group, which has no other.
    is_contested = np.zeros(count, bool)
    is_joined = np.bincount(groups[of_groups[groups] != held], minlength=len(settled)) > 0
    is_replaced = present["edit"] >= Edit.REPLACED
    is_contested[held[(heirs[held] != groups) | is_joined[groups] | is_replaced]] = True
    contested = is_contested[held]
    heirs[is_contested], of_groups[groups[contested]] = NONE, NONE

    absent = records[(records["row"] == NONE) & ~records["is_merged"]]
    claims = _claims(past, present[contested].assign(group=groups[contested]), absent["id_place"])
    best = claims.drop_duplicates("id_place")
    heirs[best["id_place"]] = best["group"]

    is_taken = np.bincount(settled[settled != NONE], minlength=count + 1) > 0
    granted = _granted(claims[(settled[claims["group"]] == NONE) & ~is_taken[claims["id_place"]]])
    of_groups[is_taken[of_groups]] = NONE
    of_groups[granted["group"]] = granted["id_place"]
    return Inheritance(np.where(settled == NONE, of_groups, settled), heirs)


def _claims(past: Past, records: pd.DataFrame, ids_of_the_absent: pd.Series) -> pd.DataFrame:
    """A row for each id and each group that may have it, with the best claim to each id first."""
    records = records.assign(is_back=records["is_merged"] | (records["absence"] > 0))
    of_former = records[
        (np.append(past.successor, NONE)[records["former"]] != NONE) & (records["edit"] < Edit.REPLACED)
    ]
    claims = (
        pd.concat([records, of_former.assign(id_place=of_former["former"], tenure=0)])
        .groupby(["id_place", "group"], as_index=False)
        .agg(
            edit=("edit", "min"),
            tenure=("tenure", "max"),
            is_back=("is_back", "min"),
            members=("edit", "size"),
        )
    )
    doubt = claims["edit"].clip(Edit.SLIGHT, Edit.REPLACED)
    is_awaited = claims["id_place"].isin(ids_of_the_absent) & (doubt == Edit.REPLACED)
    claims = claims[(doubt == doubt.groupby(claims["id_place"]).transform("min")) & ~is_awaited]
    claims = claims.assign(
        age=past.age[claims["id_place"]], is_retired=past.successor[claims["id_place"]] != NONE
    )
    claims = claims.sort_values(
        ["tenure", "is_back", "edit", "members", "group"], ascending=[False, True, True, False, True]
    )
    # A retired id comes back only to the records that it mostly stood for.
    return claims[~(claims["is_retired"] & claims.duplicated("id_place"))]


def _granted(claims: pd.DataFrame) -> pd.DataFrame:
    """Each id is offered to its best claimant, and passed on by a group that is offered a better one."""
    preferred = claims.assign(is_stranger=claims["edit"] == Edit.STRANGER).sort_values(
        ["is_retired", "is_stranger", "age", "members", "edit", "id_place"],
        ascending=[True, True, False, False, True, True],
    )
    while True:
        offers = preferred[preferred.index.isin(claims.drop_duplicates("id_place").index)]
        if not (declined := offers.duplicated("group")).any():
            return offers
        claims = claims.drop(offers.index[declined])


def _newcomers(held: np.ndarray, rows: np.ndarray) -> pd.DataFrame:
    counts = dict.fromkeys(_COUNTS, np.int32(0))
    others = {"former": np.int32(NONE), **counts, "is_merged": False, "edit": np.int8(Edit.UNCHANGED)}
    return pd.DataFrame({"id_place": held.astype(np.int32), "row": rows}).assign(**others)


def _remembered_of_rows(records: pd.DataFrame, count: int) -> np.ndarray:
    rows = records["row"].to_numpy()
    places = np.full(max(count, rows.max(initial=0) + 1) + 1, NONE)
    places[rows] = np.arange(len(rows))  # Those without a row land in the spare last place.
    return places
