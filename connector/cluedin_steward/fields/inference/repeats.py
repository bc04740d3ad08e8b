"""Finds fields that say the same, as a record's name and its name properties do."""

from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cluedin_steward.arrays import blank
from cluedin_steward.fields.inference.drafts import Draft
from cluedin_steward.fields.inference.placing import OWN_NAMES
from cluedin_steward.fields.recipe import join_columns
from cluedin_steward.folding import fold
from cluedin_steward.kinds.placeholders import is_filler
from cluedin_steward.kinds.text import bare_words


class _Words(NamedTuple):
    sets: list[frozenset[str]]
    hashes: NDArray[np.int64]
    """Zero where there are none."""


def without_repeats(drafts: list[Draft], rows: np.ndarray) -> list[Draft]:
    """Of two such fields, judged on these rows, keep the fuller."""
    words = [_word_sets(draft, rows) for draft in drafts]
    dropped: set[int] = set()
    for first, second in combinations(range(len(drafts)), 2):
        pair = drafts[first], drafts[second]
        if dropped.isdisjoint((first, second)) and _repeat_each_other(pair, words[first], words[second]):
            dropped.add(min((second, first), key=lambda at: _worth(drafts[at], max(d.filled for d in pair))))
    return [draft for at, draft in enumerate(drafts) if at not in dropped]


def _word_sets(draft: Draft, rows: np.ndarray) -> _Words:
    parts = [fold(part.column.whole.take(rows).fill_null("")) for part in draft.parts]
    values = bare_words(join_columns([blank(part, is_filler(part)) for part in parts]))
    sets = [frozenset(value.split()) for value in values.to_pylist()]
    return _Words(sets, np.array([hash(words) if words else 0 for words in sets], np.int64))


def _repeat_each_other(pair: tuple[Draft, Draft], left: _Words, right: _Words) -> bool:
    if all(draft.meaning in OWN_NAMES or draft.is_record_name for draft in pair):
        names = [(a, b) for a, b in zip(left.sets, right.sets, strict=True) if a and b]
        return sum(a <= b or b <= a for a, b in names) > 0.7 * len(names)
    if pair[0].meaning != pair[1].meaning:
        return False
    both = (left.hashes != 0) & (right.hashes != 0)
    equal = left.hashes[both & (left.hashes == right.hashes)]
    # Two columns of yes and no agree by chance, so there must be variety too.
    return bool(len(equal) > 0.95 * both.sum()) and len(np.unique(equal)) > 5


def _worth(draft: Draft, most_filled: int) -> tuple[bool, bool, int, bool]:
    is_whole = draft.meaning not in ("given_name", "family_name")
    return draft.filled > 0.95 * most_filled, is_whole, len(draft.parts), not draft.is_record_name
