"""A column, or several that hold one fact, with what a sample shows of its values."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.arrays import encode, flags, lengths, matches, rewrite, squeeze
from cluedin_steward.fields.inference.hints import Hint, vocabulary_of
from cluedin_steward.fields.inference.sample import Sample, Sources
from cluedin_steward.frames import Flags

_VALUES_READ = 400
_FEWEST_TO_JUDGE = 20
_UNSPACED = r"[\x{e00}-\x{e7f}\x{3040}-\x{9fff}]"


@dataclass(frozen=True, eq=False)
class Column:
    sources: Sources
    hint: Hint
    position: int
    sample: Sample

    @property
    def names(self) -> list[str]:
        return [name for source in self.sources for name in source]

    @cached_property
    def vocabularies(self) -> set[str]:
        return set(map(vocabulary_of, self.names))

    @cached_property
    def cells(self) -> pa.Array:
        """A folded value for each sampled row, empty where there is none."""
        return self.sample.cells(self.sources)

    @cached_property
    def is_filled(self) -> Flags:
        return lengths(self.cells) > 0

    @cached_property
    def filled(self) -> int:
        return int(self.is_filled.sum())

    @property
    def fill(self) -> float:
        return self.filled / len(self.cells)

    @cached_property
    def values(self) -> pa.Array:
        """Enough of the filled cells to show what they look like."""
        return self.cells.filter(pa.array(self.is_filled))[:_VALUES_READ]

    @cached_property
    def distinct(self) -> int:
        return len(self.cells.filter(pa.array(self.is_filled)).unique())

    @property
    def variety(self) -> float:
        return self.distinct / self.filled

    @cached_property
    def richness(self) -> float:
        """The variety of the values, reduced if they only rearrange a few words, as stock remarks do."""
        words = pc.split_pattern(self.values, " ").flatten().unique()
        return min(self.variety, 2 * len(words) / len(self.values))

    @property
    def is_category(self) -> bool:
        """Whether a few values are each held by many records."""
        return self.filled >= _FEWEST_TO_JUDGE and self.variety < 0.25 and self.distinct <= 100

    @cached_property
    def mean_words(self) -> float:
        """The mean number of words in a value.

        Initials do not count, and in a script without spaces three characters count as a word.
        """
        words = pc.count_substring_regex(self.values, r"[^ ]{3,}|[^ ][^ .]").to_numpy()
        unspaced = pc.count_substring_regex(self.values, _UNSPACED).to_numpy()
        return float(np.maximum(np.maximum(words, unspaced / 3), 1).mean())

    @cached_property
    def has_one_width(self) -> bool:
        return np.bincount(lengths(self.values)).max() > 0.7 * len(self.values)

    def share(self, test: str | Callable[[pa.Array], Flags]) -> float:
        """The share of the values that match a pattern or pass a test."""
        distinct, codes = self._encoded
        return float((matches(distinct, test) if isinstance(test, str) else test(distinct))[codes].mean())

    def overlap(self, other: "Column") -> float:
        """The share of the emptier column's rows in which both are filled."""
        return np.count_nonzero(self.is_filled & other.is_filled) / min(self.filled, other.filled)

    def determines(self, other: "Column") -> float:
        """How far rows that are equal here are equal in `other`: 0 as by chance or if unknown, 1 always."""
        both = pa.array(self.is_filled & other.is_filled)
        (_, own), (_, theirs) = encode(self.cells.filter(both)), encode(other.cells.filter(both))
        left, right = neighbours_with_equal(own)
        chance = float(((np.bincount(theirs) / max(len(theirs), 1)) ** 2).sum())
        if len(left) < 10 or chance > 0.9:
            return 0
        return (float((theirs[left] == theirs[right]).mean()) - chance) / (1 - chance)

    def rows_filled(self) -> Flags:
        """For each row of the whole table, whether it holds anything here."""
        return np.logical_or.reduce([flags(self.sample.table[name].is_valid()) for name in self.names])

    @cached_property
    def _encoded(self) -> tuple[pa.Array, np.ndarray]:
        return encode(self.values)


def plain_words(cells: pa.Array) -> pa.Array:
    """Without ASCII punctuation. Cleaning does better, but its patterns are slow to compile."""
    return squeeze(rewrite(cells, ("[[:punct:]]+", " ")))


def neighbours_with_equal(codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of rows with one code. A code of n rows gives n - 1 pairs, so that none outweighs the rest."""
    order = np.argsort(codes, kind="stable")
    is_pair = codes[order[:-1]] == codes[order[1:]]
    return order[:-1][is_pair], order[1:][is_pair]


def either(first: Column, second: Column) -> Column:
    """One fact that records hold in either place, or in both."""
    named = max(first, second, key=lambda column: (column.hint.is_plain, column.hint.meaning is not None))
    hint = named.hint._replace(keys=first.hint.keys | second.hint.keys)
    return Column(first.sources + second.sources, hint, min(first.position, second.position), first.sample)


def joined(parts: Sequence[Column]) -> Column:
    """The whole that these parts make. Where they have several sources, each keeps to its own."""
    lead = max(parts, key=lambda part: (len(part.sources), part.filled))
    sources = tuple(
        tuple(name for part in parts for name in (source if part is lead else _source_beside(source, part)))
        for source in lead.sources
    )
    named = max(parts, key=lambda part: (part.hint.meaning is not None, part.filled))
    return Column(sources, named.hint, min(part.position for part in parts), lead.sample)


def _source_beside(source: tuple[str, ...], part: Column) -> tuple[str, ...]:
    is_filled = lengths(part.sample.cells((source,))) > 0

    def closeness(other: tuple[str, ...]) -> tuple[bool, float]:
        is_same_vocabulary = vocabulary_of(other[0]) == vocabulary_of(source[0])
        return is_same_vocabulary, (is_filled == (lengths(part.sample.cells((other,))) > 0)).mean()

    closest = max(part.sources, key=closeness)
    is_other_filled = lengths(part.sample.cells((closest,))) > 0
    return closest if is_filled[is_other_filled].mean() > 0.3 or len(part.sources) > 1 else ()
