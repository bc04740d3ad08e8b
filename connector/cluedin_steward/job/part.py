"""A part of a job's data that can be read whatever shape it has."""

import math
from dataclasses import dataclass
from typing import Any

from cluedin_steward.job.origin import Mistake, Place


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
