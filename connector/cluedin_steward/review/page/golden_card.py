"""The golden records that a case would make, with the values that a steward may pick instead."""

from dataclasses import dataclass
from typing import Any

from cluedin_steward.decisions.picks import Pick
from cluedin_steward.decisions.verdicts import DIFFERENT, Pair
from cluedin_steward.errors import InputError
from cluedin_steward.golden.preview import GoldenValue, pick_value, picks_in, preview_golden, withdraw_pick
from cluedin_steward.review.page.desk import Case, Desk, pick_key
from cluedin_steward.review.page.findings import NO_GROUP
from cluedin_steward.review.page.undo_log import Step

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


def golden_card(desk: Desk, case: Case) -> dict[str, Any]:
    """What the template golden.html needs."""
    entities = _entities(desk, case)
    try:
        shown = [(records, _rows(desk, records)) for records in entities[:_MOST_ENTITIES_SHOWN]]
    except InputError as error:
        return {"problem": str(error)}
    return {"entities": shown, "more": len(entities) - len(shown)}


def pick(desk: Desk, case: Case, entity: int, column: str, record: str | None, who: str) -> int:
    """Pick the record's value of the column, or with no record end the pick. Returns the step."""
    entities = _entities(desk, case)
    if record is not None:
        entity = next((number for number, records in enumerate(entities) if record in records), -1)
    sources = desk.findings.golden_rules.sources_of(column)
    if not 0 <= entity < len(entities) or sources[0][0] not in desk.findings.records.column_names:
        raise InputError("That value is no longer one of this case. Reload the page.")
    records, picks = entities[entity], _picks(desk, entities[entity], column)
    if unseen := [old for old in picks if pick_key(old) not in case.picks_known]:
        raise UnseenPickError(
            f"{unseen[-1].who or 'Someone'} has picked a value there while this was open, so nothing was "
            "saved. To overrule that, pick again."
        )
    # What is picked for a pair must not reach either record's own group, unless the two are the same.
    first, *others = case.records
    side = _group_of(desk, first)
    pair = (
        case.records if len(others) == 1 and others[0] not in side and {first, *others} <= {*records} else []
    )
    if record is None:
        columns = dict.fromkeys(old.column for old in picks)
        written = [row for name in columns for row in withdraw_pick(desk.ledger, records, name, who, pair)]
    else:
        (alone,) = _clusters(desk, [first], [])
        partner = pair[record in (side if pair[1] in alone else alone)] if pair else ""
        values = desk.findings.values([record])
        column = next((name for names in sources for name in names if values[name][0]), sources[0][0])
        written = pick_value(desk.ledger, records, column, record, values[column][0], who, partner)
    return desk.undo_log.keep(Step(case.question, picks=written))


def _rows(desk: Desk, records: list[str]) -> list[GoldenRow]:
    findings, picks = desk.findings, desk.ledger.picks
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
            made = (
                [old for old in _picks(desk, records, column) if old.record_id == chosen.record_id]
                if chosen.is_picked
                else []
            )
            offered.setdefault(chosen.value, chosen.record_id)
            rows.append(
                GoldenRow(column, labels.get(column, column), chosen, offered, made[-1] if made else None)
            )
    return rows


def _picks(desk: Desk, records: list[str], column: str) -> list[Pick]:
    """Those of the column, and of the columns that stay together with it."""
    rules = desk.findings.golden_rules
    columns = [name for names in rules.sources_of(column) for name in names]
    columns += [name for names in rules.listed if set(names) & set(columns) for name in names]
    return [old for name in dict.fromkeys(columns) for old in picks_in(desk.ledger, records, name)]


def _entities(desk: Desk, case: Case) -> list[list[str]]:
    """What the next run makes of the case's records, if they are the same wherever no verdict parts them."""
    supposed = [(case.records[0], case.records[1])] if len(case.records) == 2 else []
    present = (
        [id for id in each if id in desk.findings.row_of] for each in _clusters(desk, case.records, supposed)
    )
    return [records for records in present if records[1:]]


def _clusters(desk: Desk, records: list[str], supposed: list[Pair]) -> list[list[str]]:
    """Joins records as a run does: by the verdicts, then by its links, but never against a verdict."""
    findings, standing = desk.findings, desk.agenda.standing
    region = desk.agenda.region_of(records)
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
    lapsed = [pair for pair in desk.agenda.lapsed_about(region) if pair[1] in _group_of(desk, pair[0])]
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


def _group_of(desk: Desk, record: str) -> list[str]:
    group = desk.findings.group_holding(record)
    return [record] if group == NO_GROUP else desk.findings.members(group)
