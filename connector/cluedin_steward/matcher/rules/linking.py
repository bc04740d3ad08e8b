"""Runs a job's rules: plans each one, finds its pairs of nodes, and hands them to grouping as `Links`."""

import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.columns.frames import TEXT, Flags, Indexes
from cluedin_steward.fields.values import FieldValues
from cluedin_steward.job import Job, Rule
from cluedin_steward.matcher.links import Links, Scope
from cluedin_steward.matcher.rules import planner
from cluedin_steward.matcher.rules.comparisons import comparison_for
from cluedin_steward.matcher.rules.comparisons.base import Comparison, Equivalence
from cluedin_steward.matcher.rules.drift import RuleLinks, cut_drift
from cluedin_steward.matcher.rules.nodes import (
    Check,
    NodePairs,
    collapse,
    concatenate,
    join_part,
    strongest_first,
)
from cluedin_steward.matcher.rules.planner import RulePlan
from cluedin_steward.runtime.progress import log, track
from cluedin_steward.runtime.workers import Workers

# Short parts keep the workers evenly busy, and the progress moving.
_SECONDS_IN_A_PART = 2
_DRIFT = "grouping them would make a chain of small differences whose ends are unlike"


def find_links(
    job: Job, fields: Mapping[str, FieldValues], scope: Scope, workers: Workers, allow_slow: bool = False
) -> list[Links]:
    """Each rule's links, in rule order. Links that were cut for drift follow their rule's, as review."""
    runs = rule_runs(job.enabled_rules, fields, scope, workers)
    plans = [run.plan(workers, allow_slow) for run in runs]
    pairs = [run.pairs(plan, workers, allow_slow) for run, plan in zip(runs, plans, strict=True)]
    return as_links(runs, pairs, job.max_group_size)


def rule_runs(
    rules: Sequence[Rule], fields: Mapping[str, FieldValues], scope: Scope, workers: Workers
) -> list["RuleRun"]:
    conditions = dict.fromkeys(condition for rule in rules for condition in rule.all)
    comparisons = {c: comparison_for(c, fields[c.field], workers) for c in conditions}
    return [RuleRun(rule, [comparisons[c] for c in rule.all], fields, scope) for rule in rules]


def as_links(runs: Sequence["RuleRun"], pairs: Sequence[NodePairs], max_group_size: int) -> list[Links]:
    """Each rule's pairs of nodes as links. Those that would make a chain drift are set apart for review."""
    found = [
        RuleLinks(run.comparisons, run.nodes, of_rule, np.zeros(len(of_rule.left), bool))
        for run, of_rule in zip(runs, pairs, strict=True)
    ]
    cut_drift(
        [links for run, links in zip(runs, found, strict=True) if run.rule.action == "match"], max_group_size
    )
    return [
        links
        for run, of_rule in zip(runs, found, strict=True)
        for links in run.links(of_rule.pairs, of_rule.cut)
    ]


class RuleRun:
    """One rule on one table: its nodes, and the steps that lead from them to links."""

    def __init__(
        self, rule: Rule, comparisons: list[Comparison], fields: Mapping[str, FieldValues], scope: Scope
    ) -> None:
        self.rule, self.comparisons, self.fields = rule, comparisons, fields
        planner.check_combinations(rule, fields)
        self.nodes = collapse(comparisons)
        inexact = [
            (c, c.field.entry_codes[self.nodes.entries(at)])
            for at, c in enumerate(comparisons)
            if not isinstance(c, Equivalence)
        ]
        inexact.sort(key=lambda condition: condition[0].nanoseconds)
        ceiling = min((c.score for c in comparisons if isinstance(c, Equivalence)), default=1.0)
        self.check = Check(inexact, self.nodes.sides(scope), ceiling)
        self.most_pairs = planner.most_pairs(len(self.nodes.node_of))

    def plan(self, workers: Workers, allow_slow: bool, shares: int = 1) -> RulePlan | None:
        """How to pair different nodes, if the rule can. The search may be cut into several `shares`."""
        if not self.check.conditions:
            log.debug("Rule '%s' needs no index: its conditions sort records into sets", self.rule.name)
            return None

        best, *others = planner.plans_for(self.check)
        log.debug("Rule '%s' joins %s nodes by %s", self.rule.name, f"{len(self.nodes.blocks):,}", best)
        for other in others:
            log.debug("Rule '%s' passes over %s", self.rule.name, other)
        if not allow_slow:
            cost = planner.Cost(best.seconds / (workers.count * shares), best.candidates, best.pairs)
            planner.check_cost(self.rule, self.fields, cost, len(self.nodes.node_of))
        return best

    def pairs(
        self, plan: RulePlan | None, workers: Workers, allow_slow: bool, share: int = 0, shares: int = 1
    ) -> NodePairs:
        """All the rule's pairs, or those of one share of the search."""
        within_nodes = self.pairs_within_nodes()
        if plan is None:
            return within_nodes
        most_pairs = math.inf if allow_slow else self.most_pairs
        parts = plan.search.parts(max(workers.count * shares, int(plan.seconds / _SECONDS_IN_A_PART)))
        parts = parts[share::shares]
        batches, count = [within_nodes], 0
        with track(f"Rule '{self.rule.name}'", len(parts), "parts") as advance:
            for batch in workers.map(join_part, (plan.search, self.check, most_pairs), parts):
                batches.append(batch)
                count += len(batch.left)
                if count > most_pairs:
                    raise planner.too_many_pairs(self.rule, self.fields, most_pairs, estimated=False)
                advance(1)
        return strongest_first(concatenate(batches))

    def pairs_within_nodes(self) -> NodePairs:
        shared = self.nodes.with_several_records()
        return self.check.admitted(shared, shared)

    def links(self, pairs: NodePairs, cut: Flags) -> Iterator[Links]:
        name, node_of, records = self.rule.name, self.nodes.node_of, self.nodes.rows.records
        yield Links(name, self.rule.action, node_of, *pairs.take(~cut), self._reasons, records)
        if cut.any():
            yield Links(name, "review", node_of, *pairs.take(cut), self._reasons, records, _DRIFT)

    def _reasons(self, left: Indexes, right: Indexes) -> pa.Array:
        findings = [c.findings(*c.closest_values(left, right)) for c in self.comparisons]
        return pc.binary_join_element_wise(*findings, pa.scalar("; ", TEXT)) if findings[1:] else findings[0]
