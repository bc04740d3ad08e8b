"""Judges one column by itself: what it holds, whose names it holds, and whether it is mere bookkeeping.

A heading is believed if most of the values fit it. Without one, more of the values must show the meaning,
and the more easily other columns could look the same, the higher that share is.
"""

import re
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.columns.arrays import encode, lengths, matches, rewrite
from cluedin_steward.columns.folding import fold
from cluedin_steward.columns.frames import Flags
from cluedin_steward.columns.names import DISPLACED_ID
from cluedin_steward.fields.inference.column import NEARLY_ALL, Column
from cluedin_steward.kinds.date import read_dates
from cluedin_steward.kinds.headings import last_part, words_of
from cluedin_steward.kinds.identifier import clean_identifier
from cluedin_steward.kinds.number import clean_number, settle_unit
from cluedin_steward.kinds.organization import is_evident_organization
from cluedin_steward.kinds.party import PartyModel, PartySigns
from cluedin_steward.kinds.phone import looks_like_phone
from cluedin_steward.kinds.placeholders import is_filler
from cluedin_steward.kinds.registry import KIND_NAMES, kind_named
from cluedin_steward.kinds.url import clean_url

_YEAR = r"^(?:1[5-9]|20)\d\d(?:\.0?)?$"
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
# Longer than nearly any name or title, on average.
_LONG_TEXT_WORDS = 15
# Two sexes in a few spellings each, and "unknown".
_MOST_GENDER_SPELLINGS = 7
# Only some cells of a column of lists have more than one item, so a minority with a separator will do.
_SHARE_WITH_SEPARATORS = 0.25


def meaning_of(column: Column) -> str:
    """A meaning that a kind lists, or `words` for text that only the rest of the table can place."""
    if column.share(_YES_OR_NO) > NEARLY_ALL and column.distinct > 1:
        return "category"
    evident, hinted = _evident_kind(column), column.hint.meaning
    if evident in _UNMISTAKABLE or (
        evident == "date" and hinted != "birth_date" and hinted in (*_WORDY, "year")
    ):
        return _refined(column, evident)
    if hinted and _values_fit(column, hinted):
        return _refined(column, hinted)
    if hinted == "birth_date" and column.share(r"\d") < 0.2:  # About a birth, but in words.
        return "birth_place"
    return _refined(column, evident or _meaning_of_values(column))


def _is_number(values: pa.Array) -> Flags:
    return lengths(clean_number(values, ".", settle_unit(values))) > 0


def _evident_kind(column: Column) -> str | None:
    """The kind that recognises most of the values, of those that recognise enough."""
    tests = {name: test for name in KIND_NAMES if (test := kind_named(name).recognition)}
    shares = {name: share for name, (test, least) in tests.items() if (share := column.share(test)) >= least}
    return max(shares, key=lambda name: shares[name], default=None)


def _values_fit(column: Column, meaning: str) -> bool:
    if meaning in ("birth_date", "date"):
        if column.share(lambda values: lengths(read_dates(values)) > 0) > 0.5:
            return True
        # Birth dates may be partial or invalid, if they have a year. Nothing but years is a column of years.
        return meaning == "birth_date" and column.share(_YEAR) < NEARLY_ALL and column.share(r"\d{4}") > 0.7
    if meaning in _NUMERIC:
        return column.share(_is_number) > 0.6
    if meaning in ("birth_month", "birth_day"):
        return False  # They count only as parts of a whole date.
    return column.share(_SHAPES.get(meaning, "")) > 0.5


def _refined(column: Column, meaning: str) -> str:
    """Correct a meaning that the values show to be a near miss, as for a "title" that holds Mr and Mrs."""
    if meaning == "title" and column.share(_HONORIFIC) > 0.6 and column.mean_words < 2:
        return "honorific"
    if meaning == "address" and column.hint.meaning != meaning and column.share(_starts_with_firm) > 0.5:
        return "words"
    # Lists of authors. The pattern needs two names with initials, which many of the lists do not have.
    if meaning in ("name", "words") and column.share(_NAMES_WITH_INITIALS) > 0.3:
        return "list"
    if meaning in ("code", "identifier"):
        is_plain_number = column.share(_SMALL_NUMBER) > NEARLY_ALL
        return "number" if is_plain_number else "category" if column.is_category else "identifier"
    if meaning == "url" and len(clean_url(column.values).unique()) < len(column.values.unique()) / 4:
        return "identifier"  # Over four pages for each site, so it is the page that tells records apart.
    return "year" if meaning == "birth_year" else meaning


def _starts_with_firm(values: pa.Array) -> Flags:
    """Whether the values start with an organisation's name, as an affiliation does before its address."""
    return is_evident_organization(rewrite(values, (r"\d.*", ""))) & ~matches(values, r"^\S*\d")


def _meaning_of_values(column: Column) -> str:
    if column.distinct <= _MOST_GENDER_SPELLINGS and _is_gender(column):
        return "gender"
    if column.share(r"[a-z\d]\|[a-z]") > _SHARE_WITH_SEPARATORS:
        return "list"
    if column.share(r"\d") > 0.6 and (of_figures := _meaning_of_figures(column)):
        return of_figures
    if column.is_category:
        return "honorific" if column.share(f"{_HONORIFIC}.?$") > 0.6 else "category"
    if column.share(r"[a-z] ?; ?[a-z]") > _SHARE_WITH_SEPARATORS:
        return "list"
    # "Ada Hall, Ray Moss" is longer than one name. Some known given names tell it from "Main St, New York".
    if column.mean_words > 3.5 and column.share(r"\S \S+, \S+ \S") > 0.4 and name_signs(column).given > 0.15:
        return "list"
    return "description" if column.mean_words > _LONG_TEXT_WORDS else "words"


def _is_gender(column: Column) -> bool:
    """Whether both sexes occur, and only a few values are anything else, such as "unknown"."""
    male, female = column.share(_MALE), column.share(_FEMALE)
    return male + female > 0.8 and min(male, female) > 0


def _meaning_of_figures(column: Column) -> str | None:
    """The meaning of a column in which most values have digits, if their shape shows one."""
    if column.share(_YEAR) > 0.8:
        return "year"
    is_spaced_number = column.share(r"^[+(]?\d[\d ()./-]{6,}\d(?: ?x\d+)?$") > 0.8
    # Many phone numbers are written like any other number, so a minority of unmistakable ones will do.
    if is_spaced_number and (
        column.share(looks_like_phone) > 0.25 or column.share(r"^\d{2,4} \d+ \d+$") > 0.5
    ):
        return "phone"
    # Amounts vary in length and are seldom in the millions. A few codes of 4 to 6 digits may be postcodes.
    if column.share(r"^\d{4,}(?:\.0)?$") > 0.7 and (column.has_one_width or column.share(r"^\d{7}") > 0.7):
        return "category" if column.is_category and column.share(r"^\d{4,6}$") < 0.7 else "identifier"
    if column.share(_NUMBER) > NEARLY_ALL and column.share(_is_number) > NEARLY_ALL:
        # Far more prices have a currency sign or end in .90, .95 or .99 than other amounts do.
        return "price" if column.share(r"\p{Sc}|[.,]9[059]$") > 0.4 else "number"
    # One word is a code, unless it is a time of day, or a phrase in a script without spaces.
    if column.share(r"^\S{4,}$|^[^a-z]{5,}$|^\S{1,4}(?: \S{1,4})+$") > 0.8 and not column.is_category:
        return "identifier" if column.share(r"[^ -~]|^\d\d?:\d\d") < 0.5 else None
    return None


# Tells the names of people, organisations and things apart by their words.


LONGEST_NAME_WORDS = 7
"""No column of people's or firms' names has more words in a value, on average."""
# Partners' names make a firm's: "Hall and Moss", "Hall-Moss". Small words make a title.
_NOT_ONE_PERSON = r" (?:and|und|et|of|the|in|for|on|to) |^the |&|\d|^[!-~]+$"


class NameSigns(NamedTuple):
    """What a column's values show of being names. All but the last are shares of the values."""

    organizations: float
    """With a legal form, or a word such as "bank"."""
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
    is_shaped = signs.is_shaped_like_a_person & ~matches(values, _NOT_ONE_PERSON) & ~is_organization
    if is_organization.any():
        is_shaped &= ~PartyModel.fit(signs).is_organization(signs)
    given, family = signs.has_given_name, signs.has_family_name
    found = is_organization, signs.has_legal_form, is_shaped, is_shaped & (given | family), given, family
    firsts, lasts = (len(rewrite(signs.as_people, (rest, "")).unique()) for rest in (" .*", ".* "))
    return NameSigns._make([*(float(flags.mean()) for flags in found), lasts / firsts])


def evident_name(column: Column) -> str | None:
    """`person`, `organization` or `party`, if the values alone show it.

    The shares that suffice are small. Our lists know only the commonest names, and many firms are recorded
    with no legal form or trade.
    """
    signs = name_signs(column)
    if column.mean_words > LONGEST_NAME_WORDS:  # Such as an affiliation. With 20 words it is prose.
        return "organization" if signs.organizations > 0.5 and column.mean_words < 20 else None
    has_people = signs.people > max(0.08, 0.25 * signs.shaped_like_people)
    is_mostly_names = signs.shaped_like_people > 0.35 * (1 - signs.organizations)
    if has_people and is_mostly_names and (signs.legal_forms > 0.03 or signs.organizations > 0.08):
        return "party"
    if signs.organizations > 0.15:
        return "organization"
    return "person" if has_people and signs.shaped_like_people > 0.7 else None


# Finds the columns about a record's storage, and not about the person or thing that it describes.


_CLUEDIN = {
    "entitytype", "originentitycode", "codes", "tags", "providerorigins", "uris", "edgessummary",
    "previewimage", "attributetype", "discoverydate", "sortdate", "lastprocesseddate",
}  # fmt: skip
_AUDIT_OR_LABEL = re.compile(
    r"(?:record|row|sys|system|date)?(?:last)?(?:created?|creation|modified|modification|updated?|changed"
    r"|inserted|imported|loaded|ingested|synced)(?:date|time|datetime|at|on|by|ts|utc)*(?:id)?"
    r"|timestamp|etag|rowversion|(?:data|record)?source(?:system|dataset|file|name|app)?|(?:src|origin)?system|unnamed\d*|index|row(?:number|num|no)?"
    r"|groupid|cluster(?:id)?|duplicateof|erstelltam|geandertam"
)
_UNNAMED_FIRST_COLUMN = "column 1"
_GROUP_ID = r"^[a-z0-9_-]+\.[0-9a-f]{8,}$"
_GUID = r"^\{?[0-9a-f]{8}(?:-?[0-9a-f]{4}){3}-?[0-9a-f]{12}\}?$"


def is_bookkeeping_name(column: str) -> bool:
    whole, last = "".join(words_of(column)), "".join(words_of(last_part(column)))
    is_label = re.match(r"\s*(?:propert(?:y-|ies\.))?dedup\.", column, re.IGNORECASE)
    return bool(column == DISPLACED_ID or whole in _CLUEDIN or is_label or _AUDIT_OR_LABEL.fullmatch(last))


def holds_moments(column: Column) -> bool:
    """Whether most dates have a time of day, as those of a change do. Midnight and noon are only padding."""
    return column.share(r"\d:\d\d") - column.share(r"(?:00|12):00") > 0.5


def holds_entity_ids(column: Column) -> bool:
    """Whether the values are the ids that a run gives. The letters tell their hash from a decimal number."""
    return column.share(_GROUP_ID) > NEARLY_ALL and column.share(r"\.\d*[a-f]") > 0.5


def is_row_key(column: Column, meaning: str) -> bool:
    """Whether the column is a code that differs in every record, and so cannot reveal a duplicate."""
    if column.variety < 1:
        return False
    is_key = (
        meaning == "identifier"
        or column.share(_GUID) > NEARLY_ALL
        or (meaning == "number" and _counts_up(column))
    )
    return (
        is_key
        and (column.sample.is_whole_table or not _repeats_outside_the_sample(column))
        and _is_unique(column)
    )


def _repeats_outside_the_sample(column: Column) -> bool:
    return len(column.sample.with_equal_rows(column.sources).rows) > len(column.sample.rows)


def _is_unique(column: Column) -> bool:
    """Whether no two records of the whole table hold one value, however they spell it."""
    by_source = [clean_identifier(fold(column.sample.table[name].fill_null(""))) for name in column.names]
    # A merged record holds its own key twice.
    codes = pa.concat_arrays(
        [
            values.filter(pc.not_equal(values, by_source[0])) if at else values
            for at, values in enumerate(by_source)
        ]
    )
    distinct, places = encode(codes)
    repeated = distinct.filter(pa.array(np.bincount(places) > 1))
    return bool(is_filler(repeated).all())


def _counts_up(column: Column) -> bool:
    """Whether the numbers are a counter: at least three whole ones, that fill over half of their range."""
    if len(column.values) < 3 or column.share(r"^\d{1,15}$") < 1:
        return False
    if column.names == [_UNNAMED_FIRST_COLUMN]:  # A pandas index, which has gaps once rows are filtered out.
        return True
    numbers = column.values.cast("int64").to_numpy()
    return bool(numbers.max() - numbers.min() < 2 * len(column.sample.table[column.names[0]]))
