"""report.html: one file that needs no network and is small enough to mail."""

import base64
import hashlib
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from jinja2 import Template

from cluedin_steward.frames import text_array
from cluedin_steward.matcher.matching import Matching
from cluedin_steward.publisher import file_names
from cluedin_steward.publisher.record_links import record_url_of
from cluedin_steward.publisher.reports import charts
from cluedin_steward.publisher.reports.evidence import thresholds_of
from cluedin_steward.publisher.reports.excerpt import MOST_CHARACTERS, MOST_COLUMNS, Excerpt
from cluedin_steward.publisher.reports.listings import Listing, fill_listings
from cluedin_steward.publisher.reports.markup import asset
from cluedin_steward.publisher.reports.overview import Overview
from cluedin_steward.publisher.reports.record_search import SearchableRecords, settings_of_the_script
from cluedin_steward.publisher.reports.rendering import template_named
from cluedin_steward.publisher.reports.trend import trend_of

# The rest of the 10 MB is for the summary, and for the cards that are shown without a script.
_BYTES_FOR_CARDS = 9_200_000
_MOST_VALUES_OF_UNLINKED_RECORDS = 250_000
_NOT_ASCII = re.compile(r"[^\0-\x7f]")


def load_template() -> Template:
    return template_named("report.html")


def write(matching: Matching, path: Path) -> None:
    excerpt, overview, figures = Excerpt(matching), Overview(matching), matching.figures
    groups, pairs, dissolved = listings = fill_listings(excerpt, matching, _BYTES_FOR_CARDS)
    cards = (card for listing in listings for card in listing.cards.values() if not card.isascii())
    script = asset("search.js") + asset("report.js")
    page = load_template().render(
        overview=overview,
        figures=figures,
        job_name=matching.job.title,
        record_url=record_url_of(matching),
        has_group_changes=bool(matching.group_changes),
        has_pair_changes=bool(matching.pair_changes),
        steps=list(overview.next_steps()),
        trend=trend_of(matching.history),
        sizes=charts.size_bars(excerpt.sizes),
        scores=charts.score_bars(excerpt.links["score"].to_numpy(), excerpt.review["score"].to_numpy()),
        rules=charts.rule_bars(figures.rules),
        completeness=charts.completeness_bars(figures.completeness),
        thresholds=thresholds_of(matching.job),
        groups=groups,
        pairs=pairs,
        dissolved=dissolved,
        groups_left_out=[*_groups_left_out(groups, matching), *_values_left_out(excerpt, matching)],
        pairs_left_out=[*_pairs_left_out(pairs), *_values_left_out(excerpt, matching)],
        dissolved_left_out=list(_dissolved_left_out(dissolved)),
        search=settings_of_the_script(_NOT_ASCII.findall("".join(cards)), _unlinked(matching, listings)),
        style=asset("steward.css") + asset("cards.css") + asset("report.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    path.write_bytes(page.encode())


def _unlinked(matching: Matching, listings: list[Listing]) -> bytes | None:
    """By these a search tells a record with no duplicate from an absent one. None if there is no room."""
    rows = np.flatnonzero(~matching.is_linked)
    is_whole = all(len(listing.cards) == listing.total for listing in listings[:2])
    is_whole &= listings[0].records == len(matching.groups) and not matching.figures.is_partial
    is_whole &= len(matching.records) == matching.figures.records
    if not is_whole or len(rows) * matching.records.shape[1] > _MOST_VALUES_OF_UNLINKED_RECORDS:
        return None
    columns = [text_array(values).take(rows) for _, values in matching.records.items()]
    room = _BYTES_FOR_CARDS - sum(listing.size for listing in listings)
    if sum(column.nbytes for column in columns) > room:
        return None
    checksums = SearchableRecords(columns).checksums()
    return checksums if len(checksums) * 4 / 3 < room else None


def _groups_left_out(groups: Listing, matching: Matching) -> Iterator[str]:
    if groups.records < len(matching.groups):
        yield (
            f"To stay small enough to mail, this page holds {len(groups.cards):,} of the {groups.total:,} "
            f"groups, and {groups.records:,} of the {len(matching.groups):,} grouped records. The least "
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
        held = len(dissolved.cards)
        yield f"This page holds {held:,} of the {dissolved.total:,}; {file_names.CHANGES} has them all."


def _values_left_out(excerpt: Excerpt, matching: Matching) -> Iterator[str]:
    if (columns := matching.records.shape[1] - 1) > MOST_COLUMNS:
        yield f"It shows {MOST_COLUMNS} of the {columns:,} columns."
    if excerpt.has_cut_text:
        yield f"Values are cut after {MOST_CHARACTERS} characters."
