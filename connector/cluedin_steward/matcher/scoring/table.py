"""Records made ready for scoring, with statistics of how common each value and word is.

Records with the same cleaned values are one node, and are scored once. The statistics refer to no record
and no position, so they also serve for new records.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from cluedin_steward.columns.arrays import MISSING
from cluedin_steward.columns.frames import TEXT, Indexes, Scores, text_array
from cluedin_steward.fields.recipe import join_columns
from cluedin_steward.fields.values import FieldValues
from cluedin_steward.kinds.comparing.codes import Categories, Codes, Emails, TaxIds
from cluedin_steward.kinds.comparing.comparer import Comparer, Values
from cluedin_steward.kinds.comparing.counts import Counts, Numbers, repeated
from cluedin_steward.kinds.comparing.levels import SUBJECTS, Topic
from cluedin_steward.kinds.comparing.measures import Amounts, Dates, Embeddings, Locations, Years
from cluedin_steward.kinds.comparing.people import Parties, PersonNames
from cluedin_steward.kinds.comparing.phrases import Addresses, Phrases
from cluedin_steward.kinds.comparing.spelling import Hashes, combine
from cluedin_steward.kinds.comparing.words import WordCounts
from cluedin_steward.matcher.grouping.cells import members_by
from cluedin_steward.matcher.scoring.facts import Fact
from cluedin_steward.runtime.compiled import kernel
from cluedin_steward.runtime.workers import on_another_core, workers_for

COMPARERS: dict[Topic, type[Comparer]] = {
    Topic.PERSON: PersonNames,
    Topic.ORGANIZATION: Phrases,
    Topic.PARTY: Parties,
    Topic.THING: Phrases,
    Topic.PLACE: Addresses,
    Topic.IDENTIFIER: Codes,
    Topic.TAX_ID: TaxIds,
    Topic.SHARED_IDENTIFIER: Codes,
    Topic.EMAIL: Emails,
    Topic.PHONE: Codes,
    Topic.WEBSITE: Codes,
    Topic.BIRTH_DATE: Dates,
    Topic.ADDRESS: Addresses,
    Topic.POSTCODE: Codes,
    Topic.LOCATION: Locations,
    Topic.CITY: Phrases,
    Topic.REGION: Phrases,
    Topic.GENDER: Categories,
    Topic.MAKER: Phrases,
    Topic.YEAR: Years,
    Topic.DATE: Dates,
    Topic.AMOUNT: Amounts,
    Topic.TEXT: Phrases,
    Topic.PROSE: Phrases,
    Topic.MEANING: Embeddings,
    Topic.CATEGORY: Categories,
}

UNSEEN_RECORDS = 100
"""A small table cannot show that a value is rare, so it is taken for part of a larger one."""
# The share of those unseen records that has any one value.
_USUAL_SHARE = {Topic.GENDER: 0.5, Topic.CATEGORY: 0.2, Topic.REGION: 0.2, Topic.CITY: 0.05, Topic.YEAR: 0.05}
# Most values that one record holds would stay that rare in a far larger table.
_SINGLE_USE_DISCOUNT = 0.85
# A name's words go together more often than chance has it, so the sum of their rarities is too high.
_NAME_WORD_DISCOUNT = 0.9
# In bits. Without a bound, a long name would outweigh any evidence against it.
_MOST_NAME_RARITY_BEYOND_SIZE = 8


class FieldStatistics(NamedTuple):
    frequencies: Counts
    """For each value, the number of different subjects that have it, so that one customer's many records
    do not make it common. For the subject itself, the number of different records."""
    total: int
    """The sum of all the frequencies."""
    filled: float
    """The share of records that have a value."""
    usual_rarity: float
    words: WordCounts | None


class Statistics(NamedTuple):
    records: int
    """Records with the same cleaned values count once."""
    fields: dict[str, FieldStatistics]
    whole_record: WordCounts | None

    @property
    def size_in_bits(self) -> float:
        return float(np.log2(self.records + UNSEEN_RECORDS))


def _rarity_of_values(frequencies: Numbers, total: int, topic: Topic) -> Scores:
    """In bits: 10 means that one other record in 1,024 has the value."""
    others = frequencies - _SINGLE_USE_DISCOUNT + UNSEEN_RECORDS * _USUAL_SHARE.get(topic, 0)
    return np.log2((total + UNSEEN_RECORDS) / others, dtype=np.float32).clip(0)


def _rarity_of_names(word_rarities: Scores, total: int) -> Scores:
    """A name's own duplicates would make it seem common, so names go by their words."""
    most = np.log2(total + UNSEEN_RECORDS) + _MOST_NAME_RARITY_BEYOND_SIZE
    return np.minimum(word_rarities * np.float32(_NAME_WORD_DISCOUNT), np.float32(most))


@kernel
def count_frequencies(codes: Indexes, subjects: Indexes, value_count: int) -> Numbers:
    """Equal `subjects` must be adjacent. A missing one, which is negative, is like no other."""
    frequencies, last_subject = np.zeros(value_count, np.int32), np.full(value_count, -1, np.int32)
    for place, code in enumerate(codes):
        if code >= 0 and (subjects[place] < 0 or last_subject[code] != subjects[place]):
            frequencies[code] += 1
            last_subject[code] = subjects[place]
    return frequencies


MOST_VALUES = 6
"""Of one record in one field. Further ones are not scored."""
_WORDY = (*SUBJECTS, Topic.IDENTIFIER, Topic.MAKER, Topic.ADDRESS, Topic.CITY, Topic.TEXT, Topic.PROSE)


@dataclass(frozen=True)
class ScoredField:
    name: str
    topic: Topic
    comparer: Comparer
    codes: Indexes
    """For each node, its first value."""
    several: Indexes
    """The nodes that have several values, in order."""
    further: Indexes
    """A row for each of `several`, with its other values and then MISSING."""
    frequencies: Numbers
    rarity: Scores
    """For each value, as `frequencies` is."""


@dataclass(frozen=True)
class Table:
    statistics: Statistics
    fields: Sequence[ScoredField]
    """The subject, if there is one, is first."""
    node_of: Indexes
    hashes: Hashes
    """For each node, a hash of all its values. Nodes are in this order, which no other record affects."""
    sexes: Indexes
    """For each node, what a title such as Mr says, or MISSING."""
    whole_records: Phrases | None
    """All the words of each node, for tables of anything but people."""

    def __len__(self) -> int:
        return len(self.hashes)

    @property
    def subject(self) -> ScoredField | None:
        return self.fields[0] if self.fields[0].topic in SUBJECTS else None

    @property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.node_of)


def make_table(facts: Sequence[Fact], statistics: Statistics | None = None) -> Table:
    """With `statistics`, the records are any few of the table that those describe, or new ones."""
    workers = workers_for(len(facts[0].field.codes))
    # The subject's comparer takes longest, so the other fields and the nodes are made meanwhile.
    subject_comparer = partial(comparer_of, statistics, facts[0])
    if workers.count > 1:
        subject_comparer = partial(on_another_core(subject_comparer).result)
    others = list(workers.map(comparer_of, statistics, facts[1:]))
    hashes, records, node_of = _nodes(hash_records(facts, others))
    has_subject = facts[0].topic in SUBJECTS
    subjects = facts[0].field.codes[records] if has_subject else np.full(len(records), MISSING, np.int32)
    by_subject = members_by(subjects + 1, len(facts[0].field.values) + 1)[1]
    build = partial(_scored_field, statistics, records, by_subject, subjects[by_subject])
    built = list(workers.map(lambda _, both: build(*both), None, zip(facts[1:], others, strict=True)))
    fields, counted = zip(build(facts[0], subject_comparer()), *built, strict=True)
    whole = _whole_records(facts, records, statistics)
    sexes = facts[0].field.sexes
    return Table(
        statistics
        or Statistics(
            len(hashes),
            {f.name: counts for f, counts in zip(fields, counted, strict=True)},
            whole.word_counts if whole else None,
        ),
        fields,
        node_of.astype(np.int32),
        hashes,
        np.full(len(hashes), MISSING, np.int32) if sexes is None else sexes[records],
        whole,
    )


def comparer_of(statistics: Statistics | None, fact: Fact) -> Comparer:
    field = fact.field
    words = statistics.fields[field.name].words if statistics else None
    return COMPARERS[fact.topic](Values(text_array(field.values), field.is_person, field.vectors, words))


def hash_records(facts: Sequence[Fact], last_comparers: Sequence[Comparer] = ()) -> Hashes:
    """The comparers of the last few facts spare hashing their values again."""
    first = facts[: len(facts) - len(last_comparers)]
    comparers = [*(Comparer(Values(text_array(fact.field.values))) for fact in first), *last_comparers]
    sexes = facts[0].field.sexes
    hashes = (
        np.zeros(len(facts[0].field.codes), np.uint64) if sexes is None else (sexes + 1).astype(np.uint64)
    )
    for (field, _), comparer in zip(facts, comparers, strict=True):
        of_field = np.append(comparer.hashes, np.uint64(0))[field.codes]
        if field.further:
            more = comparer.hashes[field.further.codes]
            np.add.at(of_field, field.further.records, combine(more, more))
        hashes = combine(hashes, of_field)
    return hashes


def _nodes(hashes: Hashes) -> tuple[Hashes, np.ndarray, np.ndarray]:
    """The distinct hashes in order, the first record of each, and each record's place among them."""
    order = np.argsort(hashes)
    ordered = hashes[order]
    is_new = np.diff(ordered, prepend=~ordered[:1]) != 0
    node_of = np.empty(len(hashes), np.int32)
    node_of[order] = np.cumsum(is_new) - 1
    return ordered[is_new], np.minimum.reduceat(order, np.flatnonzero(is_new)), node_of


def _scored_field(
    statistics: Statistics | None,
    records: np.ndarray,
    by_subject: Indexes,
    subjects: Indexes,
    fact: Fact,
    comparer: Comparer,
) -> tuple[ScoredField, FieldStatistics]:
    field, topic = fact
    codes, (several, further) = field.codes[records], further_values(field, records)
    if statistics:
        counted = statistics.fields[field.name]
        frequencies, total = counted.frequencies.of(comparer.hashes), counted.total
    else:
        owners = np.full_like(subjects, MISSING) if topic in SUBJECTS else subjects
        frequencies = count_frequencies(codes[by_subject], owners, len(field.values))
        frequencies += np.bincount(further[further != MISSING], minlength=len(frequencies)).astype(np.int32)
        frequencies, total = frequencies.clip(1), int(frequencies.sum())
    rarity = rarity_of(comparer, topic, frequencies, total)
    if not statistics:
        usual = float(np.dot(rarity.astype(np.float64), frequencies)) / max(total, 1)
        filled = np.count_nonzero(codes != MISSING) / max(len(codes), 1)
        counts = repeated(comparer.hashes, frequencies)
        counted = FieldStatistics(counts, total, filled, round(usual, 2), comparer.word_counts)
    return ScoredField(field.name, topic, comparer, codes, several, further, frequencies, rarity), counted


def rarity_of(comparer: Comparer, topic: Topic, frequencies: Numbers, total: int) -> Scores:
    if isinstance(comparer, Phrases) and topic in SUBJECTS:
        return _rarity_of_names(comparer.rarity(), total)
    return _rarity_of_values(frequencies, total, topic)


def further_values(field: FieldValues, records: np.ndarray) -> tuple[Indexes, Indexes]:
    if field.further is None:
        return np.empty(0, np.int32), np.empty((0, 0), np.int32)
    starts, ends = (np.searchsorted(field.further.records, records, side) for side in ("left", "right"))
    several = np.flatnonzero(ends > starts)
    places = starts[several, None] + np.arange(min((ends - starts).max(), MOST_VALUES - 1))
    further = np.where(places < ends[several, None], field.further.codes.take(places, mode="clip"), MISSING)
    return several.astype(np.int32), further.astype(np.int32)


def _whole_records(
    facts: Sequence[Fact], records: np.ndarray, statistics: Statistics | None
) -> Phrases | None:
    texts, words = whole_record_texts(facts, records), statistics.whole_record if statistics else None
    return None if texts is None else Phrases(Values(texts, word_counts=words))


def whole_record_texts(facts: Sequence[Fact], records: np.ndarray) -> pa.Array | None:
    """A model number or a branch's town may be in one record's name and in another column of the other."""
    wordy = [field for field, topic in facts if topic in _WORDY]
    if not wordy or facts[0].topic is Topic.PERSON:
        return None
    return join_columns([field.of_records(records.astype(np.int32)).cast(TEXT) for field in wordy])
