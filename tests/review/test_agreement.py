"""Whatever stewards do, and in whatever order, the page, the decisions file and the next run agree."""

import random
from datetime import datetime, timedelta
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest

import cluedin_steward as steward
from cluedin_steward.decisions.ledger import Ledger, read_ledger
from cluedin_steward.decisions.verdicts import pair_of
from cluedin_steward.review.filters import Filter
from cluedin_steward.review.findings import read_findings
from cluedin_steward.review.session import ReviewSession
from cluedin_steward.simulator import Simulator
from tests.support.reports import KEY_AND_HINT
from tests.support.review import Tab, client_at
from tests.support.runs import members

JOB = KEY_AND_HINT | {"source": {"entity_type": "/Person", "include": ["city"]}}
RECORDS = pd.DataFrame(
    {
        "id": list("abcdefghijkl"),
        "key": list("111122233456"),
        "hint": ["h", None, None, "i", "h", None, "j", "j", None, "i", "h", None],
        "city": [f"Town {letter}" for letter in "abcdefghijkl"],
    }
)
STATES = ("open", "unsure", "decided", "implied")
WEIGHTS = {"answer": 10, "move": 5, "undo": 5, "pick": 4, "reload": 1, "restart": 1, "night": 1, "merge": 1}
WEIGHTS |= {"unmerge": 0.5, "edit": 0.5}


class Team:
    """Two stewards with a server each, and what they have been told is saved."""

    def __init__(self, folder, cluedin, seed):
        self.out, self.decisions = Path(folder, "out"), Path(folder, "decisions.csv")
        self.cluedin, self.chance, self.options = cluedin, random.Random(seed), {"context": cluedin.context}
        self.options["decisions"] = self.decisions
        Ledger(self.decisions).prepare()
        self.merged, self.unmerged = [], set()
        self.night(None)

    def restart(self, tab):
        self.sessions = [ReviewSession(read_findings(self.out), Ledger(self.decisions)) for _ in "AB"]
        clients = map(client_at, self.sessions)
        self.tabs = [Tab(client, who) for client, who in zip(clients, "AB", strict=True)]
        # The verdicts that stood at the start, and then each answer that has not been undone.
        self.before, self.answers = None if self.merged or self.unmerged else self.standing(), {}

    def night(self, tab):
        previews = self.previews() if tab else {}
        result = steward.sync(JOB, out=self.out, report="", **self.options)
        golden = result.crosswalk().merge(result.golden(), on="entity_id").set_index("id")
        golden = golden.loc[result.records["id"]]  # without those that were merged away
        grouped = golden[golden["entity_id"].duplicated(keep=False)]
        for records, cities in previews.items():
            assert sorted(grouped[grouped.index.isin(records)].drop_duplicates("entity_id")["city"]) == cities
        group_of = {record: number for number, group in enumerate(members(result.groups)) for record in group}
        for (one, other), verdict in self.standing().items():
            if verdict != "unsure" and {one, other} <= set(golden.index) - self.unmerged:
                assert (group_of.get(one, one) == group_of.get(other, other)) == (verdict == "same")
        self.is_run_current = True
        self.restart(tab)
        assert f"of {result.summary['review_pairs']} pair" in self.tabs[0].screen["left"]
        assert self.tabs[0].screen["counts"]["implied"] == 0

    def previews(self):
        """The golden cities on each group's card, unless CluedIn has changed since the run."""
        tab, findings = Tab(self.tabs[0].client), self.sessions[0].findings
        groups = range(findings.pair_count, findings.count) if self.is_run_current else ()
        cards = (tab.send("open", question=question) for question in groups)
        return {tuple(card.records): sorted(card.golden("city")) for card in cards}

    def merge(self, tab):
        confirmed = read_ledger(self.decisions).standing
        for merged in steward.merge(JOB, write=True, **self.options).merged:
            assert set(merged) <= set(next(confirmed.same_sets(merged[:1])))
            self.merged.append(merged)
            self.is_run_current = False
        # A merge passes verdicts on, and withdraws those behind a merge that was undone.
        if self.merged or self.unmerged:
            self.before = None

    def unmerge(self, tab):
        if self.merged:
            self.cluedin.undo_merge((merged := self.merged.pop())[0])
            self.unmerged.update(merged)
            self.is_run_current = False

    def edit(self, tab):
        record = self.chance.choice(sorted(self.cluedin.records()))
        self.cluedin.put(record, {"city": f"Town {self.chance.random()}"})
        self.is_run_current = False

    def move(self, tab):
        if self.chance.random() < 0.3:
            tab.open(*self.chance.sample(self.sessions[0].findings.ids, 2))
        else:
            tab.look(self.chance.choice(["review", "review", "spot"]), state=self.chance.choice(STATES[:3]))
            tab.send("look", start=self.chance.randrange(8))

    def reload(self, tab):
        tab.send("look", start=tab.case and tab.case["question"])

    def answer(self, tab):
        if not tab.records:
            self.move(tab)
            return
        answer = self.chance.choice(
            ["same", "same", "different", "unsure", "split"][: 4 + (len(tab.records) > 2)]
        )
        leaving = [self.chance.choice(tab.records)] * (answer == "split")
        for _ in range(self.chance.choice([1, 2])):
            before, rows, seen = read_ledger(self.decisions), self.row_count(), tab.text
            tab.answer(answer, *leaving, note=f"note-{rows}.")
            written = read_ledger(self.decisions).history[rows:]
            assert bool(written) == ("step" in tab.screen)
            for new in written:
                old = before.standing.on(*new.pair)
                if old and old.verdict not in (new.verdict, "unsure") and not old.passed_on_from:
                    assert old.note in seen or " more" in seen, "overruled unseen"
            if written:
                self.answers[tab, tab.steps[-1]] = written
                break

    def pick(self, tab):
        if tab.records:
            record, before = self.chance.choice(tab.records), self.standing()
            if "step" in tab.pick("city", record).screen:
                assert self.sessions[0].findings.values([record])["city"][0] in tab.golden(
                    "city"
                ) or not tab.golden("city")
            assert self.standing() == before

    def undo(self, tab):
        if tab.steps:
            step = tab.steps[-1]
            same = [old.pair for old in self.answers.get((tab, step), ()) if old.verdict == "same"]
            if "cannot be true" not in tab.undo().text:
                self.answers.pop((tab, step), None)
            if any({*pair} <= {*merged} for pair in same for merged in self.merged):
                assert "said" not in tab.screen

    def check(self):
        standing = self.standing()
        if self.before is not None:
            expected = dict(self.before)
            for verdict in (verdict for written in self.answers.values() for verdict in written):
                expected[verdict.pair] = None if verdict.is_withdrawal else verdict.verdict
            assert standing == {pair: verdict for pair, verdict in expected.items() if verdict}
        session, fresh = self.sessions[0], ReviewSession(self.sessions[0].findings, Ledger(self.decisions))
        session.refresh()
        assert self.listed(session) == self.listed(fresh)
        named = [
            {*session.records_of(question)} for state in STATES for question in session.queue(Filter(state))
        ]
        assert all(any(case & {*pair} for case in named) for pair in standing), "a verdict cannot be found"

    def listed(self, session):
        return [
            sorted(sorted(session.records_of(each)) for each in session.queue(Filter(state)))
            for state in STATES
        ]

    def standing(self):
        last = {verdict.pair: verdict for verdict in read_ledger(self.decisions).history}
        return {
            pair_of(*pair): verdict.verdict for pair, verdict in last.items() if not verdict.is_withdrawal
        }

    def row_count(self):
        return len(read_ledger(self.decisions).history)


@pytest.mark.parametrize("seed", range(3))
def test_random_sequences(tmp_path, seed, monkeypatch):
    # A clock that ticks when it is read, so that the machine's speed does not change the sequence.
    moments = (datetime(2030, 1, 1) + timedelta(seconds=tick) for tick in count())
    monkeypatch.setattr(
        "cluedin_steward.runtime.wording.datetime", SimpleNamespace(now=lambda zone: next(moments))
    )
    with Simulator(RECORDS, entity_type="/Person") as cluedin:
        team = Team(tmp_path, cluedin, seed)
        for action in [
            *team.chance.choices(list(WEIGHTS), list(WEIGHTS.values()), k=45),
            "night",
            "merge",
            "night",
        ]:
            getattr(team, action)(team.chance.choice(team.tabs))
            team.check()
