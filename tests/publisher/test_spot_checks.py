import json
from collections import Counter
from itertools import combinations
from math import comb

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cluedin_steward as steward
from cluedin_steward.publisher.quality import Quality
from cluedin_steward.publisher.spot_checks import random_pairs
from tests.support.reports import exact_rule, keyed_run

KEYS = [str(n // 2) for n in range(120)]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "decisions.csv"


def pairs(frame):
    return list(zip(frame["left_id"], frame["right_id"], strict=True))


def drawn(sizes, seed):
    hashes = np.arange(sum(sizes), dtype=np.uint64) << np.uint64(32)
    return list(random_pairs(hashes, np.array(sizes, int), seed))


@given(st.lists(st.sampled_from([2, 3, 7, 40]), max_size=4))
def test_every_grouped_pair_is_drawn_once_in_the_order_of_its_place(sizes):
    groups = np.split(np.arange(sum(sizes)), np.cumsum(sizes, dtype=int))
    found = drawn(sizes, 1)
    assert found == sorted(found)
    assert sorted(sorted(pair) for _, *pair in found) == [
        list(pair) for members in groups for pair in combinations(members, 2)
    ]


def test_each_pair_is_as_likely_as_any_other_to_come_first():
    firsts = Counter(frozenset(drawn([4, 2], seed)[0][1:]) for seed in range(700))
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


MANY = [str(n // 2) for n in range(600)]


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        (MANY + [f"new {n // 2}" for n in range(240)], "are new or have changed"),
        ([f"other {key}" for key in MANY], "are new or have changed"),
        (MANY[:300], "no longer grouped"),
    ],
)
def test_a_figure_does_not_outlive_the_groups_that_it_measured(path, tmp_path, keys, cause):
    steward.decide(keyed_run(MANY).spot_checks(40).assign(verdict="same"), path)
    later = keyed_run(keys, decisions=path)
    later.save(tmp_path / "out")
    assert (later.summary["quality"], later.quality().precision) == (None, None)
    report = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert all(cause in text for text in (str(later), later.summary["why_no_quality"], report))
    steward.decide(later.spot_checks(10).assign(verdict="same"), path)
    assert keyed_run(keys, decisions=path).summary["quality"]["same"] == 10


def test_a_few_new_pairs_widen_the_interval_and_are_asked_first(path):
    steward.decide(keyed_run(MANY).spot_checks(200).assign(verdict="same"), path)
    later = keyed_run(MANY + [f"new {n // 2}" for n in range(14)], decisions=path)
    quality = later.quality()
    assert quality.precision_interval[0] < Quality(200).precision_interval[0]
    assert quality.unchecked
    assert all(int(left[1:]) >= 600 for left, _ in pairs(later.spot_checks(quality.unchecked)))


def test_answers_stop_counting_when_the_rules_change(path):
    steward.decide(keyed_run(KEYS).spot_checks(3).assign(verdict="same"), path)
    summary = keyed_run(KEYS, job={"rules": [exact_rule("key")]}, decisions=path).summary
    assert (summary["quality"], "the job has changed" in summary["why_no_quality"]) == (None, True)


def test_a_result_knows_its_own_sample_even_in_answers_that_have_lost_the_mark(path):
    result = keyed_run(KEYS)
    steward.decide([(*pair, "same") for pair in pairs(result.spot_checks(4))], path)
    assert result.quality(path).answered == 4


def test_a_count_must_be_a_whole_number_and_may_exceed_the_pairs():
    assert (len(keyed_run("aab").spot_checks(9)), len(keyed_run("ab").spot_checks(9))) == (1, 0)
    with pytest.raises(steward.InputError, match="whole number"):
        keyed_run("aa").spot_checks(0.5)
