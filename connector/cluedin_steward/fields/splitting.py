"""Cuts cells that hold several values, as a field's `split` says."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.arrays import among, texts
from cluedin_steward.fields.recipe import join_columns
from cluedin_steward.folding import fold
from cluedin_steward.job.definition import Field
from cluedin_steward.kinds.placeholders import is_filler
from cluedin_steward.user_patterns import split_at_matches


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
