"""Countries, as ISO 3166 two-letter codes."""

from functools import cache

import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.columns.arrays import among, blank, matches, rewrite, texts, translate, where
from cluedin_steward.columns.folding import fold
from cluedin_steward.columns.frames import Flags
from cluedin_steward.kinds.comparing.levels import Topic
from cluedin_steward.kinds.kind import Kind, Recognition
from cluedin_steward.kinds.text import AMPERSAND, bare_words, join_letters
from cluedin_steward.kinds.word_lists import word_lists

_LISTS = word_lists("country")

_OTHER_LANGUAGES = ("de", "fr", "es", "it", "pt", "nl", "da", "sv", "nb", "fi", "pl", "cs", "tr", "ru", "uk",
                    "el", "ar", "zh", "ja", "ko")  # fmt: skip
# Official, former and everyday names, where Unicode's list has another.
_ALSO_KNOWN_AS = _LISTS.table("also_known_as")
_CODE = "^[A-Z]{2}$"


def clean_country(values: pa.Array) -> pa.Array:
    """Each country's code. A name that is not known stays as it is, so that it still equals itself."""
    names = _plain(values)
    names = translate(names, _codes_of_other_names())
    names = where(names, matches(names, "^[a-z]{2}$"), pc.ascii_upper)
    # Each table costs time to load, so it is read only for the values that are still unknown.
    for languages in (("en",), _OTHER_LANGUAGES):
        names = where(names, ~matches(names, f"{_CODE}|^$"), lambda rest: translate(rest, _codes(languages)))  # noqa: B023
    return blank(names, among(names, ("XX", "ZZ", "0", "other")))


def is_country_name(folded: pa.Array) -> Flags:
    """Whether each value is a country's English name or its code."""
    names = pc.ascii_trim(folded, ". ")
    # A column of nothing but such codes as CA and IL more likely holds American states.
    return among(names, _english_names_and_codes()) & ~among(names, _LISTS.words("codes_of_states")).all()


@cache
def _english_names_and_codes() -> pa.Array:
    codes = _codes(("en",))
    names = [*codes, *_codes_of_other_names(), *(code.lower() for code in codes.values())]
    return texts(name for name in names if not name.isdigit())


def _plain(folded: pa.Array) -> pa.Array:
    words = bare_words(join_letters(rewrite(folded, AMPERSAND), r"\. ?"))
    return rewrite(words, ("^the | the$| of great britain and northern ireland", ""), ("^saint ", "st "))


def _codes_of_other_names() -> dict[str, str]:
    return {name: code for code, names in _ALSO_KNOWN_AS.items() for name in names.split(", ")}


@cache
def _codes(languages: tuple[str, ...]) -> dict[str, str]:
    from babel import Locale
    from babel.core import get_global

    named = [
        (name, code)
        for language in reversed(languages)
        for code, name in Locale(language).territories.items()
        if code.isalpha()
    ]
    # The aliases are the three-letter and numeric codes.
    named += [(alias, to[0]) for alias, to in get_global("territory_aliases").items() if len(alias) == 3]
    names, codes = zip(*named, strict=True)
    return dict(zip(_plain(fold(texts(names))).to_pylist(), codes, strict=True))


def _codes_like_fillers(column: pa.Array) -> tuple[str, ...]:
    """The codes that look like placeholders, such as NA for Namibia in a column of two-letter codes."""
    written = column.unique().drop_null()
    is_code = matches(written, r"^\s*[A-Za-z]{2}\s*$")
    return ("NA", "na", "Na") if is_code.sum() > len(written) / 2 else ()


KIND = Kind(
    # More than the usual share, because initials and other short codes are often some country's code.
    recognition=Recognition(is_country_name, 0.8),
    topic=Topic.REGION,
    clean=clean_country,
    real_values=_codes_like_fillers,
)
