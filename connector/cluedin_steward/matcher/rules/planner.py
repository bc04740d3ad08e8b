"""Chooses the index that proposes a rule's pairs, and keeps those of them that the rule admits."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cluedin_steward.columns.frames import Flags, Indexes, Scores
from cluedin_steward.matcher.rules.comparisons.base import FAILS, Comparison
from cluedin_steward.matcher.rules.key_index import ListedKeys
from cluedin_steward.matcher.rules.search import PairSearch, ProposedPairs, Sides, nodes_in


class NodePairs(NamedTuple):
    left: Indexes
    right: Indexes
    score: Scores

    def take(self, places: np.ndarray) -> "NodePairs":
        return NodePairs(self.left[places], self.right[places], self.score[places])


def concatenate(batches: Sequence[NodePairs]) -> NodePairs:
    none = NodePairs(np.empty(0, np.int32), np.empty(0, np.int32), np.empty(0, np.float32))
    return NodePairs(*(np.concatenate(column) for column in zip(none, *batches, strict=True)))


@dataclass(frozen=True)
class Check:
    """A rule's inexact conditions, cheapest first, each with the codes of the nodes' values."""

    conditions: Sequence[tuple[Comparison, Indexes]]
    sides: Sides
    ceiling: float
    """The score that the rule's other conditions allow."""

    def admitted(self, left: Indexes, right: Indexes) -> NodePairs:
        """The pairs that pass, each scored by its weakest condition."""
        score = np.full(len(left), self.ceiling, np.float32)
        for comparison, codes in self.conditions:
            similarity = comparison.similarity(codes[left], codes[right])
            holds = np.flatnonzero(similarity != FAILS)
            left, right = left[holds], right[holds]
            score = np.minimum(score[holds], similarity[holds], dtype=np.float32)
        return NodePairs(np.minimum(left, right), np.maximum(left, right), score)

    def trial(self, left: Indexes, right: Indexes) -> tuple[int, float]:
        """How many of the pairs pass, and roughly the nanoseconds that finding out takes."""
        nanoseconds = 0.0
        for comparison, codes in self.conditions:
            nanoseconds += comparison.cost(codes[left], codes[right])
            holds = comparison.similarity(codes[left], codes[right]) != FAILS
            left, right = left[holds], right[holds]
        return len(left), nanoseconds

    def new_pairs(self, candidates: ProposedPairs) -> tuple[Indexes, Indexes]:
        """The candidates that share a block, less those that are also found the other way round."""
        left, right, sides = candidates.probing, candidates.filed, self.sides
        keep = sides.blocks[left] == sides.blocks[right]
        if not sides.whole:
            keep &= (left < right) | ~(sides.probing[right] & sides.filed[left])
        return (left, right) if keep.all() else (left[keep], right[keep])


def join_part(shared: tuple[PairSearch, Check, float], part: Any) -> NodePairs:
    """The pairs that one part admits. It gives up once they are more than the run may hold."""
    search, check, most_pairs = shared
    batches, count = [], 0
    for candidates in search.candidates(part):
        batches.append(check.admitted(*check.new_pairs(candidates)))
        count += len(batches[-1].left)
        if count > most_pairs:
            break
    return concatenate(batches)


def strongest_first(pairs: NodePairs) -> NodePairs:
    """In an order that does not depend on how the pairs were found."""
    places, scores = pd.factorize(pairs.score)
    bits = int(max(pairs.left.max(initial=0), pairs.right.max(initial=0))).bit_length()
    if len(scores).bit_length() + 2 * bits > 63:
        return pairs.take(stable_order(pairs.right, pairs.left, -pairs.score.view(np.int32)))
    # The whole pair usually fits in one number, and a plain sort of those is several times quicker.
    order, mask = np.argsort(-scores), (1 << bits) - 1
    packed = np.sort((np.argsort(order)[places].astype(np.int64) << bits | pairs.left) << bits | pairs.right)
    left, right = ((packed >> shift & mask).astype(np.int32) for shift in (bits, 0))
    return NodePairs(left, right, scores[order][packed >> 2 * bits])


def stable_order(*keys: Indexes) -> np.ndarray:
    """What `np.lexsort` gives, far sooner: a plain sort of each key with the place packed below it."""
    order = places = np.arange(len(keys[0]), dtype=np.int64)
    for key in keys:
        packed = key[order].astype(np.int64) << 32 | places
        packed.sort()
        order = order[packed & 0xFFFFFFFF]
    return order


# Chooses the condition that proposes a rule's pairs, and estimates what the rule will cost.
#
# Costs come from counting a sample's work, never from a clock, so the same job always gets the same plan.


_CANDIDATE_NANOSECONDS = 25
_NODE_NANOSECONDS = 300
"""About what any index costs for each node. Blocks that are cheaper than this need none."""
# Below this, estimating the indexes would take longer than checking every pair.
_TRIVIAL_SECONDS = 0.02
_KEPT_FROM_A_BATCH = 4096
_TRIAL_NANOSECONDS = 20_000_000
_FEWEST_TRIED = 200
# From fewer admitted pairs, an estimate could refuse a rule by chance.
_TELLING_COUNT = 10


@dataclass(frozen=True)
class RulePlan:
    name: str
    search: PairSearch
    seconds: float
    """On one core."""
    candidates: float
    pairs: float
    """Those admitted, or 0 if the sample had too few to tell."""

    def __str__(self) -> str:
        return f"{self.name}: about {self.candidates:,.0f} candidates, {self.seconds:,.1f} s of one core"


def plans_for(check: Check) -> list[RulePlan]:
    """The ways to find a rule's pairs, cheapest first."""
    sides = check.sides
    no_keys = np.zeros((1, 1), np.uint64)
    everything = ListedKeys("every pair in a block", no_keys, no_keys)
    search = everything.search(np.zeros(len(sides.blocks), np.int32), sides)
    pairs = _pairs_in_blocks(sides)
    strangers = nodes_in(sides.probing), nodes_in(sides.filed)[::-1]
    seconds = pairs and pairs * _nanoseconds_for_a_pair(check, *strangers) / 1e9
    plain = RulePlan(everything.name, search, seconds, pairs, 0)
    if seconds < _TRIVIAL_SECONDS + len(sides.blocks) * _NODE_NANOSECONDS / 1e9:
        return [plain]
    plans = [_estimate(name, search, check) for name, search in _searches(check)]
    plans.append(replace(plain, pairs=plans[0].pairs) if plans else _estimate(plain.name, search, check))
    return sorted(plans, key=lambda plan: plan.seconds)


def _searches(check: Check) -> Iterator[tuple[str, PairSearch]]:
    for comparison, codes in check.conditions:
        for index in comparison.indexes():
            yield index.name, index.search(codes, check.sides)


def _pairs_in_blocks(sides: Sides) -> float:
    count = sides.blocks.max(initial=0) + 1
    probing = np.bincount(sides.blocks[sides.probing], minlength=count).astype(float)
    if sides.whole:
        return float((probing * (probing - 1)).sum()) / 2
    return float((probing * np.bincount(sides.blocks[sides.filed], minlength=count)).sum())


def _estimate(name: str, search: PairSearch, check: Check) -> RulePlan:
    probing, probing_scale = _sample(check.sides.probing, seed=1)
    filed, filed_scale = _sample(check.sides.filed, seed=2)
    sample = search.among(probing, filed)
    linear = by_pair = 0.0
    kept = [np.empty((3, 0), np.int32)]
    for part in sample.parts(1):
        for batch in sample.candidates(part):
            linear += batch.linear_nanoseconds
            by_pair += batch.pair_nanoseconds
            left, right = check.new_pairs(batch)
            stride = 1 + len(left) // _KEPT_FROM_A_BATCH
            kept.append(np.array(np.broadcast_arrays(left[::stride], right[::stride], stride), np.int32))
    candidates, pairs, checking = _try_out(check, *np.concatenate(kept, axis=1))
    scale = probing_scale * filed_scale
    seconds = (linear * math.sqrt(scale) + (by_pair + checking) * scale) / 1e9
    return RulePlan(name, search, seconds, candidates * scale, pairs * scale)


def _try_out(check: Check, left: Indexes, right: Indexes, weights: Indexes) -> tuple[int, float, float]:
    """For pairs that each stand for `weights` others: how many in all, how many pass, and the nanoseconds."""
    total = int(weights.sum(dtype=np.int64))
    if total == 0:
        return 0, 0, 0
    affordable = _TRIAL_NANOSECONDS / _nanoseconds_for_a_pair(check, left, right)
    count = min(total, _FEWEST_TRIED + int(affordable))
    tried = np.searchsorted(weights.cumsum(dtype=np.int64), np.arange(count) * total // count, side="right")
    admitted, nanoseconds = check.trial(left[tried], right[tried])
    pairs = admitted * total / count if admitted >= _TELLING_COUNT else 0
    return total, pairs, (_CANDIDATE_NANOSECONDS + nanoseconds / count) * total


def _nanoseconds_for_a_pair(check: Check, left: Indexes, right: Indexes) -> float:
    """Going by the first condition, which every candidate must face, on some pairs from these sides."""
    comparison, codes = check.conditions[0]
    some = (codes[side[np.arange(_FEWEST_TRIED) * len(side) // _FEWEST_TRIED]] for side in (left, right))
    return _CANDIDATE_NANOSECONDS + comparison.cost(*some) / _FEWEST_TRIED


def _sample(flags: Flags, seed: int) -> tuple[Flags, float]:
    """Some of the flagged nodes, and how many each stands for."""
    nodes = nodes_in(flags)
    count = min(len(nodes), 500 + 2 * math.isqrt(len(nodes)))
    sample = np.zeros(len(flags), bool)
    sample[np.random.default_rng(seed).choice(nodes, count, replace=False)] = True
    return sample, len(nodes) / max(1, count)
