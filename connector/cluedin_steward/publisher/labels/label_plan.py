"""What a run would write to CluedIn, and afterwards what it did."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.columns.arrays import places_of
from cluedin_steward.columns.frames import ID, TEXT, text_array, text_frame
from cluedin_steward.job import Job
from cluedin_steward.matcher.figures import LabelCounts
from cluedin_steward.publisher.labels.stored import LabelChange

# Among few labels, ordinary changes would exceed any share.
_ALWAYS_REMOVABLE = 20
_EXAMPLES = 3
_DESCRIBING_COLUMNS = 3
_LONGEST_DESCRIPTION = 80


@dataclass(repr=False, eq=False)
class Plan:
    """Labels to add, change and remove. `changes` has them in full, and `summary` counts them."""

    job: Job
    steps: list[LabelChange]
    wanted: Mapping[str, str]
    """The group id that each grouped record should end up with."""
    labels_before: int
    records: pd.DataFrame | None
    """The records that were matched. None for a retraction, to which `max_removed` does not apply."""
    merged_records: Collection[str] = ()
    """Those that `merge` has dealt with. That explains the loss of their labels."""
    do_dates_move: bool = False
    """Whether labels are known to move their records' Modified Dates."""
    is_begun: bool = False
    is_applied: bool = False
    written: int = 0
    held: int = 0
    skipped: set[str] = field(default_factory=set)
    """Records that were deleted before their label could be written."""

    def skip(self, id: str) -> None:
        """Count a change that CluedIn accepted as skipped, because its record has been deleted since."""
        self.written -= 1
        self.skipped.add(id)

    @cached_property
    def changes(self) -> pd.DataFrame:
        """`action`, `id`, `old_group_id`, `new_group_id`, `add_tag`, `remove_tag` and `record`."""
        ids = text_array([step.id for step in self.steps])
        columns = {
            "action": [step.action for step in self.steps],
            ID: ids,
            "old_group_id": [step.old for step in self.steps],
            "new_group_id": [step.new for step in self.steps],
            "add_tag": [step.add_tag for step in self.steps],
            "remove_tag": [" ".join(step.remove_tags) or None for step in self.steps],
            "record": self._describe(ids),
        }
        return text_frame(columns)

    @property
    def summary(self) -> dict[str, Any]:
        return asdict(self.counts)

    @property
    def counts(self) -> LabelCounts:
        add, change, remove = (self._counts[action] for action in ("add", "change", "remove"))
        return LabelCounts(
            property=self.job.label_property,
            tag=self.job.label_tag,
            add=add,
            change=change,
            remove=remove,
            unchanged=self.labels_before - change - remove,
            over_max_removed=self.objection is not None,
            applied=self.is_applied,
            written=self.written,
            skipped=len(self.skipped),
            held_for_approval=self.held,
        )

    @property
    def objection(self) -> str | None:
        """Why the plan is only written with `force`, if so."""
        explained = sum(step.new is None and step.id in self.merged_records for step in self.steps)
        removed, labels = self._counts["remove"] - explained, self.labels_before - explained
        limit = self.job.publish.max_removed
        if self.records is None or removed <= _ALWAYS_REMOVABLE or removed / labels <= limit:
            return None
        return (
            f"This would remove {removed:,} of the job's {labels:,} labels, which is more than "
            f"max_removed ({limit:g}) allows. If the plan is right, write it with --force."
        )

    def __repr__(self) -> str:
        lines = [self._heading()]
        for action, examples in self._examples().groupby("action", sort=False):
            lines.append(f"  To {action}, such as:")
            for row in examples.fillna("").itertuples():
                move = " -> ".join(filter(None, dict.fromkeys((row.old_group_id, row.new_group_id))))
                record = "".join(letter if letter.isprintable() else " " for letter in row.record)
                lines.append(f"    {row.id}  {move}  {record}".rstrip())
        return "\n".join([*lines, self._standing()])

    def _repr_html_(self) -> str:
        from html import escape

        examples = self._examples().dropna(axis="columns", how="all").fillna("")
        table = examples.to_html(index=False, border=0) if len(examples) else ""
        body = f"<p><b>{escape(self._heading())}</b></p>{table}<p>{escape(self._standing())}</p>"
        # The classes keep MathJax from reading $...$ in users' text as mathematics.
        return f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>'

    @cached_property
    def _counts(self) -> Counter[str]:
        return Counter(step.action for step in self.steps)

    def _heading(self) -> str:
        counts = "{add:,} to add, {change:,} to change, {remove:,} to remove, {unchanged:,} unchanged"
        tag = f" and the tag {self.job.label_tag}" if self.job.label_tag else ""
        return f"Labels in {self.job.label_property}{tag}: {counts.format(**self.summary)}."

    def _standing(self) -> str:
        if not self.steps:
            return "CluedIn is up to date; there is nothing to write."
        if self.is_applied:
            skipped = f" Skipped {len(self.skipped):,} records that had been deleted." if self.skipped else ""
            return f"Wrote {self.written:,} changes and read them back.{skipped}"
        if self.is_begun:
            held = f", and holds {self.held:,} for approval" if self.held else ""
            return f"Unfinished: CluedIn accepted {self.written:,} changes{held}."
        return f"Nothing is written yet. {self.objection or 'To apply the plan, use --write, or write=True.'}"

    def _examples(self) -> pd.DataFrame:
        return self.changes.groupby("action", sort=False).head(_EXAMPLES)

    def _describe(self, ids: pa.Array) -> pa.Array:
        if self.records is None:
            return pa.nulls(len(ids), TEXT)
        places = places_of(ids, self.records[ID])
        rows = pa.array(places, mask=places < 0)
        compared = self.job.compared_columns
        joined, found = pa.repeat(pa.scalar("", TEXT), len(ids)), np.zeros(len(ids), int)
        # The first values that each record has, which need not be in the first columns.
        for column in [*compared, *(name for name in self.records.columns[1:] if name not in compared)]:
            values = text_array(self.records[column]).take(rows)
            is_taken = values.is_valid().to_numpy(zero_copy_only=False) & (found < _DESCRIBING_COLUMNS)
            joined = pc.if_else(
                is_taken, pc.binary_join_element_wise(joined, values, pa.scalar(" ", TEXT)), joined
            )
            found += is_taken
            if column == compared[-1]:
                found[found > 0] = _DESCRIBING_COLUMNS
        joined = pc.utf8_trim_whitespace(joined)
        short = pc.utf8_slice_codeunits(joined, 0, _LONGEST_DESCRIPTION)
        return pc.if_else(pc.equal(short, ""), pa.scalar(None, TEXT), short)
