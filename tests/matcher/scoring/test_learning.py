"""What answers teach, and what they must not."""

import itertools
import random

import pandas as pd
import pyarrow.parquet as pq
import pytest

import cluedin_steward as steward
from cluedin_steward.decisions.decisions import read_verdicts
from cluedin_steward.job import Score
from cluedin_steward.matcher.scoring.forecast import Forecaster
from tests.benchmarks.accuracy import pair_scores
from tests.support.made_up_tables import GIVEN, organizations, people
from tests.support.runs import members


class Table:
    def __init__(self, records, truth, job=None):
        self.records, self.truth, self.job = records, truth, job
        self.cluster_of = dict(zip(truth["id"], truth["cluster"], strict=True))
        self.first = steward.match(records, job)
        self.job = self.first.job.model_copy(update={"score": Score()})

    def answered(self, pairs):
        is_same = pairs["left_id"].map(self.cluster_of) == pairs["right_id"].map(self.cluster_of)
        return pairs.assign(verdict=is_same.map({True: "same", False: "different"}))

    def teach(self, path, count, columns=slice(None)):
        for _ in range(count // 10):
            steward.decide(
                self.answered(self.first.questions(10, path if path.exists() else None)).loc[:, columns], path
            )
        return self.run(path)

    def run(self, path, job=None):
        return steward.match(self.records, job or self.job, decisions=path)

    def f1(self, result):
        return pair_scores(result.groups, self.truth)[0]


@pytest.fixture(scope="module")
def moved():
    """Firms whose second record has nothing but the name in common, which the model doubts."""
    records, truth = organizations(500, seed=1, repeats=0, gaps=0)
    records = records[["id", "name", "street", "city"]]
    again = organizations(200, seed=2, repeats=0, gaps=0)[0][records.columns]
    again = again.assign(id="again-" + again["id"], name=records["name"][:200])
    return Table(pd.concat([records, again]), pd.concat([truth, truth[:200].assign(id=again["id"])]))


@pytest.fixture(scope="module")
def customers():
    records, truth = people(2000, seed=1, repeats=0.3, errors=4, gaps=0.5, few_names=True, households=0.3)
    return Table(records.drop(columns=["email", "phone"]), truth)


@pytest.mark.parametrize("columns", [slice(None), ["left_id", "right_id", "verdict"]])
def test_twenty_answers_find_the_threshold_with_or_without_their_numbers(moved, tmp_path, columns):
    result = moved.teach(tmp_path / "decisions.csv", 20, columns)
    assert moved.f1(moved.first) < 0.2 and moved.f1(result) > 0.85
    changed = result.summary["scoring"]["groups_changed"]
    assert changed > 120 and f"from 20 answers changed {changed} groups" in str(result)


@pytest.mark.parametrize("verdict", ["same", "different"])
def test_the_forecast_is_what_the_next_run_does(customers, tmp_path, verdict):
    path, first = tmp_path / "decisions.csv", customers.first
    steward.decide(first.questions(20).assign(verdict=verdict), path)
    first.save(tmp_path / "out", report="")
    forecaster = Forecaster.from_table(pq.read_table(tmp_path / "out" / "scored-pairs.parquet"))
    forecast = forecaster.forecast(
        forecaster.teacher.lesson(read_verdicts(path)).score, read_verdicts(path), first.job
    )
    later = customers.run(path)
    before, after = (
        {pair for group in members(run.groups) for pair in itertools.combinations(sorted(group), 2)}
        for run in (first, later)
    )
    queue_change = later.summary["review_pairs"] - first.summary["review_pairs"]
    assert forecast == (len(after - before), len(before - after), queue_change) and before != after


def chosen_pairs(table, which):
    pairs = table.answered(table.first.pairs)
    asked = table.answered(table.first.questions(100))
    is_same, in_queue = pairs["verdict"] == "same", pairs["action"] == "review"
    return {
        "ten rejections": pairs[~is_same & in_queue].head(10),
        "every rejection": pairs[~is_same],
        "every confirmation in the queue": pairs[is_same & in_queue],
        "only corrections": pairs[is_same == in_queue],
        "the top of the queue": pairs[in_queue].head(40),
        "questions, but only to reject": asked[asked["verdict"] == "different"],
        "questions, unsure unless the same": asked.replace({"verdict": {"different": "unsure"}}),
    }[which]


@pytest.mark.parametrize(
    "which",
    [
        "ten rejections",
        "every rejection",
        "every confirmation in the queue",
        "only corrections",
        "the top of the queue",
        "questions, but only to reject",
        "questions, unsure unless the same",
    ],
)
def test_right_answers_do_no_harm_however_they_are_chosen(customers, tmp_path, which):
    assert len(steward.decide(chosen_pairs(customers, which), tmp_path / "decisions.csv")) >= 10
    assert customers.f1(customers.run(tmp_path / "decisions.csv")) >= customers.f1(customers.first) - 0.002


def test_five_wrong_answers_and_a_wrong_act_on_a_group_change_little_else(customers, tmp_path):
    asked = customers.answered(customers.first.questions(5))
    wrong = asked.assign(verdict=asked["verdict"].map({"same": "different", "different": "same"}))
    steward.decide(wrong, tmp_path / "decisions.csv")
    members = customers.first.groups["id"].tail(14)[::2]
    steward.decide(
        [(*pair, "different") for pair in itertools.combinations(members, 2)], tmp_path / "decisions.csv"
    )
    assert customers.f1(customers.run(tmp_path / "decisions.csv")) > customers.f1(customers.first) - 0.01


@pytest.mark.parametrize("mark", [{"spot_check": "x"}, {"note": "confirmed in bulk"}])
def test_spot_checks_and_bulk_confirmations_teach_nothing(moved, tmp_path, mark):
    steward.decide(moved.answered(moved.first.questions(40)).assign(**mark), tmp_path / "decisions.csv")
    assert moved.run(tmp_path / "decisions.csv").job.score.taught is None


def test_suspended_verdicts_teach_nothing(moved, tmp_path):
    asked = moved.answered(moved.first.questions(40))
    steward.decide(
        asked[asked["verdict"] == "same"]
        .drop(columns="question_number")
        .assign(question_number=lambda same: range(1, len(same) + 1)),
        tmp_path / "decisions.csv",
    )
    renamed = moved.records["id"].isin(asked["left_id"])
    records = moved.records.assign(name=moved.records["name"].mask(renamed, "Zq" + moved.records["id"]))
    assert steward.suggest(moved.records, moved.job, decisions=tmp_path / "decisions.csv").score.taught
    assert steward.suggest(records, moved.job, decisions=tmp_path / "decisions.csv").score.taught is None


def test_a_saved_lesson_stands_as_the_table_grows_and_follows_corrections(moved, tmp_path):
    path = tmp_path / "decisions.csv"
    saved = moved.teach(path, 20).job
    more = organizations(300, seed=3, repeats=0)[0][moved.records.columns].assign(
        id=lambda new: "new-" + new["id"]
    )
    assert steward.match(pd.concat([moved.records, more]), saved).job.score.taught == saved.score.taught
    answers = pd.read_csv(path)[["left_id", "right_id"]]
    steward.decide(answers.assign(verdict="different"), path)
    assert moved.run(path, saved).summary["groups"] <= moved.first.summary["groups"]


@pytest.mark.parametrize("lost", ["merged records", "decisions file", "list of answers"])
def test_a_saved_lesson_outlasts_its_answers_and_one_more_changes_little(moved, tmp_path, lost):
    path, records = tmp_path / "decisions.csv", moved.records
    saved = moved.teach(path, 20).job
    if lost == "merged records":
        records = records[~records["id"].isin(pd.read_csv(path).query("verdict == 'same'")["right_id"])]
    else:
        path = tmp_path / "new-decisions.csv"
        steward.decide(pd.DataFrame(columns=["left_id", "right_id", "verdict"]), path)
    if lost == "list of answers":
        score = saved.score.model_copy(
            update={"taught": saved.score.taught.model_copy(update={"answers": None})}
        )
        saved = saved.model_copy(update={"score": score})
    before = steward.match(records, saved, decisions=path)
    steward.decide(moved.answered(before.questions(1)), path)
    after = steward.match(records, saved, decisions=path)
    assert before.summary["groups"] > moved.first.summary["groups"] + 50
    assert abs(after.summary["groups"] - before.summary["groups"]) <= 3


def test_a_few_unsure_answers_leave_a_lesson_standing(moved, tmp_path):
    asked = moved.answered(moved.first.questions(20))
    steward.decide(asked, tmp_path / "sure.csv")
    asked.iloc[[3, 11], asked.columns.get_loc("verdict")] = "unsure"
    steward.decide(asked, tmp_path / "unsure.csv")
    assert moved.f1(moved.run(tmp_path / "unsure.csv")) > moved.f1(moved.run(tmp_path / "sure.csv")) - 0.03


def test_answers_lift_only_the_conflict_that_they_overrule(tmp_path):
    records, truth = people(600, seed=1, repeats=0, gaps=0)
    records, rng = records.assign(email=[f"u{number}@a.example" for number in range(600)]), random.Random(0)
    names = [
        rng.choice([other for other in GIVEN if other[0] != name[0]]) for name in records["first_name"][:150]
    ]
    aliases = records[:150].assign(id="alias-" + records["id"][:150], first_name=names)
    son = records[200:201].assign(id="son", birth_date="2020-11-30")
    table = Table(
        pd.concat([records, aliases, son]),
        pd.concat(
            [truth, truth[:150].assign(id=aliases["id"]), pd.DataFrame({"id": ["son"], "cluster": [-1]})]
        ),
    )
    assert table.first.groups.empty
    result = table.teach(tmp_path / "decisions.csv", 30)
    assert result.summary["scoring"]["lifted"] == ["given_names"] and table.f1(result) > 0.9
    assert "son" not in set(result.groups["id"])


def test_with_saved_weights_unchanged_pairs_keep_their_scores_in_one_folder(customers, tmp_path):
    def scores_of(result):
        return result.pairs.set_index(["left_id", "right_id"])["score"]

    job, fewer = customers.first.job, customers.records[:-25]
    steward.match(customers.records, job).save(tmp_path, report="")
    steadied = steward.match(fewer, job, follows=tmp_path)
    kept, drifted = (
        (scores_of(result) - scores_of(customers.first)).dropna()
        for result in (steadied, steward.match(fewer, job))
    )
    assert (kept != 0).mean() < 0.01 < (drifted != 0).mean()
    pair = drifted[kept.index.intersection(drifted.index)].abs().mul(kept == 0).idxmax()
    assert steadied.explain(*pair).score.probability == pytest.approx(scores_of(steadied)[pair], abs=1e-4)
