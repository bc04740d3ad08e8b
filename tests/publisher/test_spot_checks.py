import json
from collections import Counter
from itertools import combinations
from math import comb

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cluedin_steward as steward
from cluedin_steward.publisher.spot_checks import random_pairs
from cluedin_steward.quality import Quality
from tests.support.reports import exact_rule, keyed_run

KEYS = [str(n // 2) for n in range(120)]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "decisions.csv"


def pairs(frame):
    return list(zip(frame["left_id"], frame["right_id"], strict=True))


@given(st.lists(st.integers(2, 7), max_size=4))
def test_every_grouped_pair_is_drawn_once(sizes):
    wanted = [(group, *pair) for group, size in enumerate(sizes) for pair in combinations(range(size), 2)]
    assert sorted(random_pairs(np.array(sizes, int), "seed")) == wanted


def test_each_pair_is_as_likely_as_any_other_to_come_first():
    firsts = Counter(next(random_pairs(np.array([4, 2]), str(seed))) for seed in range(700))
    assert len(firsts) == 7
    assert all(70 < count < 130 for count in firsts.values())


@pytest.mark.parametrize("drawn", [10, 60])
def test_the_interval_holds_any_precision_at_least_95_times_in_100(drawn):
    intervals = [Quality(same, drawn - same).precision_interval for same in range(drawn + 1)]
    for truth in np.linspace(0.01, 0.999, 60):
        covering = [same for same, (low, high) in enumerate(intervals) if low <= truth <= high]
        assert sum(comb(drawn, n) * truth**n * (1 - truth) ** (drawn - n) for n in covering) >= 0.95


def test_the_interval_is_the_textbooks_and_doubt_widens_it():
    assert Quality(95, 5).precision_interval == pytest.approx((0.8872, 0.9836), abs=1e-4)
    assert Quality(95, 0, 5).precision_interval == pytest.approx((0.8872, 1), abs=1e-4)


def test_only_sampled_answers_count_and_they_reach_the_next_runs_reports(path, tmp_path):
    result = keyed_run(KEYS)
    sample = result.spot_checks(20)
    assert pairs(result.spot_checks(5)) == pairs(sample)[:5]
    chosen = [(*pair, "different") for pair in pairs(result.pairs) if pair not in pairs(sample)][:10]
    steward.decide(chosen, path)
    assert result.quality(path).precision is None
    steward.decide(sample.assign(verdict=["same"] * 18 + ["different"] * 2), path)
    assert result.quality(path).precision == 0.9

    later = keyed_run(KEYS, decisions=path)
    later.save(tmp_path / "out")
    assert json.loads((tmp_path / "out/summary.json").read_text())["quality"]["precision"] == 0.9
    assert "Precision is 90.0%" in str(later)
    assert "Precision is 90.0%" in (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert not set(pairs(later.spot_checks(60))) & set(pairs(sample))


def test_answers_stop_counting_when_the_rules_change(path):
    steward.decide(keyed_run(KEYS).spot_checks(3).assign(verdict="same"), path)
    assert keyed_run(KEYS, job={"rules": [exact_rule("key")]}, decisions=path).summary["quality"] is None


def test_a_result_knows_its_own_sample_even_in_answers_that_have_lost_the_mark(path):
    result = keyed_run(KEYS)
    steward.decide([(*pair, "same") for pair in pairs(result.spot_checks(4))], path)
    assert result.quality(path).answered == 4


def test_a_count_must_be_a_whole_number_and_may_exceed_the_pairs():
    assert (len(keyed_run("aab").spot_checks(9)), len(keyed_run("ab").spot_checks(9))) == (1, 0)
    with pytest.raises(steward.InputError, match="whole number"):
        keyed_run("aa").spot_checks(0.5)
