"""Applies verdicts, then each rule's links in turn, and picks the pairs that are left for a steward."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cluedin_steward.columns.frames import Flags, Indexes, Scores
from cluedin_steward.job import Job
from cluedin_steward.matcher.grouping.cells import Apart, CellLinks, Splitter
from cluedin_steward.matcher.grouping.forest import (
    Barriers,
    Forest,
    apply_links,
    force_pairs,
    one_for_each_group,
    plant,
    roots,
)
from cluedin_steward.matcher.grouping.verdicts import Verdicts
from cluedin_steward.matcher.links import SUSPENDED, Links, Scope
from cluedin_steward.runtime.bits import prefetch
from cluedin_steward.runtime.compiled import inlined, kernel


class LinkSource(NamedTuple):
    """What admitted a pair: a verdict if `links` is None. `doubt` says why a match became a review."""

    links: Links | None
    doubt: str = ""


class RecordPairs(NamedTuple):
    left: Indexes
    right: Indexes
    score: Scores
    source: Indexes


class Oversized(NamedTuple):
    rule: str
    size: int
    record: int
    """A record that holds the group's commonest value."""


class Grouping(NamedTuple):
    root_of: Indexes
    """For each record, a number that it shares with the records of its group alone."""
    sources: list[LinkSource]
    matches: list[RecordPairs]
    reviews: RecordPairs
    reviews_left_out: int
    oversized: list[Oversized]

    def is_linked(self) -> Flags:
        linked = np.bincount(self.root_of)[self.root_of] > 1
        linked[self.reviews.left] = linked[self.reviews.right] = True
        return linked


def group_records(
    all_links: Sequence[Links], apart: Apart, verdicts: Verdicts, scope: Scope, job: Job
) -> Grouping:
    different = np.concatenate([verdicts.different, verdicts.related])
    grouper = _Grouper(*plant(apart, np.concatenate([different, verdicts.parted])), job.max_group_size)
    grouper.apply_verdicts(verdicts.same)
    splitter = Splitter(apart, scope)
    for links in all_links:
        if len(links.left) and links.action == "match":
            grouper.apply(links, splitter.split(links))
        elif len(links.left) and links.rule == SUSPENDED:
            # A verdict outranks keep_apart, and so does the question whether it still holds.
            grouper.ask(
                LinkSource(links, links.doubt),
                _as_cells(np.column_stack([links.left, links.right]), links.score),
            )
        elif len(links.left):
            grouper.ask(LinkSource(links, links.doubt), splitter.split(links))
    return grouper.finish(different, job.max_review_pairs)


class _Grouper:
    def __init__(self, forest: Forest, barriers: Barriers, max_group_size: int) -> None:
        self.forest, self.barriers, self.max_group_size = forest, barriers, max_group_size
        self.sources: list[LinkSource] = []
        self.matches: list[RecordPairs] = []
        self.oversized: list[Oversized] = []
        self.doubts: dict[int, CellLinks] = {}

    def apply_verdicts(self, same: Indexes) -> None:
        if len(same):
            left, right = same[force_pairs(self.forest, self.barriers.apart, same)].T
            self._add_matches(LinkSource(None), left, right, np.ones(len(left), np.float32))

    def apply(self, links: Links, cells: CellLinks) -> None:
        before = [array.copy() for array in self.forest]
        joins, held_back = apply_links(self.forest, self.barriers, cells)
        left, right, link = joins.T
        root_of = roots(self.forest.parent)
        size_of = self.forest.size[root_of]
        too_large = size_of[left] > self.max_group_size
        if too_large.any():
            # Only this rule's links are undone, so one bad value cannot dissolve earlier rules' groups.
            undone = np.flatnonzero(np.isin(root_of, root_of[left[too_large]]))
            self.oversized += _name_oversized(links, root_of, undone)
            for array, earlier in zip(self.forest, before, strict=True):
                array[undone] = earlier[undone]
            doubt = f"that would make a group of over {self.max_group_size:,} records"
            self.ask(LinkSource(links, doubt), _as_cells(joins[too_large, :2], cells.score[link[too_large]]))
        self._add_matches(
            LinkSource(links), left[~too_large], right[~too_large], cells.score[link[~too_large]]
        )
        if held_back.any():
            self.ask(LinkSource(links, "their groups hold values that are kept apart"), cells.only(held_back))

    def ask(self, source: LinkSource, cells: CellLinks) -> None:
        self.doubts[self._number(source)] = cells

    def finish(self, different: Indexes, limit: int) -> Grouping:
        root_of = roots(self.forest.parent)
        chosen = _choose_review_pairs(list(self.doubts.values()), root_of, different, limit)
        source = np.array(list(self.doubts), np.int32)[chosen.source]
        reviews = RecordPairs(chosen.left, chosen.right, chosen.score, source)
        return Grouping(root_of, self.sources, self.matches, reviews, int(chosen.left_out), self.oversized)

    def _add_matches(self, source: LinkSource, left: Indexes, right: Indexes, score: Scores) -> None:
        numbers = np.full(len(left), self._number(source), np.int32)
        self.matches.append(RecordPairs(left, right, score, numbers))

    def _number(self, source: LinkSource) -> int:
        self.sources.append(source)
        return len(self.sources) - 1


def _as_cells(pairs: Indexes, score: Scores) -> CellLinks:
    """Pairs of records as links between cells of one record."""
    starts = np.arange(pairs.size + 1, dtype=np.int32)
    return CellLinks(starts, pairs.ravel(), starts[:-1:2], starts[1::2], score)


def _name_oversized(links: Links, root_of: Indexes, records: np.ndarray) -> list[Oversized]:
    sizes = np.bincount(root_of[records])
    members, nodes = links.members()
    is_undone = np.isin(members, records)
    records, nodes = members[is_undone], nodes[is_undone]
    records = records[np.argsort(-np.bincount(nodes)[nodes], kind="stable")]
    groups, first = np.unique(root_of[records], return_index=True)
    return [
        Oversized(links.rule, size, record)
        for size, record in zip(sizes[groups].tolist(), records[first].tolist(), strict=True)
    ]


# The pairs that a steward is asked about: one for each pair of groups or lone records, best first.


# Pairs past the limit are counted one by one up to here, and then from the sizes of their cells. That takes
# no time, but counts a pair once for each link that reaches it.
_COUNTED_EXACTLY = 1_000_000


class ReviewPairs(NamedTuple):
    left: Indexes
    right: Indexes
    score: NDArray[np.float32]
    source: Indexes
    left_out: int


def _choose_review_pairs(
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
