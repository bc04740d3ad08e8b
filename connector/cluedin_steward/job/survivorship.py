"""The `survivorship` section of a job, and its checks."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, get_args

import pydantic

from cluedin_steward.columns.names import column_key, find_column
from cluedin_steward.errors import InputError, nearest_hint
from cluedin_steward.job.base_section import Listed, Section
from cluedin_steward.job.origin import Mistake, Part

RecordStrategy = Literal["newest", "oldest", "trusted", "fullest"]
Strategy = Literal[RecordStrategy, "commonest", "longest", "greatest", "least", "strictest", "sum", "all"]
OF_RECORDS = get_args(RecordStrategy)
"""These judge a record as a whole, and not its value."""
COMBINING = frozenset(("sum", "all"))

CLUEDIN_DATES = ("modifiedDate", "createdDate", "discoveryDate")
"""CluedIn takes the first of these that a record has for its date."""

_DATE_HEADINGS = [
    re.compile(rf"(?:record|row|sys|system|date)?(?:last)?(?:{event})(?:date|time|at|on|ts|stamp|utc|am)*")
    for event in (
        "modified|modification|updated?|changed?|edited|ge[aä]ndert",
        "created?|creation|erstellt",
        "discovery",
    )
]
_CREATION_DATE = re.compile(
    r"\w*?(?:created?|creation|discovery|added|inserted|registered|registration|signup|signedup|joined|join"
    r"|opened|erstell(?:t|ungs)|anlage|angelegt)(?:date|datum|time|at|on|ts|stamp|utc|am)+"
    r"|\w*?date(?:time)?(?:of|de)?(?:created|creation|added|registered|registration|joined|opened)"
    r"|\w*?(?:created|creation|erstellt|erdat|since|firstseen(?:at|on|date)?)"
    r"|first(?:order|purchase|contact|visit)(?:date|at|on)"
)


class Trust(Section):
    column: str
    trust: Listed[str]
    """The column's values, the most trusted first."""


class Survivorship(Section):
    """Which value of each column a golden record takes."""

    updated: str | None = None
    source: Trust | None = None
    default: Listed[Strategy] = ()
    columns: dict[str, Listed[Strategy]] = pydantic.Field(default_factory=dict)
    """By the name of a column, or of a field, which stands for all its columns."""
    together: Listed[Listed[str]] = ()
    survivor: Listed[RecordStrategy] = ()
    """Which record remains after a merge in CluedIn."""
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    decimal_mark: Literal[".", ","] | None = None

    def named_columns(self, fields: Iterable[str]) -> tuple[str, ...]:
        """The names in the section, but for those that stand for one of these fields."""
        about_records = (self.updated, self.source.column if self.source else None)
        names = (*self.columns, *(name for names in self.together for name in names))
        columns = (name for name in names if find_column(name, fields) is None)
        return tuple(dict.fromkeys([*columns, *filter(None, about_records)]))

    def spelt_as(self, columns: Sequence[str]) -> "Survivorship":
        def spelling(column: str) -> str:
            return find_column(column, columns) or column

        changes = {
            "updated": self.updated and spelling(self.updated),
            "source": self.source and self.source.model_copy(update={"column": spelling(self.source.column)}),
            "columns": {spelling(column): strategies for column, strategies in self.columns.items()},
            "together": tuple(tuple(map(spelling, columns)) for columns in self.together),
        }
        return self.model_copy(update={key: changes[key] for key in changes.keys() & self.model_fields_set})


def date_columns(columns: Iterable[str]) -> list[str]:
    """The columns whose headings say that they date a record: when it was changed, or else made."""
    keys = {column: _letters(column) for column in columns}
    return [column for heading in _DATE_HEADINGS for column, key in keys.items() if heading.fullmatch(key)]


def is_creation_date(column: str) -> bool:
    """Whether the heading says when a record, or the relationship that it is about, began."""
    letters = _letters(column)
    return bool(_CREATION_DATE.fullmatch(letters)) and not re.search(
        "(?:^|[^a-z])last|^latest", column_key(column)
    )


def _letters(column: str) -> str:
    return re.sub(r"__c$|[\W_]", "", column_key(column).rpartition(".")[2])


def check_survivorship(section: Part) -> Iterator[Mistake]:
    for strategy in (*_strategies(section), *section["survivor"].items):
        if strategy.text == "trusted" and not section["source"].is_given:
            yield strategy.mistake(
                "'trusted' needs to know each record's source. "
                "Add `source: {column: system, trust: [erp, crm]}`."
            )
    for strategy in (each for each in section["default"].items if each.text in COMBINING):
        yield strategy.mistake(f"'{strategy.text}' cannot be the default. List its columns under 'columns'.")
    of_columns = section["columns"].entries.values()
    for listed in (each for each in of_columns if {item.text for item in each.items} >= COMBINING):
        yield listed.mistake("A column takes either 'sum' or 'all'. Remove one of them.")
    for listed in (section["default"], section["source"]["trust"], section["survivor"], *of_columns):
        if listed.value in ([], [None]):
            yield listed.mistake(f"'{listed.place[-1]}' is an empty list. Fill it in, or remove the key.")
    yield from _check_together(section)


def check_survivorship_columns(
    section: Part, columns: Sequence[str], fields: Sequence[str]
) -> Iterator[Mistake]:
    """With no fields, a name may be that of an inferred one. So check again once they are known."""
    named = [(part.text, part, ()) for part in (section["updated"], section["source"]["column"])]
    either = [(part.text, part) for joined in section["together"].items for part in joined.items]
    either += section["columns"].entries.items()
    for name, part, others in (*named, *((name, part, fields) for name, part in either if fields)):
        try:
            if name is not None and not (find_column(name, columns) or find_column(name, others)):
                yield part.mistake(f"Unknown column '{name}'. {nearest_hint(name, [*columns, *others])}")
        except InputError as ambiguity:
            yield part.mistake(str(ambiguity))
    if not section["updated"].is_given and not date_columns(columns):
        for strategy in (each for each in _strategies(section) if each.text in ("newest", "oldest")):
            yield strategy.mistake(
                f"'{strategy.text}' needs each record's date. Name its column under 'updated'."
            )


def _strategies(section: Part) -> list[Part]:
    return [
        item for listed in (section["default"], *section["columns"].entries.values()) for item in listed.items
    ]


def _check_together(section: Part) -> Iterator[Mistake]:
    given = {
        column_key(name): [item.text for item in part.items]
        for name, part in section["columns"].entries.items()
    }
    placed: set[str] = set()
    for joined in section["together"].items:
        if len(joined.items) < 2:
            yield joined.mistake(
                "'together' holds lists of two or more columns. Write it as [[street, city]]."
            )
        strategies = None
        for column in (column for column in joined.items if column.text):
            key = column_key(column.text or "")
            if key in placed:
                yield column.mistake(f"'{column.text}' is in 'together' twice. Put it in one list.")
            placed.add(key)
            strategies = strategies or given.get(key)
            if not COMBINING.isdisjoint(given.get(key, ())):
                yield column.mistake(
                    f"'{column.text}' combines the values of several records. Take it out of 'together'."
                )
            elif given.get(key, strategies) != strategies:
                yield column.mistake(
                    f"'{column.text}' has other strategies than a column that it stays together with. "
                    "Give strategies to just one of them."
                )
