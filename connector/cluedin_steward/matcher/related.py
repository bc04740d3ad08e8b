"""Records that are related, and so look alike: parents and children, a company's sites, one household."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.columns.arrays import MISSING, encode_filled, matches, places_of, rewrite, texts
from cluedin_steward.columns.frames import ID, TEXT, Flags, Indexes, text_array
from cluedin_steward.fields.values import FieldValues
from cluedin_steward.job import Job
from cluedin_steward.kinds.role import Role
from cluedin_steward.matcher.grouping import connect
from cluedin_steward.matcher.links import Links

if TYPE_CHECKING:
    from cluedin_steward.matcher.scoring.scored import Scored

BRANCH = "branch"
"""The rule of the links between a branch and its parent."""
_BRANCH_REASON = "one is the other's parent, under the same name in the same country, so they are one company"
_NAME_TYPES = ("person_name", "organization", "party")


def name_field(job: Job) -> str | None:
    """The field with the names of the people or organisations that the records are about."""
    if job.score and job.score.subject:
        return job.score.subject if job.fields[job.score.subject].type in _NAME_TYPES else None
    others = (Role.RELATED.value, Role.GIVEN_NAME.value, Role.MIDDLE_NAME.value)
    fields = job.fields.items()
    return next(
        (name for name, field in fields if field.type in _NAME_TYPES and field.role not in others), None
    )


def is_of_organizations(job: Job) -> bool:
    return (name := name_field(job)) is not None and job.fields[name].type != "person_name"


def parent_pairs(records: pd.DataFrame, column: str | None) -> Indexes:
    """A row for each record whose parent is among the others: its place, and its parent's."""
    if column is None:
        return np.empty((0, 2), np.int32)
    parents = places_of(text_array(records[column]).fill_null(""), records[ID])
    children = np.flatnonzero((parents >= 0) & (parents != np.arange(len(parents))))
    return np.column_stack([children, parents[children]]).astype(np.int32)


def branches_among(parents: Indexes, records: pd.DataFrame, job: Job, scored: "Scored | None") -> Indexes:
    """The children that are branches, such as `Acme - Leeds`, and no subsidiaries, like `Acme Finance`."""
    if scored is None or not len(parents) or not is_of_organizations(job):
        return parents[:0]
    written = (
        text_array(records[name]).take(parents[:, 0]) for name in job.columns_of(name_field(job) or "")
    )
    has_qualifier = np.any([matches(names.fill_null(""), r"\S\s[-–—/|]\s|\(") for names in written], axis=0)
    countries = [name for name, field in job.fields.items() if field.type == "country"]
    return parents[scored.may_be_one_company(parents, has_qualifier, countries)]


def branch_links(branches: Indexes, count: int) -> Links:
    return Links.of_pairs(BRANCH, "match", branches, count, _BRANCH_REASON)


def count_companies_with_sites(pairs_of_sites: Indexes, root_of: Indexes) -> int:
    groups = root_of[pairs_of_sites]
    return len(np.unique(connect(len(root_of), groups)[groups]))


def family_names(field: FieldValues) -> Indexes:
    """A number for the last word of each record's name, or MISSING."""
    last_words = rewrite(field.values, (r" (?:jr|sr|[ivx]+)$", ""), (r"^.* ", ""))
    codes = encode_filled(last_words, np.arange(len(last_words), dtype=np.int32))[1]
    if field.is_person is not None:
        codes = np.where(field.is_person, codes, MISSING)
    return np.append(codes, MISSING).astype(np.int32)[field.codes]


def with_relations(
    reasons: pa.Array, pairs: Indexes, parents: Indexes, job: Job, fields: dict[str, FieldValues]
) -> pa.Array:
    """The reasons of these pairs of records, led by how the two are related if they are not the same."""
    addresses = [field for field in fields.values() if field.type == "address"]
    if not len(pairs) or not fields or not (len(parents) or addresses or job.entity == "site"):
        return reasons
    left, right = pairs.T
    parent_of = np.full(len(next(iter(fields.values())).codes), MISSING)
    parent_of[parents[:, 0]] = parents[:, 1]

    def share(codes: np.ndarray) -> Flags:
        return (codes[left] == codes[right]) & (codes[left] != MISSING)

    def share_one(wanted: list[FieldValues]) -> Flags:
        return np.any([np.zeros(len(pairs), bool), *(share(field.codes) for field in wanted)], axis=0)

    share_an_address = share_one(addresses)
    name = name_field(job)
    may_be_family = name is not None and fields[name].type != "organization" and share_an_address.any()
    relations = {
        "one is the other's parent": (parent_of[left] == right) | (parent_of[right] == left),
        "they have one parent": share(parent_of),
        "they belong to one company": (job.entity == "site")
        & share_one([field for field in fields.values() if field.role is Role.TAX_ID]),
        "they are of one household": share_an_address
        & (may_be_family and share(family_names(fields[name or ""]))),
    }
    notes = texts([*(f"related: {relation}; " for relation in relations), ""])
    first = np.argmax([*relations.values(), np.ones(len(pairs), bool)], axis=0)
    return pc.binary_join_element_wise(notes.take(first), reasons, pa.scalar("", TEXT))
