"""Finds names that stand in for a missing one by how they behave, whatever their language.

A stand-in is held by many records that share nothing else, and is not made of common names. The counts
behind that add up over shards of the distinct names, so a cluster takes the same steps.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.columns.arrays import MISSING, among, blank, encode, texts
from cluedin_steward.columns.frames import Flags
from cluedin_steward.fields.field_plan import Columns, FieldPlan
from cluedin_steward.fields.values import FieldValues, commonest_first
from cluedin_steward.kinds.role import Role

# On fewer records, a name's other values cannot show whether they are strangers'.
_FEWEST_RECORDS = 20
# A real name's words recur in other names. Those of a stand-in recur only in its few misspellings.
_MOST_USES = 3
# The records of one real person repeat their other values, and strangers' do not.
_VARIETY_OF_STRANGERS = 0.8
# Among so many names, the words of a frequent real one have nearly always recurred.
_FIRST_NAMES = 100_000


class NameCounts(NamedTuple):
    """Distinct names, each with the number of records whose first name it is."""

    names: pa.Array
    frequencies: np.ndarray
    is_person: Flags | None

    @classmethod
    def of(cls, field: FieldValues) -> "NameCounts":
        frequencies = np.bincount(field.codes[field.is_filled], minlength=len(field.values))
        return cls(field.values, frequencies, field.is_person)

    def take(self, places: np.ndarray) -> "NameCounts":
        is_person = None if self.is_person is None else self.is_person[places]
        return NameCounts(self.names.take(places), self.frequencies[places], is_person)

    def tally(self) -> "NameTally":
        words = len(self.names) + (pc.sum(pc.count_substring(self.names, " ")).as_py() or 0)
        frequent = self.take(np.flatnonzero(self.frequencies >= _FEWEST_RECORDS))
        return NameTally(*np.unique(self.frequencies, return_counts=True), words, frequent)


class NameTally(NamedTuple):
    frequencies: np.ndarray
    names: np.ndarray
    """How many names have each of those frequencies."""
    words: int
    frequent: NameCounts


def without_stand_ins(
    fields: dict[str, FieldValues], plans: Mapping[str, FieldPlan], columns: Columns
) -> dict[str, FieldValues]:
    changed = {}
    for name, field in fields.items():
        if not may_hold_stand_ins(field) or len(field.codes) < _FEWEST_RECORDS:
            continue
        found, placeholders = [], dict(field.placeholders)
        tallies, count = [NameCounts.of(field).tally()], len(field.codes)
        # Uses only add up, so the first few names mostly clear every suspect.
        if not suspects(tallies, count, partial(count_uses, field.values[:_FIRST_NAMES])):
            continue
        by_name = records_with(field, suspects(tallies, count, partial(count_uses, field.values)))
        others = _telling_fields(fields) if by_name else []
        for suspect, records in by_name.items():
            if is_stand_in(
                suspect, [other.codes[records[other.codes[records] != MISSING]] for other in others]
            ):
                found.append(suspect)
                placeholders[as_written(plans[name], columns, records[0])] = len(records)
        if found:
            changed[name] = replace(without_names(field, found), placeholders=commonest_first(placeholders))
    return fields | changed


def may_hold_stand_ins(field: FieldValues) -> bool:
    return field.type in ("person_name", "party") and field.role is None


def identifies_people(field: FieldValues) -> bool:
    """Whether a field's differing values show different people. One author's titles, say, do not."""
    return field.type in ("email", "phone", "address") or field.role in (Role.BIRTH_DATE, Role.TAX_ID)


def is_varied(distinct: int, filled: int) -> bool:
    """Whether strangers would mostly differ in a field with so many values in so many records."""
    return distinct > 0.3 * filled


def suspects(
    tallies: Sequence[NameTally], records: int, uses_of: Callable[[pa.Array], np.ndarray]
) -> list[str]:
    """The frequent names whose words few others use. John Smith is frequent too, but so are its words.

    `uses_of` is `count_uses` for all the table's distinct names.
    """
    names = _far_above_the_rest(tallies, records)
    if not len(names):
        return []
    split = pc.split_pattern(names, " ")
    words, codes = encode(split.flatten())
    most_uses = np.maximum.reduceat(uses_of(words)[codes], split.offsets.to_numpy()[:-1])
    return list(names.filter(pa.array(most_uses <= _MOST_USES)).to_pylist())


def count_uses(names: pa.Array, words: pa.Array) -> np.ndarray:
    """How often each word is in the names, counted only as far as it matters."""
    found = pc.index_in(pc.split_pattern(names, " ").flatten(), words).drop_null().to_numpy()
    return np.bincount(found, minlength=len(words)).clip(max=_MOST_USES + 1).astype(np.uint8)


def records_with(field: FieldValues, names: list[str]) -> dict[str, np.ndarray]:
    """The records whose first value is each of these names, for those that have any."""
    if not names:
        return {}
    records = np.flatnonzero(np.append(among(field.values, names), False)[field.codes])
    records = records[np.argsort(field.codes[records], kind="stable")]
    codes, starts = np.unique(field.codes[records], return_index=True)
    return dict(zip(field.values.take(codes).to_pylist(), np.split(records, starts[1:]), strict=False))


def is_stand_in(name: str, other_values: Sequence[np.ndarray]) -> bool:
    """Whether its records differ in what identifies a person. If nothing does, one word is no full name."""
    varieties = [len(np.unique(values)) / len(values) for values in other_values if len(values) >= 10]
    return min(varieties) > _VARIETY_OF_STRANGERS if varieties else len(set(name.split(" "))) == 1


def as_written(plan: FieldPlan, columns: Columns, record: int) -> str:
    return " ".join(filter(None, dict.fromkeys(columns[name][record].as_py() for name in plan.columns)))


def without_names(field: FieldValues, names: list[str]) -> FieldValues:
    return field.with_values(blank(field.values, among(field.values, names))) if names else field


def _telling_fields(fields: dict[str, FieldValues]) -> list[FieldValues]:
    identifying = filter(identifies_people, fields.values())
    return [field for field in identifying if is_varied(len(field.values), int(field.is_filled.sum()))]


def _far_above_the_rest(tallies: Sequence[NameTally], records: int) -> pa.Array:
    frequencies, counts = (np.concatenate([tally[at] for tally in tallies]) for at in (0, 1))
    # Single words, such as surnames, are all unlike each other.
    if not counts.any() or sum(tally.words for tally in tallies) < 1.5 * counts.sum():
        return texts([])
    order = np.argsort(frequencies)
    middle = np.searchsorted(counts[order].cumsum(), (counts.sum() - np.arange(2)) // 2, side="right")
    least, found = 10 * frequencies[order[middle]].mean(), []
    for names, frequency, is_person in (tally.frequent for tally in tallies):
        # A chain's branches share a name and nothing else, so a firm's must be far more frequent still.
        may_be_one = True if is_person is None else is_person | (frequency > 0.05 * records)
        found.append(names.filter(pa.array((frequency >= least) & may_be_one)))
    return pa.concat_arrays(found)
