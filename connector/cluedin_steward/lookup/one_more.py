"""The table's statistics with the query counted in, as they would be in a full run that included it.

Otherwise a value that the query shares with one record would seem to have a single holder, and so be
several times rarer than any that the model has seen two records share.
"""

from collections.abc import Sequence

import numpy as np

from cluedin_steward.arrays import MISSING
from cluedin_steward.kinds.comparing.counts import Counts, Numbers
from cluedin_steward.kinds.comparing.spelling import Hashes
from cluedin_steward.kinds.comparing.topics import SUBJECTS
from cluedin_steward.kinds.comparing.words import split_words
from cluedin_steward.lookup.postings import hashes_of_texts
from cluedin_steward.matcher.scoring.facts import Fact
from cluedin_steward.matcher.scoring.statistics import Statistics


class _WithNewHolder(Counts):
    value: np.uint64

    def of(self, hashes: Hashes, absent: int = 1) -> Numbers:
        return super().of(hashes, absent) + (hashes == self.value)


class _WithNewValue(Counts):
    """The words to count are those of the new value, and then those of the candidates' values."""

    word_count: int

    def of(self, hashes: Hashes, absent: int = 1) -> Numbers:
        numbers, is_same = super().of(hashes, absent), hashes[:, None] == hashes[: self.word_count]
        # The counts do not tell a word that one value has from one that none has, but the candidates do.
        is_known = (numbers[: self.word_count] > 1) | is_same[self.word_count :].any(axis=0)
        return numbers + is_same[:, is_known].any(axis=1)


def statistics_with_query(statistics: Statistics, facts: Sequence[Fact]) -> Statistics:
    """The statistics with the query counted in. It is the first record of the facts."""
    codes = np.array([fact.field.codes for fact in facts])
    is_same = codes[:, 1:] == codes[:, :1]
    if is_same.all(axis=0).any():  # Records with the same values count once.
        return statistics
    has_subject = facts[0].topic in SUBJECTS and codes[0, 0] != MISSING
    is_shared, by_a_namesake = is_same.any(axis=1), (is_same & is_same[0]).any(axis=1) & has_subject
    fields = dict(statistics.fields)
    for row, (field, _) in enumerate(facts):
        counted, value = fields[field.name], field.values[:1]
        if codes[row, 0] != 0:  # The query's value is the first, if it has one.
            continue
        if is_shared[row] and not (row and by_a_namesake[row]):
            holders = _WithNewHolder(*counted.holders)
            holders.value = hashes_of_texts(value)[0]
            fields[field.name] = counted._replace(holders=holders)
        elif not is_shared[row] and counted.words:
            words = _WithNewValue(*counted.words.words)
            words.word_count = len(split_words(value).hashes)
            fields[field.name] = counted._replace(words=counted.words._replace(words=words))
    return statistics._replace(fields=fields)
