"""Records and a job -> groups, pairs and figures."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import pandas as pd

from cluedin_steward.fields.prepare import prepare_fields
from cluedin_steward.fields.values import FieldValues
from cluedin_steward.frames import ID, text_array
from cluedin_steward.job import Job
from cluedin_steward.job.apart_names import with_apart_names_resolved
from cluedin_steward.matcher.estimates import estimate_totals
from cluedin_steward.matcher.explainer import Explainer
from cluedin_steward.matcher.grouping import bind_verdicts, group_records, values_kept_apart
from cluedin_steward.matcher.links import Scope
from cluedin_steward.matcher.matching import Matching
from cluedin_steward.matcher.rules import find_links
from cluedin_steward.matcher.selection import Selection
from cluedin_steward.matcher.summary import summarize
from cluedin_steward.matcher.suspension import Doubt, reconsider
from cluedin_steward.matcher.tables import make_tables
from cluedin_steward.progress import timed
from cluedin_steward.workers import Workers

if TYPE_CHECKING:
    from cluedin_steward.fields.inference.inferred import Inferred
    from cluedin_steward.matcher.scoring import Scored


def match_records(
    selection: Selection,
    job: Job,
    *,
    workers: Workers,
    verdicts: pd.DataFrame | None = None,
    doubts: Sequence[Doubt] = (),
    allow_slow: bool = False,
) -> Matching:
    """Match by the job's fields, or else by inferred ones."""
    records, scope, given_job = selection.records, selection.scope, job
    seconds: dict[str, float] = {}
    bound = bind_verdicts(verdicts, text_array(records[ID]), scope)
    with timed(seconds, "clean"):
        inferred = None if job.fields else infer(job, records[selection.shared_columns])
        if inferred:
            job = with_apart_names_resolved(job.model_copy(update={"fields": inferred.fields}))
        second_table = int(scope.wanted.sum()) if scope.across and scope.wanted is not None else 0
        fields = prepare_fields(records, job, workers, second_table=second_table)
    with timed(seconds, "match"):
        links = find_links(job, fields, scope, workers, allow_slow) if job.rules else []
        scored = _score(job, fields, scope, workers) if job.score or not job.rules else None
    if scored:
        job, links = job.model_copy(update={"score": scored.score}), [*links, *scored.links]
    with timed(seconds, "group"):
        apart = values_kept_apart([fields[name] for name in job.keep_apart], len(records))
        grouping = group_records(links, apart, bound, scope, job)
        if doubts:
            bound, asked_again = reconsider(doubts, text_array(records[ID]), bound, grouping)
            grouping = group_records([asked_again, *links], apart, bound, scope, job)
        groups, pairs = make_tables(selection, grouping, job.title)

    summary = summarize(job, fields, grouping, selection)
    summary |= {"scoring": scored and scored.summary, "seconds": seconds}
    summary["inferred"] = inferred and inferred.as_summary()
    summary["warnings"] += [*bound.warnings, *(scored.warnings if scored else ())]
    if scope.wanted is not None and not scope.across:
        unscoped = group_records([own for own in links if own.action == "match"], apart, bound, Scope(), job)
        summary["sample"] = estimate_totals(scope.wanted, grouping, unscoped.root_of)
    return Matching(
        job=job,
        given_job=given_job,
        records=records,
        fields=fields,
        groups=groups,
        pairs=pairs,
        summary=summary,
        explainer=Explainer(job, records, fields, grouping, bound, scored.explain if scored else None),
        is_linked=grouping.is_linked(),
        has_real_ids=selection.has_real_ids,
        origin=dict(records.attrs),
    )


def infer(job: Job, records: pd.DataFrame) -> "Inferred":
    from cluedin_steward.fields.inference import infer_fields

    return infer_fields(records.drop(columns=job.label_property, errors="ignore"))


def with_inferred_fields(job: Job, records: pd.DataFrame) -> Job:
    return with_apart_names_resolved(job.model_copy(update={"fields": infer(job, records).fields}))


def _score(job: Job, fields: dict[str, FieldValues], scope: Scope, workers: Workers) -> "Scored":
    from cluedin_steward.matcher.scoring import score_records

    return score_records(job, fields, scope, workers)
