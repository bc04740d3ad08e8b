import json
import logging
import os
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import takewhile
from pathlib import Path

import jsonschema
import pytest
import requests

from cluedin_steward.runtime.web import LOOPBACK, Server
from cluedin_steward.service.app import create_app
from cluedin_steward.service.live_index import LiveIndex
from tests.support.runs import invoke, read_csv, running, start
from tests.support.service import CUSTOMERS, KEY, WITH_KEY, save_index

ADA = {"record": {"name": "Ada Byrne", "email": "ada@mail.example"}}


def check_against_the_document(client, path, reply):
    document = client.get("/openapi.json").json
    (operation,) = document["paths"][path].values()
    schema = operation["responses"][str(reply.status_code)]["content"]["application/json"]["schema"]
    jsonschema.validate(reply.json, schema | {"components": document["components"]})


def test_a_candidate_is_an_entity_as_the_folder_has_it(client, index_file):
    reply = client.post("/look-up", json=ADA, headers=WITH_KEY)
    check_against_the_document(client, "/look-up", reply)
    ada, *others = reply.json["candidates"]
    golden = read_csv(index_file.parent / "out/golden.csv").set_index("entity_id").loc[ada["entity_id"]]
    assert (ada["ids"], ada["action"]) == (["a1", "a2", "a3"], "match")
    assert {name: value or "" for name, value in ada["values"].items()} == golden.str.lstrip("'").to_dict()
    assert sorted((other["ids"], other["action"]) for other in others) == [(["b1"], "none"), (["b2"], "none")]


@pytest.mark.parametrize("header", [None, "Bearer", f"Bearer {KEY}x", f"Basic {KEY}", KEY, "Bearer é"])
def test_without_the_key_nothing_is_told_about_any_record(client, header):
    headers = {"Authorization": header} if header else {}
    for path in ("/look-up", "/enrich"):
        reply = client.post(path, json=ADA, headers=headers)
        assert (reply.status_code, reply.headers["WWW-Authenticate"]) == (401, "Bearer")
    assert client.get("/reconcile/wrong", headers=WITH_KEY).status_code == 401
    check_against_the_document(client, "/health", health := client.get("/health"))
    assert "crm" not in health.text + client.get("/openapi.json").text


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        ("", 400, "Invalid JSON"),
        ('{"record": {"name": "\\ud800"}}', 400, "Invalid JSON"),
        ('{"record": ' + "[" * 5000, 400, "recursion limit"),
        ("[]", 400, "object"),
        ({}, 400, "record"),
        ({"record": {}}, 400, "Give any of"),
        ({"record": {"emial": "secret"}}, 400, "Did you mean 'email'"),
        ({"record": {"name": {"secret": 1}}}, 400, "record.name"),
        ({"record": {"name": "secret" * 2000}}, 400, "at most 10000"),
        (ADA | {"limit": 101}, 400, "limit"),
        (ADA | {"limit": True}, 400, "limit"),
        (ADA | {"limt": 1}, 400, "limt"),
        ({"record": {"name": "secret" * 200_000}}, 413, "1,000,000 bytes"),
    ],
    ids=range(13),
)
def test_a_bad_request_is_told_its_cause(client, body, status, cause):
    reply = client.post(
        "/look-up", data=body if isinstance(body, str) else json.dumps(body), headers=WITH_KEY
    )
    check_against_the_document(client, "/look-up", reply)
    assert (reply.status_code, cause in reply.json["error"], "secret" in reply.text) == (status, True, False)


def test_wrong_routes_overload_and_faults_are_refused_in_json_and_log_no_value(
    index_file, caplog, monkeypatch
):
    client = (app := create_app(live := LiveIndex(index_file), KEY)).test_client()
    monkeypatch.setattr(live.index, "candidates", lambda record, *_, **__: {}[str(record)])
    with caplog.at_level(logging.DEBUG):
        replies = [client.get("/nothing"), client.get("/look-up", headers=WITH_KEY)]
        replies.append(client.get(f"/reconcile/{KEY}", query_string={"queries": '{"q": {"query": "Ada"}}'}))
    with ExitStack() as waiting, ThreadPoolExecutor(1) as other:
        for _ in range(250):
            waiting.enter_context(app.app_context())
            waiting.enter_context(app.test_request_context("/look-up", method="POST", headers=WITH_KEY))
            app.preprocess_request()
        replies.append(other.submit(client.post, "/look-up", json=ADA, headers=WITH_KEY).result())
    replies.append(client.get("/health"))
    assert [reply.status_code for reply in replies] == [404, 405, 500, 429, 200]
    assert all(reply.json["status"] for reply in replies)
    assert ("KeyError" in caplog.text, "Ada" in caplog.text, KEY in caplog.text) == (True, False, False)


def test_the_enricher_gets_only_a_match_that_has_no_equal(client):
    def enrich(**values):
        sent = {"Properties": [{"Key": key, "Value": value} for key, value in values.items()]}
        check_against_the_document(
            client, "/enrich", reply := client.post("/enrich", json=sent, headers=WITH_KEY)
        )
        return reply.json

    (found,) = enrich(**{"crm.email": "ada@mail.example"})
    assert client.post("/enrich", json=ADA, headers=WITH_KEY).json[0]["Data"].keys() == found["Data"].keys()
    assert (found["Score"], found["Data"]["steward.ids"]) == (100, "a1, a2, a3")
    assert found["Data"]["steward.golden.homeTown"] == "Cork"
    assert all(key.replace(".", "").isalnum() for key in found["Data"])
    assert enrich() == enrich(name="Bo Lind") == enrich(email="DummyTestValue") == []
    assert enrich(**{"crm.email": "bo@mail.example", "shop.e_mail": "lind@mail.example"}) == []


def test_no_request_is_dropped_by_a_renewed_file_or_a_damaged_one(tmp_path, monkeypatch):
    save_index(path := tmp_path / "index", CUSTOMERS[:2])
    live = LiveIndex(path)

    def ask(_=None):
        reply = requests.post(f"{address}/look-up", json=ADA, headers=WITH_KEY, timeout=60)
        return len(reply.json()["candidates"][0]["ids"])

    with running(Server(create_app(live, KEY), LOOPBACK, 0)) as address, ThreadPoolExecutor(3) as pool:
        asked = pool.map(ask, range(20))
        save_index(path)
        live.renew()
        assert (set(asked) <= {2, 3}, ask()) == (True, 3)
        whole = path.read_bytes()
        for damage in (lambda: path.write_bytes(whole[:-500]), lambda: path.write_bytes(b""), path.unlink):
            damage()
            live.renew()
            assert (ask(), requests.get(f"{address}/health", timeout=60).json()["is_latest"]) == (3, False)
        path.write_bytes(whole)
        live.renew()
        assert live.is_latest


@pytest.mark.parametrize("key", [None, "", "short", "with a space in a long key"])
def test_it_does_not_start_without_a_good_key(index_file, key):
    ran = invoke("serve", index_file, env={"STEWARD_API_KEY": key})
    assert (ran.exit_code, "Set STEWARD_API_KEY" in ran.stderr) == (2, True)


@pytest.mark.skipif(not Path("/proc/self/task").exists(), reason="It finds the processes in /proc.")
def test_the_command_follows_the_file_replaces_a_lost_process_and_stops_cleanly(tmp_path, monkeypatch):
    def ask():
        reply = requests.post(f"{address}/look-up", json=ADA, headers=WITH_KEY, timeout=60)
        return len(reply.json()["candidates"][0]["ids"])

    monkeypatch.setenv("STEWARD_API_KEY", KEY)
    save_index(path := tmp_path / "index", CUSTOMERS[:2])
    with start("serve", path, "--port", 0, "--processes", 2, "--verbose") as service:
        try:
            address = service.stdout.readline().strip()
            assert (address.startswith("http://127.0.0.1:"), ask()) == (True, 2)
            save_index(path)
            log = "".join(takewhile(lambda line: "Took up" not in line, service.stderr))
            last_child = Path(f"/proc/{service.pid}/task/{service.pid}/children").read_text().split()[-1]
            os.kill(int(last_child), signal.SIGKILL)
            assert [ask(), ask()] == [3, 3]
            assert (
                requests.post(
                    f"{address}/look-up", json={"record": {}}, headers=WITH_KEY, timeout=60
                ).status_code
                == 400
            )
        finally:
            service.send_signal(signal.SIGTERM)
        log += service.stderr.read()
    assert (service.returncode, KEY in log, "ada" in log.lower(), "Traceback" in log) == (
        0,
        False,
        False,
        False,
    )
