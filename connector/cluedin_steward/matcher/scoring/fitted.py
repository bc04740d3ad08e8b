"""The fitted matcher: all that was learned of one table, as one value.

A local run, a cluster, a look-up and the training all score through it. They differ only in how they bring
the candidates together.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cluedin_steward.columns.frames import Indexes, Scores
from cluedin_steward.fields.values import Fields, FieldValues
from cluedin_steward.job.definition import Entity, Job, Score, Taught
from cluedin_steward.kinds.comparing.given_names import lexicon
from cluedin_steward.matcher.links import Pairs, unpack
from cluedin_steward.matcher.scoring import model
from cluedin_steward.matcher.scoring.adaptation import FittingSample, adapt, draw_sample
from cluedin_steward.matcher.scoring.blocking import find_candidates, plan_blocking
from cluedin_steward.matcher.scoring.comparisons import PairComparisons, compare_levels, with_details
from cluedin_steward.matcher.scoring.conflicts import find_conflicts
from cluedin_steward.matcher.scoring.context import LEAST_LINK, Surroundings
from cluedin_steward.matcher.scoring.decision import Decided, decide_pairs
from cluedin_steward.matcher.scoring.facts import Fact, choose_subject, combined_fields, facts_of
from cluedin_steward.matcher.scoring.features import TREE_SETS, as_matrix, pair_features, tree_sets_of
from cluedin_steward.matcher.scoring.model import ScoringModel, predict
from cluedin_steward.matcher.scoring.table import Statistics, Table, make_table
from cluedin_steward.matcher.scoring.weighed_pairs import WeighedPairs
from cluedin_steward.matcher.scoring.weights import Profile, Weights, completed, is_complete, weights_of
from cluedin_steward.runtime.progress import track
from cluedin_steward.runtime.workers import Threads, Workers

# Smaller parts spend much of their time in NumPy's calls, and larger ones are no quicker.
_PAIRS_IN_A_PART = 32_768
_LEAST_PLAUSIBLE = -16
"""In bits, by the weights of a pair's levels alone. Most candidates weigh less, and skip the trees."""
_MOST_LIFT = 2.0
"""In bits. Without a bound, many weak links would vouch for each other, and join large groups."""


@dataclass(frozen=True)
class FittedMatcher:
    score: Score
    """With its subject and all its weights. A job that holds it scores in the same way."""
    statistics: Statistics
    profile: Profile
    model: ScoringModel = field(default_factory=lambda: model.shipped_model())

    @cached_property
    def weights(self) -> Weights:
        return weights_of(self.score, self.profile)

    @property
    def fields(self) -> list[str]:
        return [field.name for field in self.profile.fields]

    def table(self, fields: Fields) -> Table:
        """Any few cleaned records, known or new, made ready to be compared."""
        return make_table(facts_of(combined_fields(fields), self.score.subject), self.statistics)

    def weigh(self, left: Indexes, right: Indexes, found: PairComparisons) -> WeighedPairs:
        """Each pair by itself. One that is not plausible gets a weight, and is no link."""
        weights, evidence = np.empty(len(left), np.float32), self.weights.evidence(self.profile, found)
        tree_sets = tree_sets_of(self.profile, found.are_people)
        for tree_set in TREE_SETS:
            if len(chosen := np.flatnonzero(tree_sets == tree_set)):
                part = found if len(chosen) == len(left) else found.take(chosen)
                features = pair_features(self.profile, self.weights, part, tree_set, evidence[:, chosen])
                weights[chosen] = predict(self.model[tree_set], as_matrix(features, len(chosen)))
        is_plausible = self.weights.log_odds(self.profile, evidence) >= _LEAST_PLAUSIBLE
        weights = np.where(is_plausible, weights, np.minimum(weights, np.float32(LEAST_LINK - 1)))
        conflicts = find_conflicts(self.profile, found)
        return WeighedPairs(
            left, right, weights, conflicts, found.are_people, found.levels, found.similarity, evidence
        )

    def compare_plausible(self, table: Table, pairs: Pairs) -> tuple[Indexes, Indexes, PairComparisons]:
        """The ends of the candidates that are plausible, and all that comparing those finds."""
        left, right = unpack(pairs)
        levels = compare_levels(table, left, right)
        odds = self.weights.log_odds(self.profile, self.weights.evidence(self.profile, levels))
        kept = np.flatnonzero(odds >= _LEAST_PLAUSIBLE)
        return left[kept], right[kept], with_details(table, left[kept], right[kept], levels.take(kept))

    def weigh_candidates(self, table: Table, pairs: Pairs, workers: Workers | None = None) -> WeighedPairs:
        """The plausible ones among them, in the order of their nodes."""
        # Values lie in the order of the records, so this order reads one side's from neighbouring memory.
        pairs = pairs[np.argsort(table.fields[0].codes[unpack(pairs)[0]])]
        parts, weighed = np.split(pairs, range(_PAIRS_IN_A_PART, len(pairs), _PAIRS_IN_A_PART)), []
        with track("Scoring", len(pairs), "pairs") as advance:
            for place, part in enumerate((workers or Threads()).map(_weigh_part, (self, table), parts)):
                weighed.append(part)
                advance(len(parts[place]))
        return WeighedPairs.joined(weighed).in_order()

    def with_crowding_of(self, surroundings: Surroundings) -> "FittedMatcher":
        """Crowding is the one thing that is learned from the weighed pairs, unless the job gives it."""
        if self.score.crowding is not None:
            return self
        return replace(self, score=self.score.model_copy(update={"crowding": surroundings.crowding()}))

    def taught_by(self, taught: Taught | None) -> "FittedMatcher":
        return replace(self, score=self.score.model_copy(update={"taught": taught}))

    def in_context(self, pairs: WeighedPairs, surroundings: Surroundings) -> WeighedPairs:
        """With the weights changed by what their records' other links show."""
        weights: Scores = pairs.weights.copy()
        links = np.flatnonzero(weights >= LEAST_LINK)
        assert self.score.crowding is not None
        features = surroundings.features(self.profile, self.weights, self.score.crowding, pairs.take(links))
        weights[links] += predict(self.model.context, as_matrix(features, len(links))).clip(max=_MOST_LIFT)
        return pairs._replace(weights=weights)

    def decide(self, nodes: int, pairs: WeighedPairs) -> Decided:
        """From pairs that are weighed in their context to matches, review pairs and groups."""
        return decide_pairs(nodes, pairs, self.score, self.fields)


def fit(
    score: Score, entity: Entity | None, table: Table, sample: Callable[[Profile], FittingSample]
) -> FittedMatcher:
    """`table` may be any few of the records. `sample` draws candidates, if the section leaves weights out."""
    profile = Profile.of(table, entity)
    if not is_complete(score, profile):
        score = completed(score, profile, adapt(sample(profile)))
    return FittedMatcher(score, table.statistics, profile)


def _weigh_part(shared: tuple[FittedMatcher, Table], pairs: Pairs) -> WeighedPairs:
    fitted, table = shared
    return fitted.weigh(*fitted.compare_plausible(table, pairs))


# The steps of scoring that need the records: statistics, candidates, fitting, and a weight for each pair.


class Weighing(NamedTuple):
    given: Score
    fitted: FittedMatcher
    table: Table
    """It holds at least the nodes of `pairs`."""
    pairs: WeighedPairs
    """In the order of their nodes."""
    compared_pairs: int
    estimated_recall: float


def load_ahead(job: Job) -> None:
    """Loading is plain Python, which can run while Arrow cleans the records."""
    model.shipped_model()
    if any(field.type in ("person_name", "party") for field in job.fields.values()):
        lexicon()


def weigh_records(
    given: Score, entity: Entity | None, fields: dict[str, FieldValues], workers: Workers | None = None
) -> Weighing:
    score, facts = with_facts(given, fields)
    table = make_table(facts)
    blocking = plan_blocking(table)
    candidates = find_candidates(table, blocking)
    fitted = fit(score, entity, table, lambda profile: draw_sample(table, profile, candidates))
    pairs = fitted.weigh_candidates(table, candidates, workers)
    return Weighing(given, fitted, table, pairs, len(candidates), blocking.estimated_recall)


def with_facts(score: Score, fields: dict[str, FieldValues]) -> tuple[Score, list[Fact]]:
    """The section with its subject settled, and what it compares."""
    fields = combined_fields(fields)
    score = with_subject(score, fields) if needs_subject(score, fields) else score
    return score, facts_of(fields, score.subject)


def needs_subject(score: Score, combined: dict[str, FieldValues]) -> bool:
    return score.subject not in combined and score.action == "match"


def with_subject(score: Score, combined: dict[str, FieldValues]) -> Score:
    return score.model_copy(update={"subject": choose_subject(combined)})
