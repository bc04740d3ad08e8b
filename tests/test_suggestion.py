import json

import pandas as pd
import pytest
import yaml

import cluedin_steward as steward
from cluedin_steward.simulator import Simulator
from cluedin_steward.simulator.made_up import customers
from cluedin_steward.suggestion import job_as_yaml
from tests.support.made_up_tables import organizations, people, products
from tests.support.runs import invoke


def saved(text, folder):
    path = folder / "job.yaml"
    path.write_text(text, encoding="utf-8")
    return path


def run(*arguments, code=0):
    done = invoke("suggest", *arguments)
    assert done.exit_code == code, done.output
    return done.stdout


@pytest.mark.parametrize("make", [people, organizations, products])
def test_the_suggested_job_gives_the_same_groups_and_pairs(make, tmp_path):
    records, _ = make(700, seed=1)
    with_job = steward.match(records, saved(job_as_yaml(steward.suggest(records)), tmp_path))
    without = steward.match(records)
    assert len(without.groups) > 100
    pd.testing.assert_frame_equal(with_job.groups, without.groups)
    pd.testing.assert_frame_equal(with_job.pairs, without.pairs)


def test_the_weights_come_after_all_that_a_person_would_edit():
    job = yaml.safe_load(job_as_yaml(steward.suggest(people(100, seed=1)[0], {"max_group_size": 50})))
    assert (list(job)[-1], list(job["score"])[-1]) == ("score", "weights")


def test_any_column_name_survives_the_yaml(tmp_path):
    columns = ["no", "a: b # c", "1.0", "naïve\n{x}", "score"]
    records = pd.DataFrame([["x"] * len(columns), ["y"] * len(columns)], columns=columns)
    fields = {
        name: {"column": column, "missing": ["0"]}
        for name, column in zip(("on", "b", "c", "name", "score"), columns, strict=True)
    }
    job = steward.suggest(records, {"fields": fields})
    assert steward.load_job(saved(job_as_yaml(job), tmp_path)).model_dump() == job.model_dump()


def test_a_job_keeps_its_settings_and_learns_its_weights_anew():
    given = {
        "name": "mine",
        "fields": {"email": {"type": "email"}, "phone": {"type": "phone"}},
        "keep_apart": ["phone"],
        "score": {"match": 0.99, "weights": {"email": {"same": -9}}},
    }
    job = steward.suggest(people(300, seed=1)[0], given)
    assert (job.name, list(job.fields), job.keep_apart, job.score.match) == (
        "mine",
        ["email", "phone"],
        ("phone",),
        0.99,
    )
    assert job.score.weights["email"]["same"] > 5


def test_answers_are_saved_with_the_job(tmp_path):
    records, _ = people(500, seed=1, repeats=0, gaps=0)
    married = records.head(40).assign(id=lambda t: "m" + t["id"], email="", phone="", birth_date="")
    married["last_name"] = people(40, seed=2, repeats=0)[0]["last_name"]
    records, decisions = pd.concat([records, married]), tmp_path / "decisions.csv"
    asked = steward.match(records).questions(20)
    is_same = asked["left_id"].str.lstrip("m") == asked["right_id"].str.lstrip("m")
    asked["verdict"] = is_same.map({True: "same", False: "different"})
    steward.decide(asked, decisions=decisions)
    before, after = steward.suggest(records), steward.suggest(records, decisions=decisions)
    assert before.score.taught is None and not after.score.waive
    groups = [
        steward.match(records, job.model_copy(update={"decisions": None})).groups for job in (before, after)
    ]
    assert len(groups[0]) + 20 < len(groups[1])


def test_the_command_prints_a_commented_job_named_after_the_file(tmp_path):
    path = tmp_path / "Our Customers.csv"
    people(200, seed=1)[0].rename(columns={"id": "key"}).to_csv(path, index=False)
    text = run(path, "--id", "key")
    job = steward.load_job(saved(text, tmp_path))
    assert text.startswith("# ") and job.name == "our-customers"
    assert "key" not in job.compared_columns and job.score.weights["name"]["same"] > 5


def test_a_job_suggested_for_an_entity_type_can_write_labels(tmp_path, monkeypatch):
    with Simulator(customers(300, seed=1)[0], entity_type="/Customer") as simulator:
        (tmp_path / "context.json").write_text(json.dumps(simulator.context))
        monkeypatch.setenv("CLUEDIN_CONTEXT", str(tmp_path / "context.json"))
        result = steward.sync(saved(run("--entity-type", "/Customer"), tmp_path), write=True)
    assert result.job.name == "customer" and result.summary["groups"] > 5


@pytest.mark.parametrize("arguments", [[], ["a.csv", "--entity-type", "/Customer"]])
def test_the_command_needs_one_source(arguments):
    assert run(*arguments, code=2) == ""


def test_an_unknown_level_is_reported_with_the_other_mistakes(tmp_path):
    job = tmp_path / "job.yaml"
    job.write_text("max_group_size: 1\nfields:\n  name: {}\nscore:\n  weights:\n    name: {smae: 3}\n")
    with pytest.raises(steward.JobError, match=r"(?s)max_group_size.*6.*Unknown level 'smae'.*'same'"):
        steward.suggest(pd.DataFrame({"name": ["Ada"]}), job)


def test_a_job_suggested_for_a_loaded_frame_can_write_labels():
    with Simulator(customers(300, seed=1)[0], entity_type="/Customer") as simulator:
        loaded = steward.load("/Customer", context=simulator.context)
        job = steward.suggest(loaded)
        steward.publish(steward.match(loaded, job), write=True)
    assert (job.name, job.source.entity_type) == ("customer", "/Customer")


def test_a_decisions_file_in_the_home_folder_keeps_its_place_in_the_printed_job(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    steward.decide([("1", "2", "different")], decisions=tmp_path / "decisions.csv")
    records = [{"id": "1", "name": "Ann Lee"}, {"id": "2", "name": "Anne Lee"}]
    text = job_as_yaml(steward.suggest(records, decisions="~/decisions.csv"))
    assert f"decisions: {tmp_path.resolve() / 'decisions.csv'}\n" in text
