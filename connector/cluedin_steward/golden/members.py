"""The records of some groups, with what survivorship asks of each as a whole."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.columns.arrays import lengths, matches
from cluedin_steward.columns.frames import ID, Indexes, text_array, text_frame
from cluedin_steward.decisions.seen import fingerprints
from cluedin_steward.decisions.verdicts import Pick
from cluedin_steward.errors import InputError
from cluedin_steward.golden.column_reading import ColumnReading
from cluedin_steward.golden.rules import Rules
from cluedin_steward.job.survivorship import Strategy, date_columns


class Members:
    """They are held group by group, the lowest id first."""

    def __init__(self, records: pd.DataFrame, rows: Indexes, groups: Indexes, rules: Rules) -> None:
        self._records, self.rules, self._section = records, rules, rules.section
        order = _by_group_and_id(text_array(records[ID]).take(rows), groups)
        self._rows, self.groups = rows[order], groups[order]
        self.ids = text_array(records[ID]).take(self._rows)
        self._readings: dict[str, ColumnReading] = {}

    def read(self, name: str) -> ColumnReading:
        if name not in self._readings:
            whole = text_array(self._records[name] if name in self._records else pa.nulls(len(self._records)))
            self._readings[name] = ColumnReading(name, whole.take(self._rows), whole, self.rules.job)
        return self._readings[name]

    def merits(self, strategy: Strategy) -> list[np.ndarray]:
        """By a strategy that judges whole records: the higher the better, and NaN is the worst."""
        source = self._section.source
        if np.diff(self.groups).all() or (strategy == "trusted" and not source):
            return [np.zeros(len(self.groups))]
        if strategy == "fullest":
            return [self._fullness]
        if strategy == "trusted" and source:
            return [-self.read(source.column).places_in(source.trust)]
        return self._dates if strategy == "newest" else [-dates for dates in self._dates]

    def recency_of_picks(self, picks: Sequence[Pick], column: str) -> np.ndarray:
        """For each member 0, or the number of the last pick of a value that it still has."""
        recency = np.zeros(len(self.groups))
        if made := [(number, pick) for number, pick in enumerate(picks, 1) if pick.column == column]:
            places = pc.index_in(text_array([pick.record_id for _, pick in made]), self.ids)
            partners = pc.index_in(text_array([pick.partner or pick.record_id for _, pick in made]), self.ids)
            groups = pa.array(self.groups)
            places = pc.if_else(pc.equal(groups.take(places), groups.take(partners)), places, None)
            now = fingerprints(text_frame({column: self.read(column).values.take(places)}), [column])
            for (number, pick), place, seen in zip(made, places.to_pylist(), now.to_pylist(), strict=True):
                if place is not None and seen == pick.seen:
                    recency[place] = max(recency[place], number)
        return recency

    @cached_property
    def dated_by(self) -> list[str]:
        return [self._section.updated] if self._section.updated else date_columns(self.rules.columns)

    @cached_property
    def _dates(self) -> list[np.ndarray]:
        both = [np.full(len(self.groups), np.nan)] * 2
        for name in self.dated_by:
            reading = self.read(name)
            moments = reading.moments()
            both = [
                np.where(np.isnan(known), new, known) for known, new in zip(both, moments * 2, strict=False)
            ]
            if self._section.updated and np.isnan(both[0]).all() and reading.is_real.any():
                example = reading.values[int(reading.is_real.argmax())]
                raise InputError(
                    f"The column '{name}' holds no dates, but values such as '{example}'. "
                    "Under survivorship, let 'updated' name the column that says when a record was changed."
                )
        return both[:1] if np.array_equal(both[0], both[1], equal_nan=True) else both

    @cached_property
    def _fullness(self) -> np.ndarray:
        return np.sum([self.read(name).is_real for name in self.rules.columns], axis=0)


def _by_group_and_id(ids: pa.Array, groups: Indexes) -> np.ndarray:
    """Ids of digits alone are ordered as numbers, and before the others."""
    width = np.where(matches(ids, r"^\d+$"), lengths(ids), np.iinfo(np.int32).max)
    keys = pa.table({"group": groups, "width": width, "id": ids})
    return pc.sort_indices(keys, [(name, "ascending") for name in keys.column_names]).to_numpy()
