"""Average-link grouping: two groups join only if the pairs between them, taken together, are a match."""

import numpy as np

from cluedin_steward.columns.frames import Flags, Indexes, Scores
from cluedin_steward.matcher.scoring.context import Graph, graph_of
from cluedin_steward.runtime.compiled import kernel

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
        refused = {(0, 0, 0)}
        for link in range(len(left)):
            small, large = group[left[link]], group[right[link]]
            if (size[small], small) > (size[large], large):
                small, large = large, small
            together = size[small] + size[large]
            if small == large or (together > 2 and (small, large, together) in refused):
                continue
            mean = _mean_support(graph, small, large, group, following, size, support, votes)
            if mean < max(stage, _LEAST_SUPPORT) and (together > 2 or stage > 0):
                refused.add((small, large, together))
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
