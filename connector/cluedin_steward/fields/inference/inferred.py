"""What inference made of a table."""

from dataclasses import dataclass
from enum import Enum
from typing import Any, NamedTuple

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
