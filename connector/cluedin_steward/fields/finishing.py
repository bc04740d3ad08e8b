"""The last stage of cleaning, which needs all of a field's distinct values at once.

Records are first cleaned in runs, each by itself. Here the runs become one field, and values are reconciled:
the postcode 1067 becomes 01067, if the column has that too.
"""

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
    FurtherValues,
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
    if complete is None or not plan.recipe.uses_type_steps or not len(run.values):
        return run
    names, codes = encode_filled(countries.values, countries.codes)
    if countries.counts is not None:
        codes, _ = _by_record(codes, countries.counts)
    codes = codes if run.counts is None else codes.repeat(run.counts)
    values, codes = encode(complete(values_at(run.values, run.codes), values_at(names, codes)))
    return run._replace(values=values, codes=codes)


def finish_field(
    plan: FieldPlan, runs: Sequence[CleanedRun], census: Counter[int] | None = None
) -> FieldValues:
    """One field of all the runs' records.

    If the runs have only a shard of the column's values, `census` is `Kind.census` of the whole column.
    """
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
    """The values, replaced by their fuller spellings elsewhere in the column.

    A value that thereby becomes one of the job's placeholders is counted as one.
    """
    reconcile = kind_named(plan.field.type).reconcile
    assert reconcile
    both = pa.concat_arrays([values, plan.recipe.cleaned_missing()])
    both = reconcile(both) if census is None else reconcile(both, census)
    canonical, missing = both[: len(values)], both[len(values) :]
    if not len(missing):
        return canonical
    is_listed = among(canonical, missing) & (lengths(values) > 0)
    found = pc.value_counts(values.take(codes[np.append(is_listed, False)[codes]]))
    placeholders.update(dict(zip(*(side.to_pylist() for side in found.flatten()), strict=True)))
    return blank(canonical, is_listed)


def _gathered_by_record(field: FieldValues, runs: Sequence[CleanedRun]) -> FieldValues:
    """From a code for each entry to one for each record, with the values in order of first appearance."""
    counts = np.concatenate(
        [np.ones(run.size, np.int32) if run.counts is None else run.counts for run in runs]
    )
    used, codes = encode(pa.array(field.codes, mask=field.codes == MISSING))
    first, further = _by_record(codes, counts)
    return replace(field.of_values(used.to_numpy()), codes=first, further=further)


def _by_record(entry_codes: Indexes, counts: Indexes) -> tuple[Indexes, FurtherValues | None]:
    """Each record's first code and its further ones. `counts` has the number of entries of each record."""
    return first_and_further(np.arange(len(counts)).repeat(counts), entry_codes, len(counts))


# An index and a cluster never have all of a field's records in one place. They reconcile its distinct values
# alone, and then give each run of records the outcome.


class CanonicalForms(NamedTuple):
    """Cleaned values, each with the form that the rest of its column shows it to be a variant of.

    The postcode 1067 is a variant of 01067, if the column holds that too. Most values are their own form.
    """

    variants: pa.Array
    canonical: pa.Array
    is_person: Flags | None

    @classmethod
    def of(cls, variants: pa.Array, finished: FieldValues) -> "CanonicalForms":
        """`finished` is what `finish_variants` made of these variants."""
        is_person = (
            None if finished.is_person is None else np.append(finished.is_person, False)[finished.codes]
        )
        return cls(variants, values_at(finished.values, finished.codes).fill_null(""), is_person)

    def variants_of(self, field: FieldValues) -> FieldValues:
        """The field, with each canonical form replaced by one of its variants."""
        values = self.variants.take(pc.index_in(field.values, self.canonical))
        return replace(field, values=values, is_person=None, sexes=None)

    def take(self, places: np.ndarray) -> "CanonicalForms":
        is_person = None if self.is_person is None else self.is_person[places]
        return CanonicalForms(self.variants.take(places), self.canonical.take(places), is_person)

    def joined(self, *others: "CanonicalForms") -> "CanonicalForms":
        variants, canonical, flags = zip(self, *others, strict=True)
        is_person = None if self.is_person is None else np.concatenate(flags)
        return CanonicalForms(pa.concat_arrays(variants), pa.concat_arrays(canonical), is_person)


def finish_variants(plan: FieldPlan, variants: pa.Array, census: Counter[int] | None = None) -> FieldValues:
    """Reconcile distinct cleaned values with each other, as if each were one record of a table."""
    run = CleanedRun(variants, np.arange(len(variants), dtype=np.int32), None, Counter(), None)
    return finish_field(plan, [run], census)


def canonical_field(plan: FieldPlan, run: CleanedRun, codes: Indexes, forms: CanonicalForms) -> FieldValues:
    """A run's field, with canonical values. `codes` has each entry's place in `forms.variants`."""
    further = None
    if run.counts is not None:
        codes, further = _by_record(codes, run.counts)
    field = FieldValues(
        plan.name,
        plan.field.type,
        forms.variants,
        codes,
        sexes=run.sexes,
        further=further,
        role=role_of(plan.name, plan.field),
        is_person=forms.is_person,
    )
    return field if forms.canonical.equals(forms.variants) else field.with_values(forms.canonical)
