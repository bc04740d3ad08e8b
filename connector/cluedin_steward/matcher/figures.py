"""The figures of a match: what is counted, how, and the warnings that the counts give rise to."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np

from cluedin_steward.columns.frames import ID, Flags, Indexes
from cluedin_steward.fields.values import FieldValues
from cluedin_steward.job import Job
from cluedin_steward.matcher.grouping import Grouping, Oversized
from cluedin_steward.matcher.selection import Selection
from cluedin_steward.matcher.tables import DECISION


@dataclass(frozen=True)
class GroupCounts:
    groups: int
    grouped_records: int
    review_pairs: int

    @property
    def duplicates(self) -> int:
        """How many records would go if each group were merged."""
        return self.grouped_records - self.groups


@dataclass(frozen=True)
class RuleCounts:
    name: str
    action: str
    match_links: int
    review_pairs: int


@dataclass(frozen=True)
class OversizedGroup:
    """A group that was not formed, and the value that would have filled it."""

    rule: str
    size: int
    value: str


@dataclass(frozen=True)
class AgainstCounts:
    """For a run of one table against another."""

    records: int
    other_records: int
    records_found: int
    ids_clash: bool


@dataclass(frozen=True)
class SampleEstimate:
    """For a run on a sample: its size, and what a full run is expected to find."""

    records: int
    estimated: GroupCounts


@dataclass(frozen=True)
class ScoringFigures:
    match: float
    compared_pairs: int
    estimated_candidate_recall: float | None
    waived: tuple[str, ...]
    answers: int
    """How many of the stewards' answers taught the score."""
    groups_changed: int
    """By what they taught, beyond the records that they were about."""
    lifted: tuple[str, ...]
    """The conflicts that those answers overruled."""


@dataclass(frozen=True)
class EntityFigures:
    """For organisations with addresses: what a duplicate was taken to be."""

    taken: str
    hinging_groups: int
    """The companies that have several sites, and so would be grouped otherwise by the other choice."""


@dataclass(frozen=True)
class MatchFigures(GroupCounts):
    """What the matcher counted."""

    records: int
    largest_group: int
    review_pairs_left_out: int
    rules: tuple[RuleCounts, ...]
    oversized_groups: tuple[OversizedGroup, ...]
    placeholders: Mapping[str, Mapping[str, int]]
    """For each field, the values that were ignored, with their numbers of records."""
    completeness: Mapping[str, float]
    """For each field, the share of records that have a usable value."""
    against: AgainstCounts | None = None
    sample: SampleEstimate | None = None
    scoring: ScoringFigures | None = None
    entity: EntityFigures | None = None

    @property
    def is_partial(self) -> bool:
        """Whether the run looked for the matches of only some records."""
        return self.sample is not None or self.against is not None


# Counting them.


class Totals(NamedTuple):
    """Counts of all of a run's records, for when only the linked ones are at hand."""

    records: int
    filled: Mapping[str, int]
    """For each field, the records that have a value."""
    wanted: int
    """The records of the sample, or of the first of two tables."""
    ids_clash: bool
    """Whether two tables share an id."""


def count_totals(selection: Selection, fields: Mapping[str, FieldValues]) -> Totals:
    scope = selection.scope
    return Totals(
        len(selection.records),
        {name: int(field.is_filled.sum()) for name, field in fields.items()},
        0 if scope.wanted is None else int(scope.wanted.sum()),
        scope.across and not selection.has_real_ids and not selection.records[ID].is_unique,
    )


# Keeps summary.json and the reports small, however many placeholders or oversized groups there are.
_MOST_NAMED = 100


def count_figures(
    job: Job, fields: dict[str, FieldValues], grouping: Grouping, selection: Selection, totals: Totals
) -> MatchFigures:
    sizes = np.bincount(grouping.root_of)
    group_sizes = sizes[sizes > 1]
    largest_first = sorted(grouping.oversized, key=lambda group: -group.size)[:_MOST_NAMED]
    against = None
    if selection.scope.across:
        found = int((sizes[grouping.root_of[selection.scope.wanted]] > 1).sum())
        against = AgainstCounts(totals.wanted, totals.records - totals.wanted, found, totals.ids_clash)
    return MatchFigures(
        records=totals.records,
        groups=len(group_sizes),
        grouped_records=int(group_sizes.sum()),
        largest_group=int(group_sizes.max(initial=0)),
        review_pairs=len(grouping.reviews.left),
        review_pairs_left_out=grouping.reviews_left_out,
        rules=_by_rule(job, grouping),
        oversized_groups=tuple(_oversized(group, job, fields) for group in largest_first),
        placeholders={
            name: dict(islice(field.placeholders.items(), _MOST_NAMED))
            for name, field in fields.items()
            if field.placeholders
        },
        completeness={
            name: round(count / max(totals.records, 1), 4) for name, count in totals.filled.items()
        },
        against=against,
    )


def _by_rule(job: Job, grouping: Grouping) -> tuple[RuleCounts, ...]:
    actions = {rule.name: rule.action for rule in job.enabled_rules}
    links, reviews = Counter[str](), Counter[str]()
    for counts, parts in ((links, grouping.matches), (reviews, [grouping.reviews])):
        for pairs in parts:
            for source, count in zip(grouping.sources, np.bincount(pairs.source).tolist(), strict=False):
                name = source.links.rule if source.links else DECISION
                actions.setdefault(name, "match")
                counts[name] += count
    return tuple(RuleCounts(name, action, links[name], reviews[name]) for name, action in actions.items())


def _oversized(group: Oversized, job: Job, fields: dict[str, FieldValues]) -> OversizedGroup:
    compared = [condition.field for rule in job.rules if rule.name == group.rule for condition in rule.all]
    record = np.array([group.record], np.int32)
    values = [fields[name].of_records(record)[0].as_py() for name in dict.fromkeys(compared or fields)]
    return OversizedGroup(group.rule, group.size, ", ".join(filter(None, values)))


def warnings_about(job: Job, figures: MatchFigures, totals: Totals) -> list[str]:
    # Several rules often overfill a group around one value, and the first speaks for them all.
    by_value: dict[str, OversizedGroup] = {}
    for group in figures.oversized_groups:
        by_value.setdefault(group.value, group)
    warnings = [
        f"Rule '{group.rule}' would make a group of {group.size:,} records around "
        f"'{group.value[:100]}', so its links went to review. If that value is a placeholder, list it "
        "under the field's `missing`; if the group is real, raise `max_group_size`."
        for group in islice(by_value.values(), 3)
    ]
    if job.rules and not job.enabled_rules and not job.score:
        warnings.append("Every rule is switched off, so none links any records. Remove an `enabled: false`.")
    if left_out := figures.review_pairs_left_out:
        warnings.append(
            f"Only the best {job.max_review_pairs:,} review pairs are kept, and {left_out:,} are left out. "
            "Tighten the rules, or raise `max_review_pairs`."
        )
    warnings += [
        f"Field '{name}' has no usable value in any record, so it matches nothing."
        for name, count in totals.filled.items()
        if totals.records and not count
    ]
    return warnings


# The totals of a full run, estimated from the matches of a sample.


def estimate_totals(sampled: Flags, grouping: Grouping, root_of: Indexes, totals: Totals) -> SampleEstimate:
    """Estimate a full run's totals.

    Each sampled record stands for its share of its group, and of each review pair that its group is in.

    `root_of` also groups records outside the sample, as far as the links that were found allow. Without
    that, a sampled record's link to five namesakes would count as five pairs, where a full run has one.
    """
    scale = totals.records / totals.wanted
    all_sizes = np.bincount(root_of)
    sizes = all_sizes[root_of[sampled]]
    groups, grouped = round(scale * (1 / sizes[sizes > 1]).sum()), round(scale * (sizes > 1).sum())

    ends = root_of[np.column_stack([grouping.reviews.left, grouping.reviews.right])]
    ends = np.unique(np.sort(ends[ends[:, 0] != ends[:, 1]], axis=1), axis=0)
    sampled_share = np.bincount(root_of, sampled)[ends] / all_sizes[ends]
    review_pairs = round(scale * (sampled_share.sum() + grouping.reviews_left_out) / 2)
    return SampleEstimate(totals.wanted, GroupCounts(groups, grouped, review_pairs))
