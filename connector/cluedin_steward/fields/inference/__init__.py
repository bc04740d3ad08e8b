"""Works out a table's fields from how its columns' values behave, with their headings as hints.

Each column gets a meaning, such as `email` or `given_name`: first by itself, and then by the columns around
it. Columns that belong together are joined, one becomes the subject, and those that say nothing of a record's
identity are left out. What remains becomes the fields.

The shares and weights in this package are rules of thumb. They were chosen with the benchmark tables in
view, and not fitted. After changing one, run the `accuracy` and `reshaped` benchmarks.
"""

from collections.abc import Collection

import pandas as pd

from cluedin_steward.columns.frames import ID, VocabularyKey, text_array, vocabulary_in
from cluedin_steward.fields.inference.column import Column, Sample, read_hint
from cluedin_steward.fields.inference.joining import unite_same_facts
from cluedin_steward.fields.inference.meanings import (
    holds_entity_ids,
    holds_moments,
    is_bookkeeping_name,
    is_row_key,
    meaning_of,
)
from cluedin_steward.fields.inference.personal import (
    find_names,
    join_date_parts,
)
from cluedin_steward.fields.inference.places import find_places
from cluedin_steward.fields.inference.relevance import (
    compare_names_of_equals,
    leave_out_owners,
    leave_out_unrelated,
)
from cluedin_steward.fields.inference.schema import Inferred, LeftOut, Omission, Schema, name_fields
from cluedin_steward.fields.inference.subject_column import (
    find_subject,
    mark_shared_identifiers,
    refine_by_subject,
)


def infer_fields(records: pd.DataFrame, parent: str | None = None, shared: Collection[str] = ()) -> Inferred:
    """The table's fields, its subject, and the columns that are left out.

    `parent` is the column with the id of each record's parent. `shared` are columns with the id of something
    that several records belong to, such as a household.
    """
    schema = _read_columns(records.drop(columns=[parent] if parent else []))
    schema.left_out += [LeftOut(parent, Omission.PARENT)] if parent else []
    ids = [column for column in schema.meanings if column.names[0] in shared or holds_entity_ids(column)]
    schema.meanings = {column: meaning for column, meaning in schema.meanings.items() if column not in ids}
    unite_same_facts(schema, by_looks=False)
    join_date_parts(schema)
    find_names(schema)
    find_places(schema)
    _leave_out_keys(schema)
    subject = find_subject(schema)
    refine_by_subject(schema, subject)
    unite_same_facts(schema, by_looks=True, but=[subject] if subject else [])
    if subject:
        leave_out_owners(schema, subject)
        leave_out_unrelated(schema, subject)
        mark_shared_identifiers(schema, subject)
    for column in ids:
        # An id that mostly different names share is that of something else, such as an employer. One that
        # only alike names share is an earlier run's group of these very records, which is no evidence.
        is_given = column.names[0] in shared
        if is_given or (subject and compare_names_of_equals(column, subject).differing > 0.5):
            schema.meanings[column] = "shared"
        else:
            schema.leave_out(column, Omission.BOOKKEEPING)
    fields = name_fields(schema, subject)
    position = {name: at for at, name in enumerate(records.columns)}
    left_out = sorted(schema.left_out, key=lambda omitted: position[omitted.column])
    return Inferred(fields, next(iter(fields)) if subject else None, tuple(left_out))


def _read_columns(records: pd.DataFrame) -> Schema:
    """A schema in which each column is judged by itself."""
    schema, vocabulary = Schema(), vocabulary_in(records.attrs)
    names = [name for name in records.columns if name != ID]
    schema.left_out += [LeftOut(name, Omission.BOOKKEEPING) for name in names if is_bookkeeping_name(name)]
    table = {name: text_array(records[name]) for name in names if not is_bookkeeping_name(name)}
    sample = Sample.of(table, len(records))
    for position, name in enumerate(table):
        column = Column(((name,),), read_hint(name, vocabulary.get(name, VocabularyKey())), position, sample)
        if not column.filled:
            schema.leave_out(column, Omission.EMPTY)
        elif (meaning := meaning_of(column)) == "date" and holds_moments(column):
            schema.leave_out(column, Omission.BOOKKEEPING)
        else:
            schema.meanings[column] = meaning
    return schema


def _leave_out_keys(schema: Schema) -> None:
    keys = [column for column, meaning in schema.meanings.items() if is_row_key(column, meaning)]
    # A table of nothing but keys is still compared by them, and found to have no duplicates.
    if len(keys) < len(schema.meanings):
        for column in keys:
            schema.leave_out(column, Omission.KEY)
