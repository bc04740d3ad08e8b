"""All that an index holds at one moment. It never changes, so any number of threads may read it."""

from dataclasses import dataclass, replace

import pyarrow as pa

from cluedin_steward.errors import InputError
from cluedin_steward.job import Job
from cluedin_steward.lookup.by_rules import RuleSearch
from cluedin_steward.lookup.known import CleanedRecords, KnownRecords, Segment, id_entries
from cluedin_steward.lookup.learned import Learned, learn_table
from cluedin_steward.lookup.mending import kin_entries
from cluedin_steward.lookup.nearest import scoring_entries
from cluedin_steward.lookup.postings import MOST_RECORDS, Postings
from cluedin_steward.lookup.reader import RecordReader
from cluedin_steward.workers import ThisThread, Threads, Workers

_WORTH_THREADS = 10_000


@dataclass(frozen=True)
class Contents:
    job: Job
    columns: tuple[str, ...]
    """All those of the indexed table, compared or not, but for its ids."""
    id_column: str
    last_row_number: int | None
    """If the records had no ids of their own: the highest number that one of them has been given."""
    reader: RecordReader
    rules: RuleSearch
    learned: Learned
    known: KnownRecords

    def holding(self, records: CleanedRecords) -> "Contents":
        """With these records in place of all the others."""
        return replace(self, known=KnownRecords((self._file(records),)))

    def with_added(self, records: CleanedRecords) -> "Contents":
        """The contents with more records. Once their number has doubled, the weights are learned again."""
        known = self.known.without(records.ids)
        check_record_count(known.starts[-1] + len(records.ids))
        if known.count + len(records.ids) <= 2 * self.learned.records:
            return replace(self, known=known.with_added(records, self._file))
        return self.learned_from(CleanedRecords.stacked([known.all_records(), records]))

    def learned_from(self, records: CleanedRecords) -> "Contents":
        """With these records in place of all the others, and the weights and keys made anew."""
        return replace(self, learned=learn_table(self.learned.given, self.job.entity, records)).holding(
            records
        )

    def without(self, ids: pa.Array) -> "Contents":
        return replace(self, known=self.known.without(ids))

    def erased(self) -> "Contents":
        """With nothing left of the removed records."""
        segments = (
            own if own.is_removed is None else self._file(own.present_records())
            for own in self.known.segments
        )
        return replace(self, known=KnownRecords(tuple(segments)))

    def _file(self, records: CleanedRecords) -> Segment:
        workers: Workers = Threads() if len(records.ids) >= _WORTH_THREADS else ThisThread()
        entries = [
            id_entries(records.ids),
            *scoring_entries(self.learned, records.fields, workers),
            *self.rules.entries(records.fields),
            *(
                own
                for name, each in records.drafts.items()
                for own in kin_entries(records.fields[name], each)
            ),
        ]
        return Segment(records, Postings.of(entries), self.rules.traits(records.fields, workers))


def check_record_count(count: int) -> None:
    if count >= MOST_RECORDS:
        raise InputError(
            f"An index holds fewer than {MOST_RECORDS:,} records, and this would have {count:,}. "
            "Make several, such as one for each country."
        )
