"""A run's summary in a steward's words, for the page, the workbook and the notebook alike."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath
from types import SimpleNamespace

from cluedin_steward.matcher.figures import LabelCounts
from cluedin_steward.matcher.matching import Matching
from cluedin_steward.publisher.reports.charts import percent
from cluedin_steward.publisher.run_summary import source_of
from cluedin_steward.publisher.summary_text import (
    counted,
    what_an_entity_is,
    what_was_taught,
    why_nothing_is_grouped,
)
from cluedin_steward.runtime.wording import readable

_FIGURES = {
    "records": "Records",
    "duplicates": "Duplicates",
    "groups": "Groups",
    "review_pairs": "Pairs awaiting review",
}
_CHANGES = {
    "new_groups": "New groups",
    "changed_groups": "Changed groups",
    "dissolved_groups": "Dissolved groups",
    "records_joined": "Records that joined a group",
    "records_left": "Records that left a group",
    "new_pairs": "New pairs",
    "changed_pairs": "Changed pairs",
    "dissolved_pairs": "Pairs no longer asked",
}
_RELATIONS = {"household": "Households", "company": "Companies with several sites", "parent": "Parents"}
_PLANNED = {"add": "To add", "change": "To change", "remove": "To remove", "unchanged": "Unchanged"}
_WRITTEN = {"written": "Written", "unchanged": "Unchanged", "skipped": "Records deleted meanwhile"}


@dataclass(frozen=True)
class Figures:
    title: str
    figures: dict[str, int]


@dataclass(frozen=True)
class NextStep:
    title: str
    advice: str
    command: str = ""


class Overview:
    def __init__(self, matching: Matching) -> None:
        self.figures, self._no_grouping = matching.figures, why_nothing_is_grouped(matching)
        self.warnings = (*filter(None, [self._no_grouping]), *matching.warnings)
        self._matching = matching

    @property
    def caption(self) -> str:
        matching = self._matching
        job = matching.job.title + (f" ({file.name})" if (file := matching.given_job.file) else "")
        started = readable(matching.saved.started) if matching.saved else ""
        return " · ".join(filter(None, [f"Source: {source_of(matching)}", f"Job: {job}", started]))

    @property
    def since(self) -> str:
        changes = self._matching.group_changes
        return ", ".join(filter(None, [changes.earlier_run, readable(changes.since)])) if changes else ""

    @property
    def headline(self) -> str:
        figures = self.figures
        records = counted(figures.records, "record")
        if against := figures.against:
            found = against.records_found
            return f"{found:,} of {counted(against.records, 'record')} found in the other file"
        if sample := figures.sample:
            return f"About {counted(sample.estimated.duplicates, 'duplicate')} expected among {records}"
        if figures.duplicates:
            return f"{counted(figures.duplicates, 'duplicate')} among {records}"
        if self._no_grouping:
            return f"{counted(figures.review_pairs, 'pair')} to review among {records}"
        return f"No {'certain ' if figures.review_pairs else ''}duplicates among {records}"

    @property
    def meaning(self) -> str:
        figures = self.figures
        if against := figures.against:
            others = counted(against.other_records, "record")
            return f"Each was compared with the other file's {others}, and not with those of its own file."
        if sample := figures.sample:
            return f"This trial shows only the matches of {counted(sample.records, 'sampled record')}."
        if figures.duplicates:
            left = figures.records - figures.duplicates
            return (
                f"{figures.grouped_records:,} records fall into {counted(figures.groups, 'group')}. "
                f"Keeping one record from each group would leave {left:,}, "
                f"which is {percent(figures.duplicates / figures.records)} fewer."
            )
        if figures.review_pairs:
            return "Some records are alike enough to need a person's decision."
        return "No records were grouped, and none await review."

    @property
    def quality(self) -> list[str]:
        return quality.findings if (quality := self._matching.measured_quality) else []

    @property
    def settings(self) -> list[str]:
        """What the groups rest on, besides the records."""
        entity, scoring = self.figures.entity, self.figures.scoring
        lines = [
            *([what_an_entity_is(entity)] if entity else ()),
            *(what_was_taught(scoring) if scoring else ()),
        ]
        return [line.replace("`", "") for line in lines]

    @property
    def found(self) -> Figures:
        return _figures("Found in the sample" if self.figures.sample else "Found", _FIGURES, self.figures)

    def further_figures(self) -> Iterator[Figures]:
        if sample := self.figures.sample:
            yield _figures("Estimated for a full run", _FIGURES, sample.estimated)
        if group_changes := self._matching.group_changes:
            pair_changes = self._matching.pair_changes
            changes = group_changes.summary | (pair_changes.summary if pair_changes else {})
            yield _figures(f"Since {self.since}", _CHANGES, SimpleNamespace(**changes))
        if (golden := self._matching.golden_counts) and golden.relations:
            yield Figures("Relations", {_RELATIONS[name]: count for name, count in golden.relations.items()})
        if (labels := self._matching.label_counts) and labels.applied:
            yield _figures("Labels in CluedIn", _WRITTEN, labels)
        elif labels:
            yield _figures("Plan for the labels", _PLANNED, labels)

    def placeholders(self) -> list[tuple[str, str, int]]:
        """Field, value and number of records, commonest first."""
        by_field = self.figures.placeholders.items()
        found = [(field, value, records) for field, values in by_field for value, records in values.items()]
        return sorted(found, key=lambda placeholder: -placeholder[2])

    def oversized_groups(self) -> list[tuple[str, str, int]]:
        return [(group.rule, group.value, group.size) for group in self.figures.oversized_groups]

    @property
    def can_be_reviewed(self) -> bool:
        return bool(self.figures.review_pairs) and self._matching.has_real_ids

    def how_to_run(self, verb: str, target: str) -> tuple[str, str]:
        """Where to run a command on a part of the output, and the command.

        Reports are mailed, so they hold no path. The reader fills in the output's and not the decisions
        file's, because a mistake in that one would silently start a second file.
        """
        decisions = self._matching.job.decisions
        if not decisions:
            return "In this report's folder, run:", f"steward {verb} {target} --decisions decisions.csv"
        return (
            f"In the folder that holds {decisions.name}, run this, with the report's folder for OUT:",
            f'steward {verb} {PurePosixPath("OUT", target)} --decisions "{decisions.name}"',
        )

    def next_steps(self) -> Iterator[NextStep]:
        figures = self.figures
        if figures.sample:
            yield NextStep("Run it in full", "If the matches below look right, run again without --sample.")
        if figures.groups:
            yield NextStep(
                "Check the groups", "Start with the least certain. The full list is in groups.csv."
            )
        if self.can_be_reviewed:
            where, command = self.how_to_run("review", ".")
            yield NextStep(
                f"Decide the {counted(figures.review_pairs, 'doubtful pair')}",
                f"A run that is given your decisions file never asks again. {where}",
                command,
            )
        elif figures.review_pairs:
            yield NextStep(
                "Give the records ids", "Decisions need an id that is unique to each record: use --id."
            )
        labels = self._matching.label_counts
        if labels and not labels.applied and labels.add + labels.change + labels.remove:
            yield self._labels_step(labels)

    def _labels_step(self, labels: LabelCounts) -> NextStep:
        if self._matching.saved and self._matching.saved.outcome == "writing":
            return NextStep(
                "Check the write-back", "This page came before it. summary.json says how it ended."
            )
        if labels.over_max_removed:
            advice = "It removes more labels than the job allows. If plan.csv is right, sync again with:"
            return NextStep("Check the plan", advice, "--write --force")
        advice = "Nothing has changed in CluedIn yet. If plan.csv is right, sync again with:"
        return NextStep("Write the labels", advice, "--write")


def _figures(title: str, labels: dict[str, str], counts: object) -> Figures:
    """Those of the labelled attributes that `counts` has."""
    return Figures(
        title, {label: getattr(counts, key) for key, label in labels.items() if hasattr(counts, key)}
    )
