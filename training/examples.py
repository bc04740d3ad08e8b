"""A labelled table's candidate pairs, compared once so that many models can be trained and tried on them."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from cluedin_steward.fields.preparation import prepare_fields
from cluedin_steward.frames import Flags, Indexes
from cluedin_steward.job import load_job
from cluedin_steward.loader.records import as_records
from cluedin_steward.matcher.grouping import connect
from cluedin_steward.matcher.packed_pairs import unpack
from cluedin_steward.matcher.scoring.adaptation import adapt, draw_sample
from cluedin_steward.matcher.scoring.candidates import find_candidates
from cluedin_steward.matcher.scoring.comparisons import PairComparisons, compare_pairs
from cluedin_steward.matcher.scoring.facts import combined_fields, facts_of
from cluedin_steward.matcher.scoring.keys import plan_blocking
from cluedin_steward.matcher.scoring.scorer import plausible_pairs
from cluedin_steward.matcher.scoring.subject import choose_subject
from cluedin_steward.matcher.scoring.table import make_table
from cluedin_steward.matcher.scoring.weights import Profile, Weights
from cluedin_steward.workers import Threads
from training.labelled import LabelledTable


class Accuracy(NamedTuple):
    f1: float
    precision: float
    recall: float


class Example(NamedTuple):
    name: str
    source: str | None
    profile: Profile
    weights: Weights
    ceiling: float
    """The F1 that a perfect judge of the candidates would reach."""
    left: Indexes
    right: Indexes
    found: PairComparisons
    is_same: Flags
    node_of: Indexes
    cluster_of: np.ndarray
    """For each record, as `node_of` is."""

    @property
    def nodes(self) -> int:
        return int(self.node_of.max()) + 1

    def accuracy(self, is_match: Flags) -> Accuracy:
        """Over the pairs of records that these matches put in one group."""
        left, right = self.left[is_match], self.right[is_match]
        group_of = connect(self.nodes, np.column_stack([left, right]))[self.node_of]
        groups = np.where(np.isin(self.node_of, [left, right]), group_of, -1 - np.arange(len(group_of)))
        right_pairs, claimed, true = (
            _pairs_within(own)
            for own in (groups.astype(np.int64) << 32 | self.cluster_of, groups, self.cluster_of)
        )
        return Accuracy(
            2 * right_pairs / max(claimed + true, 1),
            right_pairs / max(claimed, 1),
            right_pairs / max(true, 1),
        )


def example_of(labelled: LabelledTable) -> Example:
    records = as_records(labelled.records, None)[0]
    fields = combined_fields(prepare_fields(records, load_job(labelled.job), Threads()))
    table = make_table(facts_of(fields, choose_subject(fields)))
    pairs = find_candidates(table, plan_blocking(table))
    left, right = unpack(pairs)
    cluster_of = pd.factorize(labelled.clusters[records["id"].tolist()])[0]
    # A node's first and last records stand for it, so that copies which are not one entity show as such.
    first, last = np.empty((2, len(table)), np.int64)
    first[table.node_of[::-1]], last[table.node_of] = cluster_of[::-1], cluster_of
    profile, weights = Profile.of(table), adapt(draw_sample(table, pairs))
    found, is_same = compare_pairs(table, left, right), first[left] == last[right]
    whole = Example(
        labelled.name,
        labelled.source,
        profile,
        weights,
        0,
        left,
        right,
        found,
        is_same,
        table.node_of,
        cluster_of,
    )
    kept = plausible_pairs(profile, weights, found)
    return whole._replace(
        ceiling=whole.accuracy(is_same).f1,
        left=left[kept],
        right=right[kept],
        found=found.take(kept),
        is_same=is_same[kept],
    )


def _pairs_within(labels: np.ndarray) -> int:
    sizes = np.unique(labels, return_counts=True)[1]
    return int((sizes * (sizes - 1) // 2).sum())
