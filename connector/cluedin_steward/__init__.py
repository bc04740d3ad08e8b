"""Find duplicate records in CluedIn, and get them to the people who resolve them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cluedin_steward.decisions.decisions import decide
    from cluedin_steward.erasure.forgetting import forget
    from cluedin_steward.errors import (
        CluedInError,
        HeldForApprovalError,
        InputError,
        JobError,
        SafeguardError,
        StewardError,
        UnfinishedWriteError,
    )
    from cluedin_steward.evaluation import evaluate
    from cluedin_steward.job import Job, load_job
    from cluedin_steward.loader.entities import load
    from cluedin_steward.lookup.building import index
    from cluedin_steward.lookup.record_index import RecordIndex, open_index
    from cluedin_steward.matcher.explanation import Explanation
    from cluedin_steward.matcher.rules.comparisons.simhash import simhash, simhash_distance
    from cluedin_steward.pipeline import match, sync
    from cluedin_steward.publisher.labels import Plan, publish, retract
    from cluedin_steward.publisher.merge import merge
    from cluedin_steward.result import Result
    from cluedin_steward.suggestion import job_as_yaml, suggest

# Each name is imported on first use, so that a command loads only the libraries that it needs.
_NAMES_BY_MODULE = {
    "errors": (
        "CluedInError", "HeldForApprovalError", "InputError", "JobError",
        "SafeguardError", "StewardError", "UnfinishedWriteError",
    ),
    "erasure.forgetting": ("forget",),
    "evaluation": ("evaluate",),
    "job": ("Job", "load_job"),
    "loader.entities": ("load",),
    "lookup.building": ("index",),
    "lookup.record_index": ("RecordIndex", "open_index"),
    "matcher.explanation": ("Explanation",),
    "matcher.rules.comparisons.simhash": ("simhash", "simhash_distance"),
    "pipeline": ("match", "sync"),
    "publisher.labels": ("Plan", "publish", "retract"),
    "publisher.merge": ("merge",),
    "result": ("Result",),
    "decisions.decisions": ("decide",),
    "suggestion": ("job_as_yaml", "suggest"),
}  # fmt: skip

__all__ = [
    "CluedInError", "Explanation", "HeldForApprovalError", "InputError", "Job", "JobError", "Plan",
    "RecordIndex", "Result", "SafeguardError", "StewardError", "UnfinishedWriteError",
    "decide", "evaluate", "forget", "index", "job_as_yaml", "load", "load_job", "match", "merge",
    "open_index", "publish", "retract", "simhash", "simhash_distance", "suggest", "sync",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    from cluedin_steward.runtime.installation import explained_imports

    for module, names in _NAMES_BY_MODULE.items():
        if name in names:
            with explained_imports():
                return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
