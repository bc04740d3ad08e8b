"""The audit file: a line of JSON for each step of each merge, which also tells the next run what was sent."""

import json
from pathlib import Path
from typing import Any, Literal, get_args

from cluedin_steward.clock import now
from cluedin_steward.decisions.durable import append_durably
from cluedin_steward.decisions.ledger import current_user
from cluedin_steward.decisions.verdicts import pair_of
from cluedin_steward.errors import InputError
from cluedin_steward.publisher.merge.past_merges import SentMerge

Event = Literal["sending", "queued", "held", "refused", "lost", "merged"]
Request = tuple[str, ...]
"""The survivor's id, then the ids to merge into it."""

_OPENING = b'{"event": '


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


def _sent_merge(request: Request, step: dict[str, Any]) -> SentMerge:
    verdicts = {pair_of(left, right): when for left, right, when in step.get("verdicts", ())}
    return SentMerge(request, step.get("when", ""), verdicts or None)
