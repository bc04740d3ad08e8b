"""A run's summary in a steward's words.

`Overview` has it for the page, the workbook and the notebook, and `summary_text` for the terminal.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath
from types import SimpleNamespace
from typing import Any

from cluedin_steward.matcher.figures import EntityFigures, GroupCounts, ScoringFigures
from cluedin_steward.publisher.run import LabelCounts, Run
from cluedin_steward.publisher.run_summary import source_of
from cluedin_steward.runtime.wording import counted, percent, readable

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
    def __init__(self, run: Run) -> None:
        self.figures, self._no_grouping = run.figures, _why_nothing_is_grouped(run)
        self.warnings = (*filter(None, [self._no_grouping]), *run.warnings)
        self._run = run

    @property
    def caption(self) -> str:
        run = self._run
        job = run.job.title + (f" ({file.name})" if (file := run.given_job.file) else "")
        started = readable(run.saved.started) if run.saved else ""
        return " · ".join(filter(None, [f"Source: {source_of(run)}", f"Job: {job}", started]))

    @property
    def since(self) -> str:
        changes = self._run.group_changes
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
        return quality.findings if (quality := self._run.measured_quality) else []

    @property
    def settings(self) -> list[str]:
        """What the groups rest on, besides the records."""
        entity, scoring = self.figures.entity, self.figures.scoring
        lines = [
            *([_what_an_entity_is(entity)] if entity else ()),
            *(_what_was_taught(scoring) if scoring else ()),
        ]
        return [line.replace("`", "") for line in lines]

    @property
    def found(self) -> Figures:
        return _figures("Found in the sample" if self.figures.sample else "Found", _FIGURES, self.figures)

    def further_figures(self) -> Iterator[Figures]:
        if sample := self.figures.sample:
            yield _figures("Estimated for a full run", _FIGURES, sample.estimated)
        if group_changes := self._run.group_changes:
            pair_changes = self._run.pair_changes
            changes = group_changes.summary | (pair_changes.summary if pair_changes else {})
            yield _figures(f"Since {self.since}", _CHANGES, SimpleNamespace(**changes))
        if (golden := self._run.golden_counts) and golden.relations:
            yield Figures("Relations", {_RELATIONS[name]: count for name, count in golden.relations.items()})
        if (labels := self._run.label_counts) and labels.applied:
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
        return bool(self.figures.review_pairs) and self._run.has_real_ids

    def how_to_run(self, verb: str, target: str) -> tuple[str, str]:
        """Where to run a command on a part of the output, and the command.

        Reports are mailed, so they hold no path. The reader fills in the output's and not the decisions
        file's, because a mistake in that one would silently start a second file.
        """
        decisions = self._run.job.decisions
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
        labels = self._run.label_counts
        if labels and not labels.applied and labels.add + labels.change + labels.remove:
            yield self._labels_step(labels)

    def _labels_step(self, labels: LabelCounts) -> NextStep:
        if self._run.saved and self._run.saved.outcome == "writing":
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


# The same summary as a few lines of plain text.


def summary_text(run: Run) -> str:
    figures, lines = run.figures, []
    if against := figures.against:
        lines.append(
            f"{against.records_found:,} of {counted(against.records, 'record')} found among the other "
            f"{against.other_records:,}."
        )
    if sample := figures.sample:
        lines.append(f"Matches of a sample of {sample.records:,} only.")
    lines.append(f"{counted(figures.records, 'record')}: {_findings(figures)}.")
    if sample:
        lines.append(f"Estimated for a full run: {_findings(sample.estimated)}.")
    lines += [
        f"  {rule.name}: {counted(rule.match_links, 'link')}, {rule.review_pairs:,} for review"
        for rule in figures.rules
        if figures.rules[1:]
    ]
    if run.group_changes:
        changes = run.group_changes.summary
        lines.append(
            f"Since {run.group_changes.earlier_run}: {counted(changes['new_groups'], 'new group')}, "
            f"{changes['changed_groups']:,} changed, {changes['dissolved_groups']:,} dissolved."
        )
    lines += [_what_an_entity_is(figures.entity)] if figures.entity else ()
    lines += _what_was_taught(figures.scoring) if figures.scoring else ()
    if run.measured_quality:
        lines.append(str(run.measured_quality))
    if run.inferred:
        lines += _inferred_lines(run.inferred.as_summary())
    if not run.inferred or run.inferred.subject:
        lines += filter(None, [_why_nothing_is_grouped(run)])
    return "\n".join(lines)


def _what_an_entity_is(entity: EntityFigures) -> str:
    meaning, other = (
        ("one site of a company", "company")
        if entity.taken == "site"
        else ("one company, at any address", "site")
    )
    if not (count := entity.hinging_groups):
        return f"An entity is {meaning}. No group hinges on that."
    hinge = "hinges" if count == 1 else "hinge"
    return (
        f"An entity is {meaning}. {counted(count, 'group')} {hinge} on that, and would differ with "
        f"`entity: {other}` in a job."
    )


def _what_was_taught(scoring: ScoringFigures) -> Iterator[str]:
    if scoring.answers or scoring.groups_changed:
        source = counted(scoring.answers, "answer") if scoring.answers else "earlier answers"
        yield f"What the score learned from {source} changed {counted(scoring.groups_changed, 'group')}."
    if scoring.lifted:
        yield f"Those answers lift these conflicts for the surest pairs: {', '.join(scoring.lifted)}."
    if scoring.waived:
        yield f"The job waives these conflicts, so such pairs may be grouped: {', '.join(scoring.waived)}."


def _why_nothing_is_grouped(run: Run) -> str:
    """Empty if a rule or the score may group records."""
    job = run.job
    actions = [part.action for part in (*job.enabled_rules, job.score) if part]
    if not actions or "match" in actions:
        return ""
    if run.inferred and not run.inferred.subject:
        cause = "no column says who or what the records are about. To switch it on, give a job with `fields`"
    else:
        cause = "the job has `action: review` throughout"
    return f"Grouping was switched off, so only a steward's verdict joins records. That is because {cause}."


def _findings(figures: GroupCounts) -> str:
    return (
        f"{counted(figures.groups, 'group')} holding {counted(figures.grouped_records, 'record')}, "
        f"and {counted(figures.review_pairs, 'pair')} to review"
    )


# What a run compares as what, and what it leaves out, in a few lines of text.


_REASONS = {
    "empty": "empty",
    "bookkeeping": "bookkeeping",
    "key": "different in every record",
    "repeat": "repeats of other columns",
    "someone_else": "about someone else, such as an owner",
    "unrelated": "no more alike in near-duplicates than in other records",
    "parent": "the id of each record's parent",
    "unproven": "not shown to identify a record",
}
# Of the columns left out for one reason, so that a wide table still gets a short summary.
_MOST_NAMED = 8


def _inferred_lines(inferred: dict[str, Any]) -> list[str]:
    """`inferred` is that part of a run's summary."""
    subject, fields = inferred["subject"], inferred["fields"]
    lines = [
        f"Records are named by {_described(subject, fields[subject])}."
        if subject
        else "No column says who or what the records are about, so pairs are offered for review and none "
        "is grouped. To group them, give a job with `fields`."
    ]
    if others := [_described(name, field) for name, field in fields.items() if name != subject]:
        lines.append(f"  {'Also compared' if subject else 'Compared'}: {', '.join(others)}.")
    for reason, words in _REASONS.items():
        if columns := [column for column, cause in inferred["left_out"].items() if cause == reason]:
            more = f" and {len(columns) - _MOST_NAMED:,} more" if columns[_MOST_NAMED:] else ""
            lines.append(f"  Left out as {words}: {', '.join(columns[:_MOST_NAMED])}{more}.")
    return lines


def _described(name: str, field: dict[str, Any]) -> str:
    """As in "born (dob as birth date)", without the words that the name already says."""
    sources = field.get("any_of") or [field["column"]]
    columns = " or ".join(source if isinstance(source, str) else " + ".join(source) for source in sources)
    role = field.get("role")
    kind = f"{role} {field['type']}" if role in ("shared", "related") else role or field["type"]
    words = kind.replace("_", " ")
    if columns.lower() == name:
        return name if kind == name else f"{name} (as {words})"
    return f"{name} ({columns})" if kind == name else f"{name} ({columns} as {words})"
