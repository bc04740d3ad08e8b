"""Which questions the steward's filters admit, and how well each fits the search."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal

import numpy as np

from cluedin_steward.columns.frames import Flags, text_array
from cluedin_steward.matcher.changes import Change
from cluedin_steward.publisher.reports.record_search import NOT_FOUND, WHOLE_VALUES, Fits, SearchableRecords
from cluedin_steward.review.agenda import Agenda, ListedAs, OtherCases
from cluedin_steward.review.batches import Batches
from cluedin_steward.review.findings import NO_GROUP, RunFindings


@dataclass(frozen=True)
class Filter:
    state: Literal["open", "unsure", "decided", "implied"] = "open"
    kind: Literal["", "pairs", "groups"] = ""
    rule: str = ""
    search: str = ""
    change: Literal["", "new", "changed", "new or changed", "last run", "dissolved"] = ""
    least_score: float | None = None
    """The scores are those of a case's weakest link."""
    most_score: float | None = None
    least_size: int | None = None
    most_size: int | None = None

    @property
    def is_narrowed(self) -> bool:
        return self != Filter(self.state)

    @property
    def asks_about_links(self) -> bool:
        return bool(self.rule) or self.least_score is not None or self.most_score is not None

    def __str__(self) -> str:
        """What the filters ask of a group, in words."""
        parts = {
            "of the rule “{}”": self.rule,
            "found by the search “{}”": self.search.strip()[:200].encode(errors="replace").decode(),
            "{}": self.change.replace("last run", "new or changed in the last run"),
            "with no score under {:g}": self.least_score,
            "with a score of {:g} or less": self.most_score,
            "of at least {:,} records": self.least_size,
            "of at most {:,} records": self.most_size,
        }
        return ", ".join(words.format(value) for words, value in parts.items() if value not in ("", None))


class QuestionSearch:
    def __init__(self, findings: RunFindings, agenda: Agenda, others: OtherCases, batches: Batches) -> None:
        self._findings, self._agenda, self._others, self._batches = findings, agenda, others, batches
        self._fits_of_run = lru_cache(maxsize=8)(self._filter_run)
        self._fits_of_others = lru_cache(maxsize=8)(self._filter_other_cases)
        self._fits_of_records = lru_cache(maxsize=8)(lambda search: findings.searchable.fits(search))

    def fits(self, chosen: Filter) -> Fits:
        """For each question, whatever its state. One that a filter leaves out is NOT_FOUND."""
        chosen = replace(chosen, state="open", search=chosen.search.strip())
        if chosen.change == "dissolved":
            self._others.list_dissolved()
        if (batch := self._batches.questions_in(chosen.search)) is None:
            fits = self._fits_of_run(chosen)
        else:
            fits = np.where(batch, self._fits_of_run(replace(chosen, search="")), NOT_FOUND)
        if chosen.change:
            fits = np.where(self._have_changed(chosen.change), fits, NOT_FOUND)
        others = self._fits_of_others(chosen, self._others.version)
        return np.concatenate([fits, np.where(self._listed(chosen), others, NOT_FOUND)])

    def unlinked(self, search: str) -> list[int]:
        """The rows of the records that fit a search and are in no group or pair, best fit first."""
        findings, fits = self._findings, self._fits_of_records(search.strip())
        is_wanted = (fits != NOT_FOUND) & (findings.group_of == NO_GROUP)
        is_wanted[findings.left] = is_wanted[findings.right] = False
        return np.flatnonzero(is_wanted)[np.argsort(fits[is_wanted], kind="stable")].tolist()

    def _have_changed(self, change: str) -> Flags:
        if change == "last run":
            return self._findings.change_of > 0
        wanted = {"new": Change.NEW, "changed": Change.CHANGED, "new or changed": Change.NEW | Change.CHANGED}
        changes = self._findings.unanswered_changes | self._agenda.has_lapsed * np.int8(Change.CHANGED)
        return changes & int(wanted.get(change, 0)) > 0

    def _filter_run(self, chosen: Filter) -> Fits:
        findings = self._findings
        sizes = np.r_[np.full(findings.pair_count, 2), findings.group_sizes]
        admitted = _between(sizes, chosen.least_size, chosen.most_size)
        admitted[: findings.pair_count] &= chosen.kind != "groups"
        admitted[findings.pair_count :] &= chosen.kind != "pairs"
        if chosen.rule:
            admitted &= findings.found_by(chosen.rule)
        if chosen.asks_about_links:
            admitted &= _between(findings.weakest_scores, chosen.least_score, chosen.most_score)
        fits = self._search_run(chosen.search) if chosen.search else WHOLE_VALUES
        return np.where(admitted, fits, NOT_FOUND).astype(np.int8)

    def _search_run(self, search: str) -> Fits:
        findings, of_records = self._findings, self._fits_of_records(search)
        of_groups = SearchableRecords([text_array(findings.group_ids.to_series())]).fits(search)
        found = np.flatnonzero((of_records != NOT_FOUND) & (findings.group_of != NO_GROUP))
        np.minimum.at(of_groups, findings.group_of[found], of_records[found])
        return np.concatenate([np.minimum(of_records[findings.left], of_records[findings.right]), of_groups])

    def _listed(self, chosen: Filter) -> Flags:
        """The other cases have no links, and are neither new nor changed."""
        wanted = ListedAs.NOTHING
        if chosen.change == "dissolved":
            wanted |= ListedAs.DISSOLVED_PAIR if chosen.kind != "groups" else ListedAs.NOTHING
            wanted |= ListedAs.DISSOLVED_GROUP if chosen.kind != "pairs" else ListedAs.NOTHING
        elif not chosen.change and chosen.kind != "groups":
            wanted = ListedAs.VERDICT
        return self._others.are_listed_as(ListedAs.NOTHING if chosen.asks_about_links else wanted)

    def _filter_other_cases(self, chosen: Filter, version: int) -> Fits:
        """`version` only keeps the cache from giving what was true of fewer cases."""
        cases, count = self._others.records, len(self._others.records)
        fits = np.full(count, WHOLE_VALUES, np.int8)
        if chosen.search and count:
            of_records, row_of = self._fits_of_records(chosen.search).tolist(), self._findings.row_of
            # A record that has left the data can still be found by its id.
            fits[:] = [
                min(
                    of_records[row_of[id]] if id in row_of else (id != chosen.search) * NOT_FOUND
                    for id in ids
                )
                for ids in self._others.named
            ]
        sizes = np.fromiter(map(len, cases), int, count)
        fits[~_between(sizes, chosen.least_size, chosen.most_size)] = NOT_FOUND
        return fits


def _between(values: np.ndarray, least: float | None, most: float | None) -> Flags:
    return (values >= (-np.inf if least is None else least)) & (values <= (np.inf if most is None else most))
