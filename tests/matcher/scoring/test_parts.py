"""Each fast part of the scorer against a plain version, and the promise that no part depends on position."""

import itertools
import random

import numpy as np
import orjson
import pandas as pd
import pytest

import cluedin_steward as steward
from cluedin_steward.kinds.comparing.comparer import SKETCH_BITS
from cluedin_steward.matcher.links import unpack
from cluedin_steward.matcher.scoring import blocking, decision, model
from cluedin_steward.matcher.scoring.blocking import (
    find_candidates,
    key_rows,
    keys_of,
    plan_blocking,
    sketches_of,
)
from cluedin_steward.matcher.scoring.comparisons import compare_pairs
from cluedin_steward.matcher.scoring.context import LEAST_LINK, Surroundings
from cluedin_steward.matcher.scoring.features import as_matrix, pair_features, tree_sets_of
from cluedin_steward.matcher.scoring.fitted import weigh_records, with_facts
from cluedin_steward.matcher.scoring.table import make_table
from tests.support.made_up_tables import GIVEN, SYLLABLES, mistype, organizations, people, products


@pytest.fixture(scope="module", params=[people, organizations, products])
def run(request):
    result = steward.match(request.param(500, seed=2)[0])
    return result, weigh_records(result.job.score, None, result.fields)


def test_any_few_records_compare_as_they_do_in_the_whole_table(run):
    result, weighing = run
    records = np.random.default_rng(0).permutation(len(result.records))[:60].astype(np.int32)
    few = {name: field.take(records) for name, field in result.fields.items()}
    part = make_table(with_facts(result.job.score, few)[1], weighing.table.statistics)
    left, right = np.triu_indices(len(records), 1)
    here = compare_pairs(part, part.node_of[left], part.node_of[right])
    there = compare_pairs(weighing.table, *(weighing.table.node_of[records[side]] for side in (left, right)))
    for name, ours in vars(here).items():
        np.testing.assert_allclose(ours, getattr(there, name), atol=1e-5, err_msg=name)


def test_the_pairs_that_skip_their_details_are_those_that_a_full_comparison_finds_implausible(run):
    table, fitted = run[1].table, run[1].fitted
    candidates = find_candidates(table, plan_blocking(table))
    everything = fitted.weigh(*unpack(candidates), compare_pairs(table, *unpack(candidates)))
    expected, weighed = (
        pairs.take(np.flatnonzero(pairs.weights >= LEAST_LINK))
        for pairs in (everything, fitted.weigh_candidates(table, candidates))
    )
    assert 0 < len(expected.left) < len(candidates)
    for ours, theirs in zip(weighed, expected, strict=True):
        np.testing.assert_array_equal(ours, theirs)


def is_promising(one, other, least):
    """The test of two records' sketches, with sets of bits."""
    found = possible = 0
    for sketches in zip(one, other, strict=True):
        rarity = min(sketches) >> SKETCH_BITS
        ours, theirs = ({bit for bit in range(SKETCH_BITS) if sketch >> bit & 1} for sketch in sketches)
        fewer, more = sorted([len(ours), len(theirs)])
        by_chance = fewer * more / SKETCH_BITS
        likeness = (len(ours & theirs) - by_chance + 0.01) / ((3 * fewer + more) / 4 - by_chance + 0.01)
        share = min(max(1.3 * (likeness - 0.15), 0), 1)
        found += share * rarity - (max(1.2, 0.35 * least - 3) if share < 0.2 and rarity else 0)
        possible += rarity
    return found >= min(least, 0.55 * possible)


@pytest.mark.parametrize("least", [None, 15.0, 30.0])
def test_candidates_are_the_promising_pairs_that_share_a_key(run, least, monkeypatch):
    table = run[1].table
    if least:  # As in a large table. In a small one, nearly every pair is promising.
        monkeypatch.setattr(blocking, "least_bits", lambda statistics: least)
    plan, rows = plan_blocking(table)._replace(block_limit=len(table) * 100), key_rows(table)
    sketches, expected = sketches_of(table, rows).tolist(), set()
    for blocking_pass in plan.passes:
        blocks = {}
        sets = [
            keys_of(table.fields[field], key_set, rows.codes[field])
            for field, key_set in blocking_pass.sources
        ]
        for node in range(len(table)):
            for key in filter(all, itertools.product(*(keys[node].tolist() for keys in sets))):
                blocks.setdefault(key, set()).add(node)
        expected.update(
            pair for block in blocks.values() for pair in itertools.combinations(sorted(block), 2)
        )
    least = blocking.least_bits(table.statistics)
    expected = {(a, b) for a, b in expected if is_promising(sketches[a], sketches[b], least)}
    assert {(a, b) for a, b in zip(*unpack(find_candidates(table, plan)), strict=True) if a != b} == expected


def features_of(weighing, count):
    """The place of the table's trees in the model, and the features of its first pairs."""
    fitted = weighing.fitted
    found = compare_pairs(weighing.table, weighing.pairs.left[:count], weighing.pairs.right[:count])
    tree_set = tree_sets_of(fitted.profile, found.are_people)[0]
    return tree_set, pair_features(fitted.profile, fitted.weights, found, tree_set)


def test_the_trees_are_evaluated_as_a_plain_walk_would(run):
    tree_set, features = features_of(run[1], 140)
    trees, matrix = model.shipped_model()[tree_set], as_matrix(features, len(run[1].pairs.left[:140]))

    def walk(column, features, thresholds, leaves):
        node = 0
        while node < len(features):
            node = 2 * node + 1 + (column[features[node]] > thresholds[node])
        return leaves[node - len(features)]

    plain = list(zip(*(part.tolist() for part in trees), strict=True))
    expected = [sum(walk(column, *tree) for tree in plain) for column in matrix.T.tolist()]
    assert model.predict(trees, matrix) == pytest.approx(expected, abs=1e-3)


def test_the_shipped_model_was_trained_on_todays_features(run):
    weighing = run[1]
    (tree_set, features), fitted, pairs = (
        features_of(weighing, 2),
        weighing.fitted,
        weighing.pairs.take(np.arange(2)),
    )
    stages = orjson.loads((model.files("cluedin_steward.matcher.scoring") / model.MODEL_FILE).read_bytes())
    in_context = Surroundings.of(len(weighing.table), pairs).features(
        fitted.profile, fitted.weights, 0.5, pairs
    )
    assert stages[model.ScoringModel._fields[tree_set]]["features"] == [feature.name for feature in features]
    assert stages["context"]["features"] == [feature.name for feature in in_context]


def test_more_rows_than_a_block_can_number_are_refused(monkeypatch):
    monkeypatch.setattr(blocking, "ROW_BITS", 6)
    with pytest.raises(steward.InputError, match="at most 64 different records"):
        steward.match(people(100, seed=2)[0])


def groups_of(count, links):
    left, right, chances = map(np.array, zip(*links, strict=True))
    arrays = left.astype(np.int32), right.astype(np.int32), chances.astype(np.float32)
    return decision.group_nodes(count, *arrays, chances >= 0.5, np.zeros(len(links), bool))


def test_a_weak_link_does_not_chain_two_groups():
    within = [(a, b, 0.99) for start in (0, 5) for a, b in itertools.combinations(range(start, start + 5), 2)]
    across = [(a, b, 0.8 if (a, b) == (0, 5) else 0.02) for a in range(5) for b in range(5, 10)]
    assert sorted(np.bincount(groups_of(10, within + across)))[-2:] == [5, 5]


def test_a_few_doubts_do_not_shatter_a_group_of_hundreds():
    rng = random.Random(0)
    pairs = {tuple(sorted(rng.sample(range(300), 2))) for _ in range(4000)}
    assert (
        len(set(groups_of(300, [(*pair, 0.05 if rng.random() < 0.1 else 0.95) for pair in sorted(pairs)])))
        == 1
    )


def test_typos_in_both_names_and_the_date_at_once_are_compared():
    table = people(3000, seed=1, repeats=0, gaps=0)[0][["id", "first_name", "last_name", "birth_date"]]
    rng, again = random.Random(0), table.head(100).copy()
    for column in table.columns[1:]:
        again[column] = [mistype(rng, value) for value in again[column]]
    result = steward.match(pd.concat([table, again.assign(id="again-" + again["id"])]))
    outcomes = [result.explain(id, f"again-{id}").outcome for id in again["id"]]
    assert sum("never compared" in outcome for outcome in outcomes) <= 2
    assert sum(outcome.startswith("not matched") for outcome in outcomes) < 35


def test_one_letter_variants_of_a_rare_name_are_found_among_many_names():
    rng, name = random.Random(0), "Bartholomew Quillfeather"
    names = [f"{rng.choice(GIVEN)} {''.join(rng.choices(SYLLABLES, k=4))}" for _ in range(20_000)]
    variants = [name, *(name[:at] + "x" + name[at + 1 :] for at in range(len(name)) if name[at] != " ")]
    result = steward.match(
        pd.DataFrame({"name": variants + names}), {"fields": {"name": {"type": "person_name"}}}
    )
    linked = {*result.pairs["left_id"], *result.pairs["right_id"]}
    assert {str(row + 1) for row in range(len(variants))} <= linked


def test_a_section_of_version_1_is_read_in_todays_words():
    old = {
        "shape": "pairs",
        "weights": {"title": {"same": 9, "alike_70": 4, "same_model": 3}},
    }
    score = steward.load_job({"fields": {"title": {}}, "score": old}).score
    assert score.crowding == 0.1
    assert score.weights == {"title": {"same": 9, "most_words": 4}}
