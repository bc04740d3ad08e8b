"""Finds the columns that hold one fact, as those of two systems do in a merged table."""

from collections import defaultdict
from collections.abc import Collection
from itertools import combinations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.columns.arrays import flags, utf8_buffers
from cluedin_steward.fields.inference.column import Column, plain_words
from cluedin_steward.fields.inference.schema import VAGUE, Omission, Schema
from cluedin_steward.kinds.date import read_dates
from cluedin_steward.kinds.registry import KIND_NAMES, kind_named

_PROFILE_SIZE = 1024
# Each column is tried against a few others only, so that a wide table costs no more than its width.
_NEAREST = 3
# Columns are tried in pairs, so the work grows with the square of this.
_MOST_ALIKE_NAMED = 12
_FEWEST_ROWS = 5
_LOOKS_ALIKE = 0.85


def align(schema: Schema, *, by_looks: bool, but: Collection[Column] = ()) -> None:
    """Unite the columns that are named alike or agree, and `by_looks` those that only resemble each other.

    A vendor's name looks just like a contact's employer, so looks count only once each source's own name
    has been set aside.
    """
    columns = [column for column in schema.meanings if column not in but]
    fresh = set(columns)
    while fresh:
        tried, fresh = fresh, set()
        for first, second, likeness in _likely_pairs(schema, columns):
            is_open = first in schema.meanings and second in schema.meanings and tried & {first, second}
            if is_open and _hold_one_fact(schema, first, second, likeness * by_looks):
                fresh.add(unite_or_drop(schema, first, second))
        columns = [column for column in schema.meanings if column not in but]


def unite_or_drop(schema: Schema, first: Column, second: Column, meaning: str | None = None) -> Column:
    """Unite two columns that hold one fact, or leave out the one that adds nothing to the other."""
    meaning = meaning or _common_meaning(schema, first, second)
    if first.overlap(second) == 1 and _agreement(first, second, meaning)[0] > 0.98:
        # A name in parts says more than the same name whole.
        for kept, repeat in sorted(((first, second), (second, first)), key=lambda pair: -len(pair[0].names)):
            if not (repeat.rows_filled() & ~kept.rows_filled()).any():
                schema.leave_out(repeat, Omission.REPEAT)
                schema.meanings[kept] = meaning
                return kept
    return schema.unite(first, second, meaning)


def _likely_pairs(schema: Schema, columns: list[Column]) -> list[tuple[Column, Column, float]]:
    """Pairs that look alike, are named alike or mean the same. Those named alike come first."""
    if len(columns) < 2:
        return []
    columns = sorted(columns, key=lambda column: column.position)
    profiles = np.stack([_profile(column) for column in columns])
    likeness = profiles @ profiles.T
    np.fill_diagonal(likeness, -1)
    closest = np.argsort(-likeness, axis=1, kind="stable")[:, : min(_NEAREST, len(columns) - 1)]
    pairs = {
        (min(at, other), max(at, other)) for at, nearest in enumerate(closest.tolist()) for other in nearest
    }
    alike = defaultdict(list)
    for at, column in enumerate(columns):
        for key in (*column.hint.keys, *({(schema.meanings[column],)} - {(meaning,) for meaning in VAGUE})):
            alike[key].append(at)
    pairs.update(
        pair
        for columns_alike in alike.values()
        for pair in combinations(columns_alike[:_MOST_ALIKE_NAMED], 2)
    )
    found = [
        (columns[first], columns[second], float(likeness[first, second])) for first, second in sorted(pairs)
    ]
    return sorted(found, key=lambda pair: (pair[0].hint.keys.isdisjoint(pair[1].hint.keys), -pair[2]))


def _profile(column: Column) -> np.ndarray:
    """A unit vector of how often each pair of bytes, each last byte and each length occurs."""
    starts, content = utf8_buffers(column.values)
    text = content[starts[0] : starts[-1]].astype(np.int64)
    is_inside = np.ones(len(text), bool)
    is_inside[starts[1:] - starts[0] - 1] = False
    features = np.concatenate([text * 37 + np.roll(text, -1) * is_inside, np.diff(starts) * 101])
    counts = np.bincount(features % _PROFILE_SIZE, minlength=_PROFILE_SIZE)
    return np.sqrt(counts / counts.sum(), dtype=np.float32)


def _hold_one_fact(schema: Schema, first: Column, second: Column, likeness: float) -> bool:
    """`likeness` is 0 if looks do not count."""
    meanings = {schema.meanings[first], schema.meanings[second]}
    named = {schema.meanings[column] for column in (first, second) if column.hint.meaning}.difference(VAGUE)
    if first.hint.is_related != second.hint.is_related or len(named) > 1:
        return False
    is_named_alike = not first.hint.keys.isdisjoint(second.hint.keys)
    means_the_same = len(meanings) == 1 and meanings.isdisjoint(VAGUE)
    if len(meanings.difference(VAGUE)) > 1 and not is_named_alike and likeness < _LOOKS_ALIKE:
        return False
    both, overlap = np.count_nonzero(first.is_filled & second.is_filled), first.overlap(second)
    agreement, agreed_values = _agreement(first, second, _common_meaning(schema, first, second))
    are_two_sources = first.vocabularies.isdisjoint(second.vocabularies)
    is_telling = agreed_values > 5 or (means_the_same and (both >= _FEWEST_ROWS or are_two_sources))
    if agreement > 0.6 and (is_telling or is_named_alike):
        return True
    is_contradicted = both >= _FEWEST_ROWS and agreement < 0.25
    if is_named_alike:
        return overlap < 0.35 or (not is_contradicted and (overlap < 0.8 or agreed_values > 5))
    if is_contradicted or overlap > 0.6 or not likeness:
        return False
    are_two_halves = are_two_sources or first.fill + second.fill > 0.8
    return means_the_same or (are_two_halves and likeness > _LOOKS_ALIKE)


def _common_meaning(schema: Schema, first: Column, second: Column) -> str:
    """The more specific one, and of two such the one that a heading gives."""
    return schema.meanings[
        min(first, second, key=lambda column: (schema.meanings[column] in VAGUE, not column.hint.meaning))
    ]


def _agreement(first: Column, second: Column, meaning: str) -> tuple[float, int]:
    """The share of the rows with both in which they are equal, and how many values they are equal in."""
    both = first.is_filled & second.is_filled
    if not both.any():
        return 0, 0
    rows = np.flatnonzero(both)[:200]
    left, right = (_comparable(column.cells.take(rows), meaning) for column in (first, second))
    is_equal = flags(pc.equal(left, right))
    return float(is_equal.mean()), len(left.filter(pa.array(is_equal)).unique())


def _comparable(cells: pa.Array, meaning: str) -> pa.Array:
    if meaning in ("date", "birth_date"):
        return read_dates(cells)
    if meaning == "phone":
        return pc.utf8_slice_codeunits(kind_named(meaning).clean(cells), -7)
    if meaning == "gender":
        return pc.utf8_slice_codeunits(cells, 0, 1)
    if meaning in VAGUE:
        return cells
    return kind_named(meaning).clean(cells) if meaning in KIND_NAMES else plain_words(cells)
