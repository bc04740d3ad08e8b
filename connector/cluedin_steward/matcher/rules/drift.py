"""Cuts the match links that would chain small differences into a group whose ends are unlike.

If Ann matches Anna, and Anna matches Hanna, the three values form a *chain*. A link may join two chains only
if every value of one is like every value of the other, by the rule's comparison at twice its distance.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cluedin_steward.columns.frames import Flags, Indexes
from cluedin_steward.matcher.links import NO_NODE
from cluedin_steward.matcher.rules.comparisons.base import FAILS, Comparison, Equivalence
from cluedin_steward.matcher.rules.indexes import nodes_in
from cluedin_steward.matcher.rules.nodes import NodePairs, Nodes, stable_order
from cluedin_steward.runtime.bits import prefetch
from cluedin_steward.runtime.compiled import kernel

# Testing a chain is quadratic, so one too long to be a group is let be. One of this length is always tested.
_ALWAYS_TESTED = 1000


class RuleLinks(NamedTuple):
    comparisons: Sequence[Comparison]
    nodes: Nodes
    pairs: NodePairs
    cut: Flags
    """For each pair. Set by `cut_drift`."""

    def inexact_on(self, field: str) -> list[int]:
        """The places in the rule of the field's conditions that are no equivalences."""
        return [at for at in self._on(field) if not isinstance(self.comparisons[at], Equivalence)]

    def agreeing_on(self, field: str) -> list[int]:
        """The conditions for which all of a node's records have one value."""
        exact = [at for at in self._on(field) if self.comparisons[at].condition.compare == "exact"]
        return exact + self.inexact_on(field)

    def _on(self, field: str) -> list[int]:
        return [at for at, comparison in enumerate(self.comparisons) if comparison.field.name == field]


def cut_drift(rules: Sequence[RuleLinks], max_group_size: int) -> None:
    """Each field has its own chains, which all the match rules that compare it share."""
    fields = {
        c.field.name: c.field for rule in rules for c in rule.comparisons if rule.inexact_on(c.field.name)
    }
    for name, field in fields.items():
        linking = [rule for rule in rules if rule.inexact_on(name)]
        if sum(np.count_nonzero(rule.pairs.left != rule.pairs.right) for rule in linking) < 2:
            continue

        chains = Chains(field.entry_codes, max(max_group_size, _ALWAYS_TESTED))
        for rule in rules:
            rows = nodes_in(rule.nodes.node_of != NO_NODE)
            for at in rule.agreeing_on(name):
                examples = rule.nodes.entries(at)[rule.nodes.node_of[rows]]
                chains.join_equal(rule.nodes.rows.entries[at][rows], examples)
        for rule in linking:
            inexact = rule.inexact_on(name)
            # Where records hold several values, each condition may have been met by a different one.
            for conditions in [inexact] if field.further is None else [[at] for at in inexact]:
                _follow(chains, rule, conditions)


def _follow(chains: "Chains", rule: RuleLinks, conditions: list[int]) -> None:
    order = _order_of_links(rule.pairs)
    order = order[~rule.cut[order]]
    entries = rule.nodes.entries(conditions[0])
    left, right = entries[rule.pairs.left[order]], entries[rule.pairs.right[order]]
    linked = rule.comparisons[conditions[0]].field.entry_codes[np.concatenate([left, right])]
    loosened = [rule.comparisons[at].loosened(linked) for at in conditions]
    rule.cut[order] = chains.cut(left, right, partial(_alike, loosened))


def _order_of_links(pairs: NodePairs) -> np.ndarray:
    """Strongest first. Ties are scattered, or each link of a sorted run would wait for the one before."""
    # Counting only linked nodes makes the order the same with or without the other records.
    ranks = np.cumsum(np.bincount(np.concatenate([pairs.left, pairs.right])) > 0, dtype=np.int32)
    scattered = (ranks[pairs.left] * np.int32(0x2545F491) ^ ranks[pairs.right]) * np.int32(0x61C88647)
    return stable_order(scattered, -pairs.score.view(np.int32))


def _alike(comparisons: Sequence[Comparison], left: Indexes, right: Indexes) -> Flags:
    return np.logical_and.reduce([c.similarity(left, right) != FAILS for c in comparisons])


# Chains of one field's values, grown link by link, as long as their ends stay alike.
#
# The outcome is that of taking the links one at a time. To let any comparison test pairs in bulk, the work
# goes in rounds. In each, a link asks for tests of some pairs of its two chains' values, unless an earlier
# link is still waiting on either chain.


Rows = NDArray[np.void]

# Records form a union-find. From each root, `following` runs through records that cover its chain's values.
# A root also has the last round in which a link waited on it, and the last root that it was found unlike.
_RECORD = np.dtype(
    [(name, np.int32) for name in ("code", "parent", "following", "last", "size", "busy_in", "unlike")]
)
# `first` and `second` are the next two records to test, and `quota` is how many tests to ask for in a round.
_LINK = np.dtype([(name, np.int32) for name in ("left", "right", "first", "second", "quota", "cut")])

_END = -1
# Few, because unlike chains usually show it at once. Each later round tests four times as many.
_FIRST_TESTS = 3
# Tests go to the comparison in bulk, to spread the cost of leaving the kernel.
_TESTS_IN_A_ROUND = 1 << 17
# A round stops reading links once this many wait, because the next round has to read those again.
_FEWEST_WAITING, _MOST_WAITING = 256, 4096


class Chains:
    def __init__(self, codes: Indexes, longest: int) -> None:
        """A chain of over `longest` values is too large to be a group anyway, so it grows untested."""
        self.longest = min(longest, len(codes))
        self.records = records = np.zeros(len(codes), _RECORD)
        records["code"], records["following"], records["size"] = codes, _END, 1
        records["parent"] = records["last"] = np.arange(len(codes))

    def join_equal(self, left: Indexes, right: Indexes) -> None:
        """Join records that have the same value. All of these come before any link."""
        _join_equal(self.records, left, right)

    def cut(self, left: Indexes, right: Indexes, alike: Callable[[Indexes, Indexes], Flags]) -> Flags:
        """Follow links between records in order, and flag those whose chains have unlike values."""
        self.records["busy_in"], self.records["unlike"] = 0, _END
        links = np.zeros(len(left), _LINK)
        links["left"], links["right"] = left, right
        queue, tests = np.arange(len(left), dtype=np.int32), np.empty((3, _TESTS_IN_A_ROUND), np.int32)
        room, number = _MOST_WAITING, 0
        while len(queue):
            number += 1
            settled, count = _round(self.records, links, queue, room, number, tests, self.longest)
            tested, first_codes, second_codes = tests[:, :count]
            links["cut"][tested[~alike(first_codes, second_codes)]] = True
            queue = queue[settled:]
            room = min(_FEWEST_WAITING + 2 * settled + count, _MOST_WAITING)
        return links["cut"] != 0


@kernel
def _root(records: Rows, record: int) -> int:
    while records[record]["parent"] != record:
        grandparent = records[records[record]["parent"]]["parent"]
        records[record]["parent"] = grandparent
        record = grandparent
    return record


@kernel
def _join_equal(records: Rows, left: Indexes, right: Indexes) -> None:
    for pair in range(len(left)):
        records[_root(records, left[pair])]["parent"] = _root(records, right[pair])


@kernel
def _round(
    records: Rows, links: Rows, queue: Indexes, room: int, number: int, tests: Indexes, longest: int
) -> tuple[int, int]:
    """Settle what can be settled, until `room` links wait. Returns the counts of settled links and tests."""
    seen = waiting = count = 0
    while seen < len(queue) and waiting < room and count < tests.shape[1]:
        soon = links[queue[min(seen + 8, len(queue) - 1)]]
        prefetch(records, soon["left"])
        prefetch(records, soon["right"])
        place = queue[seen]
        seen += 1
        link = links[place]
        a, b = link["left"], link["right"] = _root(records, link["left"]), _root(records, link["right"])
        ours, theirs = records[a], records[b]
        if link["cut"] or ours["unlike"] == b or theirs["unlike"] == a:
            link["cut"], ours["unlike"], theirs["unlike"] = True, b, a
            continue
        if a == b:
            continue
        if ours["busy_in"] != number and theirs["busy_in"] != number:
            if link["first"] == _END or not 2 < ours["size"] + theirs["size"] <= longest:
                _join(records, a, b)
                continue
            count = _add_tests(records, link, place, tests, count)
        ours["busy_in"] = theirs["busy_in"] = number
        queue[waiting] = place
        waiting += 1
    for position in range(waiting - 1, -1, -1):
        queue[seen - waiting + position] = queue[position]
    return seen - waiting, count


@kernel
def _join(records: Rows, a: int, b: int) -> None:
    larger, smaller = (a, b) if records[a]["size"] >= records[b]["size"] else (b, a)
    root, joining = records[larger], records[smaller]
    joining["parent"], records[root["last"]]["following"] = larger, smaller
    root["last"], root["size"] = joining["last"], root["size"] + joining["size"]


@kernel
def _add_tests(records: Rows, link: np.void, place: int, tests: Indexes, count: int) -> int:
    """Add the next pairs of values from the link's two chains to `tests`, and return the new count."""
    if link["quota"] == 0:
        link["first"], link["second"], link["quota"] = link["left"], link["right"], _FIRST_TESTS
    end = min(count + link["quota"], tests.shape[1])
    while link["first"] != _END and count < end:
        first, second = records[link["first"]], records[link["second"]]
        tests[0, count], tests[1, count], tests[2, count] = place, first["code"], second["code"]
        count += 1
        link["second"] = second["following"]
        if link["second"] == _END:
            link["first"], link["second"] = first["following"], link["right"]
    link["quota"] = min(4 * link["quota"], _TESTS_IN_A_ROUND)
    return count
