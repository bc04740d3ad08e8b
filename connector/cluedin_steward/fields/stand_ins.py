"""Finds names that stand in for a missing one by how they behave, whatever their language."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.arrays import MISSING, blank, encode
from cluedin_steward.fields.values import FieldValues

_FEWEST_RECORDS = 20
# The records of one real person repeat their other values, and strangers' do not.
_VARIETY_OF_STRANGERS = 0.8


def without_stand_ins(
    fields: dict[str, FieldValues], columns: Mapping[str, Sequence[pa.Array]]
) -> dict[str, FieldValues]:
    """A stand-in is held by many records that share nothing else, and is not made of common names."""
    changed = {}
    for name, field in fields.items():
        if may_hold_stand_ins(field.type) and field.role is None:
            others = [other for other in fields.values() if other is not field]
            if found := [code for code in _suspects(field) if _are_strangers(field.codes == code, others)]:
                changed[name] = _without(field, found, columns[name])
    return fields | changed


def may_hold_stand_ins(field_type: str) -> bool:
    return field_type in ("person_name", "party")


def _suspects(field: FieldValues) -> list[int]:
    """The frequent names whose words no other name uses. John Smith is frequent, but so are its words."""
    counts = np.bincount(field.codes[field.codes != MISSING], minlength=len(field.values))
    if counts.max(initial=0) < _FEWEST_RECORDS:
        return []
    words = pc.split_pattern(field.values, " ")
    owners = pc.list_parent_indices(words).to_numpy()
    if len(owners) < 1.5 * len(counts):  # Single words, such as surnames, are all unlike each other.
        return []
    _, codes = encode(words.flatten())
    has_common_word = np.bincount(owners, np.bincount(codes)[codes] > 1, len(counts)) > 0
    is_suspect = (counts >= max(_FEWEST_RECORDS, 10 * np.median(counts))) & ~has_common_word
    # A chain's branches share a name and nothing else, so an organisation must be far more frequent still.
    if field.is_person is not None:
        is_suspect &= field.is_person | (counts > 0.05 * len(field.codes))
    return np.flatnonzero(is_suspect).tolist()


def _are_strangers(chosen: np.ndarray, others: list[FieldValues]) -> bool:
    """Whether the records differ in each field that tells records apart."""
    varieties = []
    for other in others:
        codes = other.codes[chosen & (other.codes != MISSING)]
        if len(other.values) > 0.3 * np.count_nonzero(other.codes != MISSING) and len(codes) >= 10:
            varieties.append(len(np.unique(codes)) / len(codes))
    return bool(varieties) and float(np.median(varieties)) > _VARIETY_OF_STRANGERS


def _without(field: FieldValues, stand_ins: list[int], columns: Sequence[pa.Array]) -> FieldValues:
    is_stand_in = np.isin(np.arange(len(field.values)), stand_ins)
    placeholders = dict(field.placeholders)
    for code in stand_ins:
        records = np.flatnonzero(field.codes == code)
        written = " ".join(filter(None, dict.fromkeys(column[records[0]].as_py() for column in columns)))
        placeholders[written] = len(records)
    return replace(field.with_values(blank(field.values, is_stand_in)), placeholders=placeholders)
