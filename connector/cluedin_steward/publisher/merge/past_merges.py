"""What the merges that went through mean for the verdicts that still stand."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from cluedin_steward.decisions.chronology import is_dated, is_earlier
from cluedin_steward.decisions.verdicts import SAME, Pair, Standing, Verdict
from cluedin_steward.loader.entities.columns import Entry
from cluedin_steward.publisher.merge.live_records import LiveRecord


@dataclass(frozen=True)
class SentMerge:
    ids: tuple[str, ...]
    """The survivor first."""
    when: str
    entries: tuple[Entry, ...]
    """The records as they were before."""
    verdicts: dict[Pair, str] | None
    """The time of each verdict that it followed. None if the audit file does not say."""

    def followed(self, verdict: Verdict) -> bool:
        if self.verdicts is not None:
            return verdict.pair in self.verdicts and not is_earlier(self.verdicts[verdict.pair], verdict.when)
        if is_dated(verdict.when):
            is_inside = set(verdict.pair) <= set(self.ids)
            return is_earlier(verdict.when, self.when) or (
                is_inside and not is_earlier(self.when, verdict.when)
            )
        return set(verdict.pair) <= set(self.ids)


class PastMerges:
    def __init__(self, merges: Iterable[SentMerge]) -> None:
        self._took_away: defaultdict[str, list[SentMerge]] = defaultdict(list)
        self._into: defaultdict[str, list[SentMerge]] = defaultdict(list)
        for merge in merges:
            self._into[merge.ids[0]].append(merge)
            for record in merge.ids[1:]:
                self._took_away[record].append(merge)

    def took_away(self, record: str) -> bool:
        return record in self._took_away

    def leave_work(self, members: list[str], standing: Standing) -> bool:
        """Whether two of a set's records were never merged, or one that was has a newer verdict."""
        away = [record for record in members if self.took_away(record)]
        verdicts = (each for record in away for each in _same_verdicts(standing, record))
        return len(members) - len(away) > 1 or not all(map(self._was_followed, verdicts))

    def undone_verdicts(self, present: Collection[str], standing: Standing) -> list[Verdict]:
        """A merged-away record that is there again was taken out in CluedIn, which overrules these."""
        undone = {
            verdict.pair: verdict
            for record in present
            for merge in self._took_away.get(record, ())
            for verdict in _same_verdicts(standing, record)
            if merge.followed(verdict)
        }
        return list(undone.values())

    def parts_of(self, survivor: str) -> list[LiveRecord]:
        """The records that went into a survivor, itself included, as they were then."""
        entries = (entry for merge in self._into.get(survivor, ()) for entry in merge.entries)
        return [LiveRecord(str(entry.get("id")), entry) for entry in entries]

    def _was_followed(self, verdict: Verdict) -> bool:
        merges = (merge for record in verdict.pair for merge in self._took_away.get(record, ()))
        return any(merge.followed(verdict) for merge in merges)


def _same_verdicts(standing: Standing, record: str) -> list[Verdict]:
    return [verdict for verdict in standing.about(record).values() if verdict.verdict == SAME]
