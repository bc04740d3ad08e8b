"""Matches a Spark or Dask frame where it lies.

One leading task on a worker runs the ordinary match, so the groups are the local engine's by construction.
Only what is linked comes back to the driver.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from cluedin_steward.engines.choice import check_engine, engine_of_frame, is_distributed, open_engine
from cluedin_steward.errors import InputError
from cluedin_steward.matcher.explanation import Explanation
from cluedin_steward.matcher.matching import Matching
from cluedin_steward.workers import Outcome, Workers

Match = Callable[..., Matching]


def match_on_cluster(match: Match, tables: Sequence[Any], engine: object = None) -> Matching:
    """`match(*tables, workers=workers)`, cut down to the records that are in a group or a pair.

    At least one of the tables is a Spark or Dask frame. `match` and the others are pickled, and must
    read no file of the driver's.
    """
    tables = list(map(_portable, tables))
    run = _Run(match, tables, _engine_for(tables, engine))
    return Matching(**run.ask(_linked_part), explainer=run.explain)


@dataclass(frozen=True)
class _Run:
    match: Match
    tables: Sequence[Any]
    engine: object

    def ask(self, question: Callable[[Matching], Outcome]) -> Outcome:
        """Match on the cluster, and bring back only the answer to this question."""
        frames = list(filter(is_distributed, self.tables))
        local = [... if is_distributed(table) else table for table in self.tables]
        cluster: Any
        with open_engine(self.engine) as cluster:
            return cluster.lead(partial(_answer, question, self.match, local), frames)

    def explain(self, left_id: object, right_id: object) -> Explanation:
        return self.ask(partial(_explanation, left_id, right_id))


def _portable(table: Any) -> Any:
    if engine_of_frame(table) == "spark" and hasattr(type(table), "to_spark"):
        # A pandas-on-Spark frame. As in pandas, a named index is a column.
        return table.reset_index(drop=None in table.index.names).to_spark()
    return list(table) if isinstance(table, Iterator) else table


def _engine_for(tables: Sequence[Any], engine: object) -> object:
    frames = list(filter(is_distributed, tables))
    name, *others = {engine_of_frame(frame) for frame in frames}
    if others:
        raise InputError("A Spark frame cannot be matched against a Dask frame. Load both with one engine.")
    if engine is not None and (chosen := check_engine(engine)) != name:
        raise InputError(
            f"A {name} frame is matched on its own cluster, not on {chosen}. Leave `engine` out."
        )
    return frames[0].sparkSession if name == "spark" else engine or name


def _answer(
    question: Callable[[Matching], Outcome],
    match: Match,
    local: list[Any],
    gathered: list[Any],
    workers: Workers,
) -> Outcome:
    """`local` has `...` in the place of each table that was gathered from the cluster."""
    remaining = iter(gathered)
    return question(match(*(next(remaining) if table is ... else table for table in local), workers=workers))


def _explanation(left_id: object, right_id: object, matching: Matching) -> Explanation:
    return matching.explainer(left_id, right_id)


def _linked_part(matching: Matching) -> dict[str, Any]:
    """All but the explainer, which holds every record."""
    linked = matching.is_linked
    return {name: value for name, value in vars(matching).items() if name != "explainer"} | {
        "records": matching.records[linked].reset_index(drop=True),
        "fields": {
            name: field.take(np.flatnonzero(linked).astype(np.int32))
            for name, field in matching.fields.items()
        },
        "is_linked": linked[linked],
    }
