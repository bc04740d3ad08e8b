"""Evidence from a pair's surroundings: its records' other links. It needs only the scored links."""

from typing import NamedTuple

import numpy as np

from cluedin_steward.compiled import kernel
from cluedin_steward.frames import Flags, Indexes, Scores
from cluedin_steward.matcher.grouping.cells import members_by
from cluedin_steward.matcher.scoring.features import EITHER, FALLS, RISES, Feature, kinds_of_subject
from cluedin_steward.matcher.scoring.weights import Profile, probability_of

LEAST_LINK = -7.0
"""A pair that weighs less is no link: it is neither a rival nor a neighbour, and keeps its weight."""
_SURE = 8.0
_MOST_NEIGHBOURS = 200


class Graph(NamedTuple):
    """Node `n` has the links at `starts[n] : starts[n + 1]`."""

    starts: Indexes
    others: Indexes
    links: Indexes


def graph_of(count: int, left: Indexes, right: Indexes) -> Graph:
    ends = np.concatenate([left, right])
    starts, places = members_by(np.where(np.tile(left != right, 2), ends, np.int32(-1)), count)
    return Graph(starts, np.concatenate([right, left])[places], places % np.int32(max(len(left), 1)))


class Surroundings(NamedTuple):
    graph: Graph
    weights: Scores

    def crowding(self) -> float:
        """Of the records with a likely match, the share that has a second as good. Two lists have few."""
        best, second, _ = _best_two(self.graph, self.weights)
        matched = best > 0
        rivalled = matched & (np.minimum(second, _SURE) > np.minimum(best, _SURE) - 1.5) & (second > 0)
        return round((np.count_nonzero(rivalled) + 2) / (np.count_nonzero(matched) + 10), 2)

    def features(
        self,
        profile: Profile,
        crowding: float,
        left: Indexes,
        right: Indexes,
        weights: Scores,
        are_people: Flags,
    ) -> list[Feature]:
        rivals, degrees, shared = _surroundings(
            self.graph, self.weights, probability_of(self.weights), left, right
        )
        gaps = np.where(left == right, 0, weights - rivals)
        return [
            *kinds_of_subject(profile, are_people),
            Feature("crowding", EITHER, (), crowding),
            Feature("weight", RISES, (), weights),
            Feature("least lead over a rival", RISES, (), gaps.min(axis=0)),
            Feature("most lead over a rival", RISES, (), gaps.max(axis=0)),
            Feature("fewest other links", EITHER, (), degrees.min(axis=0)),
            Feature("most other links", EITHER, (), degrees.max(axis=0)),
            Feature("shared neighbours", RISES, (), shared),
            Feature("least share of neighbours", RISES, (), shared / (degrees.max(axis=0) + 0.3)),
            Feature("most share of neighbours", RISES, (), shared / (degrees.min(axis=0) + 0.3)),
            Feature("fewest neighbours of its own", FALLS, (), degrees.min(axis=0) - shared),
        ]


@kernel
def _best_two(graph: Graph, weights: Scores) -> tuple[Scores, Scores, Indexes]:
    """For each node, the weights of its two best links, and the other end of the best."""
    count = len(graph.starts) - 1
    best, second = np.full(count, LEAST_LINK, np.float32), np.full(count, LEAST_LINK, np.float32)
    partner = np.full(count, -1, np.int32)
    for node in range(count):
        for place in range(graph.starts[node], graph.starts[node + 1]):
            weight = weights[graph.links[place]]
            second[node] = max(second[node], min(best[node], weight))
            if weight > best[node]:
                best[node], partner[node] = weight, graph.others[place]
    return best, second, partner


@kernel
def _surroundings(
    graph: Graph, weights: Scores, chances: Scores, left: Indexes, right: Indexes
) -> tuple[Scores, Scores, Scores]:
    """For both ends of each pair, the best other link and the sum of their chances; and what both share."""
    rivals = np.full((2, len(left)), LEAST_LINK, np.float32)
    degrees, shared = np.zeros((2, len(left)), np.float32), np.zeros(len(left), np.float32)
    chance_of = np.zeros(len(graph.starts) - 1, np.float32)
    for pair in range(len(left)):
        for side in range(2):
            node, partner = (left[pair], right[pair]) if side == 0 else (right[pair], left[pair])
            for place in range(
                graph.starts[node], min(graph.starts[node + 1], graph.starts[node] + _MOST_NEIGHBOURS)
            ):
                other, link = graph.others[place], graph.links[place]
                if other != partner:
                    rivals[side, pair] = max(rivals[side, pair], weights[link])
                    degrees[side, pair] += chances[link]
                    if side == 0:
                        chance_of[other] = chances[link]
                    else:
                        shared[pair] += min(chance_of[other], chances[link])
        start = graph.starts[left[pair]]
        for place in range(start, min(graph.starts[left[pair] + 1], start + _MOST_NEIGHBOURS)):
            chance_of[graph.others[place]] = 0
    return rivals, degrees, shared
