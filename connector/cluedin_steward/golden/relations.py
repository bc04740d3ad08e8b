"""How entities are related: people by household, sites by company, and any by their parent."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.columns.arrays import MISSING, encode_filled, places_of, rewrite, texts
from cluedin_steward.columns.frames import Indexes, text_array, text_frame
from cluedin_steward.fields.preparation import prepare_fields
from cluedin_steward.fields.roles import role_of
from cluedin_steward.fields.values import FieldValues
from cluedin_steward.golden.entities import fresh_ids
from cluedin_steward.golden.entity_memory import ENTITY_ID
from cluedin_steward.golden.lasting_ids import NONE, Past, hand_down
from cluedin_steward.job import Job
from cluedin_steward.job.definition import PARENT
from cluedin_steward.matcher.grouping import connect
from cluedin_steward.matcher.related import family_names, name_field
from cluedin_steward.runtime.workers import Threads

HOUSEHOLD, COMPANY, RELATED_ID = "household", "company", "related_id"
_DETAILS = ("address", "postcode", "city", "country", "url", "tax_id")
_MOST_FAMILY_NAMES, _MOST_PEOPLE = 3, 12
"""An address with more is a block of flats, an office or a home for the elderly."""
_MOST_NAMES_OF_A_COMPANY = 3
"""A tax id under more different first words is a stand-in."""


class Relations:
    """Works on the golden records alone, so a person's home is the address that survived."""

    def __init__(self, job: Job, field_headings: Mapping[str, str]) -> None:
        """`field_headings` has the golden column of each field that unites several."""
        self._job, self._name = job, name_field(job)
        self._kinds = {name: _kind_of(name, job) for name in job.fields}
        named = job.fields[self._name].type if self._name else None
        self._has_households = named in ("person_name", "party") and "address" in self._kinds.values()
        self._has_companies = named in ("organization", "party") and job.entity == "site"
        self._read = {kind: name for name, kind in reversed(self._kinds.items()) if kind in _DETAILS}
        names = (
            [self._name or "", *self._read.values()] if self._has_households or self._has_companies else []
        )
        fields = {
            name: job.fields[name].model_copy(update={"column": (heading,), "any_of": ()})
            if (heading := field_headings.get(name))
            else job.fields[name]
            for name in names
        }
        self._cleaning = Job(fields=fields)

    def columns(self, parent: str | None) -> list[str]:
        """Those of the golden records that `find` reads."""
        return list(dict.fromkeys([ENTITY_ID, *self._cleaning.compared_columns, *filter(None, [parent])]))

    def find(
        self, golden: pd.DataFrame, parent: str | None, branches: Iterable[pa.Array], memory: pa.Table | None
    ) -> tuple[pd.DataFrame, pa.Table]:
        """The table of relations, and what the next run needs to keep its ids.

        `branches` are the entity ids of some branches, and then those of their parents.
        """
        ids, count = text_array(golden[ENTITY_ID]), len(golden)
        nothing = FieldValues("", "raw", texts([]), np.full(count, MISSING, np.int32))
        cleaned = prepare_fields(golden, self._cleaning, Threads()) if self._cleaning.fields else {}
        details = {kind: cleaned.get(self._read.get(kind, ""), nothing) for kind in _DETAILS}
        names, links = cleaned.get(self._name or "", nothing), [np.empty((0, 2), np.int32)]
        is_person = np.full(count, names.type == "person_name")
        if names.is_person is not None:
            is_person = np.append(names.is_person, False)[names.codes]
        if self._has_households:
            is_at_work = not {"job_title", "employer"}.isdisjoint(self._kinds.values())
            links.append(_household_links(family_names(names), details, is_at_work))
        if self._has_companies:
            links += [
                _company_links(names, details),
                np.column_stack([places_of(end, ids) for end in branches]),
            ]
        pairs = np.concatenate(links)
        group_of = connect(count, pairs[np.equal(*is_person[pairs].T)])
        rows = np.flatnonzero(np.bincount(group_of)[group_of] > 1)
        rows = rows[pc.sort_indices(ids.take(rows))]
        related_ids, memory = _lasting_ids(self._job.title, ids.take(rows), group_of[rows], memory)
        tables = [_rows(ids.take(rows), np.where(is_person[rows], HOUSEHOLD, COMPANY).tolist(), related_ids)]
        if parent:
            children = np.flatnonzero(places_of(text_array(golden[parent]).fill_null(""), ids) >= 0)
            parents = text_array(golden[parent]).take(children)
            tables.append(_rows(ids.take(children), [PARENT] * len(children), parents))
        return pd.concat(tables).sort_values(["relation", RELATED_ID, ENTITY_ID], ignore_index=True), memory


def _kind_of(name: str, job: Job) -> str | None:
    field = job.fields[name]
    role = field.role or (found.value if (found := role_of(name, field)) else None)
    if role == "related":
        return "employer" if field.type == "organization" else None
    return None if field.model else role or field.type


def _rows(ids: pa.Array, relations: list[str], related_ids: pa.Array) -> pd.DataFrame:
    return text_frame({ENTITY_ID: ids, "relation": relations, RELATED_ID: related_ids})


def _household_links(families: Indexes, details: Mapping[str, FieldValues], is_at_work: bool) -> Indexes:
    """A typo may spoil any one part of an address, so two people live together if the other parts agree."""
    address, postcode, city = details["address"], details["postcode"].codes, details["city"].codes
    street, numbers = _codes_without(address, " "), _codes_without(address, r"\D")
    street = np.where(families == MISSING, MISSING, street)
    keys = [(street, postcode), (street, city), (street, families), (numbers, postcode, families)]
    if max(postcode.max(), city.max()) == MISSING:
        keys.append((street,))
    building = connect(len(street), np.concatenate([_sharing(*key) for key in keys]))
    family = connect(len(street), _sharing(building, families))
    names_there = np.bincount(building[np.unique(family)], minlength=len(street))[building]
    # Colleagues share an address too, and so do the people of a street whose houses have no numbers.
    is_a_home = (names_there <= _MOST_FAMILY_NAMES) & (numbers != MISSING) & (not is_at_work)
    household = np.where(is_a_home, building, family + len(street))
    return _sharing(np.where(np.bincount(household)[household] <= _MOST_PEOPLE, household, MISSING))


def _company_links(names: FieldValues, details: Mapping[str, FieldValues]) -> Indexes:
    tax_ids, first_words = details["tax_id"].codes, _codes_without(names, " .*")
    named = np.unique(connect(len(tax_ids), _sharing(tax_ids, first_words)))
    is_real = np.bincount(tax_ids[named] + 1)[tax_ids + 1] <= _MOST_NAMES_OF_A_COMPANY
    namesakes = _sharing(names.codes, details["url"].codes, details["country"].codes + 1)
    one, other = tax_ids[namesakes].T
    may_be_one = (one == other) | (np.minimum(one, other) == MISSING)
    return np.concatenate([_sharing(np.where(is_real, tax_ids, MISSING)), namesakes[may_be_one]])


def _codes_without(field: FieldValues, pattern: str) -> Indexes:
    return encode_filled(rewrite(field.values, (pattern, "")), field.codes)[1]


def _sharing(*columns: np.ndarray) -> Indexes:
    """Pairs that connect the rows which have the same code in every column."""
    rows = np.flatnonzero(np.min(columns, axis=0) != MISSING)
    keys = np.zeros(len(rows), np.int64)
    for column in columns:
        keys = pd.factorize(keys << 32 | column[rows])[0]
    last = np.empty(len(rows), np.int64)
    last[keys] = rows
    return np.column_stack([rows, last[keys]])[rows != last[keys]].astype(np.int32)


def _lasting_ids(
    job_name: str, members: pa.Array, groups: Indexes, memory: pa.Table | None
) -> tuple[pa.Array, pa.Table]:
    """An id for each member's group. Unlike an entity's, one that is given up leads nowhere."""
    memory = pa.table({ENTITY_ID: texts([]), RELATED_ID: texts([])}) if memory is None else memory
    past, known = Past.read(memory, RELATED_ID), text_array(memory[ENTITY_ID])
    past.records["row"], groups = places_of(known, members), pd.factorize(groups)[0].astype(np.int32)
    firsts = np.unique(groups, return_index=True)[1]
    inheritance = hand_down(past, groups, np.full(len(firsts), NONE))
    keys = members.take(firsts[inheritance.of_groups == NONE])
    past, inheritance = past.with_unnamed_groups(inheritance, fresh_ids(f"{job_name}-group", keys, past.ids))
    following = past.after(inheritance, groups, vanished_are_merged=False)
    records, absent = following.records, following.records.index[len(members) :].to_numpy()
    columns = {
        ENTITY_ID: pa.concat_arrays([members, known.take(absent)]),
        RELATED_ID: past.ids.take(records["id_place"].to_numpy()),
        "age": following.age[records["id_place"]],
        **{name: records[name].to_numpy() for name in ("tenure", "absence")},
    }
    return past.ids.take(inheritance.of_groups[groups]), pa.table(columns)
