"""From weighed pairs to matches and review pairs. It needs the pairs alone, and none of the records."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cluedin_steward.frames import Flags, Indexes, Scores
from cluedin_steward.job.score import Score
from cluedin_steward.kinds.comparing.levels import Level
from cluedin_steward.matcher.packed_pairs import among, pack_unordered
from cluedin_steward.matcher.scoring.context import LEAST_LINK, Surroundings, graph_of
from cluedin_steward.matcher.scoring.features import as_matrix
from cluedin_steward.matcher.scoring.linkage import group_nodes
from cluedin_steward.matcher.scoring.model import predict
from cluedin_steward.matcher.scoring.scorer import Scorer, WeighedPairs
from cluedin_steward.matcher.scoring.vetoes import CONFLICTS, RULING_OUT, VETOES, VetoBits, bits_of
from cluedin_steward.matcher.scoring.weights import probability_of

DOUBTS = (
    "",
    *(veto.finding for veto in VETOES),
    "one of them is as like another record, which is not the same as the other",
    "joining them would put unlike records in one group",
    "the job's score only offers pairs for review",
)
"""Why a pair that scores as a match is not one. A pair's doubt is a place in this list."""
_TORN, _UNLIKE_GROUPS, _ONLY_ASKS = range(len(DOUBTS) - 3, len(DOUBTS))

_CLEAR_LEAD = 2.0
_MOST_LIFT = 2.0
"""In bits. Without a bound, many weak links would vouch for each other, and join large groups."""


class Decided(NamedTuple):
    chances: Scores
    is_match: Flags
    is_review: Flags
    doubts: NDArray[np.uint8]
    group_of: Indexes


def without_strays(count: int, pairs: WeighedPairs) -> WeighedPairs:
    """A pair that is no link matters only if it could speak against joining two groups."""
    is_link, is_linked = pairs.weights >= LEAST_LINK, np.zeros(count, np.bool_)
    is_linked[pairs.left[is_link]] = is_linked[pairs.right[is_link]] = True
    return pairs.take(np.flatnonzero(is_linked[pairs.left] & is_linked[pairs.right]))


def surroundings_of(count: int, pairs: WeighedPairs) -> Surroundings:
    links = np.flatnonzero(pairs.weights >= LEAST_LINK)
    graph = graph_of(count, pairs.left[links], pairs.right[links])
    return Surroundings(graph, pairs.weights[links], pairs.similarity[0, links])


def in_context(scorer: Scorer, surroundings: Surroundings, crowding: float, pairs: WeighedPairs) -> Scores:
    """The pairs' weights, changed by what their records' other links show."""
    weights, links = pairs.weights.copy(), np.flatnonzero(pairs.weights >= LEAST_LINK)
    features = surroundings.features(scorer, crowding, pairs.take(links))
    weights[links] += predict(scorer.model.context, as_matrix(features, len(links))).clip(max=_MOST_LIFT)
    return weights


def decide_pairs(count: int, pairs: WeighedPairs, score: Score) -> Decided:
    """`pairs` has the final weights."""
    chances, vetoes = probability_of(pairs.weights), pairs.vetoes & ~bits_of(score.waive)
    is_conflict, reaches_match = vetoes & CONFLICTS > 0, chances >= score.match
    doubts = _first_veto(vetoes)
    if score.action == "review":
        doubts[doubts == 0] = _ONLY_ASKS
    doubts[_is_torn(count, pairs, reaches_match & (doubts == 0), is_conflict)] = _TORN
    may_join = reaches_match & (doubts == 0)
    group_of = group_nodes(count, pairs.left, pairs.right, chances, may_join, is_conflict)
    is_match = may_join & (group_of[pairs.left] == group_of[pairs.right])
    doubts[may_join & ~is_match] = _UNLIKE_GROUPS
    is_review = ~is_match & (chances >= score.review) & (vetoes & RULING_OUT == 0)
    return Decided(chances, is_match, is_review, doubts * reaches_match, group_of)


def _first_veto(vetoes: VetoBits) -> NDArray[np.uint8]:
    doubts = np.zeros(len(vetoes), np.uint8)
    for number in reversed(range(len(VETOES))):
        doubts[vetoes >> number & 1 > 0] = number + 1
    return doubts


def _is_torn(count: int, pairs: WeighedPairs, may_join: Flags, is_conflict: Flags) -> Flags:
    """The links of a record that is as like each of just two others, when those two are in conflict."""
    links = np.flatnonzero(may_join & (pairs.left != pairs.right))
    graph = graph_of(count, pairs.left[links], pairs.right[links])
    places = graph.starts[:-1][np.diff(graph.starts) == 2] + np.array([[0], [1]])
    one, other = links[graph.links[places]]
    conflicts = np.sort(pack_unordered(pairs.left[is_conflict], pairs.right[is_conflict]))
    is_even = np.abs(pairs.weights[one] - pairs.weights[other]) < _CLEAR_LEAD
    is_even &= (pairs.levels[0, one] == pairs.levels[0, other]) & (pairs.levels[0, one] != Level.SAME)
    torn = is_even & among(pack_unordered(*graph.others[places]), conflicts)
    is_torn = np.zeros(len(may_join), np.bool_)
    is_torn[one[torn]] = is_torn[other[torn]] = True
    return is_torn
