"""How to split and clean one field in any run of records.

Making the plan needs the whole table, to settle such things as the order of its dates. Following it does not.
"""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.columns.arrays import MISSING, Clean, among, blank, flags, lengths, matches, texts
from cluedin_steward.columns.folding import fold
from cluedin_steward.columns.frames import Indexes, text_array
from cluedin_steward.columns.patterns import split_at_matches
from cluedin_steward.errors import InputError
from cluedin_steward.fields.alternatives import Alternatives, sampled_rows
from cluedin_steward.fields.recipe import Cleaned, Recipe, apply_steps, join_columns, steps_around_type
from cluedin_steward.fields.roles import role_of
from cluedin_steward.job.definition import Field, Job
from cluedin_steward.kinds.kind import Conventions
from cluedin_steward.kinds.placeholders import is_filler
from cluedin_steward.kinds.registry import kind_named
from cluedin_steward.runtime.progress import log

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

    @property
    def needs_whole_column(self) -> bool:
        """Whether other records' values can change how one is spelt, or whether it names a person."""
        kind = kind_named(self.field.type)
        return bool(kind.people or (kind.reconcile and self.recipe.uses_type_steps))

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
            if read and (found := read(columns[names[0]])) is not None:
                sexes = found if sexes is None else np.where(sexes == MISSING, found, sexes)
        return sexes


def spellings_in(columns: Columns, field: Field, alternatives: Alternatives) -> list[pa.Array]:
    """For each alternative, the distinct values that settle how it is written: none, for most types."""
    if kind_named(field.type).readings is None:
        return [text_array([])] * len(alternatives)
    cells = (split_cells([columns[name] for name in names], field)[0] for names in alternatives)
    return [(join_columns(parts) if len(parts) > 1 else parts[0]).unique().drop_null() for parts in cells]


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
        for of_table in spellings
        for names, values in zip(alternatives, of_table, strict=True)
    ]
    cleaners = iter(_cleaners_for(name, job, sources, shown))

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


# Picks a field's cleaner, with the choices that only the whole column can make.


class Spellings(NamedTuple):
    """The distinct values, as written, of one alternative of a field in one table."""

    heading: str
    values: pa.Array


def _cleaners_for(name: str, job: Job, sources: Sequence[Spellings], shown: bool) -> list[list[Clean]]:
    """Those of each source: one, or two for dates in doubt that only the score compares.

    Otherwise, a source whose own values leave a doubt is read as all of them suggest.
    `shown` says that the cleaned values are themselves the result, so that no reading may be a guess.
    """
    field = job.fields[name]
    kind, role = kind_named(field.type), role_of(name, field)
    if (read := kind.readings) is None:
        return [[kind.cleaner_for(role)]] * len(sources)

    is_only_scored = not (shown or name in job.keep_apart or _comparisons(name, job))
    keeps_both = is_only_scored and field.type == "date"

    def prepared(written: pa.Array) -> pa.Array:
        return _folded(apply_steps(written, steps_around_type(field)[0], None))

    def readings_of(heading: str, values: pa.Array) -> list[Clean]:
        return read(values, Conventions(role, heading, field.date_order, field.decimal_mark, keeps_both))

    by_source = [readings_of(heading, prepared(values)) for heading, values in sources]
    if keeps_both:
        return by_source
    if all(
        len(readings) == 1 or not len(source.values)
        for readings, source in zip(by_source, sources, strict=True)
    ):
        return [readings[:1] for readings in by_source]
    written = pa.concat_arrays([source.values for source in sources]).unique()
    folded = prepared(written)
    shared = readings_of(sources[0].heading, folded)
    if len(shared) > 1 and (field.normalize is None or "type" in field.normalize):
        _refuse_to_guess(name, job, written, [read(folded) for read in shared], shown)
    return [readings if len(readings) == 1 else shared[:1] for readings in by_source]


def _comparisons(name: str, job: Job) -> set[str]:
    return {part.compare for rule in job.enabled_rules for part in rule.all if part.field == name}


def _folded(written: pa.Array) -> pa.Array:
    folded = fold(written)
    return blank(folded, is_filler(folded))


def _refuse_to_guess(name: str, job: Job, written: pa.Array, readings: list[pa.Array], shown: bool) -> None:
    """Raise if an ambiguous date order or decimal mark would change what a rule finds.

    If one reading is applied to all the values, equal ones stay equal.
    """
    first, second = readings
    doubtful = flags(pc.not_equal(first, second))
    if not doubtful.any():
        return
    comparisons = _comparisons(name, job)
    if not shown and comparisons <= {"exact"}:
        certain = first.filter(pa.array(~doubtful))
        doubtful &= among(first, certain) | among(second, certain)
    if not doubtful.any():
        return
    at = int(doubtful.argmax())
    remedy = kind_named(job.fields[name].type).remedy_for_doubt
    problem = (
        f"In column '{', '.join(job.columns_of(name))}', '{written[at]}' is ambiguous: it may be {first[at]} "
        f"or {second[at]}, and the other values do not settle it. Give the job's field '{name}' {remedy}."
    )
    if shown or comparisons or name in job.keep_apart:
        raise InputError(problem)
    # Scoring weighs the number beside the other fields.
    log.warning("%s It is read as %s. `steward suggest` prints a job to edit.", problem, first[at])


# Cuts cells that hold several values, as a field's `split` says.


def split_cells(columns: Sequence[pa.Array], field: Field) -> tuple[list[pa.Array], np.ndarray]:
    """The columns with a row for each value, and each row's record. Every record keeps at least one row."""
    records = np.arange(len(columns[0]))
    if not field.split:
        return list(columns), records
    pattern = "|".join(
        re.escape(mark) if isinstance(mark, str) else f"(?:{mark.pattern})" for mark in field.split
    )
    cells = join_columns(columns)
    several, pieces = split_at_matches(cells, pattern)
    # Cut at its slash, N/A would become two values.
    folded = fold(cells.take(several))
    is_real = ~is_filler(folded) & ~among(folded, fold(texts(field.missing)))
    several, pieces = several[is_real], pieces.filter(pa.array(is_real))
    values, whole = pc.utf8_trim_whitespace(pieces.flatten()), np.delete(records, several)
    others = [pa.nulls(len(values), values.type)] * (len(columns) - 1)
    owners = np.concatenate([whole, several[pc.list_parent_indices(pieces).to_numpy()]])
    order = np.argsort(owners, kind="stable")
    rows = zip(columns, [values, *others], strict=True)
    return [pa.concat_arrays([column.take(whole), new]).take(order) for column, new in rows], owners[order]
