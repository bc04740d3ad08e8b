"""Simulators, clients that never really wait, and a small job whose right labels are easy to work out."""

import time
from collections import defaultdict
from contextlib import ExitStack
from random import Random
from types import SimpleNamespace
from uuid import UUID

import pandas as pd
import pytest

from cluedin_steward.api import Client
from cluedin_steward.api.context_file import read_settings
from cluedin_steward.simulator import Simulator

EMAIL = "customer.email"


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    """The seconds that clients would have slept."""
    asked = []
    monkeypatch.setattr(
        "cluedin_steward.api.client.time", SimpleNamespace(sleep=asked.append, time=time.time)
    )
    monkeypatch.delenv("CLUEDIN_CONTEXT", raising=False)
    monkeypatch.delenv("STEWARD_TIMEOUT_SECONDS", raising=False)
    return asked


@pytest.fixture
def serve():
    """Starts simulators that stop when the test ends. Takes a frame, or the sizes of groups for `people`."""
    with ExitStack() as running:

        def start(records=(2, 2, 1), **options):
            frame = records if isinstance(records, pd.DataFrame) else people(records)
            return running.enter_context(Simulator(frame, **options))

        yield start


def client_of(simulator, **context):
    return Client(read_settings(simulator.context | context), sleep=lambda seconds: None)


def guid(random):
    return str(UUID(int=random.getrandbits(128), version=4))


def people(group_sizes):
    """The records of each group share an email, `p0@mail.example` for the first."""
    random = Random(1)
    emails = [f"p{number}@mail.example" for number, size in enumerate(group_sizes) for _ in range(size)]
    return pd.DataFrame({"id": [guid(random) for _ in emails], EMAIL: emails, "customer.city": "Leeds"})


def job(name="emails", column=EMAIL, source=None, **publish):
    return {
        "name": name,
        "source": source or {"entity_type": "/Customer"},
        "fields": {"value": {"column": column, "type": "raw"}},
        "rules": [{"name": "same", "all": [{"field": "value", "compare": "exact"}]}],
        "publish": publish,
    }


def ids_with(simulator, group_number):
    return [id for id, email in simulator.values(EMAIL).items() if email == f"p{group_number}@mail.example"]


def groups_by(values):
    members = defaultdict(set)
    for id, value in values.items():
        members[value].add(id)
    return {frozenset(ids) for ids in members.values()}


def tagged(simulator, tag):
    return {id for id, record in simulator.records().items() if tag in record.tags}


def assert_right_labels(simulator, name="emails", column=EMAIL, tag="default"):
    in_source = {
        id: record.properties[column]
        for id, record in simulator.records().items()
        if record.entity_type == "/Customer" and column in record.properties
    }
    labels = simulator.values(f"dedup.{name}")
    assert groups_by(labels) == {group for group in groups_by(in_source) if len(group) > 1}
    if tag:
        assert tagged(simulator, f"PossibleDuplicate-{name}" if tag == "default" else tag) == set(labels)
