"""The audit file: a line of JSON for each step of each merge, which also tells the next run what was sent."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, get_args

from cluedin_steward.decisions.ledger import Ledger, current_user
from cluedin_steward.decisions.verdicts import PastMerges, SentMerge, pair_of
from cluedin_steward.disk.atomic import append_durably
from cluedin_steward.errors import InputError
from cluedin_steward.runtime.wording import now

Event = Literal["sending", "queued", "held", "refused", "lost", "merged"]
Request = tuple[str, ...]
"""The survivor's id, then the ids to merge into it."""

_OPENING = b'{"event": '
ENDING = ".merges.jsonl"


class Audit:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.last_event: dict[Request, Event] = {}
        self.planned: dict[Request, dict[str, str]] = {}
        """The golden record that each request was meant to give."""
        self.completed: list[SentMerge] = []
        self._sent: dict[Request, SentMerge] = {}
        data = path.read_bytes() if path.exists() else b""
        *lines, unfinished = data.split(b"\n")
        for number, line in enumerate(lines, 1):
            if line.strip() and not self._take_in(line):
                raise self._damaged(number)
        self._separator = b"\n" if self._take_in(unfinished) else b""
        if not _OPENING.startswith(unfinished[: len(_OPENING)]):
            raise self._damaged(len(lines) + 1)
        # Nothing is sent until its line is whole, so a half-written one can be written over.
        self._length = len(data) if self._separator else len(data) - len(unfinished)

    def requests(self, *events: Event) -> list[Request]:
        """The requests whose last step was one of these."""
        return [request for request, event in self.last_event.items() if event in events]

    def is_about(self, ledger: Ledger) -> bool:
        """Whether one of its merges followed a verdict of this decisions file."""
        return any(map(PastMerges(self._sent.values()).followed, ledger.history))

    def record(self, event: Event, request: Request, **details: Any) -> None:
        step = {"event": event, "when": now(), "who": current_user(), "survivor": request[0]}
        line = json.dumps({**step, "others": request[1:], **details}, ensure_ascii=False).encode() + b"\n"
        append_durably(self.path, self._separator + line, after=self._length)
        self._length += len(self._separator + line)
        self._separator = b""
        self._take_in(line)

    def _take_in(self, line: bytes) -> bool:
        try:
            step = json.loads(line)
            request, event = (step["survivor"], *step["others"]), step["event"]
            if event == "sending" or request not in self._sent:
                self._sent[request] = _sent_merge(request, step)
        except (ValueError, KeyError, TypeError):
            return False
        self.last_event[request] = event
        if event == "merged":
            self.completed.append(self._sent[request])
        if "golden" in step:
            self.planned[request] = step["golden"]
        return event in get_args(Event)

    def _damaged(self, line: int) -> InputError:
        return InputError(
            f"{self.path}, line {line}: this is not a step of a merge. The audit file says what was sent "
            "before, so restore it, or name the right one with --audit."
        )


def audit_path_of(ledger: Ledger) -> Path:
    """The file named after the decisions, or else the one that they had under another name."""
    named = ledger.path.with_suffix(ENDING)
    return named if named.exists() else next((audit.path for audit in audits_beside(ledger)), named)


def audits_beside(ledger: Ledger, besides: Path | None = None) -> list[Audit]:
    """The readable audit files in the folder that are about these decisions, whatever they are called."""
    audits = []
    for path in sorted({*ledger.path.parent.glob(f"*{ENDING}")} - {besides}):
        with suppress(InputError, OSError):
            audits.append(Audit(path))
    return [audit for audit in audits if audit.is_about(ledger)]


def past_merges(ledger: Ledger, audits: list[Audit]) -> PastMerges:
    pending = (request for audit in audits for request in audit.requests("sending", "queued", "held", "lost"))
    return PastMerges(
        (merge for audit in audits for merge in audit.completed),
        ledger.merge_notes,
        (record for request in pending for record in request),
    )


def _sent_merge(request: Request, step: dict[str, Any]) -> SentMerge:
    verdicts = {pair_of(left, right): when for left, right, when in step.get("verdicts", ())}
    return SentMerge(request, step.get("when", ""), verdicts or None)
