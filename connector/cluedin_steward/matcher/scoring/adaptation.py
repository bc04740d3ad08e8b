"""Fits the weights to one table, with no labels."""

from typing import NamedTuple

import numpy as np

from cluedin_steward.columns.frames import Flags, Indexes
from cluedin_steward.kinds.comparing.comparer import AGREEMENT
from cluedin_steward.kinds.comparing.given_names import RIVAL, SAME
from cluedin_steward.kinds.comparing.levels import SUBJECTS, TELLING, Level, Topic
from cluedin_steward.kinds.comparing.name_parts import NamePart
from cluedin_steward.kinds.comparing.spelling import Hashes, combine
from cluedin_steward.matcher.links import Pairs, unpack
from cluedin_steward.matcher.scoring.comparisons import PairLevels, compare_levels
from cluedin_steward.matcher.scoring.table import Table
from cluedin_steward.matcher.scoring.weights import (
    LookAlikes,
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
from cluedin_steward.runtime.workers import on_another_core

# Enough to show a level that one pair in a thousand has, and quick to compare however large the table.
SAMPLED_PAIRS = 20_000
RANDOM_PAIRS = 8_000
# A fixed number, as a test for convergence could end a round sooner with one more record.
_ROUNDS = 10
_BEYOND_CHANCE = 3
"""With this many bits more than it takes to single out a record, few pairs agree by chance."""
# Namesakes differ in the telling fields. Counted in full, they would teach that matches often do.
_CREDIT_AFTER_A_CONTRADICTION = 0.3
_LOOK_ALIKES_SEEN = 10
"""What is usual counts as this many pairs, so that no share jumps with one more record."""


class FittingSample(NamedTuple):
    profile: Profile
    found: PairLevels
    stands_for: float
    """The number of candidates for each one sampled."""
    among_others: Shares


def draw_sample(table: Table, profile: Profile, candidates: Pairs) -> FittingSample:
    """Pairs are drawn by their nodes' hashes, so the same ones are, however the table is ordered or split."""
    left, right = unpack(candidates)
    drawn = np.flatnonzero(is_drawn(table.hashes[left], table.hashes[right], len(candidates)))
    return sample_of(table, profile, left[drawn], right[drawn], len(candidates))


def is_drawn(left: Hashes, right: Hashes, candidates: int) -> Flags:
    return combine(left, right) >> np.uint64(32) < _share_drawn(candidates) * 2**32


def sample_of(
    table: Table, profile: Profile, left: Indexes, right: Indexes, candidates: int
) -> FittingSample:
    among_others = on_another_core(among_random_pairs, table, profile)
    found = compare_levels(table, left, right)
    return FittingSample(profile, found, 1 / _share_drawn(candidates), among_others.result())


def _share_drawn(candidates: int) -> float:
    return min(1, SAMPLED_PAIRS / max(candidates, 1))


def among_random_pairs(table: Table, profile: Profile) -> Shares:
    """Nodes are in the order of their hashes, so neighbours among the first few are a random pair."""
    count = min(len(table), RANDOM_PAIRS)
    steps = min(RANDOM_PAIRS // max(count, 1), (count - 1) // 2)
    left = np.tile(np.arange(count, dtype=np.int32), max(steps, 0))
    right = (left + 1 + np.arange(len(left), dtype=np.int32) // max(count, 1)) % max(count, 1)
    return shares_among_others(profile, compare_levels(table, left, right).levels)


def adapt(sample: FittingSample) -> Weights:
    """Expectation-maximisation, held to pairs whose names agree and are not contradicted by all else.

    Left to itself, it would as gladly learn to tell households, namesakes or product ranges from strangers.
    """
    profile, found = sample.profile, sample.found
    weights = start = starting_weights(profile, sample.among_others)
    names, pairs = profile.rows(SUBJECTS), 2 ** (2 * profile.size_in_bits - 1)
    agreement = AGREEMENT[found.levels[names]].sum(axis=0) if names else np.ones(found.levels.shape[1])
    credit = np.clip(0.6 + agreement, 0.05, 1) ** 2 * _CREDIT_AFTER_A_CONTRADICTION ** _contradictions(sample)
    for _ in range(_ROUNDS):
        chance = credit * probability_of(weights.log_odds(profile, weights.evidence(profile, found)))
        levels = level_weights(profile, count_levels(found.levels, chance), sample.among_others)
        prior = np.log2(chance.sum() * sample.stands_for / pairs + 0.1 * 2**start.prior)
        weights = weights._replace(prior=round(float(prior), 1), levels=levels)
    return _with_look_alikes(sample, weights) if names else weights


def _contradictions(sample: FittingSample) -> np.ndarray:
    """How many telling fields differ, in the pairs where none agrees."""
    telling = AGREEMENT[sample.found.levels[sample.profile.rows(TELLING)]]
    none_agrees = telling.max(axis=0, initial=0) < Level.LONGER.agreement
    return (telling < Level.FEW_WORDS.agreement).sum(axis=0) * none_agrees


def _with_look_alikes(sample: FittingSample, weights: Weights) -> Weights:
    """Counts the pairs that are plainly two, or plainly one, among those that are alike in some way."""
    profile, found, usual = sample.profile, sample.found, LookAlikes()
    evidence, names = weights.evidence(profile, found), AGREEMENT[found.levels[0]]
    rest_agrees = (
        evidence[1:].sum(axis=0) - overlap_of(profile, evidence) > profile.size_in_bits + _BEYOND_CHANCE
    )
    is_named, are_two = found.levels[0] != Level.MISSING, names <= Level.SOME_WORDS.agreement
    has_telling = found.levels[profile.rows(TELLING)].any(axis=0)
    look_alikes = LookAlikes(
        _share(_contradictions(sample)[has_telling & (names >= Level.FULLER.agreement)] > 0, usual.namesakes),
        _share(are_two[rest_agrees & is_named], usual.relatives),
        _share(_twins(sample), usual.twins),
        _share(((names < Level.FULLER.agreement) & ~are_two)[rest_agrees & is_named], usual.slips),
        _share(_branches(sample), usual.branches),
        _share(_moves(sample), usual.moves),
    )
    is_shared = (found.levels == Level.SAME) & is_named
    shared = [_share(are_two[row], start) for row, start in zip(is_shared, weights.shared, strict=True)]
    return weights._replace(shared=np.array(shared, np.float32), look_alikes=look_alikes)


def _twins(sample: FittingSample) -> Flags:
    """For each pair with one birth date and family name, whether the given names are plainly different."""
    if not len(parts := sample.found.name_parts):
        return np.empty(0, np.bool_)
    born_together = (sample.found.levels[sample.profile.rows((Topic.BIRTH_DATE,))] == Level.SAME).any(axis=0)
    return parts[NamePart.GIVEN, born_together & (parts[NamePart.FAMILY] == SAME)] >= RIVAL


def _branches(sample: FittingSample) -> Flags:
    """For each pair with like names at two addresses, if both have tax ids, whether those are the same."""
    agreement = AGREEMENT[sample.found.levels]
    tax_ids, addresses = (
        agreement[sample.profile.rows((topic,))].sum(axis=0) for topic in (Topic.TAX_ID, Topic.ADDRESS)
    )
    return tax_ids[(agreement[0] >= Level.LONGER.agreement) & (addresses < 0) & (tax_ids != 0)] > 0


def _moves(sample: FittingSample) -> Flags:
    agreement = AGREEMENT[sample.found.levels]
    is_one = (agreement[0] >= Level.TYPO.agreement) & (
        agreement[sample.profile.rows((Topic.PHONE,))] == 1
    ).any(axis=0)
    addresses = agreement[sample.profile.rows((Topic.ADDRESS,))].sum(axis=0)
    return addresses[is_one & (addresses != 0)] < Level.SAME_STREET.agreement


def _share(is_so: Flags, usual: float) -> float:
    return round(float(is_so.sum() + _LOOK_ALIKES_SEEN * usual) / (len(is_so) + _LOOK_ALIKES_SEEN), 2)
