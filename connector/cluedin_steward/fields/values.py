"""One field of every record, ready to compare.

A field is dictionary-encoded: it lists each distinct value once, and a record has the place of its value in
that list, called its code. A record may have several values. Each value of each record is called an entry.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from cluedin_steward.columns.arrays import MISSING, encode, encode_filled
from cluedin_steward.columns.frames import Flags, Indexes
from cluedin_steward.kinds.role import Role


class FurtherValues(NamedTuple):
    """The values that records have besides their first: a row for each, ordered by record."""

    records: Indexes
    codes: Indexes


@dataclass(frozen=True)
class FieldValues:
    name: str
    type: str
    values: pa.Array
    """The distinct cleaned values: never null, never empty."""
    codes: Indexes
    """For each record, the place of its first value in `values`, or MISSING."""
    placeholders: dict[str, int] = field(default_factory=dict)
    """The values that were taken for missing, as written, with the number of records that had each."""
    vectors: NDArray[np.float32] | None = None
    """For an embedding field, a unit-length row for each of `values`."""
    sexes: Indexes | None = None
    """For each record, what `sexes_of_titles` reads: Mr, Mrs, or a twin's place. Indexes store this name."""
    further: FurtherValues | None = None
    """None if no record holds several values."""
    role: Role | None = None
    """The role that the job gives, or else the one that the field's name does."""
    is_person: Flags | None = None
    """For a party: whether each of `values` names a person, and not an organisation."""

    def of_records(self, records: Indexes) -> pa.Array:
        """The first cleaned value of each of these records, null where it is missing."""
        return values_at(self.values, self.codes[records])

    @property
    def is_filled(self) -> Flags:
        return self.codes != MISSING

    @cached_property
    def entry_codes(self) -> Indexes:
        """The code of each entry: every record's first, and then the further ones."""
        return self.codes if self.further is None else np.concatenate([self.codes, self.further.codes])

    def entry_records(self) -> Indexes:
        """The record of each of the `entry_codes`."""
        records = np.arange(len(self.codes), dtype=np.int32)
        return records if self.further is None else np.concatenate([records, self.further.records])

    def further_counts(self) -> NDArray[np.int64]:
        records = self.codes[:0] if self.further is None else self.further.records
        return np.bincount(records, minlength=len(self.codes))

    def entries_of(self, records: Indexes) -> tuple[NDArray[np.int64], Indexes]:
        """For each entry of these records: its record's place in `records`, and its own in `entry_codes`."""
        if self.further is None:
            return np.arange(len(records)), records
        starts, ends = (np.searchsorted(self.further.records, records, side) for side in ("left", "right"))
        counts = 1 + ends - starts
        places = np.arange(len(records)).repeat(counts)
        nth = np.arange(len(places)) - (counts.cumsum() - counts)[places]
        further = len(self.codes) + starts[places] + nth - 1
        return places, np.where(nth == 0, records[places], further).astype(np.int32)

    def take(self, records: Indexes) -> "FieldValues":
        """The field of a table of just these records, with only the values that they hold."""
        places, entries = self.entries_of(records)
        codes = self.entry_codes[entries]
        used = _distinct(codes)
        codes = np.where(codes == MISSING, MISSING, np.searchsorted(used, codes)).astype(np.int32)
        is_further = entries >= len(self.codes)
        further = FurtherValues(places[is_further].astype(np.int32), codes[is_further])
        return replace(
            self.of_values(used),
            codes=codes[~is_further],
            sexes=None if self.sexes is None else self.sexes[records],
            further=further if is_further.any() else None,
        )

    def of_values(self, places: Indexes) -> "FieldValues":
        """With only the values at these places. The codes are then stale, and the caller replaces them."""
        return replace(
            self,
            values=self.values.take(places),
            vectors=None if self.vectors is None else self.vectors[places],
            is_person=None if self.is_person is None else self.is_person[places],
        )

    def recoded(self, new_codes: Indexes) -> "FieldValues":
        """With each code replaced by its entry in `new_codes`, which keeps different values different."""
        further = self.further and self.further._replace(codes=new_codes[self.further.codes])
        return replace(self, codes=np.append(new_codes, np.int32(MISSING))[self.codes], further=further)

    def in_order(self, places: np.ndarray) -> "FieldValues":
        """The same field, with its values in this order."""
        return self.of_values(places.astype(np.int32)).recoded(np.argsort(places).astype(np.int32))

    def with_values(self, changed: pa.Array) -> "FieldValues":
        """With each value replaced. Those that became equal are one value, and the empty ones are missing."""
        _, places = encode_filled(changed, np.arange(len(changed), dtype=np.int32))
        kept, first_places = np.unique(places, return_index=True)
        field = replace(self, values=changed).of_values(first_places[kept != MISSING].astype(np.int32))
        codes = np.append(places, np.int32(MISSING))[self.entry_codes]
        if self.further is None:
            return replace(field, codes=codes)
        records, entries = self.entries_of(np.arange(len(self.codes), dtype=np.int32))
        first, further = first_and_further(records, codes[entries], len(self.codes))
        return replace(field, codes=first, further=further)

    def all_of_records(self, records: Indexes) -> pa.Array:
        """All the cleaned values of each of these records, with "; " between them. Null where missing."""
        if self.further is None:
            return self.of_records(records)
        places, entries = self.entries_of(records)
        starts = np.searchsorted(places, np.arange(len(records) + 1))
        lists = pa.LargeListArray.from_arrays(starts, values_at(self.values, self.entry_codes[entries]))
        return pc.binary_join(lists, pa.scalar("; ", self.values.type))


Fields = dict[str, FieldValues]


def stack_fields(parts: Sequence[Fields]) -> Fields:
    return {name: stack_field([part[name] for part in parts]) for name in parts[0]}


def stack_field(parts: Sequence[FieldValues]) -> FieldValues:
    """The field of a table that has the records of all the parts, one part after another."""
    if len(parts) == 1:
        return parts[0]
    values, places = encode(pa.concat_arrays([part.values for part in parts]))
    codes, further, value_start, record_start = [], [], 0, 0
    for part in parts:
        new_codes = np.append(places[value_start : value_start + len(part.values)], np.int32(MISSING))
        codes.append(new_codes[part.codes])
        if part.further:
            further.append((part.further.records + np.int32(record_start), new_codes[part.further.codes]))
        value_start, record_start = value_start + len(part.values), record_start + len(part.codes)
    return replace(
        parts[0],
        values=values,
        codes=np.concatenate(codes),
        further=FurtherValues(*map(np.concatenate, zip(*further, strict=True))) if further else None,
        vectors=_for_distinct_values([part.vectors for part in parts], places),
        is_person=_for_distinct_values([part.is_person for part in parts], places),
        sexes=stacked_sexes([(part.sexes, len(part.codes)) for part in parts]),
    )


def _for_distinct_values(parts: Sequence[np.ndarray | None], places: Indexes) -> np.ndarray | None:
    """A vector or a flag for each distinct value, from the last part that has the value."""
    # A model gives a part with no values vectors of no width, which could not be concatenated.
    filled = [part for part in parts if part is not None and len(part)]
    if not filled:
        return next((part for part in parts if part is not None), None)
    last_places = np.zeros(places.max() + 1, np.int64)
    np.maximum.at(last_places, places, np.arange(len(places)))
    return np.concatenate(filled)[last_places]


def first_and_further(
    records: np.ndarray, codes: Indexes, count: int
) -> tuple[Indexes, FurtherValues | None]:
    """The `codes` and `further` of `count` records, from each entry's record and code.

    The entries must be in order of record. Missing ones, and repeats within a record, are dropped.
    """
    records, codes = records[codes != MISSING], codes[codes != MISSING]
    is_first = np.diff(records, prepend=-1) != 0
    first = np.full(count, MISSING, np.int32)
    first[records[is_first]] = codes[is_first]
    is_other = codes != first[records]
    records, codes = records[is_other].astype(np.int32), codes[is_other]
    kept = np.sort(np.unique(records.astype(np.int64) << 32 | codes, return_index=True)[1])
    return first, FurtherValues(records[kept], codes[kept]) if len(kept) else None


def stacked_sexes(runs: Sequence[tuple[Indexes | None, int]]) -> Indexes | None:
    """One array from the `sexes` and the size of each run of records. A run with no titles gives None."""
    if all(sexes is None for sexes, _ in runs):
        return None
    return np.concatenate(
        [np.full(size, MISSING, np.int32) if sexes is None else sexes for sexes, size in runs]
    )


def commonest_first(placeholders: Mapping[str, int]) -> dict[str, int]:
    return dict(sorted(placeholders.items(), key=lambda item: (-item[1], item[0])))


def _distinct(codes: Indexes) -> Indexes:
    ordered = np.sort(codes)
    return ordered[np.diff(ordered, prepend=MISSING) > 0]


def values_at(values: pa.Array, codes: Indexes) -> pa.Array:
    """The value of each code, null for MISSING."""
    return values.take(pa.array(codes, mask=codes == MISSING))
