"""One run's questions and one decisions file, shared by every open tab."""

import secrets
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import combinations, product
from typing import Literal

import numpy as np

from cluedin_steward.columns.frames import Flags, text_frame
from cluedin_steward.decisions.audit import audits_beside, past_merges
from cluedin_steward.decisions.ledger import Ledger
from cluedin_steward.decisions.seen import fingerprint, fingerprints, pack
from cluedin_steward.decisions.verdicts import (
    DIFFERENT,
    SAME,
    UNSURE,
    Pair,
    Pick,
    SentMerge,
    Standing,
    Verdict,
    is_earlier,
)
from cluedin_steward.errors import InputError
from cluedin_steward.publisher.reports.record_search import NOT_FOUND
from cluedin_steward.review.agenda import Agenda, OtherCases, State, undecided_members
from cluedin_steward.review.batches import Batches
from cluedin_steward.review.filters import Filter, QuestionSearch
from cluedin_steward.review.findings import NO_GROUP, RunFindings
from cluedin_steward.runtime.wording import counted

Answer = Literal["same", "different", "unsure", "split"]
Way = Literal["here", "on", "back"]


@dataclass(frozen=True)
class Case:
    """A question as a tab shows it. An answer is about these records and no others."""

    question: int
    records: list[str]
    verdicts_known: int
    """A checksum of the verdicts that the steward knows of, and so may overrule."""
    picks_known: list[str] = field(default_factory=list)
    values_seen: str = ""
    """A fingerprint of the records, by which a later run tells whether an answer is still about them."""


@dataclass(frozen=True)
class Signature:
    """What each verdict of an answer bears."""

    who: str = ""
    note: str = ""
    spot_check: str = ""
    question_number: str = ""


_UNSIGNED = Signature()


class UnseenVerdictsError(InputError):
    """An answer would overrule verdicts that its steward may not have seen."""

    def __init__(self, verdicts: Iterable[Verdict]) -> None:
        super().__init__("These records have been decided otherwise. Nothing was saved.")
        self.verdicts = tuple(verdicts)


class Merges:
    """Which records `steward merge` has made one, also while the page was open."""

    def __init__(self, findings: RunFindings, ledger: Ledger) -> None:
        self._findings, self._ledger = findings, ledger
        self._stamp: object = None
        # The run asks about the pairs that an undone merge has parted.
        asked = {record for pair in findings.suspended for record in findings.records_of(pair)}
        merged_away = past_merges(ledger, audits_beside(ledger)).merged_away if asked else {}
        self._undone: dict[str, list[SentMerge]] = {}
        """By each record that they or their verdicts name."""
        for merge in (merge for record in asked for merge in merged_away.get(record, ())):
            if not is_earlier(findings.started, merge.when):
                for record in set(merge.ids).union(*(merge.verdicts or ())):
                    self._undone.setdefault(record, []).append(merge)
        self._joined = Standing()

    def was_undone(self, verdict: Verdict) -> bool:
        """Whether the run has set the verdict aside, because the merge that followed it was undone."""
        return any(
            merge.followed(verdict) for record in verdict.pair for merge in self._undone.get(record, ())
        )

    def are_merged(self, *records: str) -> bool:
        """Whether any two are. A merge that is still on its way counts, as it cannot be called back."""
        return len(list(self._joined.same_sets(records))) < len(records)

    def refresh(self) -> None:
        files = self._ledger.path.parent.glob("*.jsonl")
        stamp = len(self._ledger.merge_notes), sorted((file, file.stat().st_size) for file in files)
        if stamp == self._stamp:
            return
        audits = audits_beside(self._ledger)
        done = past_merges(self._ledger, audits).merged_away.items()
        links = [
            (record, merge.ids[0])
            for record, merges in done
            for merge in merges
            if not self._is_back(record, merge)
        ]
        sent = (request for audit in audits for request in audit.requests("sending", "queued", "held"))
        links += [(record, request[0]) for request in sent for record in request[1:]]
        self._stamp, self._joined = stamp, Standing(Verdict(*link, SAME) for link in links)

    def _is_back(self, record: str, merge: SentMerge) -> bool:
        is_in_a_later_run = record in self._findings.row_of and is_earlier(merge.when, self._findings.started)
        return is_in_a_later_run or merge in self._undone.get(record, ())


@dataclass(frozen=True)
class Step:
    question: int | None
    verdicts: list[Verdict] = field(default_factory=list)
    picks: list[Pick] = field(default_factory=list)

    @property
    def who(self) -> str:
        return self.verdicts[-1].who if self.verdicts else self.picks[-1].who if self.picks else ""


@dataclass(frozen=True)
class Undone:
    step: Step
    taken_back: int
    """The verdicts of the step that stood until now."""
    answered_since: list[Verdict]
    """Later verdicts on the step's pairs, which were left standing."""
    merged: list[Verdict]
    """The step's verdicts that stay, because their records have been merged."""


class UndoLog:
    """Answers and picks as steps that can be undone, without taking back what anyone else has said."""

    def __init__(self, ledger: Ledger, merges: Merges) -> None:
        self._ledger, self._merges = ledger, merges
        self._steps: dict[int, Step] = {}

    def keep(self, step: Step) -> int:
        """Returns the number with which to undo it. No other tab or later start comes to that number."""
        # JavaScript's numbers hold 53 bits.
        self._steps[number := secrets.randbits(52)] = step
        return number

    def has(self, number: int, who: str | None = None) -> bool:
        step = self._steps.get(number)
        return step is not None and (who is None or step.who == who)

    def take_over(self, earlier: "UndoLog", renumbered: Callable[[int], int | None]) -> None:
        """Keep the steps that were taken on an earlier run, whose questions had other numbers."""
        for number, step in earlier._steps.items():
            question = None if step.question is None else renumbered(step.question)
            self._steps[number] = replace(step, question=question)

    def undo(self, number: int, who: str) -> Undone:
        """Belongs inside the ledger's lock."""
        step, ledger = self._steps[number], self._ledger
        merged = dict.fromkeys(self.merged(step.verdicts))
        answers = {given: ledger.answers_on(given.pair) for given in step.verdicts if given not in merged}
        last = {given: known[-1] for given, known in answers.items() if given in known}
        ledger.undo(last, who)
        if step.picks:
            ledger.add_picks([pick.withdrawal(who)._replace(undoes=pick.when) for pick in step.picks])
        later = [stands for given, stands in last.items() if stands != given]
        return Undone(step, len(last) - len(later), later, list(merged))

    def merged(self, verdicts: list[Verdict]) -> list[Verdict]:
        return [old for old in verdicts if old.verdict == SAME and self._merges.are_merged(*old.pair)]


class ReviewSession:
    """Asks one run's questions and saves the answers. It is not safe for several threads at once."""

    def __init__(self, findings: RunFindings, ledger: Ledger) -> None:
        self.findings, self.ledger = findings, ledger
        ledger.prepare()
        self.merges, self.batches = Merges(findings, ledger), Batches(findings, ledger)
        self.undo_log, self.agenda = UndoLog(ledger, self.merges), Agenda(findings, self.merges.was_undone)
        self._others = OtherCases(findings, ledger, self.agenda)
        self.search = QuestionSearch(findings, self.agenda, self._others, self.batches)
        self._history: list[Verdict] = []
        self._taken_in = 0
        self._catch_up()

    def refresh(self) -> None:
        self.ledger.refresh()
        self._catch_up()

    def has(self, question: int) -> bool:
        return 0 <= question < self.findings.count + len(self._others.records)

    def records_of(self, question: int) -> list[str]:
        place = question - self.findings.count
        return self.findings.records_of(question) if place < 0 else self._others.records[place]

    def question_about(self, one: str, other: str) -> int:
        question = self.findings.review_pair_of(one, other)
        return self._others.question_about([one, other]) if question is None else question

    def question_of(self, records: Sequence[str]) -> int | None:
        """The question that shows these records, if this run has them all and can show them together."""
        findings = self.findings
        if len(set(records)) < max(len(records), 2) or not all(id in findings.row_of for id in records):
            return None
        group, *others = set(map(findings.group_holding, records))
        if not others and group != NO_GROUP and (records[2:] or findings.group_sizes[group] == 2):
            return findings.pair_count + group
        return None if records[2:] else self.question_about(*records)

    def state(self, question: int) -> State:
        place = question - self.findings.count
        return State(self.agenda.states[question] if place < 0 else self._others.states[place])

    def is_open(self, question: int) -> bool:
        """Whether it still needs an answer. One that a steward was unsure of does."""
        return self.state(question) in (State.OPEN, State.UNSURE)

    def admitted(self, chosen: Filter) -> Flags:
        """Which questions pass the filter, in whatever state they are."""
        return self.search.fits(chosen) != NOT_FOUND

    def counts(self, chosen: Filter) -> dict[str, int]:
        """How many of the questions that pass the filter's other parts are in each state."""
        admitted, states = self.admitted(chosen), self._states()
        return {
            state.name.lower(): int(np.count_nonzero(admitted & (states == state.value))) for state in State
        }

    def left(self) -> str:
        """What is to do, of the pairs to review and the groups that the run has counted."""
        parts = np.split(self.agenda.states == State.OPEN.value, [self.findings.pair_count])
        return " and ".join(
            f"{np.count_nonzero(is_open):,} of {counted(len(is_open), kind)}"
            for kind, is_open in zip(("pair", "group"), parts, strict=True)
        )

    def queue(self, chosen: Filter, start: int | None = None, way: Way = "here") -> np.ndarray:
        """The questions that pass the filter, best fit first, from `start` on and going round at the end."""
        fits = self.search.fits(chosen)
        passing = np.flatnonzero((fits != NOT_FOUND) & (self._states() == State[chosen.state.upper()].value))
        order = np.sort(fits[passing] * np.int64(len(fits)) + passing) if chosen.search else passing
        place = 0
        if start is not None and self.has(start):
            key = int(fits[start]) * len(fits) + start if chosen.search else start
            place = int(np.searchsorted(order, key, "right" if way == "on" else "left"))
        questions = np.roll(order % len(fits) if chosen.search else order, -place)
        return questions[::-1] if way == "back" else questions

    def case(self, question: int, records: Sequence[str] = (), is_warned: bool | None = None) -> Case:
        """Unless `records` says which to show, those of a group that have been split off are set aside.

        A steward who opens a decided case has come for its verdicts. In any other they are easily missed,
        so the first answer that goes against them is refused. After that the steward `is_warned`.
        It is False for a card that hides the verdicts.
        """
        members = self.records_of(question)
        if not (len(set(records)) == len(records) > 1 and set(records) <= set(members)):
            records = undecided_members(members, self.agenda.standing) or members
        known = [] if is_warned is False else self.verdicts_about(records)
        if not is_warned and self.is_open(question):
            known = [old for old in known if old.pair in self.agenda.lapsed]
        picks = self.ledger.picks_as_given
        region = set(self.agenda.region_of(records) if picks else ())
        picks_known = [pick_key(pick) for pick in picks if pick.record_id in region]
        seen = fingerprint([" ".join(self._fingerprints(records))])
        return Case(question, list(records), _checksum(known), picks_known, seen)

    def verdicts_about(self, records: Sequence[str]) -> list[Verdict]:
        """Those that stand and name one of the records, and those that join or part a pair through others."""
        about = [old for record in records for old in self.ledger.standing.about(record).values()]
        behind = self.agenda.verdicts_behind(*records) if len(records) == 2 else []
        return [old for old in dict.fromkeys(about + behind) if not old.is_withdrawal]

    def check(self, case: Case, ticked: Sequence[str] = ()) -> None:
        """Refuse a case that no tab can have been shown."""
        is_asked = self.has(case.question) and self.case(case.question, case.records).records == case.records
        if not is_asked or not set(ticked) <= set(case.records):
            raise InputError("These records are not a question of this run. Reload the page.")

    def answer(self, case: Case, answer: Answer, leaving: list[str], signature: Signature = _UNSIGNED) -> int:
        """Put the answer's verdicts on disk. Returns the number with which to undo it."""
        self.check(case, leaving)
        with self._writing():
            verdicts = self._verdicts_of(case, answer, leaving, signature)
            self._refuse_overruling_unseen(case, verdicts)
            return self._write(case.question, verdicts)

    def confirm(self, questions: np.ndarray, signature: Signature) -> tuple[int, int]:
        """Confirm those of these groups that are still untouched, as one step. Returns it and their count."""
        with self._writing():
            if not (groups := self.untouched(questions).tolist()):
                raise InputError("These groups have all been answered in the meantime.")
            pairs: list[Pair] = []
            for question in groups:
                first, *others = self.ledger.standing.same_sets(self.records_of(question))
                pairs += [(first[0], other[0]) for other in others]
            return self._write(None, self._signed(pairs, SAME, signature)), len(groups)

    def take_back(self, batch: str, who: str) -> tuple[int, list[Verdict], list[Verdict]]:
        """Withdraw a batch. Returns the step, the verdicts withdrawn, and those of merged records."""
        with self._writing():
            if not (verdicts := list(self.batches.confirmed.get(batch, {}).values())):
                raise InputError("No verdict of this batch stands any more.")
            merged = dict.fromkeys(self.undo_log.merged(verdicts))
            ending = [old for old in verdicts if old not in merged]
            step = self._write(None, [old.withdrawal()._replace(who=who) for old in ending])
            return step, ending, list(merged)

    def untouched(self, questions: np.ndarray) -> np.ndarray:
        """Those of the run's open groups that no steward has doubted, or confirmed as they no longer are."""
        groups = questions[(questions >= self.findings.pair_count) & (questions < self.findings.count)]
        is_touched = self.agenda.is_doubted[groups] | self.agenda.has_lapsed[groups]
        return groups[(self.agenda.states[groups] == State.OPEN) & ~is_touched]

    def undo(self, step: int, who: str = "") -> Undone:
        with self._writing():
            return self.undo_log.undo(step, who)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        """Holds the file's lock. Takes in what others have written first, and our own rows afterwards."""
        with self.ledger.locked():
            self._catch_up()
            yield
            self._catch_up()

    def _write(self, question: int | None, verdicts: list[Verdict]) -> int:
        # Agreement is written too, or the first steward's undo would take the second one's answer with it.
        return self.undo_log.keep(Step(question, self.ledger.add(verdicts, repeating=True)))

    def _states(self) -> np.ndarray:
        return np.concatenate([self.agenda.states, self._others.states])

    def _verdicts_of(
        self, case: Case, answer: Answer, leaving: list[str], signature: Signature
    ) -> list[Verdict]:
        if answer == "split":
            return self._signed(_pairs_to_split(leaving, case.records), DIFFERENT, signature)
        pairs = _pairs_to_judge(answer, case.records, self.ledger.standing)
        # The card of a pair lists the verdicts that keep its two sides apart, and says that Same ends them.
        behind = self.agenda.verdicts_behind(*case.records) if answer == SAME and not case.records[2:] else []
        ended = [old.withdrawal()._replace(who=signature.who) for old in behind if old.verdict == DIFFERENT]
        return self._signed(pairs, answer, signature) + ended

    def _signed(self, pairs: list[Pair], verdict: str, signature: Signature) -> list[Verdict]:
        records = list({record for pair in pairs for record in pair if record in self.findings.row_of})
        seen_of = dict(zip(records, self._fingerprints(records), strict=True))
        packed = pack(self.findings.seen_columns)
        signed = Verdict("", "", verdict, seen_columns=packed)._replace(**vars(signature))
        return [
            signed._replace(
                left_id=left,
                right_id=right,
                left_seen=seen_of.get(left, ""),
                right_seen=seen_of.get(right, ""),
            )
            for left, right in pairs
        ]

    def _fingerprints(self, records: Sequence[str]) -> list[str]:
        return fingerprints(text_frame(self.findings.values(records)), self.findings.seen_columns).to_pylist()

    def _refuse_overruling_unseen(self, case: Case, verdicts: list[Verdict]) -> None:
        overruled = [
            old
            for new in verdicts
            if (old := self.ledger.standing.on(*new.pair)) and old.verdict not in (new.verdict, UNSURE)
        ]
        have_lapsed = all(old.pair in self.agenda.lapsed for old in overruled)
        enough = (
            self.case(case.question, case.records, is_warned)
            for is_warned in {True, None if have_lapsed else True}
        )
        if overruled and all(case.verdicts_known != known.verdicts_known for known in enough):
            raise UnseenVerdictsError(dict.fromkeys(overruled))

    def _catch_up(self) -> None:
        self.merges.refresh()
        if self.ledger.history is self._history:
            new = self._history[self._taken_in :]
            touched = self.agenda.update(new)
        else:
            self._history = new = self.ledger.history
            self.batches.forget_verdicts()
            touched = self.agenda.start_again(self.ledger.standing)
        self._taken_in = len(self._history)
        self._others.take_in(touched)
        self.batches.take_in(new)


def pick_key(pick: Pick) -> str:
    return f"{pick.when} {pick.subject}"


def _checksum(verdicts: list[Verdict]) -> int:
    return sum(zlib.crc32(repr(verdict).encode(errors="replace")) for verdict in verdicts) % (1 << 32)


# The verdicts that a steward's answer about the records on the page stands for.


# A split writes a verdict for each pair across it, and those grow with the square of a group.
_MOST_VERDICTS = 5000


def _pairs_to_judge(verdict: str, shown: list[str], standing: Standing) -> list[Pair]:
    """The pairs that get `verdict` when it is given to all the records shown."""
    if verdict == DIFFERENT:
        _limit(len(shown) * (len(shown) - 1) // 2)
        return list(combinations(shown, 2))
    if len(shown) == 2:
        return [(shown[0], shown[1])]
    earlier = standing.among(shown)
    first, *others = (members[0] for members in Standing(earlier).same_sets(shown))
    if verdict == SAME:
        # Earlier verdicts are given again, to overrule them or to record the values as they are now.
        again = [(old.left_id, old.right_id) for old in earlier if not old.is_withdrawal]
        return [(first, other) for other in others] + again
    undecided = (other for other in others if other not in standing.linked(first, DIFFERENT))
    if other := next(undecided, None):
        # Doubt about a newcomer leaves the verdicts on the rest of its group alone.
        return [(first, other)]
    return [(old.left_id, old.right_id) for old in earlier if old.verdict != UNSURE]


def _pairs_to_split(leaving: list[str], shown: list[str]) -> list[Pair]:
    """Each leaving record with each one that stays. With fewer, a rule could take one of those along."""
    gone = set(leaving)
    staying = [record for record in shown if record not in gone]
    if not leaving or not staying:
        raise InputError("Tick the records that do not belong with the others, but not all of them.")
    _limit(len(leaving) * len(staying))
    return list(product(leaving, staying))


def _limit(verdicts: int) -> None:
    if verdicts > _MOST_VERDICTS:
        raise InputError(
            f"That would take {verdicts:,} verdicts, and one answer may take {_MOST_VERDICTS:,}. "
            "Split off fewer records at a time, or have the rule behind this group made stricter."
        )
