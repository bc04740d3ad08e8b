"""Evidence from a pair's surroundings: its records' other links. It needs only the scored links."""

from typing import NamedTuple

import numpy as np

from cluedin_steward.columns.frames import Indexes, Scores
from cluedin_steward.matcher.grouping.cells import members_by
from cluedin_steward.matcher.scoring.features import EITHER, FALLS, RISES, Feature, table_features
from cluedin_steward.matcher.scoring.weighed_pairs import SURE, WeighedPairs
from cluedin_steward.matcher.scoring.weights import Profile, Weights, probability_of
from cluedin_steward.runtime.compiled import kernel

LEAST_LINK = -8.0
"""In bits. A pair that weighs less is too unlike to count as a rival or a neighbour, and keeps its weight."""
# Keeps the work linear where one record has links to thousands.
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


def among_linked_nodes(nodes: int, pairs: WeighedPairs) -> WeighedPairs:
    """A pair that is no link matters only if it could speak against joining two groups."""
    is_link, is_linked = pairs.weights >= LEAST_LINK, np.zeros(nodes, np.bool_)
    is_linked[pairs.left[is_link]] = is_linked[pairs.right[is_link]] = True
    return pairs.take(np.flatnonzero(is_linked[pairs.left] & is_linked[pairs.right]))


class Surroundings(NamedTuple):
    graph: Graph
    weights: Scores
    likeness: Scores
    """For each link, as `weights` is: the similarity of the two names."""

    @classmethod
    def of(cls, nodes: int, pairs: WeighedPairs) -> "Surroundings":
        links = np.flatnonzero(pairs.weights >= LEAST_LINK)
        return cls(
            graph_of(nodes, pairs.left[links], pairs.right[links]),
            pairs.weights[links],
            pairs.similarity[0, links],
        )

    def crowding(self) -> float:
        """Of the records with a likely match, the share that has a second as good. Two lists have few."""
        best, second = _best_two(self.graph, self.weights)
        matched = best > 0
        rivalled = matched & (np.minimum(second, SURE) > np.minimum(best, SURE) - 1.5) & (second > 0)
        return round((np.count_nonzero(rivalled) + 2) / (np.count_nonzero(matched) + 10), 2)

    def features(
        self, profile: Profile, of_table: Weights, crowding: float, links: WeighedPairs
    ) -> list[Feature]:
        left, right, weights = links.left, links.right, links.weights
        chances = probability_of(self.weights)
        rivals, closest, degrees, shared = _surroundings(
            self.graph, self.weights, self.likeness, chances, left, right
        )
        leads = np.where(left == right, 0, weights - rivals)
        name_leads = np.where(left == right, 0, links.similarity[0] - closest)
        return [
            *(feature for feature in table_features(profile, of_table) if feature.direction != FALLS),
            Feature("people", EITHER, links.are_people),
            Feature("crowding in the table", EITHER, crowding),
            Feature("weight", RISES, weights),
            Feature("least lead over a rival", RISES, leads.min(axis=0)),
            Feature("most lead over a rival", RISES, leads.max(axis=0)),
            Feature("least lead of the name", RISES, name_leads.min(axis=0)),
            Feature("most lead of the name", RISES, name_leads.max(axis=0)),
            Feature("fewest other links", EITHER, degrees.min(axis=0)),
            Feature("most other links", EITHER, degrees.max(axis=0)),
            Feature("shared neighbours", RISES, shared),
            Feature("least share of neighbours", RISES, shared / (degrees.max(axis=0) + 0.3)),
            Feature("most share of neighbours", RISES, shared / (degrees.min(axis=0) + 0.3)),
            Feature("fewest unshared neighbours", FALLS, degrees.min(axis=0) - shared),
        ]


@kernel
def _best_two(graph: Graph, weights: Scores) -> tuple[Scores, Scores]:
    """For each node, the weights of its two best links."""
    count = len(graph.starts) - 1
    best, second = np.full(count, LEAST_LINK, np.float32), np.full(count, LEAST_LINK, np.float32)
    for node in range(count):
        for place in range(graph.starts[node], graph.starts[node + 1]):
            weight = weights[graph.links[place]]
            best[node], second[node] = max(best[node], weight), max(second[node], min(best[node], weight))
    return best, second


@kernel
def _surroundings(
    graph: Graph, weights: Scores, likeness: Scores, chances: Scores, left: Indexes, right: Indexes
) -> tuple[Scores, Scores, Scores, Scores]:
    """For both ends of each pair: the best weight, the best likeness and the summed chances of its other
    links. And for each pair, the chances that both ends' links share."""
    starts, others, links = graph
    rivals, closest = (
        np.full((2, len(left)), LEAST_LINK, np.float32),
        np.zeros((2, len(left)), np.float32) - 1,
    )
    degrees, shared = np.zeros((2, len(left)), np.float32), np.zeros(len(left), np.float32)
    chance_of = np.zeros(len(starts) - 1, np.float32)
    for pair in range(len(left)):
        for side in range(2):
            node, partner = (left[pair], right[pair]) if side == 0 else (right[pair], left[pair])
            for place in range(starts[node], min(starts[node + 1], starts[node] + _MOST_NEIGHBOURS)):
                other, link = others[place], links[place]
                if other != partner:
                    rivals[side, pair] = max(rivals[side, pair], weights[link])
                    closest[side, pair] = max(closest[side, pair], likeness[link])
                    degrees[side, pair] += chances[link]
                    if side == 0:
                        chance_of[other] = chances[link]
                    else:
                        shared[pair] += min(chance_of[other], chances[link])
        for place in range(
            starts[left[pair]], min(starts[left[pair] + 1], starts[left[pair]] + _MOST_NEIGHBOURS)
        ):
            chance_of[others[place]] = 0
    return rivals, closest, degrees, shared
