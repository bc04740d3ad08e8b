"""Makes one column out of several.

Columns that hold the same fact, as two systems' emails do in a merged table, are united. Columns that hold
the parts of one value, such as a first and a last name, are joined.
"""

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

# More slots than the pairs of letters and digits that a column commonly has.
_PROFILE_SIZE = 1024
# Each column is tried against a few others only, so that a wide table costs no more than its width.
_NEAREST = 3
# Columns are tried in pairs, so the work grows with the square of this.
_MOST_ALIKE_NAMED = 12
# Fewer rows, or fewer distinct values, may agree or disagree by chance.
_FEWEST_ROWS, _FEWEST_VALUES = 5, 6
# The cosine of two profiles. Any two columns of words have many pairs of letters in common, so it is high.
_LOOKS_ALIKE = 0.85
# Two systems' values differ by typos and updates, so they need not agree always. A mere copy does.
_COPIED, _AGREEING, _CONTRADICTING = 0.98, 0.6, 0.25
ROWS_COMPARED = 200
"""Two columns are compared in this many rows. That is enough to tell agreement from disagreement."""


def unite_same_facts(schema: Schema, *, by_looks: bool, but: Collection[Column] = ()) -> None:
    """Unite the columns that are named alike or agree, and `by_looks` those that only resemble each other.

    A vendor's name looks just like a contact's employer, so looks count only once each source's own name
    has been set aside.
    """
    columns = [column for column in schema.meanings if column not in but]
    united = set(columns)
    while united:
        tried, united = united, set()
        for first, second, likeness in _likely_pairs(schema, columns):
            is_open = first in schema.meanings and second in schema.meanings and tried & {first, second}
            if is_open and _hold_one_fact(schema, first, second, likeness * by_looks):
                united.add(unite_or_drop(schema, first, second))
        columns = [column for column in schema.meanings if column not in but]


def unite_or_drop(schema: Schema, first: Column, second: Column, meaning: str | None = None) -> Column:
    """Unite two columns that hold one fact, or leave out the one that adds nothing to the other."""
    meaning = meaning or _common_meaning(schema, first, second)
    if first.overlap(second) == 1 and _agreement(first, second, meaning)[0] > _COPIED:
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
    # The two primes only spread the pairs and the lengths over the slots.
    features = np.concatenate([text * 37 + np.roll(text, -1) * is_inside, np.diff(starts) * 101])
    counts = np.bincount(features % _PROFILE_SIZE, minlength=_PROFILE_SIZE)
    return np.sqrt(counts / counts.sum(), dtype=np.float32)


def _hold_one_fact(schema: Schema, first: Column, second: Column, likeness: float) -> bool:
    """Whether to unite the two. `likeness` is the cosine of their profiles, or 0 if looks do not count."""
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
    is_telling = agreed_values >= _FEWEST_VALUES or (
        means_the_same and (both >= _FEWEST_ROWS or are_two_sources)
    )
    if agreement > _AGREEING and (is_telling or is_named_alike):
        return True
    is_contradicted = both >= _FEWEST_ROWS and agreement < _CONTRADICTING
    # Two sources fill different rows, but for merged records. So the more rows have both, the more it takes.
    if is_named_alike:
        return overlap < 0.35 or (not is_contradicted and (overlap < 0.8 or agreed_values >= _FEWEST_VALUES))
    if is_contradicted or overlap > 0.6 or not likeness:
        return False
    # With no vocabularies to show two sources, the columns must between them fill most of the table.
    are_two_halves = are_two_sources or first.fill + second.fill > 0.8
    return means_the_same or (are_two_halves and likeness > _LOOKS_ALIKE)


def _common_meaning(schema: Schema, first: Column, second: Column) -> str:
    """The more specific of the two meanings. If both are specific, the one that a heading gives."""
    return schema.meanings[
        min(first, second, key=lambda column: (schema.meanings[column] in VAGUE, not column.hint.meaning))
    ]


def _agreement(first: Column, second: Column, meaning: str) -> tuple[float, int]:
    """Of the rows in which both are filled: the share that are equal, and their number of distinct values."""
    both = first.is_filled & second.is_filled
    if not both.any():
        return 0, 0
    rows = np.flatnonzero(both)[:ROWS_COMPARED]
    left, right = (_comparable(column.cells.take(rows), meaning) for column in (first, second))
    is_equal = flags(pc.equal(left, right))
    return float(is_equal.mean()), len(left.filter(pa.array(is_equal)).unique())


def _comparable(cells: pa.Array, meaning: str) -> pa.Array:
    if meaning in ("date", "birth_date"):
        return read_dates(cells)
    if meaning == "phone":  # The last digits are the same with or without a calling code.
        return pc.utf8_slice_codeunits(kind_named(meaning).clean(cells), -7)
    if meaning == "gender":
        return pc.utf8_slice_codeunits(cells, 0, 1)
    if meaning in VAGUE:
        return cells
    return kind_named(meaning).clean(cells) if meaning in KIND_NAMES else plain_words(cells)


# Joins the parts of a name or an address. A table may have several, such as a billing and a shipping address.


def join_parts(schema: Schema, order: tuple[str, ...], meaning: str) -> None:
    """Join the parts that belong together, as columns of `meaning`. `order` lists the parts' meanings."""
    groups: list[list[Column]] = []
    for part in sorted(schema.having(*order), key=lambda part: part.hint.meaning is None):
        fitting = [group for group in groups if _belongs_to(schema, part, group)]
        if fitting:
            min(fitting, key=lambda group: _distance(part, group)).append(part)
        else:
            groups.append([part])
    for group in _completed(schema, groups):
        if group[1:]:
            schema.join(
                sorted(group, key=lambda part: (order.index(schema.meanings[part]), part.position)), meaning
            )


def _belongs_to(schema: Schema, part: Column, group: list[Column]) -> bool:
    first = max(group, key=lambda column: column.filled)
    if part.overlap(first) < 0.5 or part.vocabularies.isdisjoint(first.vocabularies):
        return False
    if part.hint.is_unspecific:
        # With no heading to go by, a second line or a second family name stands next to the first.
        return not _repeats_a_meaning(schema, [part], group) or _distance(part, group) == 1
    is_line = schema.meanings[part] == "address" and any(
        _either_contains_the_other(part, other) for other in group
    )
    return part.hint.qualifier == first.hint.qualifier and not is_line


def _either_contains_the_other(first: Column, second: Column) -> bool:
    """Whether one column's values contain the other's, as a full address contains the street."""
    pairs = first.value_pairs(second)
    return sum(a in b or b in a for a, b in pairs) > _AGREEING * len(pairs)


def _completed(schema: Schema, groups: list[list[Column]]) -> list[list[Column]]:
    """Join groups of parts whose headings differ, if each has the parts that the other lacks."""
    completed: list[list[Column]] = []
    for group in groups:
        for other in completed:
            fits = group[0].overlap(other[0]) > 0.5 and group[0].hint.is_related == other[0].hint.is_related
            if fits and not _repeats_a_meaning(schema, group, other):
                other += group
                break
        else:
            completed.append(group)
    return completed


def _repeats_a_meaning(schema: Schema, first: list[Column], second: list[Column]) -> bool:
    return not {schema.meanings[part] for part in first}.isdisjoint(schema.meanings[part] for part in second)


def _distance(part: Column, group: list[Column]) -> int:
    return min(abs(part.position - other.position) for other in group)
