"""What comparing pairs of nodes finds, before anything is weighed."""

from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from cluedin_steward.columns.arrays import MISSING
from cluedin_steward.columns.frames import Flags, Indexes, Scores
from cluedin_steward.kinds.comparing.alignment import DETAILS, Detail, align
from cluedin_steward.kinds.comparing.codes import Emails
from cluedin_steward.kinds.comparing.comparer import AGREEMENT, Agreement, Levels
from cluedin_steward.kinds.comparing.given_names import ABSENT, SIMILAR, TYPO
from cluedin_steward.kinds.comparing.levels import SUBJECTS, Level, Topic
from cluedin_steward.kinds.comparing.name_parts import NAME_PARTS, NamePart
from cluedin_steward.kinds.comparing.people import Parties, PersonNames
from cluedin_steward.kinds.comparing.phrases import Phrases
from cluedin_steward.kinds.person_name import FIRSTBORN
from cluedin_steward.matcher.links import pack, unpack
from cluedin_steward.matcher.scoring.table import ScoredField, Table

WHOLE_RECORD_DETAILS = (
    Detail.LEAST_COVERED,
    Detail.MOST_COVERED,
    Detail.RAREST_SHARED_NUMBER,
    Detail.TRIGRAM_COSINE,
    Detail.LEAST_UNMATCHED_CODES,
    Detail.MOST_FIRST_CODE_SHARED,
)
NO_SUFFIX, ONE_SUFFIX, OTHER_SUFFIX = range(3)
TWO_MAILBOXES, ONE_MAILBOX, NAMED_MAILBOX = -1, 1, 2
"""The emails spell two given names; they are one email; or they are one that spells the given name."""


Compared = TypeVar("Compared", bound="PairLevels")


@dataclass(frozen=True)
class PairLevels:
    """What the table's own weights need. Each array's last axis has an entry for each pair."""

    levels: Levels
    """A row for each field."""
    similarity: Scores
    """A row for each field, from -1 to 1."""
    rarity: Scores
    """A row for each field: by how many bits a value that agrees is rarer than usual."""
    frequencies: Scores
    """A row for each field: how many different names have the commoner of the two values."""
    name_parts: Scores
    """A row for each `NamePart` of two people's names."""

    def take(self: Compared, pairs: np.ndarray) -> Compared:
        return type(self)(*(part.take(pairs, axis=-1) for part in vars(self).values()))


@dataclass(frozen=True)
class PairComparisons(PairLevels):
    """With the details that only the trees and the conflicts need. Most candidates never get these."""

    subject: Scores
    """A row for each `Detail` of the two names."""
    whole_record: Scores
    namesakes: Scores
    """log2 of how many different records have the rarer of the two names."""
    persons: Levels
    """How many of the two are people."""
    suffixes: Levels
    """Whether Jr or Sr is on neither or is the same, is on one, or differs."""
    titles_differ: Flags
    mailboxes: np.ndarray
    """What the emails say of the given names: TWO_MAILBOXES, 0, ONE_MAILBOX or NAMED_MAILBOX."""

    @property
    def are_people(self) -> Flags:
        return self.persons == 2


def compare_pairs(table: Table, left: Indexes, right: Indexes) -> PairComparisons:
    return with_details(table, left, right, compare_levels(table, left, right))


def compare_levels(table: Table, left: Indexes, right: Indexes) -> PairLevels:
    shape, has_people = (len(table.fields), len(left)), table.fields[0].topic in (Topic.PERSON, Topic.PARTY)
    found = PairLevels(
        levels=np.zeros(shape, np.uint8),
        similarity=np.zeros(shape, np.float32),
        rarity=np.zeros(shape, np.float32),
        frequencies=np.zeros(shape, np.float32),
        name_parts=np.zeros((NAME_PARTS * has_people, len(left)), np.float32),
    )
    for row, field in enumerate(table.fields):
        known, one, other = _both_known(*_closest_values(field, left, right))
        agreement = _compare_once(field, one, other)
        usual_rarity = table.statistics.fields[field.name].usual_rarity
        rarity = np.minimum(field.rarity[one], field.rarity[other]) - usual_rarity
        found.levels[row, known], found.similarity[row, known] = agreement.levels, agreement.similarity
        found.rarity[row, known] = rarity * (AGREEMENT[agreement.levels] >= Level.POSSIBLE_TYPO.agreement)
        found.frequencies[row, known] = np.maximum(field.frequencies[one], field.frequencies[other])
        if agreement.name_parts is not None:
            found.name_parts[:4] = ABSENT
            found.name_parts[:, known] = agreement.name_parts
    return found


def with_details(table: Table, left: Indexes, right: Indexes, levels: PairLevels) -> PairComparisons:
    """`levels` are those of the same pairs. The subject's similarity is filled in there too."""
    count, titles, first = len(left), table.sexes[np.array([left, right])], table.fields[0]
    found = PairComparisons(
        **vars(levels),
        subject=np.zeros((DETAILS, count), np.float32),
        whole_record=np.zeros((len(WHOLE_RECORD_DETAILS), count), np.float32),
        namesakes=np.zeros(count, np.float32),
        persons=np.full(count, 2 * (first.topic is Topic.PERSON), np.uint8),
        suffixes=np.zeros(count, np.uint8),
        titles_differ=(titles.min(axis=0) == 0) & (titles.max(axis=0) == 1),
        mailboxes=np.zeros(count, np.int8),
    )
    subjects = _closest_values(first, left, right)
    if first is table.subject and isinstance(first.comparer, Phrases):
        known, one, other = _both_known(*subjects)
        found.similarity[0, known], details = first.comparer.aligned(one, other)
        found.subject[:, known] = details.T
        found.namesakes[known] = np.log2(np.minimum(first.frequencies[one], first.frequencies[other]))
    if table.whole_records:
        found.whole_record[:] = align(table.whole_records.weighted, left, right).T[list(WHOLE_RECORD_DETAILS)]
    if isinstance(names := first.comparer, PersonNames):
        _compare_people(found, names, subjects)
        found.suffixes[(titles.min(axis=0) >= FIRSTBORN) & (titles[0] != titles[1])] = OTHER_SUFFIX
        for row, field in enumerate(table.fields):
            if isinstance(field.comparer, Emails):
                addresses = _closest_values(field, left, right)
                _compare_mailboxes(found, found.levels[row], field.comparer, addresses, names, subjects)
    return found


def _both_known(one: Indexes, other: Indexes) -> tuple[np.ndarray, Indexes, Indexes]:
    known = np.flatnonzero((one | other) >= 0)
    return known, one[known], other[known]


def _compare_once(field: ScoredField, one: Indexes, other: Indexes) -> Agreement:
    """Aligning words is slow, and in a field such as the city the same two values meet again and again."""
    if field.topic is Topic.PERSON and isinstance(field.comparer, PersonNames):
        return field.comparer.compare_parts(one, other)
    if not isinstance(field.comparer, Phrases) or field.topic in SUBJECTS or len(field.rarity) > len(one):
        return field.comparer.compare(one, other)
    distinct, places = np.unique(pack(one, other), return_inverse=True)
    agreement = field.comparer.compare(*unpack(distinct))
    return Agreement(agreement.levels[places], agreement.similarity[places])


def _closest_values(field: ScoredField, left: Indexes, right: Indexes) -> tuple[Indexes, Indexes]:
    """Records with several values agree as well as their closest two do."""
    one, other = field.codes[left], field.codes[right]
    if not len(field.several):
        return one, other
    places = [np.searchsorted(field.several, side).clip(max=len(field.several) - 1) for side in (left, right)]
    has_more = [field.several[place] == side for place, side in zip(places, (left, right), strict=True)]
    pairs = np.flatnonzero((has_more[0] | has_more[1]) & ((one | other) >= 0))
    ours, theirs = (
        np.column_stack([first[pairs], np.where(more[pairs, None], field.further[place[pairs]], MISSING)])
        for first, more, place in zip((one, other), has_more, places, strict=True)
    )
    row, our, their = np.nonzero((ours[:, :, None] | theirs[:, None, :]) >= 0)
    ours, theirs = ours[row, our].astype(np.int32), theirs[row, their].astype(np.int32)
    agreement = field.comparer.compare(ours, theirs)
    order = np.lexsort((-field.rarity[ours], -agreement.similarity, -AGREEMENT[agreement.levels], row))
    best = order[np.diff(row[order], prepend=-1) > 0]
    one[pairs], other[pairs] = ours[best], theirs[best]
    return one, other


def _compare_people(found: PairComparisons, names: PersonNames, subjects: tuple[Indexes, Indexes]) -> None:
    ours, theirs = (_at(names.generations, side) for side in subjects)
    found.suffixes[:] = np.where(ours == theirs, NO_SUFFIX, np.where(ours * theirs, OTHER_SUFFIX, ONE_SUFFIX))
    if isinstance(names, Parties):
        one, other = (_at(names.is_person, side) | (side == MISSING) for side in subjects)
        found.persons[:] = one.astype(np.uint8) + other


def _compare_mailboxes(
    found: PairComparisons,
    levels: Levels,
    emails: Emails,
    addresses: tuple[Indexes, Indexes],
    names: PersonNames,
    owners: tuple[Indexes, Indexes],
) -> None:
    """Twins' emails are as close as their names are, so such a difference is no typo."""
    is_near = (levels == Level.SAME) | (levels == Level.TYPO)
    given_names = found.name_parts[NamePart.GIVEN]
    may_be_two = (levels != Level.MISSING) & ((given_names == TYPO) | (given_names == SIMILAR))
    pairs = np.flatnonzero(is_near | may_be_two)
    ours, theirs = (side[pairs] for side in addresses)
    spelt = np.zeros((2, 2, len(pairs)), np.bool_)  # By the name's record, and then by the email's.
    for by_email, codes in zip(spelt, (side[pairs] for side in owners), strict=True):
        named = np.flatnonzero(codes != MISSING)
        given, family = names.outer_words(codes[named])
        named, given = named[family > given], given[family > given]
        by_email[:, named] = [emails.spell(side[named], names.words, given) for side in (ours, theirs)]
    spell_alike = (spelt[:, 0] == spelt[:, 1]).all(axis=0)
    is_one = is_near[pairs] & emails.start_alike(ours, theirs) & spell_alike
    are_two = may_be_two[pairs] & spelt[0, 0] & spelt[1, 1] & ~spell_alike
    found.mailboxes[pairs] = is_one * (ONE_MAILBOX + spelt.any(axis=(0, 1))) + are_two * TWO_MAILBOXES


def _at(of_values: np.ndarray, codes: Indexes) -> np.ndarray:
    """Zero where the value is missing."""
    found = np.zeros(len(codes), of_values.dtype)
    found[codes != MISSING] = of_values[codes[codes != MISSING]]
    return found
