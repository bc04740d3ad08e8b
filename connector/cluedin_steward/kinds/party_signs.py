"""Tells organisations' names from people's, by their own signs and by what the rest of the column teaches.

The names that show what they are, by a legal form or a common given name, are the examples. A naive Bayes
model of their spelling then places the others, in any language.
"""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from cluedin_steward.columns.arrays import joined, lengths, matches, utf8_buffers
from cluedin_steward.columns.frames import Flags
from cluedin_steward.kinds.organization import has_legal_form, has_trade_word
from cluedin_steward.kinds.person_name import as_spoken, has_known_family_name, has_known_given_name

_SHAPED_LIKE_A_PERSON = r"^[^ \d]+(?: [^ \d]+){1,4}$|^[\p{Han}\p{Hangul}]{2,4}$"
_NO_PERSON = r"^the |[a-z]'s\b| for |^\S+(?:, \S+)* (?:&|and) \S+$| - |[/#@]|(?:^| )\d+(?: |$)"
_LONG = r"^(?:\S{3,} ){3}\S{3}"
_TITLED = r"^(?:mrs?|ms|miss|sir|herr|frau)\b"
# Some legal forms are also initials: "Hall, A. B." and "Natarajan K.S."
_ENDS_IN_INITIALS = r"^[^,]+,(?: ?[a-z]\.?){1,2}$|^\S+ [a-z]\. ?[a-z]\.?$"
_SURE = 30.0
_EXAMPLE = 2.0
_MOST_EXAMPLES = 40_000
_SLOT_BITS = 17
_RUN_LENGTHS = (3, 6)
# Overlapping runs of bytes say much the same, so each counts for little.
_WEIGHT_OF_A_RUN = 0.2

Odds = NDArray[np.floating]


@dataclass(frozen=True)
class PartySigns:
    """What each of some folded names shows by itself."""

    folded: pa.Array
    as_people: pa.Array
    """The names as they are spelt if they are people's."""
    has_legal_form: Flags
    has_trade_word: Flags
    is_shaped_like_a_person: Flags
    has_given_name: Flags
    has_family_name: Flags

    @classmethod
    def of(cls, folded: pa.Array) -> "PartySigns":
        names = as_spoken(folded)
        of_people = (
            matches(names, _SHAPED_LIKE_A_PERSON),
            has_known_given_name(names),
            has_known_family_name(names),
        )
        return cls(folded, names, has_legal_form(folded), has_trade_word(folded), *of_people)

    def odds(self) -> Odds:
        """The log odds of an organisation. A doubtful name leans to a person, who is compared strictly."""
        legal_form = self.has_legal_form * np.where(matches(self.folded, _ENDS_IN_INITIALS), 1, _SURE)
        of_firms = legal_form + 6 * self.has_trade_word + 3 * matches(self.folded, _NO_PERSON)
        of_people = 2 * self.has_given_name + 2 * self.has_family_name + 3 * matches(self.folded, _TITLED)
        of_shape = np.where(self.is_shaped_like_a_person, -0.7, 0.7) + matches(self.as_people, _LONG)
        return of_firms - of_people + of_shape


@dataclass(frozen=True)
class PartyModel:
    """What a column adds to the log odds that a name is an organisation's."""

    base: float = 0.0
    of_runs: NDArray[np.float32] | None = None
    """For each slot that runs of bytes are hashed to."""

    @classmethod
    def of_column(cls, folded: pa.Array) -> "PartyModel":
        return cls.fit(PartySigns.of(_sampled(folded.filter(pa.array(lengths(folded) > 0)).unique())))

    @classmethod
    def fit(cls, signs: PartySigns) -> "PartyModel":
        by_signs, (owners, slots) = signs.odds(), _runs(signs.folded)
        model, odds = cls(), by_signs
        for _ in range(3):
            model = cls._from_examples(odds >= _EXAMPLE, odds <= -_EXAMPLE, owners, slots)
            odds = by_signs + model._learned(owners, slots, len(by_signs))
        return model

    def is_organization(self, signs: PartySigns) -> Flags:
        return signs.odds() + self._learned(*_runs(signs.folded), len(signs.folded)) > 0

    def _learned(self, owners: np.ndarray, slots: np.ndarray, count: int) -> Odds:
        if self.of_runs is None:
            return np.full(count, self.base)
        return self.base + np.bincount(owners, self.of_runs[slots], count)

    @classmethod
    def _from_examples(
        cls, organizations: Flags, people: Flags, owners: np.ndarray, slots: np.ndarray
    ) -> "PartyModel":
        base = float(np.clip(np.log((organizations.sum() + 5) / (people.sum() + 5)), -1.5, 1.5))
        ours, theirs = (
            np.bincount(slots[is_of_kind[owners]], minlength=1 << _SLOT_BITS)
            for is_of_kind in (organizations, people)
        )
        if not (ours.any() and theirs.any()):
            return cls(base)
        floor = 1 / min(ours.sum(), theirs.sum())
        odds = np.log((ours / ours.sum() + floor) / (theirs / theirs.sum() + floor))
        trust = (ours + theirs) / (ours + theirs + 2)
        return cls(base, (_WEIGHT_OF_A_RUN * trust * odds).astype(np.float32))


def _runs(folded: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """Each run of a few bytes in the names: the name that it is in, and its slot."""
    starts, content = utf8_buffers(joined(" ", folded, " "))
    text = content[starts[0] : starts[-1]].astype(np.uint32)
    owner = np.repeat(np.arange(len(folded), dtype=np.int32), np.diff(starts))
    owners, slots, hashes = [], [], np.zeros(len(text), np.uint32)
    for length in range(1, max(_RUN_LENGTHS) + 1):
        hashes = (hashes + np.roll(text, 1 - length)) * np.uint32(0x9E3779B1)
        if length in _RUN_LENGTHS:
            inside = np.flatnonzero(owner[: 1 - length] == owner[length - 1 :])
            owners.append(owner[inside])
            slots.append(hashes[inside] >> np.uint32(32 - _SLOT_BITS))
    return np.concatenate(owners), np.concatenate(slots)


def _sampled(names: pa.Array) -> pa.Array:
    """Some of the names, chosen by their content so that the order of the rows does not matter."""
    if len(names) <= _MOST_EXAMPLES:
        return names
    starts, content = utf8_buffers(names)
    sums = np.add.reduceat(content[: starts[-1]], starts[:-1], dtype=np.int64)
    return names.filter(pa.array(sums % (len(names) // _MOST_EXAMPLES + 1) == 0))
