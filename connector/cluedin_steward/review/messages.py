"""What a tab sends to the server."""

from dataclasses import dataclass, field
from typing import Literal

from cluedin_steward.review.filters import Filter
from cluedin_steward.review.session import Answer, Case, Way


@dataclass(frozen=True, kw_only=True)
class FromTab:
    tab: str = ""
    session_id: str = ""
    """Of the screen that the tab shows. Questions have their numbers only within one session."""
    who: str = ""
    is_signed_in: bool = False
    """Set by the server, when a proxy has vouched for the name."""
    note: str = ""
    view: Literal["review", "teach", "spot", "missed", "bulk"] = "review"
    shows_golden: bool = False
    batch: str = ""
    filter: Filter = field(default_factory=Filter)


@dataclass(frozen=True, kw_only=True)
class Look(FromTab):
    """Show the next case of the view."""

    start: int | None = None
    way: Way = "here"


@dataclass(frozen=True, kw_only=True)
class Open(FromTab):
    """Show these records of a question, or else this pair."""

    question: int | None = None
    records: list[str] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Answered(FromTab):
    case: Case
    answer: Answer
    leaving: list[str] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Picked(FromTab):
    """A value for the golden record, or with no record the end of an earlier pick."""

    case: Case
    column: str
    record: str | None = None
    entity: int = 0
    """Which of the case's golden records loses its pick."""


@dataclass(frozen=True, kw_only=True)
class Undo(FromTab):
    step: int


@dataclass(frozen=True, kw_only=True)
class TakeBack(FromTab):
    name: str


@dataclass(frozen=True, kw_only=True)
class Stay(FromTab):
    """Keep the tab's seat, or with no question give it up."""

    question: int | None = None
