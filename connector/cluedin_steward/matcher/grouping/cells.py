"""Links between nodes, narrowed to the pairs that `keep_apart` and the run's scope allow.

A node is split into parts: records that have values in the same `keep_apart` fields, and are on one side of
the scope. Two parts can conflict only in the fields that both have, so a part is cut into cells by its values
in just those. Every record of a cell may then be linked with every record of the other part's cell with the
same values. A record with several values is in several cells.

Those fields separate two records that share none of their values.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cluedin_steward.columns.arrays import MISSING
from cluedin_steward.columns.frames import Flags, Indexes
from cluedin_steward.fields.values import FieldValues
from cluedin_steward.matcher.links import NO_NODE, Links, Scope
from cluedin_steward.runtime.compiled import inlined, kernel


class Apart(NamedTuple):
    codes: Indexes
    """A row for each record and a column for each field: MISSING, a value's code, or a set's."""
    first_set: int
    """The codes from here on each stand for several values."""
    set_starts: Indexes
    set_values: Indexes
    """Set s has the ascending codes set_values[set_starts[s]:set_starts[s + 1]]."""


def values_kept_apart(fields: Sequence[FieldValues], count: int) -> Apart:
    codes = np.empty((count, len(fields)), np.int32)
    first_set = max((len(field.values) for field in fields), default=0)
    by_field = [_sets_by_record(field) for field in fields]
    # Sorted, so that the order of two sets does not depend on which other records there are.
    sets = sorted({values for by_record in by_field for values in by_record.values()})
    code_of = {values: first_set + place for place, values in enumerate(sets)}
    for column, (field, by_record) in enumerate(zip(fields, by_field, strict=True)):
        codes[:, column] = field.codes
        codes[list(by_record), column] = [code_of[values] for values in by_record.values()]
    starts = np.cumsum([0, *map(len, sets)]).astype(np.int32)
    return Apart(codes, first_set, starts, np.array([code for values in sets for code in values], np.int32))


def _sets_by_record(field: FieldValues) -> dict[int, tuple[int, ...]]:
    """The sorted codes of each record that holds several values."""
    if field.further is None:
        return {}
    records, starts = np.unique(field.further.records, return_index=True)
    further = np.split(field.further.codes, starts[1:])
    return {
        record: tuple(sorted([first, *others.tolist()]))
        for record, first, others in zip(
            records.tolist(), field.codes[records].tolist(), further, strict=True
        )
    }


def _single_values(apart: Apart, records: Indexes) -> tuple[np.ndarray, Indexes]:
    """A row for each way of choosing one value in every field of a record: its place, and those codes."""
    rows, codes = np.arange(len(records)), apart.codes[records]
    for field in range(codes.shape[1] if len(apart.set_values) else 0):
        column = codes[:, field]
        is_set = column >= apart.first_set
        sets = np.where(is_set, column - apart.first_set, 0)
        counts = np.where(is_set, np.diff(apart.set_starts)[sets], 1)
        source = np.arange(len(codes)).repeat(counts)
        nth = np.arange(len(source)) - (counts.cumsum() - counts)[source]
        values = np.where(
            is_set[source], apart.set_values[apart.set_starts[sets[source]] + nth], column[source]
        )
        # One value stands for all those that nobody shares, so that the fields' values multiply less.
        is_kept = (nth == 0) | (np.bincount(values + 1)[values + 1] > 1)
        rows, codes = rows[source[is_kept]], codes[source[is_kept]]
        codes[:, field] = values[is_kept]
    return rows, codes


@inlined
def conflict(apart: Apart, one: int, other: int) -> bool:
    """Whether two codes, of one field, both stand for values and share none."""
    if one == other or min(one, other) == MISSING:
        return False
    return max(one, other) < apart.first_set or shared_value(apart, one, other) == MISSING


@kernel
def shared_value(apart: Apart, one: int, other: int) -> int:
    """A value that both codes stand for, or MISSING."""
    low, high = min(one, other), max(one, other)
    if high < apart.first_set:
        return low if low == high else MISSING
    in_set = values_in_set(apart, high)
    if low < apart.first_set:
        return low if _has(in_set, low) else MISSING
    for value in values_in_set(apart, low):
        if _has(in_set, value):
            return value
    return MISSING


@inlined
def values_in_set(apart: Apart, code: int) -> Indexes:
    place = code - apart.first_set
    return apart.set_values[apart.set_starts[place] : apart.set_starts[place + 1]]


@inlined
def _has(in_set: Indexes, value: int) -> bool:
    place = _place_of(value, in_set, 0, len(in_set))
    return bool(place < len(in_set) and in_set[place] == value)


@inlined
def _place_of(value: int, in_set: Indexes, low: int, high: int) -> int:
    """Where a value is or would be in held[low:high], which ascends."""
    # numba's own searchsorted would import SciPy wherever that is installed, which is slow.
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if in_set[middle] < value else (low, middle)
    return low


class CellLinks(NamedTuple):
    starts: Indexes
    members: Indexes
    """Cell c holds the records members[starts[c]:starts[c + 1]]."""
    left: Indexes
    right: Indexes
    score: NDArray[np.float32]

    def only(self, chosen: Flags) -> "CellLinks":
        return self._replace(left=self.left[chosen], right=self.right[chosen], score=self.score[chosen])


class _Cells(NamedTuple):
    """A pattern is a set of fields. A cut is one part, divided by its values in the fields of one pattern."""

    first_part: NDArray[np.int64]
    """For each node."""
    pattern: NDArray[np.int64]
    wanted: Flags
    """These two are for each part."""
    shared: NDArray[np.int64]
    """For two parts' patterns, the number of the pattern that they have in common."""
    first_cell: NDArray[np.int64]
    """For each cut, by its common pattern and then its part."""
    values: Indexes
    """For each common pattern and cell, the rank of its first record's values. It ascends within a cut."""


class Splitter:
    def __init__(self, apart: Apart, scope: Scope) -> None:
        self._apart = apart
        self._sides_needed = (1, 1) if scope.across else (1, 2)
        self._wanted = np.ones(len(apart.codes), np.bool_) if scope.wanted is None else scope.wanted
        self._has_barriers = bool(apart.codes.shape[1]) or scope.wanted is not None

    def split(self, links: Links) -> CellLinks:
        count = int(links.node_of.max(initial=NO_NODE)) + 1
        is_linked = np.zeros(count, np.bool_)
        is_linked[links.left] = is_linked[links.right] = True
        records, nodes = links.members(is_linked)
        if not self._has_barriers:
            # Only the linked nodes become cells, which keeps a few links among a million nodes cheap.
            cell_of = np.cumsum(is_linked, dtype=np.int32) - 1
            starts, places = members_by(cell_of[nodes], int(is_linked.sum()))
            return CellLinks(starts, records[places], cell_of[links.left], cell_of[links.right], links.score)
        cells, starts, members = self._cut(records, nodes, count)
        left, right, link = np.ascontiguousarray(
            _link_cells(links.left, links.right, cells, self._sides_needed).T
        )
        return CellLinks(starts, members, left, right, links.score[link])

    def _cut(self, records: Indexes, nodes: Indexes, node_count: int) -> tuple[_Cells, Indexes, Indexes]:
        """The cells, and their `starts` and `members`."""
        rows, codes = _single_values(self._apart, records)
        # In this order the later sorts have little left to do, and a cell's members ascend by their values.
        order = np.argsort((nodes[rows].astype(np.int64) << 32) + _ranks(codes), kind="stable")
        records, nodes, codes = records[rows[order]], nodes[rows[order]], codes[order]
        bits = 1 << np.arange(codes.shape[1], dtype=np.int64)[::-1]
        known = (codes != MISSING) @ bits
        pattern_of, patterns = pd.factorize(known, sort=True)
        common, shared = np.unique((patterns[:, None] & patterns).ravel(), return_inverse=True)
        parts, _, part_of = np.unique(
            (nodes.astype(np.int64) << 32) + 2 * pattern_of + self._wanted[records],
            return_index=True,
            return_inverse=True,
        )
        values = np.empty((len(common), len(records)), np.int32)
        for at, fields in enumerate(common):
            values[at] = _ranks(codes[:, (fields & bits) != 0])
        cut_by, entries = np.nonzero((common[:, None] & ~known) == 0)
        keys = ((cut_by * len(parts) + part_of[entries]) << 32) + values[cut_by, entries]
        keys, first, cell_of = np.unique(keys, return_index=True, return_inverse=True)
        starts, places = members_by(cell_of.astype(np.int32), len(keys))
        cells = _Cells(
            np.searchsorted(parts >> 32, np.arange(node_count + 1)),
            (parts & 0xFFFFFFFF) >> 1,
            (parts & 1).astype(np.bool_),
            shared.astype(np.int64).reshape(len(patterns), len(patterns)),
            np.searchsorted(keys >> 32, np.arange(len(common) * len(parts) + 1)),
            values.take(entries[first], axis=1),
        )
        return cells, starts, records[entries[places]]


def _ranks(codes: Indexes) -> NDArray[np.int64]:
    """A number for each row, which orders the rows and is the same for equal ones."""
    ranks = np.zeros(len(codes), np.int64)
    for at, column in enumerate(codes.T):
        ranks = (ranks << 32) + column + 1
        ranks = pd.factorize(ranks, sort=True)[0] if at else ranks
    return ranks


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


@kernel
def _link_cells(left: Indexes, right: Indexes, cells: _Cells, sides_needed: tuple[int, int]) -> Indexes:
    """A row of (cell, cell, link) for each allowed pair of cells. The first pass only counts them."""
    found = np.empty((0, 3), np.int32)
    first_part, pattern, wanted, shared, first_cell, values = cells
    for filling in (False, True):
        count = 0
        for link in range(len(left)):
            # Backwards, so that the records with every value known are joined first.
            for part in range(first_part[left[link] + 1] - 1, first_part[left[link]] - 1, -1):
                whole = shared[pattern[part], pattern[part]] * len(pattern) + part
                start = part if left[link] == right[link] else first_part[right[link]]
                for cell in range(first_cell[whole + 1] - 1, first_cell[whole] - 1, -1):
                    for other in range(start, first_part[right[link] + 1]):
                        common = shared[pattern[part], pattern[other]]
                        cut, value = common * len(pattern) + other, values[common, cell]
                        alike = _place_of(value, values[common], first_cell[cut], first_cell[cut + 1])
                        is_found = alike < first_cell[cut + 1] and values[common, alike] == value
                        if (
                            is_found
                            and sides_needed[0] <= int(wanted[part]) + int(wanted[other]) <= sides_needed[1]
                        ):
                            if filling:
                                found[count, 0], found[count, 1], found[count, 2] = cell, alike, link
                            count += 1
        if not filling:
            found = np.empty((count, 3), np.int32)
    return found
