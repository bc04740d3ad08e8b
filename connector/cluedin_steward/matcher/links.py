"""What rules and scoring hand to grouping."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from cluedin_steward.columns.frames import TEXT, Flags, Indexes, Scores
from cluedin_steward.job.definition import Action

NO_NODE = -1
SCORE = "score"
"""The rule of the links that scoring makes."""
CONFIRMED_IN_BULK = "confirmed in bulk"
"""A verdict whose note starts so was given without a look at the pair, and teaches nothing."""
WITHDRAWN = "withdrawn"
"""The note of an `unsure` that only takes a verdict back."""
QUESTION_NUMBER = "question_number"
"""The column that marks a verdict as the answer to a question which was drawn for teaching."""
SUSPENDED = "suspended decision"
"""The rule of a review pair that asks again about a `same` verdict whose records have changed."""
DECISION_REASON = "a steward decided that they are the same"


@dataclass(frozen=True)
class Scope:
    """Which pairs a run looks for. By default, all of them."""

    wanted: Flags | None = None
    """For each record: only pairs with at least one wanted record count."""
    across: bool = False
    """Only pairs of one wanted and one other record count."""


@dataclass(frozen=True)
class Links:
    """The pairs that one rule, or the score, admits.

    Records that the rule cannot tell apart share a node. A link joins every record of one node with
    every record of another, or, from a node to itself, all of the node's records with each other. So a
    value that half the records hold is one link. Links are strongest first, in an order that depends on
    the records alone. They may include pairs outside the run's Scope, which grouping leaves out.
    """

    rule: str
    action: Action
    node_of: Indexes
    """For each record, its node or NO_NODE. Nodes are numbered from 0."""
    left: Indexes
    right: Indexes
    score: Scores
    describe: Callable[[Indexes, Indexes], pa.Array]
    """The reason, in plain words, for each of many pairs of records."""
    records: Indexes | None = None
    """If records with several values belong to several nodes: the record at each place of `node_of`."""

    doubt: str = ""
    """Why these pairs are for review, though they would otherwise be matches."""

    def members(self, is_chosen: Flags | None = None) -> tuple[Indexes, Indexes]:
        """A record and a node for each time that a record belongs to a node, or to a chosen one."""
        belongs = self.node_of != NO_NODE if is_chosen is None else np.append(is_chosen, False)[self.node_of]
        places = np.flatnonzero(belongs).astype(np.int32)
        return places if self.records is None else self.records[places], self.node_of[places]

    @classmethod
    def of_pairs(
        cls, rule: str, action: Action, pairs: Indexes, count: int, reason: str, doubt: str = ""
    ) -> "Links":
        """Certain links, all for one reason. `pairs` has a row for each, with two of `count` records."""

        def describe(left: Indexes, right: Indexes) -> pa.Array:
            return pa.repeat(pa.scalar(reason, TEXT), len(left))

        left, right = np.ascontiguousarray(pairs.T)
        nodes, scores = np.arange(count, dtype=np.int32), np.ones(len(pairs), np.float32)
        return cls(rule, action, nodes, left, right, scores, describe, doubt=doubt)


# Pairs of indexes, each packed into one number so that they sort and deduplicate quickly.


Pairs = NDArray[np.int64]

_HALF = 32


def pack(left: Indexes, right: Indexes) -> Pairs:
    return (left.astype(np.int64) << _HALF) | right


def pack_unordered(one: Indexes, other: Indexes) -> Pairs:
    return pack(np.minimum(one, other), np.maximum(one, other))


def unpack(pairs: Pairs) -> tuple[Indexes, Indexes]:
    return (pairs >> _HALF).astype(np.int32), pairs.astype(np.int32)


def distinct_pairs(pairs: Pairs) -> Pairs:
    pairs = np.sort(pairs)
    return pairs[np.diff(pairs, prepend=-1) != 0]


def among(numbers: NDArray, ordered: NDArray) -> Flags:
    """Which of the numbers are in a sorted array."""
    if not len(ordered):
        return np.zeros(len(numbers), np.bool_)
    return ordered.take(np.searchsorted(ordered, numbers), mode="clip") == numbers
