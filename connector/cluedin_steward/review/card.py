"""A case as the page shows it."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any, NamedTuple

from cluedin_steward.columns.frames import text_array
from cluedin_steward.decisions.verdicts import DIFFERENT, SAME, Pair, Pick, Verdict
from cluedin_steward.errors import InputError
from cluedin_steward.golden.golden_tables import (
    GoldenValue,
    pick_value,
    picks_in,
    preview_golden,
    withdraw_pick,
)
from cluedin_steward.matcher.changes import EDITED, PAIRED, Change, Event, events_about
from cluedin_steward.matcher.links import SCORE
from cluedin_steward.publisher.reports.cards import (
    change_list,
    link_list,
    record_table,
    thresholds_of,
)
from cluedin_steward.review.batches import batch_of
from cluedin_steward.review.findings import NO_GROUP, RunFindings
from cluedin_steward.review.session import Case, ReviewSession, Step, pick_key
from cluedin_steward.runtime.wording import readable

# Of links and of verdicts, so that the records stay in view. The rest are counted.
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


def card_of(session: ReviewSession, case: Case) -> dict[str, Any]:
    """What the template card.html needs."""
    findings, records, question = session.findings, case.records, case.question
    is_of_the_run, is_pair = question < findings.count, len(session.records_of(question)) == 2
    numbers = {record: number for number, record in enumerate(records, 1)}
    links = findings.links(question) if is_of_the_run else []
    links = [link for link in links if link.left_id in numbers and link.right_id in numbers]
    groups = set(map(findings.group_holding, records))
    is_grouped = len(groups) == 1 and NO_GROUP not in groups
    is_open = session.is_open(question)
    facts, url = findings.shown_facts(records), findings.summary.get("record_url")
    events = (
        _events(findings, session.records_of(question), findings.is_pair(question)) if is_of_the_run else []
    )
    # The badge gives the date, unless the changes are of several runs.
    are_dated = len({event.since for event in events}) > 1
    listed = events if are_dated else [event._replace(since=None) for event in events]
    is_merged = session.merges.are_merged(*records)
    gone = [record for record in records if record not in findings.row_of]
    needs_an_answer = (is_open or not is_of_the_run) and not is_merged and not gone
    lapsed = [
        pair
        for pair in session.agenda.lapsed_about(records)
        if needs_an_answer and (is_grouped or {*pair} == {*records})
    ]
    return {
        "numbers": numbers,
        "is_open": is_open,
        "group_id": findings.group_ids[min(groups)] if is_grouped else None,
        "change": _change(findings, question, events) if is_of_the_run else None,
        "changes": change_list(records, listed, findings.facts, findings.name_of),
        "set_aside": [record for record in session.records_of(question) if record not in numbers],
        "gone": gone,
        "is_merged": is_merged,
        "table": record_table(records, facts, record_url=url, ticks=len(records) > 2),
        "has_uncompared": any(any(fact.values) for fact in facts if not fact.is_compared),
        "is_scored": any(link.rule == SCORE for link in links),
        "link_count": len(links),
        "links": link_list(records, links[:MOST_LISTED], thresholds_of(findings.job)),
        "changed_columns": list(
            dict.fromkeys(name for pair in lapsed for name in session.agenda.lapsed[pair])
        ),
        "companions": _companions(findings, records) if is_pair and not is_grouped else [],
        **_verdicts(session, numbers, is_open),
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
        return change.word, findings.since
    first = min((event.since for event in events if event.since), default="")
    return change.word, readable(first) or "an earlier run"


def _verdicts(session: ReviewSession, shown: dict[str, int], is_open: bool) -> dict[str, Any]:
    """Every answer that names a record of the card, and the verdicts that settle a pair through others."""
    ledger, records = session.ledger, list(shown)
    behind = session.agenda.verdicts_behind(*records) if len(records) == 2 else []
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


# The golden records that a case would make, with the values that a steward may pick instead.


# A card is read at a glance, so a large group shows only so much.
_MOST_VALUES_OFFERED = 12
_MOST_ENTITIES_SHOWN = 4


class UnseenPickError(InputError):
    """A pick would outrank one that came after its case was shown."""


@dataclass(frozen=True)
class GoldenRow:
    column: str
    label: str
    chosen: GoldenValue
    offered: dict[str | None, str]
    """The column's values, each with a record that holds it. No pick changes their order."""
    pick: Pick | None


def golden_card(session: ReviewSession, case: Case) -> dict[str, Any]:
    """What the template golden.html needs."""
    entities = _entities(session, case)
    try:
        shown = [(records, _rows(session, records)) for records in entities[:_MOST_ENTITIES_SHOWN]]
    except InputError as error:
        return {"problem": str(error)}
    return {"entities": shown, "more": len(entities) - len(shown)}


def pick(session: ReviewSession, case: Case, entity: int, column: str, record: str | None, who: str) -> int:
    """Pick the record's value of the column, or with no record end the pick. Returns the step."""
    entities = _entities(session, case)
    if record is not None:
        entity = next((number for number, records in enumerate(entities) if record in records), -1)
    sources = session.findings.golden_rules.sources_of(column)
    if not 0 <= entity < len(entities) or sources[0][0] not in session.findings.records.column_names:
        raise InputError("That value is no longer one of this case. Reload the page.")
    records, picks = entities[entity], _picks(session, entities[entity], column)
    if unseen := [old for old in picks if pick_key(old) not in case.picks_known]:
        raise UnseenPickError(
            f"{unseen[-1].who or 'Someone'} has picked a value there while this was open, so nothing was "
            "saved. To overrule that, pick again."
        )
    # What is picked for a pair must not reach either record's own group, unless the two are the same.
    first, *others = case.records
    side = session.findings.grouped_with(first)
    joins_two_sides = len(others) == 1 and others[0] not in side and {first, *others} <= {*records}
    pair = case.records if joins_two_sides else []
    if record is None:
        columns = dict.fromkeys(old.column for old in picks)
        written = [row for name in columns for row in withdraw_pick(session.ledger, records, name, who, pair)]
    else:
        (alone,) = _clusters(session, [first], [])
        partner = pair[record in (side if pair[1] in alone else alone)] if pair else ""
        values = session.findings.values([record])
        column = next((name for names in sources for name in names if values[name][0]), sources[0][0])
        written = pick_value(session.ledger, records, column, record, values[column][0], who, partner)
    return session.undo_log.keep(Step(case.question, picks=written))


def _rows(session: ReviewSession, records: list[str]) -> list[GoldenRow]:
    findings, picks = session.findings, session.ledger.picks
    golden, values = preview_golden(records, findings.frame, findings.job, picks), findings.values(records)
    labels = {fact.columns[0]: fact.label for fact in findings.facts if len(fact.columns) == 1}
    rows = []
    for heading in (united := findings.golden_rules.field_headings.values()):
        held = [
            zip(*map(values.__getitem__, names), strict=True)
            for names in findings.golden_rules.sources_of(heading)
        ]
        texts = ((" ".join(filter(None, parts)) for parts in sources) for sources in zip(*held, strict=True))
        values[heading] = [next(filter(None, of_record), None) for of_record in texts]
    compared = (name for fact in findings.facts for name in fact.columns if name in golden)
    for column in dict.fromkeys((*united, *compared)):
        chosen, offered = golden[column], dict[str | None, str]()
        for record, value in zip(records, values[column], strict=True):
            if value and len(offered) < _MOST_VALUES_OFFERED:
                offered.setdefault(value, record)
        if offered:
            offered.setdefault(chosen.value, chosen.record_id)
            made = _picks(session, records, column) if chosen.is_picked else []
            last = next((old for old in reversed(made) if old.record_id == chosen.record_id), None)
            rows.append(GoldenRow(column, labels.get(column, column), chosen, offered, last))
    return rows


def _picks(session: ReviewSession, records: list[str], column: str) -> list[Pick]:
    """Those of the column, and of the columns that stay together with it."""
    rules = session.findings.golden_rules
    columns = [name for names in rules.sources_of(column) for name in names]
    columns += [name for names in rules.listed if set(names) & set(columns) for name in names]
    return [old for name in dict.fromkeys(columns) for old in picks_in(session.ledger, records, name)]


def _entities(session: ReviewSession, case: Case) -> list[list[str]]:
    """What the next run makes of the case's records, if they are the same wherever no verdict parts them."""
    supposed = [(case.records[0], case.records[1])] if len(case.records) == 2 else []
    present = (
        [id for id in each if id in session.findings.row_of]
        for each in _clusters(session, case.records, supposed)
    )
    return [records for records in present if records[1:]]


def _clusters(session: ReviewSession, records: list[str], supposed: list[Pair]) -> list[list[str]]:
    """Joins records as a run does: by the verdicts, then by its links, but never against a verdict."""
    findings, standing = session.findings, session.agenda.standing
    region = session.agenda.region_of(records)
    cluster_of = {record: members for members in standing.same_sets(region) for record in members}
    apart = {record: standing.linked(record, DIFFERENT) for record in region}

    def join(one: str, other: str) -> None:
        smaller, larger = sorted((cluster_of[one], cluster_of[other]), key=len)
        if smaller is not larger and all(
            cluster_of.get(far) is not larger for near in smaller for far in apart[near]
        ):
            larger += smaller
            cluster_of.update(dict.fromkeys(smaller, larger))

    groups = sorted(set(map(findings.group_holding, region)) - {NO_GROUP})
    # A verdict whose records have changed binds for as long as the run groups them.
    lapsed = [
        pair for pair in session.agenda.lapsed_about(region) if pair[1] in findings.grouped_with(pair[0])
    ]
    links = [
        link[:2] for group in groups for link in findings.links(findings.pair_count + group, by_score=False)
    ]
    for pair in (*supposed, *lapsed, *links):
        join(*pair)
    # The run lists only the links that it needed. Others may still join the members that stay.
    for members in map(findings.members, groups):
        firsts: list[str] = []
        for member in members:
            for first in firsts:
                join(first, member)
            firsts += [member] * all(cluster_of[first] is not cluster_of[member] for first in firsts)
    return list({id(cluster_of[record]): sorted(cluster_of[record]) for record in records}.values())
