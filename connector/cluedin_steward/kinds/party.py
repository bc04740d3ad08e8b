"""People and organisations in one column, each cleaned in its own way.

Some names show what they are, by a legal form or a common given name. A naive Bayes model of spelling is
fitted to those, and then places the column's other names, in any language.

Cleaning drops the legal form that shows a name to be an organisation's. So `clean_party` ends each such
name with a tag, which `tell_people` reads and removes.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from cluedin_steward.columns.arrays import (
    Clean,
    among,
    joined,
    lengths,
    matches,
    rewrite,
    utf8_buffers,
    where,
)
from cluedin_steward.columns.folding import fold
from cluedin_steward.columns.frames import Flags
from cluedin_steward.kinds.comparing.levels import Topic
from cluedin_steward.kinds.kind import Conventions, Kind
from cluedin_steward.kinds.organization import (
    clean_organization,
    has_legal_form,
    has_trade_word,
    reconcile_organizations,
    stem_of_organizations,
)
from cluedin_steward.kinds.person_name import (
    as_spoken,
    clean_person_name,
    has_known_family_name,
    has_known_given_name,
    sexes_of_titles,
)
from cluedin_steward.kinds.placeholders import names_like_fillers, without_marks

_TAG = " co"
_TAGGED = f"{_TAG}$"

_SHAPED_LIKE_A_PERSON = r"^[^ \d]+(?: [^ \d]+){1,4}$|^[\p{Han}\p{Hangul}]{2,4}$"
_NO_PERSON = r"^the |[a-z]'s\b| for |^\S+(?:, \S+)* (?:&|and) \S+$| - |[/#@]|(?:^| )\d+(?: |$)"
_LONG = r"^(?:\S{3,} ){3}\S{3}"
_TITLED = r"^(?:mrs?|ms|miss|sir|herr|frau)\b"
# Some legal forms are also initials: "Hall, A. B." and "Natarajan K.S."
_ENDS_IN_INITIALS = r"^[^,]+,(?: ?[a-z]\.?){1,2}$|^\S+ [a-z]\. ?[a-z]\.?$"
# Log odds that outweigh all of a name's other signs together.
_SURE = 30.0
# A name is an example to learn from if its log odds are this far from even, which is about seven to one.
_EXAMPLE = 2.0
# Each round adds the names that the last one made clear to the examples.
_ROUNDS = 3
# It bounds the time that fitting takes on a large column.
_MOST_EXAMPLES = 40_000
# The model reads n-grams of bytes, of about a syllable and about a word. They are hashed to slots, so that
# its size is fixed: half a megabyte.
_NGRAM_LENGTHS = (3, 6)
_SLOT_BITS = 17
# Overlapping n-grams say much the same, so each counts for little.
_WEIGHT_OF_AN_NGRAM = 0.2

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

    def log_odds(self) -> Odds:
        """The log odds of an organisation. A doubtful name leans to a person, who is compared strictly.

        The weights are not fitted. A trade word outweighs a known given and family name together, as in
        "Ada Hall Bakery", and shape alone never makes a name an example.
        """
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
    """The log odds of each slot that n-grams are hashed to. Indexes store this name."""

    @classmethod
    def of_column(cls, folded: pa.Array) -> "PartyModel":
        return cls.fit(PartySigns.of(_sampled(folded.filter(pa.array(lengths(folded) > 0)).unique())))

    @classmethod
    def fit(cls, signs: PartySigns) -> "PartyModel":
        by_signs, (rows, slots) = signs.log_odds(), _ngrams(signs.folded)
        model, odds = cls(), by_signs
        for _ in range(_ROUNDS):
            model = cls._from_examples(odds >= _EXAMPLE, odds <= -_EXAMPLE, rows, slots)
            odds = by_signs + model._learned(rows, slots, len(by_signs))
        return model

    def is_organization(self, signs: PartySigns) -> Flags:
        return signs.log_odds() + self._learned(*_ngrams(signs.folded), len(signs.folded)) > 0

    def _learned(self, rows: np.ndarray, slots: np.ndarray, count: int) -> Odds:
        if self.of_runs is None:
            return np.full(count, self.base)
        return self.base + np.bincount(rows, self.of_runs[slots], count)

    @classmethod
    def _from_examples(
        cls, organizations: Flags, people: Flags, rows: np.ndarray, slots: np.ndarray
    ) -> "PartyModel":
        # Five examples of each are assumed, so that a few real ones say little. The clip keeps the column's
        # mix from outweighing a known name.
        base = float(np.clip(np.log((organizations.sum() + 5) / (people.sum() + 5)), -1.5, 1.5))
        in_firms, in_people = (
            np.bincount(slots[is_of_kind[rows]], minlength=1 << _SLOT_BITS)
            for is_of_kind in (organizations, people)
        )
        if not (in_firms.any() and in_people.any()):
            return cls(base)
        floor = 1 / min(in_firms.sum(), in_people.sum())
        odds = np.log((in_firms / in_firms.sum() + floor) / (in_people / in_people.sum() + floor))
        # An n-gram that was seen twice counts half, and a frequent one in full.
        trust = (in_firms + in_people) / (in_firms + in_people + 2)
        return cls(base, (_WEIGHT_OF_AN_NGRAM * trust * odds).astype(np.float32))


def _ngrams(folded: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """For each n-gram in the names: the place of its name, and its slot."""
    starts, content = utf8_buffers(joined(" ", folded, " "))
    text = content[starts[0] : starts[-1]].astype(np.uint32)
    row_of_byte = np.repeat(np.arange(len(folded), dtype=np.int32), np.diff(starts))
    rows, slots, hashes = [], [], np.zeros(len(text), np.uint32)
    for length in range(1, max(_NGRAM_LENGTHS) + 1):
        hashes = (hashes + np.roll(text, 1 - length)) * np.uint32(0x9E3779B1)
        if length in _NGRAM_LENGTHS:
            inside = np.flatnonzero(row_of_byte[: 1 - length] == row_of_byte[length - 1 :])
            rows.append(row_of_byte[inside])
            slots.append(hashes[inside] >> np.uint32(32 - _SLOT_BITS))
    return np.concatenate(rows), np.concatenate(slots)


def _sampled(names: pa.Array) -> pa.Array:
    """Some of the names, chosen by their content so that the order of the rows does not matter."""
    if len(names) <= _MOST_EXAMPLES:
        return names
    starts, content = utf8_buffers(names)
    sums = np.add.reduceat(content[: starts[-1]], starts[:-1], dtype=np.int64)
    return names.filter(pa.array(sums % (len(names) // _MOST_EXAMPLES + 1) == 0))


def clean_party(values: pa.Array, model: PartyModel) -> pa.Array:
    values = without_marks(values)
    as_people = clean_person_name(values)
    # A placeholder for a person's name, such as John Doe, is no firm's name either.
    is_organization = model.is_organization(PartySigns.of(values)) & (lengths(as_people) > 0)
    as_organizations = where(values, is_organization, lambda chosen: _tagged(clean_organization(chosen)))
    return pc.if_else(pa.array(is_organization), as_organizations, as_people)


def reconcile_parties(names: pa.Array) -> pa.Array:
    """Take a name with no sign of a person for a firm's, if the column also holds it with a legal form."""
    is_organization = matches(names, _TAGGED)
    names = where(names, is_organization, reconcile_organizations)
    is_listed = among(names, rewrite(names.filter(pa.array(is_organization)), (_TAGGED, "")))
    return where(
        names,
        is_listed & ~is_organization,
        lambda chosen: where(
            chosen, ~(has_known_given_name(chosen) | has_known_family_name(chosen)), _tagged
        ),
    )


def tell_people(names: pa.Array, is_cleaned: bool) -> tuple[pa.Array, Flags]:
    """The names without their tags, and whether each is a person's. See `Kind.people`."""
    if not is_cleaned:
        folded = fold(names)
        return names, ~PartyModel.of_column(folded).is_organization(PartySigns.of(folded))
    is_person = ~matches(names, _TAGGED)
    bare = rewrite(names, (_TAGGED, ""))
    # Ada Hall Ltd keeps its tag beside Ada Hall, as the firm is not its owner.
    is_taken = among(bare, names.filter(pa.array(is_person)))
    return pc.if_else(pa.array(is_taken), names, bare), is_person


def _readings(values: pa.Array, _given: Conventions) -> list[Clean]:
    return [partial(clean_party, model=PartyModel.of_column(values))]


def _tagged(names: pa.Array) -> pa.Array:
    return where(names, lengths(names) > 0, lambda chosen: joined(chosen, _TAG))


KIND = Kind(
    topic_as_subject=Topic.PARTY,
    readings=_readings,
    real_values=names_like_fillers,
    reconcile=reconcile_parties,
    stem=lambda names: stem_of_organizations(rewrite(joined(" ", names), (f"(?:{_TAG})+$", ""))),
    sexes=sexes_of_titles,
    people=tell_people,
)
