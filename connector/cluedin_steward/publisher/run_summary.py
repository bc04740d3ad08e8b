"""The one place that makes a run's summary: the plain data of `Result.summary` and summary.json."""

from dataclasses import asdict
from typing import Any

from cluedin_steward.figures import GroupCounts, MatchFigures
from cluedin_steward.matcher.matching import Matching
from cluedin_steward.publisher.record_links import record_url_of, source_of
from cluedin_steward.publisher.spot_checks import mark_of


def summary_of(matching: Matching) -> dict[str, Any]:
    job_file, quality = matching.given_job.file, matching.measured_quality
    summary = {
        "job": matching.job.title,
        **_of_the_match(matching.figures),
        "inferred": matching.inferred and matching.inferred.as_summary(),
        "changes": matching.group_changes and matching.group_changes.summary,
        "quality": quality.summary if quality and quality.has_figures else None,
        "row_number_ids": not matching.has_real_ids,
        "record_url": record_url_of(matching),
        "spot_check_mark": mark_of(matching.given_job),
        "job_file": str(job_file.absolute()) if job_file else None,
        "warnings": list(matching.warnings),
        "seconds": dict(matching.seconds),
    }
    if quality and (causes := " ".join(filter(None, [quality.why_none, quality.misses.why_none]))):
        summary["why_no_quality"] = causes
    if matching.group_changes:
        summary["changes_since"] = matching.group_changes.since or None
    if matching.group_changes and matching.group_changes.baseline:
        summary["baseline"] = matching.group_changes.baseline
    if matching.pair_changes:
        summary["pair_changes"] = matching.pair_changes.summary
    if matching.label_counts:
        summary["labels"] = asdict(matching.label_counts)
    if matching.golden_counts:
        summary["golden"] = asdict(matching.golden_counts)
    if saved := matching.saved:
        exit_code = 0 if saved.outcome == "done" else None
        summary |= asdict(saved) | {
            "files": list(saved.files),
            "exit_code": exit_code,
            "input": matching.input,
            "source": source_of(matching),
        }
    return summary


def _of_the_match(figures: MatchFigures) -> dict[str, Any]:
    scoring = figures.scoring
    summary = {
        "records": figures.records,
        **_of_groups(figures),
        "largest_group": figures.largest_group,
        "review_pairs_left_out": figures.review_pairs_left_out,
        "rules": list(map(asdict, figures.rules)),
        "oversized_groups": list(map(asdict, figures.oversized_groups)),
        "placeholders": {field: dict(values) for field, values in figures.placeholders.items()},
        "completeness": dict(figures.completeness),
        "scoring": asdict(scoring) | {"waived": list(scoring.waived), "lifted": list(scoring.lifted)}
        if scoring
        else None,
    }
    if figures.entity:
        summary["entity"] = asdict(figures.entity)
    if figures.against:
        summary["against"] = asdict(figures.against)
    if sample := figures.sample:
        summary["sample"] = {"records": sample.records, "estimated": _of_groups(sample.estimated)}
    return summary


def _of_groups(counts: GroupCounts) -> dict[str, int]:
    return {
        "groups": counts.groups,
        "grouped_records": counts.grouped_records,
        "duplicates": counts.duplicates,
        "review_pairs": counts.review_pairs,
    }
