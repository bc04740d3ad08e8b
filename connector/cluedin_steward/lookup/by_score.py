"""Scores a query against its candidates with the steps of a full run, on a table of just those records."""

from typing import NamedTuple

import numpy as np

from cluedin_steward.arrays import MISSING
from cluedin_steward.frames import Flags, Indexes, Scores
from cluedin_steward.job.definition import Entity
from cluedin_steward.kinds.comparing.comparer import AGREEMENT, Levels
from cluedin_steward.kinds.comparing.levels import Level
from cluedin_steward.lookup.learned import Learned
from cluedin_steward.lookup.one_more import statistics_with_query
from cluedin_steward.lookup.stacking import Fields
from cluedin_steward.matcher.packed_pairs import pack_unordered, unpack
from cluedin_steward.matcher.scoring.comparisons import compare_pairs
from cluedin_steward.matcher.scoring.context import Surroundings
from cluedin_steward.matcher.scoring.decision import DOUBTS
from cluedin_steward.matcher.scoring.fitted import FittedMatcher
from cluedin_steward.matcher.scoring.reasons import reason_texts
from cluedin_steward.matcher.scoring.table import make_table
from cluedin_steward.matcher.scoring.weighed_pairs import WeighedPairs

_BITS_OF_A_FEW = 4
_RIVALS = 12
"""Up to this many of the close candidates are also compared with each other, for the pairs' surroundings."""


class ScoredCandidates(NamedTuple):
    """What the score makes of a query's candidates."""

    weights: Scores
    chances: Scores
    is_match: Flags
    is_review: Flags
    is_exact: Flags
    """Whether it has the same value in every field that the query has."""
    doubts: np.ndarray
    pairs: WeighedPairs
    """Weighed by themselves."""
    fitted: FittedMatcher

    def reasons(self, candidates: np.ndarray) -> list[str]:
        return reason_texts(self.fitted, self.pairs.take(candidates)).to_pylist()

    def doubt(self, candidate: int) -> str:
        return DOUBTS[self.doubts[candidate]]


def score_candidates(
    learned: Learned, entity: Entity | None, fields: Fields, close: Indexes
) -> ScoredCandidates:
    """Score the candidates. The query is record 0 of `fields`, and candidate `c` is record `c + 1`."""
    facts = learned.facts(fields)
    table = make_table(facts, statistics_with_query(learned.statistics, facts))
    query, nodes = table.node_of[:1], table.node_of[1:]
    rivals = nodes[close[:_RIVALS]]
    one, other = np.nonzero(rivals[:, None] < rivals)
    wanted = pack_unordered(query.repeat(len(nodes)), nodes)
    packed = np.unique(np.concatenate([wanted, pack_unordered(rivals[one], rivals[other])]))
    left, right = unpack(packed)

    fitted = learned.fitted(table, entity)
    alone = fitted.weigh(left, right, compare_pairs(table, left, right))
    pairs = fitted.in_context(alone, Surroundings.of(len(table), alone))
    decided, places = fitted.decide(len(table), pairs), packed.searchsorted(wanted)
    alone, weights = alone.take(places), pairs.as_taught(fitted.score.taught, fitted.fields).weights[places]
    levels = alone.levels[[row for row, fact in enumerate(facts) if fact.field.codes[0] != MISSING]]
    is_exact, is_match = (levels == Level.SAME).all(axis=0), decided.is_match[places]
    is_review = decided.is_review[places] | _singles_out(fitted, alone, levels)
    # If a record that only resembles the query is worth a look, so is one that repeats it.
    is_review = (is_review | (is_exact & is_review.any())) & ~is_match
    outcomes = weights, decided.chances[places], is_match, is_review, is_exact, decided.doubts[places]
    return ScoredCandidates(*outcomes, alone, fitted)


def _singles_out(fitted: FittedMatcher, pairs: WeighedPairs, levels: Levels) -> Flags:
    """Whether all that the query has agrees, and few records would agree so well by chance.

    The model counts every missing value against a pair, so an email alone scores low. But whoever is about
    to create a record should see one that has that email.
    """
    all_agrees = (AGREEMENT[levels] >= Level.TYPO.agreement).all(axis=0)
    least = max(fitted.profile.size_in_bits - _BITS_OF_A_FEW, _BITS_OF_A_FEW)
    return all_agrees & (pairs.evidence.sum(axis=0) >= least)
