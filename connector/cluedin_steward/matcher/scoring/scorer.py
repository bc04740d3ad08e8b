"""Weighs pairs of nodes, each by itself: from comparisons to features, the model's weight and the vetoes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cluedin_steward.frames import Flags, Indexes, Scores
from cluedin_steward.kinds.comparing.comparer import Levels
from cluedin_steward.matcher.packed_pairs import Pairs, unpack
from cluedin_steward.matcher.scoring.comparisons import PairComparisons, compare_pairs
from cluedin_steward.matcher.scoring.features import as_matrix, pair_features
from cluedin_steward.matcher.scoring.model import ScoringModel, Trees, predict
from cluedin_steward.matcher.scoring.table import Table
from cluedin_steward.matcher.scoring.vetoes import VetoBits, find_vetoes
from cluedin_steward.matcher.scoring.weights import Profile, Weights
from cluedin_steward.progress import track
from cluedin_steward.workers import Threads, Workers

_PAIRS_IN_A_PART = 16_384
_LEAST_ODDS = -16


class WeighedPairs(NamedTuple):
    """Each array's last axis has an entry for each pair."""

    left: Indexes
    right: Indexes
    weights: Scores
    vetoes: VetoBits
    """All that apply, waived or not."""
    are_people: Flags
    levels: Levels
    similarity: Scores

    def take(self, pairs: np.ndarray) -> "WeighedPairs":
        return WeighedPairs._make(part.take(pairs, axis=-1) for part in self)

    @classmethod
    def joined(cls, parts: Sequence["WeighedPairs"]) -> "WeighedPairs":
        return cls(*(np.concatenate(own, axis=-1) for own in zip(*parts, strict=True)))


class Scorer(NamedTuple):
    model: ScoringModel
    profile: Profile
    weights: Weights

    def weigh(self, left: Indexes, right: Indexes, found: PairComparisons) -> WeighedPairs:
        weights = pair_weights(self.model.pair, self.profile, self.weights, found)
        vetoes = find_vetoes(self.profile, found, self.weights.evidence(found))
        return WeighedPairs(left, right, weights, vetoes, found.are_people, found.levels, found.similarity)

    def weigh_pairs(self, table: Table, pairs: Pairs, workers: Workers | None = None) -> WeighedPairs:
        """The plausible ones among them."""
        parts, weighed = np.split(pairs, range(_PAIRS_IN_A_PART, len(pairs), _PAIRS_IN_A_PART)), []
        with track("Scoring", len(pairs), "pairs") as advance:
            for place, part in enumerate((workers or Threads()).map(self._weigh_part, table, parts)):
                weighed.append(part)
                advance(len(parts[place]))
        return WeighedPairs.joined(weighed)

    def _weigh_part(self, table: Table, pairs: Pairs) -> WeighedPairs:
        left, right = unpack(pairs)
        found = compare_pairs(table, left, right)
        kept = plausible_pairs(self.profile, self.weights, found)
        return self.weigh(left[kept], right[kept], found.take(kept))


def plausible_pairs(profile: Profile, weights: Weights, found: PairComparisons) -> np.ndarray:
    """The places of the pairs that are worth the model's time, which few candidates are."""
    return np.flatnonzero(weights.odds(profile, weights.evidence(found)) >= _LEAST_ODDS)


def pair_weights(trees: Trees, profile: Profile, weights: Weights, found: PairComparisons) -> Scores:
    return predict(trees, as_matrix(pair_features(profile, weights, found), len(found.are_people)))
