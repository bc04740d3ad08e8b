"""Phone numbers, as digits that are the same in the national and the international spelling.

`clean_phone` gives `+44 2079460000` or, where the country is not known, the digits as dialled, each
with any extension after an `x`. `reconcile_phones` then sees the whole column, and drops the calling code
and the extension wherever they are not needed to tell two numbers apart.
"""

from functools import cache
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.columns.arrays import (
    adopt,
    among,
    any_of,
    blank,
    encode,
    flags,
    has_several,
    joined,
    matches,
    rewrite,
    texts,
    where,
)
from cluedin_steward.columns.frames import Flags
from cluedin_steward.kinds.comparing.levels import Topic
from cluedin_steward.kinds.identifier import MASKED, restore_digits
from cluedin_steward.kinds.kind import Kind, Recognition

_ONE_DIGIT_REPEATED = any_of(f"{digit}{{7,}}" for digit in range(10))
_FILLER = rf"^(?:\+\d+ |[01])?(?:\d{{0,4}}|0+|{_ONE_DIGIT_REPEATED}|1234567890?)(?:x|$)"
_DIALLED = (
    r"^(?:\+ ?\(?[1-9]|\(\d{2,5}\)|00[1-9]\d?\d?[ -]|0[1-9]\d{0,4}[ ./-]|8 \(?\d{3}\b)[\d ()./-]{6,}"
    r"|^0[1-9]\d{7,9}$|^(?:1[ .-])?\d{3}[ ./-]\d{3}[ .-]\d{4}\b|^\d\d(?: \d\d){3,4}$"
)
_DATE_OR_DECIMAL = r"^\d\d?[ ./-]\d\d?[ ./-](?:\d\d|\d{4})(?: \d+:|$)|^\+?\d+\.\d+$"
_SPELT_IN_LETTERS = r"^[01][ -]?8\d\d[ -]?\d{0,3}[ -]?[a-z]"  # 0800 123 WXYZ


class _NumberingPlan(NamedTuple):
    """How a country's numbers are written at home."""

    calling_code: str
    trunk_prefix: str
    lengths: tuple[int, ...]


def clean_phone(values: pa.Array) -> pa.Array:
    values = where(values, ~matches(values, r"^\+?[0-9 ()-]*$"), _first_number)
    # The 1 that North America dials first is its calling code. A trunk prefix in brackets is not dialled.
    values = rewrite(
        values, (r"^1[ (-]+([2-9]\d\d\D+\d{3}\D?\d{4}\b)", r"+1\1"), (r"^(\+[\d ]+)\(0\)", r"\1")
    )
    for separator in " ()-":
        values = pc.replace_substring(values, separator, "")
    values = rewrite(values, (r"^00([1-9]\d{7})|^011([1-9]\d{9})", r"+\1\2"))
    values = where(values, flags(pc.starts_with(values, "+")), _split_calling_code)
    return blank(values, matches(values, _FILLER))


def with_calling_codes(numbers: pa.Array, countries: pa.Array) -> pa.Array:
    """Write each national number in its country's international form, if it can be a number there."""
    names, codes = encode(countries)
    is_national = matches(numbers, r"^\d")
    for code, country in enumerate(names.to_pylist()):
        if plan := _plan_of(country):
            numbers = where(
                numbers, is_national & (codes == code), lambda chosen: _international(chosen, plan)
            )
    return numbers


def reconcile_phones(values: pa.Array) -> pa.Array:
    numbers = _adopt_international_forms(rewrite(values, ("x.*", "")))
    numbers = _without_needless_calling_codes(pc.utf8_ltrim(numbers, "0"))
    has_extension = matches(values, "x")
    if not has_extension.any():
        return numbers
    extensions = pc.if_else(pa.array(has_extension), rewrite(values, (".*x", "")), None)
    is_told_apart = has_extension & has_several(numbers, extensions)
    return pc.if_else(pa.array(is_told_apart), joined(numbers, extensions), numbers)


def _first_number(values: pa.Array) -> pa.Array:
    return rewrite(
        restore_digits(blank(values, matches(values, MASKED) | matches(values, _SPELT_IN_LETTERS))),
        (r"^((?:\D*\d){7,}?) ?(?:[,;/|]|or) ?\+?(?:[ ().-]*\d){7}.*$", r"\1"),
        (r"(\d)[ ,;(]*(?:x|ext|extn|extension|#|poste|durchwahl|доб)[ .:=]*(\d{1,6})\D*$", "\\1\x01\\2"),
        (r"^[^\d+]+", ""),
        (r"[^\d+ ()\x01]+", " "),
        (r"(.)\++", r"\1"),
        ("\x01", "x"),
    )


def _split_calling_code(numbers: pa.Array) -> pa.Array:
    from phonenumbers import COUNTRY_CODE_TO_REGION_CODE

    # No calling code is the start of another. A zero after it is a trunk prefix that was left in, or,
    # in Italy, a digit that a spreadsheet would drop.
    split = pc.utf8_ltrim(numbers, "+")
    known = [f"+{code}" for code in COUNTRY_CODE_TO_REGION_CODE]
    for end in (2, 3, 4):  # The plus, and one to three digits.
        code, rest = pc.utf8_slice_codeunits(numbers, 0, end), pc.utf8_slice_codeunits(numbers, end)
        split = pc.if_else(pa.array(among(code, known)), joined(code, " ", pc.utf8_ltrim(rest, "0")), split)
    return split


@cache
def _plan_of(country: str) -> _NumberingPlan | None:
    from phonenumbers import PhoneMetadata

    metadata = PhoneMetadata.metadata_for_region(country)
    if metadata is None or metadata.general_desc is None:
        return None
    trunk_prefix = metadata.national_prefix or "0"
    return _NumberingPlan(
        str(metadata.country_code), trunk_prefix, tuple(metadata.general_desc.possible_length)
    )


def _international(numbers: pa.Array, plan: _NumberingPlan) -> pa.Array:
    significant = any_of(rf"[1-9]\d{{{length - 1}}}" for length in plan.lengths)
    return rewrite(
        numbers, (rf"^(?:{plan.trunk_prefix})?({significant}(?:x|$))", rf"+{plan.calling_code} \1")
    )


def _adopt_international_forms(numbers: pa.Array) -> pa.Array:
    """Take a number without a calling code for the international number that it can be dialled for."""
    is_international = flags(pc.starts_with(numbers, "+"))
    if is_international.any() and not is_international.all():
        known = pc.unique(numbers.filter(pa.array(is_international)))
        spellings = _national_spellings(known)
        aliases, originals = pa.concat_arrays(spellings), pa.concat_arrays([known] * len(spellings))
        numbers = where(numbers, ~is_international, lambda national: adopt(national, aliases, originals))
    # North America and Russia dial a 1 or an 8 first, which is as often left out.
    dialled = numbers.filter(pa.array(matches(numbers, r"^[18][2-9]\d{9}$")))
    short = pc.utf8_slice_codeunits(dialled, 1)
    also_short = pa.array(among(short, numbers)) if len(dialled) else pa.array([], pa.bool_())
    return adopt(numbers, dialled.filter(also_short), short.filter(also_short))


def _national_spellings(international: pa.Array) -> list[pa.Array]:
    from phonenumbers import region_code_for_country_code

    calling_codes, significant = _split(international)
    distinct, codes = encode(calling_codes)
    plans = [_plan_of(region_code_for_country_code(int(code))) for code in distinct.to_pylist()]
    trunk_prefixes = texts(plan.trunk_prefix if plan else "0" for plan in plans)
    return [significant, joined(trunk_prefixes.take(codes), significant), joined(calling_codes, significant)]


def _split(international: pa.Array) -> tuple[pa.Array, pa.Array]:
    parts = pc.split_pattern(pc.utf8_ltrim(international, "+"), " ")
    return pc.list_element(parts, 0), pc.list_element(parts, 1)


def _without_needless_calling_codes(numbers: pa.Array) -> pa.Array:
    is_international = flags(pc.starts_with(numbers, "+"))
    if not is_international.any():
        return numbers
    significant = where(numbers, is_international, lambda international: _split(international)[1])
    is_shared = pa.array(has_several(significant, numbers))
    return rewrite(pc.if_else(is_shared, numbers, significant), ("[+ ]", ""))


def looks_like_phone(values: pa.Array) -> Flags:
    return matches(values, _DIALLED) & ~matches(values, _DATE_OR_DECIMAL)


KIND = Kind(
    recognition=Recognition(looks_like_phone),
    topic=Topic.PHONE,
    clean=clean_phone,
    reconcile=reconcile_phones,
    # Every spelling of a number ends in the same digits, and a number has at least five.
    stem=lambda values: pc.utf8_slice_codeunits(rewrite(values, ("x.*", "")), -4),
    with_countries=with_calling_codes,
)
