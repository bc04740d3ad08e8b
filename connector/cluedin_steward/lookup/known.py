"""The records of an index, in segments that never change. A change makes a new set of segments."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.arrays import flags
from cluedin_steward.frames import Flags, Indexes
from cluedin_steward.kinds.comparing.spelling import Hashes
from cluedin_steward.lookup.postings import Postings, entries_of_records, hashes_of_texts, keys_in
from cluedin_steward.lookup.stacking import Fields, part_to_stack, stack_fields

Traits = dict[str, np.ndarray]
"""What the rules' sieves keep of each value, by name."""


class CleanedRecords(NamedTuple):
    ids: pa.Array
    fields: Fields
    drafts: Fields
    """For each field that its whole column mends: the same entries, as they were before the mending."""

    def take(self, rows: Indexes) -> "CleanedRecords":
        fields, drafts = ({name: own.take(rows) for name, own in part.items()} for part in self[1:])
        return CleanedRecords(self.ids.take(rows), fields, drafts)

    @classmethod
    def stacked(cls, parts: Sequence["CleanedRecords"]) -> "CleanedRecords":
        ids, fields, drafts = zip(*parts, strict=True)
        return cls(pa.concat_arrays(ids), stack_fields(fields), stack_fields(drafts))


@dataclass(frozen=True)
class Segment:
    records: CleanedRecords
    postings: Postings
    traits: Traits
    is_removed: Flags | None = None

    def __len__(self) -> int:
        return len(self.records.ids)

    def present(self, rows: Indexes) -> Indexes:
        return rows if self.is_removed is None else rows[~self.is_removed[rows]]

    def present_records(self) -> CleanedRecords:
        if self.is_removed is None:
            return self.records
        kept, removed = (
            self.records.take(np.flatnonzero(rows).astype(np.int32))
            for rows in (~self.is_removed, self.is_removed)
        )
        # A value has one draft for all its records, which may be how a removed one spelt it.
        for name, drafts in kept.drafts.items():
            is_filled, field = drafts.entry_codes >= 0, kept.fields[name]
            mended = np.zeros(len(drafts.values), np.int32)
            mended[drafts.entry_codes[is_filled]] = field.entry_codes[is_filled]
            is_theirs = pc.is_in(drafts.values, removed.drafts[name].values)
            kept.drafts[name] = replace(
                drafts, values=pc.if_else(is_theirs, field.values.take(mended), drafts.values)
            )
        return kept

    def rows_of_ids(self, ids: pa.Array) -> Indexes:
        rows, places = self.postings.blocks(_id_keys(ids)).rows()
        return self.present(rows[flags(pc.equal(self.records.ids.take(rows), ids.take(places)))])

    def without(self, rows: Indexes) -> "Segment":
        if not len(rows):
            return self
        is_removed = np.zeros(len(self), np.bool_) if self.is_removed is None else self.is_removed.copy()
        is_removed[rows] = True
        return replace(self, is_removed=is_removed)


Filing = Callable[[CleanedRecords], Segment]


@dataclass(frozen=True)
class KnownRecords:
    """The indexed records. A record's place counts through all the segments, removed records included."""

    segments: tuple[Segment, ...]

    @cached_property
    def starts(self) -> list[int]:
        return np.cumsum([0, *map(len, self.segments)]).tolist()

    @cached_property
    def count(self) -> int:
        removed = (own.is_removed for own in self.segments if own.is_removed is not None)
        return self.starts[-1] - sum(int(np.count_nonzero(own)) for own in removed)

    def places(self, rows_of: Callable[[Segment], Indexes]) -> Indexes:
        """The rows that the function picks in each segment, less the removed ones."""
        own = zip(self.segments, self.starts, strict=False)
        return np.concatenate([segment.present(rows_of(segment)) + np.int32(start) for segment, start in own])

    def split(self, places: Indexes) -> Iterator[tuple[CleanedRecords, Indexes]]:
        """The records of each segment that has some of these sorted places, and its rows of them."""
        cuts = places.searchsorted(self.starts).tolist()
        for segment, start, first, end in zip(self.segments, self.starts, cuts, cuts[1:], strict=False):
            if first < end:
                yield segment.records, places[first:end] - np.int32(start)

    def below(self, query: Fields, places: Indexes) -> Fields:
        """The query's fields, with those of the records at these sorted places below it."""
        taken = (
            {name: part_to_stack(own.fields[name], rows) for name in query}
            for own, rows in self.split(places)
        )
        return stack_fields([query, *taken])

    def ids_at(self, places: Indexes) -> list[str]:
        segments = np.searchsorted(self.starts, places, side="right") - 1
        own = zip(places.tolist(), segments.tolist(), strict=True)
        return [self.segments[at].records.ids[place - self.starts[at]].as_py() for place, at in own]

    def without(self, ids: pa.Array) -> "KnownRecords":
        return KnownRecords(tuple(segment.without(segment.rows_of_ids(ids)) for segment in self.segments))

    def with_added(self, records: CleanedRecords, file: Filing) -> "KnownRecords":
        """With a new segment. Each is kept over twice the size of the next, so that there are few."""
        segments, parts = list(self.segments), [records]
        while segments and len(segments[-1]) <= 2 * sum(len(part.ids) for part in parts):
            parts.insert(0, segments.pop().present_records())
        return KnownRecords((*segments, file(CleanedRecords.stacked(parts))))

    def all_records(self) -> CleanedRecords:
        return CleanedRecords.stacked([segment.present_records() for segment in self.segments])


def id_entries(ids: pa.Array) -> Hashes:
    return entries_of_records(_id_keys(ids))


def _id_keys(ids: pa.Array) -> Hashes:
    return keys_in("id", hashes_of_texts(ids))
