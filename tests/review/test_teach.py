"""Teaching the score in a real browser, and saving what it learned."""

import html
import re
import shlex
import threading

import pytest

import cluedin_steward as steward
from cluedin_steward.matcher.scoring.teacher import Teacher
from cluedin_steward.review.findings import read_findings
from cluedin_steward.review.server import create_app
from cluedin_steward.simulator.made_up import customers
from tests.support.review import click, client_of, open_page, press, serving, session_of, shown_ids
from tests.support.runs import invoke, members, read_csv

JOB = "# Runs every night\nname: people  # keep this name\n"
TEACH = {"who": "A", "view": "teach"}


@pytest.fixture(scope="module")
def records():
    return customers(400)[0]


@pytest.fixture(scope="module")
def folder(tmp_path_factory, records):
    """The output of a run that had no job."""
    folder = tmp_path_factory.mktemp("out")
    steward.match(records).save(folder, report="")
    return folder


def answer(client, screen):
    return client.post("/s/answer", json=TEACH | {"case": screen["case"], "answer": "different"}).json


def test_it_learns_from_each_answer_and_a_later_run_uses_what_is_saved(page, tmp_path, path, records):
    job = tmp_path / "job.yaml"
    job.write_text(JOB)
    first = steward.match(records, job)
    first.save(tmp_path / "out", report="")
    with serving(tmp_path / "out", path) as address:
        tab = open_page(page, address)
        click(tab, "Teach")
        press(tab, *"dddd")
        last = shown_ids(tab)
        press(tab, "d", "z")
        assert (shown_ids(tab), tab.inner_text("#answers")) == (last, "4")
        assert "The next run will" in tab.inner_text("#lesson")
        click(tab, "Save into job.yaml")
        assert "The old file is now job.yaml.1.bak" in tab.inner_text(".panel")
    assert job.read_text().startswith(JOB)
    taught = steward.match(records, job)
    assert taught.job.score.taught == steward.match(records, decisions=path).job.score.taught
    assert len(taught.job.score.taught.answers.split()) == 4


def test_a_run_with_no_job_gets_one_and_another_jobs_file_is_left_alone(folder, path, tmp_path):
    client = client_of(folder, path)
    assert client.post("/s/save", json=TEACH).status_code == 409
    answer(client, client.post("/s/look", json=TEACH).json)
    client.post("/s/save", json=TEACH)
    saved = steward.load_job(tmp_path / "duplicates.yaml")
    assert (saved.decisions, bool(saved.fields), bool(saved.score.taught)) == (path, True, True)

    other = tmp_path / "other.yaml"
    other.write_text(JOB)
    assert (
        "left as it is" in client_of(folder, path, job_file=other).post("/s/save", json=TEACH).json["problem"]
    )
    assert other.read_text() == JOB


def test_the_command_that_follows_a_save_obeys_the_answers_and_knows_the_ids(tmp_path, path, records):
    file, job, out = tmp_path / "our customers.csv", tmp_path / "job.yaml", tmp_path / "out"
    records[:150].rename(columns={"id": "number"}).to_csv(file, index=False)
    job.write_text(JOB)
    invoke("match", file, "--job", job, "--id", "number", "--report", "golden", "--out", out)
    pair = members(read_csv(out / "groups.csv"))[0][:2]
    client = client_of(out, path)
    answer(client, client.post("/s/open", json=TEACH | {"records": pair}).json)
    (command,) = re.findall(r">steward (.*?)<", client.post("/s/save", json=TEACH).json["html"])
    assert (steward.load_job(job).id, steward.load_job(job).decisions) == ("number", path)
    assert invoke(*shlex.split(html.unescape(command))).exit_code == 0
    assert read_csv(out / "crosswalk.csv").set_index("id")["entity_id"][pair].nunique() == 2


def test_the_next_question_does_not_wait_for_a_slow_lesson_which_then_says_when_to_stop(
    folder, path, monkeypatch
):
    client, may_finish = client_of(folder, path), threading.Event()
    first = client.post("/s/look", json=TEACH).json
    monkeypatch.setattr(Teacher, "has_settled", lambda *_: may_finish.wait())
    second = answer(client, first)
    may_finish.set()
    assert second["case"]["records"] != first["case"]["records"]
    assert "would add little" not in second["html"]
    assert "would add little" in client.post("/s/save", json=TEACH).json["html"]


@pytest.mark.parametrize("most", [300, 0], ids=["all near misses", "only the drawn ones"])
def test_a_large_run_saves_the_records_that_it_will_ask_about(tmp_path, records, most, monkeypatch):
    monkeypatch.setattr("cluedin_steward.publisher.run_files._MOST_RECORDS_SAVED_WHOLE", most)
    result = steward.match(records)
    result.save(tmp_path, report="")
    saved = set(read_findings(tmp_path).ids)
    assert set(result.questions(5)[["left_id", "right_id"]].stack()) < saved < set(records["id"])


def test_a_job_of_rules_says_why_it_cannot_be_taught(path):
    screen = create_app(session_of(path, ["ab"]), "s").test_client().post("/s/look", json=TEACH).json
    assert (screen["case"], "has only rules" in screen["html"]) == (None, True)
