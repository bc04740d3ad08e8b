"""Finds the merges that were undone in CluedIn, among the records of a load."""

from collections.abc import Iterable

import pandas as pd

from cluedin_steward.api import Client
from cluedin_steward.decisions.past_merges import PastMerges
from cluedin_steward.decisions.verdicts import DIFFERENT, SAME, Pair, Standing, Verdict, pair_of
from cluedin_steward.frames import ID
from cluedin_steward.job import Job
from cluedin_steward.loader.entities.receipt import find_receipt
from cluedin_steward.publisher.merge.live_records import LiveRecordReader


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
