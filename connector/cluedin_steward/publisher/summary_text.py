"""A run's figures in a few lines of text."""

from typing import Any

from cluedin_steward.publisher.inferred_text import inferred_lines
from cluedin_steward.publisher.quality import quality_in


def summary_text(summary: dict[str, Any]) -> str:
    lines = []
    if against := summary.get("against"):
        lines.append(
            f"{against['records_found']:,} of {counted(against['records'], 'record')} found among the other "
            f"{against['other_records']:,}."
        )
    if sample := summary.get("sample"):
        lines.append(f"Matches of a sample of {sample['records']:,} only.")
    lines.append(f"{counted(summary['records'], 'record')}: {_findings(summary)}.")
    if sample:
        lines.append(f"Estimated for a full run: {_findings(sample['estimated'])}.")
    lines += [
        f"  {rule['name']}: {counted(rule['match_links'], 'link')}, {rule['review_pairs']:,} for review"
        for rule in summary["rules"]
        if summary["rules"][1:]
    ]
    if changes := summary["changes"]:
        lines.append(
            f"Since the last run: {counted(changes['new_groups'], 'new group')}, "
            f"{changes['changed_groups']:,} changed, {changes['dissolved_groups']:,} dissolved."
        )
    if quality := quality_in(summary):
        lines.append(str(quality))
    if inferred := summary.get("inferred"):
        lines += inferred_lines(inferred)
    return "\n".join(lines)


def _findings(figures: dict[str, Any]) -> str:
    return (
        f"{counted(figures['groups'], 'group')} holding {counted(figures['grouped_records'], 'record')}, "
        f"and {counted(figures['review_pairs'], 'pair')} to review"
    )


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
