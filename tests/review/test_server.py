import signal
import socket
from urllib.parse import urlsplit

import pandas as pd
import pytest
import requests

import cluedin_steward as steward
from cluedin_steward.errors import InputError
from cluedin_steward.review.server import create_app, review_server
from tests.support.review import JOB, session_of, standing
from tests.support.runs import start

ANSWER = {"case": {"question": 0, "records": ["a", "b"], "verdicts_known": 0}, "answer": "same", "who": "A"}
EXACT = JOB | {"rules": [{"name": "same name", "all": [{"field": "name", "compare": "exact"}]}]}


@pytest.fixture
def client(path):
    return create_app(session_of(path, ["ab", "cd"]), "secret").test_client()


@pytest.fixture
def folder(tmp_path):
    steward.match(pd.DataFrame({"id": ["a", "b"], "name": "Ada"}), EXACT).save(tmp_path / "out")
    return tmp_path / "out"


def test_the_reply_to_an_answer_is_the_next_case(client, path):
    screen = client.post("/secret/answer", json=ANSWER, headers={"Origin": "http://localhost"}).json
    assert standing(path) == [("a", "b", "same")]
    assert (screen["case"]["records"], screen["counts"]["open"]) == (["c", "d"], 1)


def test_a_very_large_group_is_shown_whole(path):
    members = "".join(map(chr, range(0x4E00, 0x4E00 + 150)))
    html = (
        create_app(session_of(path, groups=[members]), "s")
        .test_client()
        .post("/s/look", json={})
        .json["html"]
    )
    assert html.count("type=checkbox") == html.count("<td class=differs>") == 150


def test_a_verdict_on_values_that_have_since_changed_is_flagged_until_given_again(client, path):
    seen = {"left_seen": "x0", "right_seen": "x0", "seen_columns": "[name]"}
    steward.decide([{"left_id": "a", "right_id": "b", "verdict": "same", **seen}], decisions=path)
    decided = {"filter": {"state": "decided"}}
    assert "have changed since" in client.post("/secret/look", json={}).json["html"]
    assert "have changed since" not in client.post("/secret/answer", json=ANSWER | decided).json["html"]


@pytest.mark.parametrize(
    ("prefix", "headers"),
    [
        ("", {}),
        ("/wrong", {}),
        ("/sécret", {}),
        ("/secret", {"Host": "other.example"}),
        ("/secret", {"Host": "localhost.other.example"}),
        ("/secret", {"Origin": "https://other.example"}),
        ("/secret", {"Origin": "http://localhost:8080"}),
        ("/secret", {"Origin": "null"}),
    ],
)
def test_strangers_can_neither_read_nor_post(client, path, prefix, headers):
    replies = [
        client.get(f"{prefix}/", headers=headers),
        client.post(f"{prefix}/look", json={}, headers=headers),
        client.post(f"{prefix}/answer", json=ANSWER, headers=headers),
    ]
    assert [reply.status_code for reply in replies] == [403] * 3
    assert not [reply for reply in replies if "secret" in reply.text or "aaa" in reply.text]
    assert standing(path) == []


def test_the_page_cannot_be_framed_cached_or_shared(client):
    headers = client.get("/secret/").headers
    assert "frame-ancestors 'none'" in headers["Content-Security-Policy"]
    assert "unsafe" not in headers["Content-Security-Policy"]
    assert headers["Cache-Control"] == "no-store"
    assert "Access-Control-Allow-Origin" not in headers


def test_malformed_requests_save_nothing(client, path):
    assert client.post("/secret/answer", data=ANSWER).status_code == 415
    assert client.post("/secret/answer", json=ANSWER | {"answer": "maybe"}).status_code == 400
    assert client.post("/secret/answer", json=[]).status_code == 400
    assert "before a restart" in client.post("/secret/undo", json={"step": 0}).json["problem"]
    assert "Type your name" in client.post("/secret/answer", json=ANSWER | {"who": " "}).json["problem"]
    assert standing(path) == []


def test_a_verdict_that_cannot_be_saved_is_reported_and_asked_again(client, monkeypatch):
    def full_disk(file):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", full_disk)
    assert "No space left" in client.post("/secret/answer", json=ANSWER).json["problem"]
    assert client.post("/secret/look", json={}).json["case"]["records"] == ["a", "b"]


def test_the_command_prints_its_address_and_stops_cleanly(folder, path):
    with start("review", folder, "--decisions", path) as review:
        try:
            address = review.stdout.readline().strip()
            assert urlsplit(address).hostname == "127.0.0.1"
            assert requests.post(address + "answer", json=ANSWER, timeout=30).ok
        finally:
            review.send_signal(signal.SIGTERM)
        log = review.stderr.read()
    assert review.returncode == 0
    assert urlsplit(address).path not in log
    assert standing(path) == [("a", "b", "same")]


def test_a_port_in_use_is_named(folder, path):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(InputError, match="cannot be used"):
        review_server(folder, path, taken.getsockname()[1])


def test_only_a_whole_output_folder_with_real_ids_is_served(folder, path, tmp_path):
    with pytest.raises(InputError, match=r"has no groups\.csv"):
        review_server(tmp_path, path)
    (folder / "groups.csv").write_text("group_id,id\npeople.1,a\npeople.1,z\n")
    with pytest.raises(InputError, match="'z' is not one that the run wrote"):
        review_server(folder, path)
    steward.match(pd.DataFrame({"name": ["Ada", "Ada"]}), EXACT).save(tmp_path / "numbered")
    with pytest.raises(InputError, match="--id"):
        review_server(tmp_path / "numbered", path)
    assert not path.exists()
