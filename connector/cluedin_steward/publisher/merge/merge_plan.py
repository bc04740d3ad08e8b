"""What `merge` would do with each set of records that `same` verdicts join."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from cluedin_steward.decisions.verdicts import Verdict
from cluedin_steward.publisher.merge.merged_record import Merge

CONFIRMED_UNSEEN = "They were confirmed in bulk, so nobody saw them. To merge them too, add --include-bulk."


@dataclass(frozen=True)
class SameSet:
    ids: list[str]
    merge: Merge | None = None
    obstacle: str = ""
    """Why the set is not merged now."""
    remarks: tuple[str, ...] = ()
    verdicts: tuple[Verdict, ...] = ()
    """Those that the merge follows."""
    undone: tuple[Verdict, ...] = ()
    """Those that are to be withdrawn, because their merge was undone in CluedIn."""
    is_in_bulk: bool = False
    """Whether it holds together only by verdicts that were given without a look."""

    @property
    def is_ready(self) -> bool:
        return self.merge is not None and not self.obstacle


@dataclass(repr=False)
class MergePlan:
    sets: list[SameSet]
    merged: list[tuple[str, ...]] = field(default_factory=list)
    """The merges that this run saw through: the survivor's id, then the others."""

    @property
    def ready(self) -> list[Merge]:
        return [each.merge for each in self.sets if each.merge and each.is_ready]

    def __repr__(self) -> str:
        if not self.sets:
            return "Nothing to merge: no 'same' verdict joins records that are not merged yet."
        records = sum(len(merge.records) for merge in self.ready)
        listed = [each for each in self.sets if each.is_ready or not each.is_in_bulk]
        skipped = len(listed) - len(self.ready)
        total = f"Sets to merge: {len(self.ready):,}, of {records:,} records. Skipped: {skipped:,}."
        if unseen := sum(each.is_in_bulk for each in listed):
            total += f"\nOf the sets to merge, {unseen:,} were confirmed in bulk, and nobody saw them."
        if left_out := len(self.sets) - len(listed):
            total += f"\nSets left out: {left_out:,}. {CONFIRMED_UNSEEN}"
        return "\n\n".join([*("\n".join(map(_printable, _lines(each))) for each in listed), total])


def _lines(each: SameSet) -> Iterator[str]:
    if not (each.merge and each.is_ready):
        yield f"Skip {', '.join(each.ids)}"
        yield f"  {each.obstacle}"
        return
    survivor, *others = each.merge.ids
    yield f"Merge {', '.join(others)}"
    yield f"  into the survivor {survivor}, giving the golden record:"
    width = max((len(value.column) for value in each.merge.golden), default=0)
    for value in each.merge.golden:
        origin = "" if value.source == survivor else f"  (from {value.source})"
        choice = "  (chosen)" if value.is_chosen and value.dropped else ""
        yield f"    {value.column:{width}}  {value.kept}{origin}{choice}"
        for record, dropped in value.dropped.items():
            yield f"    {'':{width}}    conflict: {record} has {dropped}"
    if any(value.dropped and not value.is_chosen for value in each.merge.golden):
        yield "  Where no value is chosen, CluedIn's survivorship decides. Shown is its default, the newest."
    yield from (f"  {remark}" for remark in each.remarks)


def _printable(line: str) -> str:
    """A value without line breaks, or codes that a terminal would obey."""
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in line)
