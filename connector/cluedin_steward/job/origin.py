"""Where each part of a job was written, so that a mistake can name its file and line."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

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
