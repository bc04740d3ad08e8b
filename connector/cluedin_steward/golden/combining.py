"""The strategies `sum` and `all`, which make one value of several. Each takes the values group by group."""

from decimal import Decimal
from itertools import pairwise

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.arrays import encode, lengths
from cluedin_steward.errors import InputError
from cluedin_steward.frames import TEXT, Indexes
from cluedin_steward.golden.column_reading import ColumnReading
from cluedin_steward.progress import log

_CURRENCY = r"(?P<sign>\p{Sc})"


def sums(written: pa.Array, amounts: pa.Array, groups: Indexes, decimal_mark: str, heading: str) -> pa.Array:
    """Exact sums of `amounts`, which are the written values as plain decimals, or empty if they are none."""
    is_number = lengths(amounts) > 0
    if len(written) and not is_number.any():
        raise InputError(
            f"'{heading}' cannot be summed, as it holds no numbers, but values such as '{written[0]}'. "
            "Give it another strategy."
        )
    signs = pd.Series(encode(pc.struct_field(pc.extract_regex(written, _CURRENCY), [0]))[1])
    currencies = signs.where(signs >= 0).groupby(groups).transform("nunique").to_numpy()
    is_doubtful = ~is_number | (currencies > 1)
    numbers = pc.if_else(pa.array(is_doubtful), None, amounts).to_pylist()
    terms = (numbers[start:end] for start, end in pairwise(_edges(groups).tolist()))
    totals = pa.array([_total(each, decimal_mark) for each in terms], TEXT)
    if totals.null_count:
        log.warning(
            "The sum of '%s' is left empty in %s golden records, which have two currencies or a value that "
            "is no number. golden-sources.csv names their records.",
            heading,
            f"{totals.null_count:,}",
        )
    return totals


def all_values(written: pa.Array, groups: Indexes, column: ColumnReading) -> tuple[pa.Array, np.ndarray]:
    """Each group's distinct values in their order, and the places of the cells that gave them."""
    values, cells = column.split(written)
    spellings = (groups[cells].astype(np.int64) << 32) + encode(column.comparable(values))[1]
    kept = np.flatnonzero(~pd.Index(spellings).duplicated())
    return listed(values.take(kept), groups[cells[kept]]), np.unique(cells[kept])


def listed(values: pa.Array, groups: Indexes) -> pa.Array:
    return pc.binary_join(pa.LargeListArray.from_arrays(_edges(groups), values), pa.scalar("; ", TEXT))


def _edges(groups: Indexes) -> np.ndarray:
    return np.append(np.flatnonzero(np.diff(groups, prepend=-1)), len(groups))


def _total(terms: list[str | None], decimal_mark: str) -> str | None:
    if None in terms:
        return None
    total = sum(map(Decimal, filter(None, terms)), Decimal(0))
    return f"{total.normalize():f}".replace(".", decimal_mark)
