"""What a column holds: what its name says if its values bear that out, or else what the values say."""

import pyarrow as pa

from cluedin_steward.arrays import any_of, lengths, matches
from cluedin_steward.fields.inference.names import given_name_share
from cluedin_steward.fields.inference.sample import Column
from cluedin_steward.kinds.address import STREET_TYPES
from cluedin_steward.kinds.country import is_country_name
from cluedin_steward.kinds.date import clean_date, settle_date_style
from cluedin_steward.kinds.headings import Heading
from cluedin_steward.kinds.number import clean_number, settle_unit
from cluedin_steward.kinds.url import clean_url

_EMAIL = r"^[^@]+@[^@]+\.\pL"
_URL = r"^(?:https?://|www\.)|^[a-z0-9.-]+\.(?:com|org|net|io|biz|info|example|[a-z]{2})(?:/|$)"
_PHONE = r"^(?:\+|\(?0)[\d ()./-]{8,}|^(?:1[ .-])?\(?\d{3}\)?[ .-]?\d{3}[ .-]\d{4}\b"
_POSTCODE = (
    r"^(?:[a-z]{1,2}\d[a-z\d]? ?\d[a-z]{2}|[a-z]\d[a-z] ?\d[a-z]\d|\d{4} ?[a-z]{2}|\d{5}-\d{4}|\d{4,5})$"
)
_STREET_WORD = any_of(" ".join([*STREET_TYPES, *STREET_TYPES.values()]))
_STREET = rf"(?:^| ){_STREET_WORD}(?:[ .,]|$)|(?:strasse|str|straat|weg|gasse|laan|vej|gade|gatan|vagen)\b"
_DAY = r"^[0-3]?\d(?:\.0)?$"
_GENDER = r"^(?:m|f|w|u|x|male|female|man|woman|other|mannlich|weiblich)$"
_HONORIFIC = r"^(?:mr|mrs|ms|miss|mx|dr|prof|herr|frau|m|mme|sr|sra)\b"
# What most values must look like for a heading to be believed.
_SHAPES = {
    "email": "@",
    "url": r"\.\pL",
    "phone": r"(?:\d\D*){5}",
    "gender": r"^.{1,12}$",
    **dict.fromkeys(("postcode", "tax_id", "product_code", "house_number"), r"\d"),
    **dict.fromkeys(("identifier", "code"), r"\d|^\S+$"),
    **dict.fromkeys(("name", "title", "given_name", "family_name", "address", "city"), r"^[^@]*\pL[^@]*$"),
}
_LONG_TEXT_WORDS = 15


def meaning_of(column: Column, heading: Heading) -> str:
    """One of the headings' meanings, or `number`, or `words` for text that only its neighbours can place."""
    meaning = "email" if column.share(_EMAIL) > 0.9 and column.mean_words < 2 else heading.meaning
    if meaning and _bears_out(column, meaning):
        return _refined(column, meaning)
    return _refined(column, _meaning_of_values(column))


def _bears_out(column: Column, meaning: str) -> bool:
    if meaning in ("birth_date", "date"):
        return _date_share(column) > 0.5 or (meaning == "birth_date" and column.share(_DAY) > 0.9)
    if meaning in ("price", "latitude", "longitude", "year", "birth_year", "age"):
        return _number_share(column) > 0.6
    return column.share(_SHAPES.get(meaning, "")) > 0.5


def _refined(column: Column, meaning: str) -> str:
    if meaning == "title" and column.share(_HONORIFIC) > 0.6 and column.mean_words < 2:
        return "honorific"
    if meaning == "birth_date" and column.share(_DAY) > 0.9:
        return "birth_day"
    if meaning in ("code", "identifier"):
        return "identifier" if column.variety > 0.1 else "category"
    if meaning == "url" and len(clean_url(column.values).unique()) < len(column.values.unique()) / 4:
        return "identifier"  # Pages of a few sites, where the host says nothing.
    return meaning


def _meaning_of_values(column: Column) -> str:
    for meaning, pattern in (("email", _EMAIL), ("url", _URL), ("gender", _GENDER)):
        if column.share(pattern) > 0.7:
            return meaning
    if column.share(r"\d") > 0.6 and (of_figures := _meaning_of_figures(column)):
        return of_figures
    if column.mean_words < 7 and column.share(_STREET) > 0.4:
        return "address"
    if column.share(r"\pL(?:\*\*|\|| ?; ?)\pL|\d\*\*") > 0.25:
        return "list"
    if column.mean_words > 3.5 and column.share(r"\S \S+, \S+ \S") > 0.4 and given_name_share(column) > 0.15:
        return "list"
    if column.mean_words > _LONG_TEXT_WORDS:
        return "description"
    if (
        column.mean_words < 3
        and len(column.values.unique()) < 400
        and is_country_name(column.values).mean() > 0.9
    ):
        return "country"
    return "words"


def _meaning_of_figures(column: Column) -> str | None:
    if column.share(r"^(?:1[89]|20)\d\d(?:\.0)?$") > 0.9:
        return "year"
    if column.share(r"^\d{8}$|^[^\d]{0,20}\d+\D+\d+\D+\d|\pL{3}\W+\d\d") > 0.7 and _date_share(column) > 0.8:
        return "date"
    if column.share(_PHONE) > 0.6 and column.share(r"^0\.") < 0.5:
        return "phone"
    if column.share(r"^\p{Sc}|\p{Sc}$") > 0.5 or column.share(r"[.,]9[059]$") > 0.4:
        return "price" if _number_share(column) > 0.9 else None
    if column.share(_POSTCODE) > 0.8 and (column.has_one_width or column.share(r"\pL") > 0.2):
        return "number" if column.share(r"^\d+$") == 1 and column.is_unique() else "postcode"
    if column.share(r"^\d{6,}$") > 0.7 and column.has_one_width:
        return "identifier"
    if column.share(r"^\W*\d[\d.,' ]*(?: ?\pL{2,3}| ?\W)?$") > 0.9 and _number_share(column) > 0.9:
        return "number"
    is_code = column.share(r"^\S{5,}$|^[^a-z]{6,}$") > 0.8 and column.variety > 0.2
    return "identifier" if is_code else None


def dates_in(column: Column) -> pa.Array:
    """The sample's values that are dates, as YYYY-MM-DD."""
    style, _ = settle_date_style(column.values, latest_year=2049)
    dates = clean_date(column.values, style)
    return dates.filter(pa.array(matches(dates, r"^(?:$|(?:1\d|20)\d\d-(?:0[1-9]|1[0-2])-[0-3]\d$)")))


def _date_share(column: Column) -> float:
    return min(len(dates_in(column)) / len(column.values), column.share(r"\d"))


def _number_share(column: Column) -> float:
    return float((lengths(clean_number(column.values, ".", settle_unit(column.values))) > 0).mean())
