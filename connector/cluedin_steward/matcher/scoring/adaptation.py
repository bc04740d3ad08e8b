"""Fits the weights to one table, with no labels."""

from typing import NamedTuple

import numpy as np

from cluedin_steward.frames import Flags, Indexes
from cluedin_steward.kinds.comparing.comparer import AGREEMENT
from cluedin_steward.kinds.comparing.levels import Level
from cluedin_steward.kinds.comparing.spelling import Hashes, combine
from cluedin_steward.kinds.comparing.topics import SUBJECTS, Topic
from cluedin_steward.matcher.packed_pairs import Pairs, unpack
from cluedin_steward.matcher.scoring.comparisons import PairComparisons, compare_pairs
from cluedin_steward.matcher.scoring.pair_facts import TELLING
from cluedin_steward.matcher.scoring.table import Table
from cluedin_steward.matcher.scoring.weights import (
    Profile,
    Shares,
    Weights,
    count_levels,
    level_weights,
    overlap_of,
    probability_of,
    shares_among_others,
    starting_weights,
)

SAMPLED_PAIRS = 20_000
RANDOM_PAIRS = 8_000
_ROUNDS = 10
_CREDIT_AFTER_A_CONTRADICTION = 0.3
_LOOK_ALIKES_SEEN = 10


class FittingSample(NamedTuple):
    profile: Profile
    found: PairComparisons
    stands_for: float
    """The number of candidates for each one sampled."""
    among_others: Shares


def draw_sample(table: Table, candidates: Pairs) -> FittingSample:
    """Pairs are drawn by their nodes' hashes, so the same ones are, however the table is ordered or split."""
    left, right = unpack(candidates)
    drawn = np.flatnonzero(is_drawn(table.hashes[left], table.hashes[right], len(candidates)))
    return sample_of(table, left[drawn], right[drawn], len(candidates))


def is_drawn(left: Hashes, right: Hashes, candidates: int) -> Flags:
    return combine(left, right) >> np.uint64(32) < _share_drawn(candidates) * 2**32


def sample_of(table: Table, left: Indexes, right: Indexes, candidates: int) -> FittingSample:
    profile, found = Profile.of(table), compare_pairs(table, left, right)
    return FittingSample(profile, found, 1 / _share_drawn(candidates), among_random_pairs(table, profile))


def _share_drawn(candidates: int) -> float:
    return min(1, SAMPLED_PAIRS / max(candidates, 1))


def among_random_pairs(table: Table, profile: Profile) -> Shares:
    """Nodes are in the order of their hashes, so neighbours among the first few are a random pair."""
    count = min(len(table), RANDOM_PAIRS)
    steps = min(RANDOM_PAIRS // max(count, 1), (count - 1) // 2)
    left = np.tile(np.arange(count, dtype=np.int32), max(steps, 0))
    right = (left + 1 + np.arange(len(left), dtype=np.int32) // max(count, 1)) % max(count, 1)
    return shares_among_others(profile, compare_pairs(table, left, right).levels)


def adapt(sample: FittingSample) -> Weights:
    """Expectation-maximisation, held to pairs whose names agree and are not contradicted by all else.

    Left to itself, it would as gladly learn to tell households, namesakes or product ranges from strangers.
    """
    profile, found = sample.profile, sample.found
    weights = start = starting_weights(profile, sample.among_others)
    names, pairs = profile.rows(SUBJECTS), 2 ** (2 * profile.size_in_bits - 1)
    agreement = AGREEMENT[found.levels[names]].sum(axis=0) if names else np.ones(len(found.are_people))
    telling = AGREEMENT[found.levels[profile.rows((*TELLING, Topic.LOCATION))]]
    contradictions = (telling < Level.FEW_WORDS.agreement).sum(axis=0) * (
        telling.max(axis=0, initial=0) < Level.LONGER.agreement
    )
    credit = np.clip(0.6 + agreement, 0.05, 1) ** 2 * _CREDIT_AFTER_A_CONTRADICTION**contradictions
    for _ in range(_ROUNDS):
        evidence = weights.evidence(found)
        chance = credit * probability_of(weights.odds(profile, evidence))
        levels = level_weights(profile, count_levels(found.levels, chance), sample.among_others)
        prior = np.log2(chance.sum() * sample.stands_for / pairs + 0.1 * 2**start.prior)
        weights = Weights(round(float(prior), 1), levels)
    rest = np.delete(evidence, names, axis=0).sum(axis=0) - overlap_of(profile, evidence)
    return weights._replace(
        namesakes=_share(1 - chance[agreement >= Level.FULLER.agreement], start.namesakes),
        relatives=_share(agreement[rest > profile.size_in_bits - 2] < 0, start.relatives),
    )


def _share(look_alikes: np.ndarray, usual: float) -> float:
    return round(
        float(look_alikes.sum() + _LOOK_ALIKES_SEEN * usual) / (len(look_alikes) + _LOOK_ALIKES_SEEN), 2
    )
