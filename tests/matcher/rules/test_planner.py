import pickle

import numpy as np
import pytest

from cluedin_steward.errors import InputError
from cluedin_steward.matcher.links import Scope
from cluedin_steward.matcher.rules import linking, planner
from cluedin_steward.matcher.rules.comparisons import comparison_for
from cluedin_steward.matcher.rules.linking import find_links
from cluedin_steward.runtime.workers import Threads
from tests.support.rules import field_of, fields_of, job_of, links_of, record_pairs

SPELT_ALIKE = {"field": "name", "compare": "levenshtein", "at_least": 0.8}
NEAR = {"field": "number", "compare": "within", "distance": 1}


def random_words(count, length, alphabet="abcdefghijklmnopqrstuvwxyz"):
    letters = np.random.default_rng(0).choice(list(alphabet), (count, length))
    return letters.view(f"U{length}").ravel().tolist()


def plan_of(columns, rule):
    (run,) = linking.rule_runs(job_of(rule).rules, fields_of(columns), Scope(), Threads(1))
    return run.plan(Threads(1), allow_slow=False)


def test_the_most_selective_condition_proposes():
    count = 4000
    distinct_names = {"name": random_words(count, 12), "number": [str(n % 3) for n in range(count)]}
    distinct_numbers = {"name": random_words(count, 12, "ab"), "number": [str(n) for n in range(count)]}
    assert plan_of(distinct_names, [NEAR, SPELT_ALIKE]).name == "pieces of name"
    assert plan_of(distinct_numbers, [SPELT_ALIKE, NEAR]).name == "ranges of number"


def test_no_piece_is_only_the_ending_that_all_values_share():
    emails = [f"{word}@example.com" for word in random_words(5000, 8)]
    (index,) = comparison_for(
        job_of([SPELT_ALIKE]).rules[0].all[0], field_of("name", emails), Threads(1)
    ).indexes()
    sizes = np.array([20])
    recipe = index.filing(20, sizes, index.shelf(20, sizes, len(emails)))
    keys = recipe.keys(np.arange(len(set(emails)), dtype=np.int32))
    assert all(len(set(of_piece)) > 1 for of_piece in keys.T)


def test_small_blocks_need_no_index():
    columns = {"name": random_words(4000, 12), "email": [str(n // 2) for n in range(4000)]}
    plan = plan_of(columns, [SPELT_ALIKE, {"field": "email", "compare": "exact"}])
    assert (plan.name, plan.candidates) == ("every pair in a block", 2000)


def test_a_rule_that_would_run_for_hours_is_refused_before_any_rule_runs(monkeypatch):
    monkeypatch.delattr(linking.RuleRun, "pairs")
    columns = {"name": random_words(30_000, 600), "postcode": [str(n % 999) for n in range(30_000)]}
    hopeless = {**SPELT_ALIKE, "at_least": 0.4}
    with pytest.raises(
        InputError, match=r"'rule 2' would run for about .* hours.*field: postcode.*--allow-slow"
    ):
        links_of(columns, [{"field": "name", "compare": "exact"}], [hopeless])


def test_a_rule_that_admits_too_much_is_refused_with_an_estimate():
    with pytest.raises(InputError, match=r"would admit about (190|200|210),000,000 pairs"):
        links_of({"number": [str(n) for n in range(20_000)]}, [{**NEAR, "distance": 10**6}])


def test_too_many_pairs_stop_a_rule_that_the_estimate_let_through_unless_allowed(monkeypatch):
    monkeypatch.setattr(planner, "MOST_PAIRS", 0)
    columns, rule = {"number": [str(n) for n in range(100)]}, [{**NEAR, "distance": 100}]
    with pytest.raises(InputError, match="more than 2,000 pairs"):
        links_of(columns, rule)
    assert len(links_of(columns, rule, allow_slow=True)[0].left) == 4950


def test_a_sample_of_a_hopeless_rule_is_quick_enough_to_run():
    wanted = np.arange(20_000) < 2
    rule = [{**NEAR, "distance": 10**6}]
    (links,) = links_of({"number": [str(n) for n in range(20_000)]}, rule, scope=Scope(wanted))
    assert len(links.left) == 19_999 + 19_998


def test_one_value_on_half_the_records_is_one_link():
    names = ["Unknown customer"] * 20_000 + ["Unknown custome"] + random_words(20_000, 12)
    (links,) = links_of({"name": names}, [SPELT_ALIKE], action="match")
    assert list(zip(links.left, links.right, strict=True)) == [(0, 0), (0, 1)]


class OtherProcesses:
    count = 3

    def map(self, task, shared, parts):
        for part in parts:
            task, shared, part = pickle.loads(pickle.dumps((task, shared, part)))
            yield pickle.loads(pickle.dumps(task(shared, part)))


@pytest.mark.parametrize(
    "condition",
    [
        SPELT_ALIKE,
        NEAR,
        {"field": "name", "compare": "phonetic", "alternate": True},
        {"field": "name", "compare": "jaro_winkler", "at_least": 0.95},
        {"field": "name", "compare": "tokens", "at_least": 0.6},
        {"field": "name", "compare": "simhash"},
        {"field": "vector", "compare": "cosine", "at_least": 0.9999},
    ],
    ids=lambda condition: condition["compare"],
)
def test_parts_can_run_in_other_processes(condition):
    count = 2500
    columns = {
        "name": random_words(count, 12, "abcgs "),
        "number": [str(n) for n in range(count)],
        "vector": [f"{n % 50} {n // 50} 9" for n in range(count)],
    }
    (shared_out,) = find_links(job_of([condition]), fields_of(columns), Scope(), OtherProcesses())
    assert record_pairs(shared_out) == record_pairs(links_of(columns, [condition])[0]) != []
