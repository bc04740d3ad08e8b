"""The steps of scoring that need the records: statistics, candidates, fitting, and a weight for each pair."""

from typing import NamedTuple

from cluedin_steward.fields.values import FieldValues
from cluedin_steward.job.definition import Entity
from cluedin_steward.job.score import Score
from cluedin_steward.matcher.scoring.adaptation import draw_sample
from cluedin_steward.matcher.scoring.candidates import find_candidates
from cluedin_steward.matcher.scoring.facts import Fact, choose_subject, combined_fields, facts_of
from cluedin_steward.matcher.scoring.fitted import FittedMatcher, fit
from cluedin_steward.matcher.scoring.keys import plan_blocking
from cluedin_steward.matcher.scoring.table import Table, make_table
from cluedin_steward.matcher.scoring.weighed_pairs import WeighedPairs
from cluedin_steward.runtime.workers import Workers


class Weighing(NamedTuple):
    given: Score
    fitted: FittedMatcher
    table: Table
    """It holds at least the nodes of `pairs`."""
    pairs: WeighedPairs
    """In the order of their nodes."""
    compared_pairs: int
    estimated_recall: float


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
