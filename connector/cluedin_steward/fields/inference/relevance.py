"""Leaves out the columns that are not about a record's identity, such as balances and owners.

Records with nearly the same name are taken for near-duplicates. A column that describes the entity agrees
more often among those than among random pairs. That evidence is added to a prior from the column's meaning.
"""

from collections import Counter
from collections.abc import Callable
from enum import Enum
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from rapidfuzz import fuzz, process

from cluedin_steward.columns.arrays import encode, lengths
from cluedin_steward.columns.frames import Flags
from cluedin_steward.fields.inference.column import (
    NEARLY_ALL,
    Column,
    neighbours_with_equal,
    plain_words,
    vocabulary_of,
)
from cluedin_steward.fields.inference.schema import Omission, Schema
from cluedin_steward.kinds.number import clean_number, settle_unit

# Enough to give a rate of agreement to within about five points. Chance rates are small, so they need more.
_MOST_PAIRS, _RANDOM_PAIRS = 500, 2000
# Comparing takes time with the square of the length, and the start of a text is enough.
_COMPARED_LENGTH = 120
# Values agree if they are closer than this share of random pairs. The odds at a strict and at a loose
# threshold are averaged, because it is not known how closely a column's duplicates agree.
_THRESHOLD_QUANTILES = (0.97, 0.75)
# A column that describes the entity agrees by chance, and in some share of the other pairs too. That share is
# not known either, so the odds are averaged over these.
_LIFTS = np.array([0.25, 0.5, 0.7, 0.9])


class ColumnAgreement(NamedTuple):
    """How alike a column's values are, from 0 to 1."""

    of_pairs: np.ndarray
    """For each pair of near-duplicates. It is NaN where either has no value."""
    of_random_pairs: np.ndarray
    """For pairs of records that were drawn at random."""
    may_name_a_variant: bool
    """Whether near-duplicates that seldom agree on it may be variants, such as the sizes of a product.

    If not, such a column more likely says which system a record came from.
    """

    @property
    def is_equal(self) -> Flags:
        return self.of_pairs > 0.9  # But for a typo.

    def count(self, chosen: Flags) -> int:
        return int(np.count_nonzero(chosen & ~np.isnan(self.of_pairs)))

    def evidence(self, chosen: Flags) -> float:
        """The log odds that these pairs give to the column describing the entity, against pure chance."""
        if not len(self.of_random_pairs):
            return 0
        # A threshold stays below 1, so that equal values always agree.
        thresholds = np.minimum(np.quantile(self.of_random_pairs, _THRESHOLD_QUANTILES), 0.999)
        odds = np.concatenate([self._log_odds(chosen, threshold) for threshold in thresholds])
        return float(np.logaddexp.reduce(odds) - np.log(len(odds)))

    def _log_odds(self, chosen: Flags, threshold: float) -> np.ndarray:
        count, alike = self.count(chosen), np.count_nonzero(chosen & (self.of_pairs > threshold))
        chance = (np.count_nonzero(self.of_random_pairs > threshold) + 1) / (len(self.of_random_pairs) + 2)
        rates = chance + _LIFTS * (1 - chance)
        # Agreeing far less often than by chance is evidence too: look-alikes that never share a size or a
        # year are told apart by it. That shows only where chance would give some dozens of agreements.
        if count * chance > 25 and self.may_name_a_variant:
            rates = np.append(rates, chance / 4)
        return alike * np.log(rates / chance) + (count - alike) * np.log((1 - rates) / (1 - chance))


class NearDuplicates:
    """Pairs of sampled rows whose subjects are nearly the same."""

    def __init__(self, subject: Column, meaning: str) -> None:
        self._sample, self._is_title = subject.sample.with_equal_rows(subject.sources), meaning == "title"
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
        drawn = np.random.default_rng(0).choice(filled, (2, _RANDOM_PAIRS))
        left, right = np.hstack([[self.left, self.right], drawn[:, drawn[0] != drawn[1]]])
        similarity = _measure_for(column, is_numeric)(cells, left, right)
        of_pairs, others = similarity[: len(self.left)], similarity[len(self.left) :]
        # A product's category of more than three values may be a colour. Fewer are as likely the sources.
        may_name_a_variant = is_numeric or not column.is_category or (self._is_title and column.distinct > 3)
        return ColumnAgreement(np.where(is_present, of_pairs, np.nan), others, may_name_a_variant)


class NamesOfEquals(NamedTuple):
    """What the names show in the pairs of records that have the same value in some other column."""

    pairs: int
    differing: float
    """The share of the pairs whose names are plainly different."""


def compare_names_of_equals(column: Column, subject: Column) -> NamesOfEquals:
    sample = column.sample if column.variety < NEARLY_ALL else column.sample.with_equal_rows(column.sources)
    cells, names = sample.cells(column.sources), plain_words(sample.cells(subject.sources))
    rows = np.flatnonzero((lengths(cells) > 0) & (lengths(names) > 0))
    left, right = (rows[side[:_MOST_PAIRS]] for side in neighbours_with_equal(encode(cells.take(rows))[1]))
    pairs = zip(names.take(left).to_pylist(), names.take(right).to_pylist(), strict=True)
    return NamesOfEquals(len(left), sum(_are_different_names(*pair) for pair in pairs) / max(len(left), 1))


def _are_different_names(first: str, second: str) -> bool:
    """Whether each name has a word with nothing like it in the other, as relatives' names do.

    Words are alike if they start with one letter, as an initial does, or are spelt much the same.
    """

    def has_unmatched_word(one: list[str], other: list[str]) -> bool:
        return any(
            all(word[0] != rival[0] and fuzz.ratio(word, rival) < 60 for rival in other) for word in one
        )

    left, right = first.split()[:8], second.split()[:8]  # Each word is compared with every other.
    return has_unmatched_word(left, right) and has_unmatched_word(right, left)


def _alike_names(names: list[str], is_title: bool) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of rows whose names share their rarest word and are nearly equal.

    Titles may differ more than names, because sellers add and drop words.
    """
    words = [sorted(set(name.split())) for name in names]
    counts = Counter(word for of_name in words for word in of_name)
    keys = [sorted((counts[word], word) for word in of_name if counts[word] > 1)[:2] for of_name in words]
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
    # Longer texts are reworded, so they are compared by their words and not letter by letter.
    return _shared_words if column.mean_words > 3 and column.share(" ") > 0.5 else _likeness


def _closeness(cells: pa.Array, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """How close the values of each pair are. It goes by rank, so that the scale does not matter."""
    distinct, codes = encode(cells)
    numbers = pd.to_numeric(clean_number(distinct, ".", settle_unit(distinct)).to_pandas(), errors="coerce")
    ranks = pd.Series(numbers.to_numpy()[codes]).rank(pct=True).to_numpy()
    return np.nan_to_num(1 - np.abs(ranks[left] - ranks[right]))


# Look-alikes such as relatives and branches differ in just these, so disagreement never removes them.
_DECISIVE = ("address", "location", "birth_date", "gender", "tax_id", "product_code")
_DECISIVE_IF_NAMED = (
    "email", "phone", "url", "postcode", "city", "region", "country", "birth_place", "age", "year", "brand",
    "given_name", "middle_name", "family_name", "name_suffix", "other_name", "honorific", "house_number",
    "address_unit",
)  # fmt: skip
_CODES = ("tax_id", "product_code", "identifier")
_CORROBORATING = ("email", "phone", "url", "address", "postcode", "birth_date", *_CODES)
_NUMERIC = ("number", "price", "year", "age", "latitude", "longitude")
# Fewer pairs may agree or differ by chance.
_FEWEST_PAIRS = 5
# Log odds of about twenty to one. Below that, the less favourable of two measures counts.
_CLEAR = 3.0
# Each field costs time for every pair, and the weakest of so many add little.
_MOST_FIELDS = 24
DIFFERENT_PEOPLE = 0.3
"""If names differ in more than this share of the pairs with one code, more than typos are the cause."""


class Prior(Enum):
    """The log odds that a column describes the entity, before its behaviour is seen.

    A column is kept at even odds. So a likely one stays unless there is evidence against it, and an unlikely
    one needs evidence of about seven to one.
    """

    SURE = 100.0
    LIKELY = 1.5
    POSSIBLE = 0.0
    UNLIKELY = -2.0
    NEVER = -np.inf


def leave_out_owners(schema: Schema, subject: Column) -> None:
    """Leave out email columns whose values stand on many different people's records, as a clerk's do."""
    for column in schema.having("email"):
        # A customer's email is on one or two records, and a clerk's on three or more.
        if column is not subject and column.variety < 0.35:
            pairs, differing = compare_names_of_equals(column, subject)
            commonest = max(column.values.value_counts().field("counts").to_pylist())
            # One address on most records, beside dozens of others, is a default in a real column.
            is_one_placeholder = commonest > len(column.values) / 2 and column.distinct > 30
            is_on_many_people = pairs >= 10 and differing > 0.7  # Not just on a few relatives.
            if is_on_many_people and not is_one_placeholder:
                schema.leave_out(column, Omission.SOMEONE_ELSE)


def leave_out_unrelated(schema: Schema, subject: Column) -> None:
    columns = [column for column in schema.meanings if column is not subject]
    priors = {column: _prior(schema, column, subject) for column in columns}
    doubtful = [column for column in columns if priors[column] is not Prior.SURE]
    if not doubtful:
        return
    evidence = _evidence(schema, subject, doubtful)
    # The more columns a table has, the fewer of them are about identity, and the more agree by luck.
    # So beyond four doubtful columns, the odds of each fall in proportion to their number.
    crowding = np.log(max(1, len(doubtful) / 4))
    odds = {column: priors[column].value + evidence.get(column, 0) - crowding for column in columns}
    for rank, column in enumerate(sorted(columns, key=lambda column: (-odds[column], column.position))):
        if odds[column] < -1e-6 or rank >= _MOST_FIELDS:  # Even odds, but for rounding, keep a column.
            is_refuted = evidence.get(column, 0) < -1  # About three to one against.
            schema.leave_out(column, Omission.UNRELATED if is_refuted else Omission.UNPROVEN)


def _prior(schema: Schema, column: Column, subject: Column) -> Prior:
    meaning, hint, is_thing = schema.meanings[column], column.hint, schema.meanings[subject] == "title"
    if meaning == "category" and _names_the_system(schema, column):
        return Prior.NEVER
    # A father's name, or a film's director, tells namesakes apart. An owner's, which repeats, does not.
    if hint.is_related:
        return Prior.LIKELY if meaning in ("person", "words") and column.variety > 0.3 else Prior.UNLIKELY
    if _is_decisive(schema, column, subject, is_thing):
        return Prior.SURE
    if column.distinct <= 2 and column.is_category:
        return Prior.LIKELY if meaning == "country" else Prior.UNLIKELY
    if meaning == "date" and hint.qualifier:
        return Prior.UNLIKELY
    if is_thing and meaning in ("price", "description"):
        return Prior.LIKELY
    if meaning in ("number", "price", "date", "description"):
        # A table of three columns has little else to go by.
        return Prior.POSSIBLE if is_thing or len(schema.meanings) <= 3 else Prior.UNLIKELY
    return Prior.POSSIBLE if meaning == "category" or (column.is_category and hint.meaning) else Prior.LIKELY


def _names_the_system(schema: Schema, column: Column) -> bool:
    """Whether its value tells which vocabulary a record's other columns are in."""
    sources = {
        vocabulary_of(source[0]): source
        for other in schema.meanings
        for source in other.sources
        if other.sources[1:]
    }
    values = encode(column.cells)[1]
    for source in sources.values() if len(sources) > 1 else ():
        is_filled = column.sample.is_filled(source)
        shares = np.bincount(values, is_filled) / np.bincount(values)
        # Each vocabulary must be mostly filled under one of the values, and all but empty under another.
        if not (shares.max() > 0.5 and shares.min() < 0.02):
            return False
    return len(sources) > 1


def _is_decisive(schema: Schema, column: Column, subject: Column, is_thing: bool) -> bool:
    """Whether the column is kept whatever the evidence. A contact or a code counts if most values differ."""
    meaning, hint = schema.meanings[column], column.hint
    if (hint.is_plain and meaning in _DECISIVE + _DECISIVE_IF_NAMED) or (is_thing and hint.says("variant")):
        return True
    if meaning in ("email", "phone") and not is_thing and column.variety > 0.5:
        return True  # A second number seldom agrees with itself, but often with the first.
    if meaning in _CODES and column.variety > 0.5 and _repeats_under_one_name(column, subject):
        return True  # However many namesakes differ in it, as all laptops of one model do in their serials.
    if (column.is_category and meaning != "gender") or (meaning == "location" and not hint.meaning):
        return False
    # A customer's last_sku, or a product's warehouse_address, is about something else.
    suits = hint.meaning is None or (meaning == "product_code") == is_thing
    return suits and meaning in _DECISIVE and column is schema.having(meaning)[0]


def _repeats_under_one_name(column: Column, subject: Column) -> bool:
    pairs, differing = compare_names_of_equals(column, subject)
    return pairs >= _FEWEST_PAIRS and differing < DIFFERENT_PEOPLE


def _evidence(schema: Schema, subject: Column, doubtful: list[Column]) -> dict[Column, float]:
    pairs = NearDuplicates(subject, schema.meanings[subject])
    if not len(pairs.left):
        return {}
    # Agreeing on a value that many records have corroborates nothing.
    corroborating = [
        column for column in schema.having(*_CORROBORATING) if column is not subject and column.variety > 0.2
    ]
    agreements = {
        column: pairs.agreement(column, schema.meanings[column] in _NUMERIC)
        for column in {*doubtful, *corroborating}
    }
    support = sum(
        (agreements[other].is_equal.astype(int) for other in corroborating), np.zeros(len(pairs.left), int)
    )
    return {
        column: _combined_evidence(
            agreements[column],
            support - (column in corroborating) * agreements[column].is_equal > 0,
            _tells_namesakes_apart(schema, column, subject),
        )
        for column in doubtful
    }


def _combined_evidence(
    agreement: ColumnAgreement, is_corroborated: np.ndarray, tells_namesakes_apart: bool
) -> float:
    """A column's evidence from all the pairs, and from those that also agree on an email, a code or the like.

    Only the second are surely duplicates. The rest may be namesakes, which should disagree.
    """
    of_all = agreement.evidence(np.ones_like(is_corroborated))
    if agreement.count(is_corroborated) < _FEWEST_PAIRS:
        return max(of_all, 0) if tells_namesakes_apart else of_all
    of_duplicates = agreement.evidence(is_corroborated)
    return max(of_all, of_duplicates) if max(of_all, of_duplicates) > _CLEAR else min(of_all, of_duplicates)


def _tells_namesakes_apart(schema: Schema, column: Column, subject: Column) -> bool:
    meaning = schema.meanings[column]
    if column.is_category or column.hint.is_related:
        return False
    if schema.meanings[subject] == "title":  # Different works share a short title, but not their authors.
        return (
            subject.mean_words < 4
            and column.richness > 0.2
            and meaning in ("words", "list", "person", "organization", "party")
        )
    return meaning in ("email", "phone", "url", "city")
