"""The order in which pairs are asked about, and which answers are a fair sample of their kind.

Stewards choose what they answer, and many only reject. Such answers bind their own pairs, but say nothing
of the rest. So pairs are sorted into strata of like pairs, each in a random order that hangs on the ids
alone, and questions are taken from the front.
"""

from typing import NamedTuple

import numpy as np

from cluedin_steward.columns.frames import Flags, Indexes
from cluedin_steward.kinds.comparing.comparer import AGREEMENT
from cluedin_steward.kinds.comparing.levels import Level
from cluedin_steward.kinds.comparing.spelling import Hashes, combine
from cluedin_steward.matcher.scoring.context import LEAST_LINK
from cluedin_steward.matcher.scoring.decision import FIRST_CONFLICT
from cluedin_steward.matcher.scoring.weighed_pairs import WeighedPairs

_BAND_EDGES = np.array([-6, -3, 0, 3, 6])
"""In bits. Each band of weights has four strata: by whether the names agree, and whether the rest does."""
FIRST_STRATUM_OF_CONFLICTS = 4 * (len(_BAND_EDGES) + 1)
# A weaker pair would be no match even with its conflict lifted, so its answer could lift nothing.
_LEAST_WEIGHT_IN_CONFLICT = -3
_DEPTH = 1000
"""Of each stratum, only so many pairs are ever asked about."""
_MOST_COUNTED = 50
"""More answers in one stratum would only drown those in the others."""


class Strata(NamedTuple):
    pairs: np.ndarray
    """Places among the weighed pairs, by stratum and then in the order of asking."""
    numbers: np.ndarray
    """The stratum of each. One from FIRST_STRATUM_OF_CONFLICTS on is that of a conflict."""
    stands_for: np.ndarray
    """How much of the table's grouping each of these pairs stands for."""

    def count_before(self, flags: Flags) -> np.ndarray:
        """For each pair, how many of those before it in its stratum are flagged."""
        before: np.ndarray = np.cumsum(flags) - flags
        return before - before[np.searchsorted(self.numbers, self.numbers)]


def stratify(pairs: WeighedPairs, node_hashes: Hashes, group_of: Indexes) -> Strata:
    """`group_of` has each node's group when nothing is taught."""
    agreement = AGREEMENT[pairs.levels]
    numbers = 4 * np.searchsorted(_BAND_EDGES, pairs.weights) + 2 * (agreement[0] < Level.TYPO.agreement)
    numbers += (pairs.evidence[1:] < -1).any(axis=0)
    numbers = np.where(
        pairs.conflicts, FIRST_STRATUM_OF_CONFLICTS - 1 + FIRST_CONFLICT[pairs.conflicts], numbers
    )
    # One link matters little within a large group, which others hold together, and much between two.
    one, other = group_of[pairs.left], group_of[pairs.right]
    smaller = np.minimum(*np.bincount(group_of)[[one, other]])
    importance = np.where(one == other, np.sqrt(1 / (smaller.clip(2) - 1)), 1.0)
    hashes = node_hashes[pairs.left] + node_hashes[pairs.right]
    turns = -np.log(((combine(hashes, hashes) >> np.uint64(11)) + 1) / 2.0**53) / importance
    least = np.where(pairs.conflicts, _LEAST_WEIGHT_IN_CONFLICT, LEAST_LINK)
    askable = np.flatnonzero((pairs.weights >= least) & (pairs.left != pairs.right))
    askable = askable[np.lexsort((turns[askable], numbers[askable]))]
    whole = Strata(askable, numbers[askable], importance[askable])
    kept = np.flatnonzero(whole.count_before(np.ones(len(askable), np.bool_)) < _DEPTH)
    numbers = whole.numbers[kept]
    shares = np.bincount(whole.numbers, whole.stands_for)[numbers] / np.bincount(numbers)[numbers]
    return Strata(askable[kept], numbers, shares)


def fair_answers(strata: Strata, answered: np.ndarray, is_settled: Flags) -> tuple[Flags, int]:
    """Which answers are at the front of their strata, and how many pairs were passed over to reach them.

    `is_settled` has a flag for each of the strata's pairs. A stratum in which answers lie beyond an open pair
    counts as one that was passed over, as whoever chose among its pairs left that one out.
    """
    is_answered = np.isin(strata.pairs, answered)
    is_in_front = strata.count_before(~is_settled) == 0
    is_fair = is_answered & is_in_front & (strata.count_before(is_answered) < _MOST_COUNTED)
    passed_over = len(np.unique(strata.numbers[is_answered & ~is_in_front]))
    return np.isin(answered, strata.pairs[is_fair]), passed_over


def trust_in(is_same: Flags, passed_over: float) -> float:
    """From 1 down to 0 for answers whose rarer verdict may have been left out as often as it was given."""
    rarer = min(np.count_nonzero(is_same), np.count_nonzero(~is_same)) + 0.3
    # One or two are passed over by chance, and must not undo a lesson whose answers all go one way.
    return min(1.0, 1.5 * rarer / (rarer + passed_over**2 / (passed_over + 4)))


def next_questions(strata: Strata, stakes: np.ndarray, is_settled: Flags, count: int) -> np.ndarray:
    """Places among the weighed pairs. A stratum gets questions by what is at stake in all its pairs."""
    of_strata = np.bincount(strata.numbers, stakes * strata.stands_for * ~is_settled)
    urgency = np.sqrt(of_strata[strata.numbers] + 1e-9) / (0.5 + strata.count_before(~is_settled))
    still_open = np.flatnonzero(~is_settled)
    return strata.pairs[still_open[np.argsort(-urgency[still_open], kind="stable")[:count]]]
