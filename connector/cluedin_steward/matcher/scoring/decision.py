"""Decides which weighed pairs are matches and which are for review. It needs none of the records.

Matches are grouped by average linkage: two groups join only if the pairs between them, together, agree.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from cluedin_steward.columns.frames import Flags, Indexes, Scores
from cluedin_steward.job.definition import Action, Score
from cluedin_steward.kinds.comparing.levels import Level
from cluedin_steward.matcher.links import SCORE, Links, among, pack_unordered
from cluedin_steward.matcher.scoring.conflicts import CONFLICTS, ConflictBits, bits_of
from cluedin_steward.matcher.scoring.context import Graph, graph_of
from cluedin_steward.matcher.scoring.weighed_pairs import WeighedPairs
from cluedin_steward.matcher.scoring.weights import probability_of
from cluedin_steward.runtime.bits import mix
from cluedin_steward.runtime.compiled import kernel

# The mean chance that two groups need between them. It is under a half, as a true group's farthest members
# are often unlike each other, and the pairs that were not weighed count against it too.
_LEAST_SUPPORT = 0.38
_CONFLICT_VOTES = 6.0
"""A pair in conflict counts as this many non-matches, so three records that fit both twins join neither."""
_ABSENT_VOTES, _MOST_ABSENT = 0.3, 5
"""A pair that was not weighed counts as part of one. In a large group most are not, so only some
for each member of the smaller group count."""
_STAGES = (0.9, 0.7, 0.55, 0.0, 0.0)
"""The best supported groups join first, so that a stray link meets two whole groups."""


def group_nodes(
    count: int,
    left: Indexes,
    right: Indexes,
    chances: Scores,
    is_match: Flags,
    is_conflict: Flags,
) -> Indexes:
    """A number for each node's group. Only a pair that `is_match` can join two groups."""
    has_match = np.zeros(count, np.bool_)
    has_match[left[is_match]] = has_match[right[is_match]] = True
    kept = np.flatnonzero(has_match[left] & has_match[right] & (left != right))
    left, right, chances, is_conflict = left[kept], right[kept], chances[kept], is_conflict[kept]
    links = np.flatnonzero(is_match[kept])
    links = links[np.argsort(-chances[links], kind="stable")]
    votes = np.where(is_conflict, np.float32(_CONFLICT_VOTES), np.float32(1))
    graph = graph_of(count, left, right)
    return _join(graph, left[links], right[links], chances * ~is_conflict, votes, np.array(_STAGES))


@kernel
def _join(
    graph: Graph,
    left: Indexes,
    right: Indexes,
    support: Scores,
    votes: Scores,
    stages: np.ndarray,
) -> Indexes:
    count = len(graph.starts) - 1
    # Each group is a ring of its members.
    group, following = np.arange(count), np.arange(count)
    size = np.ones(count, np.int64)
    for stage in stages:
        # Many links may join the same two groups, so a hash of each refusal is remembered.
        refused = np.zeros(2 * len(left), np.uint64)
        for link in range(len(left)):
            small, large = group[left[link]], group[right[link]]
            if (size[small], small) > (size[large], large):
                small, large = large, small
            together = size[small] + size[large]
            attempt = mix(mix(small << 32 | large) + np.uint64(together))
            slot = attempt % np.uint64(len(refused))
            if small == large or refused[slot] == attempt:
                continue
            mean = _mean_support(graph, small, large, group, following, size, support, votes)
            if mean < max(stage, _LEAST_SUPPORT) and (together > 2 or stage > 0):
                refused[slot] = attempt
                continue
            member = small
            for _ in range(size[small]):
                group[member], member = large, following[member]
            following[small], following[large], size[large] = following[large], following[small], together
    return group.astype(np.int32)


@kernel
def _mean_support(
    graph: Graph,
    small: int,
    large: int,
    group: np.ndarray,
    following: np.ndarray,
    size: np.ndarray,
    support: Scores,
    votes: Scores,
) -> float:
    total = cast = seen = 0.0
    member = small
    for _ in range(size[small]):
        for place in range(graph.starts[member], graph.starts[member + 1]):
            if group[graph.others[place]] == large:
                total, cast, seen = (
                    total + support[graph.links[place]],
                    cast + votes[graph.links[place]],
                    seen + 1,
                )
        member = following[member]
    return total / (cast + _ABSENT_VOTES * min(size[small] * size[large] - seen, _MOST_ABSENT * size[small]))


DOUBTS = (
    "",
    *(conflict.finding for conflict in CONFLICTS),
    "one of them is as like another record, which is not the same as the other",
    "joining them would put unlike records in one group",
    "the job's score only offers pairs for review",
)
"""Why a pair is not a match, besides its score. A pair's doubt is a place in this list."""
_TORN, _UNLIKE_GROUPS, _ONLY_ASKS = range(len(DOUBTS) - 3, len(DOUBTS))
FIRST_CONFLICT = np.array([(bits & -bits).bit_length() for bits in range(1 << len(CONFLICTS))], np.uint8)
"""For a pair's conflicts, the place of the first in DOUBTS."""

# In bits: one of two rivals is four times as likely as the other.
_CLEAR_LEAD = 2.0


class Decided(NamedTuple):
    chances: Scores
    is_match: Flags
    is_review: Flags
    doubts: NDArray[np.uint8]
    group_of: Indexes


def decide_pairs(nodes: int, pairs: WeighedPairs, score: Score, fields: Sequence[str]) -> Decided:
    """A pair in conflict is offered for review if it scores as a match. Below that, it is left apart."""
    pairs = pairs.as_taught(score.taught, fields)
    chances, doubts = probability_of(pairs.weights), FIRST_CONFLICT[standing_conflicts(pairs, score)]
    is_conflict, reaches_match = doubts > 0, chances >= score.match
    if score.action == "review":
        doubts[reaches_match & ~is_conflict] = _ONLY_ASKS
    doubts[_is_torn(nodes, pairs, reaches_match & (doubts == 0), is_conflict)] = _TORN
    may_join = reaches_match & (doubts == 0)
    group_of = group_nodes(nodes, pairs.left, pairs.right, chances, may_join, is_conflict)
    is_match = may_join & (group_of[pairs.left] == group_of[pairs.right])
    doubts[may_join & ~is_match] = _UNLIKE_GROUPS
    is_review = ~is_match & (reaches_match | ((chances >= score.review) & ~is_conflict))
    return Decided(chances, is_match, is_review, doubts, group_of)


def as_links(
    decided: Decided, pairs: WeighedPairs, node_of: Indexes, describe: Callable[[Indexes, Indexes], pa.Array]
) -> list[Links]:
    """The matches, and then the pairs for review, apart by their doubt."""

    def links(action: Action, chosen: Flags, doubt: int) -> Links:
        places = np.flatnonzero(chosen)
        places = places[np.argsort(-decided.chances[places], kind="stable")]
        ends = pairs.left[places], pairs.right[places]
        return Links(SCORE, action, node_of, *ends, decided.chances[places], describe, doubt=DOUBTS[doubt])

    doubts = np.unique(decided.doubts[decided.is_review])
    reviews = (links("review", decided.is_review & (decided.doubts == doubt), doubt) for doubt in doubts)
    return [links("match", decided.is_match, 0), *reviews]


def standing_conflicts(pairs: WeighedPairs, score: Score) -> ConflictBits:
    """Those that the job does not waive, and that stewards have not overruled for pairs of such a weight."""
    conflicts = pairs.conflicts & ~bits_of(score.waive)
    for name, least in score.taught.lifted.items() if score.taught else ():
        conflicts[pairs.weights >= least] &= ~bits_of([name])
    return conflicts


def _is_torn(nodes: int, pairs: WeighedPairs, may_join: Flags, is_conflict: Flags) -> Flags:
    """The links of a record that is as like each of just two others, when those two are in conflict."""
    links = np.flatnonzero(may_join & (pairs.left != pairs.right))
    if len(links) < 2:
        return np.zeros(len(may_join), np.bool_)
    graph = graph_of(nodes, pairs.left[links], pairs.right[links])
    places = graph.starts[:-1][np.diff(graph.starts) == 2] + np.array([[0], [1]])
    one, other = links[graph.links[places]]
    conflicts = np.sort(pack_unordered(pairs.left[is_conflict], pairs.right[is_conflict]))
    is_even = np.abs(pairs.weights[one] - pairs.weights[other]) < _CLEAR_LEAD
    is_even &= (pairs.levels[0, one] == pairs.levels[0, other]) & (pairs.levels[0, one] != Level.SAME)
    torn = is_even & among(pack_unordered(*graph.others[places]), conflicts)
    is_torn = np.zeros(len(may_join), np.bool_)
    is_torn[one[torn]] = is_torn[other[torn]] = True
    return is_torn
