"""Finds names that stand in for a missing one by how they behave, whatever their language."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.arrays import MISSING, blank, encode
from cluedin_steward.fields.values import FieldValues
from cluedin_steward.kinds.role import Role

_FEWEST_RECORDS = 20
_MOST_USES = 3
# The records of one real person repeat their other values, and strangers' do not.
_VARIETY_OF_STRANGERS = 0.8


def without_stand_ins(
    fields: dict[str, FieldValues], columns: Mapping[str, Sequence[pa.Array]]
) -> dict[str, FieldValues]:
    """The field without its stand-in names.

    A stand-in is held by many records that share nothing else, and is not made of common names.
    """
    changed = {}
    for name, field in fields.items():
        if may_hold_stand_ins(field.type) and field.role is None:
            others = list(filter(identifies_people, fields.values()))
            suspects = _suspects(field).items()
            if found := [
                code for code, alone in suspects if _is_stand_in(field.codes == code, alone, others)
            ]:
                changed[name] = _without(field, found, columns[name])
    return fields | changed


def may_hold_stand_ins(field_type: str) -> bool:
    return field_type in ("person_name", "party")


def identifies_people(field: FieldValues) -> bool:
    """Whether a field's differing values show different people. One author's titles, say, do not."""
    return field.type in ("email", "phone", "address") or field.role in (Role.BIRTH_DATE, Role.TAX_ID)


def _suspects(field: FieldValues) -> dict[int, bool]:
    """The frequent names whose words few others use, and whether each has only one word.

    John Smith is frequent too, but so are its words.
    """
    counts = np.bincount(field.codes[field.codes != MISSING], minlength=len(field.values))
    if counts.max(initial=0) < _FEWEST_RECORDS:
        return {}
    words = pc.split_pattern(field.values, " ")
    if len(words.flatten()) < 1.5 * len(counts):  # Single words, such as surnames, are all unlike each other.
        return {}
    _, codes = encode(words.flatten())
    uses = np.bincount(codes)
    is_frequent = counts >= max(_FEWEST_RECORDS, 10 * np.median(counts))
    # A chain's branches share a name and nothing else, so an organisation must be far more frequent still.
    if field.is_person is not None:
        is_frequent &= field.is_person | (counts > 0.05 * len(field.codes))
    starts = words.offsets.to_numpy()
    own_words = {int(code): codes[starts[code] : starts[code + 1]] for code in np.flatnonzero(is_frequent)}
    return {code: len(set(own)) == 1 for code, own in own_words.items() if uses[own].max() <= _MOST_USES}


def _is_stand_in(chosen: np.ndarray, is_one_word: bool, others: list[FieldValues]) -> bool:
    """Whether the records differ in what identifies a person. If nothing does, one word is no full name."""
    varieties = []
    for other in others:
        codes = other.codes[chosen & (other.codes != MISSING)]
        if len(codes) >= 10 and len(other.values) > 0.3 * np.count_nonzero(other.codes != MISSING):
            varieties.append(len(np.unique(codes)) / len(codes))
    return min(varieties) > _VARIETY_OF_STRANGERS if varieties else is_one_word


def _without(field: FieldValues, stand_ins: list[int], columns: Sequence[pa.Array]) -> FieldValues:
    is_stand_in = np.isin(np.arange(len(field.values)), stand_ins)
    placeholders = dict(field.placeholders)
    for code in stand_ins:
        records = np.flatnonzero(field.codes == code)
        written = " ".join(filter(None, dict.fromkeys(column[records[0]].as_py() for column in columns)))
        placeholders[written] = len(records)
    return replace(field.with_values(blank(field.values, is_stand_in)), placeholders=placeholders)
