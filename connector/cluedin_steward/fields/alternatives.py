"""Decides whether a field's columns are the parts of one value, or alternatives that each have a value.

`column: [first, last]` lists the parts of a name. `column: [crm.phone, erp.phone]` lists two alternatives.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.columns.arrays import blank, flags, joined, lengths, rewrite
from cluedin_steward.columns.folding import fold
from cluedin_steward.columns.frames import text_array
from cluedin_steward.fields.recipe import join_columns
from cluedin_steward.job.definition import Job
from cluedin_steward.kinds.placeholders import is_filler

Alternatives = tuple[tuple[str, ...], ...]
"""Where a field's values come from. Each has the columns that are joined to make one value."""

# Enough to meet a column that is seldom filled, and few enough for a cluster to send to one machine.
_ROWS_IN_A_SAMPLE = 100_000
# Comparing values costs more than counting them, and this many give a share to within about two points.
_ROWS_COMPARED = 2000
_NEVER_IN_PARTS = ("email", "url", "country")
_SELDOM_IN_PARTS = ("identifier", "phone", "postcode")
# Anything shorter is an area code or an extension, and so a part of a number.
_DIGITS_OF_A_WHOLE_PHONE = 7
# Fewer records than this may be mere mistakes of entry.
_FEWEST_ALONE = 10


def sampled_rows(count: int, most: int = _ROWS_IN_A_SAMPLE) -> np.ndarray:
    """Rows from all over a table, in order. They depend on its length alone, so a cluster picks the same."""
    if count <= most:
        return np.arange(count)
    return np.sort(np.random.default_rng(0).choice(count, most, replace=False, shuffle=False))


def alternatives_of(name: str, job: Job, records: pd.DataFrame) -> Alternatives:
    """The field's `any_of`, or its `column` list, cut wherever the records show that a new value starts."""
    field, columns = job.fields[name], job.columns_of(name)
    if field.any_of or len(columns) == 1:
        return field.any_of or (columns,)
    if field.type in _NEVER_IN_PARTS:
        return tuple((column,) for column in columns)
    rows = sampled_rows(len(records))
    values = [text_array(records[column]).take(rows) for column in columns]
    cuts = [0]
    for cut in range(1, len(columns)):
        is_new_source = _vocabulary(columns[cut]) not in map(_vocabulary, columns[:cut])
        if _are_alternatives(values[cuts[-1] : cut], values[cut:], field.type, is_new_source):
            cuts.append(cut)
    return tuple(columns[start:end] for start, end in pairwise([*cuts, len(columns)]))


def as_written(records: pd.DataFrame, alternatives: Alternatives) -> pa.Array:
    """Each record's distinct values before cleaning, with "; " between them. Empty if it has none."""
    values: list[pa.Array] = []
    for columns in alternatives:
        alternative = join_columns([text_array(records[column]) for column in columns])
        for earlier in values:
            alternative = blank(alternative, flags(pc.equal(alternative, earlier)))
        values.append(alternative)
    return join_columns(values, separator="; ")


def _vocabulary(column: str) -> str:
    return column.partition(".")[0] if "." in column else ""


def _are_alternatives(
    before: Sequence[pa.Array], after: Sequence[pa.Array], field_type: str, is_new_source: bool
) -> bool:
    """Whether the columns each hold a whole value, rather than the parts of one.

    Parts occur together and differ. Whole values occur apart, or say the same thing twice.
    """
    has_left, has_right = (
        np.logical_or.reduce([lengths(column) > 0 for column in side]) for side in (before, after)
    )
    both = np.flatnonzero(has_left & has_right)
    alone = int(min(has_left.sum(), has_right.sum())) - len(both)
    # Where alternatives are to be expected, it is enough that the emptier side stands alone in a third of its
    # records. Elsewhere it must in two thirds, because a part of a name or an address is often missing.
    if is_new_source or field_type in _SELDOM_IN_PARTS:
        occur_apart = alone > 0 and 2 * alone >= len(both)
    else:
        occur_apart = alone >= max(2 * len(both), _FEWEST_ALONE)
    if occur_apart or not len(both):
        return occur_apart
    rows = both[sampled_rows(len(both), _ROWS_COMPARED)]
    left, right = ([_bare(column.take(rows)) for column in side] for side in (before, after))
    return _say_the_same(joined(*left), right) or (
        field_type == "phone" and _are_whole_phones(left[-1], right[0])
    )


def _bare(values: pa.Array) -> pa.Array:
    folded = fold(values.fill_null(""))
    return rewrite(blank(folded, is_filler(folded)), (r"[^\pL\pN]+", ""))


def _say_the_same(left: pa.Array, right: Sequence[pa.Array]) -> bool:
    """Whether most records repeat the left value in the next few columns."""
    repeats = [flags(pc.equal(left, joined(*right[: end + 1]))) for end in range(len(right))]
    return bool((np.logical_or.reduce(repeats) & (lengths(left) > 0)).mean() > 0.5)


def _are_whole_phones(*phones: pa.Array) -> bool:
    return all(np.median(lengths(values)) >= _DIGITS_OF_A_WHOLE_PHONE for values in phones)
