"""A run's records, and which pairs it looks for: all, a sample's, or those across two tables."""

from dataclasses import dataclass, field, replace
from numbers import Integral

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.columns.frames import ID, TEXT, text_array, text_frame, text_series
from cluedin_steward.columns.names import column_key
from cluedin_steward.errors import InputError
from cluedin_steward.fields.references import Crosswalks, with_entity_ids
from cluedin_steward.job import Job
from cluedin_steward.matcher.links import Scope
from cluedin_steward.matcher.order import in_canonical_order


@dataclass(frozen=True)
class Selection:
    records: pd.DataFrame
    """In canonical order."""
    has_real_ids: bool
    rank: np.ndarray
    """For each record, a number that sorts it as users expect to read it."""
    shared_columns: list[str]
    """The columns that every table of the run has."""
    scope: Scope
    crosswalks: Crosswalks = field(default_factory=dict)

    @property
    def compared(self) -> pd.DataFrame:
        """The records, with entity ids in the columns that refer to another run."""
        return with_entity_ids(self.records, self.crosswalks)

    @property
    def columns(self) -> list[str]:
        """The columns that any table of the run has."""
        return list(self.records.columns[:-1] if self.scope.across else self.records.columns)


def select_all(records: pd.DataFrame, has_real_ids: bool) -> Selection:
    records = in_canonical_order(records, has_real_ids)
    rank = np.arange(len(records)) if has_real_ids else text_array(records[ID]).cast(pa.int64()).to_numpy()
    return Selection(records, has_real_ids, rank, list(records.columns), Scope())


def sampled_records(count: int, size: int) -> np.ndarray:
    if not isinstance(size, Integral) or size < 1:
        raise InputError(f"A sample is a whole number of records, such as 1000, not {size!r}.")
    return np.random.default_rng(0).choice(count, min(size, count), replace=False)


def select_sample(selection: Selection, size: int) -> Selection:
    wanted = np.zeros(len(selection.records), np.bool_)
    wanted[sampled_records(len(wanted), size)] = True
    return replace(selection, scope=Scope(wanted)) if len(wanted) else selection


def select_across(left: Selection, right: Selection) -> Selection:
    """One table above the other, with a last column that says which each record came from."""
    spelling = {column_key(name): name for name in left.records.columns}
    tables = [left.records, right.records.rename(columns=lambda name: spelling.get(column_key(name), name))]
    shared = [name for name in tables[0].columns if name in tables[1].columns]
    if shared == [ID]:
        raise InputError(
            f"The two tables share no column: one has {', '.join(tables[0].columns[1:])}, the other "
            f"{', '.join(tables[1].columns[1:])}. Give the columns to compare the same headers in both."
        )

    def stacked(name: str) -> pa.Array:
        return pa.concat_arrays(
            [text_array(t[name]) if name in t else pa.nulls(len(t), TEXT) for t in tables]
        )

    records = text_frame({name: stacked(name) for name in dict.fromkeys([*tables[0], *tables[1]])})
    is_left = np.arange(len(records)) < len(left.records)
    records[unused_name("side", records)] = text_series(pc.if_else(is_left, "left", "right"))
    has_real_ids = left.has_real_ids and right.has_real_ids and records[ID].is_unique
    rank = np.concatenate([left.rank, right.rank + len(left.rank) + 1])
    return Selection(records, has_real_ids, rank, shared, Scope(is_left, across=True))


def check_shared_columns(selection: Selection, job: Job) -> list[str]:
    """Refuse to compare a column that one table lacks, and warn of those that inferred fields leave out."""
    lone = [name for name in selection.columns if name not in selection.shared_columns]
    remedy = "Give the columns to compare the same headers in both."
    if compared := [name for name in lone if name in job.compared_columns]:
        raise InputError(f"The job compares {', '.join(compared)}, which only one table has. {remedy}")
    if lone and not job.fields:
        return [f"Not compared, because only one table has them: {', '.join(lone)}. {remedy}"]
    return []


def unused_name(name: str, frame: pd.DataFrame) -> str:
    while name in frame.columns:
        name += "_"
    return name
