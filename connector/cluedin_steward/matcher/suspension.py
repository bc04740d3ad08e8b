"""Suspends the doubted `same` verdicts that the job does not bear out, and asks about them again."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.frames import TEXT, Indexes, text_array
from cluedin_steward.matcher.grouping import Grouping, Verdicts, connect
from cluedin_steward.matcher.links import SUSPENDED, Links
from cluedin_steward.matcher.packed_pairs import pack_unordered

_REASON = "a steward decided that they are the same"
_DOUBT = "one has changed since, and they no longer look alike"
_MOST_NAMED = 3


class Doubt(NamedTuple):
    """A record that has changed since a `same` verdict, in columns where it is now unlike its partner."""

    changed_id: str
    partner_id: str
    columns: tuple[str, ...]
    has_another_name: bool
    """Nothing of the name agrees any more, so a mere review link does not bear the verdict out."""


def reconsider(
    doubts: Sequence[Doubt], ids: pa.Array, bound: Verdicts, grouping: Grouping
) -> tuple[Verdicts, Links]:
    """The verdicts with those that hold put back, and the pairs to ask about. `grouping` was made without."""
    named = text_array([record for doubt in doubts for record in doubt[:2]])
    pairs = pc.index_in(named, ids).to_numpy().reshape(-1, 2)
    root_of, reviews = grouping.root_of, grouping.reviews
    left, right = root_of[pairs].T
    is_offered = np.isin(
        pack_unordered(left, right), pack_unordered(root_of[reviews.left], root_of[reviews.right])
    )
    holds = (left == right) | (is_offered & ~np.array([doubt.has_another_name for doubt in doubts]))
    holds &= ~_contradicted(pairs, holds, bound, len(ids))
    suspended = [doubt for doubt, is_held in zip(doubts, holds, strict=True) if not is_held]
    bound = bound._replace(
        same=np.concatenate([bound.same, pairs[holds]]),
        warnings=(*bound.warnings, *([_warning(suspended)] if suspended else [])),
    )
    return bound, _questions(pairs[~holds], len(ids))


def _contradicted(pairs: Indexes, holds: np.ndarray, bound: Verdicts, count: int) -> np.ndarray:
    """Whether putting a verdict back would join records that are different, as in a hand-edited file."""
    set_of = connect(count, np.concatenate([bound.same, pairs[holds]]))
    left, right = set_of[bound.different].T
    return np.isin(set_of[pairs[:, 0]], left[left == right])


def _questions(pairs: Indexes, count: int) -> Links:
    def describe(left: Indexes, right: Indexes) -> pa.Array:
        return pa.repeat(pa.scalar(_REASON, TEXT), len(left))

    left, right = np.ascontiguousarray(pairs.T)
    nodes, scores = np.arange(count, dtype=np.int32), np.ones(len(pairs), np.float32)
    return Links(SUSPENDED, "review", nodes, left, right, scores, describe, doubt=_DOUBT)


def _warning(suspended: list[Doubt]) -> str:
    named = "; ".join(
        f"{doubt.changed_id} is unlike {doubt.partner_id} in {', '.join(doubt.columns)}"
        for doubt in suspended[:_MOST_NAMED]
    )
    return (
        f"Suspended {len(suspended):,} of the 'same' verdicts, because the records have changed and no "
        f"longer look alike: {named}. They are offered for review again."
    )
