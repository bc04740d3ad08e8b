"""Decisions about a merged-away record pass to the survivor.

The originals stay, so that nothing is lost if the merge is undone. `same` verdicts are not passed on: they
hold through the merged-away record, and a copy would outlast the undoing.
"""

from collections.abc import Collection, Iterable
from contextlib import suppress

from cluedin_steward.decisions.ledger import Ledger
from cluedin_steward.decisions.verdicts import (
    DIFFERENT,
    PASSED_ON_FROM,
    SAME,
    ContradictionError,
    Standing,
    Verdict,
    pair_of,
)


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
                own = [old for old in ledger.history if old.pair == copy.pair and not old.passed_on_from]
                ledger.add(
                    [own[-1]._replace(when="") if own and own[-1].verdict != SAME else copy.withdrawal()]
                )


def _inherited(standing: Standing, record: str, survivor: str, merged: set[str]) -> list[Verdict]:
    return [
        Verdict(survivor, other, old.verdict, old.who, note=PASSED_ON_FROM + record)
        for other, old in standing.about(record).items()
        if other not in merged and old.verdict != SAME and not old.is_withdrawal
        if old.verdict == DIFFERENT or standing.on(survivor, other) is None
    ]


def _was_passed_on(verdict: Verdict, ledger: Ledger) -> bool:
    own = ledger.standing.on(*verdict.pair)
    is_known = own is not None and not own.is_withdrawal
    return is_known and any((old.note, old.pair) == (verdict.note, verdict.pair) for old in ledger.history)
