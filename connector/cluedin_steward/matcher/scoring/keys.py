"""Blocking: the keys of each record. Records that share a key are in one block, and may be compared.

A pass makes its keys from one key set, such as the halves of a postcode, or from two key sets together.
The passes are chosen on a sample, for how many simulated duplicates they would find at what cost.
"""

from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cluedin_steward.columns.arrays import MISSING
from cluedin_steward.columns.frames import Indexes
from cluedin_steward.kinds.comparing.comparer import NO_KEY, KeySet
from cluedin_steward.kinds.comparing.topics import SUBJECTS, Topic
from cluedin_steward.matcher.scoring.table import ScoredField, Table

Keys = NDArray[np.uint32]

SAMPLE_SIZE = 20_000
_SIMULATED = 2000
_MOST_FIELDS = 10
# What becomes of a field in a simulated duplicate. The rest of the time it is missing or unrelated.
_KEPT, _MISTYPED, _REWORDED = 0.45, 0.25, 0.12
_CARELESS = 0.15
"""The share of simulated duplicates with a typo in every field, and in each part of a name."""
_KEYS_IN_A_RUN, _FEWEST_KEYS, _MOST_KEYS = 8_000_000, 14, 80
_PAIRS_IN_FULL_BLOCKS, _SMALLEST_FULL_BLOCK = 200_000, 24
_IDENTIFYING = (*SUBJECTS, Topic.IDENTIFIER, Topic.TAX_ID, Topic.EMAIL, Topic.PHONE)


class KeySource(NamedTuple):
    field: int
    key_set: int
    """Places in `Table.fields`, and in that field's `KEY_SETS`."""


class BlockingPass(NamedTuple):
    sources: tuple[KeySource, ...]
    """With none, all records share one key."""
    searches_crowds: bool = False
    """Whether a block above the limit is searched in part, rather than skipped."""


class Blocking(NamedTuple):
    passes: tuple[BlockingPass, ...]
    block_limit: int
    estimated_recall: float


class KeyRows(NamedTuple):
    """A row for each node, then a further row for each second, third or later value of a node."""

    nodes: Indexes
    codes: list[Indexes]
    """For each field, its value in each row."""


def key_rows(table: Table) -> KeyRows:
    nodes, codes = [np.arange(len(table), dtype=np.int32)], [[field.codes] for field in table.fields]
    for place in range(max(field.further.shape[1] for field in table.fields)):
        later = [
            (field.several[held], field.further[held, place]) if place < field.further.shape[1] else None
            for field in table.fields
            for held in [field.further[:, place : place + 1].max(axis=1, initial=MISSING) != MISSING]
        ]
        nodes.append(np.unique(np.concatenate([own[0] for own in later if own])))
        for field, column, own in zip(table.fields, codes, later, strict=True):
            column.append(field.codes[nodes[-1]])
            if own:
                column[-1][np.searchsorted(nodes[-1], own[0])] = own[1]
    return KeyRows(np.concatenate(nodes), [np.concatenate(column) for column in codes])


def keys_of(field: ScoredField, key_set: int, codes: Indexes) -> Keys:
    """A row of keys for each of these values, with 0 where it has fewer."""
    count = len(field.rarity)
    is_few = len(codes) < count
    own = codes[codes != MISSING] if is_few else np.arange(count, dtype=np.int32)
    keys = field.comparer.keys(field.comparer.KEY_SETS[key_set], own)
    short = np.zeros((len(own) + 1, keys.shape[1]), np.uint32)
    short[:-1] = (keys >> np.uint64(32)).astype(np.uint32) | (keys != NO_KEY)
    return short.take(
        np.where(codes == MISSING, -1, np.cumsum(codes != MISSING) - 1) if is_few else codes, axis=0
    )


def telling_fields(table: Table, most: int) -> list[int]:
    """The places of the fields that say most about which record is which."""

    def worth(place: int) -> float:
        field = table.fields[place]
        counted = table.statistics.fields[field.name]
        return np.inf if field is table.subject else counted.usual_rarity * counted.filled**2

    usable = [place for place in range(len(table.fields)) if worth(place) > 0]
    return sorted(sorted(usable, key=worth, reverse=True)[:most])


def plan_blocking(table: Table) -> Blocking:
    """The table may be just the first SAMPLE_SIZE nodes of the one that its statistics describe."""
    records = max(table.statistics.records, 1)
    limit = max(_SMALLEST_FULL_BLOCK, _PAIRS_IN_FULL_BLOCKS // records)
    if records <= limit:
        return Blocking((BlockingPass(()),), limit, 1.0)
    trials = _simulate(table)
    choices = [(source,) for source in trials] + [
        (one, other) for one, other in combinations(trials, 2) if one.field != other.field
    ]
    if not choices:
        return Blocking((), limit, 0.0)
    caught = np.stack([_chance_to_meet([trials[s] for s in choice], records, limit) for choice in choices])
    widths = np.array([np.prod([trials[source].width for source in choice]) for choice in choices])
    chosen = [
        at for at, choice in enumerate(choices) if _is_identifying(table, choice) and not choice[0].key_set
    ]
    missed = np.prod(1 - caught[chosen], axis=0)
    budget = np.clip(_KEYS_IN_A_RUN // records, _FEWEST_KEYS, _MOST_KEYS) - widths[chosen].sum()
    while True:
        gains = caught @ missed / np.sqrt(widths) * (widths <= budget)
        gains[chosen] = 0
        if gains.max() < _SIMULATED * 1e-4:
            break
        chosen.append(best := int(gains.round(3).argmax()))
        missed, budget = missed * (1 - caught[best]), budget - widths[best]
    passes = (BlockingPass(choices[at], _is_identifying(table, choices[at])) for at in chosen)
    findable = caught.max(axis=0) > 0.5
    recall = 1 - float(missed[findable].mean()) if findable.any() else 0.0
    return Blocking(tuple(passes), limit, round(recall, 4))


class _Trial(NamedTuple):
    """One key set on the simulated duplicates."""

    survives: NDArray[np.float64]
    share: NDArray[np.float64]
    """The share of the table that has the duplicate's key."""
    width: int


def _simulate(table: Table) -> dict[KeySource, _Trial]:
    trials, random = {}, np.random.default_rng(0)
    for place in telling_fields(table, _MOST_FIELDS):
        # One draw serves all of a field's key sets, as a typo that breaks one key tends to break the weaker.
        field, (fate, luck) = table.fields[place], random.random((2, _SIMULATED))
        for number, key_set in enumerate(field.comparer.KEY_SETS):
            keys = keys_of(field, number, field.codes[:SAMPLE_SIZE])
            survives = (luck < _survival(key_set, fate)) * 1.0 * np.resize(keys.any(axis=1), _SIMULATED)
            trials[KeySource(place, number)] = _Trial(
                survives, np.resize(_shares(keys), _SIMULATED), keys.shape[1]
            )
    return trials


def _survival(key_set: KeySet, fate: NDArray[np.float64]) -> NDArray[np.float64]:
    outcomes = np.array([1, key_set.survives_typo, key_set.survives_rewording, 0])
    chances = outcomes[np.searchsorted(np.cumsum([_KEPT, _MISTYPED, _REWORDED]), fate)]
    is_careless = np.arange(len(fate)) < _CARELESS * len(fate)
    return np.where(
        is_careless,
        key_set.survives_typo if key_set.survives_typos is None else key_set.survives_typos,
        chances,
    )


def _shares(keys: Keys) -> NDArray[np.float64]:
    """A key that the sample has once gets its Good-Turing estimate."""
    distinct, counts = np.unique(keys[keys != 0], return_counts=True)
    if not len(distinct):
        return np.ones(len(keys))
    once = 2 * (np.count_nonzero(counts == 2) + 0.5) / (np.count_nonzero(counts == 1) + 1)
    first = keys[:_SIMULATED]
    others = np.where(counts > 1, counts - 1, min(once, 1)).take(
        np.searchsorted(distinct, first), mode="clip"
    )
    logs = np.log(others / len(keys)) * (first != 0)
    return np.exp(logs.sum(axis=1) / np.count_nonzero(first, axis=1).clip(1))


def _chance_to_meet(trials: list[_Trial], records: int, limit: int) -> NDArray[np.float64]:
    block = records * np.prod([trial.share for trial in trials], axis=0)
    return np.prod([trial.survives for trial in trials], axis=0) / (1 + (1.5 * block / limit) ** 3)


def _is_identifying(table: Table, sources: tuple[KeySource, ...]) -> bool:
    """Where many records have one such key, many may truly be one, so even a crowded block is searched."""
    field = table.fields[sources[0].field]
    is_wordy = field is table.subject and field.topic is not Topic.PERSON
    return len(sources) == 1 and field.topic in _IDENTIFYING and (sources[0].key_set == 0 or is_wordy)
