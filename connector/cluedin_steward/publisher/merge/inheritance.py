"""Decisions about a merged-away record pass to the survivor."""

from cluedin_steward.decisions.ledger import Ledger
from cluedin_steward.decisions.verdicts import DIFFERENT, UNSURE, Standing, Verdict


def pass_decisions_on(ledger: Ledger, survivor: str, merged_away: tuple[str, ...]) -> None:
    """Doing this twice adds nothing, so a run that was killed may simply do it again."""
    with ledger.locked():
        (still_same,) = ledger.standing.same_sets([survivor])
        inherited = [
            verdict
            for record in merged_away
            if record in still_same
            for verdict in _inherited(ledger.standing, record, survivor, {survivor, *merged_away})
        ]
        # Of two verdicts that land on one pair the last stands, and it should be the one that binds.
        ledger.add(sorted(inherited, key=lambda verdict: verdict.verdict != UNSURE))


def _inherited(standing: Standing, record: str, survivor: str, merged: set[str]) -> list[Verdict]:
    verdicts = []
    for other, old in standing.about(record).items():
        if other in merged or old.is_withdrawal:
            continue
        own = standing.on(survivor, other)
        if own is None or own.verdict == UNSURE:
            seen = {"right_seen": old.seen.get(other, ""), "seen_columns": old.seen_columns}
            verdicts.append(
                Verdict(survivor, other, old.verdict, old.who, note=f"passed on from {record}", **seen)
            )
        if old.verdict == DIFFERENT:
            # Left standing, it would block a later change of mind about the survivor.
            verdicts.append(old.withdrawal())
    return verdicts
