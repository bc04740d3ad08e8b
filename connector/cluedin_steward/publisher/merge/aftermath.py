"""What follows a merge: decisions pass to the survivor, and a merge may be undone in CluedIn."""

from collections.abc import Collection, Iterable
from contextlib import suppress

import pandas as pd

from cluedin_steward.api import Client
from cluedin_steward.columns.frames import ID
from cluedin_steward.decisions.ledger import Ledger
from cluedin_steward.decisions.verdicts import (
    DIFFERENT,
    PASSED_ON_FROM,
    SAME,
    ContradictionError,
    Pair,
    PastMerges,
    Standing,
    Verdict,
    pair_of,
)
from cluedin_steward.job import Job
from cluedin_steward.loader.entities.receipt import find_receipt
from cluedin_steward.publisher.merge.live_records import LiveRecordReader

# Decisions about a merged-away record pass to the survivor.
#
# The originals stay, so that nothing is lost if the merge is undone. `same` verdicts are not passed on: they
# hold through the merged-away record, and a copy would outlast the undoing.


def pass_decisions_on(ledger: Ledger, survivor: str, merged_away: tuple[str, ...]) -> None:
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
