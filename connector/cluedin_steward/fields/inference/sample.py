"""Samples of a table that do not depend on the order of its rows."""

from collections.abc import Iterable, Mapping
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from cluedin_steward.arrays import among, blank, encode, flags, lengths, or_else, utf8_buffers
from cluedin_steward.fields.recipe import join_columns
from cluedin_steward.folding import fold
from cluedin_steward.kinds.placeholders import is_filler

_SAMPLE_SIZE = 2000
_LONGEST_VALUE = 300
_ENOUGH_VALUES = 50
_MOST_MATES = 30
_ODD_MULTIPLIER = np.uint32(0x9E3779B1)

Rows = NDArray[np.intp]
Sources = tuple[tuple[str, ...], ...]
"""The places where records hold one fact. Each is a column, or several that are joined."""


class Sample:
    """Some rows of a table, in an order that follows from their content."""

    def __init__(self, table: Mapping[str, pa.Array], rows: Rows) -> None:
        self.table = table
        self.rows = (
            rows[_order_by_content([column.take(rows) for column in table.values()])] if table else rows
        )
        self._folded: dict[str, pa.Array] = {}

    @classmethod
    def of(cls, table: Mapping[str, pa.Array], count: int) -> "Sample":
        """A sample in which even a column that is seldom filled has some values."""
        if count <= _SAMPLE_SIZE or not table:
            return cls(table, np.arange(count))
        ranks = _ranks(_fullest(table.values(), count), 3)
        if len(np.unique(ranks[_lowest(ranks, _SAMPLE_SIZE)])) < _SAMPLE_SIZE / 2:
            ranks = _ranks(list(table.values()), 8)
        rows = [_lowest(ranks, _SAMPLE_SIZE)]
        sparse = [c for c in table.values() if (1 - c.null_count / count) * _SAMPLE_SIZE < _ENOUGH_VALUES]
        for column in sparse:
            filled = np.flatnonzero(flags(column.is_valid()))
            wanted = min(_ENOUGH_VALUES, max(5, _SAMPLE_SIZE // len(sparse)))
            rows.append(filled[_lowest(_ranks([column.take(filled)], 3) ^ ranks[filled], wanted)])
        return cls(table, np.unique(np.concatenate(rows)))

    @cached_property
    def is_whole(self) -> bool:
        return all(len(column) == len(self.rows) for column in self.table.values())

    def cells(self, sources: Sources) -> pa.Array:
        """Each row's folded value from the first source that has one. A placeholder is empty."""
        cells, *others = (join_columns([self._cells_of(name) for name in source]) for source in sources)
        for other in others:
            cells = or_else(cells, other)
        return cells

    def with_mates(self, sources: Sources) -> "Sample":
        """Sampled rows together with the table's other rows that hold the same value.

        Two duplicates are seldom both in a sample of a large table, so they have to be fetched.
        """
        if self.is_whole:
            return self
        mates = np.concatenate([self._mates(source) for source in sources])
        return Sample(self.table, np.union1d(self.rows, mates))

    def _mates(self, source: tuple[str, ...]) -> Rows:
        columns = [self.table[name] for name in source]
        rarest = max(columns, key=lambda column: pc.count_distinct(column.take(self.rows)).as_py())
        rows = np.flatnonzero(among(rarest, rarest.take(self.rows).drop_null().unique()))
        sampled = join_columns([column.take(self.rows) for column in columns])
        for column in columns:
            if column is not rarest:
                rows = rows[among(column.take(rows), column.take(self.rows).unique())]
        values = join_columns([column.take(rows) for column in columns])
        distinct, codes = encode(values)
        counts = np.bincount(codes, minlength=len(distinct))
        repeated = np.flatnonzero((counts > 1) & (counts <= _MOST_MATES) & among(distinct, sampled))
        wanted = int(_SAMPLE_SIZE / 2 / counts[repeated].mean()) if len(repeated) else 0
        return rows[np.isin(codes, repeated[_lowest(_ranks([distinct.take(repeated)], 8), wanted)])]

    def _cells_of(self, name: str) -> pa.Array:
        if name not in self._folded:
            distinct, codes = encode(self.table[name].take(self.rows).fill_null(""))
            folded = fold(pc.utf8_slice_codeunits(distinct, 0, _LONGEST_VALUE))
            self._folded[name] = blank(folded, is_filler(folded) & (lengths(folded) > 0)).take(codes)
        return self._folded[name]


def _order_by_content(columns: list[pa.Array]) -> Rows:
    keys = {str(at): key for at, key in enumerate([pa.array(_ranks(columns, 8)), *columns])}
    return pc.sort_indices(pa.table(keys), [(name, "ascending") for name in keys]).to_numpy()


def _fullest(columns: Iterable[pa.Array], count: int) -> list[pa.Array]:
    """The columns with most text: enough of them to hold three values for each row."""
    chosen, values = [], 0
    for column in sorted(columns, key=lambda column: -_size(column)):
        if values < 3 * count:
            chosen.append(column)
            values += count - column.null_count
    return chosen


def _size(column: pa.Array) -> int:
    starts, _ = utf8_buffers(column)
    return int(starts[-1] - starts[0])


def _ranks(columns: list[pa.Array], bytes_read: int) -> NDArray[np.uint32]:
    """A cheap hash of each row's content, from its values' lengths and a few of their bytes."""
    ranks = np.zeros(len(columns[0]) if columns else 0, np.uint32)
    for column in filter(_size, columns):
        starts, content = utf8_buffers(column)
        sizes = np.diff(starts)
        own = sizes.astype(np.uint32)
        for step in range(1, bytes_read + 1):
            own *= _ODD_MULTIPLIER
            own += content.take(starts[:-1] + (sizes - 1) * step // bytes_read, mode="clip")
        own[sizes == 0] = 0
        ranks ^= (ranks >> np.uint32(15)) ^ own
        ranks *= _ODD_MULTIPLIER
    return (ranks ^ (ranks >> np.uint32(15))) * _ODD_MULTIPLIER


def _lowest(ranks: NDArray[np.uint32], count: int) -> Rows:
    """The rows of the lowest ranks. Rows of one rank stay together, up to a limit."""
    if len(ranks) <= count:
        return np.arange(len(ranks))
    rows = np.flatnonzero(ranks <= np.partition(ranks, count)[count])
    return rows[np.argsort(ranks[rows], kind="stable")[: count + 2 * _SAMPLE_SIZE]]
