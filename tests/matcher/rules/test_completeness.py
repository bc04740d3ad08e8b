"""Every way to find a rule's pairs gives exactly the pairs that brute force does."""

from random import Random
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rapidfuzz.distance import JaroWinkler, Levenshtein
from rapidfuzz.process import cdist

from cluedin_steward.matcher.explanation import explain_rules
from cluedin_steward.matcher.links import Scope
from cluedin_steward.matcher.rules import indexes, planner
from cluedin_steward.matcher.rules.comparisons import base, comparison_for, cosine, levenshtein
from cluedin_steward.matcher.rules.shuffle_keys import PortableIndex, ShuffleKeys
from cluedin_steward.runtime.workers import ThisThread
from tests.support.rules import all_of, brute_force, field_of, fields_of, job_of, links_of, record_pairs
from tests.support.texts import edited_copies, similar_texts

COUNT = 20


def exactly(values):
    return st.lists(values, min_size=COUNT, max_size=COUNT)


def as_words(texts):
    return [" ".join(f"{char}{place // 3}" for place, char in enumerate(text)) for text in texts]


def stretches(text, ends):
    return [text[min(pair) : max(pair) + 1] for pair in ends]


ENDS = st.sampled_from([0, 1, 3, 10, 11, 17, 39, 44])
SHORT, LONG = similar_texts(COUNT), similar_texts(COUNT, longest=60) | similar_texts(COUNT, longest=300)
SOUNDS = ["Smith", "Schmidt", "Smyth", "Smid", "Шмидт", "Xmit", "Smith 2", "2 Smyth", "?", "12", "aw", "af"]
NUMBERS = ["0", "0.8", "1.1", "0.1", "0.3", "0.4", "-0.2", "-1", "2", "3", "1000000.1", "1000000.4", "x"]
HUGE = ["1e22", "10000000000000000000001", "10000000000000000000001.3", "0.30000000000000000001", "-1e300"]
DATES = [f"{year}-{day}" for year in (2020, 2021) for day in ("02-28", "02-29", "03-01", "12-31", "01-01")]
DATES += ["2020-13-01", "2021-01-00", "2020", "0001-01-01", "9999-12-31"]
NAMES = [
    f"{name}{rest}" for name in ("bill", "William", "will", "bob", "robert", "zyx") for rest in ("", " li")
]
PLACES = [
    f"{north} {east}" for north in (0, 0.001, -0.0009, 89.9995, 90) for east in (0, 0.001, 180, -179.9995)
]
COLUMNS = {
    "parts": st.builds(stretches, st.text("abé", min_size=45, max_size=45), exactly(st.tuples(ENDS, ENDS))),
    "name": exactly(st.sampled_from([*NAMES, " ", " bill  li "])),
    "location": exactly(st.sampled_from([*PLACES, "nowhere"])),
    "block": exactly(st.sampled_from(["a", "a", "b", None])),
    "text": SHORT | LONG,
    "words": SHORT | (SHORT | LONG).map(as_words),
    "sound": exactly(st.sampled_from(SOUNDS)) | SHORT,
    "number": exactly(st.sampled_from(NUMBERS)) | exactly(st.sampled_from(NUMBERS + HUGE)),
    "date": exactly(st.sampled_from(DATES)),
    "vector": exactly(
        st.lists(st.sampled_from("01234") | st.just("-1"), min_size=3, max_size=3).map(" ".join)
    ),
}

LEVELS = st.sampled_from([0, 0.2, 0.5, 0.6, 2 / 3, 0.7, 0.75, 0.8, 5 / 6, 0.85, 0.9, 0.93, 0.95, 0.98, 1])
THRESHOLD = st.builds(lambda key, level: {key: level}, st.sampled_from(["at_least", "above"]), LEVELS)


def condition(field, compare, required=None, **optional):
    fixed = st.fixed_dictionaries({"field": st.just(field), "compare": st.just(compare)}, optional=optional)
    return st.builds(dict.__or__, fixed, st.just({}) if required is None else required)


def option(name, *values):
    return st.sampled_from([{name: value} for value in values])


CONDITIONS = {
    "exact": condition("block", "exact"),
    "phonetic": condition("sound", "phonetic", alternate=st.booleans()),
    "levenshtein": condition(
        "text", "levenshtein", THRESHOLD, max_edits=st.integers(0, 9), max_length_difference=st.integers(0, 3)
    ),
    "max_edits": condition("text", "levenshtein", option("max_edits", 0, 1, 2, 3, 7, 12, 10**30)),
    "jaro_winkler": condition("text", "jaro_winkler", THRESHOLD),
    "tokens": condition("words", "tokens", THRESHOLD),
    "simhash": condition(
        "words", "simhash", max_bits=st.integers(0, 20) | st.just(64), ordered=st.booleans()
    ),
    "number": condition("number", "within", option("distance", 0, 0.1, 0.3, 0.25, 1, 1.3, 1e30)),
    "date": condition("date", "within", option("distance", 0, 1, 1.5, 2, 366)),
    "cosine": condition("vector", "cosine", THRESHOLD),
    **{
        compare: condition("parts", compare, min_length=st.sampled_from([1, 2, 5, 10**30]))
        for compare in ("contains", "starts_with", "ends_with")
    },
    "first_token": condition("name", "first_token"),
    "nickname": condition("name", "nickname"),
    "location": condition("location", "within", option("distance", 0, 60, 112, 160, 250, 1e7, 1e30)),
}
SCOPES = st.just(Scope()) | st.builds(Scope, exactly(st.booleans()).map(np.array), st.booleans())


def links_by_each_plan(columns, rule, scope):
    """Every plan in turn, in tiny batches. For so few records the planner would always pick the same one."""
    plans_for, count = planner.plans_for, 1

    def just_one(check):
        nonlocal count
        plans = plans_for(check)
        count = len(plans)
        return plans[len(found) :]

    found = []
    with (
        patch.multiple(planner, plans_for=just_one, _TRIVIAL_SECONDS=-1),
        patch.multiple(indexes, KEYS_IN_A_BATCH=16, _PAIRS_IN_A_BATCH=4),
        patch.multiple(cosine, _ROWS=3, _COLUMNS=5),
        patch.multiple(levenshtein, _SAMPLED=2),
        patch.multiple(base, _VALUES_IN_A_BATCH=7),
    ):
        while len(found) < count:
            found += links_of(columns, rule, scope=scope, threads=1 + len(found) % 3)
    return found


def in_scope(pairs, scope):
    counts = (1,) if scope.across else (1, 2)
    return [pair for pair in pairs if scope.wanted is None or scope.wanted[list(pair)].sum() in counts]


def assert_complete(columns, rule, scope):
    expected = brute_force(columns, rule)
    first, *others = links_by_each_plan(columns, rule, scope)
    assert set(record_pairs(first)) <= set(expected)
    assert in_scope(record_pairs(first), scope) == in_scope(expected, scope)
    assert first.score.tolist() == sorted(first.score.clip(0, 1).tolist(), reverse=True)
    for other in others:
        for column in ("node_of", "left", "right", "score"):
            assert getattr(other, column).tolist() == getattr(first, column).tolist()
    return expected


def draw_columns(data, rule):
    columns = {name: data.draw(COLUMNS[name]) for name in dict.fromkeys(c["field"] for c in rule)}
    for values in columns.values():
        # Some records also take over the values of others.
        original, place = list(values), st.integers(0, COUNT - 1)
        for record, other in data.draw(st.just([]) | st.lists(st.tuples(place, place), max_size=8)):
            values[record] = all_of(values[record]) + all_of(original[other])
    return columns


@pytest.mark.parametrize("kind", CONDITIONS)
@settings(max_examples=40)
@given(data=st.data(), scope=SCOPES)
def test_each_comparison_finds_exactly_its_pairs(kind, data, scope):
    rule = [data.draw(CONDITIONS[kind])]
    assert_complete(draw_columns(data, rule), rule, scope)


@settings(max_examples=60)
@given(st.data(), st.lists(st.one_of(*CONDITIONS.values()), min_size=2, max_size=3), SCOPES)
def test_a_rule_of_several_conditions_finds_and_explains_exactly_its_pairs(data, rule, scope):
    columns = draw_columns(data, rule)
    expected = assert_complete(columns, rule, scope)
    for pair in [*expected[:2], (0, 1), (2, 9)]:
        (outcome,) = explain_rules(job_of(rule), fields_of(columns), *pair)
        assert outcome.holds == (pair in expected)


def keys_by_record(keys, comparison):
    field = comparison.field
    records, entries = field.entries_of(np.arange(len(field.codes), dtype=np.int32))
    keys_of = [set() for _ in field.codes]
    for places, rows in keys.of(comparison, field.entry_codes[entries], np.zeros(len(records), np.int32)):
        for record, row in zip(records[places], rows.tolist(), strict=True):
            keys_of[record].update(row)
    return keys_of


@pytest.mark.parametrize("kind", sorted(CONDITIONS.keys() - {"exact", "first_token", "cosine"}))
@settings(max_examples=25)
@given(data=st.data(), cut=st.integers(0, COUNT), step=st.sampled_from([1, 3, COUNT]))
def test_a_pair_shares_a_shuffle_key_whichever_parts_it_lies_in(kind, data, cut, step):
    rule = [data.draw(CONDITIONS[kind])]
    columns = draw_columns(data, rule)
    ((name, values),), (condition,) = columns.items(), job_of(rule).rules[0].all
    sample, *parts = (
        comparison_for(condition, field_of(name, some), ThisThread())
        for some in (values[::step], values[:cut], values[cut:])
    )
    statistics = sample.key_statistics()
    for number in range(len(sample.portable_indexes(statistics))):
        index = PortableIndex(number, statistics)
        with patch.multiple(levenshtein, _SAMPLED=2):
            keys = ShuffleKeys.fit(index, sample, np.union1d(*map(index.sizes_in, parts)))
        keys_of = [of_record for part in parts for of_record in keys_by_record(keys, part)]
        assert all(keys_of[one] & keys_of[other] for one, other in brute_force(columns, rule))


@settings(max_examples=25)
@given(SHORT | LONG)
def test_jaro_winkler_is_exact_at_a_pairs_own_similarity(texts):
    level = JaroWinkler.similarity(*texts[:2])
    for key, included in (("at_least", True), ("above", False)):
        rule = [{"field": "text", "compare": "jaro_winkler", key: level}]
        for links in links_by_each_plan({"text": texts}, rule, Scope()):
            assert ((0, 1) in record_pairs(links)) == included


@pytest.mark.parametrize(
    ("compare", "level"), [("levenshtein", 0.8), ("levenshtein", 0.9), ("jaro_winkler", 0.92)]
)
@pytest.mark.parametrize("longest", [12, 50, 200])
def test_many_values_of_one_length_lose_no_pair(compare, level, longest):
    """An index files a length differently when many values have it."""
    texts = edited_copies(Random(longest), "abcdefgé中 ", 700, longest - 3, longest)
    scorer = Levenshtein.normalized_similarity if compare == "levenshtein" else JaroWinkler.similarity
    passes = cdist(texts, texts, scorer=scorer, dtype=np.float64) >= level - 1e-12
    (links,) = links_of(
        {"text": texts}, [{"field": "text", "compare": compare, "at_least": level}], threads=2
    )
    assert record_pairs(links) == list(zip(*np.nonzero(np.triu(passes, 1)), strict=True))


@pytest.mark.parametrize("values", [[], [None], [None, None]])
@pytest.mark.parametrize("kind", CONDITIONS)
@settings(max_examples=2)
@given(data=st.data())
def test_a_column_with_no_values_has_no_pairs(kind, values, data):
    rule = [data.draw(CONDITIONS[kind])]
    (links,) = links_of({rule[0]["field"]: values}, rule, action="match")
    assert record_pairs(links) == []
