"""The matcher's stages: cleaning the fields, linking the records, and grouping the links."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from cluedin_steward.columns.frames import ID, text_array
from cluedin_steward.fields.alternatives import sampled_rows
from cluedin_steward.fields.preparation import prepare_fields
from cluedin_steward.fields.references import parent_column_of
from cluedin_steward.fields.values import FieldValues
from cluedin_steward.job import Job, Score
from cluedin_steward.job.definition import PARENT
from cluedin_steward.job.loading import with_apart_names_resolved
from cluedin_steward.matcher.explanation import Explainer
from cluedin_steward.matcher.figures import (
    EntityFigures,
    Totals,
    count_figures,
    count_totals,
    estimate_totals,
    warnings_about,
)
from cluedin_steward.matcher.grouping import bind_verdicts, group_records, values_kept_apart
from cluedin_steward.matcher.links import Links, Scope, pack
from cluedin_steward.matcher.matching import Matching
from cluedin_steward.matcher.related import (
    branch_links,
    branches_among,
    count_companies_with_sites,
    is_of_organizations,
    parent_pairs,
    with_relations,
)
from cluedin_steward.matcher.rules.linking import find_links
from cluedin_steward.matcher.selection import Selection
from cluedin_steward.matcher.suspension import Doubt, reconsider
from cluedin_steward.matcher.tables import make_tables
from cluedin_steward.runtime.progress import timed
from cluedin_steward.runtime.workers import Workers, on_another_core

if TYPE_CHECKING:
    from cluedin_steward.fields.inference.schema import Inferred
    from cluedin_steward.matcher.scoring.fitted import Weighing
    from cluedin_steward.matcher.scoring.scored import Scored
    from cluedin_steward.matcher.scoring.teacher import Teacher

# Inference looks for values that repeat, so it needs many rows. They must fit a cluster's driver too.
_MOST_ROWS_FOR_INFERENCE, _FEWEST_ROWS_FOR_INFERENCE = 1_000_000, 100_000
_MOST_CELLS_FOR_INFERENCE = 20_000_000
# Fewer are cleaned sooner than the score is loaded.
_RECORDS_WORTH_LOADING_AHEAD = 200_000


@dataclass(frozen=True)
class Linking:
    """All that grouping needs. One machine gives it for every record, and a cluster for the linked ones."""

    selection: Selection
    job: Job
    """With any inferred fields."""
    inferred: "Inferred | None"
    fields: dict[str, FieldValues]
    rule_links: list[Links]
    weighing: "Weighing | None"
    totals: Totals
    seconds: dict[str, float]


def link_records(selection: Selection, job: Job, workers: Workers, allow_slow: bool = False) -> Linking:
    """Clean the records and find their links, by the job's fields or else by inferred ones."""
    records, scope = selection.compared, selection.scope
    seconds: dict[str, float] = {}
    with timed(seconds, "clean"):
        inferred = None if job.fields else infer(job, records[selection.shared_columns])
        job = with_fields_of(inferred, job)
        if is_scored(job) and len(records) >= _RECORDS_WORTH_LOADING_AHEAD:
            from cluedin_steward.matcher.scoring.fitted import load_ahead

            on_another_core(load_ahead, job)
        second_table = int(scope.wanted.sum()) if scope.across and scope.wanted is not None else 0
        fields = prepare_fields(records, job, workers, second_table=second_table)
    with timed(seconds, "match"):
        links = find_links(job, fields, scope, workers, allow_slow) if job.rules else []
        weighing = weigh(job, inferred, fields, workers)
    return Linking(
        selection, job, inferred, fields, links, weighing, count_totals(selection, fields), seconds
    )


def match_linked(
    linking: Linking,
    given_job: Job,
    verdicts: pd.DataFrame | None = None,
    doubts: Sequence[Doubt] = (),
    in_file: pd.DataFrame | None = None,
    last_run: "Teacher | None" = None,
) -> Matching:
    """Group the records by their links and the verdicts. `in_file` has those that are in doubt too."""
    selection, job, fields = linking.selection, linking.job, linking.fields
    records, scope, links, seconds = selection.records, selection.scope, linking.rule_links, linking.seconds
    bound = bind_verdicts(verdicts, text_array(records[ID]), scope)
    with timed(seconds, "group"):
        if scored := score_linked(linking, verdicts, in_file, last_run):
            job = job.model_copy(update={"score": scored.fitted.score})
        parents = parent_pairs(records, job.parent_column)
        branches = branches_among(parents, records, job, scored)
        by_company = is_of_organizations(job) and job.entity != "site"
        bound = bound.keeping_apart(parents[:0] if by_company else parents)
        last_links = [branch_links(branches, len(records))] if by_company and len(branches) else []
        links = [*links, *(scored.links() if scored else ()), *last_links]
        kept_apart = [fields[name] for name in job.keep_apart]
        apart = values_kept_apart(kept_apart, len(records))
        grouping = group_records(links, apart, bound, scope, job)
        if doubts:
            bound, asked_again = reconsider(doubts, text_array(records[ID]), bound, grouping)
            grouping = group_records([*asked_again, *links], apart, bound, scope, job)
        note = partial(with_relations, parents=parents, job=job, fields=fields)
        groups, pairs = make_tables(selection, grouping, job.title, note)

    figures = count_figures(job, fields, grouping, selection, linking.totals)
    warnings = (*warnings_about(job, figures, linking.totals), *bound.warnings)
    if scored:
        changed = 0
        if scored.fitted.score.taught:
            untaught = group_records(
                [*linking.rule_links, *scored.links(taught=False), *last_links], apart, bound, scope, job
            )
            changed = _count_changed(untaught.root_of, grouping.root_of)
        figures, warnings = replace(figures, scoring=scored.figures(changed)), (*warnings, *scored.warnings)
        if is_of_organizations(job) and any(field.type == "address" for field in fields.values()):
            sites = np.concatenate([branches, scored.sites_of_companies(grouping.root_of)])
            hinging = count_companies_with_sites(sites, grouping.root_of)
            figures = replace(figures, entity=EntityFigures(job.entity or "company", hinging))
    if scope.wanted is not None and not scope.across:
        unscoped = group_records(
            [found for found in links if found.action == "match"], apart, bound, Scope(), job
        )
        sample = estimate_totals(scope.wanted, grouping, unscoped.root_of, linking.totals)
        figures = replace(figures, sample=sample)
    return Matching(
        job=job,
        given_job=given_job,
        records=records,
        fields=fields,
        groups=groups,
        pairs=pairs,
        figures=figures,
        warnings=warnings,
        seconds=seconds,
        inferred=linking.inferred,
        explainer=Explainer(job, records, fields, grouping, bound, scored.explain if scored else None, scope),
        is_linked=grouping.is_linked(),
        has_real_ids=selection.has_real_ids,
        origin=dict(records.attrs),
        forecaster=scored.forecaster(grouping, kept_apart, bound.related, scope) if scored else None,
        crosswalks=selection.crosswalks,
        branches=branches,
    )


def _count_changed(before: np.ndarray, after: np.ndarray) -> int:
    """The groups that are new or have other members, and those of which nothing is left."""
    _, overlap_of, overlaps = np.unique(pack(before, after), return_inverse=True, return_counts=True)
    size_before, size_after = np.bincount(before)[before], np.bincount(after)[after]
    is_changed = (size_after > 1) & (overlaps[overlap_of] != np.maximum(size_before, size_after))
    dissolved = np.setdiff1d(before[size_before > 1], before[size_after > 1])
    return len(np.unique(after[is_changed])) + len(dissolved)


def infer(job: Job, records: pd.DataFrame) -> "Inferred":
    from cluedin_steward.fields.inference import infer_fields

    rows = rows_for_inference(*records.shape)
    records = records if len(rows) == len(records) else records.take(rows).reset_index(drop=True)
    records = records.drop(columns=job.label_property, errors="ignore")
    parent, edges = parent_column_of(job, records), job.source.edges if job.source else {}
    return infer_fields(records, parent, [*job.referenced_folders, *edges])


def rows_for_inference(count: int, width: int) -> np.ndarray:
    """All the rows of most tables. The bound lets a cluster's driver infer what one machine does."""
    most = min(max(_MOST_CELLS_FOR_INFERENCE // width, _FEWEST_ROWS_FOR_INFERENCE), _MOST_ROWS_FOR_INFERENCE)
    return sampled_rows(count, most)


def with_fields_of(inferred: "Inferred | None", job: Job) -> Job:
    if inferred is None:
        return job
    parent = {"references": job.references | {column: PARENT}} if (column := inferred.parent_column) else {}
    return with_apart_names_resolved(job.model_copy(update={"fields": inferred.fields, **parent}))


def with_inferred_fields(job: Job, records: pd.DataFrame) -> Job:
    return with_fields_of(infer(job, records), job)


def given_score(job: Job, inferred: "Inferred | None") -> Score:
    """The job's `score`, with the inferred subject. If none was found, pairs are only offered for review."""
    score = job.score or Score()
    if inferred is None or score.subject:
        return score
    if inferred.subject is None and "action" not in score.model_fields_set:
        return score.model_copy(update={"action": "review"})
    return score.model_copy(update={"subject": inferred.subject})


def score_linked(
    linking: Linking,
    verdicts: pd.DataFrame | None,
    in_file: pd.DataFrame | None = None,
    last_run: "Teacher | None" = None,
) -> "Scored | None":
    if linking.weighing is None:
        return None
    from cluedin_steward.matcher.scoring.scored import score_links

    return score_links(
        linking.weighing, text_array(linking.selection.records[ID]), verdicts, in_file, last_run
    )


def is_scored(job: Job) -> bool:
    return bool(job.fields) and bool(job.score or not job.rules)


def weigh(
    job: Job, inferred: "Inferred | None", fields: dict[str, FieldValues], workers: Workers
) -> "Weighing | None":
    """Score the candidate pairs. The run's scope is ignored, so that each pair is seen among its rivals."""
    if not is_scored(job):
        return None
    from cluedin_steward.matcher.scoring.fitted import weigh_records

    return weigh_records(given_score(job, inferred), job.entity, fields, workers)
