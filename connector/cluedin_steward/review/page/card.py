"""A case as the page shows it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from cluedin_steward.decisions.verdicts import DIFFERENT, SAME, UNSURE, Standing, Verdict
from cluedin_steward.matcher.changes import Change
from cluedin_steward.publisher.reports.card_facts import FactValues
from cluedin_steward.publisher.reports.cards import SCORE_RULE, link_list, record_table
from cluedin_steward.publisher.reports.evidence import thresholds_of
from cluedin_steward.review.page.agenda import State, columns_changed_since
from cluedin_steward.review.page.desk import Case, Desk
from cluedin_steward.review.page.findings import NO_GROUP, RunFindings

MOST_LISTED = 6
_VALUES_IN_A_NAME = 3
_LONGEST_NAME = 60


@dataclass(frozen=True)
class Companions:
    """The rest of the group that one record of a pair belongs to."""

    record: str
    count: int
    other_values: list[tuple[str, list[str]]]
    """For each fact, the values that they hold and the record does not."""


def card_of(desk: Desk, case: Case) -> dict[str, Any]:
    """What the template card.html needs."""
    findings, records, question = desk.findings, case.records, case.question
    is_own, is_pair = question < findings.count, len(desk.records_of(question)) == 2
    numbers = {record: number for number, record in enumerate(records, 1)}
    links = findings.links(question) if is_own else []
    links = [link for link in links if link.left_id in numbers and link.right_id in numbers]
    verdicts = [verdict for verdict in desk.ledger.standing.among(records) if not verdict.is_withdrawal]
    groups = set(map(findings.group_holding, records))
    is_grouped = len(groups) == 1 and NO_GROUP not in groups
    behind = desk.agenda.verdicts_behind(*records) if is_pair else []
    is_settled = desk.state(question) in (State.IMPLIED, State.DECIDED)
    facts, url = _facts(findings, records), findings.summary.get("record_url")
    return {
        "numbers": numbers,
        "group_id": findings.group_ids[min(groups)] if is_grouped else None,
        "change": Change(findings.change_of[question] if is_own else 0),
        "set_aside": [record for record in desk.records_of(question) if record not in numbers],
        "gone": [record for record in records if record not in findings.row_of],
        "table": record_table(records, facts, record_url=url, ticks=len(records) > 2),
        "has_uncompared": any(any(fact.values) for fact in facts if not fact.is_compared),
        "is_scored": any(link.rule == SCORE_RULE for link in links),
        "link_count": len(links),
        "links": link_list(records, links[:MOST_LISTED], thresholds_of(findings.job)),
        "outcomes": _outcomes(records, verdicts),
        "latest": max(verdicts, key=lambda verdict: verdict.when, default=None),
        "changed_columns": columns_changed_since(verdicts, findings),
        "behind": [old for old in behind if old.verdict == DIFFERENT or (is_settled and not verdicts)],
        "companions": _companions(findings, records) if is_pair and not is_grouped else [],
    }


def name_of(findings: RunFindings, record: str) -> str:
    """The first of a record's values, by which a steward knows it. Empty if it has left the data."""
    facts = _facts(findings, [record])
    # A name is often in parts, which are then the first few facts.
    parts = set(findings.job.columns_of(next(iter(findings.job.fields))))
    count = min(max(sum(set(fact.columns) <= parts for fact in findings.facts), 1), _VALUES_IN_A_NAME)
    values = [fact.values[0] for fact in facts if fact.values[0]][:count]
    name = " ".join(str(value).partition("\n")[0] for value in values)
    return name if len(name) <= _LONGEST_NAME else name[:_LONGEST_NAME] + "…"


def _facts(findings: RunFindings, records: Sequence[str]) -> list[FactValues]:
    columns = findings.values(records)
    return [FactValues(fact.label, fact.values(columns), fact.is_compared) for fact in findings.facts]


def _outcomes(records: list[str], verdicts: list[Verdict]) -> list[tuple[list[str], str]]:
    """The records that are decided to be the same as each other, or different from the rest, or in doubt."""
    if len(records) == 2:
        return [(records, verdict.verdict) for verdict in verdicts]
    standing = Standing(verdicts)
    sets = list(standing.same_sets(records))
    lone = [members[0] for members in sets if len(members) == 1]
    apart = [record for record in lone if 2 * len(standing.linked(record, DIFFERENT)) > len(records) - 1]
    unsure = [record for record in lone if standing.linked(record, UNSURE)]
    outcomes = [
        *((members, SAME) for members in sets if len(members) > 1),
        (apart, DIFFERENT),
        (unsure, UNSURE),
    ]
    return [(members, verdict) for members, verdict in outcomes if members]


def _companions(findings: RunFindings, records: list[str]) -> list[Companions]:
    found = []
    for record in records:
        if (group := findings.group_holding(record)) != NO_GROUP:
            members = findings.members(group)
            other_values = [
                (fact.label, values)
                for fact in _facts(findings, [record, *members])
                if fact.is_compared
                and (values := [value for value in list(dict.fromkeys(fact.values))[1:] if value])
            ]
            found.append(Companions(record, len(members) - 1, other_values))
    return found
