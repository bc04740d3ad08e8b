"""A golden record's columns, and the rule that decides each: the job's, or else the default."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import pandas as pd

from cluedin_steward.column_names import column_key, find_column
from cluedin_steward.fields.alternatives import Alternatives, alternatives_of
from cluedin_steward.frames import ID
from cluedin_steward.golden.entity_memory import ENTITY_ID
from cluedin_steward.golden.marks import mark_of
from cluedin_steward.golden.parts import by_owner, overlapping_joined, part_meanings, parts_of_wholes
from cluedin_steward.job import Job
from cluedin_steward.job.survivorship import COMBINING, Strategy, Survivorship, is_creation_date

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
        self.parts = part_meanings(self.columns, job)
        self._sources = {
            name: present
            for name, sources in (alternatives or _alternatives_in(records, job)).items()
            if (present := self._among_the_columns(sources))
        }
        self._given = {column_key(name): strategies for name, strategies in self.section.columns.items()}
        self._wholes = parts_of_wholes(self.columns, job, self._sources)
        self.listed = [names for entries in self.section.together for names in self._spelt_out(entries)]
        """The job's `together`, as columns."""
        self._together = overlapping_joined(self.listed) + self._wholes_left()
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
        wholes = by_owner({first: places[first] for first in firsts}, self._sources)
        return [
            [name for first in sorted(whole, key=places.__getitem__) for name in firsts[first]]
            for whole in wholes
        ]

    def _wholes_left(self) -> list[tuple[str, ...]]:
        if "together" in self.section.model_fields_set and not self.section.together:
            return []
        listed = {column for names in self.listed for column in names}
        return [tuple(name for name in whole if name not in listed) for whole in self._wholes]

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

        for together in overlapping_joined([*linked, *([name] for name in headings)]):
            for fields in _by_strategies(together, given_for):
                sources = (self._beside(names, fields) for field in fields for names in self._sources[field])
                yield self._rule(
                    [headings[name] for name in fields],
                    list(dict.fromkeys(sources)),
                    list(map(given_for, fields)),
                )

    def _beside(self, columns: tuple[str, ...], fields: Sequence[str]) -> tuple[tuple[str, ...], ...]:
        """For each field, its columns that go with these. A shipping street brings the shipping city."""
        whole = next((names for names in self._together if columns[0] in names), columns)

        def of_field(sources: Alternatives) -> tuple[str, ...]:
            meaning = self.parts.get(sources[0][0], "")
            fitting = [names for names in sources if names[0] in whole]
            fitting += [(name,) for name in whole if self.parts.get(name) == meaning]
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
        is_listed, is_whole = (
            len(headings) > 1 and any(column in names for names in lists)
            for lists in (self.listed, self._wholes)
        )
        return Rule(
            tuple(headings),
            tuple(sources),
            strategies,
            ranked_by,
            is_given,
            is_listed,
            is_whole and not is_given,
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
