"""report.html: one file that needs no network and is small enough to mail.

Cards are added until its room is used up, and it says what it leaves out. The notebook views share its
cards and its rendering of templates.
"""

import base64
import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined, Template
from markupsafe import Markup

from cluedin_steward.columns.frames import text_array
from cluedin_steward.matcher.changes import Change
from cluedin_steward.publisher import file_names
from cluedin_steward.publisher.reports import charts
from cluedin_steward.publisher.reports.cards import Thresholds, link_list, record_table, thresholds_of
from cluedin_steward.publisher.reports.charts import trend_of
from cluedin_steward.publisher.reports.excerpt import MOST_CHARACTERS, MOST_COLUMNS, Excerpt, ShownCase
from cluedin_steward.publisher.reports.markup import asset, isolated, visible
from cluedin_steward.publisher.reports.overview import Overview
from cluedin_steward.publisher.reports.record_search import SearchableRecords, settings_of_the_script
from cluedin_steward.publisher.run import Run
from cluedin_steward.publisher.run_summary import record_url_of

# These cards are in the file twice, so they are few.
_CARDS_WITHOUT_A_SCRIPT = 10
_BYTES_WITHOUT_A_SCRIPT = 100_000
# Bounds how many cards could fit, so that no more cases are ranked than that.
_FEWEST_BYTES_IN_A_CARD = 300
# When not everything fits, many short cards show more of the run than a few long ones.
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


def _fill_listings(excerpt: Excerpt, run: Run, room: int) -> list[Listing]:
    """The groups, the review pairs and what was dissolved. They take turns until `room` bytes are used."""
    most = room // _FEWEST_BYTES_IN_A_CARD
    if len(excerpt.sizes) + len(excerpt.review) > most:
        # The page can only be a sample, and a smaller one shows as much and opens sooner.
        room, most = room // 3, most // 3
    tables = (run.groups, excerpt.links)
    # Markup about doubles the size of the values, and charts double it again.
    has_room = (5 if run.job.score else 3) * sum(
        values.nbytes for table in tables for _, values in table.items()
    ) < room
    members = most if has_room else _MOST_MEMBERS_WHEN_SHORT_OF_ROOM
    charts = _MOST_CHARTS if has_room else _MOST_CHARTS_WHEN_SHORT_OF_ROOM
    groups, pairs = run.group_changes, run.pair_changes
    dissolved = (groups.summary["dissolved_groups"] if groups else 0) + (len(pairs.dissolved) if pairs else 0)
    listings = [Listing(len(excerpt.sizes)), Listing(len(excerpt.review)), Listing(dissolved)]
    sources = [
        excerpt.groups(excerpt.groups_by_interest(most), members, charts),
        excerpt.review_pairs(excerpt.pairs_by_interest(most)),
        excerpt.dissolved(members),
    ]
    thresholds, largest = thresholds_of(run.job), room // 3
    # Groups get most of the room, as they are what a run acts on.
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


# The rest of the 10 MB is for the summary, and for the cards that are shown without a script.
_BYTES_FOR_CARDS = 9_200_000
# Each word of these costs a checksum, in the time to write the page and in its size.
_MOST_VALUES_OF_UNLINKED_RECORDS = 250_000
_NOT_ASCII = re.compile(r"[^\0-\x7f]")


def load_template() -> Template:
    return _template_named("report.html")


def write_page(run: Run, history: pd.DataFrame | None, path: Path) -> None:
    excerpt, overview, figures = Excerpt(run), Overview(run), run.figures
    groups, pairs, dissolved = listings = _fill_listings(excerpt, run, _BYTES_FOR_CARDS)
    cards = (card for listing in listings for card in listing.cards.values() if not card.isascii())
    script = asset("search.js") + asset("report.js")
    page = load_template().render(
        overview=overview,
        figures=figures,
        job_name=run.job.title,
        record_url=record_url_of(run),
        has_group_changes=bool(run.group_changes),
        has_pair_changes=bool(run.pair_changes),
        steps=list(overview.next_steps()),
        trend=trend_of(history),
        sizes=charts.size_bars(excerpt.sizes),
        scores=charts.score_bars(excerpt.links["score"].to_numpy(), excerpt.review["score"].to_numpy()),
        rules=charts.rule_bars(figures.rules),
        completeness=charts.completeness_bars(figures.completeness),
        thresholds=thresholds_of(run.job),
        groups=groups,
        pairs=pairs,
        dissolved=dissolved,
        groups_left_out=[*_groups_left_out(groups, run), *_values_left_out(excerpt, run)],
        pairs_left_out=[*_pairs_left_out(pairs), *_values_left_out(excerpt, run)],
        dissolved_left_out=list(_dissolved_left_out(dissolved)),
        search=settings_of_the_script(_NOT_ASCII.findall("".join(cards)), _unlinked(run, listings)),
        style=asset("steward.css") + asset("cards.css") + asset("report.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    path.write_bytes(page.encode())


def _unlinked(run: Run, listings: list[Listing]) -> bytes | None:
    """By these a search tells a record with no duplicate from an absent one. None if there is no room."""
    rows = np.flatnonzero(~run.is_linked)
    is_complete = all(len(listing.cards) == listing.total for listing in listings[:2])
    is_complete &= listings[0].records == len(run.groups) and not run.figures.is_partial
    is_complete &= len(run.records) == run.figures.records
    if not is_complete or len(rows) * run.records.shape[1] > _MOST_VALUES_OF_UNLINKED_RECORDS:
        return None
    columns = [text_array(values).take(rows) for _, values in run.records.items()]
    room = _BYTES_FOR_CARDS - sum(listing.size for listing in listings)
    if sum(column.nbytes for column in columns) > room:
        return None
    checksums = SearchableRecords(columns).checksums()
    return checksums if len(checksums) * 4 / 3 < room else None


def _groups_left_out(groups: Listing, run: Run) -> Iterator[str]:
    if groups.records < len(run.groups):
        yield (
            f"To stay small enough to mail, this page holds {len(groups.cards):,} of the {groups.total:,} "
            f"groups, and {groups.records:,} of the {len(run.groups):,} grouped records. The least "
            "certain, the largest and the newest were chosen. The search covers only those; groups.csv has "
            "them all."
        )


def _pairs_left_out(pairs: Listing) -> Iterator[str]:
    if len(pairs.cards) < pairs.total:
        yield (
            f"This page holds {len(pairs.cards):,} of the {pairs.total:,} pairs: the best, the weakest and "
            "the newest. The search covers only those; pairs.csv has them all."
        )


def _dissolved_left_out(dissolved: Listing) -> Iterator[str]:
    if len(dissolved.cards) < dissolved.total:
        shown = len(dissolved.cards)
        yield f"This page holds {shown:,} of the {dissolved.total:,}; {file_names.CHANGES} has them all."


def _values_left_out(excerpt: Excerpt, run: Run) -> Iterator[str]:
    if (columns := run.records.shape[1] - 1) > MOST_COLUMNS:
        yield f"It shows {MOST_COLUMNS} of the {columns:,} columns."
    if excerpt.has_cut_text:
        yield f"Values are cut after {MOST_CHARACTERS} characters."


# Fills in the templates of assets/, escaping every value.


def render(template: str, **values: object) -> str:
    return _template_named(template).render(values)


def _template_named(name: str) -> Template:
    return _environment().get_template(f"{name}.jinja")


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__, "assets"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        # Each template is compiled once and used once, so optimising it costs more than it saves.
        optimized=False,
    )
    environment.filters.update(text=_text, number="{:,}".format)
    return environment


def _text(text: str) -> Markup:
    return isolated(text if len(text) <= MOST_CHARACTERS else text[:MOST_CHARACTERS] + "…")
