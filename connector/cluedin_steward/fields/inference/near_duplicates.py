"""Which columns agree among the records that have nearly the same name."""

from collections import Counter
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from rapidfuzz import fuzz, process

from cluedin_steward.columns.arrays import encode, lengths
from cluedin_steward.columns.frames import Flags
from cluedin_steward.fields.inference.column import Column, neighbours_with_equal, plain_words
from cluedin_steward.kinds.number import clean_number, settle_unit

_MOST_PAIRS = 500
_STRANGERS = 2000
_COMPARED_LENGTH = 120
_CLOSER_THAN = (0.97, 0.75)
# How much of what chance leaves, a column that describes the entity may agree in.
_LIFTS = np.array([0.25, 0.5, 0.7, 0.9])


class ColumnAgreement(NamedTuple):
    """How alike a column's values are, from 0 to 1."""

    of_pairs: np.ndarray
    """For each pair of near-duplicates. It is NaN where either has no value."""
    of_strangers: np.ndarray
    """For pairs of records that were drawn at random."""
    may_name_a_variant: bool
    """Otherwise a column on which near-duplicates seldom agree says which system a record came from."""

    @property
    def is_equal(self) -> Flags:
        return self.of_pairs > 0.9

    def count(self, chosen: Flags) -> int:
        return int(np.count_nonzero(chosen & ~np.isnan(self.of_pairs)))

    def evidence(self, chosen: Flags) -> float:
        """The log odds that these pairs give to the column describing the entity, against pure chance."""
        if not len(self.of_strangers):
            return 0
        # Values are alike if they are equal, or closer than those of most strangers.
        bars = np.minimum(np.quantile(self.of_strangers, _CLOSER_THAN), 0.999)
        odds = np.concatenate([self._log_odds(chosen, bar) for bar in bars])
        return float(np.logaddexp.reduce(odds) - np.log(len(odds)))

    def _log_odds(self, chosen: Flags, bar: float) -> np.ndarray:
        count, alike = self.count(chosen), np.count_nonzero(chosen & (self.of_pairs > bar))
        chance = (np.count_nonzero(self.of_strangers > bar) + 1) / (len(self.of_strangers) + 2)
        rates = chance + _LIFTS * (1 - chance)
        # Look-alikes that never share a size or a year are told apart by it.
        if count * chance > 25 and self.may_name_a_variant:
            rates = np.append(rates, chance / 4)
        return alike * np.log(rates / chance) + (count - alike) * np.log((1 - rates) / (1 - chance))


class NearDuplicates:
    def __init__(self, subject: Column, meaning: str) -> None:
        self._sample, self._is_title = subject.sample.with_mates(subject.sources), meaning == "title"
        names = plain_words(self._sample.cells(subject.sources))
        if meaning in ("identifier", "product_code"):  # Codes that are only alike are those of other things.
            rows = np.flatnonzero(lengths(names) > 0)
            equal = neighbours_with_equal(encode(pc.replace_substring(names.take(rows), " ", ""))[1])
            self.left, self.right = (rows[side[:_MOST_PAIRS]] for side in equal)
        else:
            short = [name[:_COMPARED_LENGTH] for name in names.to_pylist()]
            self.left, self.right = _alike_names(short, self._is_title)

    def agreement(self, column: Column, is_numeric: bool) -> ColumnAgreement:
        cells = self._sample.cells(column.sources)
        is_filled = lengths(cells) > 0
        is_present = is_filled[self.left] & is_filled[self.right]
        filled = np.flatnonzero(is_filled)
        strangers = np.random.default_rng(0).choice(filled, (2, _STRANGERS))
        strangers = strangers[:, strangers[0] != strangers[1]]
        left, right = np.hstack([[self.left, self.right], strangers])
        similarity = _measure_for(column, is_numeric)(cells, left, right)
        own, others = similarity[: len(self.left)], similarity[len(self.left) :]
        may_name_a_variant = is_numeric or not column.is_category or (self._is_title and column.distinct > 3)
        return ColumnAgreement(np.where(is_present, own, np.nan), others, may_name_a_variant)


def share_of_strangers(column: Column, subject: Column) -> tuple[int, float]:
    """How many pairs of records have one value here, and the share of them whose names differ."""
    sample = column.sample if column.variety < 0.9 else column.sample.with_mates(column.sources)
    cells, names = sample.cells(column.sources), plain_words(sample.cells(subject.sources))
    rows = np.flatnonzero((lengths(cells) > 0) & (lengths(names) > 0))
    left, right = (rows[side[:_MOST_PAIRS]] for side in neighbours_with_equal(encode(cells.take(rows))[1]))
    pairs = zip(names.take(left).to_pylist(), names.take(right).to_pylist(), strict=True)
    return len(left), sum(_are_strangers(*pair) for pair in pairs) / max(len(left), 1)


def _are_strangers(first: str, second: str) -> bool:
    """Whether each name has a word with nothing like it in the other, as relatives' names do."""

    def has_own_word(one: list[str], other: list[str]) -> bool:
        return any(all(word[0] != own[0] and fuzz.ratio(word, own) < 60 for own in other) for word in one)

    left, right = first.split()[:8], second.split()[:8]
    return has_own_word(left, right) and has_own_word(right, left)


def _alike_names(names: list[str], is_title: bool) -> tuple[np.ndarray, np.ndarray]:
    """Names that share their rarest words and are nearly equal. Titles may differ more."""
    words = [sorted(set(name.split())) for name in names]
    counts = Counter(word for own in words for word in own)
    keys = [sorted((counts[word], word) for word in own if counts[word] > 1)[:2] for own in words]
    rows = sorted((row for row, key in enumerate(keys) if key), key=lambda row: (keys[row], words[row]))
    pairs = np.array([pair for pair in pairwise(rows) if keys[pair[0]][0] == keys[pair[1]][0]], np.intp)
    left, right = pairs.reshape(-1, 2).T
    scorer, least = (fuzz.token_set_ratio, 80) if is_title else (fuzz.token_sort_ratio, 90)
    is_alike = process.cpdist([names[at] for at in left], [names[at] for at in right], scorer=scorer) >= least
    chosen = np.random.default_rng(0).permutation(np.flatnonzero(is_alike))[:_MOST_PAIRS]
    return left[chosen], right[chosen]


def _equality(cells: pa.Array, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    _, codes = encode(cells)
    return (codes[left] == codes[right]).astype(float)


def _likeness(cells: pa.Array, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    short = pc.utf8_slice_codeunits(cells, 0, _COMPARED_LENGTH)
    return (
        process.cpdist(short.take(left).to_pylist(), short.take(right).to_pylist(), scorer=fuzz.ratio) / 100
    )


def _shared_words(cells: pa.Array, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    words = [set(cell.split()) for cell in plain_words(cells).to_pylist()]
    pairs = zip(left.tolist(), right.tolist(), strict=True)
    return np.array([len(words[a] & words[b]) / max(len(words[a] | words[b]), 1) for a, b in pairs])


def _measure_for(
    column: Column, is_numeric: bool
) -> Callable[[pa.Array, np.ndarray, np.ndarray], np.ndarray]:
    if is_numeric:
        return _closeness
    if column.is_category:
        return _equality
    return _shared_words if column.mean_words > 3 and column.share(" ") > 0.5 else _likeness


def _closeness(cells: pa.Array, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """How close the values of each pair are. It goes by rank, so that the scale does not matter."""
    distinct, codes = encode(cells)
    numbers = pd.to_numeric(clean_number(distinct, ".", settle_unit(distinct)).to_pandas(), errors="coerce")
    ranks = pd.Series(numbers.to_numpy()[codes]).rank(pct=True).to_numpy()
    return np.nan_to_num(1 - np.abs(ranks[left] - ranks[right]))
