"""How to read one field from any run of records. Making the plan needs the table; following it does not."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.arrays import MISSING, lengths, matches
from cluedin_steward.fields.alternatives import Alternatives, sampled_rows
from cluedin_steward.fields.conventions import Spellings, cleaners_for
from cluedin_steward.fields.recipe import Cleaned, Recipe, join_columns
from cluedin_steward.fields.splitting import split_cells
from cluedin_steward.frames import Indexes, text_array
from cluedin_steward.job.definition import Field, Job
from cluedin_steward.kinds.registry import kind_named

Columns = Mapping[str, pa.Array]


class CleanedRun(NamedTuple):
    """One field of a run of records. It has an entry for each value of a record, and at least one."""

    values: pa.Array
    """May repeat, and is empty where a value is missing."""
    codes: Indexes
    """For each entry, its place in `values`, or MISSING."""
    counts: Indexes | None
    """For each record, the number of its entries. None if each has one."""
    placeholders: Counter[str]
    sexes: Indexes | None

    @property
    def size(self) -> int:
        return len(self.codes if self.counts is None else self.counts)


@dataclass(frozen=True)
class FieldPlan:
    name: str
    field: Field
    alternatives: Alternatives
    recipes: list[list[Recipe]]
    """For each table of the run, one for each alternative."""

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(column for columns in self.alternatives for column in columns))

    @property
    def recipe(self) -> Recipe:
        """A recipe that stands for what all of the field's recipes have in common."""
        return self.recipes[0][0]

    def clean(self, columns: Columns, table: int) -> CleanedRun:
        count = len(columns[self.columns[0]])
        placeholders: Counter[str] = Counter()
        parts, owners = [], []
        for names, recipe in zip(self.alternatives, self.recipes[table], strict=True):
            cells, records = split_cells([columns[name] for name in names], self.field)
            parts.append(recipe.apply(cells))
            owners.append(records)
            placeholders += _count_placeholders(cells, parts[-1])
            if other := recipe.other_readings(cells):
                parts.append(other[0])
                owners.append(records[other[1]])
        values, codes = stacked(parts)
        if len(codes) == count:
            return CleanedRun(values, codes, None, placeholders, self._sexes(columns))
        records = np.concatenate(owners)
        counts = np.bincount(records, minlength=count).astype(np.int32)
        in_order = codes[np.argsort(records, kind="stable")]
        return CleanedRun(values, in_order, counts, placeholders, self._sexes(columns))

    def _sexes(self, columns: Columns) -> Indexes | None:
        """Each record's sex, from the first alternative whose title shows it."""
        read, sexes = kind_named(self.field.type).sexes, None
        for names in self.alternatives:
            if read and (own := read(columns[names[0]])) is not None:
                sexes = own if sexes is None else np.where(sexes == MISSING, own, sexes)
        return sexes


def spellings_in(columns: Columns, field: Field, alternatives: Alternatives) -> list[pa.Array]:
    """For each alternative, the distinct values that settle how it is written: none, for most types."""
    if kind_named(field.type).readings is None:
        return [text_array([])] * len(alternatives)
    cells = (split_cells([columns[name] for name in names], field)[0] for names in alternatives)
    return [(join_columns(own) if len(own) > 1 else own[0]).unique().drop_null() for own in cells]


def plan_field(
    name: str,
    job: Job,
    alternatives: Alternatives,
    records: pd.DataFrame,
    spellings: Sequence[Sequence[pa.Array]],
    shown: bool = False,
) -> FieldPlan:
    """`records` may be just the table's `sampled_rows`. `spellings` has `spellings_in` each table."""
    field = job.fields[name]
    if field.type == "raw":
        return FieldPlan(name, field, alternatives, [[Recipe(field)] * len(alternatives)] * len(spellings))
    find_real, rows = kind_named(field.type).real_values, sampled_rows(len(records))
    real = [
        find_real(text_array(records[names[0]]).take(rows)) if find_real else () for names in alternatives
    ]
    sources = [
        Spellings(names[0], values)
        for own in spellings
        for names, values in zip(alternatives, own, strict=True)
    ]
    cleaners = iter(cleaners_for(name, job, sources, shown))

    def recipe(real_values: tuple[str, ...]) -> Recipe:
        clean, *otherwise = next(cleaners)
        return Recipe(field, clean, real_values, *otherwise)

    return FieldPlan(name, field, alternatives, [list(map(recipe, real)) for _ in spellings])


def stacked(parts: Sequence[Cleaned | CleanedRun]) -> tuple[pa.Array, Indexes]:
    """The values and codes of several parts, one after another."""
    if len(parts) == 1:
        return parts[0].values, parts[0].codes
    starts = np.cumsum([0, *(len(part.values) for part in parts[:-1])]).tolist()
    codes = [
        np.where(part.codes == MISSING, MISSING, part.codes + start)
        for part, start in zip(parts, starts, strict=True)
    ]
    return pa.concat_arrays([part.values for part in parts]), np.concatenate(codes)


def _count_placeholders(columns: Sequence[pa.Array], cleaned: Cleaned) -> Counter[str]:
    counts: Counter[str] = Counter()
    is_empty = np.append(lengths(cleaned.values) == 0, True)[cleaned.codes]
    for column, ignored in zip(columns, cleaned.ignored, strict=True):
        if column.null_count == len(column) or not (is_missing := ignored | is_empty).any():
            continue
        written = column.filter(pa.array(is_missing))
        found = pc.value_counts(written.filter(pa.array(matches(written, r"\S"))))
        counts.update(dict(zip(*(side.to_pylist() for side in found.flatten()), strict=True)))
    return counts
