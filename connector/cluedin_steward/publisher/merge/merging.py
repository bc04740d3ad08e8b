"""`steward merge`: plan, send, and say how it ended."""

from collections.abc import Callable
from os import PathLike
from pathlib import Path

from cluedin_steward.api import Client, ContextLike, connect
from cluedin_steward.decisions.audit import Audit, audit_path_of
from cluedin_steward.decisions.durable import locked
from cluedin_steward.decisions.ledger import read_ledger
from cluedin_steward.errors import (
    CluedInError,
    HeldForApprovalError,
    InputError,
    UnfinishedWriteError,
)
from cluedin_steward.job import parse_job
from cluedin_steward.job.loading import JobSource
from cluedin_steward.overwriting import refuse_to_overwrite
from cluedin_steward.publisher.merge.merge_plan import MergePlan
from cluedin_steward.publisher.merge.merger import Merger

_MOST_REFUSALS_NAMED = 5


def merge(
    job: JobSource,
    *,
    write: bool = False,
    decisions: str | PathLike[str] | None = None,
    audit: str | PathLike[str] | None = None,
    resend: bool = False,
    include_bulk: bool = False,
    context: ContextLike | Client = None,
    show: Callable[[MergePlan], object] = lambda plan: None,
) -> MergePlan:
    """Plan the merging of the records that `same` verdicts join, and with `write` carry it out.

    `audit` defaults to a file beside the decisions. `resend` also sends merges that the audit file has as
    queued or held, if their records are still apart. `include_bulk` also follows the verdicts that were
    given in bulk. `show` gets the plan before anything is sent.
    """
    parsed = parse_job(job)
    loaded = parsed.checked()
    if not (named := decisions or loaded.decisions):
        raise InputError(
            "Merging follows stewards' verdicts. Set `decisions` in the job, or give --decisions."
        )
    ledger = read_ledger(Path(named))
    audit_path = Path(audit).expanduser() if audit else audit_path_of(ledger)
    refuse_to_overwrite([audit_path], [ledger.path, context, *parsed.files])
    with connect(context) as client:
        if not write:
            plan = Merger(loaded, ledger, Audit(audit_path), client, include_bulk).plan(resend)
            show(plan)
            return plan
        ledger.prepare()
        with locked(audit_path, 0, f"Another merge is writing {audit_path}. Wait for it to end."):
            trail = Audit(audit_path)
            merger = Merger(loaded, ledger, trail, client, include_bulk)
            merger.note_merges(trail.completed)  # those that a killed run or an earlier release left unnoted
            plan = _carry_out(merger, resend, show)
            _raise_unless_done(merger, trail)
            return plan


def _carry_out(merger: Merger, resend: bool, show: Callable[[MergePlan], object]) -> MergePlan:
    try:
        merger.look("queued", "held", "lost")
        merger.watch("sending")
        if resend:
            merger.give_up_on("queued", "held")
        plan = merger.plan(resend)
        show(plan)
        merger.withdraw_undone(plan)
        waiting = [each for each in plan.sets if each.is_ready]
        for _ in range(2):
            unanswered = merger.send(waiting)
            merger.watch("sending", "queued")
            merger.look("lost")
            merged = {request[0] for request in merger.merged}
            if not (waiting := [each for each in unanswered if merged.isdisjoint(each.ids)]):
                return plan
        raise CluedInError(f"CluedIn did not answer or carry out {len(waiting):,} of the merges.")
    except CluedInError as error:
        if merger.has_written:
            raise UnfinishedWriteError(
                f"{error} {_so_far(merger)} Run the same command again to finish."
            ) from None
        raise


def _raise_unless_done(merger: Merger, audit: Audit) -> None:
    if merger.refusals:
        named = " ".join(merger.refusals[:_MOST_REFUSALS_NAMED])
        kind = UnfinishedWriteError if merger.has_written else CluedInError
        raise kind(f"{named} Refused: {len(merger.refusals):,}. {_so_far(merger)} See {audit.path}.")
    if queued := audit.requests("queued"):
        raise UnfinishedWriteError(
            f"CluedIn has queued {len(queued):,} of the merges and not finished them. {_so_far(merger)} "
            "Run the same command later: it does not send them again. If CluedIn dropped them, add --resend."
        )
    if held := audit.requests("held"):
        raise HeldForApprovalError(
            f"CluedIn holds {len(held):,} of the merges for approval. {_so_far(merger)} "
            "Once they are approved, the same command records that. Only --resend sends them again."
        )


def _so_far(merger: Merger) -> str:
    return f"Sets merged so far: {len(merger.merged):,}."
