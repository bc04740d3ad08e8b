import pytest

from cluedin_steward import InputError, JobError, load, load_job
from cluedin_steward.columns.frames import VocabularyKey, vocabulary_in
from cluedin_steward.loader.entities import check_source, load_source
from cluedin_steward.loader.entities.sources import read_schema
from cluedin_steward.loader.records import as_records
from cluedin_steward.simulator.http_server import json_reply
from tests.support.cluedin import EMAIL, client_of, job


def test_types_and_mappings_travel_with_the_records(serve):
    simulator = serve()
    simulator.define_key(EMAIL, "Email")
    simulator.define_key("erp.mail", maps_to="crm.mail")
    simulator.define_key("crm.mail", maps_to=EMAIL)
    bare = load_job({"source": {"entity_type": "/Customer"}})
    for frame in (load("/Customer", context=simulator.context), load_source(bare, client_of(simulator))):
        assert vocabulary_in(as_records(frame)[0].attrs) == {
            EMAIL: VocabularyKey("Email", None, ("crm.mail", "erp.mail")),
            "customer.city": VocabularyKey("Text"),
        }


@pytest.mark.parametrize(
    "fault", ["forbidden", "not_found", "server_error", "login_page", "redirect", "dropped", "null_data"]
)
def test_a_load_does_without_a_schema_that_does_not_answer(serve, pauses, fault):
    simulator = serve()
    simulator.fail(fault, "schema", times=None)
    frame = load("/Customer", context=simulator.context)
    assert (len(frame), vocabulary_in(frame.attrs), pauses) == (5, {}, [])


def test_entries_of_other_shapes_give_what_they_can(serve):
    listed = [
        None,
        {"Key": 7},
        {"Key": "a", "DataType": 9, "MapsToOtherKey": {"Key": "b"}},
        {"Key": "b", "DataType": "Uri", "MapsToOtherKey": False},
        {"Key": "c", "MapsToOtherKey": "c"},
    ]
    simulator = serve()
    simulator.fail(lambda request, answer: json_reply(listed), "schema")
    assert read_schema(client_of(simulator)) == {
        "a": VocabularyKey(None, "b"),
        "b": VocabularyKey("Uri", None, ("a",)),
        "c": VocabularyKey(),
    }


@pytest.mark.parametrize("read", [load_source, check_source])
def test_a_column_that_is_mapped_away_is_reported_with_its_target(serve, read):
    simulator = serve()
    simulator.define_key("crm.contact", maps_to=EMAIL)
    with pytest.raises(JobError, match=f"maps it to '{EMAIL}'"):
        read(load_job(job(column="crm.contact")), client_of(simulator))
    with pytest.raises(InputError, match=f"maps it to '{EMAIL}'"):
        load("/Customer", properties=["crm.contact"], context=simulator.context)
