"""A golden record's columns, and the rule that decides each: the job's, or else the default."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import pandas as pd

from cluedin_steward.columns.frames import ID
from cluedin_steward.columns.names import column_key, find_column
from cluedin_steward.fields.alternatives import Alternatives, alternatives_of
from cluedin_steward.fields.roles import role_of
from cluedin_steward.golden.column_reading import mark_of
from cluedin_steward.golden.entity_memory import ENTITY_ID
from cluedin_steward.job import Job
from cluedin_steward.job.definition import COMBINING, Strategy, Survivorship, is_creation_date
from cluedin_steward.kinds.headings import last_part, read_heading, words_of
from cluedin_steward.kinds.registry import KIND_NAMES
from cluedin_steward.kinds.word_lists import word_lists

Strategies = tuple[Strategy, ...]
_WITHOUT_A_DEFAULT: Strategies = ("newest", "commonest")


class Rule(NamedTuple):
    """Decides golden columns that all take their values from one record."""

    headings: tuple[str, ...]
    """The most important first."""
    sources: tuple[tuple[tuple[str, ...], ...], ...]
    """Each place where a record may hold them, such as a system: for each heading, the columns to join."""
    strategies: Strategies
    ranked_by: int
    """The place of the heading that the strategies were given for."""
    is_given: bool
    """Whether the job asks for other strategies than the default ones."""
    is_listed: bool
    """Whether the job's `together` has it. If not, a steward may pick its parts from different records."""
    prefers_fuller: bool
    """Whether a record that has the winner's values, and further parts, takes its place."""


class Rules:
    def __init__(
        self, records: pd.DataFrame, job: Job, alternatives: Mapping[str, Alternatives] | None = None
    ):
        """`alternatives` are those of each field, if the run has settled them on more than `records`."""
        self.job = job
        self.columns = [name for name in records if name not in (ID, job.label_property)]
        self.section = (job.survivorship or Survivorship()).spelt_as(self.columns)
        self.parts = _part_meanings(self.columns, job)
        self._sources = {
            name: present
            for name, sources in (alternatives or _alternatives_in(records, job)).items()
            if (present := self._among_the_columns(sources))
        }
        self._given = {column_key(name): strategies for name, strategies in self.section.columns.items()}
        self._composites = _composites_among(self.columns, job, self._sources)
        self.listed = [names for entries in self.section.together for names in self._spelt_out(entries)]
        """The job's `together`, as columns."""
        self._together = _overlapping_joined(self.listed) + self._composites_left()
        self.of_columns = list(self._of_columns())
        self.of_fields = list(self._of_fields())
        """For the fields that unite several columns. Each has a golden column of its own."""

    @cached_property
    def field_headings(self) -> dict[str, str]:
        """The golden column of each field that has one. A source column keeps its name."""
        headings, taken = {}, {ENTITY_ID, *map(column_key, self.columns)}
        for name in (name for name, sources in self._sources.items() if sources[1:]):
            heading = name
            while column_key(heading) in taken:
                heading += "_"
            headings[name] = heading
            taken.add(column_key(heading))
        return headings

    def sources_of(self, heading: str) -> Alternatives:
        """The columns that a golden column may take its value from."""
        fields = {united: name for name, united in self.field_headings.items()}
        return self._sources[fields[heading]] if heading in fields else ((heading,),)

    def spelt_out(self) -> Survivorship | None:
        """The job's section, with the default choices added. It gives the same golden records."""
        section = self.job.survivorship or Survivorship()
        unruled = (rule for rule in self.of_columns if not any(map(self._given_for, rule.headings)))
        names = ((rule.headings[rule.ranked_by], len(rule.headings)) for rule in unruled)
        added = {name: _usual([name], headings) for name, headings in names}
        unlisted = (rule.headings for rule in self.of_columns if rule.headings[1:] and not rule.is_listed)
        keys = {
            "columns": {name: usual for name, usual in added.items() if usual} | section.columns,
            "together": (*section.together, *unlisted),
        }
        keys = section.model_dump(exclude_unset=True) | {key: value for key, value in keys.items() if value}
        return Survivorship.model_validate(keys) if keys else self.job.survivorship

    def _among_the_columns(self, sources: Alternatives) -> Alternatives:
        found = (
            (name if name in self.columns else find_column(name, self.columns) for name in names)
            for names in sources
        )
        return tuple(filter(None, (tuple(filter(None, names)) for names in found)))

    def _spelt_out(self, entries: Sequence[str]) -> list[list[str]]:
        """A field stands for its columns. Those of several systems stay together within each system."""
        fields = {column_key(name): sources for name, sources in self._sources.items()}
        named = [((name,),) if name in self.columns else fields.get(column_key(name), ()) for name in entries]
        places = {column: at for at, sources in enumerate(named) for names in sources for column in names}
        if all(len(sources) < 2 for sources in named):
            return [list(places)]
        firsts = {names[0]: names for sources in named for names in sources}
        composites = _by_owner({first: places[first] for first in firsts}, self._sources)
        return [
            [name for first in sorted(composite, key=places.__getitem__) for name in firsts[first]]
            for composite in composites
        ]

    def _composites_left(self) -> list[tuple[str, ...]]:
        if "together" in self.section.model_fields_set and not self.section.together:
            return []
        listed = {column for names in self.listed for column in names}
        return [tuple(name for name in composite if name not in listed) for composite in self._composites]

    def _of_columns(self) -> Iterator[Rule]:
        placed = {column for names in self._together for column in names}
        for together in (*self._together, *((name,) for name in self.columns if name not in placed)):
            for names in _by_strategies(together, self._given_for):
                yield self._rule(names, [tuple((name,) for name in names)], list(map(self._given_for, names)))

    def _of_fields(self) -> Iterator[Rule]:
        headings = self.field_headings
        field_of = {names[0]: name for name in headings for names in self._sources[name]}
        linked = [[field_of[name] for name in names if name in field_of] for names in self._together]

        def given_for(field: str) -> Strategies:
            of_columns = (self._given_for(names[0]) for names in self._sources[field])
            return self._given.get(column_key(field)) or next(filter(None, of_columns), ())

        for together in _overlapping_joined([*linked, *([name] for name in headings)]):
            for fields in _by_strategies(together, given_for):
                sources = (self._beside(names, fields) for field in fields for names in self._sources[field])
                yield self._rule(
                    [headings[name] for name in fields],
                    list(dict.fromkeys(sources)),
                    list(map(given_for, fields)),
                )

    def _beside(self, columns: tuple[str, ...], fields: Sequence[str]) -> tuple[tuple[str, ...], ...]:
        """For each field, its columns that go with these. A shipping street brings the shipping city."""
        composite = next((names for names in self._together if columns[0] in names), columns)

        def of_field(sources: Alternatives) -> tuple[str, ...]:
            meaning = self.parts.get(sources[0][0], "")
            fitting = [names for names in sources if names[0] in composite]
            fitting += [(name,) for name in composite if self.parts.get(name) == meaning]
            return columns if columns in sources else next(iter(fitting), ())

        return tuple(of_field(self._sources[name]) for name in fields)

    def _rule(self, headings: Sequence[str], sources: list[Alternatives], given: list[Strategies]) -> Rule:
        usual = [
            _usual([name for source in sources for name in source[at]], len(headings))
            for at in range(len(headings))
        ]
        ranked_by = next((at for each in (given, usual) for at in range(len(headings)) if each[at]), 0)
        strategies = given[ranked_by] or usual[ranked_by]
        is_given = strategies != usual[ranked_by] or bool(self.section.default)
        column = next(name for source in sources for name in source[0])
        if {*strategies} <= {"strictest", *COMBINING}:
            strategies += self.section.default or _WITHOUT_A_DEFAULT
        is_listed, is_composite = (
            len(headings) > 1 and any(column in names for names in lists)
            for lists in (self.listed, self._composites)
        )
        return Rule(
            tuple(headings),
            tuple(sources),
            strategies,
            ranked_by,
            is_given,
            is_listed,
            is_composite and not is_given,
        )

    def _given_for(self, column: str) -> Strategies:
        fields = (
            name for name, sources in self._sources.items() if any(column in names for names in sources)
        )
        of_fields = filter(None, (self._given.get(column_key(name)) for name in fields))
        return self.section.columns.get(column) or next(of_fields, ())


def _usual(columns: Sequence[str], headings: int) -> Strategies:
    """What the job's `default` does not overrule. A date beside other columns says when those began."""
    if any(map(mark_of, columns)):
        return ("strictest",)
    return ("least",) if headings == 1 and any(map(is_creation_date, columns)) else ()


def _alternatives_in(records: pd.DataFrame, job: Job) -> dict[str, Alternatives]:
    """The records of one merge may lack some of the job's columns."""
    return {
        name: alternatives_of(name, job, records)
        if set(job.columns_of(name)) <= set(records)
        else field.any_of or tuple((column,) for column in job.columns_of(name))
        for name, field in job.fields.items()
    }


def _by_strategies(names: Sequence[str], given_for: Callable[[str], Strategies]) -> list[list[str]]:
    """Those that the job combines, or gives other strategies than the first, cannot stay with the rest."""
    given = {name: given_for(name) for name in names}
    choosing = (each for each in given.values() if each and COMBINING.isdisjoint(each))
    allowed = ((), next(choosing, ()))
    staying = [name for name in names if given[name] in allowed]
    return [staying] * bool(staying) + [[name] for name in names if name not in staying]


# Finds the columns that are parts of one thing: an address, a name, or a name and its id.
#
# It goes by the headings and the job's fields alone, so a run, its preview and a cluster find the same.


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


def _composites_among(
    columns: Sequence[str], job: Job, alternatives: Mapping[str, Alternatives]
) -> list[tuple[str, ...]]:
    """Lists of two or more columns, each with its most important column first."""
    meanings, composites = _part_meanings(columns, job), list[Sequence[str]]()
    for order in (_ADDRESS, _NAME):
        parts = {column: meaning for column, meaning in meanings.items() if meaning in order}
        for composite in _by_owner(parts, alternatives):
            composites.append(
                sorted(composite, key=lambda column: (order.index(parts[column]), _numbers(column)))
            )
    for name, sources in alternatives.items():
        # Free texts are joined only to be compared, and so is a country with a tax id.
        kind = job.fields[name].type
        others = () if kind in _ADDRESS else [column for column in meanings if meanings[column] in _ADDRESS]
        joined = ([column for column in names if column not in others] for names in sources)
        composites += joined if kind not in ("text", "raw") else ()
    lines = defaultdict(list)
    for column in (column for column in columns if read_heading(column).meaning == "name"):
        lines[re.sub(r"[\W_]?\d+$", "", column)].append(column)  # NAME2 carries on where NAME1 ends.
    composites += (
        names for names in lines.values() if not _are_alternatives(names[0], names[-1], alternatives)
    )
    composites += (pair for pair in _names_with_ids(columns) if not _are_alternatives(*pair, alternatives))
    return [composite for composite in _overlapping_joined(composites) if composite[1:]]


def _part_meanings(columns: Sequence[str], job: Job) -> dict[str, str]:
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


def _by_owner(meanings: Mapping[str, Hashable], alternatives: Mapping[str, Alternatives]) -> list[list[str]]:
    """Sorts parts into composites, such as a billing address, a shipping one and another system's."""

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
    composites: list[list[_Part]] = []
    for part in parts:
        shared = slice(2, 5 if part[2:4] in numbered else 4)
        fitting = (composite for composite in reversed(composites) if composite[0][shared] == part[shared])
        composite = next(
            (each for each in fitting if not any(clash(part, other, True) for other in each)), []
        )
        composites += [] if composite else [composite]
        composite.append(part)

    def completes(composite: list[_Part], other: list[_Part]) -> bool:
        """As cust_address does city and zip. But a sales_region is no part of their address."""
        plain, qualified = sorted((composite, other), key=lambda each: len(each[0].owner))
        return (
            plain[0].vocabulary == qualified[0].vocabulary
            and plain[0].owner < qualified[0].owner
            and any(part.meaning not in ("region", "country") for part in qualified)
            and not any(clash(one, two, has_lines=False) for one in composite for two in other)
        )

    completed: list[list[_Part]] = []
    for composite in sorted(composites, key=len, reverse=True):
        other = next((other for other in completed if completes(composite, other)), [])
        completed += [] if other else [other]
        other += composite
    return [[part.column for part in composite] for composite in completed]


def _overlapping_joined(lists: Iterable[Sequence[str]]) -> list[tuple[str, ...]]:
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
