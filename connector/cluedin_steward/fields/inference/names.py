"""Tells the names of people, organisations and things apart."""

from collections.abc import Collection
from functools import cache

import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.arrays import among, any_of, matches, rewrite, texts
from cluedin_steward.fields.inference.sample import Column
from cluedin_steward.kinds.organization import has_legal_form

_ORGANIZATION_WORD = any_of(
    "group holdings services solutions systems technologies industries international associates partners "
    "consulting bank insurance university college school academy institute hospital clinic center centre "
    "foundation association society council church hotel restaurant cafe bar grill bakery shop store studio "
    "logistics trading engineering construction sons agency club univ laboratory laboratories labs"
)
# `nicknames` knows English names. These are among the commonest elsewhere.
_MORE_GIVEN_NAMES = (
    "jose juan luis carlos jorge pedro miguel manuel francisco javier ana carmen joao paulo giuseppe "
    "giovanni marco luca francesca pierre michel philippe nathalie hans klaus jurgen wolfgang stefan andreas "
    "sabine ursula lars anders erik jens soren mette piotr krzysztof katarzyna ivan sergey olga mohammed "
    "muhammad mohamed ahmed ali fatima mehmet wei jun hiroshi raj priya amit александр сергей иван елена "
    "ольга анна"
)
_SHAPED_LIKE_A_PERSON = r"^\pL[\pL\pM]*(?: [\pL\pM]+){1,3}$|^[\p{Han}\p{Hangul}]{2,4}$"


def kind_of_name(column: Column, neighbours: Collection[str]) -> str:
    """`person`, `organization` or `thing`, given the meanings of the table's other columns."""
    if kind := evident_kind(column):
        return kind
    if not {"birth_date", "gender", "honorific", "job_title", "age"}.isdisjoint(neighbours):
        return "person"
    is_reachable = not {"address", "phone", "email", "city", "postcode", "url", "tax_id"}.isdisjoint(
        neighbours
    )
    if not is_reachable and not {"price", "product_code", "brand"}.isdisjoint(neighbours):
        return "thing"
    has_given_names = given_name_share(column) > 0.05 or column.share("[a-z]") < 0.5
    if "url" not in neighbours and (is_reachable or has_given_names) and _is_shaped_like_people(column, 0.9):
        return "person"
    return "organization" if is_reachable else "thing"


def evident_kind(column: Column) -> str | None:
    """What the values alone show, if they do."""
    is_organization = has_legal_form(column.values) | matches(column.words, rf"\b{_ORGANIZATION_WORD}\b")
    organizations, people = float(is_organization.mean()), given_name_share(column)
    if column.mean_words > 6:  # Such as an affiliation, with its department and address.
        return "organization" if organizations > 0.5 and column.mean_words < 20 else None
    if organizations > max(0.15, people / 2):
        return "organization"
    return "person" if people > 0.2 and _is_shaped_like_people(column, 0.7) else None


def given_name_share(column: Column) -> float:
    first_words = pc.list_element(pc.split_pattern(column.as_names, " "), 0)
    return float(among(first_words, _given_names()).mean())


def _is_shaped_like_people(column: Column, least_share: float) -> bool:
    names = column.as_names
    if matches(names, _SHAPED_LIKE_A_PERSON).mean() <= least_share:
        return False
    # Firms too are named after people, but end in one of a few trades: Hall Plumbing, Byrne Plumbing.
    firsts, lasts = (len(rewrite(names, (rest, "")).unique()) for rest in (" .*", ".* "))
    return lasts > firsts / 4 or given_name_share(column) > 0.5


@cache
def _given_names() -> pa.Array:
    from nicknames import NickNamer

    nicknames = NickNamer().nickname_lookup
    return texts({*nicknames, *_MORE_GIVEN_NAMES.split()}.union(*nicknames.values()))
