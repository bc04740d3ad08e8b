"""A labelled table's candidate pairs, compared once so that many models can be trained on them."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from cluedin_steward.columns.frames import Flags, Indexes
from cluedin_steward.fields.preparation import prepare_fields
from cluedin_steward.job import Score, load_job
from cluedin_steward.loader.records import as_records
from cluedin_steward.matcher.scoring.adaptation import draw_sample
from cluedin_steward.matcher.scoring.blocking import find_candidates, plan_blocking
from cluedin_steward.matcher.scoring.comparisons import PairComparisons
from cluedin_steward.matcher.scoring.fitted import FittedMatcher, fit, with_facts
from cluedin_steward.matcher.scoring.table import make_table
from cluedin_steward.runtime.workers import Threads
from training.labelled import LabelledTable


class Example(NamedTuple):
    name: str
    source: str | None
    fitted: FittedMatcher
    """Its model is the shipped one, which training replaces."""
    nodes: int
    left: Indexes
    right: Indexes
    found: PairComparisons
    is_same: Flags
    is_hard_case: Flags


def example_of(labelled: LabelledTable) -> Example:
    records, job = as_records(labelled.records, None)[0], load_job(labelled.job)
    score, facts = with_facts(Score(), prepare_fields(records, job, Threads()))
    table = make_table(facts)
    pairs = find_candidates(table, plan_blocking(table))
    fitted = fit(score, job.entity, table, lambda profile: draw_sample(table, profile, pairs))
    left, right, found = fitted.compare_plausible(table, pairs)
    # A node's first and last records stand for it, so that copies which are not one entity show as such.
    first, last = np.empty((2, len(table)), np.int64)
    first[table.node_of[::-1]], last[table.node_of] = np.arange(len(records))[::-1], np.arange(len(records))

    def ends(labels: pd.Series) -> tuple[np.ndarray, np.ndarray]:
        of_records = labels[records["id"].tolist()].to_numpy()
        return of_records[first[left]], of_records[last[right]]

    is_same, is_hard_case = np.equal(*ends(labelled.clusters)), np.zeros(len(left), np.bool_)
    if labelled.hard_cases is not None:
        one, other = ends(labelled.hard_cases)
        is_hard_case = (one == other) & (one >= 0)
    return Example(
        labelled.name,
        labelled.source,
        fitted,
        len(table),
        left,
        right,
        found,
        is_same,
        is_hard_case,
    )
