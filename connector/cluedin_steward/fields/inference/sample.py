"""A sample of a table that does not depend on the order of its rows."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from cluedin_steward.arrays import flags, lengths, matches, utf8_buffers
from cluedin_steward.folding import fold
from cluedin_steward.kinds.identifier import clean_identifier
from cluedin_steward.kinds.person_name import rearrange_name
from cluedin_steward.kinds.placeholders import is_filler
from cluedin_steward.kinds.text import bare_words

_SAMPLE_SIZE = 2000
_ODD_MULTIPLIER = np.uint32(0x9E3779B1)

Ranks = NDArray[np.uint32]


@dataclass(frozen=True)
class Column:
    name: str
    whole: pa.Array
    values: pa.Array
    """A sample, folded and without placeholders."""

    @classmethod
    def sampled(cls, name: str, whole: pa.Array, ranks: Ranks) -> "Column":
        filled = np.flatnonzero(flags(whole.is_valid()))
        values = fold(whole.take(filled[sample_rows(ranks[filled])]))
        return cls(name, whole, values.filter(pa.array(~is_filler(values))))

    def share(self, pattern: str) -> float:
        return float(matches(self.values, pattern).mean())

    @cached_property
    def words(self) -> pa.Array:
        return bare_words(self.values)

    @cached_property
    def as_names(self) -> pa.Array:
        return rearrange_name(self.values)

    @cached_property
    def mean_words(self) -> float:
        return float(pc.count_substring(self.values, " ").to_numpy().mean()) + 1

    @cached_property
    def variety(self) -> float:
        """Distinct values as a share of all in the sample."""
        return len(self.values.unique()) / len(self.values)

    @cached_property
    def has_one_width(self) -> bool:
        return np.bincount(lengths(self.values)).max() > 0.7 * len(self.values)

    def is_unique(self) -> bool:
        if self.variety < 1:
            return False
        codes = fold(self.whole.drop_null())
        codes = clean_identifier(codes.filter(pa.array(~is_filler(codes))))
        codes = codes.filter(pa.array(lengths(codes) > 0))
        return len(codes.unique()) == len(codes)


def row_ranks(columns: Iterable[pa.Array], count: int) -> Ranks:
    """A cheap hash of each row's content, from its values' lengths and a few of their bytes."""
    ranks = np.zeros(count, np.uint32)
    if count <= _SAMPLE_SIZE:
        return ranks
    for column in columns:
        ends, content = utf8_buffers(column)
        if not len(content):
            continue
        sizes = np.diff(ends)
        own = sizes.astype(np.uint32)
        for place in (ends[:-1] + 1, ends[:-1] + sizes // 2, ends[1:] - 1):
            own <<= np.uint32(8)
            own |= content.take(np.minimum(place, ends[1:] - 1), mode="clip")
        own[sizes == 0] = 0
        ranks ^= (ranks >> np.uint32(15)) ^ own
        ranks *= _ODD_MULTIPLIER
    return ranks


def sample_rows(ranks: Ranks) -> NDArray[np.intp]:
    if len(ranks) <= _SAMPLE_SIZE:
        return np.arange(len(ranks))
    return np.flatnonzero(ranks <= np.partition(ranks, _SAMPLE_SIZE)[_SAMPLE_SIZE])
