"""What an index shows of its records: the entity that each is in, and that entity's golden values."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.arrays import blank, joined, lengths, or_else, texts
from cluedin_steward.fields.alternatives import Alternatives
from cluedin_steward.fields.recipe import join_columns
from cluedin_steward.frames import TEXT, Indexes

ValueSources = dict[str, Alternatives]
"""For each value that is shown, in order, the columns that a new record may have it in."""

_END_OF_A_VALUE = "\0"


class Shown(NamedTuple):
    """Each array has an entry for each record. A record's values are one text, which is quick to fetch."""

    entity_ids: pa.Array
    golden: pa.Array
    own: pa.Array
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
        is_alone = lengths(was.own) == 0
        golden = or_else(blank(was.golden.fill_null(""), is_alone), self.golden)
        return Shown(pc.coalesce(was.entity_ids, self.entity_ids), golden, blank(self.golden, is_alone))

    def with_only_held_values(self) -> "Shown":
        """For whole entities that have lost a member: no golden value stays that none of the others has."""
        entity_ids, golden, own = (part.to_pylist() for part in self)
        members: dict[str, list[list[str]]] = {}
        for entity_id, earlier, values in zip(entity_ids, golden, own, strict=True):
            members.setdefault(entity_id, [values_in(earlier)]).append(values_in(values))
        mended = {
            entity_id: "".join(
                (earlier if earlier and earlier in held else next(filter(None, held), "")) + _END_OF_A_VALUE
                for earlier, *held in zip(*rows, strict=True)
            )
            for entity_id, rows in members.items()
        }
        return self._replace(golden=texts(map(mended.__getitem__, entity_ids)))


def as_one_text(columns: Iterable[pa.Array]) -> pa.Array:
    """It is never empty, so an empty one can stand for no values at all."""
    values = (pc.replace_substring(column.fill_null(""), _END_OF_A_VALUE, "\ufffd") for column in columns)
    return joined(*values, "", separator=_END_OF_A_VALUE)


def values_in(text: str) -> list[str]:
    return text.split(_END_OF_A_VALUE)[:-1]
