"""A run as the publisher sees it, and helpers that find rows in its records, groups and pairs."""

import zlib
from dataclasses import dataclass, fields
from typing import TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from cluedin_steward.columns.arrays import places_of
from cluedin_steward.columns.frames import ID, ends_of, text_array
from cluedin_steward.golden.entity_memory import Memory
from cluedin_steward.matcher.changes import GROUP_ID, GroupChanges, PairChanges
from cluedin_steward.matcher.matching import Matching
from cluedin_steward.publisher.quality import Quality
from cluedin_steward.runtime.bits import scrambled

Rows = NDArray[np.int64]


@dataclass(frozen=True)
class LabelCounts:
    """What a plan for the labels holds, and how much of it has been written."""

    property: str
    tag: str | None
    add: int
    change: int
    remove: int
    unchanged: int
    over_max_removed: bool
    applied: bool
    written: int
    skipped: int
    held_for_approval: int


@dataclass(frozen=True)
class GoldenCounts:
    entities: int
    moved_ids: int
    relations: dict[str, int]
    """How many households, companies and parents relations.csv names."""


@dataclass(frozen=True)
class SavedFiles:
    """How a run stands in its output folder."""

    started: str
    outcome: str
    files: tuple[str, ...] = ()


@dataclass(frozen=True, repr=False, eq=False)
class Run(Matching):
    """A matching, and what has become of it since. Each step that learns something returns a copy with it.

    A step may be left out, as a run need not be checked, labelled or saved, so each of these may be None.
    """

    measured_quality: Quality | None = None
    """From the spot checks, once some are answered."""
    entity_memory: Memory | None = None
    """The entity ids that the output folder remembers from its earlier runs."""
    related_ids: pa.Table | None = None
    """Likewise, the ids of households and companies."""
    group_changes: GroupChanges | None = None
    """How the groups differ from the last run's, or from the labels in CluedIn."""
    pair_changes: PairChanges | None = None
    """How the review pairs differ from the last run's."""
    label_counts: LabelCounts | None = None
    """After `sync`. The groups then bear the ids that they have in CluedIn."""
    golden_counts: GoldenCounts | None = None
    """After a golden report."""
    saved: SavedFiles | None = None


AnyRun = TypeVar("AnyRun", bound=Run)


def update_in_place(result: Run, later: Run) -> None:
    """Only for the public calls that promise to change the result which a user holds, such as `save`."""
    vars(result).update({slot.name: getattr(later, slot.name) for slot in fields(Run)})


# Finding rows in a run's records, groups and pairs.


def group_starts(groups: pd.DataFrame) -> Rows:
    """The first row of each group, and then the number of rows."""
    group_ids = text_array(groups[GROUP_ID])
    if len(group_ids) == 0:
        return np.zeros(1, np.int64)
    changes = pc.not_equal(group_ids[1:], group_ids[:-1]).to_numpy(zero_copy_only=False)
    return np.concatenate([[0], np.flatnonzero(changes) + 1, [len(group_ids)]])


def grouped_records(run: Run) -> pd.DataFrame:
    """The rows of `groups` under the records' column names, one of which may itself be group_id."""
    columns = (values for _, values in list(run.groups.items())[1:])
    return pd.DataFrame(dict(zip(run.records.columns, columns, strict=True)), copy=False)


def shown_columns(run: Run) -> list[str]:
    """The records' columns, compared ones first. Before them, which of two files a record is from."""
    columns, compared = list(run.records.columns[1:]), set(run.job.compared_columns)
    side = [columns.pop()] if run.figures.against else []
    return side + sorted(columns, key=lambda name: name not in compared)


def match_count(pairs: pd.DataFrame) -> int:
    """How many rows of `pairs` come before the review rows."""
    return int((pairs["action"] == "match").sum())


def records_of_pairs(records: pd.DataFrame, pairs: pd.DataFrame) -> pd.DataFrame:
    """The left record and then the right record of each pair."""
    wanted = ends_of(pairs)
    return records.take(places_of(wanted, records[ID]).reshape(2, -1).T.ravel())


def id_hashes(ids: pa.Array) -> NDArray[np.uint64]:
    encoded = ids.cast(pa.large_binary()).to_numpy(zero_copy_only=False)
    return scrambled(np.fromiter(map(zlib.crc32, encoded), np.uint32, len(ids)))


def group_keys(hashes: NDArray[np.uint64], sizes: Rows) -> NDArray[np.uint64]:
    """A number for each group that depends only on who is in it. `hashes` are group by group."""
    return scrambled(np.add.reduceat(hashes, np.cumsum(sizes) - sizes))
