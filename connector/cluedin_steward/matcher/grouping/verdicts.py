"""Stewards' verdicts, as pairs of records."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.columns.frames import Indexes, ends_of
from cluedin_steward.errors import InputError
from cluedin_steward.matcher.grouping.forest import connect
from cluedin_steward.matcher.links import Scope

_ABSENT = -1
_NO_PAIRS = np.empty((0, 2), np.int32)


class Verdicts(NamedTuple):
    same: Indexes = _NO_PAIRS
    different: Indexes = _NO_PAIRS
    warnings: tuple[str, ...] = ()
    parted: Indexes = _NO_PAIRS
    """Kept apart like `different`, but only until a steward answers."""
    related: Indexes = _NO_PAIRS
    """Kept apart like `different`, because one is the other's parent."""

    def keeping_apart(self, related: Indexes) -> "Verdicts":
        """A steward who has joined two such records outranks their relation."""
        if len(related) and len(self.same):
            set_of = connect(max(self.same.max(), related.max()) + 1, self.same)
            related = related[np.not_equal(*set_of[related].T)]
        return self._replace(related=related)


def bind_verdicts(verdicts: pd.DataFrame | None, ids: pa.Array, scope: Scope) -> Verdicts:
    """What the verdicts imply for these records, also through records that are not among them."""
    if verdicts is None or verdicts.empty:
        return Verdicts()
    named = ends_of(verdicts)
    named = named.dictionary_encode()
    pairs = named.indices.to_numpy().reshape(2, -1).T
    same, different = (pairs[verdicts["verdict"].to_numpy() == kind] for kind in ("same", "different"))
    set_of = connect(len(named.dictionary), same)
    for left, right in different[set_of[different[:, 0]] == set_of[different[:, 1]]][:1]:
        raise InputError(
            f"The decisions say that {named.dictionary[left]} and {named.dictionary[right]} are different, "
            "but other verdicts join them as the same. Add a later verdict that corrects one of these."
        )
    record_of = pc.index_in(named.dictionary, ids).fill_null(_ABSENT).to_numpy()
    stand_in = np.full(len(set_of), _ABSENT, np.int32)
    np.maximum.at(stand_in, set_of, record_of)
    record_of = np.where(record_of == _ABSENT, stand_in[set_of], record_of)
    same, different = (_present(record_of[kind]) for kind in (same, different))
    if scope.wanted is not None:
        sides = scope.wanted[same].sum(axis=1)
        same = same[sides == 1 if scope.across else sides > 0]
    return Verdicts(same, different)


def _present(pairs: Indexes) -> Indexes:
    return np.ascontiguousarray(pairs[(pairs != _ABSENT).all(axis=1)], np.int32)
