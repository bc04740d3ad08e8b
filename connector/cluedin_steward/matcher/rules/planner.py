"""Plans a rule: estimates what each of its indexes would cost, and refuses a rule that costs too much.

Costs come from counting a sample's work, never from a clock, so the same job always gets the same plan.
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from cluedin_steward.columns.arrays import MISSING
from cluedin_steward.columns.frames import Flags, Indexes
from cluedin_steward.errors import InputError
from cluedin_steward.fields.values import FieldValues
from cluedin_steward.job import Rule
from cluedin_steward.matcher.rules.indexes import ListedKeys, PairSearch, Sides, nodes_in
from cluedin_steward.matcher.rules.nodes import Check, count_combinations

# Roughly what handling a candidate costs, besides testing it.
_CANDIDATE_NANOSECONDS = 25
_NODE_NANOSECONDS = 300
"""About what any index costs for each node. Blocks that are cheaper than this need none."""
# Below this, estimating the indexes would take longer than checking every pair.
_TRIVIAL_SECONDS = 0.02
# Of a sample's candidates only some are kept and tested, so that an estimate takes little memory and time.
_KEPT_FROM_A_BATCH = 4096
_TRIAL_NANOSECONDS = 20_000_000
# Even a dear comparison is tried on this many pairs, or the share that passes would be a guess.
_FEWEST_TRIED = 200
# From fewer admitted pairs, an estimate could refuse a rule by chance.
_TELLING_COUNT = 10


@dataclass(frozen=True)
class RulePlan:
    name: str
    search: PairSearch
    seconds: float
    """On one core."""
    candidates: float
    pairs: float
    """Those admitted, or 0 if the sample had too few to tell."""

    def __str__(self) -> str:
        return f"{self.name}: about {self.candidates:,.0f} candidates, {self.seconds:,.1f} s of one core"


def plans_for(check: Check) -> list[RulePlan]:
    """The ways to find a rule's pairs, cheapest first."""
    sides = check.sides
    no_keys = np.zeros((1, 1), np.uint64)
    everything = ListedKeys("every pair in a block", no_keys, no_keys)
    search = everything.search(np.zeros(len(sides.blocks), np.int32), sides)
    pairs = _pairs_in_blocks(sides)
    unrelated = nodes_in(sides.probing), nodes_in(sides.filed)[::-1]
    seconds = pairs and pairs * _nanoseconds_for_a_pair(check, *unrelated) / 1e9
    plain = RulePlan(everything.name, search, seconds, pairs, 0)
    if seconds < _TRIVIAL_SECONDS + len(sides.blocks) * _NODE_NANOSECONDS / 1e9:
        return [plain]
    plans = [_estimate(name, search, check) for name, search in _searches(check)]
    plans.append(replace(plain, pairs=plans[0].pairs) if plans else _estimate(plain.name, search, check))
    return sorted(plans, key=lambda plan: plan.seconds)


def _searches(check: Check) -> Iterator[tuple[str, PairSearch]]:
    for comparison, codes in check.conditions:
        for index in comparison.indexes():
            yield index.name, index.search(codes, check.sides)


def _pairs_in_blocks(sides: Sides) -> float:
    count = sides.blocks.max(initial=0) + 1
    probing = np.bincount(sides.blocks[sides.probing], minlength=count).astype(float)
    if sides.is_self_join:
        return float((probing * (probing - 1)).sum()) / 2
    return float((probing * np.bincount(sides.blocks[sides.filed], minlength=count)).sum())


def _estimate(name: str, search: PairSearch, check: Check) -> RulePlan:
    probing, probing_scale = _sample(check.sides.probing, seed=1)
    filed, filed_scale = _sample(check.sides.filed, seed=2)
    sample = search.among(probing, filed)
    linear = by_pair = 0.0
    kept = [np.empty((3, 0), np.int32)]
    for part in sample.parts(1):
        for batch in sample.candidates(part):
            linear += batch.linear_nanoseconds
            by_pair += batch.pair_nanoseconds
            left, right = check.new_pairs(batch)
            stride = 1 + len(left) // _KEPT_FROM_A_BATCH
            kept.append(np.array(np.broadcast_arrays(left[::stride], right[::stride], stride), np.int32))
    candidates, pairs, checking = _try_out(check, *np.concatenate(kept, axis=1))
    scale = probing_scale * filed_scale
    seconds = (linear * math.sqrt(scale) + (by_pair + checking) * scale) / 1e9
    return RulePlan(name, search, seconds, candidates * scale, pairs * scale)


def _try_out(check: Check, left: Indexes, right: Indexes, weights: Indexes) -> tuple[int, float, float]:
    """For pairs that each stand for `weights` others: how many in all, how many pass, and the nanoseconds."""
    total = int(weights.sum(dtype=np.int64))
    if total == 0:
        return 0, 0, 0
    affordable = _TRIAL_NANOSECONDS / _nanoseconds_for_a_pair(check, left, right)
    count = min(total, _FEWEST_TRIED + int(affordable))
    tried = np.searchsorted(weights.cumsum(dtype=np.int64), np.arange(count) * total // count, side="right")
    admitted, nanoseconds = check.trial(left[tried], right[tried])
    pairs = admitted * total / count if admitted >= _TELLING_COUNT else 0
    return total, pairs, (_CANDIDATE_NANOSECONDS + nanoseconds / count) * total


def _nanoseconds_for_a_pair(check: Check, left: Indexes, right: Indexes) -> float:
    """Going by the first condition, which every candidate must face, on some pairs from these sides."""
    comparison, codes = check.conditions[0]
    some = (codes[side[np.arange(_FEWEST_TRIED) * len(side) // _FEWEST_TRIED]] for side in (left, right))
    return _CANDIDATE_NANOSECONDS + comparison.cost(*some) / _FEWEST_TRIED


def _sample(flags: Flags, seed: int) -> tuple[Flags, float]:
    """Some of the flagged nodes, and how many each stands for."""
    nodes = nodes_in(flags)
    # With about the square root of each side, the sample has only a few pairs for each node of the table.
    count = min(len(nodes), 500 + 2 * math.isqrt(len(nodes)))
    sample = np.zeros(len(flags), bool)
    sample[np.random.default_rng(seed).choice(nodes, count, replace=False)] = True
    return sample, len(nodes) / max(1, count)


# The most that a rule may cost, and what to tell the user about one that costs more.


# A rule beyond these limits is more likely a mistake than a wish. --allow-slow runs it anyway.
MOST_SECONDS = 3600
MOST_PAIRS = 50_000_000
# So that the limits grow with a very large table.
MOST_PAIRS_FOR_A_RECORD = 20
# Of the values of fields that have several. These would fill the memory, so --allow-slow does not lift it.
MOST_COMBINATIONS = 20_000_000


class Cost(NamedTuple):
    seconds: float
    candidates: float
    pairs: float


def check_cost(rule: Rule, fields: Mapping[str, FieldValues], estimate: Cost, records: int) -> None:
    if estimate.seconds > MOST_SECONDS:
        raise _too_slow(rule, fields, estimate.seconds, estimate.candidates)
    if estimate.pairs > most_pairs(records):
        raise too_many_pairs(rule, fields, estimate.pairs, estimated=True)


def check_combinations(rule: Rule, fields: Mapping[str, FieldValues]) -> None:
    """Refuse a rule whose fields hold so many values that their combinations would fill the memory."""
    compared = [fields[condition.field] for condition in rule.all]
    several = dict.fromkeys(field.name for field in compared if field.further is not None)
    if not several:
        return
    counts = count_combinations(compared)
    if counts.sum() > max(MOST_COMBINATIONS, MOST_PAIRS_FOR_A_RECORD * len(counts)):
        raise InputError(
            f"Rule '{rule.name}' would try about {_round(counts.sum())} combinations of the values of "
            f"{', '.join(several)}, and {counts.max():,.0f} for one record. Check the fields' `split`, or "
            "compare fewer of these fields in one rule."
        )


def most_pairs(records: int) -> int:
    return max(MOST_PAIRS, MOST_PAIRS_FOR_A_RECORD * records)


def _too_slow(rule: Rule, fields: Mapping[str, FieldValues], seconds: float, candidates: float) -> InputError:
    hours = seconds / 3600
    duration = f"{hours:,.1f} hours" if hours < 48 else f"{hours / 24:,.0f} days"
    return _refusal(
        rule, fields, f"would run for about {duration}, checking about {_round(candidates)} pairs"
    )


def too_many_pairs(
    rule: Rule, fields: Mapping[str, FieldValues], pairs: float, estimated: bool
) -> InputError:
    amount = f"about {_round(pairs)}" if estimated else f"more than {pairs:,.0f}"
    return _refusal(rule, fields, f"would admit {amount} pairs, too many to hold in memory")


def _refusal(rule: Rule, fields: Mapping[str, FieldValues], problem: str) -> InputError:
    return InputError(
        f"Rule '{rule.name}' {problem}. Tighten its conditions, or {_helpful_condition(rule, fields)}. "
        "To run it as it is, pass --allow-slow (in Python, allow_slow=True)."
    )


def _helpful_condition(rule: Rule, fields: Mapping[str, FieldValues]) -> str:
    used = {condition.field for condition in rule.all}
    unused = [field for name, field in fields.items() if name not in used and len(field.values) > 1]
    if not unused:
        return "add an exact condition on a further field, such as {field: postcode, compare: exact}"
    best = max(unused, key=lambda field: len(field.values) ** 0.5 * (field.codes != MISSING).mean())
    return f"add an exact one such as {{field: {best.name}, compare: exact}}"


def _round(number: float) -> str:
    return f"{float(f'{number:.2g}'):,.0f}"
