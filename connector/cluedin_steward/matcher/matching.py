"""What the matcher found. `Run`, in publisher/run.py, adds what becomes of it in CluedIn and on disk."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.columns.frames import ID, Flags, Indexes, text_array, text_series
from cluedin_steward.fields.references import Crosswalks
from cluedin_steward.fields.values import FieldValues
from cluedin_steward.job import Job
from cluedin_steward.matcher.explanation import Explanation
from cluedin_steward.matcher.figures import MatchFigures

if TYPE_CHECKING:
    from cluedin_steward.fields.inference.schema import Inferred
    from cluedin_steward.matcher.scoring.forecast import Forecaster

OTHER_TABLE = "against:"
"""What an id of the second table starts with, if the two tables share ids."""


@dataclass(frozen=True, repr=False, eq=False)
class Matching:
    job: Job
    """The job as it ran, with any inferred fields and learned weights filled in."""
    given_job: Job
    """The job as the user gave it."""
    records: pd.DataFrame
    """`id` and the values, as they were given, of every record, in the order of each field's `codes`."""
    fields: dict[str, FieldValues]
    groups: pd.DataFrame
    """`group_id`, `id`, then the record's values. Largest group first, each group's rows together."""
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
    forecaster: "Forecaster | None" = None
    """For a scored run: its weighed pairs, from which questions are chosen."""
    cluster_tables: Any = None
    """For a Spark or Dask frame: where all the records lie. `records` then has only the linked ones.

    It is a `ClusterTables` of `engines/`, which the matcher may not import.
    """


AnyMatching = TypeVar("AnyMatching", bound=Matching)


def with_unique_ids(matching: AnyMatching) -> AnyMatching:
    """For readers that look records up by id: where two tables share ids, mark those of the second."""
    if not (matching.figures.against and matching.figures.against.ids_clash):
        return matching

    def prefixed(ids: pd.Series) -> pa.Array:
        return pc.binary_replace_slice(text_array(ids), 0, 0, OTHER_TABLE)

    def marked(frame: pd.DataFrame) -> pd.DataFrame:
        is_left = pc.equal(text_array(frame.iloc[:, -1]), "left")
        ids = pc.if_else(is_left, text_array(frame[ID]), prefixed(frame[ID]))
        return frame.assign(**{ID: text_series(ids)})

    return replace(
        matching,
        records=marked(matching.records),
        groups=marked(matching.groups),
        pairs=matching.pairs.assign(right_id=text_series(prefixed(matching.pairs["right_id"]))),
    )
