"""Mends a field's values apart from its records, for an index or a cluster, which hold it in pieces."""

from collections import Counter
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.fields.field_plan import CleanedRun, FieldPlan
from cluedin_steward.fields.finishing import finish_field
from cluedin_steward.fields.roles import role_of
from cluedin_steward.fields.values import FieldValues, first_and_further, values_at
from cluedin_steward.frames import Flags, Indexes


class Mendings(NamedTuple):
    """Drafts, which are values that are cleaned but not yet mended, and what each becomes."""

    drafts: pa.Array
    mended: pa.Array
    is_person: Flags | None

    @classmethod
    def of(cls, drafts: pa.Array, finished: FieldValues) -> "Mendings":
        """From what `finish_drafts` gives."""
        is_person = (
            None if finished.is_person is None else np.append(finished.is_person, False)[finished.codes]
        )
        return cls(drafts, values_at(finished.values, finished.codes).fill_null(""), is_person)

    def drafts_of(self, field: FieldValues) -> FieldValues:
        """The mended field, with each value replaced by one of its drafts."""
        values = self.drafts.take(pc.index_in(field.values, self.mended))
        return replace(field, values=values, is_person=None, sexes=None)

    def take(self, places: np.ndarray) -> "Mendings":
        is_person = None if self.is_person is None else self.is_person[places]
        return Mendings(self.drafts.take(places), self.mended.take(places), is_person)

    def joined(self, *others: "Mendings") -> "Mendings":
        drafts, mended, flags = zip(self, *others, strict=True)
        is_person = None if self.is_person is None else np.concatenate(flags)
        return Mendings(pa.concat_arrays(drafts), pa.concat_arrays(mended), is_person)


def finish_drafts(plan: FieldPlan, drafts: pa.Array, census: Counter[int] | None = None) -> FieldValues:
    """The field of a table with a record for each draft."""
    run = CleanedRun(drafts, np.arange(len(drafts), dtype=np.int32), None, Counter(), None)
    return finish_field(plan, [run], census)


def mended_field(plan: FieldPlan, run: CleanedRun, codes: Indexes, mendings: Mendings) -> FieldValues:
    """`codes` has the place of each of the run's entries among the drafts."""
    further = None
    if run.counts is not None:
        codes, further = first_and_further(np.arange(run.size).repeat(run.counts), codes, run.size)
    field = FieldValues(
        plan.name,
        plan.field.type,
        mendings.drafts,
        codes,
        sexes=run.sexes,
        further=further,
        role=role_of(plan.name, plan.field),
        is_person=mendings.is_person,
    )
    return field if mendings.mended.equals(mendings.drafts) else field.with_values(mendings.mended)
