"""A column, or several that hold one fact, with what a sample shows of its values.

The sample does not depend on the order of the table's rows.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from cluedin_steward.columns.arrays import (
    among,
    blank,
    encode,
    flags,
    lengths,
    matches,
    or_else,
    rewrite,
    squeeze,
    utf8_buffers,
)
from cluedin_steward.columns.folding import fold
from cluedin_steward.columns.frames import Flags, VocabularyKey
from cluedin_steward.fields.recipe import join_columns
from cluedin_steward.kinds.headings import last_part, read_heading, words_of
from cluedin_steward.kinds.placeholders import is_filler
from cluedin_steward.kinds.word_lists import word_lists
from cluedin_steward.runtime.workers import workers_for

# It gives a column's shares to within about two points, at a cost that does not grow with the table.
_SAMPLE_SIZE = 2000
# The start of a long text shows what it is as well as all of it would.
_LONGEST_VALUE = 300
# A column that would have fewer values in the sample gets extra rows. Where there are many such columns they
# share one more sample's worth of rows, but each gets a few.
_ENOUGH_VALUES, _FEWEST_VALUES = 50, 5
# A value on more records than this is a category, and no sign of duplicates.
_MOST_REPEATS = 30
# How many bytes of each value go into a row's hash. The quick hash is the one that reads the whole table.
_QUICK_BYTES, _THOROUGH_BYTES = 3, 8
_ODD_MULTIPLIER = np.uint32(0x9E3779B1)

NEARLY_ALL = 0.9
"""A share of a column's values that leaves room only for typing slips and stray remarks."""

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
        # The rows with the lowest hashes are taken. If too many of those collide, all columns are hashed.
        ranks = _ranks(_fullest(table.values(), count), _QUICK_BYTES)
        if len(np.unique(ranks[_lowest(ranks, _SAMPLE_SIZE)])) < _SAMPLE_SIZE / 2:
            ranks = _ranks(list(table.values()), _THOROUGH_BYTES)
        rows = [_lowest(ranks, _SAMPLE_SIZE)]
        sparse = [c for c in table.values() if (1 - c.null_count / count) * _SAMPLE_SIZE < _ENOUGH_VALUES]
        for column in sparse:
            filled = np.flatnonzero(flags(column.is_valid()))
            wanted = min(_ENOUGH_VALUES, max(_FEWEST_VALUES, _SAMPLE_SIZE // len(sparse)))
            rows.append(filled[_lowest(_ranks([column.take(filled)], _QUICK_BYTES) ^ ranks[filled], wanted)])
        return cls(table, np.unique(np.concatenate(rows)))

    @cached_property
    def is_whole_table(self) -> bool:
        return all(len(column) == len(self.rows) for column in self.table.values())

    def cells(self, sources: Sources) -> pa.Array:
        """Each row's folded value from the first source that has one. A placeholder is empty."""
        cells, *others = (join_columns([self._cells_of(name) for name in source]) for source in sources)
        for other in others:
            cells = or_else(cells, other)
        return cells

    def is_filled(self, source: tuple[str, ...]) -> Flags:
        return lengths(self.cells((source,))) > 0

    def with_equal_rows(self, sources: Sources) -> "Sample":
        """Sampled rows together with the table's other rows that hold the same value.

        Two duplicates are seldom both in a sample of a large table, so they have to be fetched.
        """
        if self.is_whole_table:
            return self
        equal = np.concatenate([self._equal_rows(source) for source in sources])
        return Sample(self.table, np.union1d(self.rows, equal))

    def _equal_rows(self, source: tuple[str, ...]) -> Rows:
        """The rows of some sampled values that repeat in the table: about half a sample's worth at most."""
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
        repeated = np.flatnonzero((counts > 1) & (counts <= _MOST_REPEATS) & among(distinct, sampled))
        wanted = int(_SAMPLE_SIZE / 2 / counts[repeated].mean()) if len(repeated) else 0
        chosen = repeated[_lowest(_ranks([distinct.take(repeated)], _THOROUGH_BYTES), wanted)]
        return rows[np.isin(codes, chosen)]

    def _cells_of(self, name: str) -> pa.Array:
        if name not in self._folded:
            distinct, codes = encode(self.table[name].take(self.rows).fill_null(""))
            folded = fold(pc.utf8_slice_codeunits(distinct, 0, _LONGEST_VALUE))
            self._folded[name] = blank(folded, is_filler(folded) & (lengths(folded) > 0)).take(codes)
        return self._folded[name]


def _order_by_content(columns: list[pa.Array]) -> Rows:
    keys = {str(at): key for at, key in enumerate([pa.array(_ranks(columns, _THOROUGH_BYTES)), *columns])}
    return pc.sort_indices(pa.table(keys), [(name, "ascending") for name in keys]).to_numpy()


def _fullest(columns: Iterable[pa.Array], count: int) -> list[pa.Array]:
    """The columns with most text: enough for three values a row, which mostly tell rows apart."""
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
    for digests in workers_for(len(ranks)).map(_digests, bytes_read, filter(_size, columns)):
        ranks ^= (ranks >> np.uint32(15)) ^ digests
        ranks *= _ODD_MULTIPLIER
    return (ranks ^ (ranks >> np.uint32(15))) * _ODD_MULTIPLIER


def _digests(bytes_read: int, column: pa.Array) -> NDArray[np.uint32]:
    starts, content = utf8_buffers(column)
    sizes = np.diff(starts)
    digests = sizes.astype(np.uint32)
    for step in range(1, bytes_read + 1):
        digests *= _ODD_MULTIPLIER
        digests += content.take(starts[:-1] + (sizes - 1) * step // bytes_read, mode="clip")
    digests[sizes == 0] = 0
    return digests


def _lowest(ranks: NDArray[np.uint32], count: int) -> Rows:
    """The rows of the lowest ranks. Rows of one rank stay together, up to two samples' worth more."""
    if len(ranks) <= count:
        return np.arange(len(ranks))
    rows = np.flatnonzero(ranks <= np.partition(ranks, count)[count])
    return rows[np.argsort(ranks[rows], kind="stable")[: count + 2 * _SAMPLE_SIZE]]


# What a column's heading and CluedIn's vocabulary suggest. The values have the last word.


_LISTS = word_lists("hints")
_VAGUE = (None, "name", "code", "date", "identifier")


class Hint(NamedTuple):
    meaning: str | None
    owner: str | None
    """Whose value it is: person, related_person, organization or thing."""
    words: tuple[str, ...]
    """The heading's words, without the vocabulary's."""
    qualifier: tuple[str, ...]
    """Those of the words that tell billing_street from shipping_street."""
    keys: frozenset[str]
    """Columns that share one of these are named alike, or mapped to each other in CluedIn."""

    def says(self, word_list: str) -> bool:
        return not set(self.words).isdisjoint(_LISTS.words(word_list))

    @property
    def is_related(self) -> bool:
        return self.owner == "related_person"

    @property
    def is_plain(self) -> bool:
        """Whether the heading has a known meaning, and no word that may narrow it."""
        return self.meaning is not None and not self.qualifier

    @property
    def is_unspecific(self) -> bool:
        """Whether the heading says no more than "name" or "code" does."""
        return self.meaning in (None, "name", "code")


def vocabulary_of(column: str) -> str:
    """The start of a CluedIn key, which says the source: "customer." of customer.firstName."""
    return column.strip().removesuffix(last_part(column))


def read_hint(column: str, key: VocabularyKey) -> Hint:
    mapped = [*key.mapped_from, *filter(None, [key.maps_to])]
    named_by = next((name for name in (column, *mapped) if read_heading(name).meaning), column)
    meaning, owner, qualifier = read_heading(named_by)
    words = tuple(words_of(last_part(named_by)))
    if meaning in _VAGUE:
        meaning = _LISTS.table("data_types").get(key.data_type or "", meaning)
    if owner != "related_person":
        owner = _LISTS.table("owners_of_data_types").get(key.data_type or "", owner)
    keys = frozenset({column, *mapped, " ".join(words_of(last_part(column)))})
    hint = Hint(meaning, owner, words, tuple(word for word in qualifier if word in words), keys)
    return hint._replace(owner="related_person") if hint.says("someone_else") and words[1:] else hint


# Dozens of patterns are tried on each column. This many values give a share to within about five points.
_VALUES_READ = 400
# A category has no more values than a pick list does, each on more than four records on average.
_MOST_CATEGORIES, _VARIETY_OF_A_CATEGORY = 100, 0.25
# On fewer records, values may repeat that often just because the records are duplicates.
_FEWEST_TO_JUDGE = 20
# Thai, Japanese and Chinese, which put no spaces between words.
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
        """The share of the rows that have a value."""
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
        """Distinct values for each filled row: 1 if no value repeats, and near 0 for a category."""
        return self.distinct / self.filled

    @cached_property
    def richness(self) -> float:
        """The variety, reduced if the values only rearrange a few words, as stock remarks do.

        It is not reduced as long as there is a distinct word for every two values.
        """
        words = pc.split_pattern(self.values, " ").flatten().unique()
        return min(self.variety, 2 * len(words) / len(self.values))

    @property
    def is_category(self) -> bool:
        """Whether there are only a few values, each on many records."""
        repeats_often = self.filled >= _FEWEST_TO_JUDGE and self.variety < _VARIETY_OF_A_CATEGORY
        return repeats_often and self.distinct <= _MOST_CATEGORIES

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
        """Whether most values have one length, as codes do even if some have lost a leading zero."""
        return np.bincount(lengths(self.values)).max() > 0.7 * len(self.values)

    def share(self, test: str | Callable[[pa.Array], Flags]) -> float:
        """The share of the values that match a pattern or pass a test."""
        distinct, codes = self._encoded
        return float((matches(distinct, test) if isinstance(test, str) else test(distinct))[codes].mean())

    def overlap(self, other: "Column") -> float:
        """The share of the emptier column's rows in which both are filled."""
        return np.count_nonzero(self.is_filled & other.is_filled) / min(self.filled, other.filled)

    def determines(self, other: "Column") -> float:
        """How well a value here predicts the value in `other`, as a postcode predicts the city.

        It is 1 if rows that are equal here are always equal there, and 0 if only as often as by chance.
        """
        both = pa.array(self.is_filled & other.is_filled)
        (_, codes), (_, other_codes) = encode(self.cells.filter(both)), encode(other.cells.filter(both))
        left, right = neighbours_with_equal(codes)
        chance = float(((np.bincount(other_codes) / max(len(other_codes), 1)) ** 2).sum())
        if len(left) < 10 or chance > NEARLY_ALL:  # Too few pairs to tell, or `other` hardly varies.
            return 0
        return (float((other_codes[left] == other_codes[right]).mean()) - chance) / (1 - chance)

    def value_pairs(self, other: "Column") -> list[tuple[str, str]]:
        """This column's value and the other's, for each sampled row that has both."""
        rows = zip(self.cells.to_pylist(), other.cells.to_pylist(), strict=True)
        return [(left, right) for left, right in rows if left and right]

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
    """A column for one fact that records have in the first column, in the second, or in both."""
    named = max(first, second, key=lambda column: (column.hint.is_plain, column.hint.meaning is not None))
    hint = named.hint._replace(keys=first.hint.keys | second.hint.keys)
    return Column(first.sources + second.sources, hint, min(first.position, second.position), first.sample)


def joined(parts: Sequence[Column]) -> Column:
    """A column that joins these parts. With several sources, crm.first joins crm.last, and not erp.last."""
    lead = max(parts, key=lambda part: (len(part.sources), part.filled))
    sources = tuple(
        tuple(name for part in parts for name in (source if part is lead else _source_beside(source, part)))
        for source in lead.sources
    )
    named = max(parts, key=lambda part: (part.hint.meaning is not None, part.filled))
    return Column(sources, named.hint, min(part.position for part in parts), lead.sample)


def _source_beside(source: tuple[str, ...], part: Column) -> tuple[str, ...]:
    """The source of `part` that goes with `source`: of its vocabulary, or else filled in the same rows.

    There is none if `part` has just one source, and `source` is mostly empty in that one's rows.
    """
    is_filled = part.sample.is_filled(source)

    def closeness(other: tuple[str, ...]) -> tuple[bool, float]:
        is_same_vocabulary = vocabulary_of(other[0]) == vocabulary_of(source[0])
        return is_same_vocabulary, (is_filled == part.sample.is_filled(other)).mean()

    closest = max(part.sources, key=closeness)
    is_other_filled = part.sample.is_filled(closest)
    return closest if is_filled[is_other_filled].mean() > 0.3 or len(part.sources) > 1 else ()
