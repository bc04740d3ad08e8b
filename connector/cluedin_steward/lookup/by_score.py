"""Scores a query against its candidates with the steps of a full run, on a table of just those records."""

from typing import NamedTuple

import numpy as np

from cluedin_steward.arrays import MISSING
from cluedin_steward.frames import Flags, Indexes, Scores
from cluedin_steward.kinds.comparing.comparer import AGREEMENT, Levels
from cluedin_steward.kinds.comparing.levels import Level
from cluedin_steward.lookup.learned import Learned
from cluedin_steward.lookup.one_more import statistics_with_query
from cluedin_steward.lookup.stacking import Fields
from cluedin_steward.matcher.packed_pairs import pack_unordered, unpack
from cluedin_steward.matcher.scoring.comparisons import PairComparisons, compare_pairs
from cluedin_steward.matcher.scoring.context import LEAST_LINK
from cluedin_steward.matcher.scoring.decision import DOUBTS, decide_pairs, in_context, surroundings_of
from cluedin_steward.matcher.scoring.learning import taught_parts
from cluedin_steward.matcher.scoring.reasons import field_parts, reason_texts
from cluedin_steward.matcher.scoring.scorer import Scorer, WeighedPairs, plausible_pairs
from cluedin_steward.matcher.scoring.table import make_table
from cluedin_steward.matcher.scoring.weighing import scorer_for
from cluedin_steward.matcher.scoring.weights import Profile

_BITS_OF_A_FEW = 4
_RIVALS = 12
"""This many of the nearest candidates are also compared with each other, for the pairs' surroundings."""


class ScoredCandidates(NamedTuple):
    """What the score makes of a query's candidates. The first six members have an entry for each."""

    weights: Scores
    chances: Scores
    is_match: Flags
    is_review: Flags
    is_exact: Flags
    """Whether it has the same value in every field that the query has."""
    pairs: np.ndarray
    """Places in `doubts` and `found`."""
    doubts: np.ndarray
    found: PairComparisons
    scorer: Scorer

    def reasons(self, candidates: np.ndarray) -> list[str]:
        found = self.found.take(self.pairs[candidates])
        return reason_texts(self.scorer.profile, found.levels, field_parts(self.scorer, found)[1]).to_pylist()

    def doubt(self, candidate: int) -> str:
        return DOUBTS[self.doubts[self.pairs[candidate]]]


def score_candidates(learned: Learned, fields: Fields, nearest_first: Indexes) -> ScoredCandidates:
    """Score the candidates. The query is record 0 of `fields`, and candidate `c` is record `c + 1`."""
    facts, score = learned.facts(fields), learned.score
    table = make_table(facts, statistics_with_query(learned.statistics, facts))
    query, nodes = table.node_of[:1], table.node_of[1:]
    rivals = nodes[nearest_first[:_RIVALS]]
    one, other = np.nonzero(rivals[:, None] < rivals)
    wanted = pack_unordered(query.repeat(len(nodes)), nodes)
    packed = np.unique(np.concatenate([wanted, pack_unordered(rivals[one], rivals[other])]))
    left, right = unpack(packed)

    scorer, found = scorer_for(score, Profile.of(table)), compare_pairs(table, left, right)
    pairs = _without_implausible_links(scorer, scorer.weigh(left, right, found), found)
    assert score.crowding is not None
    pairs = pairs._replace(
        weights=in_context(scorer, surroundings_of(len(table), pairs), score.crowding, pairs)
    )
    taught = taught_parts(score.taught, [field.name for field in table.fields], pairs)
    pairs = pairs._replace(weights=pairs.weights + taught)
    decided, own = decide_pairs(len(table), pairs, score), packed.searchsorted(wanted)
    levels = found.levels[[row for row, fact in enumerate(facts) if fact.field.codes[0] != MISSING]]
    is_exact, is_match = (levels == Level.SAME).all(axis=0)[own], decided.is_match[own]
    is_review = (decided.is_review | _singles_out(scorer, found, levels))[own]
    # If a record that only resembles the query is worth a look, so is one that repeats it.
    is_review = (is_review | (is_exact & is_review.any())) & ~is_match
    outcomes = pairs.weights[own], decided.chances[own], is_match, is_review, is_exact
    return ScoredCandidates(*outcomes, own, decided.doubts, found, scorer)


def _without_implausible_links(scorer: Scorer, pairs: WeighedPairs, found: PairComparisons) -> WeighedPairs:
    """A full run drops the implausible pairs. Here they stay to be ranked, but link and veto nothing."""
    kept = plausible_pairs(scorer.profile, scorer.weights, found)
    weights, vetoes = np.minimum(pairs.weights, np.float32(LEAST_LINK - 1)), np.zeros_like(pairs.vetoes)
    weights[kept], vetoes[kept] = pairs.weights[kept], pairs.vetoes[kept]
    return pairs._replace(weights=weights, vetoes=vetoes)


def _singles_out(scorer: Scorer, found: PairComparisons, levels: Levels) -> Flags:
    """Whether all that the query has agrees, and few records would agree so well by chance.

    The model counts every missing value against a pair, so an email alone scores low. But whoever is about
    to create a record should see one that has that email.
    """
    all_agrees = (AGREEMENT[levels] >= Level.TYPO.agreement).all(axis=0)
    least = max(scorer.profile.size_in_bits - _BITS_OF_A_FEW, _BITS_OF_A_FEW)
    return all_agrees & (scorer.weights.evidence(found).sum(axis=0) >= least)
