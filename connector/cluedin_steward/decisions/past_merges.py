"""What the merges that were sent mean for the verdicts that still stand."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from cluedin_steward.decisions.chronology import is_dated, is_earlier
from cluedin_steward.decisions.verdicts import SAME, Pair, Standing, Verdict

MERGED_INTO = "merged into "


class MergeNote(NamedTuple):
    """The decisions file's row about a merged-away record. It goes wherever the verdicts go."""

    record_id: str
    survivor: str
    when: str


@dataclass(frozen=True)
class SentMerge:
    ids: tuple[str, ...]
    """The survivor first."""
    when: str
    verdicts: dict[Pair, str] | None
    """The time of each verdict that it followed. None if no audit file says."""

    def followed(self, verdict: Verdict) -> bool:
        if self.verdicts is not None:
            return verdict.pair in self.verdicts and not is_earlier(self.verdicts[verdict.pair], verdict.when)
        if not is_dated(verdict.when):
            return set(verdict.pair) <= set(self.ids)
        return not set(verdict.pair).isdisjoint(self.ids) and not is_earlier(self.when, verdict.when)

    @property
    def notes(self) -> list[MergeNote]:
        # The clock of a steward's machine may be ahead of this one's.
        when = max(
            [self.when, *(when for when in (self.verdicts or {}).values() if is_earlier(self.when, when))]
        )
        return [MergeNote(record, self.ids[0], when) for record in self.ids[1:]]


class PastMerges:
    def __init__(
        self, completed: Iterable[SentMerge], notes: Iterable[MergeNote] = (), pending: Iterable[str] = ()
    ) -> None:
        """`pending` are the records of the requests that nobody has seen to their end."""
        self._merges = list(completed)
        audited = {note for merge in self._merges for note in merge.notes}
        noted: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
        for note in (note for note in notes if note not in audited):
            noted[note.survivor, note.when].append(note.record_id)
        self._merges += [SentMerge((survivor, *ids), when, None) for (survivor, when), ids in noted.items()]
        self.records = frozenset(pending).union(*(merge.ids for merge in self._merges))
        self.merged_away: dict[str, list[SentMerge]] = {}
        for merge in self._merges:
            for record in merge.ids[1:]:
                self.merged_away.setdefault(record, []).append(merge)

    def leave_work(self, members: list[str], standing: Standing) -> bool:
        """Whether two of a set's records were never merged, or one that was has a newer verdict."""
        away = [record for record in members if record in self.merged_away]
        verdicts = (each for record in away for each in standing.about(record).values())
        is_news = (each.verdict == SAME and not self.followed(each) for each in verdicts)
        return len(members) - len(away) > 1 or any(is_news)

    def followed(self, verdict: Verdict) -> bool:
        merges = (merge for record in verdict.pair for merge in self.merged_away.get(record, ()))
        return any(merge.followed(verdict) for merge in merges)

    def undone_verdicts(self, present: Collection[str], verdicts: Iterable[Verdict]) -> list[Verdict]:
        """The verdicts behind merges that were undone, as shown by a merged-away record that is back."""
        merges = [merge for record in present for merge in self.merged_away.get(record, ())]
        return [verdict for verdict in verdicts if any(merge.followed(verdict) for merge in merges)]

    def parted(self, record: str, present: Collection[str]) -> Iterator[str]:
        """The records that hold what a merged-away record, which is back, was once merged with."""
        reached = list(dict.fromkeys(other for merge in self.merged_away[record] for other in merge.ids))
        for other in reached:
            if other not in present:
                survivors = {merge.ids[0] for merge in self.merged_away.get(other, ())}
                reached += survivors.difference(reached)
            elif other != record:
                yield other
