"""What each message from a tab does, and the screen that the tab shows next."""

import time
from collections.abc import Iterable
from dataclasses import asdict
from itertools import islice
from pathlib import Path
from typing import Any, Protocol

from flask import render_template

from cluedin_steward.decisions.fingerprint import fingerprint
from cluedin_steward.decisions.ledger import current_user
from cluedin_steward.decisions.verdicts import UNSURE, ContradictionError, Verdict
from cluedin_steward.review.page.agenda import State
from cluedin_steward.review.page.bulk_view import BulkView
from cluedin_steward.review.page.card import card_of
from cluedin_steward.review.page.desk import Case, Desk, Signature, UnseenVerdictsError, Way
from cluedin_steward.review.page.filters import Filter
from cluedin_steward.review.page.golden_card import golden_card, pick
from cluedin_steward.review.page.messages import Answered, FromTab, Look, Open, Picked, Stay, Undo
from cluedin_steward.review.page.seats import Seat, Seats
from cluedin_steward.review.page.spot_check_view import SpotCheckView
from cluedin_steward.review.page.teach_view import TeachView

Screen = dict[str, Any]

_OVERRULING = (
    "While this was open, it was decided otherwise. Nothing was saved. To overrule that, answer again."
)
_CONTRADICTING = (
    "That cannot be true together with these verdicts, so nothing was saved. Change one of them first."
)
_NOT_UNDONE = "Nothing was undone, because this has been answered again since. The later answer stands."
_PARTLY_UNDONE = "Undone, apart from what has been answered again since. The later answers stand."


class _View(Protocol):
    """A view beside the review, which chooses its own questions. Its panel has a template of its name."""

    def questions(self, chosen: Filter) -> Iterable[int]: ...

    def panel(self, chosen: Filter) -> dict[str, Any]: ...


class Screens:
    def __init__(self, desk: Desk, who: str = "", job_file: Path | None = None) -> None:
        self.desk, self.who = desk, who.strip() or current_user()
        self._seats = Seats(desk.ledger)
        self._teach, self._spot, self._bulk = TeachView(desk, job_file), SpotCheckView(desk), BulkView(desk)
        self._views: dict[str, _View] = {"teach": self._teach, "spot": self._spot, "bulk": self._bulk}

    def look(self, sent: Look) -> Screen:
        self.desk.refresh()
        return self._next(sent, sent.start, sent.way)

    def open(self, sent: Open) -> Screen:
        self.desk.refresh()
        question = sent.question
        if question is None and len(set(sent.records)) == len(sent.records) == 2:
            question = self.desk.question_about(*sent.records)
        if question is None or not self.desk.has(question):
            return self._next(sent)
        return self._screen(sent, [question], sent.records)

    def answer(self, sent: Answered) -> Screen:
        case = sent.case
        mark = self._spot.mark_for(case) if sent.view == "spot" else ""
        try:
            step = self.desk.answer(
                case, sent.answer, sent.leaving, Signature(self._who(sent), _note(sent), mark)
            )
        except (UnseenVerdictsError, ContradictionError) as error:
            # The same records stay, so that answering again means the same.
            problem = _OVERRULING if isinstance(error, UnseenVerdictsError) else _CONTRADICTING
            saved = [verdict for verdict in error.verdicts if verdict.when]
            return self._screen(sent, [case.question], case.records) | _conflict(problem, saved)
        # A group stays until each of its members has been placed.
        stays = sent.answer != UNSURE and self.desk.state(case.question) in (State.OPEN, State.UNSURE)
        screen = self._screen(sent, [case.question]) if stays else self._next(sent, case.question, "on")
        said = "Saved the split" if sent.answer == "split" else f"Saved as {sent.answer}"
        return screen | {"step": step, "said": said}

    def confirm(self, sent: FromTab) -> Screen:
        self.desk.refresh()
        step, groups = self._bulk.confirm(sent.filter, self._who(sent), _note(sent))
        return self._next(sent) | {"step": step, "said": f"Confirmed {groups:,} groups"}

    def save(self, sent: FromTab) -> Screen:
        self.desk.refresh()
        name = self._teach.save()
        return self._next(sent) | {"said": f"Saved into {name}"}

    def undo(self, sent: Undo) -> Screen:
        try:
            undone = self.desk.undo(sent.step, self._who(sent))
        except ContradictionError as error:
            saved = [old for old in error.verdicts if self.desk.ledger.standing.on(*old.pair) == old]
            return self._next(sent) | _conflict(_CONTRADICTING, saved)
        is_of_a_batch = sent.view == "bulk" and undone.taken_back
        screen = self._next(sent) if is_of_a_batch else self._screen(sent, [undone.question])
        if undone.answered_since:
            return screen | _conflict(
                _PARTLY_UNDONE if undone.taken_back else _NOT_UNDONE, undone.answered_since
            )
        return screen | {"said": "Undone"}

    def pick(self, sent: Picked) -> Screen:
        self.desk.check(sent.case)
        pick(self.desk, sent.case, sent.column, sent.record, self._who(sent))
        said = "Pick taken back" if sent.record is None else "Saved the pick"
        return self._screen(sent, [sent.case.question], sent.case.records) | {"said": said}

    def stay(self, sent: Stay) -> Screen:
        self._sit(sent, [sent.question] if sent.question is not None and self.desk.has(sent.question) else [])
        return {}

    def _who(self, sent: FromTab) -> str:
        return _one_line(sent.who) or self.who

    def _next(self, sent: FromTab, start: int | None = None, way: Way = "here") -> Screen:
        if sent.view in self._views:
            return self._screen(sent, self._views[sent.view].questions(sent.filter))
        queue = self.desk.queue(sent.filter, start, way)
        # A steward who searches, or looks back at answers, wants that case whoever else has it.
        is_dealt = sent.filter.state == "open" and not sent.filter.search
        return self._screen(sent, map(int, queue if is_dealt else queue[:1]))

    def _screen(self, sent: FromTab, candidates: Iterable[int], records: Iterable[str] = ()) -> Screen:
        question, colleague = self._sit(sent, candidates)
        case: Case | None = None if question is None else self.desk.case(question, list(records))
        counts, view = self.desk.counts(sent.filter), self._views.get(sent.view)
        html = render_template(
            "screen.html",
            view=sent.view,
            chosen=sent.filter,
            counts=counts,
            panel=view and view.panel(sent.filter),
            card=case and card_of(self.desk, case),
            golden=case and sent.shows_golden and golden_card(self.desk, case),
            question=question,
            colleague=colleague,
        )
        return {"case": case and asdict(case), "counts": counts, "html": html}

    def _sit(self, sent: FromTab, candidates: Iterable[int]) -> tuple[int | None, str | None]:
        """Take the first question that no other tab has, or else the first, and say who else has it."""
        with self._seats.by_tab() as seats:
            seats.pop(sent.tab, None)
            taken = {seat.case: seat.who for seat in seats.values()}
            keys = {question: self._key_of(question) for question in islice(candidates, len(taken) + 1)}
            if not keys:
                return None, None
            question = min(keys, key=lambda question: keys[question] in taken)
            seats[sent.tab] = Seat(keys[question], self._who(sent), time.time())
            return question, taken.get(keys[question])

    def _key_of(self, question: int) -> str:
        """A key for a question that is the same in every server, and reveals no record's id."""
        return fingerprint(["\n".join(sorted(self.desk.records_of(question)))])


def _one_line(typed: str) -> str:
    """Text as one line, without any half of an emoji that a length limit left and no file can hold."""
    return " ".join(typed.encode(errors="ignore").decode().split())


def _note(sent: FromTab) -> str:
    note = _one_line(sent.note)
    # The decisions file gives a few notes a meaning of its own, which a steward's words must not take on.
    as_verdict = Verdict("", "", UNSURE, note=note)
    return f'"{note}"' if as_verdict.is_withdrawal or as_verdict.passed_on_from else note


def _conflict(problem: str, verdicts: list[Verdict]) -> Screen:
    return {"problem": problem, "conflict": render_template("conflict.html", verdicts=verdicts)}
