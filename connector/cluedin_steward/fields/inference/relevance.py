"""Leaves out the columns that are not about a record's identity, such as balances and owners.

It goes by which columns agree among the records that have nearly the same name.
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
from cluedin_steward.fields.inference.column import Column, neighbours_with_equal, plain_words, vocabulary_of
from cluedin_steward.fields.inference.schema import Omission, Schema
from cluedin_steward.kinds.number import clean_number, settle_unit

_MOST_PAIRS = 500
_STRANGERS = 2000
_COMPARED_LENGTH = 120
# Two bars, whose odds are averaged, because it is not known how closely a column's duplicates agree.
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
        of_pairs, others = similarity[: len(self.left)], similarity[len(self.left) :]
        may_name_a_variant = is_numeric or not column.is_category or (self._is_title and column.distinct > 3)
        return ColumnAgreement(np.where(is_present, of_pairs, np.nan), others, may_name_a_variant)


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
        return any(
            all(word[0] != rival[0] and fuzz.ratio(word, rival) < 60 for rival in other) for word in one
        )

    left, right = first.split()[:8], second.split()[:8]
    return has_own_word(left, right) and has_own_word(right, left)


def _alike_names(names: list[str], is_title: bool) -> tuple[np.ndarray, np.ndarray]:
    """Names that share their rarest words and are nearly equal. Titles may differ more."""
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
_FEWEST_PAIRS = 5
# Log odds of about twenty to one. Below that, the less favourable of two measures counts.
_CLEAR = 3.0
# Each field costs time for every pair, and the weakest of so many add little.
_MOST_FIELDS = 24


class Prior(Enum):
    """The log odds that a column describes the entity, before its behaviour is seen."""

    SURE = 100.0
    LIKELY = 1.5
    POSSIBLE = 0.0
    UNLIKELY = -2.0
    NEVER = -np.inf


def leave_out_owners(schema: Schema, subject: Column) -> None:
    """Leave out email columns whose values stand on many different people's records, as a clerk's do."""
    for column in schema.having("email"):
        if column is not subject and column.variety < 0.35:
            pairs, strangers = share_of_strangers(column, subject)
            commonest = max(column.values.value_counts().field("counts").to_pylist())
            is_one_placeholder = commonest > len(column.values) / 2 and column.distinct > 30
            if pairs >= 10 and strangers > 0.7 and not is_one_placeholder:
                schema.leave_out(column, Omission.SOMEONE_ELSE)


def leave_out_unrelated(schema: Schema, subject: Column) -> None:
    columns = [column for column in schema.meanings if column is not subject]
    priors = {column: _prior(schema, column, subject) for column in columns}
    doubtful = [column for column in columns if priors[column] is not Prior.SURE]
    if not doubtful:
        return
    evidence = _evidence(schema, subject, doubtful)
    # The more columns a table has, the fewer of them are about identity, and the more agree by luck.
    crowding = np.log(max(1, len(doubtful) / 4))
    odds = {column: priors[column].value + evidence.get(column, 0) - crowding for column in columns}
    for rank, column in enumerate(sorted(columns, key=lambda column: (-odds[column], column.position))):
        if odds[column] < -1e-6 or rank >= _MOST_FIELDS:
            schema.leave_out(
                column, Omission.UNRELATED if evidence.get(column, 0) < -1 else Omission.UNPROVEN
            )


def _prior(schema: Schema, column: Column, subject: Column) -> Prior:
    meaning, hint, is_thing = schema.meanings[column], column.hint, schema.meanings[subject] == "title"
    if meaning == "category" and _names_the_system(schema, column):
        return Prior.NEVER
    if hint.is_related:  # A father's name, or a film's director, tells namesakes apart. An owner's does not.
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
        is_filled = lengths(column.sample.cells((source,))) > 0
        shares = np.bincount(values, is_filled) / np.bincount(values)
        if not (shares.max() > 0.5 and shares.min() < 0.02):
            return False
    return len(sources) > 1


def _is_decisive(schema: Schema, column: Column, subject: Column, is_thing: bool) -> bool:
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
    pairs, strangers = share_of_strangers(column, subject)
    return pairs >= _FEWEST_PAIRS and strangers < 0.3


def _evidence(schema: Schema, subject: Column, doubtful: list[Column]) -> dict[Column, float]:
    pairs = NearDuplicates(subject, schema.meanings[subject])
    if not len(pairs.left):
        return {}
    witnesses = [
        column for column in schema.having(*_CORROBORATING) if column is not subject and column.variety > 0.2
    ]
    agreements = {
        column: pairs.agreement(column, schema.meanings[column] in _NUMERIC)
        for column in {*doubtful, *witnesses}
    }
    support = sum(
        (agreements[witness].is_equal.astype(int) for witness in witnesses), np.zeros(len(pairs.left), int)
    )
    return {
        column: _weighed(
            agreements[column],
            support - (column in witnesses) * agreements[column].is_equal > 0,
            _tells_namesakes_apart(schema, column, subject),
        )
        for column in doubtful
    }


def _weighed(agreement: ColumnAgreement, is_corroborated: np.ndarray, tells_namesakes_apart: bool) -> float:
    """Pairs that another column ties too are duplicates. The rest may be mere namesakes."""
    of_all = agreement.evidence(np.ones_like(is_corroborated))
    if agreement.count(is_corroborated) < _FEWEST_PAIRS:
        return max(of_all, 0) if tells_namesakes_apart else of_all
    of_duplicates = agreement.evidence(is_corroborated)
    return max(of_all, of_duplicates) if max(of_all, of_duplicates) > _CLEAR else min(of_all, of_duplicates)


def _tells_namesakes_apart(schema: Schema, column: Column, subject: Column) -> bool:
    meaning = schema.meanings[column]
    if column.is_category or column.hint.is_related:
        return False
    if schema.meanings[subject] == "title":
        return (
            subject.mean_words < 4
            and column.richness > 0.2
            and meaning in ("words", "list", "person", "organization", "party")
        )
    return meaning in ("email", "phone", "url", "city")
