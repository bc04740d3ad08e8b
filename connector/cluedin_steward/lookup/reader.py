"""Cleans records by the conventions that the indexed table settled, such as the order of its dates."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import zip_longest
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.columns.arrays import MISSING, Clean, among, blank, encode_filled, texts, utf8_buffers
from cluedin_steward.columns.frames import ID, Indexes, text_array
from cluedin_steward.errors import InputError
from cluedin_steward.fields.field_plan import CleanedRun, Columns, FieldPlan
from cluedin_steward.fields.finishing import (
    CanonicalForms,
    canonical_field,
    finish_field,
    finish_variants,
)
from cluedin_steward.fields.models import pin
from cluedin_steward.fields.preparation import Cleaner, cleaner_for
from cluedin_steward.fields.recipe import Recipe
from cluedin_steward.fields.roles import role_of
from cluedin_steward.fields.stand_ins import without_stand_ins
from cluedin_steward.fields.values import Fields, FieldValues
from cluedin_steward.job import Job, Model
from cluedin_steward.kinds.comparing.spelling import Bytes, Hashes, Offsets, hash_of
from cluedin_steward.kinds.kind import Conventions
from cluedin_steward.kinds.registry import kind_named
from cluedin_steward.lookup.known import CleanedRecords, KnownRecords, Segment, Shown
from cluedin_steward.lookup.postings import entries_of_values, hashes_of_texts, keys_in
from cluedin_steward.matcher.order import text_hashes
from cluedin_steward.runtime.compiled import kernel
from cluedin_steward.runtime.workers import ThisThread, Threads, Workers


@dataclass(frozen=True)
class RecordReader:
    cleaner: Cleaner
    stand_ins: dict[str, list[int]]
    """For each field, the names that the table showed to stand for a missing one. They are kept as hashes,
    because removing their records would not erase them."""

    def read(self, ids: pa.Array, columns: Columns, known: KnownRecords, shown: Shown) -> CleanedRecords:
        """Clean some records. Any of the columns may be left out."""
        fields, forms = _cleaned_fields(self.cleaner, columns, len(ids), known, ThisThread())
        fields = self._finished(fields, ThisThread())
        return CleanedRecords(ids, fields, _variants(fields, forms), shown)

    def read_query(
        self, columns: Mapping[str, str], by_field: Mapping[str, str], known: KnownRecords
    ) -> Fields:
        """`by_field` has the values that a query gives under the name of a field, and not of a column."""
        columns, plans, cells = dict(columns), dict(self.cleaner.plans), dict[str, str]()
        for name, text in by_field.items():
            names = _place_for(text, plans[name], columns)
            if len(names) == 1:  # Other fields may read that column too.
                columns[names[0]] = text
            elif names:
                # As a part of a name, the full name must not reach a field that reads just that part.
                parts = [None if _is_part(columns.get(part), text) else columns[part] for part in names]
                parts[parts.index(None)] = text
                private = tuple(f"{name}\0{part}" for part in names)
                cells |= {column: part for column, part in zip(private, parts, strict=True) if part}
                alternatives = tuple(private if each == names else each for each in plans[name].alternatives)
                plans[name] = replace(plans[name], alternatives=alternatives)
        arrays = {name: texts([value]) for name, value in (columns | cells).items()}
        given = {name: plan for name, plan in plans.items() if not arrays.keys().isdisjoint(plan.columns)}
        # Phones are read by a country only if the whole job has just one.
        given |= {name: plan for name, plan in plans.items() if plan.field.type == "country"}
        fields, _ = _cleaned_fields(replace(self.cleaner, plans=given), arrays, 1, known, ThisThread())
        return self._finished(self._blank_record | fields, ThisThread())

    def _finished(self, fields: Fields, workers: Workers) -> Fields:
        for name, stand_ins in self.stand_ins.items():
            field = fields[name]
            is_stand_in = np.isin(text_hashes(field.values), np.array(stand_ins, np.uint64))
            fields[name] = field.with_values(blank(field.values, is_stand_in))
        return self._checked_cleaner.with_models(fields, workers)

    @cached_property
    def _blank_record(self) -> Fields:
        return _cleaned_fields(self.cleaner, {}, 1, None, ThisThread())[0]

    @cached_property
    def _checked_cleaner(self) -> Cleaner:
        for model in self.cleaner.models.values():
            if pin(Model(**vars(model))) != model:
                raise InputError(f"The model in {model.name} has changed. Make the index again.")
        return self.cleaner

    def as_plain(self) -> dict[str, Any]:
        return {
            name: {
                "alternatives": plan.alternatives,
                "real": [recipe.real for recipe in plan.recipes[0]],
                "conventions": [getattr(recipe.clean, "keywords", {}) for recipe in plan.recipes[0]],
                "otherwise": [
                    getattr(recipe.clean_otherwise, "keywords", None) for recipe in plan.recipes[0]
                ],
                "model": self.cleaner.models.get(name),
                "stand_ins": self.stand_ins.get(name),
            }
            for name, plan in self.cleaner.plans.items()
        }

    @classmethod
    def from_plain(cls, plain: dict[str, Any], job: Job) -> "RecordReader":
        plans = {}
        for name, saved in plain.items():
            recipes = [
                Recipe(
                    job.fields[name], _cleaner(name, job, first), real, other and _cleaner(name, job, other)
                )
                for first, real, other in zip_longest(
                    saved["conventions"], saved["real"], saved.get("otherwise", ())
                )
            ]
            plans[name] = FieldPlan(name, job.fields[name], saved["alternatives"], [recipes])
        models = {name: saved["model"] for name, saved in plain.items() if saved["model"]}
        return cls(
            Cleaner(plans, models),
            {name: _hashed(saved["stand_ins"]) for name, saved in plain.items() if saved["stand_ins"]},
        )


def settle_reader(records: pd.DataFrame, job: Job, shown: Shown) -> tuple[RecordReader, CleanedRecords]:
    """The reader that a table settles, and the table as a full run cleans it."""
    cleaner = cleaner_for(records, job)
    columns = cleaner.columns_of(records)
    fields, forms = _cleaned_fields(cleaner, columns, len(records), None, Threads())
    stand_ins = {
        name: text_hashes(fields[name].values)[~among(fields[name].values, kept.values)].tolist()
        for name, kept in without_stand_ins(fields, cleaner.plans, columns).items()
        if kept is not fields[name]
    }
    reader = RecordReader(cleaner, stand_ins)
    fields = reader._finished(fields, Threads())
    return reader, CleanedRecords(text_array(records[ID]), fields, _variants(fields, forms), shown)


def _place_for(text: str, plan: FieldPlan, columns: Mapping[str, str]) -> tuple[str, ...]:
    """The field's columns that have room for a value, first those that the query has begun to fill."""
    roomy = [names for names in plan.alternatives if any(_is_part(columns.get(name), text) for name in names)]
    return min(roomy, key=columns.keys().isdisjoint, default=())


def _is_part(value: str | None, text: str) -> bool:
    return set((value or "").casefold().split()) <= set(text.casefold().replace(",", " ").split())


def _hashed(stand_ins: list[Any]) -> list[int]:
    """An index of an earlier version has the names themselves."""
    return text_hashes(texts(stand_ins)).tolist() if isinstance(stand_ins[0], str) else stand_ins


def _cleaned_fields(
    cleaner: Cleaner, columns: Columns, count: int, known: KnownRecords | None, workers: Workers
) -> tuple[Fields, dict[str, CanonicalForms]]:
    """Clean the records, and spell their values as the known ones are spelt."""
    runs = cleaner.clean(columns, count, workers=workers)

    def finish(_: None, plan: FieldPlan) -> tuple[FieldValues, CanonicalForms | None]:
        if _depends_on_its_column(plan):
            return _standardised(plan, runs[plan.name], known)
        return finish_field(plan, [runs[plan.name]]), None

    done = list(workers.map(finish, None, cleaner.plans.values()))
    return {field.name: field for field, _ in done}, {field.name: forms for field, forms in done if forms}


def _variants(fields: Fields, forms: Mapping[str, CanonicalForms]) -> Fields:
    return {name: forms.variants_of(fields[name]) for name, forms in forms.items()}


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


# Standardises new values as the indexed column would, for a type whose cleaning depends on that column.
#
# A postcode that lost its leading zero gets it back if the column holds the full form. So a new value is
# standardised beside its neighbours, the known values that it may be another spelling of.


# A few related spellings settle a value, and more would slow the look-up of a common one.
_NEIGHBOURS_OF_A_KEY = 20
_USUAL_RECORDS = 50
"""The first records join the neighbours, to show what is usual in the column, such as a number's width."""
# Bytes. A phone number keeps its last seven digits, with or without its country and area codes.
_ENDING = 7
_SPACE, _ZERO = b" 0"


def _depends_on_its_column(plan: FieldPlan) -> bool:
    return bool(
        kind_named(plan.field.type).reconcile and plan.recipe.uses_type_steps and not plan.field.model
    )


def _standardised(
    plan: FieldPlan, run: CleanedRun, known: KnownRecords | None
) -> tuple[FieldValues, CanonicalForms]:
    """Standardise a field's new values by the known ones, or by each other if no records are known yet."""
    variants, codes = encode_filled(run.values, run.codes)
    forms = (
        _forms_beside_neighbours(plan, variants, known)
        if known and len(variants)
        else _forms_together(plan, variants)
    )
    return canonical_field(plan, run, codes, forms), forms


def neighbour_entries(field: FieldValues, variants: FieldValues) -> list[Hashes]:
    hashes = hashes_of_texts(variants.values)[:, None]
    return [
        entries_of_values(field, keys_in(f"neighbours of {field.name}", _stems(*utf8_buffers(field.values)))),
        entries_of_values(variants, keys_in(f"variant of {field.name}", hashes)),
    ]


def _forms_together(plan: FieldPlan, variants: pa.Array) -> CanonicalForms:
    return CanonicalForms.of(variants, finish_variants(plan, variants))


def _forms_beside_neighbours(plan: FieldPlan, variants: pa.Array, known: KnownRecords) -> CanonicalForms:
    """Standardise new values beside the known ones that resemble them. The known values stay as they are."""
    same_variants = _filed_under(known, keys_in(f"variant of {plan.name}", hashes_of_texts(variants)), 1)
    if len(variants) == len(same_variants) == 1 and (
        found := _form_at(known, plan.name, same_variants, variants)
    ):
        return found
    if len(same_variants) >= len(variants):
        neighbours = _forms_at(known, plan.name, same_variants)
        if not (places := pc.index_in(variants, neighbours.variants)).null_count:
            return neighbours.take(places.to_numpy())
    alone = _forms_together(plan, variants)
    stems = _stems(*utf8_buffers(pa.concat_arrays([variants, alone.canonical])))
    related = _filed_under(known, keys_in(f"neighbours of {plan.name}", stems).ravel(), _NEIGHBOURS_OF_A_KEY)
    if not len(related) and not len(same_variants):
        return alone
    usual = known.places(lambda segment: np.arange(min(len(segment), _USUAL_RECORDS), dtype=np.int32))
    neighbours = _forms_at(known, plan.name, np.unique(np.concatenate([same_variants, related, usual])))
    together = _forms_together(plan, pa.concat_arrays([neighbours.variants, variants]))
    count = len(neighbours.variants)
    new = together.take(np.arange(count, len(together.variants), dtype=np.int32))
    places = pc.coalesce(
        pc.index_in(new.variants, neighbours.variants),
        pc.index_in(new.canonical, together.canonical[:count]),
        pa.array(np.arange(count, len(together.variants), dtype=np.int32)),
    )
    return neighbours.joined(new).take(places.to_numpy())._replace(variants=variants)


def _filed_under(known: KnownRecords, keys: Hashes, most: int) -> Indexes:
    def rows_of(segment: Segment) -> Indexes:
        blocks = segment.postings.blocks(keys)
        # Removed records stay in their blocks, so there must be some to spare.
        room = most if segment.is_removed is None else most + _NEIGHBOURS_OF_A_KEY
        return blocks._replace(ends=np.minimum(blocks.ends, blocks.starts + room)).rows()[0]

    return np.unique(known.places(rows_of))


def _form_at(known: KnownRecords, name: str, place: Indexes, variant: pa.Array) -> CanonicalForms | None:
    """The usual case of a look-up: a known record's first value has this very variant."""
    ((records, (row,)),) = known.split(place)
    field, variants = records.fields[name], records.variants[name]
    code, variant_code = int(field.codes[row]), int(variants.codes[row])
    if not variants.values[variant_code : variant_code + 1].equals(variant):
        return None
    return CanonicalForms(
        variant, field.values[code : code + 1], None if field.is_person is None else field.is_person[[code]]
    )


def _forms_at(known: KnownRecords, name: str, places: Indexes) -> CanonicalForms:
    parts = []
    for records, rows in known.split(places):
        field, variants = records.fields[name], records.variants[name]
        entries = field.entries_of(rows)[1]
        entries = entries[field.entry_codes[entries] != MISSING]
        held = field.of_values(field.entry_codes[entries])
        parts.append(
            CanonicalForms(variants.values.take(variants.entry_codes[entries]), held.values, held.is_person)
        )
    return CanonicalForms.joined(*parts)


@kernel
def _stems(offsets: Offsets, data: Bytes) -> Hashes:
    """The keys under which a value finds its other spellings.

    Standardising changes how a value starts, so they are all of it, all but its first word, and its last few
    bytes.
    """
    stems = np.zeros((len(offsets) - 1, 3), np.uint64)
    for value in range(len(stems)):
        start, end = offsets[value], offsets[value + 1]
        second, ending = start, max(start, end - _ENDING)
        while second < end and data[second] != _SPACE:
            second += 1
        while ending < end and data[ending] == _ZERO:
            ending += 1
        for column, first in enumerate((start, second + 1, ending)):
            if first < end:
                stems[value, column] = hash_of(data, first, end)
    return stems
