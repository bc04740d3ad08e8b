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
from cluedin_steward.fields.inference.draft import Draft, Inferred, LeftOut, Omission
from cluedin_steward.fields.inference.meanings import meaning_of
from cluedin_steward.fields.inference.naming import name_fields
from cluedin_steward.fields.inference.near_duplicates import share_of_strangers
from cluedin_steward.fields.inference.personal import (
    find_names,
    join_date_parts,
    mark_shared_identifiers,
    place_details,
)
from cluedin_steward.fields.inference.places import find_places
from cluedin_steward.fields.inference.relevance import leave_out_owners, leave_out_unrelated
from cluedin_steward.fields.inference.same_facts import align
from cluedin_steward.fields.inference.subject_column import find_subject


def infer_fields(records: pd.DataFrame, parent: str | None = None, shared: Collection[str] = ()) -> Inferred:
    """`parent` and `shared` are columns of ids: of each record's parent, and of what records belong to."""
    draft = _read_columns(records.drop(columns=[parent] if parent else []))
    draft.left_out += [LeftOut(parent, Omission.PARENT)] if parent else []
    ids = [column for column in draft.meanings if column.names[0] in shared or holds_entity_ids(column)]
    draft.meanings = {column: meaning for column, meaning in draft.meanings.items() if column not in ids}
    align(draft, by_looks=False)
    join_date_parts(draft)
    find_names(draft)
    find_places(draft)
    _leave_out_keys(draft)
    subject = find_subject(draft)
    place_details(draft, subject)
    align(draft, by_looks=True, but=[subject] if subject else [])
    if subject:
        leave_out_owners(draft, subject)
        leave_out_unrelated(draft, subject)
        mark_shared_identifiers(draft, subject)
    for column in ids:
        # An earlier run's groups of these very records are no evidence, and only alike names share those.
        if column.names[0] in shared or (subject and share_of_strangers(column, subject)[1] > 0.5):
            draft.meanings[column] = "shared"
        else:
            draft.leave_out(column, Omission.BOOKKEEPING)
    fields = name_fields(draft, subject)
    position = {name: at for at, name in enumerate(records.columns)}
    left_out = sorted(draft.left_out, key=lambda own: position[own.column])
    return Inferred(fields, next(iter(fields)) if subject else None, tuple(left_out))


def _read_columns(records: pd.DataFrame) -> Draft:
    """Each column by itself."""
    draft, vocabulary = Draft(), vocabulary_in(records.attrs)
    names = [name for name in records.columns if name != ID]
    draft.left_out += [LeftOut(name, Omission.BOOKKEEPING) for name in names if is_bookkeeping_name(name)]
    table = {name: text_array(records[name]) for name in names if not is_bookkeeping_name(name)}
    sample = Sample.of(table, len(records))
    for position, name in enumerate(table):
        column = Column(((name,),), read_hint(name, vocabulary.get(name, VocabularyKey())), position, sample)
        if not column.filled:
            draft.leave_out(column, Omission.EMPTY)
        elif (meaning := meaning_of(column)) == "date" and holds_moments(column):
            draft.leave_out(column, Omission.BOOKKEEPING)
        else:
            draft.meanings[column] = meaning
    return draft


def _leave_out_keys(draft: Draft) -> None:
    keys = [column for column, meaning in draft.meanings.items() if is_row_key(column, meaning)]
    # A table of nothing but keys is still compared by them, and found to have no duplicates.
    if len(keys) < len(draft.meanings):
        for column in keys:
            draft.leave_out(column, Omission.KEY)
