"""A job worked out from the records: the fields, and the weights to score them by."""

import re
from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from typing import Any

import yaml

from cluedin_steward.decisions.decisions import read_verdicts
from cluedin_steward.engines import is_distributed
from cluedin_steward.golden.rules import Rules
from cluedin_steward.job import Job, JobSource, Score, dump_job, load_job, parse_job
from cluedin_steward.job.loading import with_paths_from
from cluedin_steward.matcher.selection import Selection
from cluedin_steward.matcher.stages import Linking, link_records, score_linked
from cluedin_steward.run_inputs import job_for, read_selection, verdicts_that_hold, with_references
from cluedin_steward.runtime.progress import log
from cluedin_steward.runtime.workers import Threads

_SETTINGS = {"match", "review", "action", "subject", "waive"}
_COMMENTS = {
    "name": "Group ids and the labels in CluedIn start with this.",
    "source": "The records that `steward sync` loads.",
    "entity": "company: one organisation at any number of addresses. site: each address is an entity.",
    "references": "Columns that hold ids: of each record's `parent`, or of the run in an output folder.",
    "fields": "What is compared. Delete a field to ignore it, or correct its type.",
    "rules": "A rule that holds wins over the score.",
    "decisions": "Stewards' verdicts, which outrank everything else.",
    "survivorship": "Golden records take the newest value, but for these. `together` comes from one record.",
    "score": "How pairs are scored. Delete a key to have it learned anew on each run.",
    "match": "Pairs at least this probable are grouped. Raise it to group fewer.",
    "review": "Pairs from here up to `match` are offered for review.",
    "action": "match: likely pairs are grouped. review: they are only offered.",
    "subject": "The field that names what a record is about.",
    "prior": "The weight of a pair before anything is compared. Each point doubles the odds of a match.",
    "namesakes": "The share of pairs with one name that are not duplicates.",
    "relatives": "The share of pairs that agree on the rest, but not on the name.",
    "twins": "The share of pairs with one birth date and family name that have other given names.",
    "slips": "The share of pairs that agree on the rest, and have a slip or other words in the name.",
    "branches": "The share of pairs with like names at two addresses that have one tax id.",
    "moves": "The share of pairs with like names and one phone that are at two addresses.",
    "crowding": "The share of duplicates that have several good matches.",
    "waive": "Conflicts to ignore, such as given_names or numbers. Such pairs can then be grouped unseen.",
    "shared": "For each field, the share of pairs with one value in it whose names are plainly different.",
    "weights": "For each level of agreement. A missing value counts 0, and a rare one counts for more.",
    "taught": "What stewards' verdicts add to a pair's weight.",
}


def suggest(
    records: Any,
    job: JobSource = None,
    *,
    id: str | None = None,
    decisions: str | PathLike[str] | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> Job:
    """Work out a job for a table. Running it gives the groups that `match` finds with no job.

    Args:
        records: A pandas, Spark or Dask frame, rows as dicts, or the path of a file.
        job: A job to start from. Its fields, rules and settings are kept, and its weights are learned anew.
        id: The column that identifies a record.
        decisions: A decisions file, in place of the job's. Its verdicts improve the weights.
        sheet: The sheet to read, if `records` is a workbook.
        encoding: The encoding of a text file, if it is not UTF-8, UTF-16 or Windows-1252.
    """
    job = parse_job(job)
    id = id or job.id_column
    if is_distributed(records):
        from cluedin_steward.engines.partitioned.frame_match import link_partitioned, on_cluster

        with on_cluster([records], id) as parts:
            job = job_for(job, decisions, parts.layout.heading)
            verdicts = read_verdicts(job.decisions) if job.decisions else None
            linking: Linking = link_partitioned(parts, _unfitted(job), verdicts, allow_slow=False)
    else:
        selection = read_selection(records, job, id, sheet, encoding)
        job = job_for(job, decisions, selection)
        linking = link_records(with_references(selection, job), _unfitted(job), Threads())
    scored = score_linked(linking, verdicts_that_hold(job, linking.selection.records))
    for warning in scored.warnings if scored else ():
        log.warning("%s", warning)
    score = Score(**scored.fitted.score.model_dump(exclude_none=True)) if scored else linking.job.score
    found: dict[str, Any] = {"score": score, "rules": job.rules}
    if survivorship := Rules(linking.selection.records, linking.job).spelt_out():
        found["survivorship"] = survivorship
    return _with_origin(linking.job, linking.selection).model_copy(update=found)


def job_name(source: str) -> str:
    """A name for the job of a file or an entity type."""
    return re.sub(r"[^a-z0-9_]+", "-", source.lower()).strip("-_")[:40] or "duplicates"


def job_as_yaml(job: Job) -> str:
    """The job as a file, with comments."""
    return "\n".join("".join(_lines(key, value)) for key, value in _plain(job).items())


def _unfitted(job: Job) -> Job:
    kept = job.score.model_dump(include=_SETTINGS, exclude_unset=True) if job.score else {}
    return job.model_copy(update={"score": Score(**kept), "rules": ()})


def _with_origin(job: Job, selection: Selection) -> Job:
    """The job of records that were loaded by entity type is named after it, and loads them again."""
    if not selection.records.attrs:
        return job
    from cluedin_steward.loader.entities.sources import find_receipt

    receipt = find_receipt(selection.records.attrs)
    if receipt is None or receipt.entity_type is None:
        return job
    source = job.source or load_job({"source": {"entity_type": receipt.entity_type}}).source
    return job.model_copy(update={"name": job.name or job_name(receipt.entity_type), "source": source})


def _plain(job: Job) -> dict[str, Any]:
    # Where the job will be saved is unknown, and a relative path would be read from there.
    plain = dump_job(with_paths_from(Path.cwd(), job))
    for field in plain.get("fields", {}).values():
        if len(field.get("column", ())) == 1:
            field["column"] = field["column"][0]
    if not plain.get("rules"):
        plain.pop("rules", None)
    # The weights are long, so they go last.
    return dict(sorted(plain.items(), key=lambda item: item[0] == "score"))


def _lines(key: str, value: Any, indent: str = "") -> Iterator[str]:
    if key in _COMMENTS:
        yield f"{indent}# {_COMMENTS[key]}\n"
    if key == "score" and value:
        yield "score:\n"
        for inner, setting in value.items():
            if setting is not None:
                yield from _lines(inner, setting, "  ")
    elif key == "survivorship":
        yield _yaml({key: value}, flow=None)
    elif key == "fields" and value:
        yield "fields:\n"
        yield from (f"  {_yaml({name: field}, flow=True)[1:-2]}\n" for name, field in value.items())
    else:
        yield from (indent + line + "\n" for line in _yaml({key: value}, flow=False).split("\n")[:-1])


def _yaml(data: dict[str, Any], *, flow: bool | None) -> str:
    return yaml.safe_dump(
        data, default_flow_style=flow, sort_keys=False, allow_unicode=True, width=float("inf")
    )
