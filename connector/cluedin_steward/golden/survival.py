"""Survivorship: the record from which each column of a group takes its value.

The golden file, the review page's preview and `steward merge` all decide by this.
"""

from collections.abc import Sequence
from functools import cached_property, reduce
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.arrays import blank, encode, flags, joined, lengths, matches
from cluedin_steward.decisions.fingerprint import fingerprints
from cluedin_steward.decisions.picks import Pick
from cluedin_steward.errors import InputError
from cluedin_steward.frames import ID, Flags, Indexes, text_array, text_frame
from cluedin_steward.golden.column_reading import ColumnReading
from cluedin_steward.job import Job
from cluedin_steward.job.survivorship import Strategy, Survivorship, date_columns

_WITHOUT_A_SECTION: tuple[Strategy, ...] = ("newest", "commonest")


class Outcome(NamedTuple):
    """For one column, an entry for each group."""

    rows: Indexes
    """The row of the record whose value survives."""
    is_picked: Flags
    """Whether a steward's pick chose that record."""


class _Unit(NamedTuple):
    """Columns that take their values from one record. The first is the one whose strategies count."""

    columns: tuple[str, ...]
    strategies: tuple[Strategy, ...]


def surviving_rows(
    records: pd.DataFrame, rows: Indexes, groups: Indexes, job: Job, picks: Sequence[Pick] = ()
) -> dict[str, Outcome]:
    """By column. `rows` are the groups' members, and `groups` numbers the group of each, from 0 on.

    The other records only show how the columns are written.
    """
    contest = _Contest(records, rows, groups, job)
    outcomes: dict[str, Outcome] = {}
    for unit in _units(contest.columns, contest.section):
        outcomes |= dict.fromkeys(unit.columns, contest.decide(unit, picks))
    return {column: outcomes[column] for column in contest.columns}


def columns_with_a_rule(columns: Sequence[str], job: Job) -> set[str]:
    """Those that the job's section decides, and does not just leave to the default."""
    if job.survivorship is None:
        return set()
    section = job.survivorship.spelt_as(columns)
    return set(columns) if section.default else set(section.columns).union(*section.together)


def _units(columns: list[str], section: Survivorship) -> list[_Unit]:
    joint = [tuple(name for name in together if name in columns) for together in section.together]
    alone = [(name,) for name in columns if not any(name in together for together in joint)]
    ordered = (
        sorted(names, key=lambda name: name not in section.columns) for names in joint + alone if names
    )
    default = section.default or _WITHOUT_A_SECTION
    return [_Unit(tuple(names), section.columns.get(names[0], default)) for names in ordered]


class _Contest:
    """Chooses a value for every group at once.

    It holds the members group by group, the lowest id first, so that each strategy is a few passes over
    arrays.
    """

    def __init__(self, records: pd.DataFrame, rows: Indexes, groups: Indexes, job: Job) -> None:
        self._records, self._job = records, job
        self.columns = [name for name in records if name not in (ID, job.label_property)]
        self.section = (job.survivorship or Survivorship()).spelt_as(self.columns)
        order = _by_group_and_id(text_array(records[ID]).take(rows), groups)
        self._rows, self._groups = rows[order], groups[order]
        self._starts = np.flatnonzero(np.diff(self._groups, prepend=-1))
        self._readings: dict[str, ColumnReading] = {}

    def decide(self, unit: _Unit, picks: Sequence[Pick]) -> Outcome:
        readings = [self._read(name) for name in unit.columns]
        leading = next((together for together in self.section.together if unit.columns[0] in together), ())
        recency = self._recency_of_picks([pick for pick in picks if pick.column in unit.columns])
        running = self._best(recency, np.ones(len(self._rows), bool))
        # An address with no street is a missing address, whatever else it has.
        for name in leading[:1]:
            running = self._best(self._read(name).is_real, running)
        running = self._best(reduce(np.logical_or, (reading.is_real for reading in readings)), running)
        running = self._best(
            reduce(np.logical_or, (flags(each.values.is_valid()) for each in readings)), running
        )
        for strategy in unit.strategies:
            running = self._apply(strategy, readings, running)
        winners = self._first(running)
        return Outcome(self._rows[winners], recency[winners] > 0)

    def _apply(self, strategy: Strategy, readings: list[ColumnReading], running: Flags) -> Flags:
        sign = -1 if strategy in ("oldest", "least", "trusted") else 1
        one, *others = (self._best(sign * merit, running) for merit in self._merits(strategy, readings))
        for other in others:
            first, second = self._first(one), self._first(other)
            if any(not each.values.take(first).equals(each.values.take(second)) for each in readings):
                raise self._ambiguity(strategy, readings[0], int(first[np.argmax(first != second)]))
        return one

    def _merits(self, strategy: Strategy, readings: list[ColumnReading]) -> list[np.ndarray]:
        """A number for each member, or NaN. There are two readings where the spelling leaves a doubt."""
        if strategy in ("newest", "oldest"):
            return self._dates
        if strategy in ("greatest", "least"):
            return readings[0].magnitudes()
        if strategy == "fullest":
            return [self._fullness]
        if strategy == "trusted":
            source = self.section.source
            return [
                self._read(source.column).places_in(source.trust) if source else np.zeros(len(self._rows))
            ]
        written = (
            blank(pc.utf8_trim_whitespace(each.values.fill_null("")), ~each.is_real) for each in readings
        )
        values = joined(*written, separator="\0")
        if strategy == "longest":
            return [lengths(values)]
        spellings = pd.factorize((self._groups.astype(np.int64) << 32) + encode(values)[1])[0]
        return [np.bincount(spellings)[spellings]]

    @cached_property
    def _dated_by(self) -> list[str]:
        return [self.section.updated] if self.section.updated else date_columns(self.columns)

    @cached_property
    def _dates(self) -> list[np.ndarray]:
        both = [np.full(len(self._rows), np.nan)] * 2
        for name in self._dated_by:
            reading = self._read(name)
            moments = reading.moments()
            both = [
                np.where(np.isnan(known), own, known) for known, own in zip(both, moments * 2, strict=False)
            ]
            if self.section.updated and np.isnan(both[0]).all() and reading.is_real.any():
                example = reading.values[int(reading.is_real.argmax())]
                raise InputError(
                    f"The column '{name}' holds no dates, but values such as '{example}'. "
                    "Under survivorship, let 'updated' name the column that says when a record was changed."
                )
        return both[:1] if np.array_equal(both[0], both[1], equal_nan=True) else both

    @cached_property
    def _fullness(self) -> np.ndarray:
        return np.sum([self._read(name).is_real for name in self.columns], axis=0)

    def _recency_of_picks(self, picks: Sequence[Pick]) -> np.ndarray:
        """For each member 0, or the number of the last pick of a value that it still has."""
        recency = np.zeros(len(self._rows))
        for column in {pick.column for pick in picks}:
            own = [(number, pick) for number, pick in enumerate(picks, 1) if pick.column == column]
            ids = text_array(self._records[ID]).take(self._rows)
            places = pc.index_in(text_array([pick.record_id for _, pick in own]), ids)
            partners = pc.index_in(text_array([pick.partner or pick.record_id for _, pick in own]), ids)
            groups = pa.array(self._groups)
            places = pc.if_else(pc.equal(groups.take(places), groups.take(partners)), places, None)
            now = fingerprints(text_frame({column: self._read(column).values.take(places)}), [column])
            for (number, pick), place, seen in zip(own, places.to_pylist(), now.to_pylist(), strict=True):
                if place is not None and seen == pick.seen:
                    recency[place] = max(recency[place], number)
        return recency

    def _read(self, name: str) -> ColumnReading:
        if name not in self._readings:
            whole = text_array(self._records[name] if name in self._records else pa.nulls(len(self._records)))
            self._readings[name] = ColumnReading(name, whole.take(self._rows), whole, self._job)
        return self._readings[name]

    def _best(self, merit: np.ndarray, running: Flags) -> Flags:
        """Which of the remaining members have the highest merit in their group. NaN is the lowest."""
        merit = np.where(running & ~np.isnan(merit), merit, -np.inf)
        return running & (merit == np.maximum.reduceat(merit, self._starts)[self._groups])

    def _first(self, running: Flags) -> np.ndarray:
        places = np.flatnonzero(running)
        return places[np.diff(self._groups[places], prepend=-1) != 0]

    def _ambiguity(self, strategy: Strategy, reading: ColumnReading, place: int) -> InputError:
        if strategy in ("newest", "oldest"):
            reading = next(each for each in map(self._read, self._dated_by) if each.values[place].is_valid)
        return InputError(
            f"The {strategy} value cannot be told, as '{reading.name}' has values such as "
            f"'{reading.values[place]}' that can be read in two ways. In the job's survivorship section, "
            "add date_order: dmy or mdy for dates, or decimal_mark: '.' or ',' for numbers."
        )


def _by_group_and_id(ids: pa.Array, groups: Indexes) -> np.ndarray:
    """Ids of digits alone are ordered as numbers, and before the others."""
    width = np.where(matches(ids, r"^\d+$"), lengths(ids), np.iinfo(np.int32).max)
    keys = pa.table({"group": groups, "width": width, "id": ids})
    return pc.sort_indices(keys, [(name, "ascending") for name in keys.column_names]).to_numpy()
