"""Finds the columns that are parts of one thing: an address, a name, or a name and its id.

It goes by the headings and the job's fields alone, so a run, its preview and a cluster find the same.
"""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from cluedin_steward.fields.alternatives import Alternatives
from cluedin_steward.fields.roles import role_of
from cluedin_steward.golden.marks import mark_of
from cluedin_steward.job import Job
from cluedin_steward.kinds.headings import last_part, read_heading, words_of
from cluedin_steward.kinds.registry import KIND_NAMES
from cluedin_steward.kinds.word_lists import word_lists

# The part that matters most comes first.
_ADDRESS = (
    "address", "house_number", "street_type", "address_unit", "city", "postcode", "region", "country",
    "location", "latitude", "longitude",
)  # fmt: skip
_NAME = ("family_name", "given_name", "middle_name", "honorific", "name_suffix", "full_name")
_IN_SEVERAL_LINES = ("address", "address_unit", "family_name", "given_name")
_MEANING_OF = {
    word: meaning
    for kind in KIND_NAMES
    for word, meaning in word_lists(kind).key_of_each("headings").items()
    if meaning in _ADDRESS + _NAME
}
_PART_WORDS = {
    *_MEANING_OF, "line", "code", "cd", "iso", "name", "full", "display", "number", "no", "of", "extra",
    "additional",
}  # fmt: skip
_ID = re.compile(r"(.+?) ?(?:id|guid|entity code)|(.+) (?:code|key|ref|number|num|no|nr)")


class _Part(NamedTuple):
    column: str
    meaning: Hashable
    vocabulary: str
    owner: frozenset[str]
    """The words that tell billing_city from shipping_city."""
    number: int


def parts_of_wholes(
    columns: Sequence[str], job: Job, alternatives: Mapping[str, Alternatives]
) -> list[tuple[str, ...]]:
    """Lists of two or more columns, each with its most important column first."""
    meanings, wholes = part_meanings(columns, job), list[Sequence[str]]()
    for order in (_ADDRESS, _NAME):
        parts = {column: meaning for column, meaning in meanings.items() if meaning in order}
        for whole in by_owner(parts, alternatives):
            wholes.append(sorted(whole, key=lambda column: (order.index(parts[column]), _numbers(column))))
    for name, sources in alternatives.items():
        # Free texts are joined only to be compared, and so is a country with a tax id.
        kind = job.fields[name].type
        others = () if kind in _ADDRESS else [column for column in meanings if meanings[column] in _ADDRESS]
        joined = ([column for column in names if column not in others] for names in sources)
        wholes += joined if kind not in ("text", "raw") else ()
    lines = defaultdict(list)
    for column in (column for column in columns if read_heading(column).meaning == "name"):
        lines[re.sub(r"[\W_]?\d+$", "", column)].append(column)  # NAME2 carries on where NAME1 ends.
    wholes += (names for names in lines.values() if not _are_alternatives(names[0], names[-1], alternatives))
    wholes += (pair for pair in _names_with_ids(columns) if not _are_alternatives(*pair, alternatives))
    return [whole for whole in overlapping_joined(wholes) if whole[1:]]


def part_meanings(columns: Sequence[str], job: Job) -> dict[str, str]:
    """Which part of an address or a name each column is, for those that are one."""
    by_field = {
        column: str(role_of(name, field) or field.type)
        for name, field in job.fields.items()
        for column in job.columns_of(name)
    }
    meanings = {}
    for column in columns:
        said = read_heading(column).meaning
        if re.search("(?:full|display)name$", "".join(words_of(column))):
            said = "full_name"
        is_other = by_field.get(column) in ("email", "url", "phone", "date", "nationality", "birth_place")
        meaning = said if said in _ADDRESS + _NAME else by_field.get(column, "")
        if meaning in _ADDRESS + _NAME and not is_other and not mark_of(column):
            meanings[column] = meaning
    # By itself, SHIPPINGCITY says no more than ELECTRICITY does. Beside SHIPPINGSTREET it is a city.
    owners = sorted({word for column in meanings for word in _read_part(column, "").owner})
    for column in (column for column in columns if column not in meanings):
        letters = "".join(words_of(last_part(column)))
        endings = (letters.removeprefix(owner) for owner in owners if letters.startswith(owner))
        meanings.update((column, _MEANING_OF[ending]) for ending in endings if ending in _MEANING_OF)
    return {column: meanings[column] for column in columns if column in meanings}


def by_owner(meanings: Mapping[str, Hashable], alternatives: Mapping[str, Alternatives]) -> list[list[str]]:
    """Sorts parts into wholes, such as a billing address, a shipping address and another system's address."""

    def clash(part: _Part, other: _Part, has_lines: bool) -> bool:
        is_line = has_lines and part.meaning in _IN_SEVERAL_LINES
        repeats = part.meaning == other.meaning and not is_line
        return repeats or _are_alternatives(part.column, other.column, alternatives)

    parts = [_read_part(column, meaning) for column, meaning in meanings.items()]
    # street_2 is a second line, unless there is also a city_2.
    numbered = {
        (part.vocabulary, part.owner)
        for part in parts
        for other in parts
        if part[1:4] == other[1:4] and part.number != other.number and clash(part, other, has_lines=True)
    }
    wholes: list[list[_Part]] = []
    for part in parts:
        shared = slice(2, 5 if part[2:4] in numbered else 4)
        fitting = (whole for whole in reversed(wholes) if whole[0][shared] == part[shared])
        whole = next((each for each in fitting if not any(clash(part, other, True) for other in each)), [])
        wholes += [] if whole else [whole]
        whole.append(part)

    def completes(whole: list[_Part], other: list[_Part]) -> bool:
        """As cust_address does city and zip. But a sales_region is no part of their address."""
        plain, qualified = sorted((whole, other), key=lambda each: len(each[0].owner))
        return (
            plain[0].vocabulary == qualified[0].vocabulary
            and plain[0].owner < qualified[0].owner
            and any(part.meaning not in ("region", "country") for part in qualified)
            and not any(clash(one, two, has_lines=False) for one in whole for two in other)
        )

    completed: list[list[_Part]] = []
    for whole in sorted(wholes, key=len, reverse=True):
        other = next((other for other in completed if completes(whole, other)), [])
        completed += [] if other else [other]
        other += whole
    return [[part.column for part in whole] for whole in completed]


def overlapping_joined(lists: Iterable[Sequence[str]]) -> list[tuple[str, ...]]:
    """The lists, with those that share an item made one."""
    joined: list[tuple[str, ...]] = []
    for items in lists:
        touched = [other for other in joined if not set(other).isdisjoint(items)]
        place = joined.index(touched[0]) if touched else len(joined)
        joined = [other for other in joined if other not in touched]
        joined.insert(place, tuple(dict.fromkeys(item for each in (*touched, items) for item in each)))
    return joined


def _read_part(column: str, meaning: Hashable) -> _Part:
    heading = last_part(column)
    words = [word for word in words_of(heading) if not word.isdigit()]
    owner = list(words)
    for start in range(len(words)):
        for end in range(start + 1, len(words) + 1):
            if "".join(words[start:end]) in _PART_WORDS:
                owner[start:end] = [""] * (end - start)
    if words and owner == words:
        # The last word is a system's own, such as PSTLZ, or is run together with the owner: Lieferort.
        last = words[-1]
        owner[-1] = next((last[:cut] for cut in range(3, len(last) - 2) if last[cut:] in _MEANING_OF), "")
    vocabulary = column.strip().removesuffix(heading)
    return _Part(column, meaning, vocabulary, frozenset(owner) - {""}, (*_numbers(column), 1)[0])


def _numbers(column: str) -> list[int]:
    return [int(digits) for digits in re.findall("[0-9]{1,3}", last_part(column))]


def _names_with_ids(columns: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Such as owner and owner_id, or AccountName and AccountId."""
    by_words = {"".join(words_of(column)): column for column in columns}
    for column in columns:
        named = _ID.fullmatch(" ".join(words_of(column)))
        # A company_number or a phone_number is a fact of its own.
        if named and read_heading(column).meaning not in ("tax_id", "phone", "email"):
            stem = (named[1] or named[2]).replace(" ", "")
            names = (stem, f"{stem}name", f"{stem}idname")
            yield from ((by_words[name], column) for name in names if name in by_words)


def _are_alternatives(one: str, other: str, alternatives: Mapping[str, Alternatives]) -> bool:
    return any(
        one in first and other in second and first != second
        for sources in alternatives.values()
        for first in sources
        for second in sources
    )
