"""What a column's name says about it."""

import re
from typing import NamedTuple

from cluedin_steward.columns.folding import fold_one
from cluedin_steward.kinds.registry import KIND_NAMES
from cluedin_steward.kinds.word_lists import word_lists

_LISTS = word_lists("headings")

# The meaning of each name that a kind lists, folded and written without spaces. Most are English, German,
# French, Spanish, Italian, Portuguese, Dutch or Scandinavian.
_MEANING_OF = {
    name: meaning for kind in KIND_NAMES for name, meaning in word_lists(kind).key_of_each("headings").items()
}
# These decide only where no word above does: country_code is a country, and city_name a city.
_VAGUE_MEANING_OF = _LISTS.key_of_each("vague_names")
# Whose name or number it is.
_OWNER_OF = _LISTS.key_of_each("owners")
# A listed name may be spread over several words of a heading, as dateofbirth is in date_of_birth.
_MOST_WORDS_IN_A_NAME = 4
# Everyday words, which mean a part of a name or a coordinate only when they stand alone.
_ONLY_ALONE = _LISTS.phrases("only_alone")
# These tell no column from another, so they are no part of a qualifier.
_STOP_WORDS = {"line", "dir", "direction", "cd", "of"}


class Heading(NamedTuple):
    meaning: str | None
    """What the column holds, such as email or birth_date."""
    owner: str | None
    """Whose value it is: person, related_person, organization or thing."""
    qualifier: tuple[str, ...]
    """The other words, which tell billing_street from shipping_street."""


def words_of(column: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", column)
    return re.findall(r"[^\W\d_]+|\d+", fold_one(spaced))


def last_part(column: str) -> str:
    """A CluedIn key without its vocabulary: firstName of customer.firstName."""
    return re.split(r"\.(?=[^\W\d])", column.strip())[-1]


def read_heading(column: str) -> Heading:
    words, heading = _without_digits(words_of(column)), _without_digits(words_of(last_part(column)))
    vocabulary = words[: len(words) - len(heading)]
    # The key's last part speaks first; address.line1 and name.first need the part before it too.
    found = _find(heading, _MEANING_OF) or _find(heading, _VAGUE_MEANING_OF)
    if in_whole_key := _find(words, _MEANING_OF):
        _, start, end = in_whole_key
        if start < len(vocabulary) < end:
            found, heading, vocabulary = in_whole_key, words, []
    meaning, start, end = found or (None, 0, 0)
    if _is_birth_place(heading):
        meaning, start, end = "birth_place", 0, len(heading)
    rest = [word for word in heading[:start] + heading[end:] if word not in _VAGUE_MEANING_OF]
    if owner := _find(heading, _OWNER_OF):
        meaning = meaning or ("name" if owner[2] == len(heading) else None)
    owner = owner or _find(vocabulary, _OWNER_OF)
    if meaning is None and len(heading) == 1:
        meaning = _meaning_of_ending(heading[0])
    qualifier = tuple(
        word for word in vocabulary + rest if word not in _MEANING_OF and word not in _STOP_WORDS
    )
    return Heading(meaning, owner[0] if owner else None, qualifier)


def _is_birth_place(words: list[str]) -> bool:
    """Whether a word for birth stands with one for a place, in either order: town_of_birth, BirthTown."""
    meanings = {_MEANING_OF.get(word) for word in words if word not in _ONLY_ALONE}
    return "birth_date" in meanings and not meanings.isdisjoint(("city", "region", "address"))


def _without_digits(words: list[str]) -> list[str]:
    return [word for word in words if not word.isdigit()]


def _find(words: list[str], table: dict[str, str]) -> tuple[str, int, int] | None:
    """The meaning, start and end of a run of words that the table lists.

    The run that ends last wins, because a heading ends in what it holds: address_city is a city. Of two that
    end together, the longer wins.
    """
    for end in range(len(words), 0, -1):
        for start in range(max(0, end - _MOST_WORDS_IN_A_NAME), end):
            name = "".join(words[start:end])
            if name in table and (name not in _ONLY_ALONE or len(words) == 1):
                return table[name], start, end
    return None


def _meaning_of_ending(word: str) -> str | None:
    """For words that are run together, as in CUSTOMERFIRSTNAME or Lieferadresse."""
    # A short ending fits too many words by chance, so it needs five letters unless it is "name".
    endings = (word[start:] for start in range(1, len(word) - 3))
    known = _MEANING_OF | _VAGUE_MEANING_OF
    return next((known[end] for end in endings if end in known and (len(end) > 4 or end == "name")), None)
