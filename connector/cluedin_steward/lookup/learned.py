"""What the scorer learns from the indexed table, and keeps for every look-up."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from cluedin_steward.job import Score
from cluedin_steward.job.definition import Entity
from cluedin_steward.lookup.known import CleanedRecords
from cluedin_steward.lookup.stacking import Fields
from cluedin_steward.matcher.scoring.facts import Fact, combined_fields, facts_of
from cluedin_steward.matcher.scoring.fitted import FittedMatcher
from cluedin_steward.matcher.scoring.keys import telling_fields
from cluedin_steward.matcher.scoring.statistics import Statistics
from cluedin_steward.matcher.scoring.table import Table, make_table
from cluedin_steward.matcher.scoring.weights import Profile

_MOST_TELLING_FIELDS = 12


@dataclass(frozen=True)
class Learned:
    given: Score
    """What the job and its stewards said, which is kept when the rest is learned anew."""
    score: Score
    statistics: Statistics
    telling: tuple[str, ...]
    """The facts that are filed under all their keys. The others are filed under their first key set."""
    records: int

    @cached_property
    def _fitted(self) -> list[FittedMatcher]:
        return []

    def fitted(self, table: Table, entity: Entity | None) -> FittedMatcher:
        """It is the same for every query's table, so the first one makes it."""
        if not self._fitted:
            self._fitted.append(FittedMatcher(self.score, self.statistics, Profile.of(table, entity)))
        return self._fitted[0]

    def facts(self, fields: Fields) -> list[Fact]:
        return facts_of(combined_fields(fields), self.score.subject)


def learn_table(
    given: Score,
    entity: Entity | None,
    records: CleanedRecords,
    verdicts: pd.DataFrame | None = None,
    score: Score | None = None,
) -> Learned:
    """With the `score` that a run of these records has learned, no pair needs weighing again."""
    from cluedin_steward.matcher.scoring.scored import score_links
    from cluedin_steward.matcher.scoring.weighing import weigh_records, with_facts

    if score:
        table = make_table(with_facts(score, records.fields)[1])
    else:
        weighing = weigh_records(given, entity, records.fields)
        table, score = weighing.table, score_links(weighing, records.ids, verdicts).fitted.score
    given = given.model_copy(update={"taught": score.taught})
    few = len(table.fields) <= _MOST_TELLING_FIELDS
    places = range(len(table.fields)) if few else telling_fields(table, _MOST_TELLING_FIELDS)
    telling = tuple(table.fields[place].name for place in places)
    return Learned(given, score, table.statistics, telling, len(records.ids))
