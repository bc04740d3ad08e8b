"""The pairs that a steward is asked about: one for each pair of groups or lone records, best first."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cluedin_steward.bits import prefetch
from cluedin_steward.compiled import inlined, kernel
from cluedin_steward.frames import Indexes
from cluedin_steward.matcher.grouping.cells import CellLinks
from cluedin_steward.matcher.grouping.forest import one_for_each_group

# Pairs past the limit are counted one by one up to here, and then from the sizes of their cells. That takes
# no time, but counts a pair once for each link that reaches it.
_COUNTED_EXACTLY = 1_000_000


class ReviewPairs(NamedTuple):
    left: Indexes
    right: Indexes
    score: NDArray[np.float32]
    source: Indexes
    left_out: int


def choose_review_pairs(
    sources: Sequence[CellLinks], root_of: Indexes, different: Indexes, limit: int
) -> ReviewPairs:
    """`different` has a row for each pair of records whose groups a verdict has already separated."""
    if not any(len(links.left) for links in sources):
        nothing = np.empty(0, np.int32)
        return ReviewPairs(nothing, nothing, np.empty(0, np.float32), nothing, 0)
    links, source = _strongest_first(sources)
    sizes = _one_member_for_each_group(links, root_of)
    left_sizes, right_sizes = sizes[links.left].astype(np.int64), sizes[links.right]
    pairs = np.where(links.left == links.right, left_sizes * (left_sizes - 1) // 2, left_sizes * right_sizes)
    most = int(pairs.sum())
    counted = min(most, limit + _COUNTED_EXACTLY)
    asked = np.zeros(1 << (2 * (counted + len(different))).bit_length(), np.uint64)
    chosen = np.empty((3, min(most, limit)), np.int32)
    distinct, visited = _list_pairs(links, sizes, root_of, different, asked, counted, chosen)
    left, right, link = chosen[:, :distinct]
    return ReviewPairs(left, right, links.score[link], source[link], distinct - len(link) + most - visited)


def _strongest_first(sources: Sequence[CellLinks]) -> tuple[CellLinks, Indexes]:
    """All the sources as one, and the source of each link. On a tie the earlier source is first."""
    first_cells = np.cumsum([0, *(len(links.starts) - 1 for links in sources)]).tolist()
    first_members = np.cumsum([0, *(len(links.members) for links in sources)]).tolist()
    starts = [links.starts[:-1] + first for links, first in zip(sources, first_members, strict=False)]
    score = np.concatenate([links.score for links in sources])
    order = np.argsort(-score, kind="stable")
    source = np.repeat(np.arange(len(sources), dtype=np.int32), [len(links.left) for links in sources])[order]
    shift = np.array(first_cells, np.int32)[source]
    return CellLinks(
        np.concatenate([*starts, first_members[-1:]]).astype(np.int32),
        np.concatenate([links.members for links in sources]),
        np.concatenate([links.left for links in sources])[order] + shift,
        np.concatenate([links.right for links in sources])[order] + shift,
        score[order],
    ), source


@kernel
def _one_member_for_each_group(links: CellLinks, root_of: Indexes) -> Indexes:
    sizes = np.empty(len(links.starts) - 1, np.int32)
    seen = np.zeros(len(root_of), np.bool_)
    for cell in range(len(sizes)):
        start, end = links.starts[cell], links.starts[cell + 1]
        if end - start > 1:
            end = one_for_each_group(root_of, links.members, start, end, seen)
        sizes[cell] = end - start
    return sizes


@inlined
def _key(one: int, other: int) -> np.uint64:
    return np.uint64((np.int64(min(one, other)) << 32) + max(one, other))


@inlined
def _first_slot(key: np.uint64, slots: int) -> np.int64:
    return np.int64((key * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(24)) & (slots - 1)


@inlined
def _is_new(asked: NDArray[np.uint64], one: int, other: int) -> bool:
    """Add a pair of groups to an open-addressed set."""
    key, last = _key(one, other), len(asked) - 1
    slot = _first_slot(key, len(asked))
    while asked[slot] != 0 and asked[slot] != key:
        slot = (slot + 1) & last
    is_new = asked[slot] == 0
    asked[slot] = key
    return is_new


@kernel
def _list_pairs(
    links: CellLinks,
    sizes: Indexes,
    root_of: Indexes,
    different: Indexes,
    asked: NDArray[np.uint64],
    counted: int,
    chosen: Indexes,
) -> tuple[int, int]:
    """Fill `chosen` with records and links. Returns the numbers of distinct and of visited pairs."""
    for pair in range(len(different)):
        _is_new(asked, root_of[different[pair, 0]], root_of[different[pair, 1]])
    distinct = visited = 0
    starts, members, last = links.starts, links.members, len(links.left) - 1
    top = len(members) - 1  # An empty cell may start past it.
    for link in range(len(links.left) if len(members) else 0):
        # Each of these reads would wait for memory, and needs the one before.
        for side in (links.left, links.right):
            prefetch(starts, side[min(link + 32, last)])
            prefetch(sizes, side[min(link + 32, last)])
            prefetch(members, starts[side[min(link + 24, last)]])
            prefetch(root_of, members[min(starts[side[min(link + 16, last)]], top)])
        soon = min(link + 8, last)
        one, other = members[min(starts[links.left[soon]], top)], members[min(starts[links.right[soon]], top)]
        prefetch(asked, _first_slot(_key(root_of[one], root_of[other]), len(asked)))
        left, right = links.left[link], links.right[link]
        # Diagonal by diagonal, so that every record of a huge cell is shown before any is shown often.
        for gap in range(1 if left == right else 0, sizes[right]):
            for place in range(sizes[left] - gap if left == right else sizes[left]):
                if distinct == counted:
                    return distinct, visited
                visited += 1
                one = members[starts[left] + place]
                other = members[starts[right] + (place + gap) % sizes[right]]
                if root_of[one] != root_of[other] and _is_new(asked, root_of[one], root_of[other]):
                    if distinct < chosen.shape[1]:
                        chosen[0, distinct], chosen[1, distinct], chosen[2, distinct] = one, other, link
                    distinct += 1
    return distinct, visited
