"""Applies verdicts, then each rule's links in turn."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cluedin_steward.frames import Flags, Indexes, Scores
from cluedin_steward.job import Job
from cluedin_steward.matcher.grouping.apart import Apart
from cluedin_steward.matcher.grouping.bound_verdicts import Verdicts
from cluedin_steward.matcher.grouping.cells import CellLinks, Splitter
from cluedin_steward.matcher.grouping.forest import Barriers, Forest, apply_links, force_pairs, plant, roots
from cluedin_steward.matcher.grouping.review_pairs import choose_review_pairs
from cluedin_steward.matcher.links import SUSPENDED, Links, Scope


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
        chosen = choose_review_pairs(list(self.doubts.values()), root_of, different, limit)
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
