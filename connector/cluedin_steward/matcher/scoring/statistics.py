"""How common each value and word is in a table. Nothing here refers to a record or to its position."""

from typing import NamedTuple

import numpy as np

from cluedin_steward.columns.frames import Indexes, Scores
from cluedin_steward.kinds.comparing.counts import Counts, Numbers
from cluedin_steward.kinds.comparing.topics import Topic
from cluedin_steward.kinds.comparing.words import WordCounts
from cluedin_steward.runtime.compiled import kernel

UNSEEN_RECORDS = 100
"""A small table cannot show that a value is rare, so it is taken for part of a larger one."""
# The share of those unseen records that has any one value.
_USUAL_SHARE = {Topic.GENDER: 0.5, Topic.CATEGORY: 0.2, Topic.REGION: 0.2, Topic.CITY: 0.05, Topic.YEAR: 0.05}
# Most values that one record holds would stay that rare in a far larger table.
_SINGLE_HOLDER_DISCOUNT = 0.85
_NAME_WORD_DISCOUNT = 0.9
_MOST_NAME_RARITY_BEYOND_SIZE = 8


class FieldStatistics(NamedTuple):
    holders: Counts
    """For each value, the number of different subjects that have it, so that one customer's many records
    do not make it common. For the subject itself, the number of different records."""
    total: int
    """The sum of all the holders."""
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


def rarity_of_values(holders: Numbers, total: int, topic: Topic) -> Scores:
    """In bits: 10 means that one other record in 1,024 has the value."""
    others = holders - _SINGLE_HOLDER_DISCOUNT + UNSEEN_RECORDS * _USUAL_SHARE.get(topic, 0)
    return np.log2((total + UNSEEN_RECORDS) / others, dtype=np.float32).clip(0)


def rarity_of_names(word_rarities: Scores, total: int) -> Scores:
    """A name's own duplicates would make it seem common, so names go by their words."""
    most = np.log2(total + UNSEEN_RECORDS) + _MOST_NAME_RARITY_BEYOND_SIZE
    return np.minimum(word_rarities * np.float32(_NAME_WORD_DISCOUNT), np.float32(most))


@kernel
def count_holders(codes: Indexes, subjects: Indexes, value_count: int) -> Numbers:
    """Equal `subjects` must be adjacent. A missing one, which is negative, is like no other."""
    holders, last_subject = np.zeros(value_count, np.int32), np.full(value_count, -1, np.int32)
    for place, code in enumerate(codes):
        if code >= 0 and (subjects[place] < 0 or last_subject[code] != subjects[place]):
            holders[code] += 1
            last_subject[code] = subjects[place]
    return holders
