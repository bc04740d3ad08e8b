"""Changes on their way to CluedIn's modification route, in batches."""

from collections import deque
from collections.abc import Sequence
from itertools import dropwhile

from requests import Response

from cluedin_steward.api import Client, NoAnswerError, is_held_for_approval
from cluedin_steward.errors import CluedInError
from cluedin_steward.loader.entities.pages import read_entry_if_allowed
from cluedin_steward.publisher.labels.label_plan import Plan
from cluedin_steward.publisher.labels.read_back import Waiting
from cluedin_steward.publisher.labels.stored import LabelChange, label_of
from cluedin_steward.runtime.progress import log, track

Batch = Sequence[LabelChange]

_ROUTE = "/v1/entityModification/ModifyEntityPropertiesByEntityIds"
_BATCH = 500
# A deleted record and a wrong address both give 404, but few records are deleted during one run.
_MISSES_THAT_PUT_THE_ROUTE_IN_DOUBT = 8
_MOST_SILENCES_IN_A_ROW = 5
_PAUSES_AFTER_A_SILENCE = 4
_SHRINKING = 4
# A time-out on so few changes says little about the size that CluedIn can take.
_SMALL_BATCH = 50


class RefusedChangeError(CluedInError):
    """CluedIn would give the same answer to another try."""


class Sender:
    """Sends a plan's changes, and keeps the plan's counts right however the run ends."""

    def __init__(self, plan: Plan, client: Client) -> None:
        self._plan, self._client = plan, client
        self._largest_batch = _BATCH
        self._are_really_deleted = False
        self._silences = 0
        self._sent_early: set[str] = set()
        self.date_notes: dict[str, str] = {}
        self.may_have_written = False
        self.unanswered = 0
        """Changes that got no answer while others were held for approval, and were not sent again."""

    def send(self, changes: Batch) -> None:
        batches = deque(_split(changes, _BATCH))
        with track("Writing labels", len(changes), "labels") as advance:
            while batches:
                batch = [change for change in batches.popleft() if change.id not in self._sent_early]
                fits = 0 < len(batch) <= self._largest_batch
                parts = self._send(batch) if fits else _split(batch, self._largest_batch)
                batches.extendleft(reversed(parts))
                advance(len(batch) - sum(map(len, parts)))
        self._check_the_route(after_misses=1)

    def _send(self, batch: Batch) -> list[Batch]:
        """Sends one batch. Gives the smaller batches to send in its place, if any."""
        key = self._plan.job.label_property
        body = [change.as_request(key, self.date_notes.get(change.id)) for change in batch]
        try:
            response = self._client.post(_ROUTE, body)
        except NoAnswerError as error:
            if error.silence == "turned_away":
                raise
            return self._after_silence(batch, error)
        self._silences = 0
        return self._after_answer(batch, response)

    def _after_answer(self, batch: Batch, response: Response) -> list[Batch]:
        status, half = response.status_code, (len(batch) + 1) // 2
        if is_held_for_approval(response):
            self._plan.held += len(batch)
        elif response.ok:
            self._plan.written += len(batch)
            self.may_have_written = True
        elif status == 404 and len(batch) == 1:
            log.debug("Record %s was deleted, and is skipped.", batch[0].id)
            self._plan.skipped.add(batch[0].id)
            self._check_the_route(after_misses=_MISSES_THAT_PUT_THE_ROUTE_IN_DOUBT)
        elif status == 404:
            return _split(batch, half)
        elif status in (400, 413) and len(batch) > 1:
            # No limit is documented, nor how it would be reported.
            self._largest_batch = half
            return _split(batch, half)
        else:
            raise self._refusal(response, batch)
        return []

    def _after_silence(self, batch: Batch, error: NoAnswerError) -> list[Batch]:
        """What to send in place of a batch that got no answer.

        CluedIn may have applied the batch, or be holding it for approval. Neither is sent again.
        """
        self.may_have_written = True
        self._silences += 1
        log.info("%s Looking at the records before anything is sent again.", error)
        size = max(1, len(batch) // _SHRINKING) if error.silence == "timed_out" else len(batch)
        if size < len(batch) > _SMALL_BATCH:
            self._largest_batch = size
        rest = self._not_applied(batch)
        self._plan.written += len(batch) - len(rest)
        if len(rest) < len(batch):
            self._silences = 0
        if self._silences >= _MOST_SILENCES_IN_A_ROW:
            raise CluedInError(f"{error} Gave up after {self._silences} tries.")
        if rest and not (self._plan.written or self._plan.held):
            self._find_out_about_approval(batch)
        if self._plan.held:
            self.unanswered += len(rest)
            return []
        return _split(rest, size)

    def _not_applied(self, batch: Batch) -> Batch:
        waiting = Waiting(self._client)
        for _ in range(_PAUSES_AFTER_A_SILENCE + self._silences):
            waiting.pause()
            if self._shows(batch[-1]) and self._shows(batch[0]):
                return []
        return list(dropwhile(self._shows, batch))

    def _shows(self, change: LabelChange) -> bool:
        entry = read_entry_if_allowed(self._client, change.id)
        if entry is None:
            return False
        label = label_of(entry, self._plan.job)
        return change.shows_in(label) and self.date_notes.get(change.id) in (None, label.date_note)

    def _find_out_about_approval(self, unanswered: Batch) -> None:
        """Sends one other change, to learn whether edits are held. A held batch looks like a lost one."""
        if self._sent_early:
            return
        taken = self._plan.skipped | {change.id for change in unanswered}
        if other := next((change for change in self._plan.steps if change.id not in taken), None):
            self._sent_early.add(other.id)
            batches: list[Batch] = [[other]]
            while batches:
                batches = self._send(batches[0])

    def _check_the_route(self, after_misses: int) -> None:
        """Raises if the records that seem deleted all exist.

        A CluedIn without this route answers 404 too, and would seem to have lost every record.
        """
        plan = self._plan
        if plan.written or plan.held or len(plan.skipped) < after_misses or self._are_really_deleted:
            return
        if all(read_entry_if_allowed(self._client, id) for id in plan.skipped):
            plan.skipped.clear()
            raise CluedInError(
                f"{self._client.settings.api_url}{_ROUTE} answers 404 for records that exist. Check that "
                "api_url ends in /api/api, and that this version of CluedIn has the route."
            )
        self._are_really_deleted = True

    def _refusal(self, response: Response, batch: Batch) -> CluedInError:
        if response.status_code != 403:
            remedy = f"Check that the vocabulary key {self._plan.job.label_property} exists."
        elif any(change.add_tag or change.remove_tags for change in batch):
            remedy = (
                "Tags need the permission Admin > Data Management (the claim Administration.Data), which "
                "also reaches and can delete every record. Grant it, or put `tag: null` under `publish` in "
                "the job to write the property alone."
            )
        else:
            remedy = "The account needs permission to edit records. With an API token, try a user's login."
        return RefusedChangeError(
            f"CluedIn refused to change record {batch[0].id}: {self._client.describe(response)}. {remedy}"
        )


def _split(changes: Batch, size: int) -> list[Batch]:
    return [changes[start : start + size] for start in range(0, len(changes), size)]
