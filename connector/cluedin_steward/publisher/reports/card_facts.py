"""The rows of a card, and which of their values the run treated as equal.

Each row is one *fact*, such as the city, even where the records keep it under several column names.
"""

import re
import zlib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.columns.arrays import MISSING, among
from cluedin_steward.columns.folding import fold, fold_one
from cluedin_steward.columns.frames import TEXT, text_array
from cluedin_steward.fields.alternatives import alternatives_of
from cluedin_steward.fields.values import FieldValues
from cluedin_steward.job import Job
from cluedin_steward.kinds.placeholders import is_filler
from cluedin_steward.publisher.run import Rows, Run
from cluedin_steward.runtime.bits import scrambled

_WORD_BREAK = re.compile(r"_|(?<=[a-z])(?=[A-Z][a-z])")


# A given, a middle and a family name.
_VALUES_IN_A_NAME = 3
# A name is shown inside a sentence or a line of a list.
_LONGEST_NAME = 60

Columns = Mapping[str, Sequence[str | None]]


class FactValues(NamedTuple):
    """One fact, with each record's value of it."""

    label: str
    values: Sequence[str | None]
    is_compared: bool = True
    codes: Sequence[int] = ()
    """Those of `compared_codes`, if they are known."""
    is_part: bool = False
    """Whether it is one of several columns of a field, as a first name is.

    The codes are then the whole field's, so two records may agree in this column although their codes differ.
    """

    def of(self, records: slice) -> "FactValues":
        return FactValues(
            self.label, self.values[records], self.is_compared, self.codes[records], self.is_part
        )

    def as_compared(self) -> Sequence[str | None]:
        """Each value in the first spelling that the run treats as equal to it, or None if it was ignored."""
        first: dict[object, str] = {}

        def spelt(value: str, code: int) -> str:
            keys = (code, fold_one(value) if self.is_part else value)
            spelling = first.get(keys[0]) or first.get(keys[1]) or value
            first.update(dict.fromkeys(keys, spelling))
            return spelling

        both = zip(self.values, self.codes, strict=False)
        return [
            spelt(value, code) if value and code != IGNORED else None for value, code in both
        ] or self.values


@dataclass(frozen=True)
class CardFact:
    label: str
    sources: tuple[tuple[str, ...], ...]
    """Each place where a record may hold the fact: a column, or several that are read as one value."""
    is_compared: bool
    is_part: bool = False

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(column for source in self.sources for column in source)

    def shown(self, columns: Columns, codes: Mapping[str, np.ndarray]) -> FactValues:
        by_column = [codes[name].tolist() for name in self.columns if name in codes]
        # Of several columns, any that was ignored has no code, and the others may have the same one.
        if len(by_column) > 1:
            by_column = [[sum(set(each)) for each in zip(*by_column, strict=True)]]
        combined = by_column[0] if by_column else ()
        return FactValues(self.label, self.values(columns), self.is_compared, combined, self.is_part)

    def values(self, columns: Columns) -> Sequence[str | None]:
        """For each record, its distinct values with a line for each."""
        if len(self.columns) == 1:
            return columns[self.columns[0]]
        by_source = (
            [" ".join(filter(None, parts)) for parts in zip(*(columns[name] for name in source), strict=True)]
            for source in self.sources
        )
        return [
            "\n".join(filter(None, dict.fromkeys(texts))) or None for texts in zip(*by_source, strict=True)
        ]


def facts_of(job: Job, records: pd.DataFrame, columns: Sequence[str]) -> list[CardFact]:
    """The facts in these columns of the records. Compared ones come first."""
    facts = [fact for fact in _compared_facts(job, records) if set(fact.columns) <= set(columns)]
    covered = {column for fact in facts for column in fact.columns}
    facts += [CardFact(name, ((name,),), False) for name in columns if name not in covered]
    by_label: dict[str, list[CardFact]] = {}
    for fact in {(fact.label, fact.sources): fact for fact in facts}.values():
        by_label.setdefault(_in_words(fact.label), []).append(fact)
    facts = [fact for label, alike in by_label.items() for fact in _under_one_label(label, alike, records)]
    taken = Counter(fact.label for fact in facts)
    return [replace(fact, label=", ".join(fact.columns)) if taken[fact.label] > 1 else fact for fact in facts]


def record_names(facts: Sequence[CardFact], job: Job, columns: Columns) -> list[str]:
    """The first of each record's values, by which a steward knows it. Empty if it has none."""
    # A name is often in parts, which are then the first few facts.
    parts = set(job.columns_of(next(iter(job.fields)))) if job.fields else set()
    count = min(max(sum(set(fact.columns) <= parts for fact in facts), 1), _VALUES_IN_A_NAME)
    names = (
        " ".join([value.partition("\n")[0] for value in values if value][:count])
        for values in zip(*(fact.values(columns) for fact in facts), strict=True)
    )
    return [name if len(name) <= _LONGEST_NAME else name[:_LONGEST_NAME] + "…" for name in names]


def _compared_facts(job: Job, records: pd.DataFrame) -> Iterator[CardFact]:
    for name in job.fields:
        if len(alternatives := alternatives_of(name, job, records)) > 1:
            yield CardFact(name, alternatives, True)
        else:
            field, columns = job.fields[name], job.columns_of(name)
            is_part = len(columns) > 1 and field.type != "raw" and field.normalize is None
            yield from (CardFact(column, ((column,),), True, is_part) for column in columns)


def _in_words(column: str) -> str:
    """A column's name as a label: `customer.firstName` gives "First name"."""
    parts = _WORD_BREAK.split(column.rpartition(".")[2])
    words = " ".join(word.lower() if word.istitle() else word for word in parts).strip()
    return words[:1].upper() + words[1:] or column


def _under_one_label(label: str, alike: list[CardFact], records: pd.DataFrame) -> list[CardFact]:
    """`crm.city` and `erp.city` are one fact unless a record has two cities, as for billing and shipping."""
    first, *others = alike
    if not others:
        return [replace(first, label=label)]
    is_plain = all(len(fact.columns) == 1 for fact in alike)
    if not is_plain or any(fact.is_compared != first.is_compared for fact in others):
        return alike
    values = [text_array(records[fact.columns[0]]) for fact in alike]
    first_filled = pc.coalesce(*values, pa.scalar(None, TEXT))
    if any(pc.any(pc.not_equal(column, first_filled)).as_py() for column in values):
        return alike
    return [CardFact(label, tuple(fact.columns for fact in alike), first.is_compared)]


# A number for each compared value, by which a card knows what the run treated as equal, or ignored.


IGNORED = 0


def compared_codes(run: Run, rows: Rows) -> dict[str, np.ndarray]:
    """By column, a code for each of these records. It is equal where all of the column's fields agree."""
    job, codes = run.job, dict[str, np.ndarray]()
    for name, field in run.fields.items():
        # A model's answer is no spelling of the value.
        if job.fields[name].model:
            continue
        columns, of_field = job.columns_of(name), _codes_of(field, rows)
        placeholders = text_array(list(field.placeholders) if columns[1:] else [])
        fillers = placeholders.filter(pa.array(is_filler(fold(placeholders))))
        for column in columns:
            is_ignored = len(fillers) and among(text_array(run.records[column]).take(rows), fillers)
            codes[column] = codes.get(column, 0) + np.where(is_ignored, 0, of_field).astype(np.uint32)
    return codes


def _codes_of(field: FieldValues, rows: Rows) -> np.ndarray:
    """A hash of each record's cleaned values, in whatever order it holds them."""
    places, entries = field.entries_of(rows.astype(np.int32))
    values = field.entry_codes[entries].astype(np.int64)
    hashes = scrambled(values + (zlib.crc32(field.name.encode()) << 31)).astype(np.uint32)
    hashes[values == MISSING] = IGNORED
    return np.bincount(places, hashes, len(rows)).astype(np.uint64).astype(np.uint32)
