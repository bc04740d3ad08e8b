"""Cut the match links that would chain small differences into a group whose ends are unlike."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from cluedin_steward.frames import Flags, Indexes
from cluedin_steward.matcher.links import NO_NODE
from cluedin_steward.matcher.rules.comparisons.base import FAILS, Comparison, Equivalence
from cluedin_steward.matcher.rules.join import NodePairs, stable_order
from cluedin_steward.matcher.rules.nodes import Nodes
from cluedin_steward.matcher.rules.search import nodes_in

if TYPE_CHECKING:
    from cluedin_steward.matcher.rules.chains import Chains

_ALWAYS_TESTED = 1000


class RuleLinks(NamedTuple):
    comparisons: Sequence[Comparison]
    nodes: Nodes
    pairs: NodePairs
    cut: Flags
    """For each pair. Set by `cut_drift`."""

    def inexact_on(self, field: str) -> list[int]:
        """The places of these conditions in the rule."""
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
        from cluedin_steward.matcher.rules.chains import Chains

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
