"""Column names match whatever their case and spacing."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

from cluedin_steward.errors import InputError

# What a column named `id` is called when the ids come from another column.
DISPLACED_ID = "original_id"


def column_key(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def find_column(name: str, columns: Iterable[str]) -> str | None:
    """The column that `name` means, if there is one. An exact spelling wins."""
    key = column_key(name)
    alike = [column for column in columns if column_key(column) == key]
    if name in alike:
        return name
    if len(alike) > 1:
        raise InputError(
            f"'{name}' could be the column '{alike[0]}' or '{alike[1]}'. Spell it as one of them."
        )
    return alike[0] if alike else None


def numbered_apart(names: Sequence[str]) -> list[str]:
    """A repeated `name` becomes `name.1`, `name.2` and so on, as in pandas."""
    taken, repeats = set(names), Counter[str]()
    unique = []
    for name in names:
        numbered = name
        while repeats[name] and numbered in taken:
            numbered = f"{name}.{repeats[name]}"
            repeats[name] += 1
        repeats[name] = repeats[name] or 1
        taken.add(numbered)
        unique.append(numbered)
    return unique
