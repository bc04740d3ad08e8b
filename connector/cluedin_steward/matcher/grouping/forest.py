"""Union-find over records that never joins what `keep_apart` or a `different` verdict separates."""

from typing import NamedTuple

import numpy as np

from cluedin_steward.columns.arrays import MISSING
from cluedin_steward.columns.frames import Flags, Indexes
from cluedin_steward.matcher.grouping.cells import (
    Apart,
    CellLinks,
    conflict,
    members_by,
    shared_value,
    values_in_set,
    values_kept_apart,
)
from cluedin_steward.runtime.compiled import inlined, kernel

# The value of a group in which no one `keep_apart` value is known to be held by all who have any.
_MIXED = -2
# A value shared by more mutually exclusive groups than this says nothing about which belong together.
# Its further records go to review, which keeps the work linear.
_MOST_GROUPS_TRIED = 1000


class Forest(NamedTuple):
    """Each array has a row for each record. `size`, `value` and `has_rival` are kept for roots only."""

    parent: Indexes
    next_member: Indexes
    size: Indexes
    value: Indexes
    """For each `keep_apart` field, the code of what all the members hold, leaving out those with nothing."""
    has_rival: Flags


class Barriers(NamedTuple):
    apart: Apart
    rival_starts: Indexes
    rivals: Indexes
    """For each record, those that a verdict says are different."""


def plant(apart: Apart, different: Indexes) -> tuple[Forest, Barriers]:
    """A forest with every record on its own. `different` has a row for each pair that a verdict separates."""
    count = len(apart.codes)
    starts, places = members_by(different.ravel(), count)
    alone = np.arange(count, dtype=np.int32)
    forest = Forest(alone, alone.copy(), np.ones(count, np.int32), apart.codes.copy(), np.diff(starts) > 0)
    return forest, Barriers(apart, starts, different[:, ::-1].ravel()[places])


@inlined
def _find(parent: Indexes, record: int) -> int:
    while parent[record] != record:
        parent[record] = parent[parent[record]]
        record = parent[record]
    return record


@kernel
def roots(parent: Indexes) -> Indexes:
    found = np.empty(len(parent), np.int32)
    for record in range(len(parent)):
        found[record] = _find(parent, record)
    return found


@kernel
def _unite(forest: Forest, apart: Apart, big: int, small: int) -> None:
    if forest.size[big] < forest.size[small]:
        big, small = small, big
    forest.parent[small] = big
    forest.size[big] += forest.size[small]
    forest.has_rival[big] |= forest.has_rival[small]
    forest.next_member[big], forest.next_member[small] = forest.next_member[small], forest.next_member[big]
    for field in range(forest.value.shape[1]):
        kept, added = forest.value[big, field], forest.value[small, field]
        if kept == MISSING:
            forest.value[big, field] = added
        elif min(kept, added) == _MIXED:
            forest.value[big, field] = _MIXED
        elif added != MISSING and added != kept:
            shared = shared_value(apart, kept, added)
            forest.value[big, field] = (
                _held_by_all(forest, apart, big, field) if shared == MISSING else shared
            )


@kernel
def _held_by_all(forest: Forest, apart: Apart, root: int, field: int) -> int:
    """Another value that the members share, or _MIXED. With one, a newcomer need not meet each of them."""
    member = root
    while apart.codes[member, field] == MISSING:
        member = forest.next_member[member]
    code = apart.codes[member, field]
    for value in (
        apart.codes[member, field : field + 1].copy()
        if code < apart.first_set
        else values_in_set(apart, code)
    ):
        other = forest.next_member[member]
        while other != member and not conflict(apart, value, apart.codes[other, field]):
            other = forest.next_member[other]
        if other == member:
            return value
    return _MIXED


@kernel
def _holds(forest: Forest, codes: Indexes, root: int, field: int, value: int) -> bool:
    member = root
    for _ in range(forest.size[root]):
        if codes[member, field] == value:
            return True
        member = forest.next_member[member]
    return False


@kernel
def _members_agree(forest: Forest, apart: Apart, one: int, other: int, field: int) -> bool:
    """Whether every two members share a value. A group may also take in more of what a steward put there."""
    codes, is_mixed = apart.codes, min(forest.value[one, field], forest.value[other, field]) == _MIXED
    ours, theirs = one, other
    for _ in range(forest.size[one]):
        ours = forest.next_member[ours]
        a = codes[ours, field]
        if a == MISSING or (is_mixed and _holds(forest, codes, other, field, a)):
            continue
        for _ in range(forest.size[other]):
            theirs = forest.next_member[theirs]
            b = codes[theirs, field]
            if conflict(apart, a, b) and not (is_mixed and _holds(forest, codes, one, field, b)):
                return False
    return True


@kernel
def _may_join(forest: Forest, barriers: Barriers, one: int, other: int) -> bool:
    apart = barriers.apart
    for field in range(forest.value.shape[1]):
        ours, theirs = forest.value[one, field], forest.value[other, field]
        is_mixed = min(ours, theirs) == _MIXED
        if ours == MISSING or theirs == MISSING or not (is_mixed or conflict(apart, ours, theirs)):
            continue
        if not (is_mixed or len(apart.set_values)) or not _members_agree(forest, apart, one, other, field):
            return False
    if forest.has_rival[one] and forest.has_rival[other]:
        if forest.size[one] > forest.size[other]:
            one, other = other, one
        member = one
        for _ in range(forest.size[one]):
            for place in range(barriers.rival_starts[member], barriers.rival_starts[member + 1]):
                if _find(forest.parent, barriers.rivals[place]) == other:
                    return False
            member = forest.next_member[member]
    return True


@kernel
def force_pairs(forest: Forest, apart: Apart, pairs: Indexes) -> Flags:
    """Join each pair of records whatever the barriers, and tell which pairs joined two groups."""
    joined = np.zeros(len(pairs), np.bool_)
    for pair in range(len(pairs)):
        one, other = _find(forest.parent, pairs[pair, 0]), _find(forest.parent, pairs[pair, 1])
        if one != other:
            _unite(forest, apart, one, other)
            joined[pair] = True
    return joined


@kernel
def one_for_each_group(parent: Indexes, members: Indexes, start: int, end: int, seen: Flags) -> int:
    """Keep in members[start:end] only the first record of each group, and return the new end."""
    kept = start
    for place in range(start, end):
        root = _find(parent, members[place])
        if not seen[root]:
            seen[root] = True
            members[kept] = members[place]
            kept += 1
    for place in range(start, kept):
        seen[_find(parent, members[place])] = False
    return kept


@kernel
def apply_links(forest: Forest, barriers: Barriers, links: CellLinks) -> tuple[Indexes, Flags]:
    """Join what the links allow, in order.

    Returns a row of (record, record, link) for each join, and which links a barrier held back in part.
    """
    members, ends = links.members.copy(), links.starts[1:].copy()
    joins = np.empty((len(members), 3), np.int32)
    held_back = np.zeros(len(links.left), np.bool_)
    seen = np.zeros(len(forest.parent), np.bool_)
    count = 0
    for link in range(len(links.left)):
        left, right = links.left[link], links.right[link]
        left_start, start = links.starts[left], links.starts[right]
        ends[left] = one_for_each_group(forest.parent, members, left_start, ends[left], seen)
        # Within one cell, each record is tried against the groups of the records before it.
        end = start if left == right else ends[right]
        for place in range(left_start, ends[left]):
            record = members[place]
            count_before, refusals = count, 0
            for partner in members[start:end]:
                one, other = _find(forest.parent, record), _find(forest.parent, partner)
                if one != other and _may_join(forest, barriers, one, other):
                    _unite(forest, barriers.apart, one, other)
                    joins[count, 0], joins[count, 1], joins[count, 2] = partner, record, link
                    count += 1
                elif one != other:
                    held_back[link], refusals = True, refusals + 1
                    if refusals == _MOST_GROUPS_TRIED:
                        break
            if left == right and count == count_before:
                members[end] = record
                end += 1
            elif left != right and place == left_start and refusals < _MOST_GROUPS_TRIED:
                end = one_for_each_group(forest.parent, members, start, end, seen)
        ends[right] = end
    return joins[:count], held_back


def connect(count: int, pairs: Indexes) -> Indexes:
    """For each of `count` things, a number shared by those that the pairs connect."""
    forest, barriers = plant(values_kept_apart([], count), np.empty((0, 2), np.int32))
    force_pairs(forest, barriers.apart, np.ascontiguousarray(pairs, np.int32))
    return roots(forest.parent)
