"""Finds the inferred fields that `keep_apart` names."""

from cluedin_steward.column_names import column_key
from cluedin_steward.job.definition import Job
from cluedin_steward.job.origin import Mistake


def with_apart_names_resolved(job: Job) -> Job:
    """The job, with each column that `keep_apart` names replaced by the field that was inferred from it."""
    if not job.keep_apart:
        return job
    by_key = {column_key(column): name for name in job.fields for column in job.columns_of(name)}
    by_key |= {column_key(name): name for name in job.fields}
    remedy = f"The inferred fields are: {', '.join(job.fields)}. `steward suggest` prints a job to edit."
    mistakes = [
        Mistake(("keep_apart", at), f"'keep_apart' names '{name}', which is not compared. {remedy}")
        for at, name in enumerate(job.keep_apart)
        if column_key(name) not in by_key
    ]
    if mistakes:
        raise job._origin.error(mistakes)
    return job.model_copy(update={"keep_apart": tuple(by_key[column_key(name)] for name in job.keep_apart)})
