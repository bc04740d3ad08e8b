"""Survivorship: the value that each column of a group takes.

The golden file, the review page's preview and `steward merge` all decide by this.
"""

from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.columns.arrays import blank, encode, flags, joined, lengths, matches
from cluedin_steward.columns.folding import fold
from cluedin_steward.columns.frames import ID, TEXT, Flags, Indexes, text_array, text_frame
from cluedin_steward.decisions.seen import fingerprints
from cluedin_steward.decisions.verdicts import Pick
from cluedin_steward.errors import InputError
from cluedin_steward.fields.recipe import join_columns
from cluedin_steward.golden.column_reading import ColumnReading
from cluedin_steward.golden.rules import Rule, Rules
from cluedin_steward.job.definition import COMBINING, OF_RECORDS, Strategy, date_columns
from cluedin_steward.kinds.address import clean_address
from cluedin_steward.runtime.progress import log


class Members:
    """They are held group by group, the lowest id first."""

    def __init__(self, records: pd.DataFrame, rows: Indexes, groups: Indexes, rules: Rules) -> None:
        self._records, self.rules, self._section = records, rules, rules.section
        order = _by_group_and_id(text_array(records[ID]).take(rows), groups)
        self._rows, self.groups = rows[order], groups[order]
        self.ids = text_array(records[ID]).take(self._rows)
        self._readings: dict[str, ColumnReading] = {}

    def read(self, name: str) -> ColumnReading:
        if name not in self._readings:
            whole = text_array(self._records[name] if name in self._records else pa.nulls(len(self._records)))
            self._readings[name] = ColumnReading(name, whole.take(self._rows), whole, self.rules.job)
        return self._readings[name]

    def merits(self, strategy: Strategy) -> list[np.ndarray]:
        """By a strategy that judges whole records: the higher the better, and NaN is the worst."""
        source = self._section.source
        if np.diff(self.groups).all() or (strategy == "trusted" and not source):
            return [np.zeros(len(self.groups))]
        if strategy == "fullest":
            return [self._fullness]
        if strategy == "trusted" and source:
            return [-self.read(source.column).places_in(source.trust)]
        return self._dates if strategy == "newest" else [-dates for dates in self._dates]

    def recency_of_picks(self, picks: Sequence[Pick], column: str) -> np.ndarray:
        """For each member 0, or the number of the last pick of a value that it still has."""
        recency = np.zeros(len(self.groups))
        if made := [(number, pick) for number, pick in enumerate(picks, 1) if pick.column == column]:
            places = pc.index_in(text_array([pick.record_id for _, pick in made]), self.ids)
            partners = pc.index_in(text_array([pick.partner or pick.record_id for _, pick in made]), self.ids)
            groups = pa.array(self.groups)
            places = pc.if_else(pc.equal(groups.take(places), groups.take(partners)), places, None)
            now = fingerprints(text_frame({column: self.read(column).values.take(places)}), [column])
            for (number, pick), place, seen in zip(made, places.to_pylist(), now.to_pylist(), strict=True):
                if place is not None and seen == pick.seen:
                    recency[place] = max(recency[place], number)
        return recency

    @cached_property
    def dated_by(self) -> list[str]:
        return [self._section.updated] if self._section.updated else date_columns(self.rules.columns)

    @cached_property
    def _dates(self) -> list[np.ndarray]:
        both = [np.full(len(self.groups), np.nan)] * 2
        for name in self.dated_by:
            reading = self.read(name)
            moments = reading.moments()
            both = [
                np.where(np.isnan(known), new, known) for known, new in zip(both, moments * 2, strict=False)
            ]
            if self._section.updated and np.isnan(both[0]).all() and reading.is_real.any():
                example = reading.values[int(reading.is_real.argmax())]
                raise InputError(
                    f"The column '{name}' holds no dates, but values such as '{example}'. "
                    "Under survivorship, let 'updated' name the column that says when a record was changed."
                )
        return both[:1] if np.array_equal(both[0], both[1], equal_nan=True) else both

    @cached_property
    def _fullness(self) -> np.ndarray:
        return np.sum([self.read(name).is_real for name in self.rules.columns], axis=0)


def _by_group_and_id(ids: pa.Array, groups: Indexes) -> np.ndarray:
    """Ids of digits alone are ordered as numbers, and before the others."""
    width = np.where(matches(ids, r"^\d+$"), lengths(ids), np.iinfo(np.int32).max)
    keys = pa.table({"group": groups, "width": width, "id": ids})
    return pc.sort_indices(keys, [(name, "ascending") for name in keys.column_names]).to_numpy()


class Outcome(NamedTuple):
    """For one golden column, an entry for each group."""

    values: pa.Array
    record_ids: pa.Array
    """The record that gives the value. For `sum` and `all`, those that do, with "; " between them."""
    is_picked: Flags
    """Whether a steward's pick chose that record."""


def surviving_values(
    records: pd.DataFrame, rows: Indexes, groups: Indexes, rules: Rules, picks: Sequence[Pick] = ()
) -> dict[str, Outcome]:
    """By heading. `rows` are the groups' members, and `groups` numbers the group of each, from 0 on.

    The other records only show how the columns are written.
    """
    members, outcomes = Members(records, rows, groups, rules), dict[str, Outcome]()
    for rule in (*rules.of_fields, *rules.of_columns):
        outcomes |= Contest(members, rule, picks).outcomes()
    return {heading: outcomes[heading] for heading in (*rules.field_headings.values(), *rules.columns)}


def lone_values(records: pd.DataFrame, rows: Indexes, rules: Rules) -> dict[str, pa.Array]:
    """By heading, the golden values of records that have no duplicate."""
    values = {name: text_array(records[name]).take(rows) for name in rules.columns}
    for rule in rules.of_fields:
        held = [
            [_as_one([values[name] for name in names], len(rows)) for names in each] for each in rule.sources
        ]
        is_held = [np.any([flags(cells.is_valid()) for cells in source], axis=0) for source in held]
        has_several = np.sum(is_held, axis=0) > 1
        several = rows[has_several]
        members = Members(records, several, np.arange(len(several), dtype=np.int32), rules)
        for at, (heading, outcome) in enumerate(Contest(members, rule, ()).outcomes().items()):
            sole = pc.coalesce(*(source[at] for source in held))
            values[heading] = pc.replace_with_mask(sole, pa.array(has_several), outcome.values)
    return {heading: values[heading] for heading in (*rules.field_headings.values(), *rules.columns)}


class Contest:
    """Follows one rule for every group at once, so that each strategy is a few passes over arrays.

    A candidate is what one member holds in one of the rule's sources. A member's candidates are adjacent.
    """

    def __init__(self, members: Members, rule: Rule, picks: Sequence[Pick]) -> None:
        self._members, self._rule, self._width = members, rule, len(rule.sources)
        self._groups = members.groups.repeat(self._width)
        self._starts = np.flatnonzero(np.diff(self._groups, prepend=-1))
        places = range(len(rule.headings))
        self._values = [self._texts(at, lambda reading: reading.values) for at in places]
        self._is_real = [self._numbers(at, lambda reading: reading.is_real) > 0 for at in places]
        self._picked = [
            self._numbers(at, lambda each: members.recency_of_picks(picks, each.name)) for at in places
        ]
        self._recency = np.fmax.reduce(self._picked)

    def outcomes(self) -> dict[str, Outcome]:
        winners = self._winners(np.ones(len(self._groups), bool))
        is_picked = self._recency[winners] > 0
        if self._rule.prefers_fuller and (running := self._fuller(winners, is_picked)) is not None:
            winners = self._winners(running)
        outcomes = []
        for values, recency in zip(self._values, self._picked, strict=True):
            chosen = winners
            if is_picked.any() and not self._rule.is_listed:
                picked = self._first(self._best(recency, np.ones(len(recency), bool)))
                chosen = np.where(recency[picked] > 0, picked, winners)
            outcomes.append(
                Outcome(values.take(chosen), self._members.ids.take(chosen // self._width), is_picked)
            )
        if not COMBINING.isdisjoint(self._rule.strategies):
            outcomes = [self._combined(outcomes[0])]
        return dict(zip(self._rule.headings, outcomes, strict=True))

    def _winners(self, running: Flags) -> np.ndarray:
        """Where days and months, or decimal marks, could be either way round, both readings must agree."""
        one = other = running
        for strategy, merits in self._criteria():
            is_sure = one is other and len(merits) == 1
            one = self._best(merits[0], one)
            other = one if is_sure else self._best(merits[-1], other)
            if not is_sure:
                first, second = self._first(one), self._first(other)
                if any(not values.take(first).equals(values.take(second)) for values in self._values):
                    raise self._ambiguity(strategy, int(first[np.argmax(first != second)]))
                other = one
            if np.count_nonzero(one) == len(self._starts):
                break
        return self._first(one)

    def _criteria(self) -> Iterator[tuple[Strategy | None, list[np.ndarray]]]:
        yield None, [self._recency]
        # An address with no street is a missing address, whatever else it has.
        yield None, [self._is_real[0]]
        yield None, [np.any(self._is_real, axis=0)]
        yield None, [np.any([flags(values.is_valid()) for values in self._values], axis=0)]
        for strategy in (each for each in self._rule.strategies if each not in COMBINING):
            yield strategy, self._merits(strategy)

    def _merits(self, strategy: Strategy) -> list[np.ndarray]:
        at = self._rule.ranked_by
        if strategy in OF_RECORDS:
            return [merit.repeat(self._width) for merit in self._members.merits(strategy)]
        if strategy == "strictest":
            return [self._numbers(at, ColumnReading.forbids_contact)]
        if strategy in ("greatest", "least"):
            return [magnitudes * (1 if strategy == "greatest" else -1) for magnitudes in self._magnitudes(at)]
        values = joined(*self._real_values, separator="\0")
        if strategy == "longest":
            return [lengths(values)]
        spellings = pd.factorize((self._groups.astype(np.int64) << 32) + encode(values)[1])[0]
        return [np.bincount(spellings)[spellings]]

    def _magnitudes(self, at: int) -> list[np.ndarray]:
        """The values as dates or as numbers, if they are such, and else their places in the alphabet."""
        columns = [source[at] for source in self._rule.sources if source[at]]
        if any(names[1:] or not self._members.read(names[0]).magnitudes for names in columns):
            return [pc.rank(fold(self._real_values[at]), tiebreaker="dense").to_numpy().astype(float)]
        return [self._numbers(at, lambda reading, way=way: reading.magnitudes[way]) for way in (0, -1)]  # type: ignore[misc]

    def _fuller(self, winners: np.ndarray, is_picked: Flags) -> Flags | None:
        """The winners, each replaced by any candidates that have all its words, and the most parts."""
        parts, rivals = np.sum(self._is_real, axis=0), winners[self._groups]
        fuller = np.flatnonzero((parts > parts[rivals]) & ~is_picked[self._groups])
        if not len(fuller):
            return None
        # Systems write a country in too many ways, and the other parts show that it is the same.
        meanings = [self._members.rules.parts.get(next(iter(names), "")) for names in self._rule.sources[0]]
        telling = [
            values
            for values, meaning in zip(self._real_values, meanings, strict=True)
            if meaning != "country"
        ]
        both = np.concatenate([fuller, rivals[fuller]])
        written = join_columns([values.take(both) for values in telling or self._real_values])
        words = [set(text.split()) for text in clean_address(fold(written)).to_pylist()]
        running = np.zeros(len(parts), bool)
        running[winners] = True
        running[fuller] = list(map(set.issuperset, words, words[len(fuller) :]))
        return self._best(parts, running)

    def _combined(self, best: Outcome) -> Outcome:
        """The best value stays where a group has none to combine, and where a steward has overruled a sum."""
        if "sum" in self._rule.strategies:
            amounts = [self._texts(0, lambda reading, way=way: reading.amounts[way]) for way in (0, -1)]  # type: ignore[misc]
            if not amounts[0].equals(amounts[1]):
                raise self._ambiguity("sum", int(flags(pc.not_equal(*amounts)).argmax()))
            used = np.flatnonzero(self._is_real[0] & ~best.is_picked[self._groups])
            mark = self._members.read(self._rule.sources[0][0][0]).decimal_mark
            values = _sums(
                self._values[0].take(used),
                amounts[0].take(used),
                self._groups[used],
                mark,
                self._rule.headings[0],
            )
        else:
            merits = [-np.nan_to_num(each[0].astype(float), nan=-np.inf) for _, each in self._criteria()]
            order = np.lexsort([*reversed(merits), self._groups])
            used = order[self._is_real[0][order]]
            column = self._members.read(self._rule.sources[0][0][0])
            values, kept = _all_values(self._values[0].take(used), self._groups[used], column)
            used = used[kept]
        groups, ids = self._groups[used], self._members.ids.take(used // self._width)
        has_values = pa.array(np.bincount(groups, minlength=len(self._starts)) > 0)
        return Outcome(
            pc.replace_with_mask(best.values, has_values, values),
            pc.replace_with_mask(best.record_ids, has_values, _listed(ids, groups)),
            best.is_picked,
        )

    @cached_property
    def _real_values(self) -> list[pa.Array]:
        both = zip(self._values, self._is_real, strict=True)
        return [blank(pc.utf8_trim_whitespace(values.fill_null("")), ~is_real) for values, is_real in both]

    def _texts(self, at: int, read: Callable[[ColumnReading], pa.Array]) -> pa.Array:
        """For each candidate, its text under one heading."""
        count, members = len(self._members.groups), self._members
        held = [
            _as_one([read(members.read(name)) for name in source[at]], count) for source in self._rule.sources
        ]
        if self._width == 1:
            return held[0]
        return pa.concat_arrays(held).take(
            np.arange(count * self._width).reshape(self._width, count).T.ravel()
        )

    def _numbers(self, at: int, read: Callable[[ColumnReading], np.ndarray]) -> np.ndarray:
        """For each candidate, the highest number that its columns under one heading give, or NaN."""
        numbers = np.full((len(self._members.groups), self._width), np.nan)
        for place, source in enumerate(self._rule.sources):
            for name in source[at]:
                numbers[:, place] = np.fmax(numbers[:, place], read(self._members.read(name)))
        return numbers.ravel()

    def _best(self, merit: np.ndarray, running: Flags) -> Flags:
        """Which of the remaining candidates have the highest merit in their group. NaN is the lowest."""
        merit = np.where(running & ~np.isnan(merit), merit, -np.inf)
        return running & (merit == np.maximum.reduceat(merit, self._starts)[self._groups])

    def _first(self, running: Flags) -> np.ndarray:
        places = np.flatnonzero(running)
        return places[np.diff(self._groups[places], prepend=-1) != 0]

    def _ambiguity(self, strategy: Strategy | None, candidate: int) -> InputError:
        member, source = divmod(candidate, self._width)
        names = (
            self._members.dated_by
            if strategy in OF_RECORDS
            else self._rule.sources[source][self._rule.ranked_by]
        )
        reading = next(each for each in map(self._members.read, names) if each.values[member].is_valid)
        return InputError(
            f"The {strategy} value cannot be told, as '{reading.name}' has values such as "
            f"'{reading.values[member]}' that can be read in two ways. In the job's survivorship section, "
            "add date_order: dmy or mdy for dates, or decimal_mark: '.' or ',' for numbers."
        )


def _as_one(columns: Sequence[pa.Array], count: int) -> pa.Array:
    """The parts of a value one after another, or null if there are none."""
    if len(columns) < 2:
        return columns[0] if columns else pa.nulls(count, TEXT)
    whole = join_columns(columns)
    return pc.if_else(pa.array(lengths(whole) > 0), whole, None)


# The strategies `sum` and `all`, which make one value of several. Each takes the values group by group.


_CURRENCY = r"(?P<sign>\p{Sc})"


def _sums(written: pa.Array, amounts: pa.Array, groups: Indexes, decimal_mark: str, heading: str) -> pa.Array:
    """Exact sums of `amounts`, which are the written values as plain decimals, or empty if they are none."""
    is_number = lengths(amounts) > 0
    if len(written) and not is_number.any():
        raise InputError(
            f"'{heading}' cannot be summed, as it holds no numbers, but values such as '{written[0]}'. "
            "Give it another strategy."
        )
    signs = pd.Series(encode(pc.struct_field(pc.extract_regex(written, _CURRENCY), [0]))[1])
    currencies = signs.where(signs >= 0).groupby(groups).transform("nunique").to_numpy()
    is_doubtful = ~is_number | (currencies > 1)
    numbers = pc.if_else(pa.array(is_doubtful), None, amounts).to_pylist()
    terms = (numbers[start:end] for start, end in pairwise(_edges(groups).tolist()))
    totals = pa.array([_total(each, decimal_mark) for each in terms], TEXT)
    if totals.null_count:
        log.warning(
            "The sum of '%s' is left empty in %s golden records, which have two currencies or a value that "
            "is no number. golden-sources.csv names their records.",
            heading,
            f"{totals.null_count:,}",
        )
    return totals


def _all_values(written: pa.Array, groups: Indexes, column: ColumnReading) -> tuple[pa.Array, np.ndarray]:
    """Each group's distinct values in their order, and the places of the cells that gave them."""
    values, cells = column.split(written)
    spellings = (groups[cells].astype(np.int64) << 32) + encode(column.comparable(values))[1]
    kept = np.flatnonzero(~pd.Index(spellings).duplicated())
    return _listed(values.take(kept), groups[cells[kept]]), np.unique(cells[kept])


def _listed(values: pa.Array, groups: Indexes) -> pa.Array:
    return pc.binary_join(pa.LargeListArray.from_arrays(_edges(groups), values), pa.scalar("; ", TEXT))


def _edges(groups: Indexes) -> np.ndarray:
    return np.append(np.flatnonzero(np.diff(groups, prepend=-1)), len(groups))


def _total(terms: list[str | None], decimal_mark: str) -> str | None:
    if None in terms:
        return None
    total = sum(map(Decimal, filter(None, terms)), Decimal(0))
    return f"{total.normalize():f}".replace(".", decimal_mark)
