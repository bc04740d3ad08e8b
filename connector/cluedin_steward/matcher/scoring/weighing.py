"""The steps of scoring that need the records: statistics, candidates, fitting, and a weight for each pair."""

from typing import NamedTuple

from cluedin_steward.fields.values import FieldValues
from cluedin_steward.job.score import Score
from cluedin_steward.matcher.scoring.adaptation import adapt, draw_sample
from cluedin_steward.matcher.scoring.candidates import find_candidates
from cluedin_steward.matcher.scoring.facts import Fact, combined_fields, facts_of
from cluedin_steward.matcher.scoring.keys import plan_blocking
from cluedin_steward.matcher.scoring.model import shipped_model
from cluedin_steward.matcher.scoring.scorer import Scorer, WeighedPairs
from cluedin_steward.matcher.scoring.section import completed, is_complete, weights_of
from cluedin_steward.matcher.scoring.subject import choose_subject
from cluedin_steward.matcher.scoring.table import Table, make_table
from cluedin_steward.matcher.scoring.weights import Profile
from cluedin_steward.workers import Workers


class Weighing(NamedTuple):
    given: Score
    score: Score
    """With its subject and all its weights."""
    table: Table
    """It holds at least the nodes of `pairs`."""
    pairs: WeighedPairs
    """In the order of their nodes."""
    compared_pairs: int
    estimated_recall: float

    @property
    def scorer(self) -> Scorer:
        return scorer_for(self.score, Profile.of(self.table))


def weigh_records(given: Score, fields: dict[str, FieldValues], workers: Workers | None = None) -> Weighing:
    score, facts = with_facts(given, fields)
    table = make_table(facts)
    blocking, profile = plan_blocking(table), Profile.of(table)
    candidates = find_candidates(table, blocking)
    if not is_complete(score, profile):
        score = completed(score, profile, adapt(draw_sample(table, candidates)))
    pairs = scorer_for(score, profile).weigh_pairs(table, candidates, workers)
    return Weighing(given, score, table, pairs, len(candidates), blocking.estimated_recall)


def with_facts(score: Score, fields: dict[str, FieldValues]) -> tuple[Score, list[Fact]]:
    """The section with its subject settled, and what it compares."""
    fields = combined_fields(fields)
    score = with_subject(score, fields) if needs_subject(score, fields) else score
    return score, facts_of(fields, score.subject)


def needs_subject(score: Score, combined: dict[str, FieldValues]) -> bool:
    return score.subject not in combined and score.action == "match"


def with_subject(score: Score, combined: dict[str, FieldValues]) -> Score:
    return score.model_copy(update={"subject": choose_subject(combined)})


def scorer_for(score: Score, profile: Profile) -> Scorer:
    return Scorer(shipped_model(), profile, weights_of(score, profile))
