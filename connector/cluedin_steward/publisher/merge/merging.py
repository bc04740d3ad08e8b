"""`steward merge`: plans the merges, sends them, follows each to its end, and notices one that is undone."""

from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from os import PathLike
from pathlib import Path

import pandas as pd

from cluedin_steward.api import Client, ContextLike, NoAnswerError, connect, is_held_for_approval
from cluedin_steward.api.transport import LONGEST_RETRY_AFTER
from cluedin_steward.columns.frames import ID
from cluedin_steward.decisions.audit import Audit, Event, Request, audit_path_of, audits_beside, past_merges
from cluedin_steward.decisions.ledger import Ledger, read_ledger
from cluedin_steward.decisions.verdicts import (
    DIFFERENT,
    PASSED_ON_FROM,
    SAME,
    ContradictionError,
    Pair,
    PastMerges,
    SentMerge,
    Standing,
    Verdict,
    pair_of,
)
from cluedin_steward.disk.atomic import locked
from cluedin_steward.disk.user_files import refuse_to_overwrite
from cluedin_steward.errors import (
    CluedInError,
    HeldForApprovalError,
    InputError,
    UnfinishedWriteError,
)
from cluedin_steward.job import Job, JobSource, parse_job
from cluedin_steward.loader.entities.sources import find_receipt
from cluedin_steward.publisher.merge.live_records import LiveRecord, LiveRecordReader
from cluedin_steward.publisher.merge.merge_plan import Merge, MergePlan, SameSet
from cluedin_steward.publisher.merge.sets import SetCheck, same_sets
from cluedin_steward.runtime.progress import log, track

# Sends merges, and follows each to its end.
#
# A merge is only queued, and what a repeat does is unknown. So one that CluedIn accepted is not sent again,
# and one that got no answer is sent again only after its records were watched and found still apart.


_ROUTE = "/v1/entity/mergeEntities"
# Half a minute in all. A merge that is still queued after that is followed up by the next run.
_PAUSES_WHILE_WATCHING = (0.25, 0.75, 1, 2, 3, 5, 8, 10)
# After so many, CluedIn seems to be down, and more requests would only leave more outcomes unknown.
_MOST_SILENCES_IN_A_ROW = 3
_UNDER_WAY: dict[Event, str] = {
    "sending": "An earlier request got no answer. --write first looks whether it went through.",
    "queued": "An earlier request is queued in CluedIn.",
    "held": "An earlier request is held for approval in CluedIn.",
}


class Merger:
    def __init__(self, job: Job, ledger: Ledger, audit: Audit, client: Client, include_bulk: bool) -> None:
        self._job, self._ledger, self._audit, self._client = job, ledger, audit, client
        self._include_bulk = include_bulk
        self.merged: list[Request] = []
        self.refusals: list[str] = []
        self.has_written = False
        self._past, self._reader = PastMerges(()), LiveRecordReader(client, job)

    def plan(self, resend: bool = False) -> MergePlan:
        """With `resend`, requests that are under way hold nothing up."""
        under_way = {
            record: _UNDER_WAY[event]
            for request, event in self._audit.last_event.items()
            if event in _UNDER_WAY and not resend
            for record in request
        }
        standing = self._ledger.standing
        past = past_merges(
            self._ledger, [self._audit, *audits_beside(self._ledger, besides=self._audit.path)]
        )
        self._past, self._reader = past, LiveRecordReader(self._client, self._job)
        check, sets, all_ids = self._check(), [], same_sets(standing)
        back = self._reader.existing([id for ids in all_ids for id in ids if id in past.merged_away])
        all_ids = [ids for ids in all_ids if back.intersection(ids) or past.leave_work(ids, standing)]
        with track("Reading records", sum(map(len, all_ids))) as advance:
            for ids in all_ids:
                if obstacle := next(filter(None, map(under_way.get, ids)), ""):
                    sets.append(SameSet(ids, obstacle=obstacle))
                else:
                    unread = [] if back.intersection(ids) else check.left_out_unread(ids)
                    sets += unread or check(ids, self._reader.read(ids))
                advance(len(ids))
        return MergePlan(sets, self.merged)

    def withdraw_undone(self, plan: MergePlan) -> None:
        """Withdraw the verdicts behind undone merges, so that the labels follow the undoing."""
        for each in (each for each in plan.sets if each.undone):
            take_decisions_back(self._ledger, each.undone, each.ids)

    def send(self, sets: list[SameSet]) -> list[SameSet]:
        """Returns the sets that got no answer, and those left unsent because CluedIn seems to be down."""
        unanswered, silences = [], 0
        with track("Merging", len(sets), "sets") as advance:
            for each in sets:
                if silences < _MOST_SILENCES_IN_A_ROW:
                    now = self._as_it_is_now(each)
                    is_silent = now and now.merge and not self._send(now.merge, now.verdicts)
                    silences = silences + 1 if is_silent else 0
                if silences:
                    unanswered.append(each)
                advance(1)
        return unanswered

    def look(self, *events: Event) -> None:
        """Finish those of the requests in these states whose records have gone."""
        reader = LiveRecordReader(self._client, self._job)
        for request in self._audit.requests(*events):
            # The survivor comes last, so that it is read as it is once the others have gone.
            left, unreadable = reader.read(reversed(request))
            if not unreadable and left.keys() <= {request[0]}:
                self._finish(request, left.get(request[0]))

    def watch(self, *events: Event) -> None:
        """Wait a while for requests to take effect. An unanswered one that does not is taken for lost."""
        self.look(*events)
        if waiting := self._audit.requests(*events):
            log.info("Waiting for CluedIn to finish %s of the merges", f"{len(waiting):,}")
        for pause in _PAUSES_WHILE_WATCHING:
            if not self._audit.requests(*events):
                return
            self._client.sleep(pause)
            self.look(*events)
        self.give_up_on("sending")

    def give_up_on(self, *events: Event) -> None:
        for request in self._audit.requests(*events):
            self._audit.record("lost", request)

    def note_merges(self, merges: list[SentMerge]) -> None:
        with self._ledger.locked():
            self._ledger.add_merge_notes(note for merge in merges for note in merge.notes)

    def _check(self) -> SetCheck:
        return SetCheck(self._ledger.standing, self._ledger.picks, self._job, self._past, self._include_bulk)

    def _as_it_is_now(self, planned: SameSet) -> SameSet | None:
        """The set, checked again just before its request, since verdicts and records may have changed."""
        self._ledger.refresh()
        standing = self._ledger.standing
        (ids,) = map(sorted, standing.same_sets(planned.ids[:1]))
        sets = [] if standing.contradictions(ids) else self._check()(ids, self._reader.read(ids))
        now = next((each for each in sets if each.ids == planned.ids), None)
        if now and now.is_ready:
            return now
        obstacle = now.obstacle if now else "The verdicts or the records have just changed."
        log.warning("Skipped %s. %s", ", ".join(planned.ids), obstacle)
        return None

    def _send(self, merge: Merge, verdicts: tuple[Verdict, ...]) -> bool:
        """Send one merge, and say whether CluedIn answered."""
        request = tuple(merge.ids)
        self._audit.record(
            "sending",
            request,
            records=[record.entry for record in merge.records],
            golden={value.column: value.kept for value in merge.golden},
            verdicts=[(*verdict.pair, verdict.when) for verdict in verdicts],
        )
        try:
            for body in merge.bodies():
                params = {"targetId": request[0], "ids": ",".join(request[1:])}
                response = self._client.post_once(_ROUTE, body, params)
                if response.status_code != 400:
                    break
        except NoAnswerError as silence:
            self.has_written = True
            log.warning("%s The merge into %s may or may not have been accepted.", silence, request[0])
            self._client.sleep(min(silence.retry_after, LONGEST_RETRY_AFTER))
            return False
        if response.ok:
            self.has_written = True
            self._audit.record("held" if is_held_for_approval(response) else "queued", request)
            return True
        answer = self._client.describe(response)
        self._audit.record("refused", request, answer=answer)
        if response.status_code == 403:
            raise CluedInError(
                f"CluedIn refused to merge: {answer}. The account needs the Administration.Data claim."
            )
        hint = " If it takes no choices of values, merge without `survivorship` and picks."
        self.refusals.append(
            f"CluedIn refused to merge {', '.join(request[1:])} into {request[0]}: {answer}."
            + hint * (response.status_code == 400 and [] not in merge.bodies())
        )
        return True

    def _finish(self, request: Request, survivor: LiveRecord | None) -> None:
        # Decisions first: a run that is killed between the two finds the request still open, and does both.
        _pass_decisions_on(self._ledger, request[0], request[1:])
        self._audit.record("merged", request, records=[survivor.entry] if survivor else [])
        self.note_merges(self._audit.completed[-1:])
        self.merged.append(request)
        values = survivor.values if survivor else {}
        if other := [
            name for name, kept in self._audit.planned.get(request, {}).items() if values.get(name) != kept
        ]:
            log.warning(
                "CluedIn gave %s other values than planned for %s. Check the record; %s has what it was.",
                request[0],
                ", ".join(other),
                self._audit.path,
            )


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


# Decisions about a merged-away record pass to the survivor.
#
# The originals stay, so that nothing is lost if the merge is undone. `same` verdicts are not passed on: they
# hold through the merged-away record, and a copy would outlast the undoing.


def _pass_decisions_on(ledger: Ledger, survivor: str, merged_away: tuple[str, ...]) -> None:
    """Pass the merged-away records' decisions to the survivor. Doing so twice adds nothing."""
    with ledger.locked():
        (still_same,) = ledger.standing.same_sets([survivor])
        records = [record for record in merged_away if record in still_same]
        for record in records:
            inherited = _inherited(ledger.standing, record, survivor, {survivor, *merged_away})
            if new := [verdict for verdict in inherited if not _was_passed_on(verdict, ledger)]:
                ledger.add(new)
        holding = (pick for pick in ledger.picks if not pick.partner)
        last_picks = {pick.column: pick for pick in holding if pick.record_id in (survivor, *records)}
        if picks := [pick for pick in last_picks.values() if pick.record_id != survivor]:
            ledger.add_picks(
                [pick._replace(record_id=survivor, note=PASSED_ON_FROM + pick.record_id) for pick in picks]
            )


def take_decisions_back(ledger: Ledger, undone: Iterable[Verdict], records: Collection[str]) -> None:
    """After an undone merge, withdraw the verdicts behind it, and give `records` their own again."""
    with ledger.locked():
        ledger.add(old.withdrawal() for old in undone if ledger.standing.on(*old.pair) == old)
        for copy in [verdict for verdict in ledger.history if verdict.passed_on_from in records]:
            original = pair_of(copy.passed_on_from, copy.right_id)
            stands = ledger.standing.on(*original)
            if copy.verdict == DIFFERENT and stands and stands.is_withdrawal:
                with suppress(ContradictionError):  # A steward has joined the two since.
                    ledger.add([Verdict(*original, DIFFERENT, copy.who)])
            if ledger.standing.on(*copy.pair) == copy:
                answered = [old for old in ledger.history if old.pair == copy.pair and not old.passed_on_from]
                ledger.add(
                    [
                        answered[-1]._replace(when="")
                        if answered and answered[-1].verdict != SAME
                        else copy.withdrawal()
                    ]
                )


def _inherited(standing: Standing, record: str, survivor: str, merged: set[str]) -> list[Verdict]:
    return [
        Verdict(survivor, other, old.verdict, old.who, note=PASSED_ON_FROM + record)
        for other, old in standing.about(record).items()
        if other not in merged and old.verdict != SAME and not old.is_withdrawal
        if old.verdict == DIFFERENT or standing.on(survivor, other) is None
    ]


def _was_passed_on(verdict: Verdict, ledger: Ledger) -> bool:
    direct = ledger.standing.on(*verdict.pair)
    is_known = direct is not None and not direct.is_withdrawal
    return is_known and any((old.note, old.pair) == (verdict.note, verdict.pair) for old in ledger.history)


# Finds the merges that were undone in CluedIn, among the records of a load.


def undone_merges(
    records: pd.DataFrame, job: Job, past: PastMerges, standing: Standing
) -> tuple[set[str], list[Verdict], list[Pair]]:
    """The records that are back, the verdicts behind their merges, and the parted pairs that await an answer.

    Only a load shows an undoing. A file may simply be older than the merge.
    """
    receipt = find_receipt(records.attrs)
    present = set(records[ID][records[ID].isin(past.records)])
    back = present.intersection(past.merged_away)
    if not (receipt and receipt.settings and back):
        return set(), [], []
    with Client(receipt.settings) as client:
        # Search may still list a record that has just been merged away.
        found = LiveRecordReader(client, job).read(sorted(back))
    gone = back.difference(found.records, found.unreadable)
    back, present = back - gone, present - gone
    undone = [
        verdict
        for members in standing.same_sets(back)
        for verdict in past.undone_verdicts(back.intersection(members), standing.among(members))
        if verdict.verdict == SAME
    ]
    parted = {pair_of(record, other) for record in back for other in past.parted(record, present)}
    return back, undone, _unanswered(parted, standing, set(undone))


def _unanswered(pairs: Iterable[Pair], standing: Standing, undone: set[Verdict]) -> list[Pair]:
    rest = Standing(verdict for verdict in standing.among(standing.records()) if verdict not in undone)

    def is_answered(one: str, other: str) -> bool:
        ones, others = (set(next(rest.same_sets([record]))) for record in (one, other))
        return other in ones or any(others.intersection(rest.linked(each, DIFFERENT)) for each in ones)

    return sorted(pair for pair in pairs if not is_answered(*pair))
