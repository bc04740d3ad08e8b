"""The rows of a card. Each is one fact, even where the records keep it under several column names."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.fields.alternatives import alternatives_of
from cluedin_steward.frames import TEXT, text_array
from cluedin_steward.job import Job

_WORD_BREAK = re.compile(r"_|(?<=[a-z])(?=[A-Z][a-z])")


@dataclass(frozen=True)
class CardFact:
    label: str
    sources: tuple[tuple[str, ...], ...]
    """Each place where a record may hold the fact: a column, or several that are read as one value."""
    is_compared: bool

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(column for source in self.sources for column in source)

    def values(self, columns: Mapping[str, Sequence[str | None]]) -> Sequence[str | None]:
        """For each record, its distinct values with a line for each."""
        if len(self.columns) == 1:
            return columns[self.columns[0]]
        by_source = (
            [" ".join(filter(None, parts)) for parts in zip(*(columns[name] for name in source), strict=True)]
            for source in self.sources
        )
        return ["\n".join(filter(None, dict.fromkeys(held))) or None for held in zip(*by_source, strict=True)]


def facts_of(job: Job, records: pd.DataFrame, columns: Sequence[str]) -> list[CardFact]:
    """The facts in these columns of the records. Compared ones come first."""
    facts = [fact for fact in _compared_facts(job, records) if set(fact.columns) <= set(columns)]
    covered = {column for fact in facts for column in fact.columns}
    facts += [CardFact(name, ((name,),), False) for name in columns if name not in covered]
    by_label: dict[str, list[CardFact]] = {}
    for fact in dict.fromkeys(facts):
        by_label.setdefault(_in_words(fact.label), []).append(fact)
    facts = [fact for label, alike in by_label.items() for fact in _under_one_label(label, alike, records)]
    taken = Counter(fact.label for fact in facts)
    return [replace(fact, label=", ".join(fact.columns)) if taken[fact.label] > 1 else fact for fact in facts]


def _compared_facts(job: Job, records: pd.DataFrame) -> Iterator[CardFact]:
    for name in job.fields:
        if len(alternatives := alternatives_of(name, job, records)) > 1:
            yield CardFact(name, alternatives, True)
        else:
            yield from (CardFact(column, ((column,),), True) for column in job.columns_of(name))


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
    held = pc.coalesce(*values, pa.scalar(None, TEXT))
    if any(pc.any(pc.not_equal(own, held)).as_py() for own in values):
        return alike
    return [CardFact(label, tuple(fact.columns for fact in alike), first.is_compared)]
