"""The golden record that a case would make, with the values that a steward may pick instead."""

from dataclasses import dataclass
from typing import Any

from cluedin_steward.errors import InputError
from cluedin_steward.golden.preview import GoldenValue, pick_value, preview_golden, withdraw_pick
from cluedin_steward.review.page.desk import Case, Desk
from cluedin_steward.review.page.findings import NO_GROUP

_MOST_VALUES_OFFERED = 12


@dataclass(frozen=True)
class GoldenRow:
    column: str
    label: str
    chosen: GoldenValue
    offered: dict[str, str]
    """The column's other values, each with a record that holds it."""


def golden_card(desk: Desk, case: Case) -> dict[str, Any]:
    """What the template golden.html needs."""
    findings, records = desk.findings, _entity_of(desk, case)
    try:
        golden = preview_golden(records, findings.frame, findings.job, desk.ledger.picks) if records else {}
    except InputError as error:
        return {"problem": str(error)}
    values = findings.values(records)
    labels = {fact.columns[0]: fact.label for fact in findings.facts if len(fact.columns) == 1}
    rows = []
    for column in dict.fromkeys(name for fact in findings.facts for name in fact.columns if name in golden):
        holders: dict[str, str] = {}
        for record, value in zip(records, values[column], strict=True):
            if value and value != golden[column].value and len(holders) < _MOST_VALUES_OFFERED:
                holders.setdefault(value, record)
        if holders or golden[column].value:
            rows.append(GoldenRow(column, labels.get(column, column), golden[column], holders))
    return {"rows": rows, "records": len(records)}


def pick(desk: Desk, case: Case, column: str, record: str | None, who: str) -> None:
    """Pick the record's value of the column, or with no record leave it to the strategies again."""
    records, columns = _entity_of(desk, case), desk.findings.records.column_names
    if column not in columns or record not in (None, *records):
        raise InputError("That value is not one of this case. Reload the page.")
    if record is not None:
        pick_value(desk.ledger, records, column, record, desk.findings.values([record])[column][0], who)
        return
    section = desk.findings.job.survivorship
    together = (own for own in (section.spelt_as(columns).together if section else ()) if column in own)
    for name in next(together, [column]):
        withdraw_pick(desk.ledger, records, name, who)


def _entity_of(desk: Desk, case: Case) -> list[str]:
    """The records that Same would make one. A pair from two groups brings those groups along."""
    findings = desk.findings
    groups = dict.fromkeys(map(findings.group_holding, case.records))
    others = [
        id for group in groups if group != NO_GROUP and len(groups) > 1 for id in findings.members(group)
    ]
    return [record for record in dict.fromkeys([*case.records, *others]) if record in findings.row_of]
