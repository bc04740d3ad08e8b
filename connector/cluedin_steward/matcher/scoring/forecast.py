"""What the next run would make of today's verdicts. A run saves what that takes, for the Teach view."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import orjson
import pandas as pd
import pyarrow as pa

from cluedin_steward.columns.arrays import MISSING
from cluedin_steward.columns.frames import TEXT, Flags, Indexes, text_array
from cluedin_steward.fields.values import FieldValues
from cluedin_steward.job import Job, Score
from cluedin_steward.job.definition import Action
from cluedin_steward.matcher.grouping import Grouping, bind_verdicts, group_records, values_kept_apart
from cluedin_steward.matcher.links import SCORE, Links, Scope, pack
from cluedin_steward.matcher.scoring.decision import as_links, decide_pairs
from cluedin_steward.matcher.scoring.teacher import Teacher
from cluedin_steward.matcher.scoring.weighed_pairs import WeighedPairs

_METADATA = b"teacher"


class Forecast(NamedTuple):
    """How the next run would differ from the saved one."""

    joined: int
    parted: int
    """Pairs of records, as `joined` is."""
    queue_change: int


class _Run(NamedTuple):
    """What grouped a run's records, besides the score and the verdicts, and what came of it all."""

    matches: Indexes
    reviews: Indexes
    """A row for each pair of records that a rule linked, as in `matches`."""
    apart: Indexes
    """A row for each record, with its value in each field of `keep_apart` if it has just one."""
    related: Indexes
    """The pairs that are kept apart as parent and child."""
    wanted: Flags
    root_of: Indexes


@dataclass(frozen=True)
class Forecaster:
    teacher: Teacher
    run: _Run
    is_across: bool
    queue: int

    @classmethod
    def of(
        cls, teacher: Teacher, grouping: Grouping, apart: list[FieldValues], related: Indexes, scope: Scope
    ) -> "Forecaster":
        is_rule = np.array(
            [links is not None and links.rule != SCORE for links, _ in grouping.sources], np.bool_
        )
        matches, reviews = (
            np.concatenate(
                [
                    np.empty((0, 2), np.int32),
                    *(np.column_stack(part[:2])[is_rule[part.source]] for part in parts),
                ]
            )
            for parts in (grouping.matches, [grouping.reviews])
        )
        count = len(grouping.root_of)
        codes = np.array(
            [np.where(field.further_counts(), MISSING, field.codes) for field in apart], np.int32
        )
        wanted = np.ones(count, bool) if scope.wanted is None else scope.wanted
        run = _Run(matches, reviews, codes.reshape(len(apart), count).T, related, wanted, grouping.root_of)
        return cls(teacher, run, scope.across, len(grouping.reviews.left))

    def forecast(self, score: Score, verdicts: pd.DataFrame, job: Job) -> Forecast:
        """Groups the records again, with the code that the next run will use."""
        teacher, run = self.teacher, self.run
        everyone, scope = np.arange(len(teacher.ids), dtype=np.int32), Scope(run.wanted, self.is_across)

        def by_rule(action: Action, pairs: Indexes) -> Links:
            left, right = np.ascontiguousarray(pairs.T)
            return Links("", action, everyone, left, right, np.ones(len(pairs), np.float32), _no_reasons)

        links = [by_rule("match", run.matches), by_rule("review", run.reviews)]
        decided = decide_pairs(teacher.nodes, teacher.pairs, score, teacher.fields)
        links += as_links(decided, teacher.pairs, teacher.node_of, _no_reasons)
        fields = [FieldValues("", "raw", pa.nulls(codes.max(initial=0) + 1), codes) for codes in run.apart.T]
        bound = bind_verdicts(teacher.without_suspended(verdicts), teacher.ids, scope).keeping_apart(
            run.related
        )
        grouping = group_records(links, values_kept_apart(fields, len(everyone)), bound, scope, job)
        kept = _pairs_within(pack(grouping.root_of, run.root_of))
        queue_change = len(grouping.reviews.left) - self.queue
        return Forecast(
            _pairs_within(grouping.root_of) - kept, _pairs_within(run.root_of) - kept, queue_change
        )

    def as_table(self) -> pa.Table:
        """One row of lists. It holds the ids of the linked records, and none of their values."""
        teacher, run, pairs = self.teacher, self.run, self.teacher.pairs
        is_kept = teacher.has_pair | (np.bincount(run.root_of)[run.root_of] > 1)
        is_kept[run.reviews] = is_kept[run.related] = True
        place_of = np.cumsum(is_kept, dtype=np.int32) - 1
        kept = _Run(
            place_of[run.matches],
            place_of[run.reviews],
            run.apart[is_kept],
            place_of[run.related],
            run.wanted[is_kept],
            run.root_of[is_kept],
        )
        ids = teacher.ids.filter(pa.array(is_kept))
        arrays = {"ids": ids, "node_of": teacher.node_of[is_kept], **pairs._asdict(), **kept._asdict()}
        shapes = {name: array.shape for name, array in arrays.items() if name != "ids"}
        flat = {name: pa.array(array.ravel()) if name in shapes else array for name, array in arrays.items()}
        score = teacher.score.model_dump(mode="json")
        rest = [
            shapes,
            list(teacher.fields),
            score,
            teacher.is_saved,
            teacher.suspended,
            self.is_across,
            self.queue,
        ]
        lists = {
            name: pa.LargeListArray.from_arrays([0, len(values)], values) for name, values in flat.items()
        }
        return pa.table(lists, metadata={_METADATA: orjson.dumps(rest)})

    @classmethod
    def from_table(cls, table: pa.Table) -> "Forecaster":
        if "vetoes" in table.column_names:
            return _from_version_2(table)
        shapes, fields, score, is_saved, suspended, *rest = orjson.loads(table.schema.metadata[_METADATA])
        arrays = {
            name: table[name][0].values.to_numpy(zero_copy_only=False).reshape(shape).copy()
            for name, shape in shapes.items()
        }
        pairs = WeighedPairs(*(arrays[name] for name in WeighedPairs._fields))
        ids, score = table["ids"][0].values.cast(TEXT), Score.model_validate(score)
        teacher = Teacher(ids, arrays["node_of"], fields, pairs, score, is_saved, suspended)
        return cls(teacher, _Run(*(arrays[name] for name in _Run._fields)), *rest)


def _from_version_2(table: pa.Table) -> Forecaster:
    """It has a row for each pair. Its vetoes are no conflicts, so it forecasts from the score alone."""
    fields, _, score = orjson.loads(table.schema.metadata[_METADATA])
    named = pa.concat_arrays(
        [text_array(table[side]) for side in ("left_id", "right_id")]
    ).dictionary_encode()
    left, right = named.indices.to_numpy().reshape(2, -1).copy()
    levels, similarity = (
        np.stack([table[f"{name} {row}"].to_numpy() for row in range(len(fields))])
        for name in ("level", "similarity")
    )
    nothing, weights = np.zeros(len(left), np.uint16), table["weight"].to_numpy().copy()
    pairs = WeighedPairs(left, right, weights, nothing, nothing > 0, levels, similarity, 2 * similarity)
    nodes = np.arange(len(named.dictionary), dtype=np.int32)
    teacher = Teacher(named.dictionary, nodes, fields, pairs, Score.model_validate(score), False)
    links = as_links(decide_pairs(len(nodes), pairs, teacher.score, fields), pairs, nodes, _no_reasons)
    grouping = group_records(
        links, values_kept_apart([], len(nodes)), bind_verdicts(None, teacher.ids, Scope()), Scope(), Job()
    )
    return Forecaster.of(teacher, grouping, [], np.empty((0, 2), np.int32), Scope())


def _no_reasons(left: Indexes, right: Indexes) -> pa.Array:
    return pa.nulls(len(left), TEXT)


def _pairs_within(groups: np.ndarray) -> int:
    sizes = np.unique(groups, return_counts=True)[1]
    return int(sizes @ (sizes - 1)) // 2
