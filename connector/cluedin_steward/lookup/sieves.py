"""For each condition of a rule, a quick test that passes every known value for which the condition holds."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.arrays import MISSING, texts
from cluedin_steward.fields.values import FieldValues
from cluedin_steward.frames import Flags, Indexes
from cluedin_steward.job import Condition
from cluedin_steward.kinds.comparing.spelling import Hashes
from cluedin_steward.lookup.known import Segment, Traits
from cluedin_steward.lookup.postings import Blocks, entries_of_values, hashes_of_texts, keys_in
from cluedin_steward.lookup.stacking import entry_records
from cluedin_steward.workers import ThisThread, Workers

_LEAST_METRES_IN_A_DEGREE = 110_000
_ROOM_FOR_ROUNDING = 1e-9


class Sieve:
    """A quick test for one condition. This base class passes every value."""

    cost = 3

    def __init__(self, name: str, condition: Condition) -> None:
        self.name, self.condition = name, condition

    def entries(self, field: FieldValues) -> Iterator[Hashes]:
        return iter(())

    def traits(self, field: FieldValues, workers: Workers) -> Traits:
        return {}

    def sift(self, segment: Segment, query: FieldValues, rows: Indexes | None) -> Indexes:
        """Those of the sorted rows that pass, where None stands for all."""
        field = segment.records.fields[query.name]
        if rows is None:
            passes = np.append(self._passes(segment, query, slice(None)), False)[field.entry_codes]
            return np.unique(entry_records(field)[passes]) if field.further else _rows(passes)
        places, entries = field.entries_of(rows)
        codes = field.entry_codes[entries]
        is_filled = codes != MISSING
        return rows[np.unique(places[is_filled][self._passes(segment, query, codes[is_filled])])]

    def _passes(self, segment: Segment, query: FieldValues, codes: Indexes | slice) -> Flags:
        return np.ones(len(segment.records.fields[query.name].values), np.bool_)[codes]


class KeySieve(Sieve):
    """Passes the known values that share a key with the query's."""

    COMPARISONS = ("exact", "phonetic", "first_token", "nickname", "starts_with", "ends_with")
    cost = 0

    def entries(self, field: FieldValues) -> Iterator[Hashes]:
        keys = np.column_stack([self._hashed(own) for own in self._keys(field.values)])
        yield entries_of_values(field, keys)

    def sift(self, segment: Segment, query: FieldValues, rows: Indexes | None) -> Indexes:
        keys = pa.concat_arrays(self._keys(query.values))
        if self.condition.compare == "nickname":
            keys = texts(name for own in keys.to_pylist() for name in (own, *_related_names().get(own, ())))
        blocks = segment.postings.blocks(self._hashed(keys))
        return _distinct_rows(blocks) if rows is None else blocks.among(rows)

    def block_size(self, segment: Segment, query: FieldValues) -> int:
        blocks = segment.postings.blocks(self._hashed(self._keys(query.values)[0]))
        return int((blocks.ends - blocks.starts).sum())

    def _hashed(self, keys: pa.Array) -> Hashes:
        return keys_in(self.name, hashes_of_texts(keys))

    def _keys(self, values: pa.Array) -> list[pa.Array]:
        compare, length = self.condition.compare, min(self.condition.min_length or 1, 1000)
        if compare == "exact":
            return [values]
        if compare == "starts_with":
            return [pc.utf8_slice_codeunits(values, 0, length)]
        if compare == "ends_with":
            return [pc.utf8_slice_codeunits(pc.utf8_reverse(values), 0, length)]
        if compare == "phonetic":
            from cluedin_steward.matcher.kernels.metaphone import sound_codes

            return [sound_codes(values, own) for own in (False, True)[: 1 + self.condition.alternate]]
        from cluedin_steward.matcher.rules.comparisons.first_token import first_words

        return [pc.utf8_lower(first_words(values))]


class RangeSieve(Sieve):
    """Passes the numbers, days or latitudes that are near the query's."""

    cost = 1

    def traits(self, field: FieldValues, workers: Workers) -> Traits:
        if field.type == "location":
            latitudes = pc.list_element(pc.split_pattern(field.values, " "), 0).cast(pa.float64())
            return {self.name: latitudes.to_numpy() * _LEAST_METRES_IN_A_DEGREE}
        if field.type == "number":
            return {self.name: field.values.cast(pa.float64()).to_numpy()}
        from cluedin_steward.matcher.rules.comparisons.within import Within

        return {self.name: Within(self.condition, field).units.astype(np.float64)}

    def _passes(self, segment: Segment, query: FieldValues, codes: Indexes | slice) -> Flags:
        positions, distance = segment.traits[self.name][codes], self.condition.distance or 0
        passes = np.zeros(len(positions), np.bool_)
        for own in self.traits(query, ThisThread())[self.name].tolist():
            reach = distance + (distance + abs(own)) * _ROOM_FOR_ROUNDING
            passes |= (positions >= own - reach) & (positions <= own + reach)
        return passes


def _distinct_rows(blocks: Blocks) -> Indexes:
    rows = blocks.rows()[0]
    return rows if len(blocks.starts) == 1 else np.unique(rows)


def _rows(chosen: Flags) -> Indexes:
    return np.flatnonzero(chosen).astype(np.int32)


@cache
def _related_names() -> dict[str, set[str]]:
    from cluedin_steward.kinds.comparing.given_names import nickname_pairs

    related = defaultdict(set)
    for name, nickname in nickname_pairs():
        related[name].add(nickname)
        related[nickname].add(name)
    return dict(related)
