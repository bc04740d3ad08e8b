"""Mends values by their fuller spellings, in shards. Values that can mend one another share a stem."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from cluedin_steward.arrays import among, encode_filled
from cluedin_steward.engines.flow import Channel, Flow, Message, Step, report
from cluedin_steward.engines.partitioned.sorting import by_shard
from cluedin_steward.fields.drafts import Mendings, finish_drafts, mended_field
from cluedin_steward.fields.field_plan import CleanedRun, FieldPlan
from cluedin_steward.fields.values import FieldValues
from cluedin_steward.frames import Indexes
from cluedin_steward.kinds.registry import kind_named

Plans = Mapping[str, FieldPlan]


class _Drafts(NamedTuple):
    """Some of one part's distinct values of one field, with their places among them all."""

    name: str
    part: int
    places: Indexes
    values: pa.Array


class Mended(NamedTuple):
    name: str
    places: Indexes
    mendings: Mendings
    placeholders: list[str]
    """The drafts that proved to be other spellings of the job's placeholders."""


def needs_other_parts(plan: FieldPlan) -> bool:
    kind = kind_named(plan.field.type)
    return bool(kind.people or (kind.reconcile and plan.recipe.uses_type_steps))


def route_drafts(plan: FieldPlan, run: CleanedRun, part: int, shards: int) -> Iterator[Message]:
    # The job's placeholders belong in the census too.
    drafts = pa.concat_arrays([encode_filled(run.values, run.codes)[0], plan.recipe.cleaned_missing()])
    stem = kind_named(plan.field.type).stem if plan.recipe.uses_type_steps else None
    routes = by_shard(stem(drafts), shards) if stem and len(drafts) else [(0, np.arange(len(drafts)))]
    for shard, places in routes:
        yield Message("drafts", shard, _Drafts(plan.name, part, places.astype(np.int32), drafts.take(places)))


def mend_shards(flow: Flow, plans: Plans, drafts: Channel) -> Step:
    """The channel "mended" has the answers for each part."""
    censuses: dict[str, Counter[int]] = {
        name: Counter() for name, plan in plans.items() if kind_named(plan.field.type).census
    }
    for name, counts in flow.run(_take_census, plans, drafts).reports if censuses else ():
        censuses[name] += counts
    return flow.run(_mend, (plans, censuses), drafts)


def field_from(plan: FieldPlan, run: CleanedRun, answers: Sequence[Mended]) -> FieldValues:
    """One part's field, as `finish_field` would give it beside all the other parts."""
    drafts, codes = encode_filled(run.values, run.codes)
    order = np.argsort(np.concatenate([answer.places for answer in answers]))[: len(drafts)]
    mendings = Mendings.joined(*(answer.mendings for answer in answers)).take(order)
    is_listed = among(drafts, [draft for answer in answers for draft in answer.placeholders])
    listed = Counter(drafts.take(codes[np.append(is_listed, False)[codes]]).to_pylist())
    return replace(mended_field(plan, run, codes, mendings), placeholders=run.placeholders + listed)


def _by_field(pieces: list[_Drafts]) -> Iterator[tuple[str, list[_Drafts], pa.Array]]:
    for name in dict.fromkeys(piece.name for piece in pieces):
        own = [piece for piece in pieces if piece.name == name]
        yield name, own, pa.concat_arrays([piece.values for piece in own])


def _take_census(plans: Plans, shard: int, pieces: list[_Drafts]) -> Iterator[Message]:
    for name, _, drafts in _by_field(pieces):
        if census := kind_named(plans[name].field.type).census:
            yield report((name, census(drafts)))


def _mend(
    shared: tuple[Plans, dict[str, Counter[int]]], shard: int, pieces: list[_Drafts]
) -> Iterator[Message]:
    plans, censuses = shared
    for name, own, drafts in _by_field(pieces):
        finished = finish_drafts(plans[name], drafts, censuses.get(name))
        mendings, end = Mendings.of(drafts, finished), 0
        for piece in own:
            start, end = end, end + len(piece.places)
            answer = mendings.take(np.arange(start, end, dtype=np.int32))
            yield Message("mended", piece.part, Mended(name, piece.places, answer, [*finished.placeholders]))
