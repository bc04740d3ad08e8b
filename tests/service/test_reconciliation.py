"""The Reconciliation API 0.2, as its specification and its clients ask for it."""

import json
from urllib.parse import quote

import pandas as pd
import pytest
import reconciler

from cluedin_steward.runtime.web import LOOPBACK, Server
from tests.support.runs import running
from tests.support.service import KEY

ENDPOINT = f"/reconcile/{KEY}"
BY_EMAIL = {"query": "Ada Byrne", "properties": [{"pid": "email", "v": "ada@mail.example"}]}


def results(client, **queries):
    reply = client.post(ENDPOINT, data={"queries": json.dumps(queries)})
    assert reply.json == client.get(ENDPOINT, query_string={"queries": json.dumps(queries)}).json
    return {name: found["result"] for name, found in reply.json.items()}


def test_the_reconciler_client_matches_a_column(client):
    table = pd.DataFrame(
        {"name": ["Ada Byrne", "Bo Lind", "Cy Ode"], "email": ["ada@mail.example", None, "c@d.example"]}
    )
    with running(Server(client.application, LOOPBACK, 0)) as address:
        found = reconciler.reconcile(
            table["name"],
            type_id="customers",
            property_mapping={"crm.email": table["email"]},
            reconciliation_endpoint=address + ENDPOINT,
        )
    assert found[["name", "match"]].to_numpy().tolist()[:2] == [["Ada Byrne", True], ["Bo Lind", False]]
    assert (found["match"].sum(), set(found["type_id"])) == (1, {"customers"})


def test_the_manifest_has_what_is_required_and_every_address_in_it_answers_any_site(client):
    manifest, (ada, *_) = client.get(ENDPOINT).json, results(client, q=BY_EMAIL)["q"]
    assert (manifest["versions"], manifest["defaultTypes"]) == (["0.2"], ada["type"])
    assert all(KEY not in manifest[key] for key in ("name", "identifierSpace", "schemaSpace"))
    routes = {**manifest["suggest"], **manifest["extend"]}
    addresses = {kind: route["service_url"] + route["service_path"] for kind, route in routes.items()}
    pages = [manifest[key]["url"].replace("{{id}}", quote(ada["id"])) for key in ("view", "preview")]
    for address in [f"{ENDPOINT}/", *addresses.values(), *pages]:
        for reply in (client.get(address), client.options(address)):
            assert (reply.status_code, reply.headers["Access-Control-Allow-Origin"]) == (200, "*")
        assert client.get(address.replace(KEY, "wrong")).status_code == 401

    def suggested(kind, **options):
        return [item["id"] for item in client.get(addresses[kind], query_string=options).json["result"]]

    assert suggested("entity", prefix="Ada Byrne")[0] == suggested("entity", prefix=ada["id"])[0] == ada["id"]
    assert suggested("property", prefix="PHO", cursor=1) == ["crm.phone"]
    proxy = {"X-Forwarded-Proto": "https", "X-Forwarded-Host": "mdm.example", "X-Forwarded-Prefix": "/master"}
    assert (
        client.get(ENDPOINT, headers=proxy)
        .json["view"]["url"]
        .startswith(f"https://mdm.example/master{ENDPOINT}/")
    )


def test_every_form_of_query_is_answered_and_only_a_sole_match_is_accepted_unseen(client):
    found = results(
        client,
        bare={"query": "Lind, Bo", "type": "customers", "type_strict": "should"},
        limited={"query": "Bo Lind", "limit": 1},
        entity={"properties": [{"pid": "email", "v": {"id": "x", "name": "bo@mail.example"}}]},
        two={"properties": [{"pid": "email", "v": ["bo@mail.example", "lind@mail.example"]}], "limit": 1},
        number={
            "query": 7,
            "properties": [{"pid": "phone", "v": 2079460001}, {"pid": "home town", "v": True}],
        },
        blank={"query": ""},
    )
    assert [(each["name"], each["match"]) for each in found["bare"][:2]] == [("Bo Lind", False)] * 2
    assert [[each["match"] for each in found[name]] for name in ("limited", "two", "blank")] == [
        [False],
        [False],
        [],
    ]
    assert (found["entity"][0]["match"], found["entity"][0]["score"]) == (True, 100)
    assert found["number"][0]["name"] == "Ada Byrne"
    preview = client.get(f"{ENDPOINT}/entities/{found['entity'][0]['id']}").text
    assert "&lt;b&gt;Malmö" in preview


def test_golden_values_can_be_added_to_a_reconciled_column(client):
    ada = results(client, q=BY_EMAIL)["q"][0]["id"]
    wanted = {"ids": [ada, "gone"], "properties": [{"id": "home town"}]}
    assert client.post(ENDPOINT, data={"extend": json.dumps(wanted)}).json == {
        "meta": [{"id": "home town", "name": "home town"}],
        "rows": {ada: {"home town": [{"str": "Cork"}]}, "gone": {"home town": []}},
    }


@pytest.mark.parametrize(
    ("form", "cause"),
    [
        ({}, "neither `queries`"),
        ({"queries": "{"}, "Invalid JSON"),
        ({"queries": '{"q": {}}'}, "neither `query`"),
        ({"queries": '{"q": {"properties": [{"pid": "mail", "v": "a"}]}}'}, "Did you mean 'email'"),
        ({"queries": json.dumps({str(number): BY_EMAIL for number in range(101)})}, "at most 100"),
        ({"extend": '{"ids": [], "properties": [{"id": "town"}]}'}, "Did you mean 'home town'"),
    ],
    ids=range(6),
)
def test_a_bad_batch_is_told_its_cause(client, form, cause):
    reply = client.post(ENDPOINT, data=form)
    assert (reply.status_code, reply.json["status"], cause in reply.json["error"]) == (400, "error", True)
