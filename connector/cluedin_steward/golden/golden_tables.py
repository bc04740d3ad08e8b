"""A run's golden records, its crosswalk and the record behind each value, and a preview for one case."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.columns.frames import ID, text_array, text_frame
from cluedin_steward.decisions.ledger import Ledger, read_ledger
from cluedin_steward.decisions.seen import fingerprint
from cluedin_steward.decisions.verdicts import Pick
from cluedin_steward.fields.alternatives import Alternatives
from cluedin_steward.fields.references import parent_column_of, with_entity_ids, with_parent_entities
from cluedin_steward.golden.entities import crosswalk, entity_moves, find_entities, refuse_a_sample
from cluedin_steward.golden.entity_memory import ENTITY_ID, Memory
from cluedin_steward.golden.relations import Relations
from cluedin_steward.golden.rules import Rules
from cluedin_steward.golden.survival import Outcome, lone_values, surviving_values
from cluedin_steward.job import Job
from cluedin_steward.matcher.matching import Matching, with_unique_ids
from cluedin_steward.matcher.selection import unused_name


class GoldenTables:
    def __init__(
        self,
        matching: Matching,
        memory: Memory | None,
        alternatives: Mapping[str, Alternatives] | None = None,
    ) -> None:
        refuse_a_sample(matching.figures.sample is not None)
        self._matching = with_unique_ids(matching)
        self.entities = find_entities(self._matching, memory)
        self.records = with_entity_ids(self._matching.records, matching.crosswalks)
        self.parent_column = matching.job.parent_column
        # Inference has already looked for one.
        if matching.has_real_ids and not (matching.inferred or matching.cluster_tables):
            self.parent_column = parent_column_of(matching.job, self.records)
        if self.parent_column:
            entity_ids = self.entities.ids.take(self.entities.of_record)
            self.records = with_parent_entities(
                self.records, self.parent_column, self.crosswalk(), entity_ids
            )
        # A run against another table ends in a column that says which table each record is from.
        columns = self.records.iloc[:, :-1] if matching.figures.against else self.records
        self.rules = Rules(columns, matching.job, alternatives)

    @property
    def entity_count(self) -> int:
        return len(self.entities.ids)

    def golden(self) -> pd.DataFrame:
        """`entity_id`, then the surviving values: a row for each group, and then for each lone record."""
        lone = lone_values(self.records, self.entities.lone, self.rules)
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

    def relations(
        self, golden: pd.DataFrame, memory: pa.Table | None = None
    ) -> tuple[pd.DataFrame, pa.Table]:
        """`entity_id`, `relation` and `related_id`, and what the next run needs to keep the last."""
        branches = (self.entities.ids.take(self.entities.of_record[end]) for end in self._matching.branches.T)
        return self._relations.find(golden, self.parent_column, branches, memory)

    def related_columns(self) -> list[str]:
        """The columns of `golden` that `relations` reads."""
        return self._relations.columns(self.parent_column)

    def moves(self) -> tuple[pd.DataFrame, int]:
        """`earlier_entity_id`, `entity_id` and `change`, and how many ids this run has moved."""
        return entity_moves(self.entities)

    def memory(self) -> pa.Table:
        """What the next run needs to keep the entity ids."""
        return self.entities.memory.as_table(self.entities.following)

    @cached_property
    def _relations(self) -> Relations:
        return Relations(self._matching.job, self.rules.field_headings)

    @cached_property
    def _outcomes(self) -> dict[str, Outcome]:
        job, members = self._matching.job, self.entities.members
        picks = read_ledger(job.decisions).picks if job.decisions else []
        return surviving_values(self.records, members, self.entities.of_record[members], self.rules, picks)

    def _heading(self, column: str) -> str:
        return unused_name(column, self.records) if column == ENTITY_ID else column


# The golden record of one case, and a steward's picks for it.


class GoldenValue(NamedTuple):
    value: str | None
    record_id: str
    is_picked: bool
    """Whether a steward chose it, or the value of a column that it stays together with."""


def preview_golden(
    case: Sequence[str], records: pd.DataFrame, job: Job, picks: Sequence[Pick] = ()
) -> dict[str, GoldenValue]:
    """By column, the golden record of the records with these ids. The rest show how dates are written."""
    is_inside = pc.is_in(text_array(records[ID]), text_array(list(case)))
    rows, inside = pc.indices_nonzero(is_inside).to_numpy().astype(np.int32), set(case)
    made = [pick for pick in picks if pick.record_id in inside]
    outcomes = surviving_values(records, rows, np.zeros(len(rows), np.int32), Rules(records, job), made)
    return {
        heading: GoldenValue(value.as_py(), record_id.as_py(), bool(is_picked))
        for heading, ((value,), (record_id,), (is_picked,)) in outcomes.items()
    }


def pick_value(
    ledger: Ledger,
    case: Sequence[str],
    column: str,
    record_id: str,
    value: str | None,
    who: str = "",
    partner: str = "",
) -> list[Pick]:
    """Store that the case's golden record takes `value`, which is what `record_id` was shown to hold.

    Earlier picks are outranked and not erased, so they hold again if the records are parted.
    """
    with ledger.locked():
        return ledger.add_picks([Pick(record_id, column, fingerprint([value]), who, partner=partner)], case)


def picks_in(ledger: Ledger, case: Sequence[str], column: str) -> list[Pick]:
    """The standing picks that bear on a column of the case's golden record, oldest first."""
    inside = {*case, ""}
    both = zip(ledger.picks_as_given, ledger.picks, strict=True)
    return [
        given for given, pick in both if pick.column == column and {pick.record_id, pick.partner} <= inside
    ]


def withdraw_pick(
    ledger: Ledger, case: Sequence[str], column: str, who: str = "", pair: Sequence[str] = ()
) -> list[Pick]:
    """Leave a column of the case to the strategies again. If picks were made on `pair`, only those end."""
    with ledger.locked():
        picks = picks_in(ledger, case, column)
        ending = [pick for pick in picks if pick.partner in pair] or picks
        return ledger.add_picks([pick.withdrawal(who) for pick in ending])
