"""The lists of cards in a report, and which cases get the room that there is."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice

from markupsafe import Markup

from cluedin_steward.matcher.changes import Change
from cluedin_steward.matcher.matching import Matching
from cluedin_steward.publisher.reports.cards import link_list, record_table
from cluedin_steward.publisher.reports.evidence import Thresholds, thresholds_of
from cluedin_steward.publisher.reports.excerpt import Excerpt, ShownCase
from cluedin_steward.publisher.reports.markup import visible

_CARDS_WITHOUT_A_SCRIPT = 10
_BYTES_WITHOUT_A_SCRIPT = 100_000
_FEWEST_BYTES_IN_A_CARD = 300
_MOST_MEMBERS_WHEN_SHORT_OF_ROOM = 20
_MOST_CHARTS, _MOST_CHARTS_WHEN_SHORT_OF_ROOM = 10, 2


@dataclass
class Listing:
    total: int
    """The cases of its kind in the run."""
    cards: dict[int, str] = field(default_factory=dict)
    records: int = 0
    size: int = 0

    @property
    def html(self) -> Markup:
        return Markup("".join(self.cards[number] for number in sorted(self.cards)))

    @property
    def first_cards(self) -> Markup:
        """The first cards as plain HTML, for mail programs, which run no script."""
        html = ""
        for number in sorted(self.cards)[:_CARDS_WITHOUT_A_SCRIPT]:
            if len((html + self.cards[number]).encode()) <= _BYTES_WITHOUT_A_SCRIPT:
                html += self.cards[number]
        return Markup(html)


def fill_listings(excerpt: Excerpt, matching: Matching, room: int) -> list[Listing]:
    """The groups, the review pairs and what was dissolved. They take turns until `room` bytes are used."""
    most = room // _FEWEST_BYTES_IN_A_CARD
    tables = (matching.groups, excerpt.links)
    # Markup about doubles the size of the values, and charts double it again.
    has_room = (5 if matching.job.score else 3) * sum(
        values.nbytes for table in tables for _, values in table.items()
    ) < room
    members = most if has_room else _MOST_MEMBERS_WHEN_SHORT_OF_ROOM
    charts = _MOST_CHARTS if has_room else _MOST_CHARTS_WHEN_SHORT_OF_ROOM
    groups, pairs = matching.group_changes, matching.pair_changes
    dissolved = (groups.summary["dissolved_groups"] if groups else 0) + (len(pairs.dissolved) if pairs else 0)
    listings = [Listing(len(excerpt.sizes)), Listing(len(excerpt.review)), Listing(dissolved)]
    sources = [
        excerpt.groups(excerpt.groups_by_interest(most), members, charts),
        excerpt.review_pairs(excerpt.pairs_by_interest(most)),
        excerpt.dissolved(members),
    ]
    thresholds, largest = thresholds_of(matching.job), room // 3
    for listing, case in _by_turns(listings, sources, shares=(6, 3, 1)):
        while (size := len((card := case_card(case, thresholds)).encode())) > largest and case.ids[2:]:
            case = case.shortened(max(2, len(case.ids) // 2))
        if size > room:
            break
        room -= size
        listing.size += size
        listing.cards[case.number] = card
        listing.records += len(case.ids)
    return listings


def case_card(case: ShownCase, thresholds: Thresholds | None) -> Markup:
    title = f"{case.size:,} records" if case.group_id else f"Pair {case.number + 1:,}"
    if len(case.ids) < case.size:
        title = f"{len(case.ids):,} of {title}"
    change = "" if case.change == Change.UNCHANGED else case.change.word
    badge = f'<span class="badge {change}">{change.capitalize()}</span>' if change else ""
    if case.change == Change.DISSOLVED and not case.group_id:
        title, badge = "A pair that awaited review", "<span class=badge>No longer asked</span>"
    gone = f"<p class=muted>No longer in the data: {case.gone:,} of these records.</p>" if case.gone else ""
    return Markup(
        f'<article class="card case" data-score={case.links[0].score if case.links else 1} '
        f'data-change="{change}"><header><h3>{title}</h3>{badge}'
        + (f"<code>{visible(case.group_id)}</code>" if case.group_id else "")
        + f"</header>{case.changes}{record_table(case.ids, case.facts)}{gone}"
        + f"{link_list(case.ids, case.links, thresholds)}</article>"
    )


def _by_turns(
    listings: list[Listing], sources: list[Iterator[ShownCase]], shares: tuple[int, ...]
) -> Iterator[tuple[Listing, ShownCase]]:
    while turn := [
        (listing, case)
        for listing, source, share in zip(listings, sources, shares, strict=True)
        for case in islice(source, share)
    ]:
        yield from turn
