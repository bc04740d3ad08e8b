"""A run's figures in a few lines of text."""

from collections.abc import Iterator

from cluedin_steward.figures import EntityFigures, GroupCounts, ScoringFigures
from cluedin_steward.matcher.matching import Matching
from cluedin_steward.publisher.inferred_text import inferred_lines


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
        lines += inferred_lines(matching.inferred.as_summary())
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
