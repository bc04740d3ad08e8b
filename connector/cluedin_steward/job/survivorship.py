"""The `survivorship` section of a job, and its checks."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

import pydantic

from cluedin_steward.column_names import column_key, find_column
from cluedin_steward.errors import InputError, nearest_hint
from cluedin_steward.job.base_section import Listed, Section
from cluedin_steward.job.origin import Mistake
from cluedin_steward.job.part import Part

Strategy = Literal["newest", "oldest", "trusted", "commonest", "longest", "fullest", "greatest", "least"]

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
    together: Listed[Listed[str]] = ()
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    decimal_mark: Literal[".", ","] | None = None

    @property
    def named_columns(self) -> tuple[str, ...]:
        about_records = (self.updated, self.source.column if self.source else None)
        joined = (column for columns in self.together for column in columns)
        return tuple(dict.fromkeys([*self.columns, *joined, *filter(None, about_records)]))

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
    keys = {column: re.sub(r"[\W_]", "", column_key(column).rpartition(".")[2]) for column in columns}
    return [column for heading in _DATE_HEADINGS for column, key in keys.items() if heading.fullmatch(key)]


def check_survivorship(section: Part) -> Iterator[Mistake]:
    for strategy in _strategies(section):
        if strategy.text == "trusted" and not section["source"].is_given:
            yield strategy.mistake(
                "'trusted' needs to know each record's source. "
                "Add `source: {column: system, trust: [erp, crm]}`."
            )
    for listed in (section["default"], section["source"]["trust"], *section["columns"].entries.values()):
        if listed.value in ([], [None]):
            yield listed.mistake(f"'{listed.place[-1]}' is an empty list. Fill it in, or remove the key.")
    yield from _check_together(section)


def check_survivorship_columns(section: Part, columns: Sequence[str]) -> Iterator[Mistake]:
    named = [(part.text, part) for part in (section["updated"], section["source"]["column"])]
    named += section["columns"].entries.items()
    named += [(part.text, part) for joined in section["together"].items for part in joined.items]
    for column, part in named:
        try:
            if column is not None and find_column(column, columns) is None:
                yield part.mistake(f"Unknown column '{column}'. {nearest_hint(column, columns)}")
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
    own_strategies = {column_key(name): part.value for name, part in section["columns"].entries.items()}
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
            strategies = strategies or own_strategies.get(key)
            if own_strategies.get(key, strategies) != strategies:
                yield column.mistake(
                    f"'{column.text}' has other strategies than a column that it stays together with. "
                    "Give strategies to just one of them."
                )
