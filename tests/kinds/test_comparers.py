import numpy as np
import pytest

from cluedin_steward.columns.frames import text_array
from cluedin_steward.kinds.comparing.codes import Codes, Emails
from cluedin_steward.kinds.comparing.comparer import Values
from cluedin_steward.kinds.comparing.levels import Level, Topic
from cluedin_steward.kinds.comparing.measures import Amounts, Dates, Embeddings, Locations, Years
from cluedin_steward.kinds.comparing.people import PersonNames
from cluedin_steward.kinds.comparing.phrases import Addresses, Phrases
from cluedin_steward.matcher.scoring.table import COMPARERS


@pytest.mark.parametrize(
    ("make", "one", "other", "level"),
    [
        (PersonNames, "ann marie lee", "lee annmarie", "rearranged"),
        (PersonNames, "晓岚 欧阳", "欧阳晓岚", "rearranged"),
        (PersonNames, "伟 章", "薇 张", "similar_given_name"),
        (PersonNames, "john q adams", "john adams", "fuller"),
        (PersonNames, "john q adams", "john r adams", "other_middle_name"),
        (PersonNames, "william hart", "bill hart", "nickname"),
        (PersonNames, "jurgen muller", "juergen mueller", "typos"),
        (PersonNames, "w hart", "william hart", "initial"),
        (PersonNames, "daniel hart", "daniela hart", "similar_given_name"),
        (PersonNames, "hart", "william hart", "one_name"),
        (PersonNames, "jane hart", "jane okafor", "other_family_name"),
        (PersonNames, "jane hart", "oscar hart", "other_given_name"),
        (PersonNames, "jane hart", "oscar okafor", "different"),
        (Phrases, "bank of rye", "rye bank", "rearranged"),
        (Phrases, "tolliver developmental institute", "tolliver develop institute", "typo"),
        (Phrases, "mit", "orrery", "different"),
        (Phrases, "nepa", "northern estuary pilots association", "typo"),
        (Phrases, "garroway", "garroway holdings", "longer"),
        (Phrases, "wexcombe solar 14", "wexcombe solar 15", "other_number"),
        (Addresses, "12 high st", "12 high st flat 3", "same_house"),
        (Addresses, "12 high st apt 3", "12 high st apt 4", "other_unit"),
        (Addresses, "12 high st", "14 high st", "same_street"),
        (Addresses, "1 12 high st", "11 2 high st", "similar"),
        (Emails, "jane.hart@a.example", "jane.hrat@a.example", "typo"),
        (Emails, "jane.hart1@a.example", "jane.hart2@a.example", "different"),
        (Emails, "jane.hart1@a.example", "jane.hart1@other.example", "similar"),
        (Emails, "jo@a.example", "al@a.example", "different"),
        (Dates, "1989-03-11", "1989-11-03", "swapped"),
        (Dates, "1989-03-11", "1998-03-11", "typo"),
        (Dates, "1989-03-11", "1989-03-41", "typo"),
        (Dates, "1989-03-11", "1961-07-25", "far"),
        (Dates, "0199-11-08", "1949-11-08", "close"),
        (Dates, "1961", "1961-07-25", "close"),
        (Addresses, "12 high st ste 1200", "12 high st ste 1400", "other_unit"),
        (PersonNames, "sam hart", "samantha hart", "initial"),
        (PersonNames, "paco ruiz", "francisco ruiz", "nickname"),
        (PersonNames, "dasle hart", "dale hart", "typo"),
        (PersonNames, "margarwt hart", "margaret hart", "typo"),
        (PersonNames, "jayden hart", "kayden hart", "similar_given_name"),
        (PersonNames, "ramesh venkat", "rajesh venkat", "similar_given_name"),
        (PersonNames, "zorbek hart", "zorbak hart", "possible_typo"),
        (Phrases, "sony dsc w150 camera", "dscw150 camera by sony", "rearranged"),
        (Phrases, "acme stick 16gb", "acme stick 32gb", "other_number"),
        (Phrases, "nuvia tablet s9", "nuvia tablet s9+", "other_number"),
        (Phrases, "tarnside fund ii", "tarnside fund 2", "rearranged"),
        (Phrases, "dunleavy revocable trust", "dunleavy irrevocable trust", "most_words"),
        (Addresses, "po box 12", "po box 340", "same_street"),
        (Codes, "4155550101", "4155550110", "typo"),
        (Amounts, "100", "104", "close"),
        (Years, "1999", "2000", "close"),
        (Locations, "55.6761 12.5683", "55.6771 12.5683", "close"),
        (Locations, "1 179.9999", "1 -179.9999", "same"),
        (Dates, "0061-17", "1984-03-09", "missing"),
    ],
)
def test_level_is_the_same_either_way_round(make, one, other, level):
    comparer = make(Values(text_array([one, other])))
    found = comparer.compare(np.array([0, 1], np.int32), np.array([1, 0], np.int32))
    assert [list(Level)[number].key for number in found.levels] == [level, level]
    assert level == "missing" or Level[level.upper()] in make.LEVELS


def test_every_topic_has_a_comparer_whose_levels_are_all_that_a_match_can_be():
    for topic in Topic:
        assert sum(own.among_matches for own in COMPARERS[topic].LEVELS.values()) == pytest.approx(
            1, abs=0.02
        )


def test_close_vectors_agree_and_share_a_key():
    rng = np.random.default_rng(0)
    vectors = rng.standard_normal((500, 32))
    vectors = np.concatenate([vectors, vectors + 0.2 * rng.standard_normal((500, 32))])
    vectors = (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)
    comparer = Embeddings(Values(text_array(list(map(str, range(1000)))), vectors=vectors))
    one = np.arange(500, dtype=np.int32)
    assert np.isin(comparer.compare(one, one + 500).levels, [Level.SAME, Level.CLOSE]).all()
    assert (comparer.compare(one, one + 1).levels == Level.DIFFERENT).mean() > 0.99
    ours, theirs = (comparer.keys(comparer.KEY_SETS[1], side) for side in (one, one + 500))
    assert (ours == theirs).any(axis=1).mean() > 0.95
