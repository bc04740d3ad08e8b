"""What is known to be true, from `id,cluster` or from stewards' decisions."""

import unicodedata
from dataclasses import dataclass, replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.columns.frames import ID, Flags, Indexes, ends_of, text_array
from cluedin_steward.columns.names import find_column
from cluedin_steward.decisions.decisions import read_verdicts
from cluedin_steward.decisions.verdicts import DIFFERENT, SAME
from cluedin_steward.errors import InputError
from cluedin_steward.kinds.placeholders import is_filler
from cluedin_steward.loader.files import read_table
from cluedin_steward.loader.records import as_records
from cluedin_steward.matcher.grouping import connect

GivenTruth: TypeAlias = pd.DataFrame | str | PathLike[str]

_CLUSTER = "cluster"


@dataclass(frozen=True)
class Truth:
    ids: pa.Array
    cluster_of: Indexes
    apart: pd.DataFrame | None = None
    """The `one` and `other` cluster of each pair that is known to differ. None if any two clusters do."""

    def only(self, kept: Flags) -> "Truth":
        return replace(self, ids=self.ids.filter(pa.array(kept)), cluster_of=self.cluster_of[kept])


def read_truth(given: GivenTruth) -> Truth:
    if isinstance(given, pd.DataFrame):
        return _from_clusters(as_records(given)[0], "The truth")
    path = Path(given)
    table = read_table(path, expected=(ID, _CLUSTER, "left_id", "right_id", "verdict"))
    if find_column("verdict", table.columns):
        return _from_verdicts(read_verdicts(path), path)
    return _from_clusters(table, str(path))


def distinct_pairs(one: Indexes, other: Indexes) -> pd.DataFrame:
    """Each pair of two different numbers once, the lower first."""
    pairs = pd.DataFrame({"one": np.minimum(one, other), "other": np.maximum(one, other)})
    return pairs[one != other].drop_duplicates()


def _from_clusters(table: pd.DataFrame, name: str) -> Truth:
    columns = [find_column(wanted, table.columns) for wanted in (ID, _CLUSTER)]
    if None in columns:
        raise InputError(
            f"{name} needs the columns id and cluster, or else left_id, right_id and verdict. "
            f"It has: {', '.join(table.columns[:20])}."
        )
    labelled = table[columns].apply(lambda values: values.str.strip().replace("", None))
    # é is one character or two, by the system that typed it.
    labelled[columns[1]] = labelled[columns[1]].map(partial(unicodedata.normalize, "NFC"), na_action="ignore")
    labelled = labelled.dropna().drop_duplicates()
    # Else every #N/A of a failed look-up would fall into one cluster.
    labelled = labelled[~is_filler(pc.utf8_lower(text_array(labelled[columns[1]])))]
    ids, clusters = (labelled[column] for column in columns)
    if ids.empty:
        raise InputError(f"{name} gives no record a cluster. Give each id one, the same for its duplicates.")
    if len(repeated := ids[ids.duplicated()]):
        raise InputError(f"{name} puts the id '{repeated.iloc[0]}' in two clusters. Keep one of its rows.")
    return Truth(text_array(ids), text_array(clusters).dictionary_encode().indices.to_numpy())


def _from_verdicts(verdicts: pd.DataFrame, path: Path) -> Truth:
    verdicts = verdicts[verdicts["verdict"].isin([SAME, DIFFERENT])]
    if verdicts.empty:
        raise InputError(f"{path} holds no 'same' or 'different' verdict yet. Review some pairs first.")
    named = ends_of(verdicts)
    encoded = pc.dictionary_encode(named)
    pairs = encoded.indices.to_numpy().reshape(2, -1).T
    is_same = (verdicts["verdict"] == SAME).to_numpy(bool)
    cluster_of = connect(len(encoded.dictionary), pairs[is_same])
    return Truth(encoded.dictionary, cluster_of, distinct_pairs(*cluster_of[pairs[~is_same]].T))
