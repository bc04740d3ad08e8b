"""What the merges that went through mean for the verdicts that still stand."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from cluedin_steward.decisions.chronology import is_dated, is_earlier
from cluedin_steward.decisions.verdicts import SAME, Pair, Standing, Verdict


@dataclass(frozen=True)
class SentMerge:
    ids: tuple[str, ...]
    """The survivor first."""
    when: str
    verdicts: dict[Pair, str] | None
    """The time of each verdict that it followed. None if the audit file does not say."""

    def followed(self, verdict: Verdict) -> bool:
        if self.verdicts is not None:
            return verdict.pair in self.verdicts and not is_earlier(self.verdicts[verdict.pair], verdict.when)
        if set(verdict.pair).isdisjoint(self.ids):
            return False
        if is_dated(verdict.when):
            is_inside = set(verdict.pair) <= set(self.ids)
            return is_earlier(verdict.when, self.when) or (
                is_inside and not is_earlier(self.when, verdict.when)
            )
        return set(verdict.pair) <= set(self.ids)


class PastMerges:
    def __init__(self, merges: Iterable[SentMerge]) -> None:
        self._took_away: defaultdict[str, list[SentMerge]] = defaultdict(list)
        for merge in merges:
            for record in merge.ids[1:]:
                self._took_away[record].append(merge)

    def took_away(self, record: str) -> bool:
        return record in self._took_away

    def leave_work(self, members: list[str], standing: Standing) -> bool:
        """Whether two of a set's records were never merged, or one that was has a newer verdict."""
        away = [record for record in members if self.took_away(record)]
        verdicts = (each for record in away for each in _same_verdicts(standing, record))
        return len(members) - len(away) > 1 or not all(map(self._was_followed, verdicts))

    def undone_verdicts(self, present: Collection[str], verdicts: list[Verdict]) -> list[Verdict]:
        """The verdicts behind merges that were undone, as shown by a merged-away record that is back."""
        merges = [merge for record in present for merge in self._took_away.get(record, ())]
        return [verdict for verdict in verdicts if any(merge.followed(verdict) for merge in merges)]

    def _was_followed(self, verdict: Verdict) -> bool:
        merges = (merge for record in verdict.pair for merge in self._took_away.get(record, ()))
        return any(merge.followed(verdict) for merge in merges)


def _same_verdicts(standing: Standing, record: str) -> list[Verdict]:
    return [verdict for verdict in standing.about(record).values() if verdict.verdict == SAME]
