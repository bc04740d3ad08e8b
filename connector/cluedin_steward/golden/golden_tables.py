"""A run's golden records, its crosswalk, and the record behind each value."""

from collections.abc import Mapping
from functools import cached_property

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.decisions.ledger import read_ledger
from cluedin_steward.fields.alternatives import Alternatives
from cluedin_steward.frames import text_frame
from cluedin_steward.golden.entities import crosswalk, entity_moves, find_entities, refuse_a_sample
from cluedin_steward.golden.entity_memory import ENTITY_ID
from cluedin_steward.golden.rules import Rules
from cluedin_steward.golden.survival import Outcome, lone_values, surviving_values
from cluedin_steward.matcher.matching import Matching
from cluedin_steward.matcher.selection import unused_name, with_unique_ids


class GoldenTables:
    def __init__(self, matching: Matching, alternatives: Mapping[str, Alternatives] | None = None) -> None:
        refuse_a_sample(matching.figures.sample is not None)
        self._matching = with_unique_ids(matching)
        self._records = self._matching.records
        self.entities = find_entities(self._matching)
        # A run against another table ends in a column that says which table each record is from.
        columns = self._records.iloc[:, :-1] if matching.figures.against else self._records
        self.rules = Rules(columns, matching.job, alternatives)

    @property
    def entity_count(self) -> int:
        return len(self.entities.ids)

    def golden(self) -> pd.DataFrame:
        """`entity_id`, then the surviving values: a row for each group, and then for each lone record."""
        lone = lone_values(self._records, self.entities.lone, self.rules)
        values = {
            self._heading(column): pa.concat_arrays([outcome.values, lone.pop(column)])
            for column, outcome in self._outcomes.items()
        }
        return text_frame({ENTITY_ID: self.entities.ids, **values})

    def crosswalk(self) -> pd.DataFrame:
        """`id` and `entity_id` of every record, also of those that a merge has removed."""
        return crosswalk(self.entities)

    def sources(self) -> pd.DataFrame:
        """The groups' rows of `golden`, with the id of the record behind each value in its place."""
        sources = {
            self._heading(column): pc.if_else(outcome.values.is_valid(), outcome.record_ids, None)
            for column, outcome in self._outcomes.items()
        }
        return text_frame({ENTITY_ID: self.entities.ids[: self.entities.group_count], **sources})

    def moves(self) -> tuple[pd.DataFrame, int]:
        """`earlier_entity_id`, `entity_id` and `change`, and how many ids this run has moved."""
        return entity_moves(self.entities)

    def memory(self) -> pa.Table:
        """What the next run needs to keep the entity ids."""
        return self.entities.memory.as_table(self.entities.following)

    @cached_property
    def _outcomes(self) -> dict[str, Outcome]:
        job, members = self._matching.job, self.entities.members
        picks = read_ledger(job.decisions).picks if job.decisions else []
        return surviving_values(self._records, members, self.entities.of_record[members], self.rules, picks)

    def _heading(self, column: str) -> str:
        return unused_name(column, self._records) if column == ENTITY_ID else column
