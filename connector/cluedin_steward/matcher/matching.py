"""What the matcher found. Each later stage returns a copy with what it adds."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
import pandas as pd

from cluedin_steward.columns.frames import Flags, Indexes
from cluedin_steward.fields.references import Crosswalks
from cluedin_steward.fields.values import FieldValues
from cluedin_steward.job import Job
from cluedin_steward.matcher.changes import GroupChanges, PairChanges
from cluedin_steward.matcher.explanation import Explanation
from cluedin_steward.matcher.figures import GoldenCounts, LabelCounts, MatchFigures, Quality, SavedFiles

if TYPE_CHECKING:
    from cluedin_steward.fields.inference.schema import Inferred
    from cluedin_steward.matcher.scoring.forecast import Forecaster


@dataclass(frozen=True, repr=False, eq=False)
class Matching:
    job: Job
    """The job as it ran, with any inferred fields and learned weights filled in."""
    given_job: Job
    """The job as the user gave it."""
    records: pd.DataFrame
    """`id` and the own values of every record, in the order of each field's `codes`."""
    fields: dict[str, FieldValues]
    groups: pd.DataFrame
    """`group_id`, `id`, then the record's own values. Largest group first, each group's rows together."""
    pairs: pd.DataFrame
    """`left_id`, `right_id`, `action`, `score`, `rule`, `reason`. Match rows, then review rows best first."""
    figures: MatchFigures
    warnings: tuple[str, ...]
    seconds: dict[str, float]
    """The time that each stage has taken."""
    inferred: "Inferred | None"
    """How the columns were read, if the job gave no fields."""
    explainer: Callable[[object, object], Explanation]
    """Why two records, given by id, do or do not match."""
    is_linked: Flags
    """For each record, whether it is in a group or a pair."""
    has_real_ids: bool = True
    """False when the ids are row numbers, which neither decisions nor labels can refer to."""
    origin: dict[str, Any] = field(default_factory=dict)
    """The `attrs` of the frame that was matched, where `load` leaves its receipt."""
    input: dict[str, str] = field(default_factory=dict)
    """The `file`, `against`, `id`, `sheet` and `encoding` of a match, as far as it was given them."""
    crosswalks: Crosswalks = field(default_factory=dict)
    branches: Indexes = field(default_factory=lambda: np.empty((0, 2), np.int32))
    """The rows of each branch and of its parent."""
    merged_records: frozenset[str] = frozenset()
    """The ids in the merges that have followed the job's decisions, survivors included."""
    merged_into: Mapping[str, str] = field(default_factory=dict)
    """For each id that those merges removed, the record of this run that it is now part of."""
    group_changes: GroupChanges | None = None
    """How the groups differ from the last run's, once that is known."""
    pair_changes: PairChanges | None = None
    entity_memory: Any = None
    """The `Memory` of the output folder's golden reports, if it has one."""
    related_ids: Any = None
    """The output folder's table of the ids of households and companies, if it has one."""
    forecaster: "Forecaster | None" = None
    """For a scored run: its weighed pairs, from which questions are chosen."""
    cluster_tables: Any = None
    """For a Spark or Dask frame: where all the records lie. `records` then has only the linked ones."""
    measured_quality: Quality | None = None
    """From the spot checks, once some are answered."""
    label_counts: LabelCounts | None = None
    """After `sync`. The groups then bear the ids that they have in CluedIn."""
    golden_counts: GoldenCounts | None = None
    saved: SavedFiles | None = None
    history: pd.DataFrame | None = None
    """The rows of the output folder's history.csv, once the run is saved."""


AnyMatching = TypeVar("AnyMatching", bound=Matching)


def update_in_place(result: Matching, later: Matching) -> None:
    """Only for the public calls that promise to change the result which a user holds, such as `save`."""
    vars(result).update({slot.name: getattr(later, slot.name) for slot in fields(Matching)})
