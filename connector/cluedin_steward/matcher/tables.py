"""A grouping as the two tables that users read."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.columns.arrays import taken
from cluedin_steward.columns.frames import ID, TEXT, Indexes, text_array, text_frame, text_series
from cluedin_steward.matcher.changes import GROUP_ID, new_ids
from cluedin_steward.matcher.grouping import Grouping, RecordPairs
from cluedin_steward.matcher.grouping.groups import LinkSource
from cluedin_steward.matcher.links import DECISION_REASON
from cluedin_steward.matcher.selection import Selection, unused_name
from cluedin_steward.runtime.workers import on_another_core

DECISION = "decision"


def make_tables(
    selection: Selection, grouping: Grouping, job_name: str, annotate: Callable[[pa.Array, Indexes], pa.Array]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The groups and the pairs. `annotate` adds to the reasons of the pairs that are for review."""
    records, rank = selection.records, selection.rank
    pairs = _all_pairs(grouping, rank)
    reasons = on_another_core(_reasons, pairs, grouping.sources)
    groups = _groups_table(records, grouping.root_of, rank, job_name)
    table = _pairs_table(text_array(records[ID]), pairs, grouping)
    matches, reviews = len(table) - len(grouping.reviews.left), np.column_stack(grouping.reviews[:2])
    of_reviews = annotate(reasons.result()[matches:], reviews)
    table["reason"] = text_series(pa.concat_arrays([reasons.result()[:matches], of_reviews]))
    return groups, table


def _groups_table(records: pd.DataFrame, root_of: Indexes, rank: np.ndarray, job_name: str) -> pd.DataFrame:
    """Largest group first. `rank` is the order in which to show the records."""
    sizes = np.bincount(root_of)
    members = np.flatnonzero(sizes[root_of] > 1)
    members = members[np.argsort(rank[members], kind="stable")]
    by_first_member = pd.factorize(root_of[members])[0]
    members = members[np.lexsort((by_first_member, -sizes[root_of[members]]))]
    starts_group = np.diff(root_of[members], prepend=-1) != 0

    columns = {name: taken(text_array(records[name]), members) for name in records.columns}
    ids = pa.array(new_ids(job_name, columns[ID].filter(pa.array(starts_group)).to_pylist()), TEXT)
    values = {unused_name(name, records) if name == GROUP_ID else name: columns[name] for name in columns}
    return text_frame({GROUP_ID: ids.take(np.cumsum(starts_group) - 1), **values})


def _all_pairs(grouping: Grouping, rank: np.ndarray) -> RecordPairs:
    """Match rows, then review rows, with the record of lower `rank` on the left."""
    pairs = RecordPairs(*map(np.concatenate, zip(*grouping.matches, grouping.reviews, strict=True)))
    swap = rank[pairs.left] > rank[pairs.right]
    return pairs._replace(
        left=np.where(swap, pairs.right, pairs.left), right=np.where(swap, pairs.left, pairs.right)
    )


def _pairs_table(ids: pa.Array, pairs: RecordPairs, grouping: Grouping) -> pd.DataFrame:
    """All but the reasons."""
    is_review = np.arange(len(pairs.left)) >= len(pairs.left) - len(grouping.reviews.left)
    rules = [source.links.rule if source.links else DECISION for source in grouping.sources]
    table = text_frame(
        {
            "left_id": taken(ids, pairs.left),
            "right_id": taken(ids, pairs.right),
            "action": taken(pa.array(["match", "review"], TEXT), is_review.view(np.int8)),
            "rule": taken(pa.array(rules, TEXT), pairs.source),
        }
    )
    table.insert(3, "score", pairs.score.astype(np.float64).round(4))
    return table


def _reasons(pairs: RecordPairs, sources: list[LinkSource]) -> pa.Array:
    rows = [np.flatnonzero(pairs.source == number) for number in range(len(sources))]
    parts = [
        _describe(source, pairs.left[chosen], pairs.right[chosen])
        for source, chosen in zip(sources, rows, strict=True)
        if len(chosen)
    ]
    if not parts:
        return pa.array([], TEXT)
    reasons, row_of_reason = pa.concat_arrays(parts), np.concatenate(rows)
    if (np.diff(row_of_reason) > 0).all():
        return reasons
    place = np.empty_like(row_of_reason)
    place[row_of_reason] = np.arange(len(place))
    return taken(reasons, place)


def _describe(source: LinkSource, left: Indexes, right: Indexes) -> pa.Array:
    text = partial(pa.scalar, type=TEXT)
    if source.links is None:
        return pa.repeat(text(DECISION_REASON), len(left))
    reasons = text_array(source.links.describe(left, right))
    return (
        pc.binary_join_element_wise(reasons, text(source.doubt), text("; but ")) if source.doubt else reasons
    )
