"""What one column holds: what its heading says if the values bear that out, or else what they say."""

from typing import NamedTuple
from weakref import WeakKeyDictionary

import pyarrow as pa

from cluedin_steward.columns.arrays import lengths, matches, rewrite
from cluedin_steward.columns.frames import Flags
from cluedin_steward.fields.inference.column import Column
from cluedin_steward.kinds.date import read_dates
from cluedin_steward.kinds.number import clean_number, settle_unit
from cluedin_steward.kinds.organization import is_evident_organization
from cluedin_steward.kinds.party import PartyModel, PartySigns
from cluedin_steward.kinds.phone import looks_like_phone
from cluedin_steward.kinds.registry import KIND_NAMES, kind_named
from cluedin_steward.kinds.url import clean_url

YEAR = r"^(?:1[5-9]|20)\d\d(?:\.0?)?$"
_SMALL_NUMBER = r"^\d\d?(?:\.0)?$"
_NUMBER = r"^[^\da-z]{0,2}(?:[a-z]{2,3} )?\d[\d.,' ]*(?:e-?\d+)?(?: ?[a-z]{2,3}| ?[^\da-z])?$"
_MALE = r"^(?:m|h|male|man|mann|mannlich|homme|hombre|masculino?|maschio|mand|м|муж.*|男性?|남성?)$"
_FEMALE = r"^(?:f|w|v|k|fem.*|woman|weiblich|mujer|vrouw|kvinde|ж|жен.*|女性?|여성?)$"
_HONORIFIC = r"^(?:mr|mrs|ms|miss|mx|dr|prof|herr|frau|m|mme|sr|sra)\b"
_NAMES_WITH_INITIALS = (
    r"^(?:[a-z]\.? ?){1,3} \S+, [a-z]{1,2}[. ]|^\S+, (?:[a-z]\. ?){1,3}(?:,|;|,? and) \S+, [a-z]\."
)
_YES_OR_NO = r"^(?:yes|no|y|n|true|false)$"
_LETTER = r"[a-z]|[^ -~]"
_WORDY = (
    "name", "title", "given_name", "middle_name", "family_name", "other_name", "address", "city",
    "birth_place", "job_title", "brand", "description", "list",
)  # fmt: skip
# What most values must look like for a heading to be believed.
_SHAPES = {
    "email": "@",
    "url": r"\.(?:[a-z]|[^ -~])",
    "phone": r"(?:\d\D*){5}",
    "gender": r"^.{1,12}$",
    "name_suffix": r"^.{1,8}$",
    "location": r"\d\D+\d.*\d",
    **dict.fromkeys(("postcode", "tax_id", "product_code", "house_number"), r"\d"),
    **dict.fromkeys(("identifier", "code"), r"\d|^\S+$"),
    **dict.fromkeys(_WORDY, _LETTER),
}
_NUMERIC = ("price", "latitude", "longitude", "year", "birth_year", "age")
# No heading outweighs such values.
_UNMISTAKABLE = ("email", "url", "location")
_LONG_TEXT_WORDS = 15


def meaning_of(column: Column) -> str:
    """A meaning that a kind lists, or `words` for text that only the rest of the table can place."""
    if column.share(_YES_OR_NO) > 0.9 and column.distinct > 1:
        return "category"
    evident, hinted = _evident_kind(column), column.hint.meaning
    if evident in _UNMISTAKABLE or (
        evident == "date" and hinted != "birth_date" and hinted in (*_WORDY, "year")
    ):
        return _refined(column, evident)
    if hinted and _bears_out(column, hinted):
        return _refined(column, hinted)
    if hinted == "birth_date" and column.share(r"\d") < 0.2:  # About a birth, but in words.
        return "birth_place"
    return _refined(column, evident or _meaning_of_values(column))


def is_number(values: pa.Array) -> Flags:
    return lengths(clean_number(values, ".", settle_unit(values))) > 0


def _evident_kind(column: Column) -> str | None:
    tests = {name: test for name in KIND_NAMES if (test := kind_named(name).recognition)}
    shares = {name: share for name, (test, least) in tests.items() if (share := column.share(test)) >= least}
    return max(shares, key=lambda name: shares[name], default=None)


def _bears_out(column: Column, meaning: str) -> bool:
    if meaning in ("birth_date", "date"):
        return column.share(lambda values: lengths(read_dates(values)) > 0) > 0.5 or (
            meaning == "birth_date" and column.share(YEAR) < 0.9 and column.share(r"\d{4}") > 0.7
        )
    if meaning in _NUMERIC:
        return column.share(is_number) > 0.6
    if meaning in ("birth_month", "birth_day"):
        return False  # They count only as parts of a whole date.
    return column.share(_SHAPES.get(meaning, "")) > 0.5


def _refined(column: Column, meaning: str) -> str:
    if meaning == "title" and column.share(_HONORIFIC) > 0.6 and column.mean_words < 2:
        return "honorific"
    if meaning == "address" and column.hint.meaning != meaning and column.share(_starts_with_firm) > 0.5:
        return "words"
    if meaning in ("name", "words") and column.share(_NAMES_WITH_INITIALS) > 0.3:
        return "list"
    if meaning in ("code", "identifier"):
        is_plain_number = column.share(_SMALL_NUMBER) > 0.9
        return "number" if is_plain_number else "category" if column.is_category else "identifier"
    if meaning == "url" and len(clean_url(column.values).unique()) < len(column.values.unique()) / 4:
        return "identifier"  # Pages of a few sites, where the host says nothing.
    return "year" if meaning == "birth_year" else meaning


def _starts_with_firm(values: pa.Array) -> Flags:
    """Whether the values start with an organisation's name, as an affiliation does before its address."""
    return is_evident_organization(rewrite(values, (r"\d.*", ""))) & ~matches(values, r"^\S*\d")


def _meaning_of_values(column: Column) -> str:
    if column.distinct < 8 and _is_gender(column):
        return "gender"
    if column.share(r"[a-z\d]\|[a-z]") > 0.25:
        return "list"
    if column.share(r"\d") > 0.6 and (of_figures := _meaning_of_figures(column)):
        return of_figures
    if column.is_category:
        return "honorific" if column.share(f"{_HONORIFIC}.?$") > 0.6 else "category"
    if column.share(r"[a-z] ?; ?[a-z]") > 0.25:
        return "list"
    if column.mean_words > 3.5 and column.share(r"\S \S+, \S+ \S") > 0.4 and _given_name_share(column) > 0.15:
        return "list"
    return "description" if column.mean_words > _LONG_TEXT_WORDS else "words"


def _is_gender(column: Column) -> bool:
    male, female = column.share(_MALE), column.share(_FEMALE)
    return male + female > 0.8 and min(male, female) > 0


def _meaning_of_figures(column: Column) -> str | None:
    if column.share(YEAR) > 0.8:
        return "year"
    is_spaced_number = column.share(r"^[+(]?\d[\d ()./-]{6,}\d(?: ?x\d+)?$") > 0.8
    if is_spaced_number and (
        column.share(looks_like_phone) > 0.25 or column.share(r"^\d{2,4} \d+ \d+$") > 0.5
    ):
        return "phone"
    if column.share(r"^\d{4,}(?:\.0)?$") > 0.7 and (column.has_one_width or column.share(r"^\d{7}") > 0.7):
        return "category" if column.is_category and column.share(r"^\d{4,6}$") < 0.7 else "identifier"
    if column.share(_NUMBER) > 0.9 and column.share(is_number) > 0.9:
        return "price" if column.share(r"\p{Sc}|[.,]9[059]$") > 0.4 else "number"
    if column.share(r"^\S{4,}$|^[^a-z]{5,}$|^\S{1,4}(?: \S{1,4})+$") > 0.8 and not column.is_category:
        return "identifier" if column.share(r"[^ -~]|^\d\d?:\d\d") < 0.5 else None
    return None


# Tells the names of people, organisations and things apart by their words.


# Partners' names make a firm's: "Hall and Moss", "Hall-Moss". Small words make a title.
_NO_ONE_PERSON = r" (?:and|und|et|of|the|in|for|on|to) |^the |&|\d|^[!-~]+$"


class NameSigns(NamedTuple):
    """All but the last are shares of a column's values."""

    organizations: float
    legal_forms: float
    shaped_like_people: float
    people: float
    """Shaped like a person's name, with a common given or family name in it."""
    given: float
    family: float
    last_words: float
    """Distinct last words for each distinct first word. Firms end in a few trades: Hall Plumbing."""


_signs: WeakKeyDictionary[Column, NameSigns] = WeakKeyDictionary()


def name_signs(column: Column) -> NameSigns:
    if column not in _signs:
        _signs[column] = _read_signs(column.values)
    return _signs[column]


def _read_signs(values: pa.Array) -> NameSigns:
    signs = PartySigns.of(values)
    is_organization = signs.has_legal_form | signs.has_trade_word
    is_shaped = signs.is_shaped_like_a_person & ~matches(values, _NO_ONE_PERSON) & ~is_organization
    if is_organization.any():
        is_shaped &= ~PartyModel.fit(signs).is_organization(signs)
    given, family = signs.has_given_name, signs.has_family_name
    found = is_organization, signs.has_legal_form, is_shaped, is_shaped & (given | family), given, family
    firsts, lasts = (len(rewrite(signs.as_people, (rest, "")).unique()) for rest in (" .*", ".* "))
    return NameSigns._make([*(float(flags.mean()) for flags in found), lasts / firsts])


def _given_name_share(column: Column) -> float:
    return name_signs(column).given


def evident_name(column: Column) -> str | None:
    """`person`, `organization` or `party`, if the values alone show it."""
    signs = name_signs(column)
    if column.mean_words > 7:  # Such as an affiliation, with its department and address.
        return "organization" if signs.organizations > 0.5 and column.mean_words < 20 else None
    has_people = signs.people > max(0.08, 0.25 * signs.shaped_like_people)
    is_mostly_names = signs.shaped_like_people > 0.35 * (1 - signs.organizations)
    if has_people and is_mostly_names and (signs.legal_forms > 0.03 or signs.organizations > 0.08):
        return "party"
    if signs.organizations > 0.15:
        return "organization"
    return "person" if has_people and signs.shaped_like_people > 0.7 else None
