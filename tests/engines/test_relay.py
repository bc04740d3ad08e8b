import pickle

import pandas as pd
import pytest

import cluedin_steward as steward
from cluedin_steward.engines.relay import HandOver, Pace, Relay, is_worth_handing_over
from cluedin_steward.matcher.run import link_records, match_linked
from cluedin_steward.matcher.selection import select_all
from tests.support.engines import CUSTOMERS, RULES, add

EVERY_INDEX = {
    "fields": {
        "street": {"column": "customer.street"},
        "born": {"column": "customer.birthDate", "type": "date"},
    },
    "rules": [
        {"name": condition["compare"], "action": "review", "all": [{"field": "street"} | condition]}
        for condition in (
            {"compare": "levenshtein", "at_least": 0.9},
            {"compare": "jaro_winkler", "at_least": 0.95},
            {"compare": "phonetic", "alternate": True},
            {"compare": "tokens", "at_least": 0.8},
            {"compare": "simhash", "max_bits": 3},
            {"compare": "within", "distance": 1, "field": "born"},
        )
    ],
}


def in_rounds(lead, is_heavy=lambda pace: True):
    """What `lead(workers)` returns, and the name of each task that it handed over."""
    known, awaited, handed = {}, set(), []
    while True:
        try:
            return lead(Relay(3, known, awaited, is_heavy)), handed
        except HandOver as heavy:
            task, shared = pickle.loads(heavy.work)
            known |= {key: pickle.dumps(task(shared, part)) for key, part in heavy.parts.items()}
            awaited = set(heavy.parts)
            handed.append(task.__name__)


def two_maps(workers):
    return [*workers.map(add, 10, [1, 2, 1]), *workers.map(add, 20, [1, 2])]


def test_light_maps_are_run_by_the_leader():
    assert in_rounds(two_maps, lambda pace: False) == ([11, 12, 11, 21, 22], [])


def test_each_heavy_map_is_handed_over_once():
    assert in_rounds(two_maps) == ([11, 12, 11, 21, 22], ["add", "add"])


def test_parts_that_change_between_rounds_get_their_own_outcomes_and_the_rounds_end():
    parts = iter([[1, 2, 3], [2, 3, 4]])
    found, _ = in_rounds(lambda workers: list(workers.map(add, 10, next(parts))), lambda p: p.share_done < 1)
    assert found == [12, 13, 14]
    shared = iter([10, 20])
    assert in_rounds(lambda workers: list(workers.map(add, next(shared), [1, 2]))) == ([21, 22], ["add"])


@pytest.mark.parametrize("job", [RULES, EVERY_INDEX, None], ids=["rules", "every index", "scoring"])
def test_every_stage_of_a_match_finds_its_outcomes_again(job):
    relays = []

    def lead(workers):
        relays.append(workers)
        loaded = steward.load_job(job)
        return match_linked(link_records(select_all(CUSTOMERS, True), loaded, workers), loaded)

    found, handed = in_rounds(lead)
    pd.testing.assert_frame_equal(found.pairs, steward.match(CUSTOMERS, job).pairs[found.pairs.columns])
    assert len(set(handed)) > 1
    assert not relays[-1]._awaited, f"{handed[-1]} or its arguments pickle differently in each round"


@pytest.mark.parametrize(
    ("pace", "is_worth"),
    [
        (Pace(4, 64, seconds_before_map=20, seconds_in_map=11, share_done=0.01), True),
        (Pace(4, 4, seconds_before_map=20, seconds_in_map=11, share_done=0.01), False),
        (Pace(4, 64, seconds_before_map=20, seconds_in_map=11, share_done=0.5), False),
        (Pace(4, 64, seconds_before_map=0, seconds_in_map=3, share_done=0.01), False),
    ],
    ids=["long", "no more cores", "half done", "warming up"],
)
def test_a_map_is_handed_over_only_when_that_saves_time(pace, is_worth):
    assert is_worth_handing_over(pace) == is_worth
