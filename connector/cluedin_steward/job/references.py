"""Checks that several sections of a job need: names of fields, and ranges of numbers."""

from collections.abc import Iterator

from cluedin_steward.errors import nearest_hint
from cluedin_steward.job.origin import Mistake
from cluedin_steward.job.part import Part


def is_embedding(field: Part) -> bool:
    return field["model"]["task"].text == "embedding"


def named_columns(field: Part) -> list[Part]:
    return [*field["column"].items, *(column for own in field["any_of"].items for column in own.items)]


def check_field_name(name: str, part: Part, fields: Part) -> Iterator[Mistake]:
    is_malformed = fields.is_given and not fields.is_section
    if name in fields.entries or is_malformed:
        return
    readers = [
        key for key, field in fields.entries.items() if name in (own.text for own in named_columns(field))
    ]
    if readers:
        hint = f"That is a column: did you mean its field, '{readers[0]}'?"
    elif fields.entries:
        hint = nearest_hint(name, fields.entries)
    else:
        hint = "The job has no 'fields': add that section, and list the field in it."
    yield part.mistake(f"Unknown field '{name}'. {hint}")


def check_range(part: Part, lowest: int, highest: int | None = None) -> Iterator[Mistake]:
    number = part.number
    if number is not None and (number < lowest or (highest is not None and number > highest)):
        allowed = f"{lowest} or more" if highest is None else f"from {lowest} to {highest}"
        yield part.mistake(f"'{part.place[-1]}' cannot be {part.text}. Make it {allowed}.")


def check_share(part: Part) -> Iterator[Mistake]:
    if part.number is not None and 1 < part.number <= 100:
        meant = f"{part.number / 100:g}"
        yield part.mistake(f"'{part.place[-1]}' is from 0 to 1, not {part.number:g}. Did you mean {meant}?")
    else:
        yield from check_range(part, 0, 1)
