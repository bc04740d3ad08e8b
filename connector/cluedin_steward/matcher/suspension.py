"""Decides whether `same` verdicts still hold, once their records have changed or their merge was undone.

A verdict that the job's own links no longer support is suspended: it is left out, and its pair is offered for
review again.
"""

from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.columns.frames import Indexes, text_array
from cluedin_steward.matcher.grouping import Grouping, Verdicts, connect
from cluedin_steward.matcher.links import DECISION_REASON, SUSPENDED, Links, pack_unordered

_DOUBT = "one has changed since, and they no longer look alike"
_UNDONE = "their merge was undone in CluedIn"
# A warning gives a few examples, and the review has them all.
_MOST_NAMED = 3


class Doubt(NamedTuple):
    """A record that has changed since a `same` verdict, in columns where it is now unlike its partner."""

    changed_id: str
    partner_id: str
    columns: tuple[str, ...]
    has_another_name: bool
    """Nothing of the name agrees any more, so a mere review link does not bear the verdict out."""
    was_unmerged: bool = False
    """The doubt is that their merge was undone. Only a steward can lift that."""


def reconsider(
    doubts: Sequence[Doubt], ids: pa.Array, bound: Verdicts, grouping: Grouping
) -> tuple[Verdicts, list[Links]]:
    """The verdicts that apply, and review links for the suspended ones.

    `bound` and `grouping` leave out every doubted verdict. One is put back if its records were grouped
    anyway, or were offered for review and still share some of the name.
    """
    named = text_array([record for doubt in doubts for record in doubt[:2]])
    pairs = pc.index_in(named, ids).to_numpy().reshape(-1, 2)
    root_of, reviews = grouping.root_of, grouping.reviews
    left, right = root_of[pairs].T
    is_offered = np.isin(
        pack_unordered(left, right), pack_unordered(root_of[reviews.left], root_of[reviews.right])
    )
    holds = (left == right) | (is_offered & ~np.array([doubt.has_another_name for doubt in doubts]))
    was_unmerged = np.array([doubt.was_unmerged for doubt in doubts])
    holds &= ~was_unmerged
    holds &= ~_contradicted(pairs, holds, bound, len(ids))
    is_changed = ~holds & ~was_unmerged
    kinds = ((is_changed, _warn_of_changes), (was_unmerged, _warn_of_undoing))
    warnings = [warn(list(compress(doubts, chosen))) for chosen, warn in kinds if chosen.any()]
    bound = bound._replace(
        same=np.concatenate([bound.same, pairs[holds]]),
        warnings=(*bound.warnings, *warnings),
        parted=pairs[was_unmerged],
    )
    return bound, [
        _questions(pairs[is_changed], len(ids), _DOUBT),
        _questions(pairs[was_unmerged], len(ids), _UNDONE),
    ]


def _contradicted(pairs: Indexes, holds: np.ndarray, bound: Verdicts, count: int) -> np.ndarray:
    """Whether putting a verdict back would join records that are different, as in a hand-edited file."""
    set_of = connect(count, np.concatenate([bound.same, pairs[holds]]))
    left, right = set_of[bound.different].T
    return np.isin(set_of[pairs[:, 0]], left[left == right])


def _questions(pairs: Indexes, count: int, doubt: str) -> Links:
    return Links.of_pairs(SUSPENDED, "review", pairs, count, DECISION_REASON, doubt)


def _warn_of_undoing(parted: list[Doubt]) -> str:
    named = "; ".join(f"{doubt.changed_id} and {doubt.partner_id}" for doubt in parted[:_MOST_NAMED])
    return (
        f"Merges were undone in CluedIn, which parted {len(parted):,} of the confirmed pairs: {named}. "
        "They stay apart, and are offered for review again."
    )


def _warn_of_changes(suspended: list[Doubt]) -> str:
    named = "; ".join(
        f"{doubt.changed_id} is unlike {doubt.partner_id} in {', '.join(doubt.columns)}"
        for doubt in suspended[:_MOST_NAMED]
    )
    return (
        f"Suspended {len(suspended):,} of the 'same' verdicts, because the records have changed and no "
        f"longer look alike: {named}. They are offered for review again."
    )
