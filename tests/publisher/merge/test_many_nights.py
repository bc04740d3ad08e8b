"""Seeded nights of edits, verdicts, syncs, merges and undoings, against a plain model of what is allowed."""

from contextlib import suppress
from itertools import combinations
from random import Random

import pandas as pd
import pytest

import cluedin_steward as steward
from cluedin_steward.simulator import Simulator
from tests.support.merging import JOB, Site
from tests.support.runs import members, read_csv

NAMES = ("Ann Lee", "Bob Ray", "Cy Holm")
IDS = "abcdefg"
RULE = {"name": "name", "action": "review", "all": [{"field": "who", "compare": "exact"}]}


class Nights:
    def __init__(self, site, random):
        self.site, self.simulator, self.random = site, site.simulator, random
        self.said = {}
        """By pair: the verdict, and the name that the steward saw for each record."""
        self.merges = []
        """Each merge's records as they were, the survivor first, and the pairs that were `same` then."""
        self.merged_away, self.wrong = set(), []
        self.simulator.before_request = lambda request: request.route == "merge" and self.check(request)

    def edit(self):
        if ids := self.site.ids:
            change = self.random.choice(
                [{"who": self.random.choice(NAMES)}, {"phone": str(self.random.random())}]
            )
            self.simulator.put(self.random.choice(ids), change)

    def delete(self):
        # A record that comes back and is deleted between two runs leaves no trace of the undoing.
        id = self.random.choice(IDS)
        if len(self.site.ids) > 4 and id not in self.merged_away:
            self.simulator.delete(id)

    def decide(self):
        names = self.simulator.values("who")
        for pair in self.random.sample(list(combinations(sorted(names), 2)), len(names) // 3):
            verdict = self.random.choice(["same"] * 3 + ["different", "unsure"])
            with suppress(steward.InputError):
                self.site.decide(pair, verdict=verdict)
                self.said[pair] = verdict, {id: names[id] for id in pair}

    def sort_the_file(self):
        rows = read_csv(self.site.decisions)
        by = self.random.choice(["when", "verdict", "right_id"])
        rows.sort_values(by, ascending=self.random.random() < 0.3).to_csv(self.site.decisions, index=False)

    def move_the_file(self):
        """Under another name, and in half the cases without its audit file."""
        path = self.site.decisions
        folder = self.random.choice([path.parent, path.parent / "moved"])
        folder.mkdir(exist_ok=True)
        self.site.decisions = path.rename(folder / f"x{path.name}")

    def sync(self):
        result = steward.sync(
            JOB | {"rules": [RULE]},
            write=self.random.random() < 0.5,
            decisions=self.site.decisions,
            context=self.simulator.context,
        )
        for group in members(result.groups):
            # A steward may overrule a merged-away record's verdict through its survivor.
            pairs = combinations(sorted(set(group) - self.merged_away), 2)
            assert not any(self.said.get(pair, ("",))[0] == "different" for pair in pairs)

    def merge(self):
        self.site.merge(resend=self.random.random() < 0.3)

    def undo(self):
        if self.merges and next(iter(self.merges[-1][0])) in self.site.ids:
            records, followed = self.merges.pop()
            for id, record in records.items():
                self.simulator.put(id, record.properties)
            for pair, said in followed.items():
                if self.said[pair] is said and set(pair) & set(list(records)[1:]):
                    self.said[pair] = "undone", {}

    def check(self, request):
        ids = [request.params["targetId"], *request.params["ids"].split(",")]
        names = self.simulator.values("who")
        same = {pair: said for pair, said in self.said.items() if said[0] == "same"}
        # A node is a record with the name that it was seen under. One that is there must have it still.
        links = [
            set(seen.items())
            for _, seen in same.values()
            if all(names.get(id, name) == name for id, name in seen.items())
        ]
        reached = {(ids[0], names[ids[0]])}
        for _ in links:
            reached = reached.union(*(link for link in links if link & reached))
        self.merged_away.update(ids[1:])
        self.merges.append(({id: self.simulator.record(id) for id in ids}, same))
        self.wrong += [id for id in ids if (id, names[id]) not in reached]


@pytest.mark.parametrize("seed", range(6))
def test_only_records_that_a_chain_of_standing_verdicts_joins_as_seen_are_merged(tmp_path, seed):
    random = Random(seed)
    with Simulator(pd.DataFrame({"id": [*IDS], "who": random.choices(NAMES, k=len(IDS))})) as simulator:
        nights = Nights(Site(simulator, tmp_path), random)
        steward.decide([], decisions=nights.site.decisions)
        steps = (
            ["decide"] * 4
            + ["edit", "merge", "undo"] * 3
            + ["sort_the_file"] * 2
            + ["delete", "sync", "move_the_file"]
        )
        for step in ["decide", "merge"] * 3 + random.choices(steps, k=45):
            getattr(nights, step)()
            assert not nights.wrong
        assert nights.merged_away
