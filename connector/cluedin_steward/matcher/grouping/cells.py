"""Links between nodes, narrowed to the pairs that `keep_apart` and the run's scope allow.

A node is split into cells: records that also agree on every `keep_apart` value and on their side of the
scope. Every record of a cell may then be linked with every record of a linked cell.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cluedin_steward.compiled import inlined, kernel
from cluedin_steward.fields.values import MISSING
from cluedin_steward.frames import Flags, Indexes
from cluedin_steward.matcher.grouping.apart import Apart, conflict
from cluedin_steward.matcher.links import NO_NODE, Links, Scope


class CellLinks(NamedTuple):
    starts: Indexes
    members: Indexes
    """Cell c holds the records members[starts[c]:starts[c + 1]]."""
    left: Indexes
    right: Indexes
    score: NDArray[np.float32]

    def only(self, chosen: Flags) -> "CellLinks":
        return self._replace(left=self.left[chosen], right=self.right[chosen], score=self.score[chosen])


class Splitter:
    def __init__(self, apart: Apart, scope: Scope) -> None:
        self._apart = apart
        self._sides_needed = (1, 1) if scope.across else (1, 2)
        self._wanted = np.ones(len(apart.codes), np.bool_) if scope.wanted is None else scope.wanted
        self._kinds = self._sort_into_kinds() if apart.codes.shape[1] or scope.wanted is not None else None

    def _sort_into_kinds(self) -> NDArray[np.int64]:
        """Kinds with one value in every field come last. Those that differ only in side are neighbours."""
        codes = self._apart.codes
        kinds = ((codes != MISSING) & (codes < self._apart.first_set)).all(axis=1).astype(np.int64)
        for column in codes.T:
            kinds = np.unique((kinds << 32) + column + 1, return_inverse=True)[1].astype(np.int64)
        return kinds * 2 + self._wanted

    def split(self, links: Links) -> CellLinks:
        count = int(links.node_of.max(initial=NO_NODE)) + 1
        records, nodes = links.members()
        is_linked = np.zeros(count, np.bool_)
        is_linked[links.left] = is_linked[links.right] = True
        kept = np.flatnonzero(is_linked[nodes])
        records, nodes = records[kept], nodes[kept]
        if self._kinds is None:
            # Only the linked nodes become cells, which keeps a few links among a million nodes cheap.
            cell_of = np.cumsum(is_linked, dtype=np.int32) - 1
            starts, places = members_by(cell_of[nodes], int(is_linked.sum()))
            return CellLinks(starts, records[places], cell_of[links.left], cell_of[links.right], links.score)
        keys = (nodes.astype(np.int64) << 32) + self._kinds[records]
        cell_keys, first, cells = np.unique(keys, return_index=True, return_inverse=True)
        first_cell = np.searchsorted(cell_keys >> 32, np.arange(count + 1))
        apart = self._apart._replace(codes=self._apart.codes[records[first]])
        wanted = self._wanted[records[first]]
        found = _link_cells(links.left, links.right, first_cell, apart, wanted, self._sides_needed)
        left, right, link = np.ascontiguousarray(found.T)
        starts, places = members_by(cells.astype(np.int32), len(cell_keys))
        return CellLinks(starts, records[places], left, right, links.score[link])


@kernel
def members_by(owner_of: Indexes, owners: int) -> tuple[Indexes, Indexes]:
    """The indexes of each owner's members, in order, and where each owner's run starts. -1 owns nothing."""
    starts = np.zeros(owners + 2, np.int32)
    for owner in owner_of:
        if owner >= 0:
            starts[owner + 2] += 1
    for owner in range(owners):
        starts[owner + 2] += starts[owner + 1]
    members = np.empty(starts[-1], np.int32)
    for member, owner in enumerate(owner_of):
        if owner >= 0:
            members[starts[owner + 1]] = member
            starts[owner + 1] += 1
    return starts[:-1], members


@inlined
def _conflict(apart: Apart, one: int, other: int) -> bool:
    found = False
    for field in range(apart.codes.shape[1]):
        found |= conflict(apart, apart.codes[one, field], apart.codes[other, field])
    return found


@inlined
def _has_one_of_each(apart: Apart, cell: int) -> bool:
    codes = apart.codes[cell]
    return len(codes) > 0 and codes.min() != MISSING and codes.max() < apart.first_set


@kernel
def _link_cells(
    left: Indexes,
    right: Indexes,
    first_cell: NDArray[np.int64],
    apart: Apart,
    wanted: Flags,
    sides_needed: tuple[int, int],
) -> Indexes:
    """A row of (cell, cell, link) for each allowed pair of cells. The first pass only counts them."""
    found = np.empty((0, 3), np.int32)
    for filling in (False, True):
        count = 0
        for link in range(len(left)):
            start, end = first_cell[right[link]], first_cell[right[link] + 1]
            # Backwards, so that the records with every value known are joined first.
            for one in range(first_cell[left[link] + 1] - 1, first_cell[left[link]] - 1, -1):
                stop = end
                if left[link] == right[link]:
                    start = one
                    if _has_one_of_each(apart, one):
                        stop = min(end, one + 2)  # any later cell has other values
                for other in range(start, stop):
                    sides = int(wanted[one]) + int(wanted[other])
                    if sides_needed[0] <= sides <= sides_needed[1] and not _conflict(apart, one, other):
                        if filling:
                            found[count, 0], found[count, 1], found[count, 2] = one, other, link
                        count += 1
        if not filling:
            found = np.empty((count, 3), np.int32)
    return found
