"""Works out a table's fields from its columns' names and values."""

import pandas as pd

from cluedin_steward.fields.inference.bookkeeping import holds_bookkeeping, is_bookkeeping_name, is_row_key
from cluedin_steward.fields.inference.drafts import draft_fields, with_sources_joined
from cluedin_steward.fields.inference.inferred import Inferred
from cluedin_steward.fields.inference.meanings import meaning_of
from cluedin_steward.fields.inference.naming import name_fields
from cluedin_steward.fields.inference.placing import Placed, place_columns
from cluedin_steward.fields.inference.repeats import without_repeats
from cluedin_steward.fields.inference.sample import Column, row_ranks, sample_rows
from cluedin_steward.frames import ID, text_array
from cluedin_steward.kinds.headings import read_heading


def infer_fields(records: pd.DataFrame) -> Inferred:
    """The fields to compare. The record's own name comes first, as `name` or, for a thing, `title`."""
    columns = {
        name: text_array(records[name]) for name in records if name != ID and not is_bookkeeping_name(name)
    }
    ranks = row_ranks(columns.values(), len(records))
    placed = []
    for name, whole in columns.items():
        column, heading = Column.sampled(name, whole, ranks), read_heading(name)
        if len(column.values) and not holds_bookkeeping(column, meaning := meaning_of(column, heading)):
            placed.append(Placed(column, heading, meaning))
    # A table of nothing but keys is still compared by them, and found to have no duplicates.
    placed = [one for one in placed if not is_row_key(one.column, one.meaning)] or placed
    place_columns(placed)
    fields = name_fields(with_sources_joined(without_repeats(draft_fields(placed), sample_rows(ranks))))
    return Inferred(fields, next(iter(fields), None))
