"""A taught job, its output folder and its index open whole. store_scored.py made them."""

import gzip
import shutil
from pathlib import Path

import pytest

import cluedin_steward as steward
from tests.support.review import client_of
from tests.support.runs import read_csv


@pytest.fixture(params=["60f609e"], autouse=True)
def stored(request, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(Path(__file__).parent / request.param / "scored", tmp_path / "stored"))
    Path("customers.index").write_bytes(gzip.decompress(Path("customers.index.gz").read_bytes()))


def test_the_job_keeps_its_weights_and_its_lesson_and_the_groups_keep_their_ids():
    before, job = read_csv("output/groups.csv"), steward.load_job("job.yaml")
    result = steward.match("records.csv", job, decisions="decisions.csv")
    result.save("output")
    assert (result.job.score.weights, result.job.score.taught) == (job.score.weights, job.score.taught)
    assert job.score.taught.weights and not job.score.waive
    assert set(zip(before["id"], before["group_id"], strict=True)) <= set(
        read_csv("output/groups.csv")[["id", "group_id"]].itertuples(index=False)
    )


def test_the_folder_still_has_questions_to_ask():
    client, teach = client_of(Path("output"), Path("decisions.csv")), {"who": "A", "view": "teach"}
    case = client.post("/s/look", json=teach).json["case"]
    assert client.post("/s/answer", json=teach | {"case": case, "answer": "different"}).json["case"] != case


def test_the_index_answers_as_a_new_one_does():
    old, new = steward.open_index("customers.index"), steward.index("records.csv", "job.yaml")
    for record in read_csv("records.csv").head(10).to_dict("records"):
        record_id = record.pop("id")
        found, expected = (index.look_up(record).query("action != 'none'") for index in (old, new))
        assert found["id"].tolist() == expected["id"].tolist() and record_id in set(found["id"])


def test_a_person_can_be_erased_from_them():
    person = read_csv("output/groups.csv").iloc[0]
    steward.forget([person["id"]], ["customers.index", "output", "decisions.csv"], write=True)
    assert person["id"] not in set(steward.open_index("customers.index").look_up(person.iloc[-8:])["id"])
    assert person["id"] not in set(read_csv("output/groups.csv")["id"])
