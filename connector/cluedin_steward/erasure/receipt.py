"""What `forget` would do to each file, or has done. It names files and ids, and never a value."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

UNFINISHED_COPY = "removed, as it is an unfinished copy"
_AT_THE_SOURCE = "Delete them at the source too, or the next run stores them again."
_MOST_IDS_NAMED = 20


class FileChange(NamedTuple):
    path: Path
    change: str


@dataclass
class Erasure:
    """What is to be done in one folder or file. Its lock is held until `carry_out` has returned."""

    changes: list[FileChange] = field(default_factory=list)
    carry_out: Callable[[], None] = lambda: None
    found: set[str] = field(default_factory=set)
    """Those of the ids that it holds."""
    duplicates: set[str] = field(default_factory=set)
    """Records that stay, though they are taken for the same entities."""
    notes: list[str] = field(default_factory=list)


@dataclass(repr=False)
class Receipt:
    ids: list[str]
    """The given ones, and those of the records that were merged into them."""
    changes: list[FileChange]
    not_found: list[str]
    duplicates: list[str]
    notes: list[str]
    written: str = ""
    """When the changes were made, in UTC. Empty for a plan."""

    def __repr__(self) -> str:
        lines = [f"{'Erased' if self.written else 'To erase'}: {_listed(self.ids)}"] * bool(self.changes)
        lines += (f"  {path}: {change}" for path, change in self.changes)
        if self.not_found:
            lines.append(f"In none of these places: {_listed(self.not_found)}")
        if self.duplicates:
            lines.append(
                f"Their duplicates stay. To erase a whole person, also name: {_listed(self.duplicates)}"
            )
        lines += self.notes
        if not self.changes:
            ending = "There is nothing to erase."
        elif not self.written:
            ending = "Nothing is erased yet. To erase, use --write, or write=True."
        else:
            ending = f"Done at {self.written}. {_AT_THE_SOURCE}"
        return "\n".join([*lines, ending])


def _listed(ids: list[str]) -> str:
    named = ", ".join(id if id.isprintable() else repr(id) for id in ids[:_MOST_IDS_NAMED])
    return named + f" and {len(ids) - _MOST_IDS_NAMED:,} more" * (len(ids) > _MOST_IDS_NAMED)
