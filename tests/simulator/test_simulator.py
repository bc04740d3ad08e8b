from dataclasses import asdict
from pathlib import Path

import cluedin
import graphql
import pandas as pd
import pytest
import requests

from cluedin_steward import load
from cluedin_steward.errors import CluedInError, InputError
from cluedin_steward.runtime.installation import SHIPPED
from cluedin_steward.simulator import FAULTS, Switches
from cluedin_steward.simulator.instance import parse_fault, parse_switches, write_context
from cluedin_steward.simulator.made_up import customers
from cluedin_steward.simulator.reading import schema
from tests.support.cluedin import client_of

MODIFY = "/v1/entityModification/ModifyEntityPropertiesByEntityId"
RECORDS = pd.DataFrame(
    {"id": list("abc"), "user.first": ["Alix", "alix", "Ann Marie"], "age": ["41", None, "7"]}
)


def found(simulator, arguments):
    data = client_of(simulator).graphql(f"{{ search({arguments}) {{ entries {{ id }} }} }}")
    return "".join(entry["id"] for entry in data["search"]["entries"])


def test_the_sdk_reads_every_record(serve):
    simulator = serve([1] * 25)
    context = cluedin.Context.from_dict(simulator.context)
    context.get_token()
    rows = list(cluedin.gql.search(context, "entityType:/Customer", page_size=10))
    assert {row["id"]: row["customer.email"] for row in rows} == simulator.values("customer.email")


def test_every_shipped_query_fits_the_schema():
    files = list((SHIPPED / "queries").iterdir())
    assert files
    assert [graphql.validate(schema(), graphql.parse(file.read_text())) for file in files] == [[]] * len(
        files
    )


def test_a_query_outside_the_schema_is_refused(serve):
    with pytest.raises(CluedInError, match=r"400.*Cannot query field"):
        client_of(serve()).graphql("{ search { entries { actions { deleteEntity } } } }")


def test_aliases_fragments_and_chosen_properties_are_honoured(serve):
    document = """{ one: entity(id: "a") { ...own } all: search(pageSize: 1) { rows: entries { ...own } } }
        fragment own on Entity {
            key: id __typename name @skip(if: true) properties(propertyNames: ["age"])
        }"""
    properties = {"attribute-type": "/Metadata/KeyValue", "property-age": "41"}
    entry = {"key": "a", "__typename": "Entity", "properties": properties}
    assert client_of(serve(RECORDS)).graphql(document) == {"one": entry, "all": {"rows": [entry]}}


@pytest.mark.parametrize(
    ("arguments", "ids"),
    [
        ('query: "*"', "abcd"),
        ('query: "marie"', "c"),
        ('query: "entityType:/Customer"', "abc"),
        ('query: "properties.user.first:Alix"', "a"),
        ('query: "user.first:A*"', "ac"),
        (r'query: "properties.user.first:\"Ann Marie\""', "c"),
        ('query: "+entityType:/Customer -properties.age:*"', "b"),
        ('query: "+properties.age:* entityType:/Lead"', "ac"),
        ('filter: "tags:VIP"', "d"),
        ('query: "*", filter: "(age:41 OR age:7) AND -user.first:Alix"', "c"),
        ('filters: [{fieldName: "codes", operator: OR, values: ["/Customer#Simulator:b"]}]', "b"),
    ],
)
def test_the_documented_query_forms(serve, arguments, ids):
    simulator = serve(RECORDS)
    simulator.put("d", tags=["VIP"], entity_type="/Customer/Former")
    assert found(simulator, arguments) == ids


def test_switches_change_what_a_query_means(serve):
    simulator = serve(RECORDS, subtypes_match=True, default_operator="and", oversized_page="refuse")
    simulator.put("d", entity_type="/Customer/Former")
    assert found(simulator, 'query: "entityType:/Customer"') == "abcd"
    assert found(simulator, 'query: "age:* user.first:Alix"') == "a"
    for undocumented in ('query: "age:[1 TO 9]"', 'query: "(a"', "pageSize: 10001"):
        with pytest.raises(CluedInError):
            found(simulator, undocumented)


def test_an_empty_cursor_a_missing_token_and_a_single_api_are_refused(serve):
    simulator = serve()
    with pytest.raises(CluedInError, match="400"):
        client_of(simulator).graphql(
            "query($cursor: PagingCursor) {search(cursor: $cursor) {cursor}}", {"cursor": ""}
        )
    statuses = [
        requests.post(simulator.url + path).status_code for path in ("/api/api/graphql", "/api/graphql")
    ]
    assert statuses == [401, 404]


def test_a_refresh_token_renews_the_login(serve):
    simulator = serve()
    reply = cluedin.Context.from_dict(simulator.context).get_token()
    form = {"grant_type": "refresh_token", "refresh_token": reply["refresh_token"], "client_id": "simulator"}
    assert requests.post(f"{simulator.url}/auth/connect/token", form).json()["access_token"]


def test_modifications_apply_whole_or_not_at_all_and_search_may_lag(serve):
    simulator = serve(RECORDS, index_lag=1)
    client, tag = client_of(simulator), {"tagsToAdd": ["T"]}
    batch = [{"entityId": id, "modifications": tag} for id in ("b", "missing")]
    assert client.post(MODIFY + "s", batch).status_code == 404
    assert client.post(MODIFY + "s", [{"entityId": "", "modifications": tag}]).status_code == 400
    assert client.post_once(MODIFY, tag, {"entityId": "a"}).status_code == 200
    assert simulator.record("a").tags == ["T"]
    assert [found(simulator, 'filter: "tags:T"') for _ in range(2)] == ["", "a"]


def test_a_merge_keeps_the_target_and_takes_what_was_chosen_or_lacking(serve):
    simulator = serve(RECORDS, queue_merges=True)
    choices = [{"id": "a", "propertyName": "user.first"}]
    reply = client_of(simulator).post_once(
        "/v1/entity/mergeEntities", choices, {"targetId": "b", "ids": "c;a"}
    )
    assert (reply.status_code, len(simulator.records())) == (202, 3)
    simulator.run_merges()
    assert {id: record.properties for id, record in simulator.records().items()} == {
        "b": {"user.first": "Alix", "age": "7"}
    }


def test_a_deleted_id_can_come_back(serve):
    simulator = serve(RECORDS)
    simulator.delete("b")
    simulator.put("b")
    assert found(simulator, 'query: "*"') == "abc"


def test_settings_are_read_from_text():
    assert parse_switches(["index_lag=3", "may_tag = false"]) == {"index_lag": 3, "may_tag": False}
    assert parse_fault("dropped,route=modify,times=all") == {
        "fault": "dropped",
        "route": "modify",
        "times": None,
    }
    for wrong, says in (("indexlag=3", "Did you mean 'index_lag'"), ("total_cap=0", "greater than 0")):
        with pytest.raises(InputError, match=says):
            parse_switches([wrong])


def test_a_real_context_file_is_never_replaced(serve, tmp_path):
    path = tmp_path / "context.json"
    for simulator in (serve([1]), serve([2])):
        write_context(simulator, path)
    assert len(load("/Customer", context=path)) == 2
    path.write_text('{"org_name": "acme"}')
    with pytest.raises(InputError, match="not the simulator's"):
        write_context(simulator, path)


def test_made_up_customers_are_seeded_and_hold_duplicates_and_households():
    records, truth = customers(1500, seed=4)
    assert records.equals(customers(1500, seed=4)[0])
    assert list(records["id"]) == list(truth["id"])
    assert records["id"].nunique() == 1500
    assert 100 < truth["cluster"].duplicated().sum() < 300
    people_at_an_address = (
        truth["cluster"].groupby([records["customer.street"], records["customer.city"]]).nunique()
    )
    assert (people_at_an_address > 1).sum() > 50


def test_the_manual_lists_every_switch_and_fault():
    page = (Path(__file__).parents[2] / "docs" / "simulator.md").read_text(encoding="utf-8")
    assert [name for name in (*asdict(Switches()), *FAULTS) if f"`{name}`" not in page] == []
