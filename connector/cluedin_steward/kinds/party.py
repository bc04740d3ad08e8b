"""People and organisations in one column, each cleaned in its own way.

Cleaning drops the legal form that shows a name to be an organisation's. So `clean_party` ends each such
name with a tag, which `tell_people` reads and removes.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.arrays import among, encode, joined, lengths, matches, rewrite, where
from cluedin_steward.folding import fold
from cluedin_steward.frames import Flags
from cluedin_steward.kinds.comparing.topics import Topic
from cluedin_steward.kinds.kind import Kind
from cluedin_steward.kinds.organization import clean_organization, is_evident_organization
from cluedin_steward.kinds.person_name import (
    clean_person_name,
    has_known_family_name,
    has_known_given_name,
    sexes_of_titles,
)
from cluedin_steward.kinds.placeholders import names_like_fillers, without_marks

_TAG = " co"
_TAGGED = f"{_TAG}$"
SHAPED_LIKE_A_PERSON = r"^\pL[\pL\pM]*(?: [\pL\pM]+){1,4}$|^[\p{Han}\p{Hangul}]{2,4}$"
_NO_PERSON = r"^the |\pL's\b| of | for |^\S+(?:, \S+)* (?:&|and) \S+$"
# Some legal forms are also initials: "Hall, A. B."
_ENDS_IN_INITIALS = r"^[^,]+, (?:\pL\.? ?){1,3}$"


def clean_party(values: pa.Array) -> pa.Array:
    values = without_marks(values)
    as_people = clean_person_name(values)
    is_organization = _is_organization(values, as_people)
    as_organizations = where(values, is_organization, lambda own: _tagged(clean_organization(own)))
    return pc.if_else(pa.array(is_organization), as_organizations, as_people)


def reconcile_parties(names: pa.Array) -> pa.Array:
    """Take a name for an organisation's if the column uses its words mostly in organisations'."""
    distinct, codes = encode(names)
    is_organization = matches(distinct, _TAGGED)
    bare = rewrite(distinct, (_TAGGED, ""))
    known = has_known_given_name(bare).astype(int) + has_known_family_name(bare)
    leaning = _leaning(bare, is_organization, ~is_organization & (known > 0))
    is_listed = among(bare, bare.filter(pa.array(is_organization))) & (known == 0)
    return where(distinct, ~is_organization & (is_listed | (leaning > 1 + known)), _tagged).take(codes)


def tell_people(names: pa.Array, is_cleaned: bool) -> tuple[pa.Array, Flags]:
    if not is_cleaned:
        return names, ~matches(reconcile_parties(clean_party(fold(names))), _TAGGED)
    is_person = ~matches(names, _TAGGED)
    bare = rewrite(names, (_TAGGED, ""))
    # Ada Hall Ltd keeps its tag beside Ada Hall, as the firm is not its owner.
    is_taken = among(bare, names.filter(pa.array(is_person)))
    return pc.if_else(pa.array(is_taken), names, bare), is_person


def _is_organization(values: pa.Array, as_people: pa.Array) -> Flags:
    is_odd = ~matches(as_people, SHAPED_LIKE_A_PERSON) & (lengths(as_people) > 0)
    is_evident = is_evident_organization(values) & ~matches(values, _ENDS_IN_INITIALS)
    return is_evident | matches(values, _NO_PERSON) | (is_odd & ~has_known_given_name(as_people))


def _tagged(names: pa.Array) -> pa.Array:
    return where(names, lengths(names) > 0, lambda own: joined(own, _TAG))


def _leaning(names: pa.Array, is_organization: Flags, is_person: Flags) -> np.ndarray:
    """For each name, the log odds from its words that it is an organisation's."""
    words = pc.split_pattern(names, " ")
    owners = pc.list_parent_indices(words).to_numpy()
    distinct, codes = encode(words.flatten())
    in_organizations, in_people = (
        np.bincount(codes[chosen[owners]], minlength=len(distinct)) for chosen in (is_organization, is_person)
    )
    odds = np.log((in_organizations + 1) / (in_people + 1))
    # Firms are named after families, so a family name never speaks for a firm.
    odds = np.where(has_known_family_name(distinct), np.minimum(odds, 0), odds)
    return np.bincount(owners, odds[codes], len(names))


KIND = Kind(
    topic_as_subject=Topic.PARTY,
    clean=clean_party,
    real_values=names_like_fillers,
    reconcile=reconcile_parties,
    sexes=sexes_of_titles,
    people=tell_people,
)
