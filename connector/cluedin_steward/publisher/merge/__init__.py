"""Merges, in CluedIn, the records that `same` verdicts join."""

from cluedin_steward.publisher.merge.merge_plan import MergePlan
from cluedin_steward.publisher.merge.merging import merge

__all__ = ["MergePlan", "merge"]
