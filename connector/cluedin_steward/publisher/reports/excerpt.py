"""A run's groups and pairs as cases to show. They are made lazily, so the work grows with what is shown."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import compress, islice
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.columns.arrays import places_of
from cluedin_steward.columns.frames import ID, TEXT, ends_of, text_array
from cluedin_steward.matcher.changes import EDITED, GROUP_ID, Change, Event, events_about
from cluedin_steward.matcher.explanation import Explainer, ScoreOutcome
from cluedin_steward.matcher.links import SCORE
from cluedin_steward.publisher.reports.card_facts import FactValues, compared_codes, facts_of, record_names
from cluedin_steward.publisher.reports.cards import ShownLink, change_list
from cluedin_steward.publisher.run import Rows, Run, group_starts, match_count, shown_columns

# So that a few wide or wordy records cannot use up the page's room.
MOST_COLUMNS = 60
MOST_CHARACTERS = 600
# A page that is soon full wastes little of a small first batch, and the largest bounds the memory.
_FIRST_BATCH, _LARGEST_BATCH = 500, 2000


class ShownCase(NamedTuple):
    number: int
    """Its place in the full list of its kind."""
    group_id: str | None
    size: int
    """The number of its records, shown or not."""
    ids: Sequence[str]
    links: Sequence[ShownLink] = ()
    """Weakest first."""
    change: Change = Change.UNCHANGED
    facts: Sequence[FactValues] = ()
    gone: int = 0
    """How many of the records shown are no longer in the data."""
    events: Sequence[Event] = ()
    changes: str = ""
    """The events in words, as HTML."""

    def shortened(self, count: int) -> "ShownCase":
        ids, kept = self.ids[:count], set(self.ids[:count])
        links = [link for link in self.links if {link.left_id, link.right_id} <= kept]
        facts = [fact.of(slice(count)) for fact in self.facts]
        return self._replace(ids=ids, links=links, facts=facts)


class Excerpt:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._ids = text_array(run.records[ID])
        names = shown_columns(run)[:MOST_COLUMNS]
        self._columns = {name: text_array(run.records[name]) for name in names}
        self._facts = facts_of(run.job, run.records, names)
        self._starts = group_starts(run.groups)
        self.sizes = np.diff(self._starts)
        matches = match_count(run.pairs)
        self.links, self.review = run.pairs.iloc[:matches], run.pairs.iloc[matches:]
        self.has_cut_text = False

    def groups_by_interest(self, most: int) -> Rows:
        """The least certain, the largest and the new or changed groups, by turns."""
        weakest = np.argsort(self.links["score"].to_numpy(float), kind="stable")[:most]
        members = places_of(text_array(self.links["right_id"]).take(weakest), self._run.groups[ID])
        changes = self._run.group_changes
        changed = np.flatnonzero(changes.of_groups)[:most] if changes else weakest[:0]
        least_certain = pd.unique(np.searchsorted(self._starts, members, "right") - 1)
        return _by_turns(least_certain, np.arange(min(most, len(self.sizes))), changed)

    def pairs_by_interest(self, most: int) -> Rows:
        """The best, the weakest and the new or changed review pairs, by turns."""
        numbers, changes = np.arange(len(self.review)), self._run.pair_changes
        changed = np.flatnonzero(changes.of_pairs)[:most] if changes else numbers[:0]
        return _by_turns(numbers[:most], numbers[::-1][:most], changed)

    def groups(self, numbers: Rows, most_members: int, most_charts: int) -> Iterator[ShownCase]:
        for batch in _batches(numbers):
            yield from self._filled_in(list(self._groups(batch, most_members)), most_charts)

    def review_pairs(self, numbers: Rows) -> Iterator[ShownCase]:
        changes = self._run.pair_changes
        for batch in _batches(numbers):
            pairs, cases = self.review.take(batch), []
            events = self._events(ends_of(pairs))
            for number, link in zip(batch.tolist(), _shown_links(pairs), strict=True):
                ids = [link.left_id, link.right_id]
                change = Change(changes.of_pairs[number] if changes else 0)
                edits = [event for record in ids for event in events.get(record, ()) if event.event == EDITED]
                cases.append(ShownCase(number, None, 2, ids, [link], change, events=edits))
            yield from self._filled_in(cases)

    def dissolved(self, most_members: int) -> Iterator[ShownCase]:
        """The last run's groups, and then its review pairs, that this run does not have."""
        cases = (
            ShownCase(number, group_id, len(ids), ids[:most_members], change=Change.DISSOLVED)
            for number, (group_id, ids) in enumerate(self._dissolved())
        )
        while batch := list(islice(cases, _LARGEST_BATCH)):
            yield from self._filled_in(batch)

    def _dissolved(self) -> Iterator[tuple[str | None, list[str]]]:
        if changes := self._run.group_changes:
            for group_id, members in changes.dissolved.groupby(GROUP_ID, sort=False)[ID]:
                yield group_id, members.tolist()
        if pair_changes := self._run.pair_changes:
            yield from ((None, list(pair)) for pair in pair_changes.dissolved.itertuples(index=False))

    def _groups(self, numbers: Rows, most_members: int) -> Iterator[ShownCase]:
        groups, changes, sizes = self._run.groups, self._run.group_changes, self.sizes[numbers]
        ends, case_of = np.cumsum(sizes), np.repeat(np.arange(len(numbers)), sizes)
        ids = text_array(groups[ID]).take((self._starts[numbers + 1] - ends)[case_of] + np.arange(ends[-1]))
        links, events = self._weakest_links(ids, case_of, most_members), self._events(ids)
        titles = text_array(groups[GROUP_ID]).take(self._starts[numbers]).to_pylist()
        for case, (number, size, end) in enumerate(
            zip(*map(np.ndarray.tolist, (numbers, sizes, ends)), strict=True)
        ):
            members, case_links = ids[end - size : end][:most_members].to_pylist(), links.get(case, [])
            if size > most_members:
                linked = (record for link in case_links for record in (link.left_id, link.right_id))
                members = list(dict.fromkeys([*linked, *members]))[:most_members]
                kept = set(members)
                case_links = [link for link in case_links if {link.left_id, link.right_id} <= kept]
            change = Change(changes.of_groups[number] if changes else 0)
            everyone = ids[end - size : end].to_pylist() if change else ()
            happened = [event for record in everyone for event in events.get(record, ())]
            yield ShownCase(number, titles[case], size, members, case_links, change, events=happened)

    def _events(self, records: pa.Array) -> dict[str, list[Event]]:
        changes, by_record = self._run.group_changes, dict[str, list[Event]]()
        for event in events_about(changes.events, records) if changes else ():
            by_record.setdefault(event.id, []).append(event)
        return by_record

    def _names(self, events: list[Event]) -> dict[str, str]:
        """Of the records that these events name, and that are still in the data."""
        ids = list({record for event in events for record in (event.id, event.other) if record})
        rows = places_of(pa.array(ids, TEXT), self._ids) if ids else np.empty(0, np.int64)
        columns = {name: values.take(rows[rows >= 0]).to_pylist() for name, values in self._columns.items()}
        names = record_names(self._facts, self._run.job, columns)
        return dict(zip(compress(ids, rows >= 0), names, strict=False))

    def _weakest_links(self, ids: pa.Array, case_of: Rows, most: int) -> dict[int, list[ShownLink]]:
        """For each case, the links that brought its records in."""
        places = pc.index_in(text_array(self.links["right_id"]), value_set=ids)
        rows = np.flatnonzero(places.is_valid().to_numpy(zero_copy_only=False))
        links = self.links.take(rows).assign(case=case_of[places.drop_null().to_numpy()])
        links = links.sort_values("score", kind="stable").groupby("case").head(most)
        by_case: dict[int, list[ShownLink]] = {}
        for case, link in zip(links["case"].tolist(), _shown_links(links), strict=True):
            by_case.setdefault(case, []).append(link)
        return by_case

    def _filled_in(self, cases: list[ShownCase], most_charts: int = 1) -> Iterator[ShownCase]:
        """The cases with their records' values, their changes in words and the parts of their scores."""
        ids = [record for case in cases for record in case.ids]
        rows = places_of(pa.array(ids, TEXT), self._ids)
        present = pa.array(rows, mask=rows < 0)
        columns = {name: self._clipped(values.take(present)) for name, values in self._columns.items()}
        codes = compared_codes(self._run, rows.clip(0)) if len(self._ids) else {}
        facts = [fact.shown(columns, codes) for fact in self._facts]
        names = defaultdict(str, self._names([event for case in cases for event in case.events]))
        row_of, end = dict(zip(ids, rows.tolist(), strict=True)), 0
        evidence = self._evidence(cases, row_of, most_charts)
        for case in cases:
            start, end = end, end + len(case.ids)
            links, changes = case.links, ""
            if evidence:
                links = [
                    link._replace(evidence=evidence.get((link.left_id, link.right_id))) for link in links
                ]
            if case.events:
                changes = change_list(case.ids, case.events, self._facts, names.__getitem__)
            yield case._replace(
                facts=[fact.of(slice(start, end)) for fact in facts],
                changes=changes,
                links=links,
                gone=sum(row_of[record] < 0 for record in case.ids),
            )

    def _evidence(
        self, cases: list[ShownCase], row_of: dict[str, int], most_charts: int
    ) -> dict[tuple[str, str], ScoreOutcome]:
        explainer = self._run.explainer
        # A cluster's explainer gives no scores in bulk, so its report has no charts.
        explain = explainer.explain_scores if isinstance(explainer, Explainer) else None
        pairs = [
            (link.left_id, link.right_id)
            for case in cases
            for link in case.links[:most_charts]
            if link.rule == SCORE
        ]
        if explain is None or not pairs:
            return {}
        rows = np.array([[row_of[record] for record in pair] for pair in pairs], np.int32)
        return dict(zip(pairs, explain(*rows.T), strict=True))

    def _clipped(self, texts: pa.Array) -> list[str | None]:
        self.has_cut_text |= (pc.max(pc.utf8_length(texts)).as_py() or 0) > MOST_CHARACTERS
        return _clipped(texts)


def _shown_links(pairs: pd.DataFrame) -> list[ShownLink]:
    names = (text_array(pairs[name]).to_pylist() for name in ("left_id", "right_id", "action"))
    words = (_clipped(text_array(pairs[name]).fill_null("")) for name in ("rule", "reason"))
    return list(map(ShownLink, *names, pairs["score"].tolist(), *words))


def _batches(numbers: Rows) -> Iterator[Rows]:
    """The cases in batches that grow, because each batch costs a pass over all the records."""
    size = _FIRST_BATCH
    while len(numbers):
        yield numbers[:size]
        numbers, size = numbers[size:], min(2 * size, _LARGEST_BATCH)


def _by_turns(*orders: Rows) -> Rows:
    turns = np.concatenate([np.arange(len(order)) for order in orders])
    return pd.unique(np.concatenate(orders)[np.argsort(turns, kind="stable")])


def _clipped(texts: pa.Array) -> list:
    too_long = pc.greater(pc.utf8_length(texts), MOST_CHARACTERS)
    if pc.any(too_long).as_py():
        ellipsis, nothing = pa.scalar("…", texts.type), pa.scalar("", texts.type)
        beginnings = pc.utf8_slice_codeunits(texts, 0, MOST_CHARACTERS)
        texts = pc.if_else(too_long, pc.binary_join_element_wise(beginnings, ellipsis, nothing), texts)
    return texts.to_numpy(zero_copy_only=False).tolist()
