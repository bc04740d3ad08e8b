"""The columns of a table with what each is taken to mean, as inference works on them."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Any, NamedTuple

from cluedin_steward.fields.inference.column import Column, either, joined
from cluedin_steward.job.definition import Field


class Omission(Enum):
    """Why a column is not compared."""

    EMPTY = "empty"
    BOOKKEEPING = "bookkeeping"
    """It is about the record's storage: when it was changed, or how it is labelled."""
    KEY = "key"
    """It is a code that differs in every record."""
    REPEAT = "repeat"
    """Another column says the same."""
    SOMEONE_ELSE = "someone_else"
    """It holds a few people's names or addresses, each on many records, as an owner's would."""
    UNRELATED = "unrelated"
    """Near-duplicates agree on it no more than other records do."""
    PARENT = "parent"
    """It holds the id of each record's parent."""
    UNPROVEN = "unproven"
    """Nothing shows that it tells who or what a record is about."""


class LeftOut(NamedTuple):
    column: str
    reason: Omission


@dataclass(frozen=True)
class Inferred:
    """What inference made of a table."""

    fields: dict[str, Field]
    """The subject comes first."""
    subject: str | None
    """The field that says who or what a record is about. None if no column does."""
    left_out: tuple[LeftOut, ...] = ()

    @property
    def parent_column(self) -> str | None:
        return next((column for column, reason in self.left_out if reason is Omission.PARENT), None)

    def as_summary(self) -> dict[str, Any]:
        return {
            "subject": self.subject,
            "fields": {
                name: field.model_dump(mode="json", exclude_defaults=True) | {"type": field.type}
                for name, field in self.fields.items()
            },
            "left_out": {column: reason.value for column, reason in self.left_out},
        }


# These say too little for two columns to be one fact, or for one to be sure of its place.
VAGUE = ("words", "name", "category", "number", "date", "identifier", "list", "description")
PERSONAL = ("birth_date", "gender", "honorific", "job_title", "age", "birth_place", "nationality")
CONTACT = ("address", "phone", "email", "city", "postcode", "url", "tax_id", "location")
OF_THINGS = ("price", "product_code", "brand")


class Schema:
    def __init__(self) -> None:
        self.meanings: dict[Column, str] = {}
        self.left_out: list[LeftOut] = []

    def having(self, *meanings: str, beside: Column | None = None) -> list[Column]:
        """In the table's order. `beside` keeps to the columns that are filled in the same records."""
        found = [column for column, meaning in self.meanings.items() if meaning in meanings]
        if beside:
            found = [column for column in found if column is not beside and column.overlap(beside) > 0.5]
        return sorted(found, key=lambda column: column.position)

    def has_own(self, meanings: tuple[str, ...], beside: Column | None = None) -> bool:
        """Whether the records have such a column of their own, unlike an owner's mailbox or a balance."""
        return any(
            not column.hint.is_related
            and not (self.meanings[column] in ("email", "phone", "url", "address") and column.is_category)
            and not (
                column.hint.meaning
                and column.hint.qualifier
                and (column.is_category or self.meanings[column] == "price")
            )
            for column in self.having(*meanings, beside=beside)
        )

    def leave_out(self, column: Column, reason: Omission) -> None:
        self.meanings.pop(column, None)
        self.left_out += [LeftOut(name, reason) for name in column.names]

    def join(self, parts: Sequence[Column], meaning: str) -> Column:
        return self._replace(parts, joined(parts), meaning)

    def unite(self, first: Column, second: Column, meaning: str) -> Column:
        return self._replace((first, second), either(first, second), meaning)

    def _replace(self, old: Sequence[Column], new: Column, meaning: str) -> Column:
        for column in old:
            del self.meanings[column]
        self.meanings[new] = meaning
        return new


def nearest(columns: Sequence[Column], to: Column) -> Column | None:
    """The column that is nearest in the table, and of two the later."""
    return min(columns, key=lambda column: abs(column.position - to.position - 0.1), default=None)


# Joins the parts of a name or an address, each with those of its own owner.


def join_parts(schema: Schema, order: tuple[str, ...], meaning: str) -> None:
    """`order` lists the meanings of the parts as they are spoken."""
    groups: list[list[Column]] = []
    for part in sorted(schema.having(*order), key=lambda part: part.hint.meaning is None):
        fitting = [group for group in groups if _has_same_owner(schema, part, group)]
        if fitting:
            min(fitting, key=lambda group: _distance(part, group)).append(part)
        else:
            groups.append([part])
    for group in _completed(schema, groups):
        if group[1:]:
            schema.join(
                sorted(group, key=lambda part: (order.index(schema.meanings[part]), part.position)), meaning
            )


def _has_same_owner(schema: Schema, part: Column, group: list[Column]) -> bool:
    first = max(group, key=lambda column: column.filled)
    if part.overlap(first) < 0.5 or part.vocabularies.isdisjoint(first.vocabularies):
        return False
    if part.hint.meaning in (None, "name", "code"):
        # With no heading to go by, a second line or a second family name stands next to the first.
        return not _repeats_a_meaning(schema, [part], group) or _distance(part, group) == 1
    is_line = schema.meanings[part] == "address" and any(_holds_the_other(part, other) for other in group)
    return part.hint.qualifier == first.hint.qualifier and not is_line


def _holds_the_other(first: Column, second: Column) -> bool:
    """Whether one column's values contain the other's, as a full address contains the street."""
    pairs = [
        (a, b) for a, b in zip(first.cells.to_pylist(), second.cells.to_pylist(), strict=True) if a and b
    ]
    return sum(a in b or b in a for a, b in pairs) > 0.6 * len(pairs)


def _completed(schema: Schema, groups: list[list[Column]]) -> list[list[Column]]:
    """Join groups of parts whose headings differ, if each has the parts that the other lacks."""
    completed: list[list[Column]] = []
    for group in groups:
        for other in completed:
            fits = group[0].overlap(other[0]) > 0.5 and group[0].hint.is_related == other[0].hint.is_related
            if fits and not _repeats_a_meaning(schema, group, other):
                other += group
                break
        else:
            completed.append(group)
    return completed


def _repeats_a_meaning(schema: Schema, first: list[Column], second: list[Column]) -> bool:
    return not {schema.meanings[part] for part in first}.isdisjoint(schema.meanings[part] for part in second)


def _distance(part: Column, group: list[Column]) -> int:
    return min(abs(part.position - other.position) for other in group)
