"""Works out a table's fields from how its columns' values behave, with their headings as hints."""

from collections.abc import Collection

import pandas as pd

from cluedin_steward.columns.frames import ID, VocabularyKey, text_array, vocabulary_in
from cluedin_steward.fields.inference.bookkeeping import (
    holds_entity_ids,
    holds_moments,
    is_bookkeeping_name,
    is_row_key,
)
from cluedin_steward.fields.inference.column import Column, Sample, read_hint
from cluedin_steward.fields.inference.meanings import meaning_of
from cluedin_steward.fields.inference.naming import name_fields
from cluedin_steward.fields.inference.personal import (
    find_names,
    join_date_parts,
    mark_shared_identifiers,
    place_details,
)
from cluedin_steward.fields.inference.places import find_places
from cluedin_steward.fields.inference.relevance import (
    leave_out_owners,
    leave_out_unrelated,
    share_of_strangers,
)
from cluedin_steward.fields.inference.same_facts import align
from cluedin_steward.fields.inference.schema import Inferred, LeftOut, Omission, Schema
from cluedin_steward.fields.inference.subject_column import find_subject


def infer_fields(records: pd.DataFrame, parent: str | None = None, shared: Collection[str] = ()) -> Inferred:
    """`parent` and `shared` are columns of ids: of each record's parent, and of what records belong to."""
    schema = _read_columns(records.drop(columns=[parent] if parent else []))
    schema.left_out += [LeftOut(parent, Omission.PARENT)] if parent else []
    ids = [column for column in schema.meanings if column.names[0] in shared or holds_entity_ids(column)]
    schema.meanings = {column: meaning for column, meaning in schema.meanings.items() if column not in ids}
    align(schema, by_looks=False)
    join_date_parts(schema)
    find_names(schema)
    find_places(schema)
    _leave_out_keys(schema)
    subject = find_subject(schema)
    place_details(schema, subject)
    align(schema, by_looks=True, but=[subject] if subject else [])
    if subject:
        leave_out_owners(schema, subject)
        leave_out_unrelated(schema, subject)
        mark_shared_identifiers(schema, subject)
    for column in ids:
        # An earlier run's groups of these very records are no evidence, and only alike names share those.
        if column.names[0] in shared or (subject and share_of_strangers(column, subject)[1] > 0.5):
            schema.meanings[column] = "shared"
        else:
            schema.leave_out(column, Omission.BOOKKEEPING)
    fields = name_fields(schema, subject)
    position = {name: at for at, name in enumerate(records.columns)}
    left_out = sorted(schema.left_out, key=lambda omitted: position[omitted.column])
    return Inferred(fields, next(iter(fields)) if subject else None, tuple(left_out))


def _read_columns(records: pd.DataFrame) -> Schema:
    """Each column by itself."""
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
