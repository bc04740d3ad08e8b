"""A small master of customers, and the look-up service over it."""

import pandas as pd
import pytest

import cluedin_steward as steward
from cluedin_steward.service.app import create_app
from cluedin_steward.service.live_index import LiveIndex
from tests.support.reports import exact_rule

KEY = "a-key-of-the-service"
WITH_KEY = {"Authorization": f"Bearer {KEY}"}
JOB = {
    "name": "customers",
    "fields": {
        "name": {"column": ["crm.first", "crm.last"], "type": "person_name"},
        "email": {"any_of": ["crm.email", "shop.e_mail"], "type": "email"},
        "phone": {"column": "crm.phone", "type": "phone"},
    },
    "rules": [exact_rule("email"), exact_rule("name", "review")],
}
CUSTOMERS = pd.DataFrame(
    [
        ("a1", "Ada", "Byrne", "ada@mail.example", None, None, "Cork"),
        ("a2", "Ada", "Byrne", None, "ada@mail.example", "+44 20 7946 0001", "Cork"),
        ("a3", "Adah", "Birne", "ADA@mail.example", None, None, None),
        ("b1", "Bo", "Lind", "bo@mail.example", None, None, "<b>Malmö</b>"),
        ("b2", "Bo", "Lind", "lind@mail.example", None, None, "Lund"),
    ],
    columns=["id", "crm.first", "crm.last", "crm.email", "shop.e_mail", "crm.phone", "home town"],
)


def save_index(path, records=CUSTOMERS):
    result = steward.match(records, JOB)
    result.save(path.parent / "out", "golden", index=path)
    return result


@pytest.fixture(scope="module")
def index_file(tmp_path_factory):
    save_index(path := tmp_path_factory.mktemp("index") / "customers.index")
    return path


@pytest.fixture(scope="module")
def client(index_file):
    return create_app(LiveIndex(index_file), KEY).test_client()
