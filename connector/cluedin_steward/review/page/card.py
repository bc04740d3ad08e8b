"""A case as the page shows it."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any, NamedTuple

from cluedin_steward.clock import readable
from cluedin_steward.decisions.verdicts import DIFFERENT, SAME, Pair, Verdict
from cluedin_steward.frames import text_array
from cluedin_steward.matcher.changes import EDITED, PAIRED, Change, Event, events_about
from cluedin_steward.publisher.reports.cards import SCORE_RULE, change_list, link_list, record_table
from cluedin_steward.publisher.reports.evidence import thresholds_of
from cluedin_steward.review.page.agenda import State
from cluedin_steward.review.page.batches import batch_of
from cluedin_steward.review.page.desk import Case, Desk
from cluedin_steward.review.page.findings import NO_GROUP, RunFindings

MOST_LISTED = 6


@dataclass(frozen=True)
class Companions:
    """The rest of the group that one record of a pair belongs to."""

    record: str
    count: int
    other_values: list[tuple[str, list[str]]]
    """For each fact, the values that they hold and the record does not."""


class ShownAnswer(NamedTuple):
    """The verdicts that one steward gave at one go."""

    verdict: Verdict
    """The first of them."""
    partners: dict[str, list[str]]
    """Their pairs, each under one of its records."""
    is_inside: bool
    """Whether the card shows all of their records."""
    batch: str


def card_of(desk: Desk, case: Case) -> dict[str, Any]:
    """What the template card.html needs."""
    findings, records, question = desk.findings, case.records, case.question
    is_own, is_pair = question < findings.count, len(desk.records_of(question)) == 2
    numbers = {record: number for number, record in enumerate(records, 1)}
    links = findings.links(question) if is_own else []
    links = [link for link in links if link.left_id in numbers and link.right_id in numbers]
    groups = set(map(findings.group_holding, records))
    is_grouped = len(groups) == 1 and NO_GROUP not in groups
    is_open = desk.state(question) in (State.OPEN, State.UNSURE)
    facts, url = findings.shown_facts(records), findings.summary.get("record_url")
    events = _events(findings, desk.records_of(question), findings.is_pair(question)) if is_own else []
    # The badge gives the date, unless the changes are of several runs.
    told = (
        events
        if len({event.since for event in events}) > 1
        else [each._replace(since=None) for each in events]
    )
    is_merged = desk.merges.are_merged(*records)
    gone = [record for record in records if record not in findings.row_of]
    needs_an_answer = (is_open or not is_own) and not is_merged and not gone
    lapsed = [
        pair
        for pair in desk.agenda.lapsed_about(records)
        if needs_an_answer and (is_grouped or {*pair} == {*records})
    ]
    return {
        "numbers": numbers,
        "is_open": is_open,
        "group_id": findings.group_ids[min(groups)] if is_grouped else None,
        "change": _change(findings, question, events) if is_own else None,
        "changes": change_list(records, told, findings.facts, findings.name_of),
        "set_aside": [record for record in desk.records_of(question) if record not in numbers],
        "gone": gone,
        "is_merged": is_merged,
        "table": record_table(records, facts, record_url=url, ticks=len(records) > 2),
        "has_uncompared": any(any(fact.values) for fact in facts if not fact.is_compared),
        "is_scored": any(link.rule == SCORE_RULE for link in links),
        "link_count": len(links),
        "links": link_list(records, links[:MOST_LISTED], thresholds_of(findings.job)),
        "changed_columns": list(dict.fromkeys(name for pair in lapsed for name in desk.agenda.lapsed[pair])),
        "companions": _companions(findings, records) if is_pair and not is_grouped else [],
        **_verdicts(desk, numbers, is_open),
    }


def _events(findings: RunFindings, records: list[str], is_review_pair: bool) -> list[Event]:
    """Newest first."""
    events = events_about(findings.events, text_array(records))[::-1]
    if is_review_pair:
        return [
            each
            for each in events
            if each.event == EDITED or (each.event == PAIRED and each.other in records)
        ]
    return [each for each in events if each.event != PAIRED]


def _change(findings: RunFindings, question: int, events: list[Event]) -> tuple[str, str] | None:
    """The word for the case's change, and since when."""
    if not (changes := findings.unanswered_changes[question]):
        return None
    change = Change.NEW if changes & Change.NEW else Change.CHANGED
    if change == findings.change_of[question]:
        since = findings.since
    else:
        since = (
            readable(min((event.since for event in events if event.since), default="")) or "an earlier run"
        )
    return change.word, since


def _verdicts(desk: Desk, shown: dict[str, int], is_open: bool) -> dict[str, Any]:
    """Every answer that names a record of the card, and the verdicts that settle a pair through others."""
    ledger, records = desk.ledger, list(shown)
    behind = desk.agenda.verdicts_behind(*records) if len(records) == 2 else []
    is_answered = any(not old.is_withdrawal for old in ledger.standing.among(records))
    behind = [old for old in behind if old.verdict == DIFFERENT or not (is_open or is_answered)]
    pairs = {old.pair: None for record in records for old in ledger.standing.about(record).values()}
    histories = list(filter(None, map(ledger.answers_on, pairs)))
    listed = {old.pair for old in behind[:MOST_LISTED]}
    standing = [history[-1] for history in histories if history[-1].pair not in listed]
    earlier = [old for history in histories for old in reversed(history[:-1])]
    return {"behind": behind, "answers": _answers(standing, shown), "earlier": _answers(earlier, shown)}


def _answers(verdicts: list[Verdict], shown: dict[str, int]) -> list[ShownAnswer]:
    """Those among the card's own records come first, and of those the ones that part them."""
    alike: defaultdict[tuple[object, ...], list[Verdict]] = defaultdict(list)
    for old in (old for old in verdicts if not old.is_withdrawal):
        is_inside = old.left_id in shown and old.right_id in shown
        alike[not is_inside, old.verdict == SAME, old.verdict, old.who, old.note, old.when[:10]].append(old)
    return [
        ShownAnswer(given[0], _partners([old.pair for old in given], shown), not key[0], batch_of(given[0]))
        for key, given in sorted(alike.items(), key=lambda item: item[0][:2])
    ]


def _partners(pairs: list[Pair], shown: dict[str, int]) -> dict[str, list[str]]:
    uses, partners = Counter(record for pair in pairs for record in pair), dict[str, list[str]]()
    order = {record: (-count, shown.get(record, len(shown) + 1), record) for record, count in uses.items()}
    for (*_, one), (*_, other) in sorted(sorted(map(order.__getitem__, pair)) for pair in set(pairs)):
        partners.setdefault(one, []).append(other)
    return partners


def _companions(findings: RunFindings, records: list[str]) -> list[Companions]:
    found = []
    for record in records:
        if (group := findings.group_holding(record)) != NO_GROUP:
            members = findings.members(group)
            other_values = [
                (fact.label, values)
                for fact in findings.shown_facts([record, *members])
                if fact.is_compared
                and (values := [value for value in list(dict.fromkeys(fact.as_compared()))[1:] if value])
            ]
            found.append(Companions(record, len(members) - 1, other_values))
    return found
