"""Finding rows in a run's records, groups and pairs."""

import zlib

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from cluedin_steward.columns.arrays import places_of
from cluedin_steward.columns.frames import ID, ends_of, text_array
from cluedin_steward.matcher.changes import GROUP_ID
from cluedin_steward.matcher.matching import Matching
from cluedin_steward.runtime.bits import scrambled

Rows = NDArray[np.int64]


def group_starts(groups: pd.DataFrame) -> Rows:
    """The first row of each group, and then the number of rows."""
    group_ids = text_array(groups[GROUP_ID])
    if len(group_ids) == 0:
        return np.zeros(1, np.int64)
    changes = pc.not_equal(group_ids[1:], group_ids[:-1]).to_numpy(zero_copy_only=False)
    return np.concatenate([[0], np.flatnonzero(changes) + 1, [len(group_ids)]])


def grouped_records(matching: Matching) -> pd.DataFrame:
    """The rows of `groups` under the records' column names, one of which may itself be group_id."""
    columns = (values for _, values in list(matching.groups.items())[1:])
    return pd.DataFrame(dict(zip(matching.records.columns, columns, strict=True)), copy=False)


def own_columns(matching: Matching) -> list[str]:
    """The records' columns, compared ones first. Before them, which of two files a record is from."""
    columns, compared = list(matching.records.columns[1:]), set(matching.job.compared_columns)
    side = [columns.pop()] if matching.figures.against else []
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
