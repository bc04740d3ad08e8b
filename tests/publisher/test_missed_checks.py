import random
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import cluedin_steward as steward
from cluedin_steward.columns.frames import text_array
from cluedin_steward.publisher.missed_checks import RunSize, draw_missed
from cluedin_steward.publisher.quality import USUAL_SHARES, estimate_missed
from cluedin_steward.simulator.made_up import customers
from tests.support.reports import exact_rule
from tests.support.review import Tab, client_of
from tests.support.runs import read_csv

RECORDS, TRUTH = customers(500)
PERSON_OF = dict(TRUTH.to_numpy())
STRICT = {
    "fields": {
        "name": {"column": ["customer.firstName", "customer.lastName"], "type": "person_name"},
        "email": {"column": "customer.email", "type": "email"},
        "phone": {"column": "customer.phone", "type": "phone"},
        "born": {"column": "customer.birthDate", "type": "date"},
    },
    "rules": [{"name": "all", "all": [exact_rule(name)["all"][0] for name in ("name", "email")]}],
}


class Pairs(tuple):
    weights = property(lambda self: self[2])


def verdict_on(left, right):
    return "same" if PERSON_OF[left] == PERSON_OF[right] else "different"


def truly_missed(result):
    parts = result.crosswalk().assign(id=lambda rows: rows["id"].map(PERSON_OF)).drop_duplicates()
    return parts["entity_id"][parts["id"].duplicated(keep=False)].nunique()


@pytest.mark.parametrize("seed", range(5))
def test_each_entity_is_drawn_with_its_likeliest_outside_record(seed):
    luck, ids = random.Random(seed), [f"r{row:02}" for row in range(30)]
    node_of, group_of = [row // 2 if row < 8 else row - 4 for row in range(30)], luck.choices(range(25), k=30)
    weights = {(one, other): luck.uniform(-12, 4) for one in range(26) for other in luck.sample(range(26), 2)}
    pairs = Pairs([*np.array(list(weights)).T, np.array(list(weights.values()))])
    teacher = SimpleNamespace(ids=text_array(ids), node_of=np.array(node_of), pairs=pairs)
    groups = pd.DataFrame({"group_id": list(map(str, group_of)), "id": ids})

    def weight(one, other):
        ends = node_of[one], node_of[other]
        return (
            max(weights.get(ends, -99), weights.get(ends[::-1], -99))
            if group_of[one] != group_of[other]
            else -99
        )

    drawn = [
        tuple(map(ids.index, pair)) for pair, _ in draw_missed(teacher, groups, RunSize("s1", 30, 0), None)
    ]
    assert len({frozenset(group_of[row] for row in pair) for pair in drawn}) == len(drawn)
    for group in set(group_of):
        best = max(weight(one, other) for one in range(30) for other in range(30) if group_of[one] == group)
        offered = [weight(*pair) for pair in drawn if group in (group_of[pair[0]], group_of[pair[1]])]
        assert max(offered, default=None) == (best if best >= -8 else None)


@pytest.mark.parametrize("scale", [0, 0.1, 1.2])
def test_the_interval_holds_the_truth_of_a_clean_table_and_of_a_careless_one(scale):
    luck, pairs, nothing = (
        np.random.default_rng(1),
        np.array([900, 700, 400, 300] + [100] * 6),
        np.zeros(10, int),
    )
    true_pairs = (pairs * USUAL_SHARES * scale).astype(int)
    truth, samples = (
        true_pairs @ (np.arange(10) % 2 + 1),
        luck.hypergeometric(true_pairs, pairs - true_pairs, 10, (10, 10)),
    )
    counts, lows, highs = np.array(
        [estimate_missed(pairs, nothing, same, 10 - same, nothing) for same in samples]
    ).T
    assert np.mean((lows <= truth) & (truth <= highs)) >= 0.9
    assert counts.mean() == pytest.approx(truth, rel=0.4)


def test_the_figure_follows_the_answers_into_later_runs_until_it_no_longer_holds(tmp_path):
    path, result = tmp_path / "decisions.csv", steward.match(RECORDS, STRICT)
    sample = result.missed_checks(40)
    sample["verdict"] = list(map(verdict_on, sample["left_id"], sample["right_id"]))
    steward.decide(sample[:1], path)
    assert (result.quality(path).missed, "needs its first" in str(result.quality(path))) == (None, True)
    steward.decide(sample, path)
    quality = result.quality(path)
    assert 0 < quality.missed_interval[0] <= truly_missed(result) <= quality.missed_interval[1]
    assert (quality.precision, "cannot see" in str(quality), "job has changed" in str(quality)) == (
        None,
        True,
        False,
    )

    later = steward.match(RECORDS, STRICT, decisions=path)
    later.save(tmp_path / "out")
    low, high = later.summary["quality"]["missed_interval"]
    assert low <= truly_missed(later) <= high < quality.missed_interval[1]
    assert read_csv(tmp_path / "out/history.csv")["missed_high"].tolist() == [str(high)]
    assert "still have a duplicate" in (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert later.missed_checks(500).merge(sample, on=["left_id", "right_id"]).empty
    for records, job, cause in [
        (RECORDS, STRICT | {"rules": [exact_rule("email")]}, "the job has changed"),
        (RECORDS.assign(**{"customer.phone": None}), STRICT, "new, changed or gone"),
    ]:
        summary = steward.match(records, job, decisions=path).summary
        assert (summary["quality"], cause in summary["why_no_quality"]) == (None, True)


@pytest.mark.parametrize("job", [STRICT, STRICT | {"score": {"action": "review"}}])
def test_the_page_asks_the_same_sample_also_after_a_restart(tmp_path, job, monkeypatch):
    if "score" in job:
        monkeypatch.setattr("cluedin_steward.publisher.run_files._MOST_RECORDS_SAVED_WHOLE", 2)
    path, result = tmp_path / "decisions.csv", steward.match(RECORDS, job)
    result.save(tmp_path, "")
    for pairs in np.array_split(result.missed_checks(12)[["left_id", "right_id"]].to_numpy(), 2):
        tab = Tab(client_of(tmp_path, path)).look("missed")
        for pair in pairs.tolist():
            assert sorted(tab.records) == pair
            shown = tab.answer(verdict_on(*pair)).text
        tab.send("stay")
    assert str(result.quality(path)) in shown


def test_a_trial_cannot_be_checked():
    with pytest.raises(steward.InputError, match="Only a full run"):
        steward.match(RECORDS, STRICT, sample=5).missed_checks()
