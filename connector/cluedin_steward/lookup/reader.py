"""Cleans records by the conventions that the indexed table settled, such as the order of its dates."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import zip_longest
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from cluedin_steward.arrays import MISSING, Clean, among, blank, texts
from cluedin_steward.errors import InputError
from cluedin_steward.fields.alternatives import alternatives_of
from cluedin_steward.fields.drafts import Mendings
from cluedin_steward.fields.field_plan import CleanedRun, Columns, FieldPlan, plan_field, spellings_in
from cluedin_steward.fields.finishing import country_field, finish_field, with_countries
from cluedin_steward.fields.models.pinning import PinnedModel, pin
from cluedin_steward.fields.recipe import Recipe
from cluedin_steward.fields.roles import role_of
from cluedin_steward.fields.stand_ins import without_stand_ins
from cluedin_steward.fields.values import FieldValues
from cluedin_steward.frames import ID, TEXT, text_array
from cluedin_steward.job import Job, Model
from cluedin_steward.kinds.kind import Conventions
from cluedin_steward.kinds.registry import kind_named
from cluedin_steward.lookup.entities import Shown
from cluedin_steward.lookup.known import CleanedRecords, KnownRecords
from cluedin_steward.lookup.mending import is_mended_by_its_column, mend_field
from cluedin_steward.lookup.stacking import Fields
from cluedin_steward.matcher.order import text_hashes
from cluedin_steward.workers import ThisThread, Threads, Workers


@dataclass(frozen=True)
class RecordReader:
    plans: dict[str, FieldPlan]
    models: dict[str, PinnedModel]
    stand_ins: dict[str, list[int]]
    """For each field, the names that the table showed to stand for a missing one. They are kept as hashes,
    because removing their records would not erase them."""

    def read(self, ids: pa.Array, columns: Columns, known: KnownRecords, shown: Shown) -> CleanedRecords:
        """Clean some records. Any of the columns may be left out."""
        fields, mendings = self._cleaned(self.plans.values(), columns, len(ids), known, ThisThread())
        fields = self._finished(fields, ThisThread())
        return CleanedRecords(ids, fields, _drafts(fields, mendings), shown)

    def read_query(
        self, columns: Mapping[str, str], wholes: Mapping[str, str], known: KnownRecords
    ) -> Fields:
        """`wholes` are values by the name of their field, and not of a column."""
        columns, plans, cells = dict(columns), dict(self.plans), dict[str, str]()
        for name, whole in wholes.items():
            names = _place_for(whole, plans[name], columns)
            if len(names) == 1:  # Other fields may read that column too.
                columns[names[0]] = whole
            elif names:
                # As a part of a name, the whole must not reach a field that reads just that part.
                parts = [None if _is_part(columns.get(part), whole) else columns[part] for part in names]
                parts[parts.index(None)] = whole
                own = tuple(f"{name}\0{part}" for part in names)
                cells |= {column: part for column, part in zip(own, parts, strict=True) if part}
                alternatives = tuple(own if each == names else each for each in plans[name].alternatives)
                plans[name] = replace(plans[name], alternatives=alternatives)
        arrays = {name: texts([value]) for name, value in (columns | cells).items()}
        given = [plan for plan in plans.values() if not arrays.keys().isdisjoint(plan.columns)]
        fields, _ = self._cleaned(given, arrays, 1, known, ThisThread())
        return self._finished(self._blank_record | fields, ThisThread())

    def _cleaned(
        self,
        plans: Iterable[FieldPlan],
        columns: Columns,
        count: int,
        known: KnownRecords | None,
        workers: Workers,
    ) -> tuple[Fields, dict[str, Mendings]]:
        country = self._country and _clean(self.plans[self._country], columns, count)

        def clean(_: None, plan: FieldPlan) -> tuple[FieldValues, Mendings | None]:
            run = country if country and plan.name == self._country else _clean(plan, columns, count)
            run = with_countries(plan, run, country) if country and len(run.values) else run
            if is_mended_by_its_column(plan):
                return mend_field(plan, run, known)
            return finish_field(plan, [run]), None

        done = list(workers.map(clean, None, plans))
        return {field.name: field for field, _ in done}, {field.name: own for field, own in done if own}

    def _finished(self, fields: Fields, workers: Workers) -> Fields:
        for name, stand_ins in self.stand_ins.items():
            field = fields[name]
            is_stand_in = np.isin(text_hashes(field.values), np.array(stand_ins, np.uint64))
            fields[name] = field.with_values(blank(field.values, is_stand_in))
        for name, model in self._usable_models.items():
            from cluedin_steward.fields.models.running import apply_model

            fields[name] = apply_model(fields[name], model, workers)
        return fields

    @cached_property
    def _blank_record(self) -> Fields:
        return self._cleaned(self.plans.values(), {}, 1, None, ThisThread())[0]

    @cached_property
    def _country(self) -> str | None:
        return country_field(self.plans)

    @cached_property
    def _usable_models(self) -> dict[str, PinnedModel]:
        for model in self.models.values():
            if pin(Model(**vars(model))) != model:
                raise InputError(f"The model in {model.name} has changed. Make the index again.")
        return self.models

    def as_plain(self) -> dict[str, Any]:
        return {
            name: {
                "alternatives": plan.alternatives,
                "real": [recipe.real for recipe in plan.recipes[0]],
                "conventions": [getattr(recipe.clean, "keywords", {}) for recipe in plan.recipes[0]],
                "otherwise": [
                    getattr(recipe.clean_otherwise, "keywords", None) for recipe in plan.recipes[0]
                ],
                "model": self.models.get(name),
                "stand_ins": self.stand_ins.get(name),
            }
            for name, plan in self.plans.items()
        }

    @classmethod
    def from_plain(cls, plain: dict[str, Any], job: Job) -> "RecordReader":
        plans = {}
        for name, own in plain.items():
            recipes = [
                Recipe(
                    job.fields[name], _cleaner(name, job, first), real, other and _cleaner(name, job, other)
                )
                for first, real, other in zip_longest(
                    own["conventions"], own["real"], own.get("otherwise", ())
                )
            ]
            plans[name] = FieldPlan(name, job.fields[name], own["alternatives"], [recipes])
        models = {name: own["model"] for name, own in plain.items() if own["model"]}
        return cls(
            plans,
            models,
            {name: _hashed(own["stand_ins"]) for name, own in plain.items() if own["stand_ins"]},
        )


def settle_reader(records: pd.DataFrame, job: Job, shown: Shown) -> tuple[RecordReader, CleanedRecords]:
    """The reader that a table settles, and the table as a full run cleans it."""
    columns = {name: text_array(records[name]) for name in job.compared_columns}
    plans = {}
    for name, field in job.fields.items():
        alternatives = alternatives_of(name, job, records)
        plans[name] = plan_field(
            name, job, alternatives, records, [spellings_in(columns, field, alternatives)]
        )
    reader = RecordReader(plans, {name: pin(own.model) for name, own in job.fields.items() if own.model}, {})
    fields, mendings = reader._cleaned(plans.values(), columns, len(records), None, Threads())
    written = {name: [columns[column] for column in plan.columns] for name, plan in plans.items()}
    stand_ins = {
        name: text_hashes(fields[name].values)[~among(fields[name].values, kept.values)].tolist()
        for name, kept in without_stand_ins(fields, written).items()
        if kept is not fields[name]
    }
    reader = replace(reader, stand_ins=stand_ins)
    fields = reader._finished(fields, Threads())
    return reader, CleanedRecords(text_array(records[ID]), fields, _drafts(fields, mendings), shown)


def _place_for(whole: str, plan: FieldPlan, columns: Mapping[str, str]) -> tuple[str, ...]:
    """The field's columns that have room for a value, first those that the query has begun to fill."""
    roomy = [
        names for names in plan.alternatives if any(_is_part(columns.get(name), whole) for name in names)
    ]
    return min(roomy, key=columns.keys().isdisjoint, default=())


def _is_part(value: str | None, whole: str) -> bool:
    return set((value or "").casefold().split()) <= set(whole.casefold().replace(",", " ").split())


def _hashed(stand_ins: list[Any]) -> list[int]:
    """An index of an earlier version has the names themselves."""
    return text_hashes(texts(stand_ins)).tolist() if isinstance(stand_ins[0], str) else stand_ins


def _clean(plan: FieldPlan, columns: Columns, count: int) -> CleanedRun:
    if not any(name in columns for name in plan.columns):
        return CleanedRun(texts([]), np.full(count, MISSING, np.int32), None, Counter(), None)
    return plan.clean({name: columns.get(name) or pa.nulls(count, TEXT) for name in plan.columns}, 0)


def _drafts(fields: Fields, mendings: Mapping[str, Mendings]) -> Fields:
    return {name: own.drafts_of(fields[name]) for name, own in mendings.items()}


def _cleaner(name: str, job: Job, conventions: dict[str, Any]) -> Clean | None:
    """A field's cleaner, with the column's conventions bound to it as keyword arguments."""
    field = job.fields[name]
    kind, role = kind_named(field.type), role_of(name, field)
    if field.type == "raw":
        return None
    if kind.readings is None:
        return kind.cleaner_for(role)
    usual = kind.readings(texts([]), Conventions(role))[0]
    assert isinstance(usual, partial)
    return partial(usual.func, **conventions)
