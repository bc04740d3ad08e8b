"""A case as the page shows it."""

import re
from dataclasses import dataclass
from typing import Any

from markupsafe import Markup

from cluedin_steward.decisions.fingerprint import unpack
from cluedin_steward.decisions.verdicts import DIFFERENT, SAME, UNSURE, Standing, Verdict
from cluedin_steward.frames import ID
from cluedin_steward.publisher.reports.differences import odd_ones
from cluedin_steward.publisher.reports.markup import MOST_SIDE_BY_SIDE, isolated, value_cells
from cluedin_steward.review.page.desk import Case, Desk
from cluedin_steward.review.page.findings import NO_GROUP, Findings

_MOST_LISTED = 6
_MOST_RECORDS_MARKED_BY_LETTER = 100
_WORD_BREAK = re.compile(r"_|(?<=[a-z])(?=[A-Z][a-z])")


@dataclass(frozen=True)
class Column:
    name: str
    label: str
    is_compared: bool
    cells: list[Markup]


@dataclass(frozen=True)
class Companions:
    """The rest of the group that one record of a pair belongs to."""

    record: str
    count: int
    other_values: list[tuple[str, list[str]]]
    """For each column, the values that they hold and the record does not."""


def card_of(desk: Desk, case: Case) -> dict[str, Any]:
    """What the template card.html needs."""
    findings, records = desk.findings, case.records
    is_pair = findings.is_pair(case.question)
    numbers = {record: number for number, record in enumerate(records, 1)}
    links = findings.links(case.question)
    links = [link for link in links if link["left_id"] in numbers and link["right_id"] in numbers]
    verdicts = [verdict for verdict in desk.ledger.standing.among(records) if not verdict.is_withdrawal]
    return {
        "numbers": numbers,
        "group_id": None if is_pair else findings.group_ids[case.question - findings.pair_count],
        "set_aside": len(findings.records_of(case.question)) - len(records),
        "side_by_side": len(records) <= MOST_SIDE_BY_SIDE,
        "columns": _columns(findings, records),
        "links": sorted(links, key=lambda link: float(link["score"])),
        "outcomes": _outcomes(records, verdicts),
        "latest": max(verdicts, key=lambda verdict: verdict.when, default=None),
        "has_changed": _has_changed(desk, records, verdicts),
        "companions": _companions(findings, records) if is_pair else [],
        "most_listed": _MOST_LISTED,
    }


def _label(column: str, findings: Findings) -> str:
    """`customer.firstName` is "First name", unless another column ends in the same way."""
    own = column.rpartition(".")[2]
    if sum(other.rpartition(".")[2] == own for other in findings.records.column_names) > 1:
        return column
    words = " ".join(word.lower() if word.istitle() else word for word in _WORD_BREAK.split(own)).strip()
    return words[:1].upper() + words[1:] or column


def _columns(findings: Findings, records: list[str]) -> list[Column]:
    """Those that any of the records fills, compared ones first."""
    values, compared = findings.values(records), findings.job.compared_columns
    return [
        Column(name, _label(name, findings), name in compared, _cells(values[name]))
        for name in dict.fromkeys([*compared, *values])
        if name != ID and any(values.get(name, ()))
    ]


def _cells(values: list[str | None]) -> list[Markup]:
    if len(values) <= _MOST_RECORDS_MARKED_BY_LETTER:
        return value_cells(values)
    # Finding the changed letters of thousands of values would keep the steward waiting.
    cells = {}
    for value, is_odd in set(zip(values, odd_ones(values), strict=True)):
        style = "differs" if is_odd else "" if value else "missing"
        cells[value] = Markup(f'<td class="{style}">{isolated(value or "")}</td>')
    return [cells[value] for value in values]


def _outcomes(records: list[str], verdicts: list[Verdict]) -> list[tuple[list[str], str]]:
    """The records that are decided to be the same as each other, or different from the rest, or in doubt."""
    if len(records) == 2:
        return [(records, verdict.verdict) for verdict in verdicts]
    standing = Standing(verdicts)
    sets = list(standing.same_sets(records))
    lone = [members[0] for members in sets if len(members) == 1]
    apart = [record for record in lone if len(standing.linked(record, DIFFERENT)) == len(records) - 1]
    unsure = [record for record in lone if standing.linked(record, UNSURE)]
    outcomes = [
        *((members, SAME) for members in sets if len(members) > 1),
        (apart, DIFFERENT),
        (unsure, UNSURE),
    ]
    return [(members, verdict) for members, verdict in outcomes if members]


def _companions(findings: Findings, records: list[str]) -> list[Companions]:
    found = []
    for record in records:
        if (group := findings.group_holding(record)) != NO_GROUP:
            members = findings.members(group)
            own, theirs = findings.values([record]), findings.values(members)
            other_values = [
                (_label(name, findings), values)
                for name in findings.job.compared_columns
                if (
                    values := [
                        value for value in dict.fromkeys(theirs[name]) if value and [value] != own[name]
                    ]
                )
            ]
            found.append(Companions(record, len(members) - 1, other_values))
    return found


def _has_changed(desk: Desk, records: list[str], verdicts: list[Verdict]) -> bool:
    column_sets = {verdict.seen_columns for verdict in verdicts}
    now = {packed: desk.fingerprints(records, unpack(packed)) for packed in column_sets if unpack(packed)}
    return any(
        now[verdict.seen_columns][record] != seen
        for verdict in verdicts
        if verdict.seen_columns in now
        for record, seen in verdict.seen.items()
    )
