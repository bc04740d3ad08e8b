"""People and organisations in one column, each cleaned in its own way.

Cleaning drops the legal form that shows a name to be an organisation's. So `clean_party` ends each such
name with a tag, which `tell_people` reads and removes.
"""

from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.columns.arrays import Clean, among, joined, lengths, matches, rewrite, where
from cluedin_steward.columns.folding import fold
from cluedin_steward.columns.frames import Flags
from cluedin_steward.kinds.comparing.levels import Topic
from cluedin_steward.kinds.kind import Conventions, Kind
from cluedin_steward.kinds.organization import (
    clean_organization,
    reconcile_organizations,
    stem_of_organizations,
)
from cluedin_steward.kinds.party_signs import PartyModel, PartySigns
from cluedin_steward.kinds.person_name import (
    clean_person_name,
    has_known_family_name,
    has_known_given_name,
    sexes_of_titles,
)
from cluedin_steward.kinds.placeholders import names_like_fillers, without_marks

_TAG = " co"
_TAGGED = f"{_TAG}$"


def clean_party(values: pa.Array, model: PartyModel) -> pa.Array:
    values = without_marks(values)
    as_people = clean_person_name(values)
    # A stand-in for a person's name is none for a firm's either.
    is_organization = model.is_organization(PartySigns.of(values)) & (lengths(as_people) > 0)
    as_organizations = where(values, is_organization, lambda chosen: _tagged(clean_organization(chosen)))
    return pc.if_else(pa.array(is_organization), as_organizations, as_people)


def reconcile_parties(names: pa.Array) -> pa.Array:
    """Take a name with no sign of a person for a firm's, if the column also holds it with a legal form."""
    is_organization = matches(names, _TAGGED)
    names = where(names, is_organization, reconcile_organizations)
    is_listed = among(names, rewrite(names.filter(pa.array(is_organization)), (_TAGGED, "")))
    return where(
        names,
        is_listed & ~is_organization,
        lambda chosen: where(
            chosen, ~(has_known_given_name(chosen) | has_known_family_name(chosen)), _tagged
        ),
    )


def tell_people(names: pa.Array, is_cleaned: bool) -> tuple[pa.Array, Flags]:
    if not is_cleaned:
        folded = fold(names)
        return names, ~PartyModel.of_column(folded).is_organization(PartySigns.of(folded))
    is_person = ~matches(names, _TAGGED)
    bare = rewrite(names, (_TAGGED, ""))
    # Ada Hall Ltd keeps its tag beside Ada Hall, as the firm is not its owner.
    is_taken = among(bare, names.filter(pa.array(is_person)))
    return pc.if_else(pa.array(is_taken), names, bare), is_person


def _readings(values: pa.Array, _given: Conventions) -> list[Clean]:
    return [partial(clean_party, model=PartyModel.of_column(values))]


def _tagged(names: pa.Array) -> pa.Array:
    return where(names, lengths(names) > 0, lambda chosen: joined(chosen, _TAG))


KIND = Kind(
    topic_as_subject=Topic.PARTY,
    readings=_readings,
    real_values=names_like_fillers,
    reconcile=reconcile_parties,
    stem=lambda names: stem_of_organizations(rewrite(joined(" ", names), (f"(?:{_TAG})+$", ""))),
    sexes=sexes_of_titles,
    people=tell_people,
)
