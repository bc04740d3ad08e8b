import json
import pickle

import pandas as pd
import pytest

from cluedin_steward import load
from cluedin_steward.errors import CluedInError, InputError, JobError
from cluedin_steward.job import load_job
from cluedin_steward.loader.entities import check_source, load_source
from cluedin_steward.loader.entities.entries import flatten, read_entry, tags_of
from cluedin_steward.loader.entities.sources import select
from cluedin_steward.runtime.installation import SHIPPED
from tests.support.cluedin import EMAIL, client_of, job

CLASHING = pd.DataFrame(
    {
        "id": ["a", "b"],
        "name": ["Ada", None],
        "properties.name": ["own", "other"],
        "properties.id": ["007", None],
        "size (m)": [None, r"\N"],
    }
)


def rows(frame):
    return frame.astype(object).where(frame.notna(), None).to_dict("list")


@pytest.mark.parametrize("switches", [{}, {"unset_keys": "null"}, {"empty_properties": "null"}])
def test_everything_is_loaded_as_text_and_no_property_replaces_a_field(serve, switches):
    simulator = serve(CLASHING, **switches)
    simulator.put("c")
    expected = {
        column: [*values, "c" if column == "id" else None] for column, values in rows(CLASHING).items()
    }
    for properties in (None, ["id", "name", "size (m)"]):
        assert (
            rows(load("/Customer", properties=properties, page_size=1, context=simulator.context)) == expected
        )


def test_only_the_chosen_properties_are_asked_for_ten_thousand_to_a_page(serve):
    simulator = serve()
    assert list(load("/Customer", properties=[EMAIL], context=simulator.context)) == ["id", EMAIL]
    variables = simulator.requests_to("search")[0].body["variables"]
    assert (variables["propertyNames"], variables["pageSize"]) == ([EMAIL], 10_000)


def test_no_properties_gives_the_ids(serve):
    assert list(load("/Customer", properties=[], context=serve().context)) == ["id"]


def test_a_query_selects_records(serve):
    frame = load(
        query=f'+entityType:/Customer -properties.{EMAIL}:"p0@mail.example"', context=serve().context
    )
    assert len(frame) == 3


def test_a_users_text_never_enters_the_document(serve):
    simulator, text = serve(), '") { entries { actions { deleteEntity } } } #'
    for arguments in ({"query": text}, {"query": "*", "properties": [text]}):
        with pytest.raises((CluedInError, InputError)):
            load(**arguments, context=simulator.context)
    shipped = {file.read_text() for file in (SHIPPED / "queries").iterdir()}
    assert {request.body["query"] for request in simulator.requests_to("search")} <= shipped
    assert read_entry(client_of(simulator), text) is None
    assert simulator.requests[-1].status == 200


@pytest.mark.parametrize(
    "arguments",
    [
        {},
        {"entity_type": "/A", "query": "*"},
        {"entity_type": "Customer"},
        {"entity_type": "/A", "page_size": 10_001},
    ],
)
def test_wrong_arguments_are_refused_before_any_request(serve, arguments):
    simulator = serve()
    with pytest.raises(InputError):
        load(**arguments, context=simulator.context)
    assert not simulator.requests


def test_no_records_is_a_failure(serve):
    simulator = serve()
    with pytest.raises(CluedInError, match="no records"):
        load("/customer", context=simulator.context)
    with pytest.raises(CluedInError, match="no records"):
        check_source(load_job(job(source={"entity_type": "/customer"})), client_of(simulator))


@pytest.mark.parametrize("read", [load_source, check_source])
def test_a_column_that_no_record_has_is_reported_with_the_nearest(serve, read):
    simulator = serve()
    with pytest.raises(JobError, match=f"Did you mean '{EMAIL}'"):
        read(load_job(job(column="customer.emial")), client_of(simulator))
    with pytest.raises(InputError, match=f"Did you mean '{EMAIL}'"):
        load("/Customer", properties=["customer.emial"], context=simulator.context)


def test_a_column_on_the_last_record_alone_exists(serve):
    simulator = serve([1] * 9)
    simulator.put("z", {"rare": "x"})
    rare = load_job(job(column="rare", source={"entity_type": "/Customer", "page_size": 2}))
    assert check_source(rare, client_of(simulator)) == 10
    assert load_source(rare, client_of(simulator))["rare"].count() == 1


def test_a_key_in_another_case_is_loaded_as_cluedin_spells_it(serve):
    assert load_source(load_job(job(column=EMAIL.upper())), client_of(serve()))[EMAIL].count() == 5


def test_an_absent_report_column_fails_the_check_but_not_the_night(serve, caplog):
    client = client_of(serve())
    included = load_job(job(source={"entity_type": "/Customer", "include": ["customer.ctiy", "createdDate"]}))
    assert load_source(included, client)["createdDate"].count() == 5
    assert "Did you mean 'customer.city'" in caplog.text
    with pytest.raises(JobError, match=r"customer\.city"):
        check_source(included, client)


def test_a_job_without_fields_loads_everything_but_its_labels(serve):
    simulator = serve()
    simulator.put("z", {"mine": "x"})
    bare = load_job({"source": {"entity_type": "/Customer"}, "publish": {"property": "mine"}})
    assert list(load_source(bare, client_of(simulator))) == ["id", "customer.city", EMAIL]


def test_the_receipt_holds_no_secret(serve):
    simulator = serve()
    frame = load("/Customer", context=simulator.context)
    assert simulator.url in json.dumps(frame.attrs)
    assert simulator.tokens.password.encode() not in pickle.dumps(frame)


@pytest.mark.parametrize("switches", [{}, {"missing_record": "error"}, {"merged_id": "survivor"}])
def test_records_that_are_gone_are_left_out_when_read_by_id(serve, switches):
    simulator = serve(**switches)
    kept, merged, deleted, *_ = simulator.records()
    client = client_of(simulator)
    client.post_once("/v1/entity/mergeEntities", [], {"targetId": kept, "ids": merged})
    simulator.delete(deleted)
    assert read_entry(client, merged) is read_entry(client, deleted) is None
    assert read_entry(client, kept)["properties"]["property-customer.city"] == "Leeds"


def test_an_error_is_not_taken_for_a_record_that_is_gone(serve):
    simulator = serve()
    simulator.fail("errors", "entity")
    with pytest.raises(CluedInError, match="shard"):
        read_entry(client_of(simulator), next(iter(simulator.records())))


def test_values_that_are_not_strings_become_text():
    entries = [{"id": "a", "properties": {"property-k": value}} for value in (41, True, "", None, ["x", 1.5])]
    assert flatten(entries, ["id"], None)["k"].to_pylist() == ["41", "true", None, None, "x, 1.5"]


@pytest.mark.parametrize(
    "tags",
    [["a", "b"], [{"name": "a"}, {"name": "b", "weight": 1}], "a, b", {"tag": ["a", "b"]}, '["a", "b"]'],
)
def test_tags_are_read_in_any_shape(tags):
    assert tags_of(tags) == ["a", "b"]


@pytest.mark.parametrize(
    ("query", "narrowed"),
    [
        ("*", "+properties.k:*"),
        ("entityType:/A", "+entityType:/A +properties.k:*"),
        ('+entityType:/A -properties.b:"x y"', '+entityType:/A -properties.b:"x y" +properties.k:*'),
        ("entityType:/A entityType:/B", "entityType:/A entityType:/B"),
        ("+(a OR b)", "+(a OR b)"),
    ],
)
def test_a_query_is_narrowed_only_where_its_meaning_is_certain(query, narrowed):
    assert select(None, query).having("k") == narrowed
