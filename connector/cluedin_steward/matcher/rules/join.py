"""Carry out a search: check what it proposes, batch by batch, and keep the pairs that the rule admits."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cluedin_steward.frames import Indexes, Scores
from cluedin_steward.matcher.rules.comparisons.base import FAILS, Comparison
from cluedin_steward.matcher.rules.search import PairSearch, ProposedPairs, Sides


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
