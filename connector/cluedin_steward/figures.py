"""The figures of a run. Each stage makes its own, and publisher/run_summary.py joins them."""

from collections.abc import Mapping
from dataclasses import dataclass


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


@dataclass(frozen=True)
class LabelCounts:
    """What a plan for the labels holds, and how much of it has been written."""

    property: str
    tag: str | None
    add: int
    change: int
    remove: int
    unchanged: int
    over_max_removed: bool
    applied: bool
    written: int
    skipped: int
    held_for_approval: int


@dataclass(frozen=True)
class GoldenCounts:
    entities: int
    moved_ids: int
    relations: dict[str, int]
    """How many households, companies and parents relations.csv names."""


@dataclass(frozen=True)
class SavedRun:
    """How a run stands in its output folder."""

    started: str
    outcome: str
    files: tuple[str, ...] = ()
