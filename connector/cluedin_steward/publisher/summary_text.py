"""A run's figures in a few lines of text."""

from collections.abc import Iterator
from typing import Any

from cluedin_steward.matcher.figures import EntityFigures, GroupCounts, ScoringFigures
from cluedin_steward.matcher.matching import Matching


def summary_text(matching: Matching) -> str:
    figures, lines = matching.figures, []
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
    if matching.group_changes:
        changes = matching.group_changes.summary
        lines.append(
            f"Since {matching.group_changes.earlier_run}: {counted(changes['new_groups'], 'new group')}, "
            f"{changes['changed_groups']:,} changed, {changes['dissolved_groups']:,} dissolved."
        )
    lines += [what_an_entity_is(figures.entity)] if figures.entity else ()
    lines += what_was_taught(figures.scoring) if figures.scoring else ()
    if matching.measured_quality:
        lines.append(str(matching.measured_quality))
    if matching.inferred:
        lines += _inferred_lines(matching.inferred.as_summary())
    if not matching.inferred or matching.inferred.subject:
        lines += filter(None, [why_nothing_is_grouped(matching)])
    return "\n".join(lines)


def what_an_entity_is(entity: EntityFigures) -> str:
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


def what_was_taught(scoring: ScoringFigures) -> Iterator[str]:
    if scoring.answers or scoring.groups_changed:
        source = counted(scoring.answers, "answer") if scoring.answers else "earlier answers"
        yield f"What the score learned from {source} changed {counted(scoring.groups_changed, 'group')}."
    if scoring.lifted:
        yield f"Those answers lift these conflicts for the surest pairs: {', '.join(scoring.lifted)}."
    if scoring.waived:
        yield f"The job waives these conflicts, so such pairs may be grouped: {', '.join(scoring.waived)}."


def why_nothing_is_grouped(matching: Matching) -> str:
    """Empty if a rule or the score may group records."""
    job = matching.job
    actions = [part.action for part in (*job.enabled_rules, job.score) if part]
    if not actions or "match" in actions:
        return ""
    if matching.inferred and not matching.inferred.subject:
        cause = "no column says who or what the records are about. To switch it on, give a job with `fields`"
    else:
        cause = "the job has `action: review` throughout"
    return f"Grouping was switched off, so only a steward's verdict joins records. That is because {cause}."


def _findings(figures: GroupCounts) -> str:
    return (
        f"{counted(figures.groups, 'group')} holding {counted(figures.grouped_records, 'record')}, "
        f"and {counted(figures.review_pairs, 'pair')} to review"
    )


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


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
