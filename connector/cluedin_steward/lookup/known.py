"""The records of an index, in segments that never change. A change makes a new set of segments."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.columns.arrays import (
    MISSING,
    blank,
    flags,
    joined,
    lengths,
    or_else,
    texts,
    utf8_buffers,
)
from cluedin_steward.columns.frames import TEXT, Flags, Indexes
from cluedin_steward.fields.alternatives import Alternatives
from cluedin_steward.fields.recipe import join_columns
from cluedin_steward.fields.values import Fields, FieldValues, stack_field, stack_fields, stacked_sexes
from cluedin_steward.kinds.comparing.spelling import Bytes, Hashes, Offsets
from cluedin_steward.lookup.postings import Postings, entries_of_records, hashes_of_texts, keys_in
from cluedin_steward.runtime.compiled import kernel

ValueSources = dict[str, Alternatives]
"""For each value that is shown, in order, the columns that a new record may have it in."""

_END_OF_A_VALUE = "\0"


class Shown(NamedTuple):
    """What a look-up shows of each record. A record's values are one text, which is quick to fetch."""

    entity_ids: pa.Array
    golden: pa.Array
    values: pa.Array
    """Only of grouped records. They take the place of golden values that leave with another member."""

    @classmethod
    def alone(cls, ids: pa.Array, columns: Mapping[str, pa.Array], sources: ValueSources) -> "Shown":
        """Of records that are each an entity, under the record's own id."""
        nothing = pa.repeat(pa.scalar("", TEXT), len(ids))

        def first_held(alternatives: Alternatives) -> pa.Array:
            held = nothing
            for names in alternatives:
                held = or_else(held, join_columns([columns.get(name, nothing) for name in names]))
            return held

        return cls(ids, as_one_text(map(first_held, sources.values())), nothing)

    def take(self, rows: Indexes) -> "Shown":
        return Shown._make(part.take(rows) for part in self)

    @classmethod
    def stacked(cls, parts: Sequence["Shown"]) -> "Shown":
        return cls._make(map(pa.concat_arrays, zip(*parts, strict=True)))

    def in_place_of(self, earlier: "Shown", places: pa.Array) -> "Shown":
        """Each stays in the entity of the record at its place in `earlier`, if it has one."""
        was = earlier.take(places)
        is_alone = lengths(was.values) == 0
        golden = or_else(blank(was.golden.fill_null(""), is_alone), self.golden)
        return Shown(pc.coalesce(was.entity_ids, self.entity_ids), golden, blank(self.golden, is_alone))

    def with_only_held_values(self) -> "Shown":
        """For whole entities that have lost a member: no golden value stays that none of the others has."""
        entity_ids, golden, record_values = (part.to_pylist() for part in self)
        members: dict[str, list[list[str]]] = {}
        for entity_id, earlier, values in zip(entity_ids, golden, record_values, strict=True):
            members.setdefault(entity_id, [values_in(earlier)]).append(values_in(values))
        replaced = {
            entity_id: "".join(
                (earlier if earlier and earlier in held else next(filter(None, held), "")) + _END_OF_A_VALUE
                for earlier, *held in zip(*rows, strict=True)
            )
            for entity_id, rows in members.items()
        }
        return self._replace(golden=texts(map(replaced.__getitem__, entity_ids)))


def as_one_text(columns: Iterable[pa.Array]) -> pa.Array:
    """It is never empty, so an empty one can stand for no values at all."""
    values = (pc.replace_substring(column.fill_null(""), _END_OF_A_VALUE, "\ufffd") for column in columns)
    return joined(*values, "", separator=_END_OF_A_VALUE)


def values_in(text: str) -> list[str]:
    return text.split(_END_OF_A_VALUE)[:-1]


Traits = dict[str, np.ndarray]
"""What the rules' filters keep of each value, by name."""
# A look-up shows one record of each entity, so a few of them are enough to score.
_MOST_OF_AN_ENTITY = 8


class CleanedRecords(NamedTuple):
    ids: pa.Array
    fields: Fields
    variants: Fields
    """For each field that is standardised by its whole column: the same entries, as they were before that."""
    shown: Shown

    def take(self, rows: Indexes) -> "CleanedRecords":
        fields, variants = ({name: field.take(rows) for name, field in part.items()} for part in self[1:3])
        return CleanedRecords(self.ids.take(rows), fields, variants, self.shown.take(rows))

    @classmethod
    def stacked(cls, parts: Sequence["CleanedRecords"]) -> "CleanedRecords":
        ids, fields, variants, shown = zip(*parts, strict=True)
        return cls(pa.concat_arrays(ids), stack_fields(fields), stack_fields(variants), Shown.stacked(shown))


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
        # A value has one variant for all its records, which may be how a removed one spelt it.
        for name, variants in kept.variants.items():
            is_filled, field = variants.entry_codes >= 0, kept.fields[name]
            canonical = np.zeros(len(variants.values), np.int32)
            canonical[variants.entry_codes[is_filled]] = field.entry_codes[is_filled]
            is_theirs = pc.is_in(variants.values, removed.variants[name].values)
            kept.variants[name] = replace(
                variants, values=pc.if_else(is_theirs, field.values.take(canonical), variants.values)
            )
        return kept

    def rows_of_ids(self, ids: pa.Array) -> Indexes:
        return self._rows_under("id", ids, self.records.ids)

    def rows_of_entities(self, entity_ids: pa.Array) -> Indexes:
        return self._rows_under("entity", entity_ids, self.records.shown.entity_ids)

    def _rows_under(self, space: str, wanted: pa.Array, held: pa.Array) -> Indexes:
        rows, places = self.postings.blocks(_keys(space, wanted)).rows()
        return self.present(rows[flags(pc.equal(held.take(rows), wanted.take(places)))])

    def without(self, rows: Indexes) -> "Segment":
        if not len(rows):
            return self
        is_removed = np.zeros(len(self), np.bool_) if self.is_removed is None else self.is_removed.copy()
        is_removed[rows] = True
        return replace(self, is_removed=is_removed)


@dataclass(frozen=True)
class KnownRecords:
    """The indexed records. A record's place counts through all the segments, removed records included."""

    segments: tuple[Segment, ...]

    @cached_property
    def starts(self) -> list[int]:
        return np.cumsum([0, *map(len, self.segments)]).tolist()

    @cached_property
    def count(self) -> int:
        removed = (segment.is_removed for segment in self.segments if segment.is_removed is not None)
        return self.starts[-1] - sum(int(np.count_nonzero(flags_of_segment)) for flags_of_segment in removed)

    @cached_property
    def is_grouped(self) -> Flags:
        return np.concatenate(
            [np.diff(utf8_buffers(each.records.shown.values)[0]) > 0 for each in self.segments]
        )

    def places(self, rows_of: Callable[[Segment], Indexes]) -> Indexes:
        """The rows that the function picks in each segment, less the removed ones."""
        placed = zip(self.segments, self.starts, strict=False)
        return np.concatenate(
            [segment.present(rows_of(segment)) + np.int32(start) for segment, start in placed]
        )

    def split(self, places: Indexes) -> Iterator[tuple[CleanedRecords, Indexes]]:
        """The records of each segment that has some of these sorted places, and its rows of them."""
        cuts = places.searchsorted(self.starts).tolist()
        for segment, start, first, end in zip(self.segments, self.starts, cuts, cuts[1:], strict=False):
            if first < end:
                yield segment.records, places[first:end] - np.int32(start)

    def below(self, query: Fields, places: Indexes) -> Fields:
        """The query's fields, with those of the records at these sorted places below it."""
        parts = list(self.split(places))
        if len(parts) == 1:
            return {name: stacked_below(query[name], parts[0][0].fields[name], parts[0][1]) for name in query}
        return stack_fields(
            [query, *({name: each.fields[name].take(rows) for name in query} for each, rows in parts)]
        )

    def texts_at(self, places: Sequence[int], column: Callable[[CleanedRecords], pa.Array]) -> list[str]:
        """For a few places, in any order."""
        columns, starts = [column(segment.records) for segment in self.segments], self.starts
        segments = (bisect_right(starts, place) - 1 for place in places)
        return [columns[at][place - starts[at]].as_py() for place, at in zip(places, segments, strict=True)]

    def records_where(self, rows_of: Callable[[Segment], Indexes]) -> CleanedRecords:
        return CleanedRecords.stacked([each.records.take(rows_of(each)) for each in self.segments])

    def shown_of(self, ids: pa.Array) -> tuple[pa.Array, Shown]:
        """Those of the ids that are known, in any order, and what is shown of them."""
        found = [(each.records, each.rows_of_ids(ids)) for each in self.segments]
        held = pa.concat_arrays([records.ids.take(rows) for records, rows in found])
        return held, Shown.stacked([records.shown.take(rows) for records, rows in found])

    def members(self, entity_ids: Sequence[str]) -> dict[str, list[int]]:
        """The places of each entity's records."""
        wanted, found = texts(entity_ids), {entity_id: list[int]() for entity_id in entity_ids}
        keys = _keys("entity", wanted)
        for segment, start in zip(self.segments, self.starts, strict=False):
            held = segment.records.shown.entity_ids
            for row in np.unique(segment.present(segment.postings.blocks(keys).rows()[0])).tolist():
                found.get(held[row].as_py(), []).append(start + row)
        return found

    def few_of_each_entity(self, best_first: Indexes, count: int) -> Indexes:
        """The first `count`, passing over most of a large entity, which would leave no room for others."""
        if np.count_nonzero(self.is_grouped[best_first[:count]]) <= _MOST_OF_AN_ENTITY:
            return best_first[:count]
        kept, seen = list[int](), Counter[str]()
        for start in range(0, len(best_first), count):
            places = best_first[start : start + count].tolist()
            for place, entity_id in zip(places, self.texts_at(places, entity_ids_of), strict=True):
                seen[entity_id] += 1
                kept += [place] * (seen[entity_id] <= _MOST_OF_AN_ENTITY)
            if len(kept) >= count:
                break
        return np.array(kept[:count], np.int32)

    def without(self, ids: pa.Array) -> "KnownRecords":
        return KnownRecords(tuple(segment.without(segment.rows_of_ids(ids)) for segment in self.segments))

    def with_added(
        self, records: CleanedRecords, segment_of: Callable[[CleanedRecords], Segment]
    ) -> "KnownRecords":
        """With a new segment. Each is kept over twice the size of the next, so that there are few."""
        segments, parts = list(self.segments), [records]
        while segments and len(segments[-1]) <= 2 * sum(len(part.ids) for part in parts):
            parts.insert(0, segments.pop().present_records())
        return KnownRecords((*segments, segment_of(CleanedRecords.stacked(parts))))

    def all_records(self) -> CleanedRecords:
        return CleanedRecords.stacked([segment.present_records() for segment in self.segments])


def entity_ids_of(records: CleanedRecords) -> pa.Array:
    return records.shown.entity_ids


def id_entries(records: CleanedRecords) -> list[Hashes]:
    spaces = {"id": records.ids, "entity": records.shown.entity_ids}
    return [entries_of_records(_keys(space, ids)) for space, ids in spaces.items()]


def _keys(space: str, ids: pa.Array) -> Hashes:
    return keys_in(space, hashes_of_texts(ids))


def stacked_below(query: FieldValues, field: FieldValues, rows: Indexes) -> FieldValues:
    """A field with the query as its first record, followed by these rows.

    It equals `stack_field([query, field.take(rows)])`. The usual case, in which each record has just one
    value, takes a single compiled step.
    """
    if any(part is not None for part in (query.further, field.further, field.vectors, field.is_person)):
        return stack_field([query, field.take(rows)])
    offsets, data, codes = _gathered(
        *utf8_buffers(query.values), *utf8_buffers(field.values), field.codes[rows]
    )
    values = pa.Array.from_buffers(TEXT, len(offsets) - 1, [None, pa.py_buffer(offsets), pa.py_buffer(data)])
    sexes = stacked_sexes([(query.sexes, 1), (None if field.sexes is None else field.sexes[rows], len(rows))])
    return FieldValues(field.name, field.type, values, codes, sexes=sexes, role=field.role)


@kernel
def _gathered(
    query_offsets: Offsets, query: Bytes, offsets: Offsets, data: Bytes, codes: Indexes
) -> tuple[Offsets, Bytes, Indexes]:
    """The distinct values of the query and of these codes, and the new codes. The query's is the first."""
    count, size = len(query_offsets) - 1, query_offsets[-1] - query_offsets[0]
    room = size
    for code in codes:
        room += 0 if code == MISSING else offsets[code + 1] - offsets[code]
    ends, text = np.zeros(len(codes) + 2, np.int64), np.empty(room, np.uint8)
    for place in range(size):
        text[place] = query[query_offsets[0] + place]
    ends[count], new_codes = size, np.full(len(codes) + 1, MISSING, np.int32)
    new_codes[0], last, new_code = count - 1, MISSING, MISSING
    for place in np.argsort(codes):
        code, start = codes[place], ends[count]
        if code != MISSING and code != last:
            length = offsets[code + 1] - offsets[code]
            is_the_query = length == size
            for at in range(length):
                text[start + at] = data[offsets[code] + at]
                is_the_query = is_the_query and text[start + at] == text[at]
            last, new_code = code, 0 if is_the_query else count
            if not is_the_query:
                count += 1
                ends[count] = start + length
        new_codes[place + 1] = MISSING if code == MISSING else new_code
    return ends[: count + 1], text, new_codes
