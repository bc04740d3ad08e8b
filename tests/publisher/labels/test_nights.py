"""Many nights of edits, faults and interruptions, with two jobs on the same records."""

from contextlib import suppress
from random import Random

import pandas as pd
import pytest

import cluedin_steward as steward
from cluedin_steward.simulator import FAULTS
from tests.support.cluedin import EMAIL, assert_right_labels, client_of, groups_by, guid, job, tagged

PHONE = "customer.phone"
COLUMNS = {"emails": EMAIL, "phones": PHONE}
UNKNOWNS = {
    "last_cursor": ["new", "null", "empty", "repeated"],
    "short_pages": [False, True],
    "total_cap": [None, None, 15],
    "unset_keys": ["omitted", "null"],
    "tag_shape": ["names", "objects", "text"],
    "missing_record": ["null", "error"],
    "token_uses": [None, 5],
    "batch_limit": [None, 4],
    "partial_batches": [False, True],
    "index_lag": [0, 0, 3],
}
QUICK_FAULTS = sorted(fault for fault in FAULTS if "stalled" not in fault)


class World:
    """The simulator, and beside it what its records should hold apart from labels."""

    def __init__(self, serve, random):
        self.random = random
        switches = {name: random.choice(values) for name, values in UNKNOWNS.items()}
        self.simulator = serve(pd.DataFrame({"id": []}), **switches)
        self.tags = {"emails": "PossibleDuplicate-emails", "phones": "SamePhone"}
        self.data = {}
        for _ in range(40):
            self.put(guid(random))
        self.simulator.catch_up()

    def put(self, id):
        random = self.random
        values = {column: f"v{random.randrange(25)}" for column in COLUMNS.values()}
        entity_type = random.choice(["/Customer"] * 6 + ["/Lead"])
        tags = self.data[id][2] if id in self.data else random.choice([[], ["VIP"]])
        self.simulator.put(id, values, entity_type=entity_type, tags=None if id in self.data else tags)
        self.data[id] = (entity_type, values, tags)

    def edit(self):
        id = self.random.choice(sorted(self.data))
        if self.random.random() < 0.25:
            self.simulator.delete(id)
            del self.data[id]
        else:
            self.put(self.random.choice([id, id, guid(self.random)]))

    def sync(self, name, client=None):
        source = {"entity_type": "/Customer", "page_size": 9}
        given = job(name, COLUMNS[name], source, tag=self.tags[name], max_removed=1)
        return steward.sync(given, write=True, context=client or self.simulator.context).plan

    def troubled_sync(self, name):
        simulator, random = self.simulator, self.random
        for _ in range(random.randrange(3)):
            route = random.choice(["search", "search", "modify", "entity", "login"])
            simulator.fail(
                random.choice(QUICK_FAULTS), route, random.randrange(8), random.choice([1, 2, None])
            )
        if random.random() < 0.4:
            simulator.before_request = lambda request: random.random() < 0.2 and self.edit()
        client = killed_after(client_of(simulator), random.choice([random.randrange(20), 10_000]))
        before = simulator.values(f"dedup.{name}")
        try:
            with suppress(KeyboardInterrupt, steward.UnfinishedWriteError):
                self.sync(name, client)
        except steward.CluedInError:
            after = simulator.values(f"dedup.{name}")
            assert after == {id: label for id, label in before.items() if id in self.data}
        simulator.heal()
        simulator.before_request = lambda request: None

    def labels(self, name):
        return self.simulator.values(f"dedup.{name}"), tagged(self.simulator, self.tags[name])

    def assert_nothing_else_changed(self):
        assert self.data == {
            id: (
                record.entity_type,
                {key: value for key, value in record.properties.items() if not key.startswith("dedup.")},
                [tag for tag in record.tags if tag not in self.tags.values()],
            )
            for id, record in self.simulator.records().items()
        }


def killed_after(client, requests, only_writes=False):
    """The request arrives, but its sender is no more."""
    left = iter(range(requests))

    def until_killed(send):
        def sending(*arguments):
            try:
                return send(*arguments)
            finally:
                if next(left, None) is None:
                    raise KeyboardInterrupt

        return sending

    client.post_once = until_killed(client.post_once)
    if not only_writes:
        client.graphql = until_killed(client.graphql)
    return client


@pytest.mark.parametrize("seed", range(6))
def test_the_next_clean_run_always_ends_with_the_right_labels_and_nothing_else_changed(serve, seed):
    world = World(serve, Random(seed))
    for _night in range(6):
        for _ in range(world.random.randrange(8)):
            world.edit()
        for name, other in (("emails", "phones"), ("phones", "emails")):
            world.simulator.catch_up()
            world.troubled_sync(name)
            world.simulator.catch_up()
            before, others = world.labels(name)[0], world.labels(other)

            world.sync(name)

            assert_right_labels(world.simulator, name, COLUMNS[name], world.tags[name])
            assert world.labels(other) == others
            world.assert_nothing_else_changed()
            after = world.labels(name)[0]
            for unchanged_group in groups_by(before) & groups_by(after):
                assert {after[id] for id in unchanged_group} == {before[id] for id in unchanged_group}
    assert not world.sync("phones").steps


@pytest.mark.parametrize("index_lag", [0, 2, 5])
@pytest.mark.parametrize("seed", range(2))
def test_killed_after_any_write_the_next_run_ends_as_an_undisturbed_one(serve, seed, index_lag):
    def labels_after(writes_before_the_kill):
        world = World(serve, Random(seed))
        simulator = world.simulator
        world.sync("emails")
        for _ in range(20):
            world.edit()
        simulator.catch_up()
        simulator.switches.index_lag, simulator.switches.batch_limit = index_lag, 4
        with suppress(KeyboardInterrupt):
            world.sync("emails", killed_after(client_of(simulator), writes_before_the_kill, only_writes=True))
        world.sync("emails")
        assert_right_labels(simulator)
        return world.labels("emails")

    undisturbed = labels_after(10_000)
    assert [labels_after(writes) for writes in range(2, 7)] == [undisturbed] * 5
