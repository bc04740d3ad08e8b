"""A simulated CluedIn with a decisions file, for the tests of merging."""

import json

from cluedin_steward.api import connect
from cluedin_steward.decisions.decisions import decide
from cluedin_steward.decisions.seen import fingerprint, pack
from cluedin_steward.publisher.merge import merge

JOB = {"name": "people", "source": {"entity_type": "/Customer"}, "fields": {"who": {}}}


class Site:
    """A simulated CluedIn and a decisions file. Time passes only by calling `while_waiting`."""

    def __init__(self, simulator, folder):
        self.simulator, self.job = simulator, JOB
        self.decisions, self.audit = folder / "people.csv", folder / "people.merges.jsonl"
        self.while_waiting = lambda: None

    def decide(self, *pairs, verdict="same"):
        """Verdicts that record the values as they are now."""
        now = {id: fingerprint([who]) for id, who in self.simulator.values("who").items()}
        seen = {"verdict": verdict, "seen_columns": pack(["who"])}
        rows = [
            {"left_id": a, "right_id": b, "left_seen": now[a], "right_seen": now[b], **seen} for a, b in pairs
        ]
        decide(rows, decisions=self.decisions)

    def merge(self, write=True, **options):
        client = connect(self.simulator.context)
        client.sleep = lambda seconds: self.while_waiting()
        return merge(self.job, write=write, decisions=self.decisions, context=client, **options)

    @property
    def ids(self):
        return "".join(sorted(self.simulator.records()))

    @property
    def sent(self):
        return len(self.simulator.requests_to("merge"))

    @property
    def steps(self):
        return [json.loads(line) for line in self.audit.read_text().split("\n")[:-1]]
