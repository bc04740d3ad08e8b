"""What a tab sends to the server, what each message does, and the screen that the tab shows next."""

import secrets
import shutil
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Any, Literal, NamedTuple

from flask import render_template
from pydantic import TypeAdapter

from cluedin_steward.decisions.ledger import Ledger
from cluedin_steward.decisions.seen import fingerprint
from cluedin_steward.decisions.verdicts import UNSURE, ContradictionError, Verdict
from cluedin_steward.errors import InputError, StewardError
from cluedin_steward.review.card import UnseenPickError, card_of, golden_card, pick
from cluedin_steward.review.filters import Filter
from cluedin_steward.review.sample_views import BulkView, MissedView, SpotCheckView
from cluedin_steward.review.session import Answer, Case, ReviewSession, Signature, UnseenVerdictsError, Way
from cluedin_steward.review.teach_view import TeachView
from cluedin_steward.runtime.wording import counted, readable


@dataclass(frozen=True, kw_only=True)
class FromTab:
    tab: str = ""
    session_id: str = ""
    """Of the screen that the tab shows. Questions have their numbers only within one session."""
    who: str = ""
    is_signed_in: bool = False
    """Set by the server, when a proxy has vouched for the name."""
    note: str = ""
    view: Literal["review", "teach", "spot", "missed", "bulk"] = "review"
    shows_golden: bool = False
    batch: str = ""
    filter: Filter = field(default_factory=Filter)


@dataclass(frozen=True, kw_only=True)
class Look(FromTab):
    """Show the next case of the view."""

    start: int | None = None
    way: Way = "here"


@dataclass(frozen=True, kw_only=True)
class Open(FromTab):
    """Show these records of a question, or else this pair."""

    question: int | None = None
    records: list[str] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Answered(FromTab):
    case: Case
    answer: Answer
    leaving: list[str] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Picked(FromTab):
    """A value for the golden record, or with no record the end of an earlier pick."""

    case: Case
    column: str
    record: str | None = None
    entity: int = 0
    """Which of the case's golden records loses its pick."""


@dataclass(frozen=True, kw_only=True)
class Undo(FromTab):
    step: int


@dataclass(frozen=True, kw_only=True)
class TakeBack(FromTab):
    name: str


@dataclass(frozen=True, kw_only=True)
class Stay(FromTab):
    """Keep the tab's lease on its case, or with no question give it up."""

    question: int | None = None


Screen = dict[str, Any]

_OVERRULING = "That goes against these verdicts, so nothing was saved. To overrule that, answer again."
_CONTRADICTING = (
    "That cannot be true together with these verdicts, so nothing was saved. Change one of them first."
)
_ANSWERED_SINCE = (
    "Your answer is taken back, but this has been answered again since. The later answer stands."
)
_MERGED = (
    "{}hese records have been merged in CluedIn, so their verdicts stay. To part them, undo the merge there. "
    "The next sync then asks about them again."
)
_TOO_LATE_TO_UNDO = "That answer came before a restart, or under another sign-in. Change it under Decided."
_MOST_RECORDS_NAMED = 3


class Screens:
    def __init__(self, session: ReviewSession, job_file: Path | None = None) -> None:
        self.session, self.session_id = session, session.findings.run_key + secrets.token_hex(8)
        self._leases = Leases(session.ledger)
        self._teach = TeachView(session, job_file)
        self._checks: dict[str, SpotCheckView | MissedView] = {
            "spot": SpotCheckView(session),
            "missed": MissedView(session),
        }

    def look(self, sent: Look) -> Screen:
        self.session.refresh()
        return self._next(sent, sent.start, sent.way)

    def open(self, sent: Open) -> Screen:
        self.session.refresh()
        question = sent.question
        if question is None and len(set(sent.records)) == len(sent.records) == 2:
            question = self.session.question_about(*sent.records)
        if question is None or not self.session.has(question):
            return self._next(sent)
        return self._screen(sent, [question], sent.records)

    def answer(self, sent: Answered) -> Screen:
        case = sent.case
        number = self._teach.number_for(case.records) if sent.view == "teach" else ""
        signature = Signature(_who(sent), _note(sent), self._mark_for(sent, case.records), number)
        try:
            step = self.session.answer(case, sent.answer, sent.leaving, signature)
        except (UnseenVerdictsError, ContradictionError) as error:
            # The same records stay, so that answering again means the same.
            is_warned = isinstance(error, UnseenVerdictsError)
            screen = self._screen(sent, [case.question], case.records, is_warned or None)
            saved = [verdict for verdict in error.verdicts if verdict.when]
            return screen | _conflict(_OVERRULING if is_warned else _CONTRADICTING, saved)
        # A group stays until each of its members has been placed.
        stays = sent.answer != UNSURE and self.session.is_open(case.question)
        screen = self._screen(sent, [case.question]) if stays else self._next(sent, case.question, "on")
        said = "Saved the split" if sent.answer == "split" else f"Saved as {sent.answer}"
        return screen | {"step": step, "said": said}

    def confirm(self, sent: FromTab) -> Screen:
        self.session.refresh()
        bulk = BulkView(self.session, sent.batch, sent.filter)
        step, groups = bulk.confirm(_who(sent), _note(sent))
        screen = self._next(replace(sent, batch=bulk.name))
        return screen | {"step": step, "said": f"Confirmed {counted(groups, 'group')}"}

    def take_back(self, sent: TakeBack) -> Screen:
        step, withdrawn, merged = self.session.take_back(sent.name, _who(sent))
        screen = self._next(sent) | ({"step": step} if withdrawn else {})
        return screen | (_merged(merged, bool(withdrawn)) if merged else {"said": f"Took back {sent.name}"})

    def save(self, sent: FromTab) -> Screen:
        self.session.refresh()
        name = self._teach.save()
        return self._next(sent) | {"said": f"Saved into {name}"}

    def by_company(self, sent: FromTab) -> Screen:
        return {"said": f"Saved into {self._teach.save_entity('company')}"} | self._next(sent)

    def by_site(self, sent: FromTab) -> Screen:
        return {"said": f"Saved into {self._teach.save_entity('site')}"} | self._next(sent)

    def undo(self, sent: Undo) -> Screen:
        if not self.session.undo_log.has(sent.step, sent.who if sent.is_signed_in else None):
            return self._next(sent) | {"problem": _TOO_LATE_TO_UNDO}
        try:
            undone = self.session.undo(sent.step, _who(sent))
        except ContradictionError as error:
            saved = [old for old in error.verdicts if self.session.ledger.standing.on(*old.pair) == old]
            return self._next(sent) | _conflict(_CONTRADICTING, saved)
        question = undone.step.question
        screen = self._next(sent) if question is None else self._screen(sent, [question])
        if undone.merged:
            return screen | _merged(undone.merged, undone.taken_back > 0)
        if undone.answered_since:
            return screen | _conflict(_ANSWERED_SINCE, undone.answered_since)
        if undone.step.picks:
            return screen | {"said": "Pick undone"}
        return screen | {"said": "Undone" if undone.taken_back else "That was undone already"}

    def pick(self, sent: Picked) -> Screen:
        self.session.refresh()
        self.session.check(case := sent.case)
        try:
            step = pick(self.session, case, sent.entity, sent.column, sent.record, _who(sent))
            outcome = {"step": step, "said": "Pick taken back" if sent.record is None else "Saved the pick"}
        except UnseenPickError as error:
            outcome = {"problem": str(error)}
        return self._screen(sent, [case.question], case.records) | outcome

    def stay(self, sent: Stay) -> Screen:
        self._claim(
            sent, [sent.question] if sent.question is not None and self.session.has(sent.question) else []
        )
        return {}

    def _view(self, sent: FromTab) -> BulkView | TeachView | SpotCheckView | MissedView | None:
        """A view beside the review chooses its own `questions`. Its `panel` has a template of its name."""
        if sent.view == "bulk":
            return BulkView(self.session, sent.batch, sent.filter)
        return self._teach if sent.view == "teach" else self._checks.get(sent.view)

    def _mark_for(self, sent: FromTab, records: list[str]) -> str:
        return self._checks[sent.view].mark_for(records) if sent.view in self._checks else ""

    def _next(self, sent: FromTab, start: int | None = None, way: Way = "here") -> Screen:
        if view := self._view(sent):
            return self._screen(sent, view.questions())
        queue = self.session.queue(sent.filter, start, way)
        # A steward who searches, or looks back at answers, wants that case whoever else has it.
        is_shared_out = sent.filter.state == "open" and not sent.filter.search
        return self._screen(sent, map(int, queue if is_shared_out else queue[:1]))

    def _screen(
        self,
        sent: FromTab,
        candidates: Iterable[int],
        records: Sequence[str] = (),
        is_warned: bool | None = None,
    ) -> Screen:
        session, (question, colleague) = self.session, self._claim(sent, candidates)
        # An earlier verdict would sway the answer to a spot check.
        is_blind = question is not None and bool(self._mark_for(sent, session.records_of(question)))
        is_warned = is_warned or (False if is_blind else None)
        case = None if question is None else session.case(question, records, is_warned)
        counts, view = session.counts(sent.filter), self._view(sent)
        html = render_template(
            "screen.html",
            view=sent.view,
            chosen=sent.filter,
            counts=counts,
            panel=view and view.panel(),
            searched=None if view else self._searched(sent.filter.search.strip()),
            card=case and card_of(session, case),
            golden=case and sent.shows_golden and not is_blind and golden_card(session, case),
            is_blind=is_blind,
            since=session.findings.since,
            question=question,
            colleague=colleague,
        )
        return {
            "case": case and asdict(case),
            "counts": counts,
            "left": "" if sent.filter.is_narrowed else session.left(),
            "batch": view.name if isinstance(view, BulkView) else "",
            "session_id": self.session_id,
            "run": f"{session.findings.summary.get('source', '')}, {readable(session.findings.started)}",
            "rules": session.findings.rules,
            "signed_in": sent.who if sent.is_signed_in else None,
            "html": html,
        }

    def _searched(self, search: str) -> dict[str, Any] | None:
        """What a search finds besides the cases that the filters show."""
        if not search:
            return None
        findings, rows = self.session.findings, self.session.search.unlinked(search)
        return {
            "unlinked": [findings.ids[row] for row in rows[:_MOST_RECORDS_NAMED]],
            "unlinked_count": len(rows),
            "is_in_a_case": self.session.admitted(Filter(search=search)).any(),
            "covers_all": len(findings.ids) >= findings.summary.get("records", 0),
        }

    def _claim(self, sent: FromTab, candidates: Iterable[int]) -> tuple[int | None, str | None]:
        """Take the first question that no other tab has, or else the first, and say who else has it."""
        with self._leases.by_tab() as leases:
            leases.pop(sent.tab, None)
            taken = {lease.case: lease.who for lease in leases.values()}
            keys = {question: self._key_of(question) for question in islice(candidates, len(taken) + 1)}
            if not keys:
                return None, None
            question = min(keys, key=lambda question: keys[question] in taken)
            leases[sent.tab] = Lease(keys[question], _one_line(sent.who), time.time())
            return question, taken.get(keys[question])

    def _key_of(self, question: int) -> str:
        """A key for a question that is the same in every server, and reveals no record's id."""
        return fingerprint(["\n".join(sorted(self.session.records_of(question)))])


def _one_line(typed: str) -> str:
    """Text as one line, without any half of an emoji that a length limit left and no file can hold."""
    return " ".join(typed.encode(errors="ignore").decode().split())


def _who(sent: FromTab) -> str:
    if not (who := _one_line(sent.who)):
        raise InputError("Nothing was saved. Type your name at the top right, and then answer again.")
    return who


def _note(sent: FromTab) -> str:
    note = _one_line(sent.note)
    # The decisions file gives a few notes a meaning of its own, which a steward's words must not take on.
    as_verdict = Verdict("", "", UNSURE, note=note)
    has_a_meaning = as_verdict.is_withdrawal or as_verdict.is_in_bulk or as_verdict.passed_on_from
    return f'"{note}"' if has_a_meaning else note


def _merged(verdicts: list[Verdict], has_others: bool) -> Screen:
    return _conflict(_MERGED.format("The rest is taken back, but t" if has_others else "T"), verdicts)


def _conflict(problem: str, verdicts: list[Verdict]) -> Screen:
    return {"problem": problem, "conflict": render_template("conflict.html", verdicts=verdicts)}


# Which case each open tab has, so that stewards on one decisions file are given different ones.
#
# The leases are kept in a file beside the decisions, because each steward may run a server of their own.


# A tab renews its lease three times a minute, or once a minute while the browser holds it in the background.
_SECONDS_KEPT = 150


class Lease(NamedTuple):
    case: str
    who: str
    since: float


_LEASES = TypeAdapter(dict[str, Lease])


class Leases:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger, self._decisions = ledger, ledger.path.resolve()
        # Under the name that the servers of earlier releases use too.
        self._path = self._decisions.with_name(f".{self._decisions.name}.seats")
        self._by_tab: dict[str, Lease] = {}
        self._is_saved = True

    @contextmanager
    def by_tab(self) -> Iterator[dict[str, Lease]]:
        """The leases, to read and change. Without a usable file, this server's tabs still take turns."""
        with ExitStack() as stack:
            with suppress(OSError, ValueError, StewardError):
                stack.enter_context(self._ledger.locked())
                if self._is_saved:
                    self._by_tab = _LEASES.validate_json(self._path.read_bytes())
            now = time.time()
            self._by_tab = {
                tab: lease for tab, lease in self._by_tab.items() if abs(now - lease.since) < _SECONDS_KEPT
            }
            yield self._by_tab
            self._is_saved = False
            with suppress(OSError):
                self._save()
                self._is_saved = True

    def _save(self) -> None:
        if not self._path.exists():
            self._path.touch(0o600)
            shutil.copymode(self._decisions, self._path)
        self._path.write_bytes(_LEASES.dump_json(self._by_tab))
