"""Turns the records' columns into each field's comparable values."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.arrays import among, blank, encode, encode_filled, matches
from cluedin_steward.errors import InputError
from cluedin_steward.fields.conventions import cleaners_for
from cluedin_steward.fields.models.pinning import pin
from cluedin_steward.fields.models.running import apply_model
from cluedin_steward.fields.recipe import Cleaned, Recipe, clean_part, join_columns
from cluedin_steward.fields.roles import role_of
from cluedin_steward.fields.stand_ins import without_stand_ins
from cluedin_steward.fields.values import MISSING, FieldValues, values_at
from cluedin_steward.frames import ID, Indexes, text_array, text_frame
from cluedin_steward.job.model import Job
from cluedin_steward.kinds.registry import kind_named
from cluedin_steward.progress import track
from cluedin_steward.workers import Threads, Workers

_PART_SIZE = 100_000


def prepare_fields(
    records: pd.DataFrame, job: Job, workers: Workers, *, shown: bool = False, second_table: int = 0
) -> dict[str, FieldValues]:
    """`shown` says that the values themselves are the result, so that an ambiguous column is an error.

    `second_table` is the row at which another table starts, which may write dates and numbers its own way.
    """
    models = {name: pin(field.model) for name, field in job.fields.items() if field.model}
    columns = {name: [text_array(records[column]) for column in job.columns_of(name)] for name in job.fields}
    tables = [rows for rows in (range(second_table), range(second_table, len(records))) if rows] or [range(1)]
    by_table = {name: _recipes(name, job, columns[name], tables, shown) for name in job.fields}
    recipes = {name: own[0] for name, own in by_table.items()}
    parts: dict[str, list[Cleaned]] = {name: [] for name in job.fields}
    runs = [
        (table, rows[start : start + _PART_SIZE])
        for table, rows in enumerate(tables)
        for start in range(0, len(rows), _PART_SIZE)
    ]
    with track("Cleaning", len(records) * len(columns), "values") as advance:
        outcomes = workers.map(clean_part, by_table, _parts(columns, runs))
        for cleaned, name in zip(outcomes, (name for name in columns for _ in runs), strict=True):
            parts[name].append(cleaned)
            advance(len(cleaned.codes))
    countries = _countries(recipes, parts)

    def finish(_: None, name: str) -> FieldValues:
        return _finish(name, recipes[name], columns[name], parts.pop(name), countries)

    fields = {values.name: values for values in Threads().map(finish, None, list(parts))}
    fields = without_stand_ins(fields, columns)
    return fields | {name: apply_model(fields[name], model, workers) for name, model in models.items()}


def prepared_table(records: pd.DataFrame, job: Job, workers: Workers) -> pd.DataFrame:
    """Each record's id and a column for each field, null where the value is missing."""
    if ID in job.fields:
        raise InputError(f"The field '{ID}' would take the place of the records' ids. Give it another name.")
    fields = prepare_fields(records, job, workers, shown=True)
    columns = {name: values_at(field.values, field.codes) for name, field in fields.items()}
    return text_frame({ID: text_array(records[ID]), **columns})


def _recipes(name: str, job: Job, columns: list[pa.Array], tables: list[range], shown: bool) -> list[Recipe]:
    field = job.fields[name]
    if field.type == "raw":
        return [Recipe(field)] * len(tables)
    kind = kind_named(field.type)
    is_read_whole = len(columns) > 1 and kind.readings is not None
    column = join_columns(columns) if is_read_whole else columns[0]
    real = kind.real_values(column) if kind.real_values else ()
    return [Recipe(field, clean, real) for clean in cleaners_for(name, job, column, tables, shown)]


def _parts(
    columns: dict[str, list[pa.Array]], runs: list[tuple[int, range]]
) -> Iterator[tuple[str, int, list[pa.Array]]]:
    for name, own in columns.items():
        for table, rows in runs:
            # A copy, because a pickled slice would take its whole column to a cluster's worker.
            yield name, table, [pa.concat_arrays([column.slice(rows.start, len(rows))]) for column in own]


def _stacked(parts: list[Cleaned]) -> tuple[pa.Array, Indexes]:
    starts = np.cumsum([0, *(len(part.values) for part in parts[:-1])]).tolist()
    codes = [
        np.where(part.codes == MISSING, MISSING, part.codes + start)
        for part, start in zip(parts, starts, strict=True)
    ]
    return pa.concat_arrays([part.values for part in parts]), np.concatenate(codes)


def _countries(recipes: dict[str, Recipe], parts: dict[str, list[Cleaned]]) -> pa.Array | None:
    """Each record's country, if there are phone numbers to read by it and just one field that says it."""
    types = {name: recipe.field.type for name, recipe in recipes.items() if recipe.uses_type_steps}
    names = [name for name in types if types[name] == "country" and not role_of(name, recipes[name].field)]
    return values_at(*_stacked(parts[names[0]])) if len(names) == 1 and "phone" in types.values() else None


def _finish(
    name: str, recipe: Recipe, columns: list[pa.Array], parts: list[Cleaned], countries: pa.Array | None
) -> FieldValues:
    values, codes = _stacked(parts)
    missing = recipe.cleaned_missing()
    kind = kind_named(recipe.field.type)
    if recipe.uses_type_steps and kind.reconcile:
        if kind.with_countries and countries is not None:
            values, codes = encode(kind.with_countries(values_at(values, codes), countries))
        both = kind.reconcile(pa.concat_arrays([values, missing]))
        values, missing = both[: len(values)], both[len(values) :]
    if len(missing):
        values = blank(values, among(values, missing))
    values, codes = encode_filled(values, codes)
    placeholders = _count_placeholders(columns, parts, codes)
    sexes = kind.sexes(columns[0]) if kind.sexes else None
    values, is_person = kind.people(values, recipe.uses_type_steps) if kind.people else (values, None)
    role = role_of(name, recipe.field)
    return FieldValues(
        name, recipe.field.type, values, codes, placeholders, sexes=sexes, role=role, is_person=is_person
    )


def _count_placeholders(columns: list[pa.Array], parts: list[Cleaned], codes: Indexes) -> dict[str, int]:
    counts: Counter[str] = Counter()
    for at, column in enumerate(columns):
        ignored = np.concatenate([part.ignored[at] for part in parts]) | (codes == MISSING)
        written = column.filter(pa.array(ignored))
        found = pc.value_counts(written.filter(pa.array(matches(written, r"\S"))))
        counts.update(dict(zip(*(side.to_pylist() for side in found.flatten()), strict=True)))
    return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0])))
