"""Puts the columns that make up one fact together."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cluedin_steward.arrays import flags
from cluedin_steward.fields.inference.placing import Placed
from cluedin_steward.frames import Flags
from cluedin_steward.kinds.headings import words_of

# The parts of a whole, in the order in which they are joined.
_PARTS = {
    "person": ("given_name", "middle_name", "family_name", "name_suffix"),
    "address": ("house_number", "address", "street_type", "address_unit"),
    "birth_date": ("birth_year", "birth_month", "birth_day"),
}
VAGUE = ("words", "category", "number", "date", "identifier", "list")


@dataclass
class Draft:
    meaning: str
    parts: list[Placed]

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(part.column.name for part in self.parts)

    @cached_property
    def is_filled(self) -> Flags:
        return np.logical_or.reduce([flags(part.column.whole.is_valid()) for part in self.parts])

    @property
    def filled(self) -> int:
        return int(self.is_filled.sum())

    @property
    def is_record_name(self) -> bool:
        return any("".join(words_of(name)) in ("name", "displayname", "fullname") for name in self.columns)


def draft_fields(columns: list[Placed]) -> list[Draft]:
    drafts: dict[object, Draft] = {}
    for placed in columns:
        whole = next((whole for whole, parts in _PARTS.items() if placed.meaning in parts), None)
        owner = placed.heading.qualifier if placed.heading.meaning else ()
        key = (whole, owner) if whole else placed.column.name
        drafts.setdefault(key, Draft(whole or placed.meaning, [])).parts.append(placed)
    for draft in drafts.values():
        if len(draft.parts) == 1:
            draft.meaning = draft.parts[0].meaning
        else:
            order = _PARTS[draft.meaning]
            draft.parts.sort(key=lambda part: order.index(part.meaning))
    return list(drafts.values())


def with_sources_joined(drafts: list[Draft]) -> list[Draft]:
    """Records from two systems hold one fact under one of two keys: crm.email or erp.mail."""
    joined: list[Draft] = []
    for draft in drafts:
        for at, other in enumerate(joined):
            if _complete_each_other(draft, other):
                joined[at] = Draft(draft.meaning, other.parts + draft.parts)
                break
        else:
            joined.append(draft)
    return joined


def _complete_each_other(first: Draft, second: Draft) -> bool:
    if first.meaning != second.meaning or first.meaning in VAGUE:
        return False
    headings = [part.heading for part in first.parts + second.parts]
    is_named = all(heading.meaning and heading.owner != "related_person" for heading in headings)
    return is_named and not (first.is_filled & second.is_filled).any()
