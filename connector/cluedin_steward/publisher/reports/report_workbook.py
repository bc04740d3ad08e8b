"""report.xlsx: the summary, the groups, and a sheet for verdicts that `steward decide` reads back."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice, pairwise
from pathlib import Path
from secrets import token_hex

import numpy as np
import pandas as pd
import pyarrow as pa
from xlsxwriter import Workbook

from cluedin_steward.columns.arrays import places_of
from cluedin_steward.columns.frames import ID, TEXT, ends_of, text_array
from cluedin_steward.decisions.seen import SEEN_COLUMNS, with_fingerprints
from cluedin_steward.decisions.verdicts import VERDICTS
from cluedin_steward.disk import sheets
from cluedin_steward.disk.sheets import Sheet, Styles, new_workbook
from cluedin_steward.matcher.changes import GROUP_ID
from cluedin_steward.publisher.reports.card_facts import FactValues, compared_codes, facts_of
from cluedin_steward.publisher.reports.markup import odd_ones
from cluedin_steward.publisher.reports.overview import Overview
from cluedin_steward.publisher.run import (
    Run,
    group_starts,
    grouped_records,
    match_count,
    records_of_pairs,
    shown_columns,
)
from cluedin_steward.runtime.progress import log, track

Values = Sequence[str | None]

# The Review sheet needs two of Excel's columns for each of the records', and a few for the pair.
_MOST_RECORD_COLUMNS = (sheets.MOST_COLUMNS - 12) // 2
# Only this many rows are Python objects at once.
_ROWS_AT_A_TIME = 5_000


def write_workbook(run: Run, path: Path) -> None:
    with new_workbook(path) as book:
        left_out = _fill(book, run)
    for note in left_out:
        log.warning("%s: %s", path.name, note)


def _fill(book: Workbook, run: Run) -> list[str]:
    """Fill the workbook, and return notes on what did not fit."""
    styles = Styles(book)
    summary, groups, review = (Sheet(book, name, styles) for name in ("Summary", "Groups", "Review"))
    names = shown_columns(run)[:_MOST_RECORD_COLUMNS]
    pairs = run.pairs.iloc[match_count(run.pairs) :]
    group_rows = _write_groups(groups, run, names)
    review_rows = _write_review(review, run, pairs.iloc[: sheets.MOST_ROWS - 1], names)
    left_out = list(_left_out(run, group_rows, review_rows, len(names)))
    if groups.has_cut_text or review.has_cut_text:
        left_out.append(f"Values longer than Excel's {sheets.MOST_CHARACTERS:,} characters are cut short.")
    _write_summary(summary, Overview(run), left_out)
    return left_out


def _left_out(run: Run, group_rows: int, review_rows: int, columns: int) -> Iterator[str]:
    if group_rows < len(run.groups):
        yield (
            f"Excel's row limit leaves room for {group_rows:,} of the {len(run.groups):,} grouped "
            "records. groups.csv has them all."
        )
    if review_rows < run.figures.review_pairs:
        yield (
            f"Excel's row limit leaves room for the best {review_rows:,} of the "
            f"{run.figures.review_pairs:,} pairs for review. pairs.csv has them all."
        )
    if columns < run.records.shape[1] - 1:
        yield f"Excel's column limit leaves room for {columns:,} of the records' columns."


def _write_summary(sheet: Sheet, overview: Overview, left_out: list[str]) -> None:
    styles, figures = sheet.styles, overview.figures
    sheet.start_page([44, 16, 16, 30])
    sheet.add_paragraph(overview.headline, styles.title)
    for text in filter(None, (overview.caption, overview.meaning, *overview.settings, *overview.quality)):
        sheet.add_paragraph(text, styles.note)
    for text in (*left_out, *overview.warnings):
        sheet.add_paragraph(text, styles.caution)
    if overview.can_be_reviewed:
        advice = "To review, choose verdicts on the Review sheet and save this workbook."
        for text in (advice, *overview.how_to_run("decide", "report.xlsx")):
            sheet.add_paragraph(text, styles.advice)
    for section in (overview.found, *overview.further_figures()):
        sheet.add_table([section.title, ""], section.figures.items())
    rules = [(rule.name, rule.match_links, rule.review_pairs) for rule in figures.rules]
    sheet.add_table(["What each rule found", "Matches", "For review"], rules)
    sheet.add_table(["How complete each field is", "Filled in"], figures.completeness.items())
    ignored = [(f"{field}: {value}", records) for field, value, records in overview.placeholders()]
    sheet.add_table(["Values ignored as placeholders", "Records"], ignored)
    oversized = [(f"{rule}: {value}", records) for rule, value, records in overview.oversized_groups()]
    sheet.add_table(["Groups too large to trust", "Records"], oversized)


def _write_groups(sheet: Sheet, run: Run, names: list[str]) -> int:
    starts = group_starts(run.groups)
    starts = starts[starts < sheets.MOST_ROWS].tolist()
    records = grouped_records(run)
    columns = [run.groups[GROUP_ID], *(records[name] for name in (ID, *names))]
    columns = [text_array(values)[: starts[-1]] for values in columns]
    sheet.start_list([GROUP_ID, ID, *names], columns)
    styles, rows = sheet.styles, _rows(columns)
    as_compared = _comparer(run, columns[1], names)
    with track("Writing the Groups sheet", starts[-1]) as advance:
        for start, end in pairwise(starts):
            members = list(islice(rows, end - start))
            odd = list(map(odd_ones, as_compared(start, list(zip(*members, strict=True))[2:])))
            for place, member in enumerate(members):
                plain, differs = (styles.text, styles.differs) if place else styles.under_a_line
                sheet.add(member, [plain, plain, *(differs if flags[place] else plain for flags in odd)])
            advance(len(members))
    return starts[-1]


def _write_review(sheet: Sheet, run: Run, pairs: pd.DataFrame, names: list[str]) -> int:
    columns = _review_columns(run, pairs, names)
    sheet.start_list(list(columns), list(columns.values()), hidden=4)
    sheet.offer_choices(list(VERDICTS), len(pairs))
    in_turn = np.arange(2 * len(pairs)).reshape(2, -1).T.ravel()
    styles, as_compared = sheet.styles, _comparer(run, ends_of(pairs).take(in_turn), names)
    with track("Writing the Review sheet", len(pairs), "pairs") as advance:
        for number, row in enumerate(_rows(list(columns.values()))):
            looks = [styles.entry, styles.score]
            values = zip(row[2 : 2 + 2 * len(names) : 2], row[3::2], strict=False)
            for left, right in as_compared(2 * number, values):
                looks += [styles.differs if left and right and left != right else styles.text] * 2
            sheet.add(row, looks)
            advance(1)
    return len(pairs)


def _comparer(
    run: Run, ids: pa.Array, names: list[str]
) -> Callable[[int, Iterable[Values]], Iterator[Values]]:
    """A function that respells the values of a few records so that those the run took for equal are the same.

    It takes the place of the first record among `ids`, and the records' values column by column.
    """
    codes = compared_codes(run, places_of(ids, run.records[ID]))
    parts = {fact.columns[0] for fact in facts_of(run.job, run.records, names) if fact.is_part}

    def as_compared(start: int, columns: Iterable[Values]) -> Iterator[Values]:
        for name, values in zip(names, columns, strict=True):
            if name in codes and values.count(values[0]) < len(values):
                of_records = codes[name][start : start + len(values)].tolist()
                values = FactValues(name, values, codes=of_records, is_part=name in parts).as_compared()
            yield values

    return as_compared


def _review_columns(run: Run, pairs: pd.DataFrame, names: list[str]) -> dict[str, pa.Array]:
    """The verdict, the score, each column's two values, the reason, and then what `decide` needs."""
    records = records_of_pairs(run.records, pairs)
    sides = {"left": records.iloc[0::2], "right": records.iloc[1::2]}
    seen = pairs if SEEN_COLUMNS[0] in pairs else with_fingerprints(pairs, run.records, run.job)
    return {
        "verdict": pa.nulls(len(pairs), TEXT),
        "score": pa.array(pairs["score"]),
        **{f"{name} ({side})": text_array(sides[side][name]) for name in names for side in sides},
        **{name: text_array(pairs[name]) for name in ("rule", "reason", "left_id", "right_id")},
        **{name: text_array(seen[name]) for name in SEEN_COLUMNS},
        "workbook": pa.repeat(pa.scalar(f"x{token_hex(4)}", TEXT), len(pairs)),
    }


def _rows(columns: list[pa.Array]) -> Iterator[tuple]:
    for start in range(0, len(columns[0]), _ROWS_AT_A_TIME):
        yield from zip(*(values.slice(start, _ROWS_AT_A_TIME).to_pylist() for values in columns), strict=True)
