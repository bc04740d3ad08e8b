"""Reads and checks a job file, and gives it as one typed, frozen Job."""

from cluedin_steward.job.definition import Condition, Field, Job, Model, Publish, Rule, Score, Source
from cluedin_steward.job.loading import JobSource, dump_job, load_job, parse_job, require_writable

__all__ = [
    "Condition",
    "Field",
    "Job",
    "JobSource",
    "Model",
    "Publish",
    "Rule",
    "Score",
    "Source",
    "dump_job",
    "load_job",
    "parse_job",
    "require_writable",
]
