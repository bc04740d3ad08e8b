"""A job's data with where each part was written, so that a mistake can name its file and line."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from cluedin_steward.errors import JobError

# The keys and list positions that lead to a value, such as ("rules", 0, "name").
Place = tuple[str | int, ...]


class Mistake(NamedTuple):
    place: Place
    message: str
    line: int | None = None  # for a mistake that is not on its place's line, such as a repeated key


@dataclass
class Origin:
    """A job's file, and the line of each of its parts.

    Left out of comparisons: two jobs that say the same are equal, wherever they were written.
    """

    file: Path | None = field(default=None, compare=False)
    lines: dict[Place, int] = field(default_factory=dict, compare=False, repr=False)
    # How a place's last key was written, where it was read as the key that it resembles.
    misspelt: dict[Place, str] = field(default_factory=dict, compare=False, repr=False)

    def error(self, mistakes: Iterable[Mistake]) -> JobError:
        in_order = sorted(mistakes, key=self._line_of)
        return JobError(*dict.fromkeys(f"{self._locate(each)}: {each.message}" for each in in_order))

    def _line_of(self, mistake: Mistake) -> int:
        written: Place = ()
        line = self.lines.get(written, 1)
        for depth, step in enumerate(mistake.place, start=1):
            written += (self.misspelt.get(mistake.place[:depth], step),)
            line = self.lines.get(written, line)
        return mistake.line or line

    def _locate(self, mistake: Mistake) -> str:
        if self.file:
            return f"{self.file}:{self._line_of(mistake)}"
        return "job" + "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in mistake.place)


# A part of a job's data that can be read whatever shape it has.


@dataclass(frozen=True)
class Part:
    """A value in a job's data, with its place.

    What is malformed reads as absent, so the checks of meaning can run on a job of any structure.
    """

    value: Any
    place: Place = ()

    def __getitem__(self, key: str) -> "Part":
        return Part(self.value.get(key) if isinstance(self.value, dict) else None, (*self.place, key))

    @property
    def is_given(self) -> bool:
        return self.value is not None

    @property
    def is_section(self) -> bool:
        return isinstance(self.value, dict)

    @property
    def entries(self) -> dict[str, "Part"]:
        return {key: self[key] for key in self.value} if self.is_section else {}

    @property
    def items(self) -> list["Part"]:
        """The items of a list. A lone value counts as a list of one."""
        if not isinstance(self.value, list):
            return [self] if self.is_given else []
        return [Part(value, (*self.place, at)) for at, value in enumerate(self.value)]

    @property
    def text(self) -> str | None:
        return str(self.value) if isinstance(self.value, str | int | float) else None

    @property
    def number(self) -> float | None:
        try:
            number = float(self.value)
        except (ValueError, TypeError, OverflowError):
            return None
        return number if math.isfinite(number) else None

    def mistake(self, message: str) -> Mistake:
        return Mistake(self.place, message)
