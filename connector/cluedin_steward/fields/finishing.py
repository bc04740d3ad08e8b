"""Makes one field out of its cleaned runs, with the mending that needs all of its distinct values."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.columns.arrays import MISSING, among, blank, encode, encode_filled, lengths
from cluedin_steward.columns.frames import Flags, Indexes
from cluedin_steward.fields.field_plan import CleanedRun, FieldPlan, stacked
from cluedin_steward.fields.roles import role_of
from cluedin_steward.fields.values import (
    FieldValues,
    commonest_first,
    first_and_further,
    stacked_sexes,
    values_at,
)
from cluedin_steward.kinds.registry import kind_named


def country_field(plans: Mapping[str, FieldPlan]) -> str | None:
    """The field by which to read phone numbers, if there are any and just one field says the country."""
    typed = {name: plan.field for name, plan in plans.items() if plan.recipe.uses_type_steps}
    names = [name for name, field in typed.items() if field.type == "country" and not role_of(name, field)]
    is_needed = any(kind_named(field.type).with_countries for field in typed.values())
    return names[0] if is_needed and len(names) == 1 else None


def with_countries(plan: FieldPlan, run: CleanedRun, countries: CleanedRun) -> CleanedRun:
    """The run with each value completed by its record's first country, if its type has a use for that."""
    complete = kind_named(plan.field.type).with_countries
    if complete is None or not plan.recipe.uses_type_steps:
        return run
    names, codes = encode_filled(countries.values, countries.codes)
    if countries.counts is not None:
        codes, _ = first_and_further(
            np.arange(countries.size).repeat(countries.counts), codes, countries.size
        )
    codes = codes if run.counts is None else codes.repeat(run.counts)
    values, codes = encode(complete(values_at(run.values, run.codes), values_at(names, codes)))
    return run._replace(values=values, codes=codes)


def finish_field(
    plan: FieldPlan, runs: Sequence[CleanedRun], census: Counter[int] | None = None
) -> FieldValues:
    """`census` is the whole column's, if the runs hold only a shard of its values."""
    recipe, kind = plan.recipe, kind_named(plan.field.type)
    placeholders: Counter[str] = Counter()
    for run in runs:
        placeholders.update(run.placeholders)
    values, codes = stacked(runs)
    if recipe.uses_type_steps and kind.reconcile:
        values = _reconciled(plan, values, codes, placeholders, census)
    values, codes = encode_filled(values, codes)
    values, is_person = kind.people(values, recipe.uses_type_steps) if kind.people else (values, None)
    field = FieldValues(
        plan.name,
        plan.field.type,
        values,
        codes,
        commonest_first(placeholders),
        sexes=stacked_sexes([(run.sexes, run.size) for run in runs]),
        role=role_of(plan.name, plan.field),
        is_person=is_person,
    )
    if any(run.counts is not None for run in runs):
        field = _gathered_by_record(field, runs)
    return field.with_values(recipe.after_type(field.values)) if recipe.has_steps_after_type else field


def _reconciled(
    plan: FieldPlan, values: pa.Array, codes: Indexes, placeholders: Counter[str], census: Counter[int] | None
) -> pa.Array:
    """The values, mended by their fuller spellings elsewhere in the column.

    A value that thereby becomes one of the job's placeholders is counted as one.
    """
    reconcile = kind_named(plan.field.type).reconcile
    assert reconcile
    both = pa.concat_arrays([values, plan.recipe.cleaned_missing()])
    both = reconcile(both) if census is None else reconcile(both, census)
    mended, missing = both[: len(values)], both[len(values) :]
    if not len(missing):
        return mended
    is_listed = among(mended, missing) & (lengths(values) > 0)
    found = pc.value_counts(values.take(codes[np.append(is_listed, False)[codes]]))
    placeholders.update(dict(zip(*(side.to_pylist() for side in found.flatten()), strict=True)))
    return blank(mended, is_listed)


def _gathered_by_record(field: FieldValues, runs: Sequence[CleanedRun]) -> FieldValues:
    """From a code for each entry to one for each record, with the values in order of first appearance."""
    counts = np.concatenate(
        [np.ones(run.size, np.int32) if run.counts is None else run.counts for run in runs]
    )
    held, codes = encode(pa.array(field.codes, mask=field.codes == MISSING))
    first, further = first_and_further(np.arange(len(counts)).repeat(counts), codes, len(counts))
    return replace(field.of_values(held.to_numpy()), codes=first, further=further)


# Mends a field's values apart from its records, for an index or a cluster, which hold it in pieces.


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
