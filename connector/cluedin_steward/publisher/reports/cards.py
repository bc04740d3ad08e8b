"""The parts of a card as HTML: its records, its links with their scores, and what has changed.

The report, the notebook views and the review page all draw with this. A report holds thousands of cards, so
the markup leaves out the end tags and quotes that HTML does not need.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from html import escape
from itertools import accumulate
from math import floor, log2
from typing import NamedTuple
from urllib.parse import quote

from markupsafe import Markup

from cluedin_steward.job import Job
from cluedin_steward.matcher.changes import EDITED, JOINED, LEFT, PARTED, Event
from cluedin_steward.matcher.explanation import ScoreOutcome
from cluedin_steward.matcher.links import SCORE
from cluedin_steward.publisher.reports.card_facts import CardFact, FactValues
from cluedin_steward.publisher.reports.markup import Span, differences, isolated, visible
from cluedin_steward.runtime.wording import readable


class Thresholds(NamedTuple):
    """The scores from which a pair is offered for review, and grouped."""

    review: float
    match: float

    @property
    def points(self) -> tuple[float, float]:
        return points_of(self.review), points_of(self.match)


def thresholds_of(job: Job) -> Thresholds | None:
    return Thresholds(job.score.review, job.score.match) if job.score else None


def points_of(probability: float) -> float:
    return log2(probability / (1 - probability))


def evidence_chart(outcome: ScoreOutcome, thresholds: Thresholds) -> str:
    """The parts of a score as a waterfall chart: each bar starts where the one above it ends.

    It is drawn in SVG, because the review page allows no inline styles.
    """
    parts = [part for part in outcome.parts if part.weight]
    totals = list(accumulate((part.weight for part in parts), initial=0.0))
    lowest, highest = min(*totals, *thresholds.points) - 1, max(*totals, *thresholds.points) + 1

    def place(points: float) -> float:
        return 100 * (points - lowest) / (highest - lowest)

    def row(text: str, start: float, end: float, look: str) -> str:
        left, right = sorted((place(start), place(end)))
        bar = f'<rect x={left:.1f}% width="{max(right - left, 0.5):.1f}%"/>'
        return f"<p class={look}><span>{text}</span><b>{end - start:+.1f}</b><svg>{bar}</svg></p>"

    rows = [
        row(
            f"{visible(part.subject)}: {visible(part.finding)}",
            start,
            end,
            "for" if end > start else "against",
        )
        for part, start, end in zip(parts, totals, totals[1:], strict=False)
    ]
    lines = "".join(f'<rect x="{place(points):.1f}%"/>' for points in thresholds.points)
    return (
        f"<div class=evidence>{''.join(rows)}{row('Total', 0, totals[-1], 'total')}<svg>{lines}</svg></div>"
    )


# More columns than this would be too narrow to read, so larger groups get a row for each record.
_MOST_SIDE_BY_SIDE = 4
# As long as the first block of a UUID.
_ID_CHARACTERS = 8
# A longer value may wrap, so that it does not push the other columns off the card.
_LONGEST_ON_ONE_LINE = 48
# The list of changes should not push the records out of sight.
_MOST_CHANGES_NAMED = 8
_LONGEST_OLD_VALUE = 200
# In a pair's reason, what follows this says why it was not grouped.
_BUT = "; but "


class ShownLink(NamedTuple):
    """A row of pairs.csv, with the parts of its score if the scorer made it."""

    left_id: str
    right_id: str
    action: str
    score: float
    rule: str
    reason: str
    evidence: ScoreOutcome | None = None


def record_table(
    ids: Sequence[str], facts: Sequence[FactValues], *, record_url: str | None = None, ticks: bool = False
) -> Markup:
    """A row for each record, and a column for each fact that one of them holds.

    The stylesheet turns a table of a few records on its side. `ticks` gives each record a checkbox.
    """
    facts = [fact for fact in facts if any(fact.values)]
    names = _brief_ids(ids) if len(ids) > 2 else list(map(visible, ids))
    heads = [
        _record_head(number, record, name, record_url, ticks)
        for number, (record, name) in enumerate(zip(ids, names, strict=True), 1)
    ]
    rows = map("".join, zip(heads, *(_cells(fact) for fact in facts), strict=True))
    labels = "".join(_fact_head(fact.label, fact.is_compared) for fact in facts)
    layout = "side-by-side" if len(ids) <= _MOST_SIDE_BY_SIDE else "listed"
    table = f"<table class={layout}><thead><tr><td>{labels}<tbody>{''.join(rows)}</table>"
    return Markup(f"<div class=records>{table}</div>")


def link_list(ids: Sequence[str], links: Sequence[ShownLink], thresholds: Thresholds | None = None) -> Markup:
    """Why records were linked. In a group, each link names its two records by their numbers."""
    numbers = {record: number for number, record in enumerate(ids, 1)} if len(ids) > 2 else {}
    return Markup(f"<ul class=links>{''.join(_link(link, numbers, thresholds) for link in links)}</ul>")


def change_list(
    ids: Sequence[str], events: Sequence[Event], facts: Sequence[CardFact], name_of: Callable[[str], str]
) -> Markup:
    """Who joined or left the case, and which values changed. `name_of` is empty for a record that is gone."""
    numbers = {record: number for number, record in enumerate(ids, 1)}

    def named(record: str | None) -> str:
        if record in numbers:
            return f"Record {numbers[record]}"
        if record and (name := name_of(record)):
            return f"{isolated(name)} ({isolated(record)})"
        return f"{isolated(record or 'A record')}, which is no longer in the data,"

    def in_words(event: Event) -> str:
        if event.event == JOINED:
            return f"{named(event.id)} joined the group"
        if event.event == LEFT:
            return f"{named(event.other)} left the group"
        if event.event == PARTED:
            return f"{named(event.other)} was in one group with these records"
        label = next((fact.label for fact in facts if event.other in fact.columns), event.other or "")
        was = f"<q>{isolated(event.was[:_LONGEST_OLD_VALUE])}</q>" if event.was else "empty"
        return f"{named(event.id)}: {isolated(label)} " + ("changed" if event.was is None else f"was {was}")

    events = [event for event in events if event.event in (JOINED, LEFT, PARTED, EDITED)]
    lines = [
        in_words(event)
        + (f" <span class=muted>(since {visible(readable(event.since))})</span>" if event.since else "")
        for event in events[:_MOST_CHANGES_NAMED]
    ]
    lines += [f"And {len(events) - len(lines):,} more changes"] * (len(events) > len(lines))
    return Markup(f"<ul class=changes><li>{'<li>'.join(lines)}</ul>" if lines else "")


def score_text(score: float) -> str:
    """Rounded down, so that only certainty shows as 1."""
    return f"{floor(score * 1000 + 1e-3) / 1000:.3f}"


def _record_head(number: int, record: str, name: str, record_url: str | None, ticks: bool) -> str:
    ordinal = f"<b class=ordinal>{number}</b>"
    if ticks:
        ordinal = f'<label><input type=checkbox aria-label="Split off record {number}">{ordinal}</label>'
    if record_url is None:
        return f"<tr><th>{ordinal}<span class=record-id>{name}</span>"
    address = escape(record_url.replace("{id}", quote(record, safe="")))
    return f'<tr><th>{ordinal}<a class=record-id href="{address}" target=_blank rel=noreferrer>{name}</a>'


def _brief_ids(ids: Sequence[str]) -> list[str]:
    """Of long ids, only the part that tells them apart is shown. The rest is there to be copied or found."""
    if max(map(len, ids)) <= _ID_CHARACTERS + 2:
        return list(map(visible, ids))
    first, last = min(ids), max(ids)
    shared = next((n for n, (a, b) in enumerate(zip(first, last, strict=False)) if a != b), len(first))
    start = max(0, min(shared, min(map(len, ids)) - _ID_CHARACTERS))
    width = _ID_CHARACTERS
    while len({record[start : start + width] for record in ids}) < len(set(ids)):
        width *= 2
    return [
        _collapsed(record[:start]) + visible(record[start:][:width]) + _collapsed(record[start + width :])
        for record in ids
    ]


def _collapsed(text: str) -> str:
    return f"<i>{visible(text)}</i>" if len(text) > 1 else visible(text)


@lru_cache(maxsize=256)
def _fact_head(label: str, is_compared: bool) -> str:
    return f"<th>{visible(label)}" if is_compared else f"<th class=uncompared>{visible(label)}"


def _cells(fact: FactValues) -> list[str]:
    values = fact.values
    if values.count(values[0]) == len(values) and (not fact.codes or all(fact.codes)):
        return [_cell(values[0], None)] * len(values)
    compared = fact.as_compared()
    respelt = {spelling for value, spelling in zip(values, compared, strict=True) if value != spelling}
    looks = ("ignored" if not each else "equal" if each in respelt else "" for each in compared)
    return list(map(_cell, values, differences(values, compared), looks))


def _cell(value: str | None, marks: list[Span] | None, look: str = "") -> str:
    if not value:
        return "<td>"
    look = "differs" if marks is not None else look
    look = f'"long {look}"' if len(value) > _LONGEST_ON_ONE_LINE else look
    return (f"<td class={look}>" if look else "<td>") + visible(value, marks or ())


def _link(link: ShownLink, numbers: Mapping[str, int], thresholds: Thresholds | None) -> str:
    ends = (
        f"<b class=ordinal>{numbers[link.left_id]}</b><b class=ordinal>{numbers[link.right_id]}</b>"
        if numbers
        else ""
    )
    chart = evidence_chart(link.evidence, thresholds) if link.evidence and thresholds else None
    findings, _, doubt = link.reason.partition(_BUT)
    why = chart or _findings(findings)
    if link.action == "review":
        why += _doubt(doubt or _plain_doubt(link, thresholds))
    return f"<li>{ends}{_badge(link.rule, link.score)}{why}"


# A run's links say the same few things, so these are cached.
@lru_cache(maxsize=1024)
def _badge(rule: str, score: float) -> str:
    return f"<span class=badge>{isolated(rule)} · {score_text(score)}</span>"


@lru_cache(maxsize=1024)
def _findings(findings: str) -> str:
    return f"<p class=reason>{'; '.join(map(isolated, findings.split('; ')))}</p>"


@lru_cache(maxsize=256)
def _doubt(doubt: str) -> str:
    return f"<p class=doubt>Not grouped, because {isolated(doubt)}.</p>"


def _plain_doubt(link: ShownLink, thresholds: Thresholds | None) -> str:
    """For a reason that names no obstacle, as in an output folder of an earlier release."""
    if link.rule == SCORE and thresholds:
        return f"the score is under {thresholds.match:g}"
    return "this rule only asks for a review"
